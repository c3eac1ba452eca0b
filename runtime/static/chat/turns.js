/** Turns as the API shows them, and how events build one up. */

/** Stands wherever a secret was. */
export const HIDDEN = "••••••••";

export function runningTurn(input, retry) {
  return { input, retry, status: "running", text: "", messages: [], quick_replies: [] };
}

function setPart(parts, part) {
  const known = parts.findLast(({ type, id }) => type === part.type && id === part.id);
  if (known) Object.assign(known, part);
  else parts.push(part);
}

export function applyEvent(turn, event) {
  const parts = turn.messages;
  switch (event.type) {
    case "delta":
      if (parts.at(-1)?.type === "text") parts.at(-1).text += event.text;
      else parts.push({ type: "text", text: event.text });
      break;
    case "tool_call":
      parts.push({ ...event, type: "tool", status: "running" });
      break;
    case "tool_result":
      setPart(parts, { ...event, type: "tool" });
      break;
    case "progress":
      setPart(parts, event);
      break;
    case "done":
      Object.assign(turn, event.turn);
  }
}

/** Without the turns whose place a retry took. */
export function standing(turns) {
  return turns.filter((_, index) => !turns[index + 1]?.retry);
}
