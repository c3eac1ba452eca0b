/** JSON values in localStorage. A browser may forbid or fill it; the chat then works without remembering. */
export class Store {
  constructor(...scope) {
    this.prefix = ["agentplatform", ...scope].join(":");
  }

  get(name) {
    try {
      return JSON.parse(localStorage.getItem(`${this.prefix}:${name}`));
    } catch {
      return null;
    }
  }

  /** An empty value removes the entry. */
  set(name, value) {
    try {
      if (value) localStorage.setItem(`${this.prefix}:${name}`, JSON.stringify(value));
      else localStorage.removeItem(`${this.prefix}:${name}`);
    } catch {
      // Not remembered.
    }
  }
}
