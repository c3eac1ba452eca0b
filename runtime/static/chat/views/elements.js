/** Building blocks of the views. Strings given as children always become text, never markup. */
import { strings } from "../strings.js";

const ICONS = {
  alert: "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18zm0 5v5m0 3.5v.01",
  check: "M5 12.5l4.5 4.5L19 7.5",
  chevron: "M9 6l6 6-6 6",
  clock: "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18zm0 4.5V12l3 2",
  copy: "M11 9h7a2 2 0 0 1 2 2v7a2 2 0 0 1-2 2h-7a2 2 0 0 1-2-2v-7a2 2 0 0 1 2-2zM5 15a2 2 0 0 1-1-2V6a2 2 0 0 1 2-2h7a2 2 0 0 1 2 1",
  cross: "M7 7l10 10M17 7 7 17",
  dash: "M7 12h10",
  down: "M12 5v14m-6-6 6 6 6-6",
  eye: "M2 12c5-9 15-9 20 0-5 9-15 9-20 0zm10-3a3 3 0 1 0 0 6 3 3 0 0 0 0-6z",
  eyeOff: "M2 12c5-9 15-9 20 0-5 9-15 9-20 0zm2-8 16 16",
  lock: "M7 11h10a2 2 0 0 1 2 2v5a2 2 0 0 1-2 2H7a2 2 0 0 1-2-2v-5a2 2 0 0 1 2-2zm1 0V8a4 4 0 0 1 8 0v3",
  moon: "M20 14a8.3 8.3 0 1 1-10-10 7.5 7.5 0 0 0 10 10z",
  page: "M14 3H7a2 2 0 0 0-2 2v14a2 2 0 0 0 2 2h10a2 2 0 0 0 2-2V8zm0 0v5h5",
  plus: "M12 5v14M5 12h14",
  retry: "M20 4v5h-5m4.5 0A8 8 0 1 0 20 13",
  shield: "M12 3l7.5 3v5.5c0 4.5-3 8-7.5 9.5-4.5-1.5-7.5-5-7.5-9.5V6zm-3 9 2 2 4-4",
  sidebar: "M6 4h12a3 3 0 0 1 3 3v10a3 3 0 0 1-3 3H6a3 3 0 0 1-3-3V7a3 3 0 0 1 3-3zm3.5 0v16",
  stop: "M7 7h10v10H7z",
  thumb: "M7 11v9H4v-9zm0 0 4-7.5c1.7 0 2.7 1.2 2.4 2.8L13 9.5h5a2 2 0 0 1 2 2.4l-1.3 6.5a2 2 0 0 1-2 1.6H7",
  up: "M12 19V5m-6 6 6-6 6 6",
};

/** Attributes named `on…` are listeners. Attributes and children that are false, null or undefined are left out. */
export function element(tag, attributes = {}, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) node.setAttribute(name, value === true ? "" : value);
  }
  node.append(...children.filter(Boolean));
  return node;
}

/** Make these the children, leaving those already in place alone so that they keep focus and selection. */
export function setChildren(parent, children) {
  const wanted = new Set(children.filter(Boolean));
  for (const child of [...parent.children]) if (!wanted.has(child)) child.remove();
  let next = parent.firstElementChild;
  for (const child of wanted) {
    if (child === next) next = next.nextElementSibling;
    else parent.insertBefore(child, next);
  }
}

export function icon(name) {
  const svg = document.createElementNS("http://www.w3.org/2000/svg", "svg");
  svg.setAttribute("viewBox", "0 0 24 24");
  svg.setAttribute("class", "icon");
  svg.setAttribute("aria-hidden", "true");
  svg.appendChild(document.createElementNS(svg.namespaceURI, "path")).setAttribute("d", ICONS[name]);
  return svg;
}

/** The second click of a double click is ignored: it may land on a button that has taken the first one's place. */
export function button({ onclick, ...attributes }, ...children) {
  const once = (event) => event.detail < 2 && onclick?.(event);
  return element("button", { type: "button", ...attributes, onclick: once }, ...children);
}

export function iconButton(name, label, attributes) {
  return relabel(button({ class: "icon-button", ...attributes }), name, label);
}

export function relabel(control, name, label) {
  control.title = label;
  control.setAttribute("aria-label", label);
  control.replaceChildren(icon(name));
  return control;
}

export function forScreenReaders(text, tag = "span") {
  return element(tag, { class: "visually-hidden" }, text);
}

/** The addresses of images, by whose they are. */
export const logos = new Map();

export function avatar(name) {
  if (logos.has(name)) return element("img", { class: "avatar", src: logos.get(name), alt: "" });
  return element("span", { class: "avatar", "aria-hidden": "true", "data-initial": [...name][0].toUpperCase() });
}

export function badge(text) {
  return element("span", { class: "badge" }, text);
}

async function writeClipboard(text) {
  if (navigator.clipboard) return navigator.clipboard.writeText(text);
  // Plain http has no clipboard API.
  const focused = document.activeElement;
  const field = document.body.appendChild(element("textarea", { class: "visually-hidden", readonly: true }, text));
  field.select();
  document.execCommand("copy");
  field.remove();
  focused.focus();
}

export function copyButton(label, text) {
  const control = iconButton("copy", label, {
    onclick: async () => {
      await writeClipboard(text);
      relabel(control, "check", strings.copied);
      setTimeout(() => relabel(control, "copy", label), 2000);
    },
  });
  return control;
}
