"""What only PostgreSQL has."""

import threading

import pytest
from django.db import DatabaseError, connection

from builder import limits
from runtime.knowledge import documents, index, pgvector
from runtime.knowledge.embedding import vectors
from runtime.knowledge.models import Passage
from runtime.knowledge.search import search
from runtime.turns import database, store
from runtime.turns.sql import rows
from tests.support.knowledge import indexed_base

pytestmark = pytest.mark.skipif(connection.vendor != "postgresql", reason="for `make test-postgres`")


def test_group_commits_that_lock_in_opposite_orders_give_way(api, deploy, pool):
    deploy(packages=[])
    ids, both, failures = [api.start("support").id for _ in range(2)], threading.Barrier(2), []

    def lock(conversation_id):
        try:
            return store.lock(conversation_id).id
        except DatabaseError as error:
            failures.append(type(error.__cause__).__name__)
            raise

    def commit(first, second):
        meetings = [both.wait]
        steps = [lambda: lock(first), lambda: meetings and meetings.pop()(), lambda: lock(second)]
        try:
            return database.commit([database.Work(step, (), None, None) for step in steps])[::2]
        finally:
            connection.close()

    assert list(pool.map(commit, ids, ids[::-1])) == [ids, ids[::-1]]
    assert set(failures) == {"LockNotAvailable"}


def test_a_connection_that_the_server_closed_costs_no_message(api, deploy):
    deploy(packages=[])
    chat = api.start("support")
    others = "FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()"
    rows(f"SELECT pg_terminate_backend(pid, 1000) {others}", [])
    assert chat.say("hi")["number"] == 1


def test_pgvector_finds_what_memory_finds(command, operator, monkeypatch, request):
    if not rows("SELECT 1 FROM pg_available_extensions WHERE name = 'vector'", []):
        pytest.skip("this PostgreSQL has no pgvector")
    request.getfixturevalue("connection")
    texts = {f"Part {number}": f"item{number} colour{number % 7} size{number % 11}" for number in range(40)}
    base = indexed_base(operator, "parts", texts, connection="main", model="embed")
    indexed_base(operator, "other", {"Other": "item3 colour3 size3"}, connection="main", model="embed")

    def found():
        return search(operator.workspace_id, "parts", "item3 colour3", 2, "chunks")

    before = found()
    assert "No base has more than" in command("pgvector").out
    monkeypatch.setattr(limits, "LARGE_BASE", 10)
    assert command("pgvector").out == '"parts" of the workspace "default" is searched with pgvector.\n'
    assert (found()[0].title, found()[0].score) == ("Part 3", pytest.approx(before[0].score, abs=0.02))
    base.refresh_from_db()
    assert not any(segment.vectors.size for segment in index.index_of(base).segments.values())
    nearest = pgvector.nearest(base, vectors.of_query(base, texts["Part 5"]).tolist())
    assert (len(nearest), Passage.objects.get(pk=nearest[0]).text) == (40, texts["Part 5"])
    documents.remove(base.documents.filter(title="Part 3"))
    assert {hit.title for hit in found()}.isdisjoint({"Part 3", "Other"})
