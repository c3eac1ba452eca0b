/** What an agent does besides writing: tool calls and pipeline stages. */
import { strings } from "../strings.js";
import { element, forScreenReaders, icon } from "./elements.js";

const MARKS = { done: "check", failed: "alert" };

function mark(status) {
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
  #status;

  show(tool, running) {
    const status = statusOf(tool, running);
    if (status === this.#status) return;
    this.#status = status;
    const line = [mark(status), element("span", {}, `${strings.tool[status]} `, element("b", {}, tool.name))];
    const details = [...detail(strings.toolArguments, tool.arguments), ...detail(strings.toolResult, tool.result)];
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
        forScreenReaders(`: ${strings.stage[status]}`),
      );
    });
    this.root.replaceChildren(...items);
  }
}
