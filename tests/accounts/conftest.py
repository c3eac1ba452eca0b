import io

import pytest
from django.core.management import call_command

from tests.accounts.people import person


@pytest.fixture
def boss(workspace):
    """An owner who does not run the installation."""
    return person("boss", workspace, "owner")


@pytest.fixture
def command(workspace, monkeypatch):
    """Run a command in this process, and return what it printed."""
    monkeypatch.setattr("agentplatform.installation.prepare", lambda: None)  # The test database is ready.

    def command(*arguments):
        call_command(*arguments, stdout=(printed := io.StringIO()), stderr=io.StringIO())
        return printed.getvalue().strip()

    return command
