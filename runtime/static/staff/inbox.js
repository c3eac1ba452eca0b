// Keeps the inbox current: its number in the menu and in the tab's title on every page, and its list on its own.
const SECONDS = 10;
const badge = document.querySelector("#inbox-count");
const list = document.querySelector("#inbox");
const title = document.title;
let shown;

async function get(url) {
  const response = await fetch(url, { redirect: "error" }).catch(() => null);
  return response?.ok ? response : null;
}

/** A list that moved now would lose a note, or put another Approve button under the pointer. */
function isInUse() {
  return list.querySelector("li:hover, :focus") || [...list.querySelectorAll("[name=note]")].some((note) => note.value);
}

async function refreshList() {
  const html = await (await get(location.href))?.text();
  const fresh = new DOMParser().parseFromString(html ?? "", "text/html").querySelector("#inbox");
  if (!fresh || fresh.textContent === shown || isInUse()) return;
  shown = fresh.textContent;
  list.replaceChildren(...fresh.childNodes);
}

/** Whether it worked. It does not once another tab has switched to another workspace. */
async function refreshCount() {
  const answer = await (await get(badge.dataset.url))?.json();
  if (answer?.workspace !== badge.dataset.workspace) return false;
  badge.textContent = answer.count || "";
  document.title = answer.count ? `(${answer.count}) ${title}` : title;
  return true;
}

if (badge) {
  refreshCount();
  setInterval(async () => (await refreshCount()) && list && refreshList(), SECONDS * 1000);
}
