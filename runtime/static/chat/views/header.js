import { Store } from "../storage.js";
import { strings } from "../strings.js";
import { avatar, badge, element, iconButton } from "./elements.js";

export function themeToggle() {
  const { dataset } = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)");
  const isDark = () => (dataset.theme ? dataset.theme === "dark" : system.matches);
  const toggle = iconButton("moon", strings.darkMode, {
    onclick: () => {
      const dark = !isDark();
      // Choosing the system's own theme goes back to following the system.
      dataset.theme = dark === system.matches ? "" : dark ? "dark" : "light";
      new Store().set("theme", dataset.theme);
      update();
    },
  });
  const update = () => toggle.setAttribute("aria-pressed", isDark());
  system.addEventListener("change", update);
  update();
  return toggle;
}

export class Header {
  #step = element("span", { id: "step" });
  #bar = element("progress", { "aria-labelledby": "step" });
  #position = element("div", { class: "position", hidden: true }, this.#step, this.#bar);

  constructor({ agent, environment, adminUrl, passwordUrl, isWizard, look }, sidebarOpener, control = themeToggle()) {
    this.root = element(
      "header",
      {},
      element(
        "div",
        { class: "bar" },
        sidebarOpener,
        look?.logo && avatar(agent.name),
        element("h1", {}, look?.title ?? agent.name),
        environment === "test" && badge(strings.testEnvironment),
        element("span", { class: "spacer" }),
        this.#position,
        adminUrl && element("a", { class: "admin", href: adminUrl }, isWizard ? strings.admin : strings.editAgent),
        control,
      ),
      passwordUrl &&
        element(
          "p",
          { class: "banner" },
          `${strings.noPassword} `,
          element("a", { href: passwordUrl }, strings.setPassword),
        ),
    );
  }

  showPosition(position) {
    this.#position.hidden = !position;
    if (!position) return;
    this.#step.textContent = position.step ? strings.step(position.step, position.of) : strings.gettingStarted;
    Object.assign(this.#bar, { max: position.of, value: position.step });
  }
}
