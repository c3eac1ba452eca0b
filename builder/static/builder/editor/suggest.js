// Offers the names that the agent already has, and those typed on this page, to inputs marked `data-suggest`.
import { h } from "./dom.js";

export const saved = JSON.parse(document.getElementById("vocabulary")?.textContent ?? "{}");
const options = document.body.appendChild(h("datalist", { id: "suggestions" }));

const namesIn = (input) => ("commas" in input.dataset ? input.value.split(",") : [input.value]).map((name) => name.trim());

export function suggest({ target: input }) {
  const kind = input.dataset?.suggest;
  if (!kind) return;
  const others = [...document.querySelectorAll(`[data-suggest="${kind}"], [data-defines="${kind}"]`)];
  const names = new Set([...others.filter((other) => other !== input).flatMap(namesIn), ...(saved[kind] ?? [])]);
  // A browser matches the whole text, so in a comma list each option repeats the names before the last.
  const earlier = "commas" in input.dataset ? input.value.match(/^.*,\s*|/)[0] : "";
  options.replaceChildren(...[...names].filter(Boolean).map((name) => h("option", { value: earlier + name })));
  input.setAttribute("list", options.id);
}
