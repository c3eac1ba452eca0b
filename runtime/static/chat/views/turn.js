import { strings } from "../strings.js";
import { HIDDEN } from "../turns.js";
import { ChecklistView, ToolView } from "./activity.js";
import { avatar, button, copyButton, element, forScreenReaders, icon, iconButton, setChildren } from "./elements.js";
import { MarkdownView } from "./markdown.js";
import { quickReplies, withdrawChanges } from "./replies.js";

const PART_VIEWS = { text: MarkdownView, tool: ToolView, checklist: ChecklistView };

/** A turn's parts, with each run of stages as one checklist. */
function grouped(parts) {
  const groups = [];
  for (const part of parts) {
    if (part.type !== "progress") groups.push(part);
    else if (groups.at(-1)?.type === "checklist") groups.at(-1).stages.push(part);
    else groups.push({ type: "checklist", stages: [part] });
  }
  return groups;
}

/** One exchange: what the user wrote and the agent's reply. */
export class TurnView {
  #input = element("p", { class: "bubble", dir: "auto" });
  #parts = element("div", { class: "parts" });
  #footer = element("div", { class: "reply-footer" });
  #typing = element(
    "div",
    { class: "typing", role: "img", "aria-label": strings.thinking },
    element("i"),
    element("i"),
    element("i"),
  );
  #views = [];
  #drawn;

  constructor(turn, config, actions) {
    Object.assign(this, { turn, config, actions });
    const { name } = config.agent;
    this.root = element(
      "div",
      { class: "turn" },
      turn.input && element("div", { class: "said" }, forScreenReaders(strings.youSaid, "h2"), this.#input),
      element(
        "div",
        { class: "reply" },
        avatar(name),
        element("div", {}, forScreenReaders(strings.agentSaid(name), "h2"), this.#parts, this.#footer),
      ),
    );
  }

  /** What a screen reader hears when the turn ends. */
  get spoken() {
    const { error, status } = this.turn;
    return [this.#parts.innerText, error?.message, status === "cancelled" && strings.stopped]
      .filter(Boolean)
      .join("\n");
  }

  /** `answerable`: it is the last turn of a conversation that goes on. */
  show(answerable) {
    const state = `${this.turn.status} ${answerable}`;
    if (state === this.#drawn) return;
    this.#drawn = state;
    this.root.classList.toggle("answerable", answerable);
    this.#input.textContent = this.turn.input;
    this.showParts();
    withdrawChanges(this.#parts);
    setChildren(this.#footer, this.turn.status === "running" ? [] : this.#outcome(answerable));
  }

  showParts() {
    const running = this.turn.status === "running";
    const parts = grouped(this.turn.messages);
    this.#views = parts.map((part, index) => {
      const View = PART_VIEWS[part.type];
      const view = this.#views[index] instanceof View ? this.#views[index] : new View();
      view.show(part, running);
      return view;
    });
    const last = parts.at(-1);
    const silent = running && (!last || (last.type === "tool" && last.status !== "running"));
    setChildren(this.#parts, [...this.#views.map(({ root }) => root), silent && this.#typing]);
  }

  #outcome(answerable) {
    const { error, input, messages, status, text } = this.turn;
    const { isWizard } = this.config;
    const retry = answerable &&
      input &&
      !input.includes(HIDDEN) &&
      (error || !isWizard) && { onclick: this.actions.retry };
    const note = status === "cancelled" ? strings.stopped : !error && !messages.length && strings.noReply;
    const controls = [
      !isWizard && input && text && messages.length > 0 && copyButton(strings.copy, text),
      !error && retry && iconButton("retry", strings.retry, retry),
    ].filter(Boolean);
    return [
      error &&
        element(
          "div",
          { class: "failure" },
          icon("alert"),
          element("p", {}, error.message),
          retry && button({ class: "button", ...retry }, icon("retry"), strings.retry),
        ),
      note && element("p", { class: "note" }, note),
      answerable && quickReplies(this.turn.quick_replies, this.#parts, this.actions.send),
      controls.length > 0 && element("div", { class: "controls" }, ...controls),
    ];
  }
}
