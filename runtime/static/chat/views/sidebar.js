import { ApiError } from "../api.js";
import { strings } from "../strings.js";
import { button, element, icon, iconButton } from "./elements.js";

const DAY_MS = 86_400_000;
const narrow = matchMedia("(max-width: 800px)");

function period({ updated_at }) {
  const days = Math.ceil((new Date().setHours(0, 0, 0, 0) - new Date(updated_at)) / DAY_MS);
  if (days <= 0) return strings.today;
  if (days === 1) return strings.yesterday;
  return days <= 7 ? strings.lastWeek : strings.older;
}

/** Earlier conversations: a column on a wide screen, and on a narrow one a drawer over `covers`. */
export class Sidebar {
  #list = element("div", { class: "history" });
  #conversations = [];
  #next = null;
  #current = null;
  #requests = 0;

  constructor(api, { open, covers }) {
    Object.assign(this, { api, open, covers });
    this.opener = iconButton("sidebar", strings.showSidebar, { onclick: () => this.toggle(true) });
    this.closer = iconButton("sidebar", strings.hideSidebar, { onclick: () => this.toggle(false) });
    this.backdrop = element("div", { class: "backdrop", onclick: () => this.toggle(false) });
    const newChat = button({ class: "button", onclick: () => this.#choose(null) }, icon("plus"), strings.newChat);
    this.root = element(
      "nav",
      { class: "sidebar", "aria-label": strings.conversations },
      element("div", { class: "sidebar-head" }, newChat, this.closer),
      this.#list,
    );
    this.#setShown(!narrow.matches);
    narrow.addEventListener("change", () => this.#setShown(!narrow.matches));
  }

  get covering() {
    return narrow.matches && !this.root.hidden;
  }

  toggle(shown) {
    this.#setShown(shown);
    (shown ? this.closer : this.opener).focus();
  }

  refresh(current) {
    this.#current = current;
    return this.#load([], null);
  }

  #setShown(shown) {
    this.root.hidden = !shown;
    this.opener.hidden = shown && !narrow.matches;
    this.backdrop.hidden = !this.covering;
    this.covers.inert = this.covering;
  }

  #choose(id) {
    if (this.covering) this.toggle(false);
    this.open(id);
  }

  async #load(earlier, query) {
    const request = ++this.#requests;
    try {
      const { results, next } = await this.api.conversations(query);
      if (request !== this.#requests) return;
      this.#conversations = [...earlier, ...results];
      this.#next = next;
    } catch (error) {
      // The list stays as it was; the conversation itself reports a server that is out of reach.
      if (!(error instanceof ApiError)) throw error;
    }
    this.#draw();
  }

  #draw() {
    const controls = () => [...this.#list.querySelectorAll("button")];
    const focused = controls().indexOf(document.activeElement);
    const nodes = [...Map.groupBy(this.#conversations, period)].flatMap(([heading, conversations]) => [
      element("h2", {}, heading),
      element("ul", {}, ...conversations.map((conversation) => this.#item(conversation))),
    ]);
    if (!nodes.length) nodes.push(element("p", {}, strings.noConversations));
    if (this.#next) {
      nodes.push(
        button({ class: "more", onclick: () => this.#load(this.#conversations, this.#next) }, strings.showMore),
      );
    }
    this.#list.replaceChildren(...nodes);
    controls()[focused]?.focus();
  }

  #item({ id, title }) {
    const attributes = {
      title,
      dir: "auto",
      "aria-current": id === this.#current && "true",
      onclick: () => this.#choose(id),
    };
    return element("li", {}, button(attributes, title || strings.untitled));
  }
}
