/** The buttons that answer a turn. */
import { strings } from "../strings.js";
import { button, element } from "./elements.js";

const isSecondary = ({ value }) => value === "back" || value === "cancel";

/** The row of a table in `parts` that a reply such as "Change name" is about. */
function rowFor({ label }, parts) {
  const matches = (row) => `${strings.change} ${row.cells[0].textContent}`.toLowerCase() === label.toLowerCase();
  return [...parts.querySelectorAll("tbody tr")].find(matches);
}

/** Puts each reply that changes a row of a summary into that row, and returns the others as a group. */
export function quickReplies(replies, parts, send) {
  const answers = element("div", { class: "answers" });
  const secondary = element("div", { class: "secondary" });
  for (const reply of replies) {
    const onclick = () => send(reply.label);
    const cell = rowFor(reply, parts)?.lastElementChild;
    if (cell) cell.prepend(button({ class: "change", "aria-label": reply.label, onclick }, strings.change));
    else (isSecondary(reply) ? secondary : answers).append(button({ onclick }, reply.label));
  }
  const rows = [answers, secondary].filter((row) => row.hasChildNodes());
  const attributes = { class: "quick-replies", role: "group", "aria-label": strings.quickReplies };
  return rows.length > 0 && element("div", attributes, ...rows);
}

export function withdrawChanges(parts) {
  for (const change of parts.querySelectorAll(".change")) change.remove();
}
