import io
import sys
from types import SimpleNamespace

import pytest
from django.core.management import call_command


@pytest.fixture
def command(transactional_db, workspace, monkeypatch, capsys):
    """Run a command in this process. `error` is the message that it exits with, which must be expected."""

    def command(*arguments, stdin="", fails=False):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin.encode())))
        error = None
        try:
            call_command(*map(str, arguments))
        except SystemExit as stop:
            error = stop.code
        assert bool(error) == fails, error
        out, err = capsys.readouterr()
        return SimpleNamespace(out=out, err=err, error=error)

    return command
