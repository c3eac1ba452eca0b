// Asks the MCP server that the form describes for its tools. Ticking one adds its name to the form's list.
import { h } from "./dom.js";

export function mountServerTools(field) {
  const chosen = () => field.value.split(",").map((name) => name.trim()).filter(Boolean);
  const answer = h("div", { class: "ap-whitelist", "aria-live": "polite" });

  function row([name, description]) {
    function onchange({ target }) {
      field.value = [...chosen().filter((each) => each !== name), ...(target.checked ? [name] : [])].join(", ");
    }
    const words = h("span", {}, h("b", {}, name), " ", h("span", { class: "ap-quiet" }, description.slice(0, 200)));
    return h("li", {}, h("label", {}, h("input", { type: "checkbox", checked: chosen().includes(name), onchange }), words));
  }

  async function ask() {
    const body = new FormData(field.form);
    body.set(field.name, "any");
    answer.replaceChildren("Asking…");
    const reply = await fetch(field.dataset.serverTools, { method: "POST", body })
      .then((response) => response.json())
      .catch(() => ({ error: { message: "That did not work. Try again." } }));
    if (reply.error) return answer.replaceChildren(h("p", { class: "ap-problem" }, reply.error.message));
    const rows = Object.entries(reply.tools).map(row);
    answer.replaceChildren(rows.length ? h("ul", {}, rows) : "The server has no tools.");
  }

  field.parentElement.append(h("button", { type: "button", class: "ap-add", onclick: ask }, "Choose from the server's tools"), answer);
}
