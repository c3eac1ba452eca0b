from datetime import timedelta

import pytest
from django.test import RequestFactory
from django.utils import timezone

from builder import access
from builder.admin.display import url_of
from builder.models import ApiKey
from tests.accounts.people import rest_as, signed_in
from tests.admin.pages import submit
from tests.api.conftest import Rest
from tests.support.clients import Api


def holder_of(key):
    return access.key_holder(RequestFactory().get("/", headers={"Authorization": f"Bearer {key}"}))


def test_the_command_makes_a_builder_key_unless_told_otherwise(command, deploy):
    deploy(intro="Hi")
    assert holder_of(command("key", "create")).role == "builder"
    assert holder_of(command("key", "create", "--agent", "support")).role == "chat"
    caller = holder_of(command("key", "create", "--role", "viewer", "--days", "2", "--requests-per-minute", "60"))
    assert (caller.role, caller.requests_per_minute) == ("viewer", 60)
    assert f"viewer\texpires {timezone.now() + timedelta(days=2):%F}\tnever used" in command("key", "list")


def test_the_command_revokes_a_key_by_its_start(command):
    rest = Rest(key := command("key", "create"))
    rest.ok("get", "agents/")
    command("key", "revoke", key[:9])
    rest.refused(401, "get", "agents/")
    with pytest.raises(SystemExit, match="No key of this workspace"):
        command("key", "revoke", key[:9])


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ({"role": "admin"}, "role: "),
        ({"role": "builder", "agent": "support"}, "role: a key for one agent can only chat"),
        ({"expires_at": "2020-01-01T00:00:00Z"}, "expires_at: must be in the future"),
        ({"requests_per_minute": 0}, "requests_per_minute: must be at least 1"),
        ({"requests_per_minute": 10**30}, "requests_per_minute: "),
    ],
)
def test_settings_that_make_no_sense_are_refused(workspace, deploy, body, cause):
    deploy(intro="Hi")
    assert rest_as("owner", workspace).refused(400, "post", "api-keys/", body).startswith(cause)


def test_a_key_keeps_its_scope(workspace, deploy):
    deploy(intro="Hi")
    rest = rest_as("owner", workspace)
    made = rest.ok("post", "api-keys/", {"agent": "support"})
    for change in ({"role": "owner"}, {"agent": None}):
        assert "cannot be changed" in rest.refused(400, "patch", f"api-keys/{made['id']}/", change)
    assert rest.ok("put", f"api-keys/{made['id']}/", made | {"name": "Shop"})["name"] == "Shop"


def test_an_expired_key_is_refused_until_it_is_extended(boss, workspace):
    rest, client = rest_as("builder", workspace, expires_at=timezone.now()), signed_in(boss)
    submit(client, url_of(ApiKey.objects.get()), name="Renamed")
    assert "has expired" in rest.refused(401, "get", "agents/")
    submit(client, url_of(ApiKey.objects.get(name="Renamed")), lifetime="30")
    rest.ok("get", "agents/")


def test_the_last_use_is_written_now_and_then(transactional_db, key, django_assert_num_queries):
    holder_of(key)
    first = ApiKey.objects.get().last_used_at
    with django_assert_num_queries(1):
        holder_of(key)
    ApiKey.objects.update(last_used_at=first - access.LAST_USE_PRECISION)
    holder_of(key)
    assert ApiKey.objects.get().last_used_at > first


def test_a_chat_key_talks_to_every_agent_until_it_is_revoked(server, workspace, connection, deploy):
    deploy(intro="Hi")
    with Api(server, ApiKey(workspace=workspace, role="chat").issue()) as api:
        messages = f"{server}/api/v1/managed/support/ada/"
        assert api.post(messages, json={"text": "Hello"}).status_code == 200
        assert ApiKey.objects.get().last_used_at
        ApiKey.objects.get().delete()
        assert api.post(messages, json={"text": "Hello"}).status_code == 401
