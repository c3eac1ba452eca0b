import { ApiError } from "./api.js";
import { untilVisible } from "./follower.js";

const WAIT_SECONDS = 20;
const PAUSE_MS = { withStaff: 250, recent: 4000, idle: 20_000 };
const RECENT_MS = 300_000;

/**
 * Hears of turns that this page did not send, such as staff's. While staff have the conversation, the server holds
 * each request until there is one. Otherwise it is asked now and then, and not at all from a hidden tab.
 */
export class Watcher {
  #run = new AbortController();

  /**
   * `listener` has `isLive()`, `after()`, which gives the number of the last turn that it has, `heard(updates)`,
   * and perhaps `refused(error)`.
   */
  constructor(api, listener) {
    Object.assign(this, { api, listener });
  }

  stop() {
    this.#run.abort();
  }

  /** Watch this conversation in place of any other, until it ends. `atOnce` asks without a pause first. */
  async watch(id, { atOnce = false } = {}) {
    this.stop();
    const { signal } = (this.#run = new AbortController());
    const started = Date.now();
    for (let failed = false; !signal.aborted; atOnce = false) {
      const isLive = this.listener.isLive() && !failed;
      const kind = isLive ? "withStaff" : failed || Date.now() - started < RECENT_MS ? "recent" : "idle";
      if (!atOnce) await new Promise((resolve) => setTimeout(resolve, PAUSE_MS[kind]));
      if (document.hidden && !this.listener.isLive()) await untilVisible();
      try {
        const updates = await this.api.updates(id, this.listener.after(), isLive && !atOnce ? WAIT_SECONDS : 0, signal);
        if (signal.aborted) return;
        failed = false;
        this.listener.heard(updates);
        if (updates.status === "ended" && !updates.turns.length) return;
      } catch (error) {
        if (!(error instanceof ApiError)) throw error;
        if (!error.transient) return signal.aborted || this.listener.refused?.(error);
        failed = true;
      }
    }
  }
}
