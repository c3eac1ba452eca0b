// A choice in a `data-live` form applies at once, and an agent's text is shown as the chat shows it.
document.addEventListener("change", ({ target }) => target.closest("form[data-live]")?.requestSubmit());

const texts = document.querySelectorAll("[data-markdown]");
if (texts.length) {
  const { MarkdownView } = await import("../chat/views/markdown.js");
  for (const text of texts) {
    const view = new MarkdownView();
    view.show({ text: text.textContent });
    text.replaceWith(view.root);
  }
}
