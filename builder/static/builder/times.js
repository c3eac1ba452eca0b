// The server writes times in UTC. This shows them in the reader's time zone.
const parts = { day: "numeric", month: "short", year: "numeric", hour: "2-digit", minute: "2-digit", timeZoneName: "short" };
const format = new Intl.DateTimeFormat("en-GB", parts);

customElements.define(
  "local-time",
  class extends HTMLElement {
    connectedCallback() {
      this.textContent = format.format(new Date(this.getAttribute("datetime")));
    }
  },
);
