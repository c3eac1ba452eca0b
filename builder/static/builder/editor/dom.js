/** An element. Children that are strings become text, never markup; empty attributes and children are left out. */
export function h(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value || value === 0) element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...children.flat().filter(Boolean));
  return element;
}

export function iconButton(icon, label, onclick) {
  const glyph = h("span", { class: "material-symbols-outlined", "aria-hidden": "true" }, icon);
  return h("button", { type: "button", class: "ap-icon", title: label, "aria-label": label, onclick }, glyph);
}

export function addButton(label, onclick) {
  return h("button", { type: "button", class: "ap-add", onclick }, label);
}

/** Swap a row with its neighbour. The neighbour is the one that moves, so the focus stays where it is. */
export function move(row, step) {
  const neighbour = step < 0 ? row.previousElementSibling : row.nextElementSibling;
  if (neighbour) step < 0 ? row.after(neighbour) : row.before(neighbour);
}

export function focusIn(element) {
  (element.querySelector("input, select, textarea") ?? element.querySelector(".ap-add"))?.focus();
}
