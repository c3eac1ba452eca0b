/** Every word that the chat itself shows or announces. An agent can replace those in words.json. */
import usual from "../builder/words.json" with { type: "json" };

const PLACEHOLDER = /\{\w+\}/g;
let toolNames = {};

/** To begin with, those that no visitor sees. */
export const strings = {
  admin: "Admin",
  editAgent: "Edit agent",
  testEnvironment: "Test",
  noPassword: "Your account has no password yet.",
  setPassword: "Set a password",
  toolArguments: "Arguments",
  toolResult: "Result",
  youAreStaff: "You can decide this because you are a member of this workspace. Visitors cannot.",
  answerPlaceholder: "Type your answer",
  restartWizard: "Start the wizard again",

  tool: (status) => strings[camelCase(`tool_${status}`)],
  stage: (status) => strings[camelCase(`stage_${status}`)],
  toolName: (name, otherwise = name) => (Object.hasOwn(toolNames, name) ? toolNames[name] : otherwise),
};

function camelCase(key) {
  return key.replace(/_(\w)/g, (_, letter) => letter.toUpperCase());
}

/** `new_chat` becomes `strings.newChat`. A text with placeholders becomes a function that takes them in their usual order. */
export function useWords(own, ownToolNames = {}) {
  toolNames = ownToolNames;
  for (const [key, usualText] of Object.entries(usual)) {
    const [text, order] = [own[key] ?? usualText, usualText.match(PLACEHOLDER)];
    const filled = (...values) => text.replace(PLACEHOLDER, (placeholder) => values[order.indexOf(placeholder)]);
    strings[camelCase(key)] = order ? filled : text;
  }
}

useWords({});
