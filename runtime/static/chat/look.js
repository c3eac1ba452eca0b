/** An agent's own colour, logo and words. Apply them before any view is made. */
import { useWords } from "./strings.js";
import { logos } from "./views/elements.js";

export function applyLook({ agent, look }) {
  useWords(look.words, look.toolNames);
  if (look.logo) logos.set(agent.name, look.logo);
  if (!look.isColored) return;
  const { classList, style } = document.documentElement;
  classList.add("colored");
  style.setProperty("--accent", look.color);
  style.setProperty("--on-accent", look.onColor);
}
