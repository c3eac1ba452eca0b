// Folded parts of a page that fetch their content when opened, or stay open from one visit to the next.
document.addEventListener("toggle", async ({ target }) => {
  if (target.dataset.remember) localStorage.setItem(target.dataset.remember, target.open);
  if (!target.open) return;
  for (const frame of target.querySelectorAll("iframe:not([src])")) frame.src = frame.dataset.src;
  if (!target.dataset.fetch || target.children.length > 1) return;
  const response = await fetch(target.dataset.fetch);
  if (response.ok && response.url.includes(new URL(target.dataset.fetch, location).pathname)) target.insertAdjacentHTML("beforeend", await response.text());
  else target.append("It could not be loaded. Reload the page.");
}, true);

for (const details of document.querySelectorAll("details[data-remember]")) {
  details.open = localStorage.getItem(details.dataset.remember) === "true";
}
