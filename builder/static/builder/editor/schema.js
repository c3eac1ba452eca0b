// Reading the spec's JSON Schema. docs/contributing.md lists the hints that it may hold.

const ANY_VALUE = [
  { type: "string", title: "the text" },
  { type: "number", title: "the number", default: 0 },
  { type: "boolean", title: "yes or no", default: true },
  { type: "array", title: "a list", item: "Entry", items: {} },
  { type: "object", title: "named values" },
  { type: "null", title: "no value" },
];

/** With references followed, `X | null` as X marked `nullable`, and any other union's members as `variants`. */
export function resolve(schema, definitions) {
  const { $ref, anyOf, oneOf, ...own } = schema;
  if ($ref) return resolve({ ...definitions[$ref.split("/").pop()], ...own }, definitions);
  const members = anyOf ?? oneOf;
  const others = members?.filter((member) => member.type !== "null");
  if (others?.length === 1) {
    return { ...resolve(others[0], definitions), ...own, nullable: members.length > 1 };
  }
  const variants = members ?? (own.type || own.enum || own.variants ? own.variants : ANY_VALUE);
  return { ...own, definitions, variants: variants?.map((variant) => resolve(variant, definitions)) };
}

export const itemsOf = (schema) => resolve(schema.items ?? {}, schema.definitions);

export const labelOf = (schema, value) => schema.labels?.[value] ?? String(value);

/** The settings of an object by name, without the tag that tells its kind. */
export function fieldsOf(schema) {
  const entries = Object.entries(schema.properties).filter(([, field]) => !("const" in field) && field.widget !== "hidden");
  return new Map(entries.map(([name, field]) => [name, resolve(field, schema.definitions)]));
}

export function variantOf(schema, value) {
  const tag = schema.discriminator?.propertyName;
  const type = value == null ? "null" : Array.isArray(value) ? "array" : typeof value;
  const fits = (each) => (tag ? each.properties[tag].const === value?.[tag] : each.type?.replace("integer", "number") === type);
  return schema.variants.find(fits) ?? schema.variants[0];
}

export const isNames = (schema) => schema.type === "array" && schema.items?.type === "string" && !schema.items.widget;

export const isBlock = (schema) => schema.type === "object" || (schema.type === "array" && !isNames(schema));

export const valueOf = (object, name, field) => (name in object ? object[name] : field.default);

export function isShown(field, object, fields) {
  if (field.widget === "note") return Object.entries(object).some(([name, value]) => fields.get(name) === field && value);
  const conditions = Object.entries(field.shown_if ?? {});
  return conditions.every(([name, values]) => values.includes(valueOf(object, name, fields.get(name))));
}

/** What a new value starts as: only what is required, so that the spec's defaults stay in charge. */
export function blank(schema) {
  if (schema.variants) return blank(schema.variants[0]);
  if (schema.type === "array") {
    return schema.minItems && !isNames(schema) && !itemsOf(schema).variants ? [blank(itemsOf(schema))] : [];
  }
  if (schema.type === "object") {
    const needed = Object.entries(schema.properties ?? {}).filter(
      ([name, field]) => "const" in field || schema.required?.includes(name),
    );
    return Object.fromEntries(needed.map(([name, field]) => [name, blank(resolve(field, schema.definitions))]));
  }
  return schema.const ?? schema.default ?? schema.enum?.[0] ?? { string: "", boolean: false }[schema.type] ?? null;
}

/** The phrases of an object's sentence, each as the words before a field, its name, and the words after it. */
export const phrasesOf = (schema) => (schema.sentence ?? []).map((text) => text.split(/[{}]/).map((part) => part.trim()));

/** The word between a list's items. `{name}` takes it from another field of the same object. */
export function joinerOf(field, object, fields) {
  return field.joiner?.replace(/{(\w+)}/, (_, name) => valueOf(object, name, fields.get(name)).toLowerCase());
}
