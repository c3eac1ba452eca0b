/** What the chat page and the widget share: a sidebar and a header around the conversation. */
import { Api } from "./api.js";
import { Chat } from "./chat.js";
import { ConversationView } from "./views/conversation.js";
import { element } from "./views/elements.js";
import { Header } from "./views/header.js";
import { Sidebar } from "./views/sidebar.js";

/** `control` ends the header. `escape` is for that key when there is nothing to stop, and `answered` for each reply. */
export function mountApp(config, store, { control, escape, answered, changed }) {
  const api = new Api(config);
  const open = (id) => chat.open(id);
  const main = element("main");
  const sidebar = new Sidebar(api, { open, covers: main });
  const header = new Header(config, sidebar.opener, control);
  const view = new ConversationView(config, store, {
    send: (text, options) => chat.send(text, options),
    retry: () => chat.retry(),
    stop: () => chat.stop(),
    decide: (turn, approval, decision) => chat.decide(turn, approval, decision),
    withdraw: () => chat.withdraw(),
    rate: (turn, feedback) => chat.rate(turn, feedback),
    startNew: () => open(null),
    moved: (position) => header.showPosition(position),
    changed: () => {
      sidebar.refresh(chat.id);
      changed?.();
    },
    answered,
  });
  const chat = new Chat(api, store, view);

  main.append(header.root, view.root);
  document.body.append(element("div", { class: "app" }, sidebar.root, sidebar.backdrop, main));

  document.addEventListener("keydown", (event) => {
    if (event.key !== "Escape" || event.isComposing) return;
    if (sidebar.covering) sidebar.toggle(false);
    else if (chat.running) chat.stop();
    else escape?.();
  });
  return { chat, view };
}
