// Lists of choices that can grow while the page is open: a secret added in another tab, or a tool just ticked.
import { h } from "./dom.js";

const added = { secrets: [] };
const ticked = () => [...document.querySelectorAll("[name=tools]:checked")].map((box) => box.value);

function complete(select) {
  const names = select.dataset.options === "role_tools" ? ticked() : (added[select.dataset.options] ?? []);
  const missing = names.filter((name) => ![...select.options].some((option) => option.value === name));
  select.append(...missing.map((name) => new Option(name, name)));
  return select;
}

export function picker(schema, value, set) {
  const choices = new Map(schema.choices);
  const chosen = value ?? "";
  if (!choices.has(chosen)) choices.set(chosen, chosen ? `${chosen} (not available)` : choices.size ? "Choose…" : "There is none yet");
  const options = [...choices].map(([name, label]) => new Option(label, name, false, name === chosen));
  const onchange = (event) => set(event.target.value);
  return complete(h("select", { "aria-label": schema.title, "data-options": schema.options, onchange }, options));
}

const completeAll = () => document.querySelectorAll("select[data-options]").forEach(complete);
document.addEventListener("change", completeAll);

addEventListener("focus", async () => {
  const url = document.querySelector("[data-secrets-url]")?.dataset.secretsUrl;
  const response = url && (await fetch(url, { redirect: "manual" }).catch(() => null));
  if (response?.ok) added.secrets = Object.keys(await response.json());
  completeAll();
});
