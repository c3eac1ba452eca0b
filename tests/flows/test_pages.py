"""The examples in the pages on flows and rules."""

import re
from pathlib import Path

import pytest

from builder.spec import files

DOCS = Path(__file__).parents[2] / "docs"


def play(api, slug, dialogue):
    chat = api.start(slug, user="ann")
    turns = [chat.opening, *map(chat.say, re.findall(r"^User: (.*)", dialogue, re.MULTILINE))]
    told = re.findall(r"^Agent: (.*?)\n(?=User: |\Z)", dialogue, re.MULTILINE | re.DOTALL)
    assert [turn["text"] for turn in turns] == told


@pytest.mark.parametrize(("name", "dialogues"), [("goals-and-flows.md", 1), ("rules.md", 6)])
def test_the_code_runs_and_the_agents_talk_as_shown(api, deploy, connection, name, dialogues):
    names, played = {"__name__": "page"}, 0
    for language, text in re.findall(r"^```(\w+)\n(.*?)^```", (DOCS / name).read_text(), re.MULTILINE | re.DOTALL):
        if language == "python":
            exec(text, names)
        elif language == "yaml":
            slug = deploy(**files.read(text.encode())).slug
        elif language == "text":
            for dialogue in text.split("(A new conversation)\n"):
                play(api, slug, dialogue)
                played += 1
    assert played == dialogues
