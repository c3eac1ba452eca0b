"""A member's system prompt."""

from functools import partial

from builder.spec import mentions, templates
from builder.spec.llm import LlmStep
from builder.spec.role import Role
from builder.spec.team import Member
from runtime.engine import goals
from runtime.engine.turn import Turn

INTERNAL = "Your answer goes to the colleague who called you. The user does not see it."


class SystemPrompt:
    def __init__(self, role: Role, about: Member, task: LlmStep) -> None:
        self.role, self.wording = role, partial(wording, role, task)
        self.inserted: list[str] = []
        """What the template's mentions stand for. They go in as values, so they are never evaluated."""
        self.template = mentions.replaced(role.prompt_template, self.as_value)
        mentioned = set(mentions.found_in(f"{role.prompt} {role.prompt_template}"))
        self.own, self.starter, example, *shared = (
            mentions.replaced(text, self.wording)
            for text in [role.prompt, about.starter_prompt, about.example_conversation]
            + [each.text for each in task.prompts if each.everyone and ("prompt", each.name) not in mentioned]
        )
        self.rest = [
            *shared,
            INTERNAL if about.visibility == "internal" else "",
            example and f"An example of such a conversation:\n{example}",
        ]

    def as_value(self, kind: str, name: str) -> str | None:
        if (text := self.wording(kind, name)) is None:
            return None
        self.inserted.append(text)
        return f"{{{{ mentions[{len(self.inserted) - 1}] }}}}"

    def text(self, turn: Turn, *, is_new: bool) -> str:
        own = (
            templates.render(self.template, turn.values() | {"mentions": self.inserted}) if self.template else self.own
        )
        order = goals.instructions(self.role.steps) if self.role.steps else ""
        return "\n\n".join(filter(None, [own, *self.rest, order, self.starter if is_new else ""]))


def wording(role: Role, task: LlmStep, kind: str, name: str) -> str | None:
    """A reusable prompt's own mentions of tools and members are filled in too, but not those of other prompts."""
    if kind != "prompt":
        known = task.mentioned(role, kind, name)
        return known and f'"{known}"'
    text = next((each.text for each in task.prompts if each.name == name), None)
    return text and mentions.replaced(
        text, lambda kind, name: None if kind == "prompt" else wording(role, task, kind, name)
    )
