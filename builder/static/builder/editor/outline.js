// A spec to read, not to edit.
import { h } from "./dom.js";
import { fieldsOf, isBlock, itemsOf, phrasesOf, resolve, valueOf, variantOf } from "./schema.js";
import { inWords } from "./words.js";

export function mountOutline(element) {
  const { schema, value } = JSON.parse(element.querySelector("script").textContent);
  element.append(outline(resolve(schema, schema.$defs), value));
}

function outline(schema, value) {
  if (schema.discriminator) {
    const variant = variantOf(schema, value);
    return h("div", {}, !variant.sentence && h("h3", {}, variant.title), outline(variant, value));
  }
  if (schema.type === "array" && isBlock(schema)) {
    return h("ol", {}, value.map((item) => h("li", {}, outline(itemsOf(schema), item))));
  }
  if (!schema.properties || typeof value !== "object") return h("span", { class: "ap-text" }, inWords(schema, value));

  // A list that no words lead into, such as a group's rules, reads better below the sentence than inside it.
  const fields = fieldsOf(schema);
  const phrases = phrasesOf(schema);
  const inline = phrases.filter(([before, name]) => before || !isBlock(fields.get(name)) || fields.get(name).joiner);
  const sentence = inline.map(([before, name, after]) => `${before}{${name}}${after}`);
  const facts = [...fields].flatMap(([name, field]) => {
    const own = valueOf(value, name, field);
    if (inline.some((phrase) => phrase[1] === name) || own == null || own.length === 0) return [];
    const wide = field.type === "array" && isBlock(field) && "wide";
    return [h("dt", { class: wide }, field.title), h("dd", { class: wide }, outline(field, own))];
  });
  const text = schema.sentence && inWords({ ...schema, sentence }, value);
  return h("div", {}, text && h("p", { class: "ap-text" }, text), facts.length && h("dl", { class: "ap-facts" }, facts));
}
