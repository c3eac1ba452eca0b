import { ApiError, idempotencyKey } from "./api.js";
import { strings } from "./strings.js";
import { HIDDEN, applyEvent, runningTurn, standing } from "./turns.js";

const LONGEST_PAUSE_MS = 8000;

function cause(error) {
  if (!(error instanceof ApiError)) throw error;
  if (error.status === 401) return strings.signedOut;
  return error.message || (error.status ? strings.httpError(error.status) : strings.unreachable);
}

/** The open conversation: it calls the API and tells `view` what to show. */
export class Chat {
  id = null;
  turns = [];
  ended = false;
  /** Aborted on leaving a conversation, so that a late answer never lands in the next one. */
  #visit = new AbortController();
  /** The message that the server is not known to have. Sending it again reuses its key. */
  #unsent = null;
  #stopWanted = false;

  constructor(api, store, view) {
    Object.assign(this, { api, store, view });
  }

  get running() {
    return this.turns.at(-1)?.status === "running";
  }

  /** Open the remembered conversation, or a new one. */
  resume({ evenIfEnded }) {
    return this.open(this.store.get("conversation"), { evenIfEnded });
  }

  /** Open a conversation; with no id, a new one. */
  async open(id, { evenIfEnded = true } = {}) {
    this.#visit.abort();
    const { signal } = (this.#visit = new AbortController());
    Object.assign(this, { id: null, turns: [], ended: false });
    this.view.notify(null);
    this.view.show(this);
    try {
      const [conversation, turns] = await this.#load(id, evenIfEnded);
      if (signal.aborted) return;
      Object.assign(this, { id: conversation.id, turns: standing(turns), ended: conversation.status === "ended" });
    } catch (error) {
      if (!signal.aborted) this.#report(error, cause(error), () => this.open(id, { evenIfEnded }));
      return;
    }
    this.store.set("conversation", this.id);
    this.#recoverUnsent();
    this.view.show(this);
    this.view.opened(this);
    if (this.running) await this.#follow(this.turns.at(-1), null, signal);
  }

  /** `typed` text goes back into the composer if it cannot be sent. `secret` text is never shown or stored. */
  async send(text, { typed = false, secret = false, retry = false } = {}) {
    const { id, turns } = this;
    const { signal } = this.#visit;
    const after = turns.at(-1).number;
    const again = this.#unsent?.id === id && this.#unsent.text === text && this.#unsent.retry === retry;
    const message = again ? this.#unsent : { id, text, retry, after, key: idempotencyKey() };
    this.#unsent = message;
    if (typed && !secret) this.store.set("unsent", message);

    const turn = runningTurn(secret ? HIDDEN : text, retry);
    this.turns = standing([...turns, turn]);
    this.#stopWanted = false;
    this.view.notify(null);
    this.view.show(this);
    this.view.sending();

    let accepted;
    try {
      accepted = await this.api.send(id, message, signal);
    } catch (error) {
      if (signal.aborted) return;
      this.turns = turns;
      this.ended = error.status === 410;
      this.view.show(this);
      if (typed) this.view.restore(text, { secret });
      if (error.status === 404) return this.#replaceGone();
      return this.#report(error, strings.notSent(cause(error)));
    }
    this.#forgetUnsent();
    turn.number = accepted.number;
    if (this.#stopWanted) this.stop();
    this.view.written();
    await this.#follow(turn, accepted.events, signal);
    // Another tab wrote in between.
    if (turn.number > after + 1 && !signal.aborted) await this.open(id);
  }

  retry() {
    return this.send(this.turns.at(-1).input, { retry: true });
  }

  async stop() {
    if (!this.running) return;
    // Until the server has numbered the turn, there is nothing for it to stop.
    this.#stopWanted = this.turns.at(-1).number === undefined;
    if (!this.#stopWanted) await this.api.stop(this.id).catch((error) => this.#report(error, cause(error)));
  }

  async #load(id, evenIfEnded) {
    try {
      const found = id && (await Promise.all([this.api.conversation(id), this.api.turns(id)]));
      if (found && (evenIfEnded || found[0].status !== "ended")) return found;
    } catch (error) {
      if (error.status !== 404) throw error;
    }
    const conversation = await this.api.start();
    return [conversation, [conversation.opening]];
  }

  /** Draw a turn's events until it is done, asking for them anew whenever the stream breaks. */
  async #follow(turn, events, signal) {
    for (let pause = 250; turn.status === "running"; pause = Math.min(pause * 2, LONGEST_PAUSE_MS)) {
      try {
        if (!events) {
          events = await this.api.events(this.id, turn.number, signal);
          turn.messages = [];
          this.view.notify(null);
        }
        for await (const event of events) {
          if (signal.aborted) return;
          applyEvent(turn, event);
          this.view.grew(turn);
        }
      } catch (error) {
        if (signal.aborted) return;
        if (error.status === 404) return this.#replaceGone();
        if (!error.transient) return this.#report(error, cause(error), () => this.open(this.id));
        if (!events) this.view.notify(strings.reconnecting);
        events = null;
        await new Promise((resolve) => setTimeout(resolve, pause));
        if (signal.aborted) return;
      }
    }
    this.ended = turn.ends_conversation;
    this.view.show(this);
    this.view.finished(turn);
  }

  async #replaceGone() {
    await this.open(null);
    if (this.id) this.view.notify(strings.gone);
  }

  /** A message that was on its way when the page was left goes back into the composer, unless it arrived. */
  #recoverUnsent() {
    const unsent = this.store.get("unsent");
    if (unsent?.id !== this.id) return;
    if (this.turns.some(({ number, input }) => number > unsent.after && input === unsent.text)) {
      this.#forgetUnsent();
      this.view.delivered(unsent.text);
    } else {
      this.#unsent = unsent;
      this.view.restore(unsent.text, { secret: false });
    }
  }

  #forgetUnsent() {
    this.#unsent = null;
    this.store.set("unsent", null);
  }

  #report(error, text, tryAgain) {
    // Loading the page again leads to the sign-in form, or brings a fresh CSRF token.
    if ([401, 403].includes(error.status))
      this.view.notify(text, { label: strings.reload, run: () => location.reload() });
    else this.view.notify(text, tryAgain && { label: strings.tryAgain, run: tryAgain });
  }
}
