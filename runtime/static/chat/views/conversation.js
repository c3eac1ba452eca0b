import { strings } from "../strings.js";
import { Composer } from "./composer.js";
import { button, element, icon } from "./elements.js";
import { GoalView } from "./goal.js";
import { MarkdownView } from "./markdown.js";
import { Transcript } from "./transcript.js";

const touch = matchMedia("(pointer: coarse)");

/** The transcript and the composer, as a `Chat` drives them. */
export class ConversationView {
  /** False while the keyboard belongs to the page around it. */
  takesFocus = true;
  #goal = new GoalView();
  #privacy = element("div", { class: "privacy" });
  #presence = element("p", { class: "presence", "aria-live": "polite" });
  #notice = element("div", { class: "notice", role: "alert" });
  #announcer = element("div", { class: "visually-hidden", role: "status" });

  constructor(config, store, actions) {
    this.actions = actions;
    this.transcript = new Transcript(config, actions);
    this.composer = new Composer(config, store, actions);
    if (config.look?.privacyNotice) {
      const notice = new MarkdownView();
      notice.show({ text: config.look.privacyNotice });
      this.#privacy.append(notice.root);
    }
    const dock = element("div", { class: "dock" }, this.#notice, this.#privacy, this.#presence, this.composer.root);
    this.root = element("div", { class: "conversation" }, this.#goal.root, this.transcript.root, dock, this.#announcer);
  }

  show(chat) {
    const focused = document.activeElement;
    this.#goal.show(chat);
    this.transcript.show(chat);
    this.composer.show(chat);
    this.#privacy.hidden = chat.turns.some(({ input }) => input);
    this.#showPresence(!chat.ended && chat.takeover);
    this.actions.moved(chat.ended ? null : chat.turns.findLast(({ status }) => status === "completed")?.position);
    // The control that had focus may be gone: a quick reply, Stop, or the other kind of field.
    const lost = focused !== document.body && (focused.disabled || !focused.getClientRects().length);
    if (lost && (!touch.matches || focused.matches("input, textarea"))) this.composer.focus();
  }

  #showPresence(takeover) {
    const text = { waiting: strings.waitingForStaff, active: strings.withStaff }[takeover] ?? "";
    if (text !== this.#presence.textContent) this.#presence.textContent = text;
    this.#presence.classList.toggle("waiting", takeover === "waiting");
  }

  opened() {
    this.transcript.follow();
    // On a touch screen, focus would cover the conversation with a keyboard.
    if (!touch.matches && this.takesFocus) this.composer.focus();
    this.actions.changed();
  }

  sending() {
    this.#announcer.textContent = "";
    this.transcript.follow();
  }

  written() {
    this.actions.changed();
  }

  grew(turn) {
    this.transcript.grew(turn);
  }

  finished(turn) {
    this.#announcer.textContent = this.transcript.spoken(turn);
    if (turn.text) this.actions.answered?.();
    this.actions.changed();
  }

  restore(text, options) {
    this.composer.restore(text, options);
  }

  delivered(text) {
    this.composer.discard(text);
  }

  /** Show a problem, with an optional `{label, run}` that may mend it. Null clears it. */
  notify(text, remedy) {
    if (!text) return this.#notice.replaceChildren();
    if (text === this.#notice.textContent) return;
    this.#notice.replaceChildren(icon("alert"), element("p", {}, text));
    if (remedy) this.#notice.append(button({ class: "button", onclick: remedy.run }, remedy.label));
  }
}
