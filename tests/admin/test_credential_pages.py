import re

from django.contrib.admin.models import LogEntry
from django.contrib.sessions.models import Session

from builder import crypto
from builder.admin.display import url_of
from builder.models import ApiKey, Connection, PrivateOrigin, Secret
from tests.admin.pages import Fields, errors_of, submit

ADD = "/admin/builder/connection/add/"
KEY = "sk-typed-into-the-form"


def delete_all(client):
    """As a browser does it: choose the action, then send the page that asks."""
    chosen = {"action": "delete_selected", "_selected_action": [each.pk for each in Connection.objects.all()]}
    asked = client.post("/admin/builder/connection/", chosen | {"index": 0})
    client.post("/admin/builder/connection/", Fields(asked.text).values)
    return asked


def test_a_key_is_stored_sealed_kept_when_left_empty_and_never_shown(builder):
    refused = submit(builder, ADD, name="not a slug", provider="openai", key=KEY)
    added = submit(builder, ADD, name="main", provider="openai", key=f" {KEY} ")
    url = url_of(Connection.objects.get())
    changed = submit(builder, url, model="gpt-4o")
    stored = Connection.objects.get()
    assert (crypto.unseal(stored.sealed_key), stored.model, stored.is_default) == (KEY, "gpt-4o", True)
    shown = refused.text + added.text + changed.text + builder.get(url).text + str(list(LogEntry.objects.values()))
    assert KEY not in shown and stored.sealed_key not in shown


def test_a_new_address_asks_for_the_key_again(client, owner, connection):
    client.force_login(owner)
    response = submit(client, url_of(connection), base_url=connection.base_url.replace("127.0.0.1", "localhost"))
    assert "bound to the old address" in errors_of(response)["key"][0]


def test_a_private_address_needs_an_operator_who_can_revoke_it(client, member, owner, model):
    fields = {"name": "local", "provider": "openai-compatible", "base_url": model.url}
    client.force_login(member)
    assert "private address" in errors_of(submit(client, ADD, **fields))["base_url"][0]
    client.force_login(owner)
    submit(client, ADD, **fields)
    submit(client, f"/admin/builder/privateorigin/{PrivateOrigin.objects.get().pk}/delete/")
    assert (Connection.objects.count(), PrivateOrigin.objects.count()) == (1, 0)


def test_a_connection_in_use_is_neither_renamed_nor_deleted(builder, greeter, connection):
    assert "cannot be renamed" in submit(builder, url_of(connection), name="other").text
    assert "Greeter" in submit(builder, f"/admin/builder/connection/{connection.pk}/delete/").text
    assert "cannot be deleted while deployed agents use it" in delete_all(builder).text
    assert Connection.objects.get().name == "main"
    greeter.undeploy("production")
    delete_all(builder)
    assert not Connection.objects.exists()


def test_a_secret_is_write_only(builder):
    assert list(errors_of(submit(builder, "/admin/builder/secret/add/", name="shop"))) == ["value"]
    submit(builder, "/admin/builder/secret/add/", name="shop", value=KEY)
    assert KEY not in submit(builder, url_of(Secret.objects.get()), name="store", _continue="").text
    assert crypto.unseal(Secret.objects.get(name="store").sealed_value) == KEY


def test_an_api_key_is_shown_once_and_stored_nowhere(builder, member, greeter):
    member.memberships.update(role="owner")
    issued = submit(builder, "/admin/builder/apikey/add/", name="Shop", agent=greeter.pk)
    key = re.search(r"ap_\w{48}", issued.text)[0]
    row = ApiKey.objects.get(digest=ApiKey.digest_of(key), agent=greeter)
    assert "no-store" in issued["Cache-Control"] and "messages" not in issued.cookies
    kept = [builder.get(url_of(row)).text, list(LogEntry.objects.values()), Session.objects.get().get_decoded()]
    assert key not in str(kept)


def test_a_chat_only_key_cannot_be_widened(builder, member, greeter, workspace):
    member.memberships.update(role="owner")
    ApiKey(workspace=workspace, agent=greeter).issue()
    submit(builder, url_of(ApiKey.objects.get()), name="Renamed", agent="")
    assert ApiKey.objects.get(name="Renamed").agent == greeter


def test_a_key_can_be_removed_for_an_address_that_needs_none(client, owner, connection):
    client.force_login(owner)
    assert "remove_key" not in client.get(ADD).text
    assert "needs a key" in submit(client, url_of(connection), provider="openai", remove_key="on").text
    submit(client, url_of(connection), base_url=connection.base_url.replace("127.0.0.1", "localhost"), remove_key="on")
    assert Connection.objects.get().sealed_key == ""
