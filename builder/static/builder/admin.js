// What every admin page can use. The content security policy allows no inline scripts, so markup asks by attribute.
import "./details.js";
import "./times.js";
import { move } from "./editor/dom.js";
import { mountEditor } from "./editor/editor.js";
import { mountMentions } from "./editor/mentions.js";
import { mountOutline } from "./editor/outline.js";
import { mountServerTools } from "./editor/server_tools.js";
import { suggest } from "./editor/suggest.js";

document.querySelectorAll(".ap-editor").forEach(mountEditor);
document.querySelectorAll(".ap-outline").forEach(mountOutline);
document.querySelectorAll("[data-server-tools]").forEach(mountServerTools);
document.addEventListener("focusin", ({ target }) => target.matches("[data-mentions]:not([aria-controls])") && mountMentions(target));
document.addEventListener("focusin", suggest);
document.addEventListener("input", suggest);

document.addEventListener("input", ({ target }) => {
  for (const row of document.getElementById(target.dataset?.filter)?.children ?? []) {
    row.hidden = !row.textContent.toLowerCase().includes(target.value.trim().toLowerCase());
  }
});

document.addEventListener("click", async (event) => {
  for (const menu of document.querySelectorAll(".ap-menu[open]")) menu.open = menu.contains(event.target);
  const button = event.target.closest("button");
  if (!button) return;
  if (button.dataset.confirm && !confirm(button.dataset.confirm)) event.preventDefault();
  if (button.dataset.move) {
    move(button.closest("li"), button.dataset.move === "up" ? -1 : 1);
    button.dispatchEvent(new Event("input", { bubbles: true }));
  }
  if (button.dataset.tick) {
    for (const box of document.querySelectorAll(`#${button.dataset.tick} > :not([hidden]) input:enabled`)) box.checked = true;
  }
  if ("copy" in button.dataset) {
    // Selected first, for pages on plain HTTP, which have no clipboard.
    getSelection().selectAllChildren(button.previousElementSibling);
    await navigator.clipboard?.writeText(button.previousElementSibling.textContent);
    button.textContent = navigator.clipboard ? "Copied" : "Selected";
  }
});

document.addEventListener("keydown", (event) => {
  const menu = event.key === "Escape" && event.target.closest(".ap-menu[open]");
  if (!menu) return;
  menu.open = false;
  menu.querySelector("summary").focus();
});

// A deploy, a first search or a test of a connection takes seconds, in which the page would show nothing.
document.addEventListener("submit", ({ submitter, defaultPrevented }) => {
  if (!defaultPrevented) submitter?.classList.add("ap-busy");
});
addEventListener("pageshow", () => document.querySelectorAll(".ap-busy").forEach((button) => button.classList.remove("ap-busy")));

const form = document.querySelector(".change-form #content-main > form");
if (form) {
  let unsaved = Boolean(form.querySelector(".errorlist"));
  form.addEventListener("input", () => (unsaved = true));
  form.addEventListener("submit", () => (unsaved = false));
  addEventListener("beforeunload", (event) => unsaved && event.preventDefault());
}
