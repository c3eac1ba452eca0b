import re
from pathlib import Path

import pytest

from builder import pipeline
from builder.spec import files
from runtime.knowledge.models import KnowledgeBase

ROOT = Path(__file__).parents[2]
AGENT_FILES = [
    pytest.param(block, id=f"{page.name}-{number}")
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
    if page.name != "tools.md"  # Its files need a plugin and a secret; tests/own_tools runs them.
    for number, block in enumerate(re.findall(r"^```yaml\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE))
    if re.search(r"^name:", block, re.MULTILINE)
]


def test_the_docs_show_agent_files():
    assert AGENT_FILES


@pytest.mark.parametrize("text", AGENT_FILES)
def test_every_agent_file_in_the_docs_applies_without_warnings(operator, connection, text):
    KnowledgeBase.objects.create(workspace_id=operator.workspace_id, name="handbook")
    assert pipeline.wait(pipeline.apply(operator, files.read(text.encode()))).warnings == []
