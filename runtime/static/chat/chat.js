import { ApiError, idempotencyKey } from "./api.js";
import { Follower } from "./follower.js";
import { strings } from "./strings.js";
import { HIDDEN, isRunning, lastSettled, resume, runningTurn, standing } from "./turns.js";
import { Watcher } from "./watcher.js";

/** The server explains in English, so a visitor who reads another language gets the agent's own words. */
function cause(error, { isVisitor, look }) {
  if (!(error instanceof ApiError)) throw error;
  if (error.status === 401) return strings.signedOut;
  if (!error.message) return error.status ? strings.httpError(error.status) : strings.unreachable;
  if (!isVisitor || error.code === "budget_exceeded") return error.message; // That one is the agent's fallback wording.
  const own = { rate_limited: strings.tooMany, conversation_ended: strings.ended, waiting_for_approval: strings.heldForStaff };
  return own[error.code] ?? (look.words.not_possible || look.language !== "en" ? strings.notPossible : error.message);
}

/** The open conversation: it calls the API and tells `view` what to show. */
export class Chat {
  id = null;
  ended = false;
  /** "waiting" or "active" while the conversation is with staff. */
  takeover = null;
  /** With those that were retried: the server keeps one that had a side effect, and says so only at the end. */
  #turns = [];
  #follower;
  #watcher;
  /** Aborted on leaving a conversation, so that a late answer never lands in the next one. */
  #visit = new AbortController();
  /** The message that the server is not known to have. Sending it again reuses its key. */
  #unsent = null;
  #stopWanted = false;

