// What a site's script tag runs: a button, and once that is pressed, a frame with the chat.
// The server puts this into a function, after `config`. A shadow root keeps the site's styles and ours apart.
const script = document.currentScript;
const frameUrl = new URL(script.src);
frameUrl.pathname = frameUrl.pathname.replace(/\.js$/, "/");
const storageKey = `agentplatform:${frameUrl}`;
const small = matchMedia("(max-width: 520px), (max-height: 480px)");
const ICONS = { closed: "M5 5h14a2 2 0 0 1 2 2v8a2 2 0 0 1-2 2h-7l-5 4v-4H5a2 2 0 0 1-2-2V7a2 2 0 0 1 2-2z", open: "M6 9l6 6 6-6" };
const side = script.dataset.position === "left" ? "left" : "right";
const STYLES = `
  :host { all: initial !important; }
  @media print { :host { display: none !important; } }
  [hidden] { display: none !important; }
  button, iframe { position: fixed; z-index: 2147483000; ${side}: 20px; border: 0; }
  button {
    bottom: 20px; display: grid; place-items: center; width: 56px; height: 56px; padding: 0; border-radius: 50%;
    background: ${config.color}; color: ${config.onColor}; box-shadow: 0 4px 16px #0004; cursor: pointer;
  }
  button:focus-visible { outline: 3px solid ${config.color}; outline-offset: 3px; }
  .unread::after {
    content: ""; position: absolute; top: 0; right: 0; width: 12px; height: 12px;
    border: 2px solid #fff; border-radius: 50%; background: #dc2626;
  }
  svg { width: 26px; height: 26px; fill: none; stroke: currentColor; stroke-width: 2; stroke-linecap: round; stroke-linejoin: round; }
  iframe {
    bottom: 88px; width: 400px; height: min(680px, 100dvh - 108px); border-radius: 16px;
    background: Canvas; box-shadow: 0 0 0 1px #0001, 0 12px 48px #0003;
  }
  @media ${small.media} {
    iframe { inset: 0; width: 100%; height: 100%; border-radius: 0; }
    iframe.ready:not([hidden]) + button { display: none; } /* Only then has the frame a way out of its own. */
  }`;

let identity = script.dataset.identity ?? "";
let frame = null;
let isOpen = false;

/** The site's own storage, which no browser takes for a third party's. Without it, a visit lasts for one page. */
const memory = {
  read(storage) {
    try {
      return JSON.parse(window[storage].getItem(storageKey));
    } catch {
      return null;
    }
  },
  write(storage, value) {
    try {
      window[storage].setItem(storageKey, JSON.stringify(value));
    } catch {
      // Not remembered.
    }
  },
};

function isAllowed(origin) {
  const [start, end] = origin.split("*");
  return end === undefined ? origin === location.origin : location.origin.startsWith(start) && location.origin.endsWith(end);
}

const host = document.createElement("agentplatform-widget");
const root = host.attachShadow({ mode: "open" });
const launcher = root.appendChild(document.createElement("button"));
const icon = launcher.appendChild(document.createElementNS("http://www.w3.org/2000/svg", "svg"));
const path = icon.appendChild(document.createElementNS(icon.namespaceURI, "path"));
icon.setAttribute("viewBox", "0 0 24 24");
icon.setAttribute("aria-hidden", "true");
root.adoptedStyleSheets = [new CSSStyleSheet()]; // Unlike a style element, it needs no leave from the site's policy.
root.adoptedStyleSheets[0].replaceSync(STYLES);

function draw({ unread = false } = {}) {
  const { open_chat, close_chat } = config.words;
  launcher.title = launcher.ariaLabel = isOpen ? close_chat : unread ? `${open_chat}: ${config.words.unread}` : open_chat;
  launcher.ariaExpanded = isOpen;
  launcher.classList.toggle("unread", unread);
  path.setAttribute("d", isOpen ? ICONS.open : ICONS.closed);
  if (frame) frame.hidden = !isOpen;
}

function load() {
  frame?.remove();
  frame = Object.assign(document.createElement("iframe"), { src: frameUrl, title: config.title, allow: "clipboard-write" });
  frame.hidden = !isOpen;
  root.prepend(frame);
}

function tell(message) {
  frame.contentWindow?.postMessage(message, frameUrl.origin);
}

let wantsFocus = false;

function show(open, { focus = true } = {}) {
  [isOpen, wantsFocus] = [open, focus];
  memory.write("sessionStorage", open ? "open" : "closed");
  if (open && !frame) load();
  else if (open && frame.classList.contains("ready")) tell({ type: "shown" });
  else if (open) load();
  draw();
  if (focus && !open) launcher.focus();
}

addEventListener("message", ({ source, origin, data }) => {
  if (!frame || source !== frame.contentWindow || origin !== frameUrl.origin) return;
  const stored = memory.read("localStorage") ?? {};
  frame.classList.add("ready");
  if (data.type === "ready") tell({ type: "hello", identity, stored, theme: script.dataset.theme, focus: isOpen && wantsFocus });
  if (data.type === "store") memory.write("localStorage", { ...stored, [data.name]: data.value || undefined });
  if (data.type === "close") show(false);
  if (data.type === "answered" && !isOpen) draw({ unread: true });
});
launcher.addEventListener("click", () => show(!isOpen));

function start() {
  document.body.append(host);
  draw();
  // The chat follows a visitor from page to page, but on a phone it would cover the page that they asked for.
  const before = memory.read("sessionStorage");
  if (before === "open" && !small.matches) show(true, { focus: false });
  else if (before) load();
  window.agentplatform = {
    open: () => show(true),
    close: () => show(false),
    identify(signed) {
      if (identity === (signed ?? "")) return;
      identity = signed ?? "";
      if (frame) load();
    },
  };
  dispatchEvent(new Event("agentplatform:ready"));
}

if (!config.origins.some(isAllowed)) console.warn(`The widget is not allowed on ${location.origin}. Add it to the agent's allowed sites.`);
else if (document.readyState === "loading") document.addEventListener("DOMContentLoaded", start);
else start();
