/** The documents that an answer drew on. */
import { strings } from "../strings.js";
import { element, icon, iconButton } from "./elements.js";

function source({ title, url, excerpt }) {
  const name = element("bdi", {}, title || url || strings.untitled);
  const link =
    /^https?:\/\//i.test(url) && element("a", { href: url, target: "_blank", rel: "noopener noreferrer" }, name);
  const quote = excerpt && element("blockquote", { dir: "auto", hidden: true }, excerpt);
  const toggle =
    quote &&
    iconButton("chevron", strings.excerpt(name.textContent), {
      "aria-expanded": "false",
      onclick: () => {
        quote.hidden = !quote.hidden;
        toggle.setAttribute("aria-expanded", !quote.hidden);
      },
    });
  return element("li", {}, element("div", {}, icon("page"), link || name, toggle), quote);
}

export function sourceList(sources) {
  return element(
    "div",
    { class: "sources" },
    element("h3", {}, strings.sources),
    element("ul", {}, ...sources.map(source)),
  );
}
