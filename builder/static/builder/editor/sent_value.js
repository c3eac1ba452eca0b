// What a header or a query parameter holds: a text, and after it at most one secret, bound value or argument.
import { h } from "./dom.js";
import { input, select } from "./inputs.js";
import { fieldsOf } from "./schema.js";

const SOURCES = { "": "and nothing else", secret: "then the secret", bind: "then the value of", argument: "then the argument" };

export function sentValue(schema, stored, set) {
  const fields = fieldsOf(schema);
  const names = Object.keys(SOURCES);
  let text = stored.text ?? "";
  let source = names.find((name) => stored[name]) ?? names.find((name) => name in stored) ?? "";
  let own = stored[source] ?? "";

  function changed() {
    // The space that must follow these words is invisible, so people leave it out.
    const space = source && /^(Bearer|Basic|Token)$/i.test(text) ? " " : "";
    set({ text: text + space, ...(source && { [source]: own }) });
  }
  const last = () => (source ? input(fields.get(source), own, (edited) => ((own = edited), changed())) : h("span"));
  const sources = select("What follows the text", Object.values(SOURCES), names.indexOf(source), (at) => {
    [source, own] = [names[at], ""];
    sources.nextSibling.replaceWith(last());
    changed();
  });
  const first = input(fields.get("text"), text, (edited) => ((text = edited), changed()));
  return h("div", { class: "ap-choice" }, first, sources, last());
}
