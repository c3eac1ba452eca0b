import pytest

from builder import pipeline
from builder.importers import reading
from tests.importers.eddi.exports import export
from tests.own_tools.conftest import shop  # noqa: F401


@pytest.fixture
def apply(operator):
    def apply(content, caller=operator):
        return pipeline.wait(reading.read(caller, content).apply(caller))

    return apply


@pytest.fixture
def imported(api, apply):
    """Import these steps, and begin a conversation, which also has the import's `warnings` as one text."""

    def imported(*steps, context=None, **options):
        job = apply(export(*steps, **options))
        chat = api.start("support", context=context)
        chat.warnings, chat.spec = "\n".join(job.warnings), job.version.spec
        return chat

    return imported
