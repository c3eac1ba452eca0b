import pytest

from tests.admin.conftest import builder  # noqa: F401
from tests.channels.conftest import client_with, clock  # noqa: F401


@pytest.fixture(autouse=True)
def patient_search(monkeypatch):
    """With no worker, a search indexes everything first, however slow the machine."""
    monkeypatch.setattr("runtime.console.criteria.CATCH_UP_SECONDS", 60)


@pytest.fixture
def agent(server, deploy, connection):
    return deploy(intro="Hello!", prompt="You help.", tools=["calculator"])


@pytest.fixture
def talk(api, agent):
    """A conversation in which the user says each text. One that holds no directive is answered with "Noted."."""

    def talk(*texts, slug="support", **body):
        chat = api.start(slug, **body)
        for text in texts:
            chat.send(text if "[[" in text else f"{text} [[say Noted.]]")
        return chat

    return talk
