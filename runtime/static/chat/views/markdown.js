/** Markdown from a model. The parser escapes raw HTML, so only markup that it wrote itself reaches the page. */
import { strings } from "../strings.js";
import highlighter from "../vendor/highlight.min.js";
import MarkdownIt from "../vendor/markdown-it.esm.min.mjs";
import { copyButton, element, setChildren } from "./elements.js";

const LONGEST_HIGHLIGHTED = 30_000;

const parser = new MarkdownIt({ html: false, breaks: true, linkify: true });
const { escapeHtml } = parser.utils;
parser.linkify.set({ fuzzyLink: false }); // Or `setup.py` would be a link.
parser.validateLink = (url) => /^(https?:|mailto:|[^:]*([/?#]|$))/i.test(url);

// Loading an image would hand its address, and whatever a model put into it, to another site.
parser.renderer.rules.image = (tokens, index) => {
  const image = tokens[index];
  const label = image.content ? `${strings.image}: ${image.content}` : strings.image;
  return `<a href="${escapeHtml(image.attrGet("src"))}">${escapeHtml(label)}</a>`;
};

// The content security policy forbids the style attribute that aligns a column.
parser.renderer.rules.th_open = parser.renderer.rules.td_open = (tokens, index) => {
  const alignment = tokens[index].attrGet("style")?.split(":")[1] ?? "start";
  return `<${tokens[index].tag} class="align-${alignment}">`;
};

/** The HTML of each top-level block. */
function blocksOf(text) {
  const tokens = parser.parse(text, {});
  const blocks = [];
  let start = 0;
  tokens.forEach((token, index) => {
    if (token.level > 0 || token.nesting > 0) return;
    blocks.push(parser.renderer.render(tokens.slice(start, index + 1), parser.options, {}));
    start = index + 1;
  });
  return blocks;
}

function codeBlock(code) {
  const source = code.textContent.replace(/\n$/, "");
  const language = code.className.replace("language-", "");
  const shown = element("code", {}, source);
  if (highlighter.getLanguage(language) && source.length <= LONGEST_HIGHLIGHTED) {
    shown.innerHTML = highlighter.highlight(source, { language }).value;
  }
  return element(
    "div",
    { class: "code" },
    element("div", { class: "code-head" }, language || strings.code, copyButton(strings.copyCode, source)),
    element("pre", { tabindex: 0, dir: "ltr" }, shown),
  );
}

function build(html) {
  const holder = element("div");
  holder.innerHTML = html;
  for (const link of holder.querySelectorAll("a"))
    Object.assign(link, { target: "_blank", rel: "noopener noreferrer" });
  for (const code of holder.querySelectorAll("pre > code")) code.parentElement.replaceWith(codeBlock(code));
  for (const table of holder.querySelectorAll("table")) {
    const scroller = element("div", { class: "table", tabindex: 0, role: "group", "aria-label": strings.table });
    table.replaceWith(scroller);
    scroller.append(table);
  }
  return holder.firstElementChild;
}

/** Text that may grow. Only the blocks that changed are built again. */
export class MarkdownView {
  root = element("div", { class: "markdown", dir: "auto" });
  #text = "";
  #blocks = [];

  show({ text }) {
    if (text === this.#text) return;
    this.#text = text;
    this.#blocks = blocksOf(text).map((html, index) =>
      this.#blocks[index]?.html === html ? this.#blocks[index] : { html, node: build(html) },
    );
    setChildren(
      this.root,
      this.#blocks.map(({ node }) => node),
    );
  }
}
