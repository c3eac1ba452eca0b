import { applyEvent, isUnfinished, isWaiting, resume, stateOf } from "./turns.js";

const LONGEST_PAUSE_MS = 4000;

function sleep(milliseconds) {
  return new Promise((resolve) => setTimeout(resolve, milliseconds));
}

export function untilVisible() {
  return new Promise((resolve) => document.addEventListener("visibilitychange", resolve, { once: true }));
}

/** Keeps unfinished turns up to date: a running one from its stream, a waiting one by asking again and again. */
export class Follower {
  #run = new AbortController();
  #isLost = false;

  /** `listener` has `grew(turn)`, `resumed()`, `settled(turn)`, `lost()` and `reconnected()`. */
  constructor(api, listener) {
    Object.assign(this, { api, listener });
  }

  stop() {
    this.#run.abort();
    this.#isLost = false;
  }

  /**
   * Follow the turns, oldest first, in place of any others. `opened` is a `{turn, events}` that is already streaming.
   * Throws what trying again would not mend.
   */
  async follow(id, turns, opened) {
    this.stop();
    const { signal } = (this.#run = new AbortController());
    for (const turn of turns) await this.#follow(id, turn, turn === opened?.turn ? opened.events : null, signal);
  }

  async #follow(id, turn, events, signal) {
    for (let pause = 250; isUnfinished(turn) && !signal.aborted; pause = Math.min(pause * 2, LONGEST_PAUSE_MS)) {
      try {
        events ??= await this.api.events(id, turn.number, signal);
        if (this.#isLost) this.listener.reconnected();
        this.#isLost = false;
        await this.#read(turn, events, signal);
      } catch (error) {
        if (signal.aborted) return;
        if (!error.transient) throw error;
        this.#isLost = !events;
        if (this.#isLost) this.listener.lost();
      }
      events = null;
      if (isUnfinished(turn)) await sleep(pause);
      if (isWaiting(turn) && document.hidden) await untilVisible();
    }
  }

  /** Every stream tells its turn from the start. That of a turn which still waits has only its text. */
  async #read(turn, events, signal) {
    const parts = [];
    // Of several waiting calls, the events do not say which was approved. None may look as if it ran unapproved.
    const waiting = turn.messages.filter(({ type, status }) => type === "tool" && status === "waiting");
    for await (const event of events) {
      if (signal.aborted) return;
      if (event.type === "done") return this.#settle(turn, event.turn);
      applyEvent(parts, event);
      if (event.type === "tool_call" && waiting.length > 1 && waiting.some(({ id }) => id === event.id))
        parts.at(-1).status = "waiting";
      if (isWaiting(turn) && event.type === "delta") continue;
      turn.messages = parts;
      if (isWaiting(turn)) {
        resume(turn);
        this.listener.resumed();
      }
      this.listener.grew(turn);
    }
  }

  #settle(turn, record) {
    if (stateOf(turn) === stateOf(record)) return;
    Object.assign(turn, record);
    this.listener.settled(turn);
  }
}
