/** What an agent does besides writing: tool calls, handoffs and pipeline stages. */
import { strings } from "../strings.js";
import { avatar, badge, element, forScreenReaders, icon } from "./elements.js";

const MARKS = { done: "check", failed: "alert", unknown: "alert", rejected: "cross", skipped: "dash" };

export function mark(status) {
  return element("span", { class: `mark ${status}` }, MARKS[status] && icon(MARKS[status]));
}

/** Nothing is still under way in a turn that has ended. */
function statusOf(part, running) {
  return part.status === "running" && !running ? "waiting" : part.status;
}

function detail(label, value) {
  if (value == null) return [];
  const text = typeof value === "string" ? value : JSON.stringify(value, null, 2);
  return [element("dt", {}, label), element("dd", {}, element("pre", { tabindex: 0 }, text))];
}

export class ToolView {
  root = element("div", { class: "tool" });
  #drawn;

  show(tool, running) {
    const status = statusOf(tool, running);
    const state = `${tool.id} ${status}`;
    if (state === this.#drawn) return;
    this.#drawn = state;
    const line = [
      mark(status),
      element("span", {}, `${strings.tool(status)} `, element("b", {}, strings.toolName(tool.name))),
      tool.mock && badge(strings.mock),
    ];
    const details = [...detail(strings.toolArguments, tool.arguments), ...detail(strings.toolResult, tool.result)];
    const caveat =
      status === "unknown" ? strings.outcomeUnknown : tool.mock && status === "done" && strings.mockMeaning;
    this.root.replaceChildren(
      details.length
        ? element(
            "details",
            { open: this.root.firstChild?.open },
            element("summary", { class: "tool-line" }, ...line, icon("chevron")),
            element("dl", {}, ...details),
          )
        : element("div", { class: "tool-line" }, ...line),
    );
    if (caveat) this.root.append(element("p", { class: "caveat" }, caveat));
  }
}

export class HandoffView {
  root = element("p", { class: "handoff" });

  show({ title }) {
    this.root.replaceChildren(avatar(title), element("b", {}, title), ` ${strings.tookOver}`);
  }
}

export class ChecklistView {
  root = element("ol", { class: "checklist", "aria-label": strings.stages });

  show({ stages }, running) {
    const items = stages.map((stage) => {
      const status = statusOf(stage, running);
      return element(
        "li",
        { class: status },
        mark(status),
        stage.label,
        forScreenReaders(`: ${strings.stage(status)}`),
      );
    });
    this.root.replaceChildren(...items);
  }
}
