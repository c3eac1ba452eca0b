import pytest
from django.db.backends.utils import CursorWrapper


@pytest.fixture
def chat_with(api, deploy):
    """Deploy `support` as one package of these steps, and begin a conversation."""

    def chat_with(*steps, **body):
        deploy(packages=[{"steps": list(steps)}])
        return api.start("support", **body)

    return chat_with


@pytest.fixture
def statements(monkeypatch):
    """Every SQL statement of every thread, with its parameters."""
    seen, execute = [], CursorWrapper.execute

    def recording(cursor, sql, params=None):
        seen.append((sql, params))
        return execute(cursor, sql, params)

    monkeypatch.setattr(CursorWrapper, "execute", recording)
    return seen
