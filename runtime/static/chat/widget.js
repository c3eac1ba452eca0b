/** The chat in a widget's frame. The site's page, through loader.js, says who the visitor is and keeps what is stored. */
import { Api } from "./api.js";
import { mountApp } from "./app.js";
import { applyLook } from "./look.js";
import { strings } from "./strings.js";
import { button, element, iconButton } from "./views/elements.js";

const config = JSON.parse(document.getElementById("config").textContent);
applyLook(config);

/** Only an allowed site can be the parent: the page's `frame-ancestors` sees to that. */
function listen(type, handle) {
  addEventListener("message", (event) => event.source === parent && event.data?.type === type && handle(event));
}

const { origin: site, data: hello } = await new Promise((resolve) => {
  listen("hello", resolve);
  parent.postMessage({ type: "ready" }, "*");
});
const tell = (message) => parent.postMessage(message, site);
const close = () => tell({ type: "close" });
const closer = iconButton("cross", strings.closeChat, { onclick: close });
document.documentElement.dataset.theme = hello.theme ?? "light";

/** Like a `Store`. What does not last is gone with the page. */
function storeFor(scope, lasts = true) {
  return {
    get: (name) => hello.stored[`${scope}:${name}`] ?? null,
    set(name, value) {
      hello.stored[`${scope}:${name}`] = value;
      if (lasts) tell({ type: "store", name: `${scope}:${name}`, value });
    },
  };
}

function start({ pass, viewer, signed }) {
  // Nothing of a signed visitor is kept, so it all ends with the page on which the user signs out.
  if (!signed) storeFor("visitor").set("pass", pass);
  const { chat, view } = mountApp({ ...config, pass }, storeFor(viewer, !signed), {
    control: closer,
    escape: close,
    answered: () => tell({ type: "answered" }),
  });
  view.takesFocus = hello.focus;
  listen("shown", () => {
    view.takesFocus = true;
    view.opened();
  });
  chat.resume({ evenIfEnded: false, orLatest: signed });
}

function refuse(error) {
  console.error(`The chat cannot start. ${error.message}`);
  const cause = error.status === 401 ? strings.notIdentified : strings.unreachable;
  const again = button({ class: "button", onclick: () => location.reload() }, strings.tryAgain);
  document.body.append(element("main", { class: "message-page" }, element("p", { role: "alert" }, cause), again, closer));
}

await new Api(config).pass(hello.identity, storeFor("visitor").get("pass")).then(start, refuse);
