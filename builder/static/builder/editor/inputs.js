// The controls for single values. Each calls `set` only when it is edited, so what nobody touches stays exact.
import { h } from "./dom.js";
import { picker } from "./options.js";
import { labelOf } from "./schema.js";

export function select(label, texts, chosen, choose) {
  const options = texts.map((text, at) => h("option", { selected: at === chosen }, text));
  return h("select", { "aria-label": label, onchange: (event) => choose(event.target.selectedIndex) }, options);
}

export function input(schema, value, set) {
  const label = schema.title ?? "Value";
  if (schema.choices) return picker(schema, value, set);
  if (schema.enum) {
    const values = schema.nullable ? [null, ...schema.enum] : schema.enum;
    const texts = values.map((each) => (each === null ? "none" : labelOf(schema, each)));
    return select(label, texts, values.indexOf(value), (at) => set(values[at]));
  }
  if (schema.type === "boolean") {
    const onchange = (event) => set(event.target.checked);
    return h("input", { type: "checkbox", "aria-label": label, checked: value, onchange });
  }
  if (schema.type === "integer" || schema.type === "number") {
    const limits = { min: schema.minimum, max: schema.maximum, step: schema.type === "number" && "any" };
    const oninput = (event) => set(event.target.value === "" ? null : event.target.valueAsNumber);
    return h("input", { type: "number", "aria-label": label, value, oninput, ...limits });
  }

  const commas = schema.type === "array";
  const text = commas ? (value ?? []).join(", ") : (value ?? "");
  const read = (typed) => {
    if (commas) return typed.split(",").map((name) => name.trim()).filter(Boolean);
    return typed === "" && schema.nullable ? null : typed;
  };
  const attributes = { "aria-label": label, placeholder: label, oninput: (event) => set(read(event.target.value)) };
  if (schema.widget === "textarea" || /[\r\n]/.test(text)) return h("textarea", { rows: 2, "data-mentions": schema.mentions, ...attributes }, text);
  const hints = { "data-suggest": schema.suggest, "data-defines": schema.defines, "data-commas": commas };
  return h("input", { type: "text", value: text, autocomplete: "off", autocapitalize: "off", ...attributes, ...hints });
}
