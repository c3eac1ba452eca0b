// Edits any value that a JSON Schema describes, and keeps it as JSON in the form's hidden input.
import { addButton, focusIn, h, iconButton } from "./dom.js";
import { input, select } from "./inputs.js";
import { list, mapping } from "./lists.js";
import { blank, fieldsOf, isBlock, isShown, joinerOf, phrasesOf, resolve, valueOf, variantOf } from "./schema.js";
import { sentValue } from "./sent_value.js";

/** The server's problems at and below one value, each as a path and a cause. */
export function placeOf(problems) {
  const at = (key) => placeOf(problems.filter(([path]) => path[0] === key).map(([path, cause]) => [path.slice(1), cause]));
  return { problems, at };
}
export const NOWHERE = placeOf([]);

export function mountEditor(element) {
  const field = element.querySelector("input");
  const { schema, problems } = JSON.parse(element.querySelector("script").textContent);
  const set = (value) => {
    field.value = JSON.stringify(value);
    field.dispatchEvent(new Event("input", { bubbles: true }));
  };
  element.append(control(resolve(schema, schema.$defs), JSON.parse(field.value), set, placeOf(problems)));
  document.querySelector(".ap-problem")?.scrollIntoView({ block: "center" });
}

export function control(schema, value, set, place) {
  const nests = !schema.variants && isBlock(schema);
  const causes = place.problems.filter(([path]) => !nests || !path.length).map(([, cause]) => cause);
  const element = bare(schema, value, set, place);
  if (!causes.length) return element;
  if (!nests) element.setAttribute("aria-invalid", "true");
  return h("div", { class: "ap-faulty" }, element, causes.map((cause) => h("p", { class: "ap-problem", role: "alert" }, cause)));
}

function bare(schema, value, set, place) {
  if (schema.widget === "note") return h("span", { class: "ap-quiet" }, value);
  if (schema.widget === "value") return sentValue(schema, value ?? {}, set, place);
  if (schema.variants) return choice(schema, value, set);
  if (schema.type === "null") return h("span");
  if (!isBlock(schema)) return input(schema, value, set);
  if (schema.nullable) return optional(schema, value, set, place);
  if (schema.type === "array") return list(schema, value ?? [], set, place);
  return schema.properties ? object(schema, value ?? {}, set, place) : mapping(schema, value ?? {}, set, place);
}

function choice(schema, value, set) {
  const { variants } = schema;
  const body = (variant, own) => control({ ...variant, title: schema.title }, own, set, NOWHERE);
  const titles = variants.map((variant) => variant.title ?? variant.type);
  const kinds = select(`Kind of ${(schema.title ?? "value").toLowerCase()}`, titles, variants.indexOf(variantOf(schema, value)), (at) => {
    set(blank(variants[at]));
    kinds.nextSibling.replaceWith(body(variants[at], blank(variants[at])));
  });
  return h("div", { class: "ap-choice" }, kinds, body(variantOf(schema, value), value));
}

function optional(schema, value, set, place) {
  const element = h("div");
  const change = (own) => (set(own), show(own, NOWHERE), focusIn(element));
  function show(own, at) {
    if (own == null) return element.replaceChildren(addButton(schema.title, () => change(blank(schema))));
    const body = h("div", { class: "ap-body" }, bare({ ...schema, nullable: false }, own, set, at));
    const remove = iconButton("close", `Remove “${schema.title}”`, () => change(null));
    element.replaceChildren(h("div", { class: "ap-item" }, body, h("div", { class: "ap-tools" }, remove)));
  }
  show(value, place);
  return element;
}

const isSet = (value) => value != null && value !== "";

/** The fields that the class's sentence names, in its words, and then the others under their titles. */
function object(schema, stored, set, place) {
  const value = { ...stored };
  const fields = fieldsOf(schema);
  const worded = phrasesOf(schema);
  const rest = [...fields].filter(([name]) => !worded.some((phrase) => phrase[1] === name));
  const labelled = rest.map(([name, { type, title }]) => (type === "boolean" ? ["", name, title] : [title, name, ""]));
  const phrases = new Map();

  function phrase([before, name, after], apart) {
    const field = fields.get(name);
    const update = (edited) => {
      value[name] = edited;
      refresh(name);
      set(value);
    };
    const words = (text) => text && h("span", { class: "ap-words" }, text);
    const own = control(field, valueOf(value, name, field), update, place.at(name));
    const hint = field.description && !isBlock(field) && h("small", { class: "ap-hint" }, field.description);
    if (hint) own.setAttribute("aria-description", field.description);
    const classes = ["ap-phrase", isBlock(field) && "block", apart && "apart"].filter(Boolean).join(" ");
    return h(field.type === "boolean" ? "label" : "div", { class: classes }, words(before), own, words(after), hint);
  }

  /** A field that the `changed` one hides gives up its value, or it would go on acting unseen. */
  function refresh(changed) {
    for (const [name, { element, draw }] of phrases) {
      const field = fields.get(name);
      element.hidden = !isShown(field, value, fields);
      if (element.hidden && changed in (field.shown_if ?? {}) && name in value) {
        delete value[name];
        element.replaceChildren(...draw().childNodes);
      }
      if (field.type === "array") element.style.setProperty("--joiner", JSON.stringify(joinerOf(field, value, fields) ?? ""));
      element.classList.toggle("joined", Boolean(field.joiner));
    }
  }

  for (const each of [...worded, ...labelled]) {
    const endsSentence = worded.length && !schema.usual && fields.get(each[1]).type === "boolean";
    const draw = () => phrase(each, labelled.includes(each) && !endsSentence);
    phrases.set(each[1], { element: draw(), draw });
  }
  refresh();
  const elements = (names) => names.map((name) => phrases.get(name).element);
  const isRare = (name) => schema.usual && !schema.usual.includes(name) && !place.at(name).problems.length && !isSet(value[name]);
  const rare = rest.map(([name]) => name).filter(isRare);
  const more = rare.length && h("details", { class: "ap-more" }, h("summary", {}, "More settings"), elements(rare));
  return h("div", { class: "ap-sentence" }, elements([...phrases.keys()].filter((name) => !rare.includes(name))), more);
}
