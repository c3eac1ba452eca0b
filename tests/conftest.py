import gc
import io
import logging
import os
import sys
from contextlib import suppress
from types import SimpleNamespace

import pytest
from django.contrib.auth.models import User
from django.core.management import call_command
from django.db import DatabaseError, transaction
from django.db import connection as database
from django.test import TransactionTestCase
from hypothesis import settings as hypothesis_settings

from agentplatform.installation import migrate
from builder import pipeline
from builder.caller import Caller
from builder.models import ApiKey, Connection, Membership, Workspace
from tests.support.clients import Api
from tests.support.servers import Installation, ScriptedModel, eventually, serving

hypothesis_settings.register_profile("repeatable", derandomize=True, deadline=None, database=None)
hypothesis_settings.load_profile("repeatable")


def pytest_xdist_auto_num_workers():
    return min(os.process_cpu_count() + 1, 8)  # One more than there are cores, since tests wait for servers too.


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    """Tests of real processes are long, so they go first. Those in the browser go last: its event loop stays."""
    processes = {"installation", "homes", "cluster", "other_process"}
    last = {item.path for item in items if "browser" in item.fixturenames}
    items.sort(key=lambda item: (item.path in last, processes.isdisjoint(item.fixturenames)))


def pytest_collection_finish():
    gc.freeze()  # What is loaded by now stays, and looking through it again and again would take a tenth of the run.
    gc.set_threshold(50_000)


@pytest.fixture(scope="session")
def django_db_setup(django_test_environment, django_db_blocker):
    """The throwaway home's own database, made as the product makes it. The server's threads share it."""
    with django_db_blocker.unblock():
        migrate()
    TransactionTestCase._fixture_teardown = empty_tables


def empty_tables(_):
    """Django's `flush` would delete its content types and permissions too, and make them again after each test."""
    kept = {"django_content_type", "auth_permission"}

    def emptied():
        with suppress(DatabaseError):  # A turn that the test left running can get in the way.
            with transaction.atomic(), database.cursor() as cursor:
                for table in set(database.introspection.django_table_names()) - kept:
                    cursor.execute(f"DELETE FROM {table}")
            return True

    eventually(emptied)


# The cast: an owner and a member of `workspace`, and an outsider who belongs to `elsewhere`.


@pytest.fixture
def workspace(db):
    return Workspace.objects.create(slug="default", name="Default")


@pytest.fixture
def elsewhere(workspace):
    return Workspace.objects.create(slug="elsewhere", name="Elsewhere")


def person(name, workspace, **flags):
    user = User.objects.create_user(name, password="correct horse battery", is_staff=True, **flags)
    Membership.objects.create(user=user, workspace=workspace)
    return user


@pytest.fixture
def owner(workspace):
    return person("owner", workspace, is_superuser=True)


@pytest.fixture
def member(workspace):
    return person("member", workspace)


@pytest.fixture
def outsider(elsewhere):
    return person("outsider", elsewhere)


@pytest.fixture
def operator(workspace):
    return Caller.terminal(workspace.pk)


@pytest.fixture
def key(workspace):
    return ApiKey(workspace=workspace).issue()


@pytest.fixture(scope="session")
def model_process():
    model = ScriptedModel()
    yield model
    model.stop()


@pytest.fixture
def model(model_process):
    model_process.forget()
    return model_process


@pytest.fixture
def connection(operator, model):
    """The workspace's default connection, `main`, to the scripted model."""
    main = Connection(name="main", provider="openai-compatible", base_url=model.url, model="scripted")
    main.prepare(operator, model.KEY)
    main.store(operator)
    return main


@pytest.fixture
def deploy(operator):
    """Deploy an agent file, given as keywords, and return the agent."""

    def deploy(name="Support", environment="production", caller=operator, **keys):
        return pipeline.wait(pipeline.apply(caller, {"name": name, **keys}, environment)).agent

    return deploy


@pytest.fixture(scope="session")
def web_server(django_db_setup):
    from agentplatform.asgi import application

    with serving(application, lifespan="off") as url:
        yield url


@pytest.fixture
def server(transactional_db, web_server, settings):
    """The address of the real web server, on the test database. With no worker, jobs run where they are submitted."""
    settings.PUBLIC_URL = web_server
    return web_server


@pytest.fixture
def api(server, key):
    with Api(server, key) as api:
        yield api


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
        logging.disable(logging.NOTSET)  # Some commands silence their process.
        assert bool(error) == fails, error
        out, err = capsys.readouterr()
        return SimpleNamespace(out=out, err=err, error=error)

    return command


@pytest.fixture
def installation(tmp_path):
    installation = Installation(tmp_path / "home")
    yield installation
    installation.stop()
