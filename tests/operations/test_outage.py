"""A database that is down."""

import pytest
from django.db import OperationalError
from django.db.utils import ConnectionHandler

from agentplatform import databases
from tests.support.servers import free_port


def test_a_page_answers_503(client, workspace, monkeypatch):
    def fail(*arguments):
        raise OperationalError

    monkeypatch.setattr("django.db.backends.utils.CursorWrapper.execute", fail)
    client.raise_request_exception = False
    response = client.get("/chat/support/")
    monkeypatch.undo()
    assert (response.status_code, "The database cannot be used" in response.text) == (503, True)


def test_postgres_is_not_waited_for_like_a_busy_pool(db, monkeypatch, tmp_path):
    pytest.importorskip("psycopg_pool")
    monkeypatch.setenv("DATABASE_URL", f"postgres://nobody@127.0.0.1:{free_port()}/gone")
    gone = ConnectionHandler({"default": {}, "gone": databases.configured(tmp_path)})["gone"]
    with pytest.raises(OperationalError, match="refused"):
        gone.ensure_connection()
    assert gone.pool.get_stats()["requests_num"] == 1
    gone.close_pool()
