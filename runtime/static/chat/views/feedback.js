import { strings } from "../strings.js";
import { button, element, iconButton } from "./elements.js";

/** Two thumbs, and once one is pressed, a field for a comment. `rate` resolves to whether the server took it. */
export class FeedbackView {
  root = element("div", { class: "feedback" });
  #saving = Promise.resolve();

  constructor(turn, { maxComment }, rate) {
    Object.assign(this, { turn, rate });
    this.thumbs = {
      up: iconButton("thumb", strings.goodAnswer, { onclick: () => this.#press("up") }),
      down: iconButton("thumb", strings.badAnswer, { class: "icon-button down", onclick: () => this.#press("down") }),
    };
    this.field = element("input", {
      dir: "auto",
      maxlength: maxComment,
      "aria-label": strings.comment,
      placeholder: strings.comment,
      onkeydown: (event) => event.key === "Enter" && !event.isComposing && event.keyCode !== 229 && this.#comment(),
    });
    this.submit = button({ class: "button", onclick: () => this.#comment() }, strings.sendComment);
    this.#draw();
  }

  #press(rating) {
    const isTakenBack = this.turn.feedback?.rating === rating;
    this.field.value = "";
    this.root.replaceChildren(...(isTakenBack ? [] : [this.field, this.submit]));
    this.#save(isTakenBack ? null : { rating, comment: "" });
  }

  async #comment() {
    if (!this.turn.feedback) return;
    const { rating } = this.turn.feedback;
    if (!(await this.#save({ rating, comment: this.field.value.trim() }))) return;
    this.thumbs[rating].focus();
    this.root.replaceChildren(element("p", { class: "note", role: "status" }, strings.thanks));
  }

  /** Shown at once, and sent in order. */
  async #save(feedback) {
    const before = this.turn.feedback;
    this.turn.feedback = feedback;
    this.#draw();
    const isSaved = await (this.#saving = this.#saving.then(() => this.rate(this.turn, feedback)));
    if (!isSaved && this.turn.feedback === feedback) this.turn.feedback = before;
    if (!this.turn.feedback) this.root.replaceChildren();
    this.#draw();
    return isSaved;
  }

  #draw() {
    for (const [rating, thumb] of Object.entries(this.thumbs))
      thumb.setAttribute("aria-pressed", this.turn.feedback?.rating === rating);
  }
}
