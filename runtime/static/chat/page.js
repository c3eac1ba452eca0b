/** The full-page chat. */
import { mountApp } from "./app.js";
import { applyLook } from "./look.js";
import { Store } from "./storage.js";
import { themeToggle } from "./views/header.js";

const config = JSON.parse(document.getElementById("config").textContent);
applyLook(config);
const store = new Store(config.api, config.viewer, config.query.workspace, config.agent.slug, config.environment);
const { chat } = mountApp(config, store, { control: themeToggle() });

// Whoever follows a link here wants to talk; whoever reloads wants to see the same page again.
const [navigation] = performance.getEntriesByType("navigation");
chat.resume({ evenIfEnded: navigation.type !== "navigate" });
