/** The card that asks for a decision. What it shows is exactly what the tool would get. */
import { strings } from "../strings.js";
import { badge, button, element, icon } from "./elements.js";

// These could hide part of a value, or turn it round. Joiners stay, as many scripts and emoji need them.
const UNSEEN = /(?![\n\t\u200c\u200d])[\p{Cc}\p{Cf}]/gu;

function spelledOut(text) {
  return text.replace(UNSEEN, (sign) => `[U+${sign.codePointAt(0).toString(16).toUpperCase().padStart(4, "0")}]`);
}

function fields(values, labels = {}) {
  const rows = Object.entries(values).map(([name, value]) =>
    element(
      "div",
      {},
      element("dt", {}, spelledOut(Object.hasOwn(labels, name) ? labels[name] : name)),
      element("dd", {}, shown(value)),
    ),
  );
  return element("dl", {}, ...rows);
}

function shown(value) {
  if (typeof value === "boolean") return value ? strings.yes : strings.no;
  if (typeof value === "number") return String(value);
  if (!value || (typeof value === "object" && !Object.keys(value).length)) return element("i", {}, strings.empty);
  if (typeof value === "string") return element("bdi", {}, spelledOut(value));
  if (!Array.isArray(value)) return fields(value);
  return element("ol", {}, ...value.map((each) => element("li", {}, shown(each))));
}

function control(label, { primary, busy }, onclick) {
  return button({ class: primary ? "button primary" : "button", disabled: busy, onclick }, label);
}

/** The heading, a note and the buttons, by who decides and who looks. */
function wording({ kind }, isStaff) {
  if (kind === "user") return { heading: strings.needsApproval, decides: true };
  const note = isStaff ? strings.youAreStaff : strings.goesOnByItself;
  return { heading: strings.waitsForStaff, note, decides: isStaff };
}

/** `turn.deciding` holds while a decision is on its way. */
export function approvalCard(approval, turn, { isStaff }, actions) {
  const { heading, note, decides } = wording(approval, isStaff);
  const busy = Boolean(turn.deciding);
  const values = { ...approval.arguments, ...approval.bound };
  const isMock = turn.messages.some((part) => part.mock && part.name === approval.tool);
  const title = strings.toolName(approval.tool, approval.title);
  const expiry = new Date(approval.expires_at).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
  const decide = (decision) => () => actions.decide(turn, approval, decision);
  const controls = decides
    ? [
        control(strings.approve, { primary: true, busy }, decide("approve")),
        control(strings.reject, { busy }, decide("reject")),
      ]
    : [control(strings.withdraw, { busy }, actions.withdraw)];
  return element(
    "div",
    { class: "approval", role: "group", "aria-label": `${heading}: ${title}`, "aria-busy": String(busy) },
    element(
      "div",
      { class: "request" },
      element("p", { class: "heading" }, icon(decides ? "shield" : "clock"), heading),
      element("h3", {}, title, isMock && badge(strings.mock)),
      Object.keys(values).length > 0 && fields(values, approval.labels),
      note && element("p", { class: "aside" }, note),
    ),
    element(
      "div",
      { class: "decision" },
      ...controls,
      element("p", { class: "aside" }, strings.expires(expiry)),
    ),
  );
}
