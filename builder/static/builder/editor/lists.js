// Lists whose rows can be added, removed and moved. Rows move as elements, so they keep their focus and errors.
import { addButton, focusIn, h, iconButton, move } from "./dom.js";
import { control, NOWHERE, placeOf } from "./editor.js";
import { blank, itemsOf, resolve, variantOf } from "./schema.js";
import { inWords } from "./words.js";

const OPEN_ROWS = 8;

export function list(schema, values, set, place) {
  const items = itemsOf(schema);
  const noun = (schema.item ?? items.title ?? "Entry").toLowerCase();
  const rows = h("ol");
  const valueOf = new WeakMap();
  const changed = () => set([...rows.children].map((row) => valueOf.get(row)));

  function addRow(value, at, folded) {
    const kind = items.discriminator ? variantOf(items, value) : { title: schema.item, ...items };
    const row = h("li", { class: "ap-item", "aria-label": kind.title });
    valueOf.set(row, value);
    const update = (edited) => (valueOf.set(row, edited), changed());
    const heading = items.discriminator && !kind.sentence && h("h3", {}, kind.title);
    const body = () => h("div", { class: "ap-body" }, heading, control(kind, value, update, at));
    const unfold = (event) => (event.currentTarget.replaceWith(body()), focusIn(row));
    const tools = [
      iconButton("arrow_upward", `Move ${noun} up`, () => (move(row, -1), changed())),
      iconButton("arrow_downward", `Move ${noun} down`, () => (move(row, 1), changed())),
      iconButton("close", `Remove ${noun}`, () => (row.remove(), changed(), adder.matches("button") ? adder.focus() : focusIn(adder))),
    ];
    row.append(
      folded ? h("button", { type: "button", class: "ap-folded", title: "Edit", onclick: unfold }, inWords(kind, value)) : body(),
      h("div", { class: "ap-tools" }, tools),
    );
    return rows.appendChild(row);
  }

  function add(kind) {
    focusIn(addRow(blank(kind), NOWHERE));
    changed();
  }

  const adder = items.discriminator ? menu(`Add ${noun}`, items.variants, add) : addButton(`Add ${noun}`, () => add(items));
  // A long list shows each row as its sentence until it is clicked, which also keeps the page quick.
  const canUnfold = !document.querySelector(".ap-guarded:disabled");
  const long = canUnfold && values.length > OPEN_ROWS && (items.properties || items.discriminator);
  values.forEach((value, index) => addRow(value, place.at(index), long && !place.at(index).problems.length));
  return h("div", { class: "ap-list" }, rows, adder);
}

function menu(label, kinds, choose) {
  const choices = kinds.map((kind) => {
    const onclick = (event) => ((event.target.closest("details").open = false), choose(kind));
    return h("button", { type: "button", onclick }, h("b", {}, kind.title), h("small", {}, kind.description));
  });
  return h("details", { class: "ap-menu" }, h("summary", { class: "ap-add" }, label), h("div", {}, choices));
}

/** An object with free keys is edited as a list of names and values. */
export function mapping(schema, object, set, place) {
  const value = { title: "Value", ...(schema.additionalProperties?.constructor === Object && schema.additionalProperties) };
  const properties = { name: { type: "string", title: schema.item ? `${schema.item} name` : "Name", ...schema.keys }, value };
  const sentence = schema.phrases ?? ["{name}", "is {value}"];
  const items = { type: "object", title: schema.item ?? "Named value", properties, required: ["name", "value"], sentence };
  const rowOf = (name) => Object.keys(object).indexOf(name);
  const problems = place.problems.map(([[name, inner], cause]) => [[rowOf(name), inner === "[key]" ? "name" : "value"], cause]);
  const pairs = Object.entries(object).map(([name, each]) => ({ name, value: each }));
  const update = (edited) => set(Object.fromEntries(edited.map((pair) => [pair.name, pair.value])));
  return list(resolve({ type: "array", items }, schema.definitions), pairs, update, placeOf(problems));
}
