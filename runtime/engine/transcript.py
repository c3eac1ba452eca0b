from runtime.engine.feed import Feed
from runtime.engine.records import Delta, Handoff, Stage, Text, ToolCall, ToolResult, ToolStatus, ToolUse, TurnRecord

BREAK = "\n\n"


class Transcript:
    """Writes what the user is shown into the turn's record, and announces it. The deltas add up to its `text`."""

    def __init__(self, record: TurnRecord, feed: Feed) -> None:
        self.record, self.feed = record, feed
        self.pieces: list[str] = []
        self.tokens = 0
        self.backstage = ""
        """The internal member who is at work, if any. Nothing of that is announced or enters the record."""
        self.internal: list[tuple[int, Text | ToolUse | Handoff]] = []
        """Each with the number of the record's messages that came before it."""

    def add(self, part: Text | ToolUse | Handoff) -> None:
        record = self.record
        part.sender, part.internal = self.backstage or record.agent, part.internal or bool(self.backstage)
        part.tokens, self.tokens = record.usage.total - self.tokens, record.usage.total
        if part.internal:
            self.internal.append((len(record.messages), part))
        else:
            record.messages.append(part)

    def stream(self, piece: str) -> None:
        """Add to the message that is being written, or start one."""
        self.feed.publish(Delta(BREAK + piece if self.record.text and not self.pieces else piece))
        self.pieces.append(piece)

    def end_message(self, whole: str | None = None) -> None:
        """`whole` is the last word on it: the rest is sent, and what turned out not to belong is dropped."""
        if self.backstage:
            return self.add(Text(whole)) if whole else None
        text = "".join(self.pieces)
        if whole is not None and whole != text:
            if whole.startswith(text):
                self.stream(whole[len(text) :])
            text = whole
        self.pieces = []
        if text:
            self.add(Text(text))
            self.record.text += BREAK + text if self.record.text else text
        return None

    def begin_tool(self, use: ToolUse) -> None:
        self.add(use)
        if not use.internal:
            self.feed.publish(ToolCall(use.id, use.name, use.arguments, use.mock))

    def end_tool(self, use: ToolUse, result: str, status: ToolStatus) -> None:
        use.result, use.status = result, status
        if not use.internal:
            self.feed.publish(ToolResult(use.id, use.name, result, use.status))

    def hand_off(self, handoff: Handoff) -> None:
        self.add(handoff)
        if not handoff.internal:
            self.feed.publish(handoff)

    def show_stage(self, stage: Stage) -> None:
        messages = self.record.messages
        at = next((at for at, part in enumerate(messages) if isinstance(part, Stage) and part.id == stage.id), None)
        if at is None:
            messages.append(stage)
        elif messages[at] == stage:
            return
        else:
            messages[at] = stage
        self.feed.publish(stage)

    def cut_short(self) -> None:
        self.end_message()
        for part in [*self.record.messages, *(part for _, part in self.internal)]:
            if isinstance(part, ToolUse | Stage) and part.status == "running":
                part.status = "failed"
            elif isinstance(part, ToolUse) and part.status == "waiting":
                part.status = "rejected"
