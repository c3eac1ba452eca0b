import { fieldsOf, isShown, itemsOf, joinerOf, labelOf, phrasesOf, valueOf, variantOf } from "./schema.js";

/** A value as one line of text, such as: If the user says “greeting(*)” in this turn then trigger greet. */
export function inWords(schema, value, joiner) {
  if (value == null) return "";
  if (schema.variants) return inWords(variantOf(schema, value), value);
  if (Array.isArray(value)) {
    const items = value.map((item) => {
      const text = inWords(itemsOf(schema), item);
      return joiner && Object.values(Object(item)).some((part) => part?.[0]?.type) ? `(${text})` : text;
    });
    return items.join(joiner ? ` ${joiner} ` : ", ") || (schema.empty ?? "");
  }
  if (schema.properties && typeof value === "object") return sentence(schema, value);
  if (typeof value === "object") return Object.entries(value).map(([name, each]) => `${name}: ${JSON.stringify(each)}`).join(", ");
  if (typeof value === "boolean") return value ? "yes" : "no";
  return schema.enum ? labelOf(schema, value) : String(value);
}

function sentence(schema, object) {
  const fields = fieldsOf(schema);
  const phrases = schema.sentence ? phrasesOf(schema) : [...fields].map(([name, field]) => [`${field.title}:`, name]);
  const said = phrases.map(([before, name, after = ""]) => {
    const field = fields.get(name);
    const text = inWords(field, valueOf(object, name, field), joinerOf(field, object, fields));
    const quoted = field.type === "string" && !field.enum ? `“${text}”` : text;
    return text && isShown(field, object, fields) ? `${before} ${quoted} ${after}`.trim() : "";
  });
  return said.filter(Boolean).join(" ");
}
