/** The full-page chat: a sidebar and a header around the conversation. */
import { Api } from "./api.js";
import { Chat } from "./chat.js";
import { Store } from "./storage.js";
import { ConversationView } from "./views/conversation.js";
import { element } from "./views/elements.js";
import { Header } from "./views/header.js";
import { Sidebar } from "./views/sidebar.js";

const config = JSON.parse(document.getElementById("config").textContent);
const api = new Api(config);
const store = new Store(config.api, config.viewer, config.query.workspace, config.agent.slug, config.environment);

const open = (id) => chat.open(id);
const main = element("main");
const sidebar = new Sidebar(api, { open, covers: main });
const header = new Header(config, sidebar.opener);
const view = new ConversationView(config, store, {
  send: (text, options) => chat.send(text, options),
  retry: () => chat.retry(),
  stop: () => chat.stop(),
  decide: (turn, approval, decision) => chat.decide(turn, approval, decision),
  withdraw: () => chat.withdraw(),
  startNew: () => open(null),
  moved: (position) => header.showPosition(position),
  changed: () => sidebar.refresh(chat.id),
});
const chat = new Chat(api, store, view);

main.append(header.root, view.root);
document.body.append(element("div", { class: "app" }, sidebar.root, sidebar.backdrop, main));

document.addEventListener("keydown", (event) => {
  if (event.key !== "Escape" || event.isComposing) return;
  if (sidebar.covering) sidebar.toggle(false);
  else chat.stop();
});

// Whoever follows a link here wants to talk; whoever reloads wants to see the same page again.
const [navigation] = performance.getEntriesByType("navigation");
chat.resume({ evenIfEnded: navigation.type !== "navigate" });
