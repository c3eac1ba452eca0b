import { strings } from "../strings.js";
import { isRunning } from "../turns.js";
import { mark } from "./activity.js";
import { element, forScreenReaders, icon } from "./elements.js";

/** Only an optional step can be left open behind one that is done, or that waits for approval. */
function statusesOf(steps, approvals) {
  const waiting = steps.findIndex(({ id }) => approvals.some(({ tool }) => tool === id));
  const next = Math.max(waiting, steps.findLastIndex(({ status }) => status === "done") + 1);
  return steps.map(({ status }, index) =>
    index === next ? "next" : status === "done" || index > next ? status : "skipped",
  );
}

/** The steps of the goal in hand, above the transcript. A small screen starts with only the summary. */
export class GoalView {
  #summary = element("summary");
  #steps = element("ol", { "aria-label": strings.goalSteps });
  #drawn;
  root = element(
    "details",
    { class: "goal", hidden: true, open: matchMedia("(min-width: 561px)").matches },
    this.#summary,
    this.#steps,
  );

  show({ turns }) {
    const { goal, approvals } = turns.findLast((turn) => turn.goal || !isRunning(turn)) ?? {};
    this.root.hidden = !goal;
    if (!goal || goal === this.#drawn) return;
    this.#drawn = goal;
    const statuses = statusesOf(goal.steps, approvals ?? []);
    const done = statuses.filter((status) => status === "done").length;
    const progress = statuses.includes("next") ? strings.stepsDone(done, statuses.length) : strings.goalReached;
    this.#summary.replaceChildren(element("b", {}, goal.title), element("span", {}, progress), icon("chevron"));
    const items = statuses.map((status, index) =>
      element(
        "li",
        { class: status, "aria-current": status === "next" && "step" },
        mark(status),
        goal.steps[index].label,
        forScreenReaders(`: ${strings.stage(status)}`),
      ),
    );
    this.#steps.replaceChildren(...items);
  }
}
