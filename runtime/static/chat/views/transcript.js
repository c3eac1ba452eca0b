import { strings } from "../strings.js";
import { avatar, button, element, iconButton, setChildren } from "./elements.js";
import { TurnView } from "./turn.js";

const NEAR_BOTTOM_PX = 60;
const FRAME_MS = 30;

function isBlankOpening(turn) {
  return turn.number === 0 && !turn.messages.length && !turn.quick_replies.length && !turn.error;
}

/** The turns, scrolled to the newest for as long as the reader stays there. */
export class Transcript {
  // Not live: a screen reader would hear every token. Finished replies are announced elsewhere.
  #log = element("div", { class: "log", role: "log", "aria-live": "off", "aria-label": strings.conversation });
  #scroller = element("div", { class: "scroller", tabindex: 0, onscroll: () => this.#scrolled() }, this.#log);
  #views = new WeakMap();
  #following = true;
  #top = 0;
  #drawPending = false;
  #drawCost = 0;

  constructor(config, actions) {
    Object.assign(this, { config, actions });
    const { name, description } = config.agent;
    this.welcome = element(
      "div",
      { class: "welcome" },
      avatar(name),
      element("h2", {}, strings.welcome),
      description && element("p", {}, description),
    );
    const starters = config.look?.starters.map((text) => button({ onclick: () => actions.send(text) }, text)) ?? [];
    const group = { class: "quick-replies starters", role: "group", "aria-label": strings.starters };
    this.starters = starters.length > 0 && element("div", group, element("div", { class: "answers" }, ...starters));
    this.jump = iconButton("down", strings.jumpToLatest, {
      class: "icon-button jump",
      hidden: true,
      onclick: () => {
        this.follow();
        this.#scroller.focus();
      },
    });
    this.root = element("div", { class: "transcript" }, this.#scroller, this.jump);
    const sizes = new ResizeObserver(() => this.#following && this.follow());
    sizes.observe(this.#log);
    sizes.observe(this.#scroller);
  }

  show({ turns, ended }) {
    const nodes = turns.map((turn, index) => {
      if (isBlankOpening(turn)) return turns.length === 1 && this.welcome;
      if (!this.#views.has(turn))
        this.#views.set(turn, new TurnView(turn, turns[index - 1], this.config, this.actions));
      const view = this.#views.get(turn);
      view.show(turn === turns.at(-1) && !ended);
      return view.root;
    });
    setChildren(this.#log, [...nodes, turns.length === 1 && !ended && !turns[0].ask && this.starters]);
  }

  /** Draw a running turn soon. The longer drawing takes, the rarer it is, so typing and scrolling stay smooth. */
  grew(turn) {
    if (this.#drawPending) return;
    this.#drawPending = true;
    const draw = () => {
      this.#drawPending = false;
      const start = performance.now();
      this.#views.get(turn)?.showParts();
      if (this.#following) this.follow();
      this.#drawCost = performance.now() - start;
    };
    setTimeout(() => requestAnimationFrame(draw), Math.max(FRAME_MS, 4 * this.#drawCost));
  }

  spoken(turn) {
    return this.#views.get(turn)?.spoken ?? "";
  }

  follow() {
    this.#setFollowing(true);
    this.#scroller.scrollTop = this.#scroller.scrollHeight;
    this.#top = this.#scroller.scrollTop;
  }

  #scrolled() {
    const { scrollTop, scrollHeight, clientHeight } = this.#scroller;
    const below = scrollHeight - scrollTop - clientHeight;
    if (scrollTop < this.#top && below > 2) this.#setFollowing(false);
    else if (below < NEAR_BOTTOM_PX) this.#setFollowing(true);
    this.#top = scrollTop;
  }

  #setFollowing(following) {
    this.#following = following;
    this.jump.hidden = following;
  }
}
