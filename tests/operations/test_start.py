import importlib
import threading

import pytest
from django.db.migrations import RunSQL
from django.db.migrations.loader import MigrationLoader
from kombu import Connection

from agentplatform import celery
from agentplatform.broker import Transport


def test_no_migration_makes_what_the_models_lack():
    """A new home's tables are made from the models, so such SQL would reach only the homes that are upgraded."""
    migrations = MigrationLoader(None).disk_migrations.values()
    assert [each for each in migrations if any(isinstance(step, RunSQL) for step in each.operations)] == []


def test_a_sleeping_worker_is_woken_by_a_message(tmp_path):
    def connect():
        return Connection(transport=Transport, transport_options={"folder": tmp_path})

    received = []
    with connect() as worker, connect() as sender, worker.SimpleQueue("jobs") as queue:
        queue.consumer.register_callback(lambda body, _: received.append(body))
        queue.consumer.consume()
        with pytest.raises(TimeoutError):
            worker.drain_events(timeout=0.01)
        sending = threading.Timer(0.05, sender.SimpleQueue("jobs").put, ["hello"])
        sending.start()
        sleeper = threading.Thread(target=worker.drain_events, daemon=True)  # With no timeout, only the bell ends it.
        sleeper.start()
        sleeper.join(20)
        sending.join()
    assert received == ["hello"]


def test_every_sweep_runs_though_one_fails(db, monkeypatch, caplog):
    for module in celery.app.conf.include:
        importlib.import_module(module)
    indexed = []
    monkeypatch.setattr("runtime.evaluation.canaries.watch", lambda: 1 / 0)
    monkeypatch.setattr("runtime.console.indexing.catch_up", lambda *_, **__: indexed.append(True) or True)
    celery.sweep_all()
    assert (caplog.messages, indexed) == (["The task runtime.tasks.watch_canaries failed"], [True])
