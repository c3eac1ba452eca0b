import { strings } from "../strings.js";
import { button, element, icon, iconButton, relabel } from "./elements.js";

/** Safari ends a composition before it reports the Enter that confirmed it; only the key code tells. */
function isComposing(event) {
  return event.isComposing || event.keyCode === 229;
}

/** Where the user writes. Text is kept as a draft; a secret lives in its own field and nowhere else. */
export class Composer {
  #secret = false;
  #ready = false;
  #held = false;

  constructor(config, store, actions) {
    Object.assign(this, { config, store, actions });
    const listeners = { oninput: () => this.#edited(), onkeydown: (event) => this.#pressed(event) };
    this.text = element("textarea", {
      rows: 1,
      dir: "auto",
      enterkeyhint: "send",
      "aria-label": strings.message,
      placeholder: config.isWizard ? strings.answerPlaceholder : strings.placeholder(config.look?.title ?? config.agent.name),
      ...listeners,
    });
    this.text.value = store.get("draft") ?? "";
    this.password = element("input", {
      autocomplete: "off",
      autocapitalize: "off",
      spellcheck: "false",
      enterkeyhint: "send",
      "aria-label": strings.secret,
      placeholder: strings.secretPlaceholder,
      ...listeners,
    });
    this.reveal = button({ class: "icon-button", onclick: () => this.#setRevealed(this.password.type === "password") });
    this.#setRevealed(false);
    this.secretRow = element("div", { class: "secret", hidden: true }, icon("lock"), this.password, this.reveal);
    this.send = iconButton("up", strings.send, { class: "icon-button send", onclick: () => this.#submit() });
    this.stop = iconButton("stop", strings.stop, { class: "icon-button stop", onclick: actions.stop });
    this.hint = element("p", { class: "hint" });
    // Not a form: a browser offers to save a password that a form submits.
    this.box = element("div", { class: "box" }, this.text, this.secretRow, this.send, this.stop);
    const again = config.isWizard ? strings.restartWizard : strings.startAgain;
    this.startAgain = button({ class: "button", onclick: actions.startNew }, again);
    this.ended = element("div", { class: "ended", hidden: true }, element("p", {}, strings.ended), this.startAgain);
    this.root = element("div", { class: "composer" }, this.box, this.ended, this.hint);
  }

  get #field() {
    return this.#secret ? this.password : this.text;
  }

  show({ id, turns, running, ended, waitsForStaff }) {
    const secret = turns.findLast(({ status }) => status !== "running")?.ask?.kind === "secret";
    if (secret !== this.#secret) this.#clearSecret();
    this.#secret = secret;
    this.#held = waitsForStaff;
    this.#ready = Boolean(id) && !running && !ended && !waitsForStaff;
    this.text.hidden = secret;
    this.secretRow.hidden = !secret;
    this.send.hidden = running;
    this.stop.hidden = !running;
    this.box.hidden = ended;
    this.ended.hidden = !ended;
    this.#validate();
  }

  focus() {
    (this.box.hidden ? this.startAgain : this.#field).focus({ preventScroll: true });
  }

  /** Put back a message that was not sent, before anything typed since. */
  restore(text, { secret }) {
    const field = secret ? this.password : this.text;
    if (secret || !field.value) field.value = text;
    else if (!field.value.includes(text)) field.value = `${text}\n${field.value}`;
    this.#edited();
  }

  /** Take out a restored message that turned out to have arrived. */
  discard(text) {
    if (this.text.value === text) this.text.value = "";
    this.#edited();
  }

  #pressed(event) {
    if (event.key !== "Enter" || event.shiftKey || isComposing(event)) return;
    event.preventDefault();
    this.#submit();
  }

  #submit() {
    if (this.send.disabled) return;
    const text = this.#field.value.trim();
    if (this.#secret) this.#clearSecret();
    else this.text.value = "";
    this.#edited();
    this.actions.send(text, { typed: true, secret: this.#secret });
  }

  #edited() {
    this.store.set("draft", this.text.value);
    this.#validate();
  }

  #validate() {
    const text = this.#field.value.trim();
    const most = this.config.maxCharacters;
    // The server counts code points, of which there are never more than UTF-16 units.
    const length = text.length > most ? [...text].length : text.length;
    const tooLong = length > most;
    this.send.disabled = !this.#ready || !length || tooLong;
    const advice = this.#held ? strings.heldForStaff : this.#secret || this.box.hidden ? "" : strings.keys;
    this.hint.setAttribute("aria-live", tooLong ? "polite" : "off");
    this.hint.classList.toggle("too-long", tooLong);
    this.hint.classList.toggle("held", this.#held);
    this.hint.textContent = tooLong ? strings.tooLong(length.toLocaleString(), most.toLocaleString()) : advice;
  }

  #clearSecret() {
    this.password.value = "";
    this.#setRevealed(false);
  }

  #setRevealed(revealed) {
    this.password.type = revealed ? "text" : "password";
    relabel(this.reveal, revealed ? "eyeOff" : "eye", revealed ? strings.hideSecret : strings.showSecret);
  }
}
