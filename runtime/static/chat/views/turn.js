import { strings } from "../strings.js";
import { HIDDEN, firstSpeaker, isRunning, isUnfinished, stateOf } from "../turns.js";
import { ChecklistView, HandoffView, ToolView } from "./activity.js";
import { approvalCard } from "./approval.js";
import { avatar, button, copyButton, element, forScreenReaders, icon, iconButton, setChildren } from "./elements.js";
import { FeedbackView } from "./feedback.js";
import { MarkdownView } from "./markdown.js";
import { quickReplies, withdrawChanges } from "./replies.js";
import { sourceList } from "./sources.js";

const PART_VIEWS = { text: MarkdownView, tool: ToolView, handoff: HandoffView, checklist: ChecklistView };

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

/** To a visitor, the chat says in its own words that a person was called. */
const callsStaff = ({ type, name }) => type === "tool" && ["request_human", "file_follow_up"].includes(name);

/** A turn that only marks a change of who answers. */
function eventOf({ takeover, staff, text }, { agent, look }) {
  if (takeover === "ended") return strings.agentIsBack(look?.title ?? agent.name);
  return staff && !text ? strings.staffJoined(staff) : "";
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
  #avatar = element("span");
  #heading = forScreenReaders("", "h2");
  #speaker = element("p", { class: "speaker", "aria-hidden": "true" });
  #event = element("p", { class: "event" });
  #reply;
  #feedback;
  #sources;
  #views = [];
  #drawn;

  constructor(turn, previous, config, actions) {
    Object.assign(this, { turn, previous, config, actions });
    const body = element("div", {}, this.#heading, this.#speaker, this.#parts, this.#footer);
    this.#reply = element("div", { class: "reply" }, this.#avatar, body);
    this.#event.textContent = eventOf(turn, config);
    this.root = element(
      "div",
      { class: "turn" },
      turn.input && element("div", { class: "said" }, forScreenReaders(strings.youSaid, "h2"), this.#input),
      this.#event.textContent && this.#event,
      this.#reply,
    );
  }

  /** What a screen reader hears when the turn ends. */
  get spoken() {
    const { error, status } = this.turn;
    const requests = [...this.#footer.querySelectorAll(".request")].map((request) => request.innerText);
    const stopped = status === "cancelled" && strings.stopped;
    return [this.#event.textContent, this.#parts.innerText, ...requests, error?.message, stopped]
      .filter(Boolean)
      .join("\n");
  }

  /** `answerable`: it is the last turn of a conversation that goes on. */
  show(answerable) {
    const { turn, config, actions } = this;
    const state = `${stateOf(turn)} ${turn.deciding} ${answerable}`;
    if (state === this.#drawn) return;
    this.#drawn = state;
    this.root.classList.toggle("answerable", answerable);
    this.#input.textContent = turn.input;
    // While staff have the conversation, a message has no reply of its own.
    const hasReply = turn.messages.length > 0 || turn.error || (answerable && turn.quick_replies.length > 0);
    this.#reply.hidden = Boolean(turn.takeover) && !hasReply;
    this.showParts();
    withdrawChanges(this.#parts);
    const cards = turn.approvals.map((approval) => approvalCard(approval, turn, config, actions));
    setChildren(this.#footer, isUnfinished(turn) ? cards : this.#outcome(answerable));
  }

  showParts() {
    const running = isRunning(this.turn);
    const parts = grouped(this.turn.messages.filter((part) => !(this.config.isVisitor && callsStaff(part))));
    if (parts.length) this.#reply.hidden = false;
    this.#views = parts.map((part, index) => {
      const View = PART_VIEWS[part.type];
      const view = this.#views[index] instanceof View ? this.#views[index] : new View();
      view.show(part, running);
      return view;
    });
    const last = parts.at(-1);
    const silent = running && (!last || last.type === "handoff" || (last.type === "tool" && last.status !== "running"));
    setChildren(this.#parts, [...this.#views.map(({ root }) => root), silent && this.#typing]);
    this.#showSpeaker();
  }

  /** A member of a team is named. The agent itself is not, and a handoff names its own. */
  #showSpeaker() {
    const { name } = this.config.agent;
    const speaker = firstSpeaker(this.turn, this.previous, name);
    this.#speaker.hidden = speaker === name || this.turn.messages[0]?.type === "handoff";
    if (speaker === this.#speaker.textContent) return;
    this.#speaker.textContent = speaker;
    this.#heading.textContent = strings.agentSaid(speaker);
    this.#avatar.replaceWith((this.#avatar = avatar(speaker)));
  }

  #outcome(answerable) {
    const { error, input, messages, sources, status, takeover, text } = this.turn;
    const { isWizard } = this.config;
    const retry = answerable &&
      input &&
      !takeover &&
      !input.includes(HIDDEN) &&
      (error || !isWizard) && { onclick: this.actions.retry };
    const note = status === "cancelled" ? strings.stopped : !error && !takeover && !messages.length && strings.noReply;
    const isAnswer = !isWizard && input && text && messages.length > 0;
    if (isAnswer && this.actions.rate) this.#feedback ??= new FeedbackView(this.turn, this.config, this.actions.rate);
    const controls = [
      isAnswer && copyButton(strings.copy, text),
      ...Object.values(this.#feedback?.thumbs ?? {}),
      !error && retry && iconButton("retry", strings.retry, retry),
    ].filter(Boolean);
    return [
      sources?.length > 0 && (this.#sources ??= sourceList(sources)),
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
      this.#feedback?.root,
    ];
  }
}
