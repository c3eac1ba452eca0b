/** The conversation API. Nothing here touches the page. */

export class ApiError extends Error {
  /** `status` is 0 when no answer arrived; `message` is empty unless the server gave one. */
  constructor(status, { message = "", code = "" } = {}) {
    super(message);
    Object.assign(this, { status, code });
  }

  get transient() {
    return this.status === 0 || this.status === 429 || this.status >= 500;
  }
}

function unreachable() {
  throw new ApiError(0);
}

/** Not crypto.randomUUID, which plain http lacks. */
export function idempotencyKey() {
  return Array.from(crypto.getRandomValues(new Uint32Array(4)), (number) => number.toString(36)).join("-");
}

/** A whole number too long for JavaScript stays text, so that an approval never shows other digits. */
function parse(json) {
  return JSON.parse(json, (_, value, context) =>
    Number.isInteger(value) && !Number.isSafeInteger(value) ? (context?.source ?? value) : value,
  );
}

/** A turn's events up to `done`. Throws if the stream breaks off before it. */
async function* eventsOf(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  for (;;) {
    const { value, done } = await reader.read().catch(unreachable);
    if (done) unreachable();
    const lines = (unfinished + value).split("\n");
    unfinished = lines.pop();
    for (const line of lines.filter((each) => each.startsWith("data:"))) {
      const event = parse(line.slice("data:".length));
      yield event;
      if (event.type === "done") return;
    }
  }
}

/** The query that asks for the page after this one, or null. The link's host may be one behind a proxy. */
function nextQuery(page) {
  return page.next && Object.fromEntries(new URL(page.next, location.href).searchParams);
}

async function fetched(url, options) {
  const response = await fetch(url, { cache: "no-store", ...options }).catch(unreachable);
  if (response.ok) return response;
  const answer = await response.json().catch(() => null);
  throw new ApiError(response.status, answer?.error);
}

export class Api {
  constructor(config) {
    this.config = config;
  }

  start() {
    const { agent, environment } = this.config;
    return this.#json(`/agents/${agent.slug}/conversations/`, { body: { environment } });
  }

  /** One page of the viewer's conversations. Pass its `next` to get the following one. */
  async conversations(next) {
    const { agent, environment } = this.config;
    const page = await this.#json("/conversations/", {
      query: { agent: agent.slug, environment, mine: true, ...next },
    });
    return { results: page.results, next: nextQuery(page) };
  }

  conversation(id) {
    return this.#json(`/conversations/${id}/`);
  }

  async turns(id) {
    const turns = [];
    for (let query = {}; query;) {
      const page = await this.#json(`/conversations/${id}/turns/`, { query });
      turns.push(...page.results);
      query = nextQuery(page);
    }
    return turns;
  }

  /** Resolves once the server has taken the message. */
  async send(id, { text, retry, key }, signal) {
    const response = await this.#request(`/conversations/${id}/messages/`, {
      body: { text, stream: true, ...(retry && { retry }) },
      headers: { "Idempotency-Key": key },
      signal,
    });
    return { number: Number(response.headers.get("X-Turn-Number")), events: eventsOf(response) };
  }

  async events(id, number, signal) {
    return eventsOf(await this.#request(`/conversations/${id}/turns/${number}/events/`, { signal }));
  }

  /** Resolves, with the events of the turn as it goes on, once the server has taken the decision. */
  async decide(approval, decision, signal) {
    return eventsOf(await this.#request(`/approvals/${approval}/`, { body: { decision, stream: true }, signal }));
  }

  stop(id) {
    return this.#request(`/conversations/${id}/stop/`, { body: {} });
  }

  /** The finished turns after that number, and the conversation's state. The server waits so many seconds for one. */
  updates(id, after, wait, signal) {
    return this.#json(`/conversations/${id}/updates/`, { query: { ...(after >= 0 && { after }), wait }, signal });
  }

  /** Null takes the feedback back. */
  rate(id, number, feedback) {
    const body = feedback ?? { rating: null };
    return this.#request(`/conversations/${id}/turns/${number}/feedback/`, { method: "PUT", body });
  }

  asStaff(id, action, body, key) {
    return this.#request(`/conversations/${id}/${action}/`, { body, headers: key && { "Idempotency-Key": key } });
  }

  /** A widget's pass: for the signed identity if there is one, or else for the holder of the earlier pass. */
  async pass(identity, earlier) {
    const url = `${this.config.passUrl}?${new URLSearchParams(this.config.query)}`;
    const body = new URLSearchParams({ identity, pass: earlier ?? "" });
    return (await fetched(url, { method: "POST", body })).json().catch(unreachable);
  }

  async #json(path, options) {
    return (await this.#request(path, options)).text().then(parse).catch(unreachable);
  }

  #request(path, { query, body, method = body ? "POST" : "GET", headers, signal } = {}) {
    const { api, csrfToken, pass } = this.config;
    const url = `${api}${path}?${new URLSearchParams({ ...query, ...this.config.query })}`;
    const who = pass ? { "X-Visitor-Pass": pass } : { "X-CSRFToken": csrfToken };
    const kind = body && { "Content-Type": "application/json" };
    return fetched(url, { method, signal, body: body && JSON.stringify(body), headers: { ...who, ...kind, ...headers } });
  }
}
