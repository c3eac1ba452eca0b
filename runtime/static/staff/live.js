/** The page on which staff answer a conversation. It uses the same API as any program. */
import { Api, ApiError, idempotencyKey } from "../chat/api.js";
import { Store } from "../chat/storage.js";
import { element } from "../chat/views/elements.js";
import { Watcher } from "../chat/watcher.js";

const config = JSON.parse(document.getElementById("config").textContent);
const api = new Api(config);
const store = new Store(config.api, config.viewer, "staff");
const page = document.querySelector(".ap-live");
const [log, field, name, state, problem] = ["log", "reply", "name", "state", "problem"].map((id) => document.getElementById(id));
const title = document.title;
const STATES = {
  agent: "The agent is answering.",
  waiting: "The user is waiting for a person.",
  active: "Staff have this conversation. The agent is silent.",
  ended: "This conversation has ended.",
};
let last = config.after;
/** The message that the server is not known to have. Sending it again reuses its key. */
let unsent = null;

function said(who, text, kind) {
  const bubble = element("p", { class: `ap-said ap-text ${kind}`, dir: "auto" }, text);
  return element("div", { class: `ap-line ${kind}` }, element("p", { class: "ap-quiet ap-small" }, who), bubble);
}

function remark(text) {
  return element("p", { class: "ap-quiet ap-small ap-event" }, text);
}

function event({ takeover, staff, input, text, error }) {
  if (error) return `The agent failed: ${error.message}`;
  if (takeover === "ended") return "Handed back to the agent";
  if (takeover === "unanswered") return "Nobody answered, so it became a follow-up";
  return staff && !input && !text && `${staff} took over`;
}

function draw(turn) {
  const note = event(turn);
  const lines = [
    turn.input && said(config.who, turn.input, ""),
    ...turn.messages.filter(({ type }) => type === "tool").map(({ name, status }) => remark(`Tool ${name}: ${status}`)),
    turn.text && said(turn.staff ?? turn.agent, turn.text, turn.staff ? "user" : "agent"),
    note && remark(note),
  ];
  log.append(...lines.filter(Boolean));
}

const watcher = new Watcher(api, {
  isLive: () => true, // Whoever answers.
  after: () => last,
  heard({ status, takeover, turns }) {
    const isAtEnd = log.scrollHeight - log.scrollTop - log.clientHeight < 80;
    turns.forEach(draw);
    last = turns.at(-1)?.number ?? last;
    if (isAtEnd) log.scrollTop = log.scrollHeight;
    if (document.hidden && turns.some(({ input }) => input)) document.title = `● ${title}`;
    page.dataset.state = status === "ended" ? "ended" : (takeover ?? "agent");
    state.textContent = STATES[page.dataset.state];
  },
  refused: (error) => (problem.textContent = `This page is no longer live. ${error.message}`),
});

/** Resolves to whether the server took it. */
async function ask(action, body, key) {
  problem.textContent = "";
  try {
    await api.asStaff(config.conversation, action, body, key);
    return true;
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    problem.textContent = error.message || "The server could not be reached. Please try again.";
    return false;
  } finally {
    watcher.watch(config.conversation, { atOnce: true });
  }
}

async function send() {
  const text = field.value.trim();
  if (!text || field.readOnly) return;
  if (unsent?.text !== text) unsent = { text, key: idempotencyKey() };
  field.readOnly = true;
  if (await ask("staff-messages", { text, name: name.value }, unsent.key)) {
    [field.value, unsent] = ["", null];
    log.scrollTop = log.scrollHeight;
  }
  field.readOnly = false;
  field.focus();
}

if (field) {
  field.disabled = false; // Until now, Enter would not have sent anything.
  name.value = store.get("name") ?? name.value;
  name.addEventListener("input", () => store.set("name", name.value));
  field.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing || event.keyCode === 229) return;
    event.preventDefault();
    send();
  });
  document.getElementById("send").addEventListener("click", send);
  document.getElementById("back").addEventListener("click", () => ask("hand-back", {}));
  document.getElementById("take").addEventListener("click", async () => {
    if (await ask("take-over", { name: name.value })) field.focus();
  });
}
document.addEventListener("visibilitychange", () => (document.title = title));
watcher.watch(config.conversation, { atOnce: true });
