// Completes [@agent:name] and the like when @ is typed in a prompt.
import { h } from "./dom.js";
import { saved } from "./suggest.js";

const TYPED = /(?:\[|(?<![\p{L}\p{N}_.]))@([^\s\]@]*)$/u;
let mounted = 0;

function offered(typed) {
  const ticked = [...document.querySelectorAll("[name=tools]:checked")].map((box) => `tool:${box.value}`);
  const all = new Set([...(saved.mentions ?? []), ...ticked]);
  return [...all].filter((each) => each.toLowerCase().includes(typed.toLowerCase()));
}

/** How far below its top edge the caret's line ends. Only a copy of the text can be measured. */
function caretBottom(area) {
  const { font, lineHeight, padding } = getComputedStyle(area);
  const copy = h("div", { class: "ap-text" }, `${area.value.slice(0, area.selectionStart)}.`);
  Object.assign(copy.style, { font, lineHeight, padding, width: `${area.clientWidth}px`, position: "absolute" });
  area.after(copy);
  const bottom = copy.offsetHeight - area.scrollTop;
  copy.remove();
  return Math.min(bottom, area.offsetHeight);
}

export function mountMentions(area) {
  const id = `mentions_${(mounted += 1)}`;
  const list = h("ul", { class: "ap-mentions", role: "listbox", id, "aria-label": "Mentions", hidden: true });
  let [names, active, start] = [[], 0, 0];
  area.after(list);
  area.setAttribute("aria-autocomplete", "list");
  area.setAttribute("aria-controls", list.id);

  function show(found) {
    names = found;
    const option = (name, at) => {
      const onmousedown = (event) => (event.preventDefault(), insert(name));
      return h("li", { role: "option", id: `${list.id}_${at}`, "aria-selected": String(at === active), onmousedown }, name);
    };
    list.replaceChildren(...names.map(option));
    list.hidden = !names.length;
    area.setAttribute("aria-activedescendant", list.children[active]?.id ?? "");
    list.children[active]?.scrollIntoView({ block: "nearest" });
  }

  function insert(name) {
    const rest = area.value[start] === "[" && area.value.slice(area.selectionEnd).match(/^[^\s[\]]*\]/);
    area.setRangeText(`[@${name}]`, start, area.selectionEnd + (rest?.[0]?.length ?? 0), "end");
    area.dispatchEvent(new Event("input", { bubbles: true }));
  }

  area.addEventListener("input", () => {
    const typed = area.value.slice(0, area.selectionStart).match(TYPED);
    [active, start] = [0, typed?.index];
    if (typed) list.style.top = `${area.offsetTop + caretBottom(area)}px`;
    show(typed ? offered(typed[1]) : []);
  });
  area.addEventListener("keydown", (event) => {
    if (list.hidden || event.isComposing) return;
    const step = { ArrowDown: 1, ArrowUp: names.length - 1 }[event.key];
    if (step !== undefined) (active = (active + step) % names.length), show(names);
    else if (event.key === "Enter" || event.key === "Tab") insert(names[active]);
    else if (event.key === "Escape") show([]);
    else return /^(Arrow|Home|End|Page)/.test(event.key) && show([]);
    event.preventDefault();
  });
  for (const name of ["blur", "click"]) area.addEventListener(name, () => show([]));
}