  constructor(api, store, view) {
    Object.assign(this, { api, store, view });
    this.#follower = new Follower(api, {
      grew: (turn) => view.grew(turn),
      resumed: () => view.show(this),
      settled: (turn) => {
        this.ended ||= turn.ends_conversation;
        view.show(this);
        view.finished(turn);
        this.#watch({ atOnce: Boolean(turn.takeover) });
      },
      lost: () => view.notify(strings.reconnecting),
      reconnected: () => view.notify(null),
    });
    this.#watcher = new Watcher(api, {
      isLive: () => Boolean(this.takeover),
      after: () => lastSettled(this.#turns),
      heard: (updates) => this.#heard(updates),
    });
  }

  get turns() {
    return standing(this.#turns);
  }

  get running() {
    return this.#turns.some(isRunning);
  }

  /** Until staff decide, the server takes no message. */
  get waitsForStaff() {
    return this.#turns.some(({ approvals }) => approvals.some(({ kind }) => kind === "staff"));
  }

  /** Open the remembered conversation, or a new one. `orLatest` first tries the viewer's latest, from any device. */
  async resume({ evenIfEnded, orLatest = false }) {
    const latest = async () => (await this.api.conversations().catch(() => null))?.results[0]?.id;
    return this.open(this.store.get("conversation") ?? (orLatest ? await latest() : null), { evenIfEnded });
  }

  /** Open a conversation; with no id, a new one. */
  async open(id, { evenIfEnded = true } = {}) {
    this.#visit.abort();
    const { signal } = (this.#visit = new AbortController());
    this.#follower.stop();
    this.#watcher.stop();
    this.#turns = [];
    Object.assign(this, { id: null, ended: false, takeover: null });
    this.view.notify(null);
    this.view.show(this);
    try {
      const [conversation, turns] = await this.#load(id, evenIfEnded);
      if (signal.aborted) return;
      this.#turns = turns;
      Object.assign(this, { id: conversation.id, ended: conversation.status === "ended", takeover: conversation.takeover });
    } catch (error) {
      if (!signal.aborted) this.#report(error, this.#cause(error), () => this.open(id, { evenIfEnded }));
      return;
    }
    this.store.set("conversation", this.id);
    this.#recoverUnsent();
    this.view.show(this);
    this.view.opened(this);
    this.#watch();
    await this.#follow();
  }

  /** `typed` text goes back into the composer if it cannot be sent. `secret` text is never shown or stored. */
  async send(text, { typed = false, secret = false, retry = false } = {}) {
    const [id, turns] = [this.id, this.#turns];
    const { signal } = this.#visit;
    const after = turns.at(-1).number;
    const again = this.#unsent?.id === id && this.#unsent.text === text && this.#unsent.retry === retry;
    const message = again ? this.#unsent : { id, text, retry, after, key: idempotencyKey() };
    this.#unsent = message;
    if (typed && !secret) this.store.set("unsent", message);

    const turn = runningTurn(secret ? HIDDEN : text, retry, this.takeover);
    this.#turns = [...turns, turn];
    this.#stopWanted = false;
    this.view.notify(null);
    this.view.show(this);
    this.view.sending();

    let accepted;
    try {
      accepted = await this.api.send(id, message, signal);
    } catch (error) {
      if (signal.aborted) return;
      this.#turns = turns;
      this.ended = error.status === 410;
      this.view.show(this);
      if (typed) this.view.restore(text, { secret });
      if (error.status === 404) return this.#replaceGone();
      return this.#report(error, strings.notSent(this.#cause(error)));
    }
    this.#forgetUnsent();
    turn.number = accepted.number;
    if (this.#stopWanted) this.stop();
    this.view.written();
    // Staff's messages need no reload: the watcher puts them in their place.
    const anotherTabWrote = turn.number > after + 1 && !this.takeover;
    await (anotherTabWrote ? this.open(id) : this.#follow({ turn, events: accepted.events }));
  }

  /** However the request ends, following the turn shows what was in fact decided. */
  async decide(turn, approval, decision) {
    if (turn.deciding) return;
    const { signal } = this.#visit;
    this.#follower.stop();
    turn.deciding = true;
    this.view.notify(null);
    this.view.show(this);
    this.view.sending();

    let events;
    try {
      events = await this.api.decide(approval.id, decision, signal);
      resume(turn);
    } catch (error) {
      if (signal.aborted) return;
      this.#report(error, error.transient ? strings.notConfirmed(this.#cause(error)) : this.#cause(error));
    }
    turn.deciding = false;
    this.view.show(this);
    await this.#follow({ turn, events });
  }

  /** Resolves to whether the server took it. */
  async rate({ conversation, number }, feedback) {
    try {
      await this.api.rate(conversation, number, feedback);
      return true;
    } catch (error) {
      this.#report(error, `${strings.notRated} ${this.#cause(error)}`);
      return false;
    }
  }

  retry() {
    return this.send(this.turns.at(-1).input, { retry: true });
  }

  async stop() {
    if (!this.running) return;
    // Until the server has numbered the turn, there is nothing for it to stop.
    this.#stopWanted = this.turns.at(-1).number === undefined;
    if (!this.#stopWanted) await this.#cancel();
  }

  /** Give up waiting for an approval. */
  async withdraw() {
    await this.#cancel();
    await this.#follow();
  }

  #watch(options) {
    const { isWizard, environment } = this.api.config;
    if (!this.ended && !isWizard && environment !== "trial") this.#watcher.watch(this.id, options);
  }

  #heard({ status, takeover, turns }) {
    // A message that is on its way may be among them, and cannot be recognised until the server has numbered it.
    if (this.#turns.some(({ number }) => number === undefined)) return;
    const fresh = turns.filter(({ number }) => !this.#turns.some((known) => known.number === number));
    const ended = status === "ended";
    if (!fresh.length && ended === this.ended && takeover === this.takeover) return;
    this.#turns = [...this.#turns, ...fresh].sort((one, other) => one.number - other.number);
    Object.assign(this, { ended, takeover });
    this.view.show(this);
    for (const turn of fresh) this.view.finished(turn);
  }

  #cancel() {
    return this.api.stop(this.id).catch((error) => this.#report(error, this.#cause(error)));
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

  async #follow(opened) {
    const numbered = this.#turns.filter(({ number }) => number !== undefined);
    try {
      await this.#follower.follow(this.id, numbered, opened);
    } catch (error) {
      if (error.status === 404) await this.#replaceGone();
      else this.#report(error, this.#cause(error), () => this.open(this.id));
    }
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

  #cause(error) {
    return cause(error, this.api.config);
  }

  #report(error, text, tryAgain) {
    // Loading the page again leads to the sign-in form, or brings a fresh CSRF token.
    if ([401, 403].includes(error.status))
      this.view.notify(text, { label: strings.reload, run: () => location.reload() });
    else this.view.notify(text, tryAgain && { label: strings.tryAgain, run: tryAgain });
  }
}
