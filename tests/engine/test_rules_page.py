import re
from pathlib import Path

import pytest

from builder.spec import files

PAGE = (Path(__file__).parents[2] / "docs/rules.md").read_text()
EXAMPLES = re.findall(r"^```yaml\n([^`]*)```\n\n```text\n([^`]*)```", PAGE, re.MULTILINE)


def test_every_example_has_a_dialogue():
    assert len(EXAMPLES) == PAGE.count("```yaml") > 0


@pytest.mark.parametrize(("agent_file", "dialogue"), EXAMPLES, ids=range(len(EXAMPLES)))
def test_an_example_talks_as_the_page_shows(api, deploy, agent_file, dialogue):
    chat = api.start(deploy(**files.read(agent_file.encode())).slug)
    turns = [chat.opening, *map(chat.say, re.findall(r"^User: (.*)", dialogue, re.MULTILINE))]
    assert [turn["text"] for turn in turns] == re.findall(r"^Agent: (.*)", dialogue, re.MULTILINE)
