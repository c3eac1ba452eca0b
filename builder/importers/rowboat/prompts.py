"""Rowboat's prompts: the greeting, and the texts that agents mention or get as variables."""

import re
from typing import Any

from builder.importers.keys import is_key
from builder.importers.notes import HIDDEN, Notes
from builder.importers.rowboat.names import Names, by_name
from builder.importers.rowboat.workflow import Agent, Prompt, Workflow, quoted

MENTION = re.compile(r"\[@(agent|tool|prompt|pipeline|variable):([^\]\n]{1,200})\](?:\(#mention\))?")
PLACEHOLDER = re.compile(r"\s*(<needs to be added>)?\s*", re.IGNORECASE)
ONE_WORD = re.compile(r"(?:(?:Bearer|Basic|Token) +)?(\S+)")
STOCK_GREETING = "How can I help you today?"


def kind_and_name(mention: re.Match[str]) -> tuple[str, str]:
    return "prompt" if mention[1] == "variable" else mention[1], mention[2].strip()


def mentioned(agent: Agent, kind: str) -> list[str]:
    found = map(kind_and_name, MENTION.finditer(f"{agent.instructions}\n{agent.examples}"))
    return list(dict.fromkeys(name for its_kind, name in found if its_kind == kind))


class Prompts:
    def __init__(self, workflow: Workflow, notes: Notes) -> None:
        self.notes, names = notes, Names()
        self.owner = (workflow.name or workflow.start_agent)[-40:]
        self.defined = by_name(workflow.prompts, "prompt", notes)
        self.names = {name: names.free(name) for name in self.defined}
        self.greeting = next((each for each in self.defined.values() if each.type == "greeting"), None)
        self.variables = [
            each.name for each in workflow.prompts if each.type == "base_prompt" and not workflow.is_early
        ]
        self.used: set[str] = set()

    def appendix(self, agent: Agent) -> str:
        """Those that the agent gets without mentioning them. It may speak of them by name, so they carry theirs."""
        own = mentioned(agent, "prompt")
        others = [name for name in dict.fromkeys([*agent.prompts, *self.variables]) if name not in own]
        self.used.update(own, others)
        return "\n".join(f"{name}: [@prompt:{self.names.get(name, name)}]" for name in others)

    def keys(self) -> dict[str, Any]:
        """Call it after each agent's `appendix`."""
        kept = [each for each in self.defined.values() if each is not self.greeting or each.name in self.used]
        if blank := [each.name for each in kept if PLACEHOLDER.fullmatch(each.prompt)]:
            self.notes.warn(f"Fill in these reusable prompts, which have no value yet: {quoted(blank)}.")
        if unused := [each.name for each in kept if each.name not in self.used]:
            self.notes.warn(f"These reusable prompts are kept, but no agent mentions them: {quoted(unused)}.")
        return {
            "intro": (self.greeting and self.greeting.prompt) or STOCK_GREETING,
            "prompts": [{"name": self.names[each.name], "text": self.text_of(each)} for each in kept],
        }

    def text_of(self, prompt: Prompt) -> str:
        """A variable may hold a key, which the model would pass on to anybody who asks."""
        if not (word := ONE_WORD.fullmatch(prompt.prompt.strip())) or not is_key(prompt.name, word[1]):
            return prompt.prompt
        secret = self.notes.secret(f"{self.owner} {prompt.name[:40]}", word[1])
        self.notes.warn(f'The variable "{prompt.name}" held a key, and is blanked out. Tools can send "{secret}".')
        return HIDDEN
