/** Turns as the API shows them, and how events build one up. */

/** Stands wherever a secret was. */
export const HIDDEN = "••••••••";

export function runningTurn(input, retry, takeover) {
  return { input, retry, takeover, status: "running", text: "", messages: [], quick_replies: [], approvals: [] };
}

export const isRunning = (turn) => turn.status === "running";
export const isWaiting = (turn) => turn.status === "waiting_for_approval";
export const isUnfinished = (turn) => isRunning(turn) || isWaiting(turn);

/** Differs whenever a turn has moved on, even from one pause to the next. */
export function stateOf({ status, approvals }) {
  return [status, ...approvals.map(({ id }) => id)].join(" ");
}

export function resume(turn) {
  Object.assign(turn, { status: "running", approvals: [] });
}

function setPart(parts, part) {
  const known = parts.findLast(({ type, id }) => type === part.type && id === part.id);
  if (known) Object.assign(known, part);
  else parts.push(part);
}

export function applyEvent(parts, event) {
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
    case "handoff":
      parts.push(event);
  }
}

/** The number up to which no turn is missing, and all have finished. */
export function lastSettled(turns) {
  const gap = turns.findIndex((turn, index) => isUnfinished(turn) || (index && turn.number !== turns[index - 1].number + 1));
  return turns[(gap < 0 ? turns.length : gap) - 1]?.number ?? -1;
}

/** Without the turns whose place a retry took. */
export function standing(turns) {
  return turns.filter((_, index) => !turns[index + 1]?.retry);
}

/** Who begins a turn. Until it ends, that is whoever held the last one; a goal that is reached hands back. */
export function firstSpeaker(turn, previous, agentName) {
  const [first] = turn.messages;
  if (first?.type === "handoff") return first.title;
  if (!isRunning(turn) || first?.sender) return first?.sender || turn.agent;
  const handedBack = previous?.goal?.steps.at(-1).status === "done";
  return (!handedBack && previous?.agent) || agentName;
}
