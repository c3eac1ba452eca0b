"""The step that asks the wizard's questions, with back, cancel and a summary from which answers can be changed."""

import re

from builder.errors import PlatformError
from builder.spec import templates
from builder.spec.filters import escape_markdown
from builder.spec.interview import InterviewStep, Question
from runtime.engine.conditions import Judge
from runtime.engine.records import HIDDEN, Ask, Position
from runtime.engine.state import Offer
from runtime.engine.steps.output import offer_of
from runtime.engine.turn import Turn
from runtime.wizard import connecting, fields, readers
from runtime.wizard.fields import Field

SUMMARY_CHARACTERS = 160
KEY = re.compile(r"(sk-|hf_|gsk_|xai-|AIza)[\w-]{12,}|(?=.*\d)[A-Za-z0-9]{32,100}")
FIELDS = {
    "provider": fields.Provider(readers.provider),
    "baseUrl": connecting.Address(),
    "location": connecting.Setting("location"),
    "agentName": fields.AgentName(),
    "intro": Field(),
    "prompt": Field(),
    "apiKey": connecting.Key(),
    "modelName": connecting.Model(),
    "temperature": Field(readers.temperature),
    "timeout": fields.Timeout(readers.timeout),
    "enableBuiltInTools": Field(readers.yes_or_no),
    "builtInToolsWhitelist": fields.Tools(readers.tools),
    "conversationHistoryLimit": Field(readers.history),
    "confirm": Field(readers.yes_or_no),
}


class Interview:
    def __init__(self, spec: InterviewStep) -> None:
        self.spec = spec

    async def __call__(self, turn: Turn) -> None:
        await Sitting(self.spec.questions, turn).run()


class Sitting:
    """The interview in one turn."""

    def __init__(self, questions: list[Question], turn: Turn) -> None:
        self.questions, self.summary, self.turn = questions, questions[-1], turn
        self.answered: dict[str, str] = turn.state.notes.setdefault("answered", {})
        """For each question that has an answer, its wording in the summary."""

    async def run(self) -> None:
        asked = next((each for each in self.questions if each.name == self.turn.state.notes.get("asking")), None)
        if question := await self.hear(asked) if asked else self.first_open():
            await self.ask(question)

    async def hear(self, asked: Question) -> Question | None:
        """Act on the message. Returns the question to ask next, if the interview goes on."""
        turn = self.turn
        said = readers.plain(turn.memory.input)
        if said == "cancel":
            return self.end("cancelled")
        if said in ("back", "go back"):
            return self.before(asked)
        if (turn.chosen or asked is self.summary) and (wanted := self.to_change(said)):
            return wanted
        if asked.kind != "secret" and KEY.fullmatch(turn.text.strip()):
            turn.hide(turn.text.strip())
            turn.say("That looks like an API key, so I have not kept it. The key has a question of its own.")
            return asked
        try:
            answer = await FIELDS[asked.name].read(turn, (turn.chosen.value if turn.chosen else turn.text).strip())
        except PlatformError as reason:
            turn.say(escape_markdown(reason.message))
            if asked.kind == "secret":  # A refused key has taken the place of the earlier one.
                self.answered.pop(asked.name, None)
            return asked
        if asked is self.summary:
            return self.end("confirmed" if answer.value else "cancelled")
        if answer.value != turn.properties.get(asked.name):
            self.reopen_dependants(asked)
        if asked.name not in turn.state.secrets or answer.value != HIDDEN:
            turn.set_property(asked.name, answer.value)
        self.answered[asked.name] = answer.shown
        return self.first_open()

    def reopen_dependants(self, changed: Question) -> None:
        for question in self.questions:
            if changed.name in question.depends_on:
                self.answered.pop(question.name, None)
                self.turn.forget(question.name)  # So a key for one address is never sent to another.

    def end(self, action: str) -> Question | None:
        self.turn.trigger(action)
        return None

    def first_open(self) -> Question:
        for question in self.questions:
            if not FIELDS[question.name].applies(self.turn) or not Judge(self.turn).all_pass(question.when):
                self.answered.pop(question.name, None)
                self.turn.set_property(question.name, question.otherwise)
            elif question.name not in self.answered:
                return question
        return self.summary

    def before(self, asked: Question) -> Question:
        """Going back from a change leaves the answer as it was."""
        earlier = [each for each in self.questions[: self.questions.index(asked)] if each.name in self.answered]
        if earlier and asked.name not in self.answered:
            del self.answered[earlier[-1].name]
        return self.first_open()

    def to_change(self, said: str) -> Question | None:
        if not (found := re.fullmatch(r"(?:change|edit) (?:the )?(.+?)(?: to .+)?", said)):
            return None
        named = (each for each in self.questions if found[1] in (each.name.lower(), each.label.lower()))
        return next((each for each in named if each.name in self.answered), None)

    async def ask(self, question: Question) -> None:
        turn, state = self.turn, self.turn.state
        answered = [each for each in self.questions if each.name in self.answered]
        offers = await FIELDS[question.name].offers(turn, [offer_of(reply) for reply in question.quick_replies])
        if question is self.summary:
            turn.say(self.table(answered))
            offers += [Offer(f"Change {lowered(each.label)}", f"change {each.name}") for each in answered]
        hint = f"{FIELDS[question.name].hint(turn)} {question.hint}".strip()
        turn.say(f"**{templates.render(question.text, turn.values())}**\n\n{hint}".strip())
        offers += [Offer("Back", "back")] if answered else []
        state.offers = offers if question is self.summary else [*offers, Offer("Cancel", "cancel")]
        state.ask, state.notes["asking"] = Ask(question.name, question.kind), question.name
        turn.record.position = Position(question.step, self.summary.step)

    def table(self, answered: list[Question]) -> str:
        rows = (f"| {each.label} | {escape_markdown(shortened(self.answered[each.name]))} |" for each in answered)
        return "\n".join(["| Setting | Your answer |", "|---|---|", *rows])


def lowered(label: str) -> str:
    return label if label[:2].isupper() else label.lower()


def shortened(text: str) -> str:
    return text if len(text) <= SUMMARY_CHARACTERS else f"{text[:SUMMARY_CHARACTERS]}…"
