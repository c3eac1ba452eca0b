/** The chat with the draft, and under it the trace of each turn, newest first. */
import "../builder/details.js";
import { mountApp } from "../chat/app.js";
import { applyLook } from "../chat/look.js";
import { Store } from "../chat/storage.js";
import { button, element } from "../chat/views/elements.js";

const config = JSON.parse(document.getElementById("config").textContent);
applyLook(config);
const store = new Store(config.api, config.viewer, config.query.workspace, config.agent.slug, config.environment);
const control = button({ class: "button", onclick: () => chat.open(null) }, "Start over");
const traces = element("section", { class: "traces", "aria-label": "Traces" });
const { chat, view } = mountApp(config, store, { control, changed: showTraces });
view.root.after(traces);
chat.resume({ evenIfEnded: false });

function showTraces() {
  const finished = chat.turns.filter(({ number, status }) => number && !["running", "waiting_for_approval"].includes(status));
  const urls = finished.map(({ number }) => `${config.traceUrl.replace("CONVERSATION/turns/0", `${chat.id}/turns/${number}`)}?${new URLSearchParams(config.query)}`);
  if (traces.firstChild?.dataset.fetch === urls.at(-1)) return;
  const rows = finished.map(({ input }, at) => element("details", { "data-fetch": urls[at] }, element("summary", {}, `Trace of “${input}”`)));
  traces.replaceChildren(...rows.toReversed());
  if (rows.length) rows.at(-1).open = true;
}
