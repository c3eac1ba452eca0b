// A base's page: sends dropped files one at a time, and keeps the list of documents current while any is indexed.
const form = document.querySelector("#upload");
const listing = document.querySelector("#listing");
const status = form.querySelector("[role=status]");
const endings = form.querySelector("[accept]").accept.split(",");
let uploads = Promise.resolve();
let sending = false;
let shown = "";

async function refresh() {
  const url = new URL(location);
  url.searchParams.set("listing", "");
  const response = await fetch(url, { redirect: "error" }).catch(() => null);
  if (!response?.ok || listing.querySelector("input:focus")) return;
  const html = await response.text();
  if (html !== shown) listing.innerHTML = shown = html;
}

async function poll() {
  if (!document.hidden && (sending || listing.querySelector("[data-busy]"))) await refresh();
  setTimeout(poll, 1000);
}

function refuse(title, cause) {
  form.querySelector(".kb-refused").append(Object.assign(document.createElement("li"), { textContent: `${title}: ${cause}` }));
}

/** What became of the file: "added", "unchanged", "left out" or "refused". */
async function send(title, file) {
  const unwanted = /(^|\/)(\.|~\$)/.test(title) || !endings.some((ending) => title.toLowerCase().endsWith(ending));
  if (unwanted && title.includes("/")) return "left out";
  try {
    if (file.size > form.dataset.largest) throw new Error(`A file may be at most ${form.dataset.largest / 1e6} MB.`);
    const body = new FormData(form);
    body.set("title", title);
    body.set("file", file);
    const answer = await fetch(location.pathname, { method: "POST", body })
      .then((response) => response.json())
      .catch(() => ({ error: { message: "It could not be sent. Reload the page and try again." } }));
    if (answer.error) throw new Error(answer.error.message);
    return answer.changed ? "added" : "unchanged";
  } catch (error) {
    refuse(title, error.message);
    return "refused";
  }
}

async function sendAll(files) {
  const counts = {};
  sending = true;
  for (const [number, [title, file]] of files.entries()) {
    status.textContent = `Sending ${number + 1} of ${files.length}: ${title}`;
    const outcome = await send(title, file);
    counts[outcome] = (counts[outcome] ?? 0) + 1;
  }
  sending = false;
  status.textContent = Object.entries(counts).map(([outcome, count]) => `${count} ${outcome}`).join(", ");
  await refresh();
}

function queue(files) {
  uploads = uploads.then(() => sendAll(files));
}

async function filesIn(entry) {
  const title = entry.fullPath.slice(1);
  try {
    if (entry.isFile) return [[title, await new Promise((resolve, reject) => entry.file(resolve, reject))]];
    const reader = entry.createReader();
    const found = [];
    // A reader gives at most a hundred entries at a time.
    for (let some; (some = await new Promise((resolve, reject) => reader.readEntries(resolve, reject))).length; ) {
      for (const inner of some) found.push(...(await filesIn(inner)));
    }
    return found;
  } catch {
    refuse(title, "The browser cannot read it.");
    return [];
  }
}

function takeChosen(event) {
  event.stopPropagation(); // The theme's own handler expects the theme's own widget.
  queue([...event.target.files].map((file) => [file.webkitRelativePath || file.name, file]));
  event.target.value = "";
}

form.addEventListener("change", takeChosen, { capture: true });

// The whole page takes a drop: beside the box, the browser would leave the page to open the file.
for (const type of ["dragover", "dragleave", "drop"]) {
  addEventListener(type, async (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    form.classList.toggle("over", type === "dragover");
    if (type !== "drop") return;
    const items = [...event.dataTransfer.items].filter((item) => item.kind === "file");
    const dropped = items.map((item) => [item.webkitGetAsEntry(), item.getAsFile()]);
    queue((await Promise.all(dropped.map(([entry, file]) => (entry?.isDirectory ? filesIn(entry) : [[file.name, file]])))).flat());
  });
}

addEventListener("beforeunload", (event) => sending && event.preventDefault());
poll();
