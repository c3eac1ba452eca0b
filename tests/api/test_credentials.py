from builder import crypto
from builder.models import Connection, Secret

OPENAI = {"name": "main", "provider": "openai", "key": "sk-private", "model": "gpt-4o"}


def test_a_connection_s_key_is_stored_encrypted_and_never_shown(rest):
    created = rest.ok("post", "connections/", OPENAI)
    assert (created["has_key"], created["is_default"]) == (True, True)
    assert "sk-private" not in str([created, rest.ok("get", "connections/"), Connection.objects.values()[0]])
    rest.ok("patch", "connections/main/", {"model": "other"})
    assert crypto.unseal(Connection.objects.get().sealed_key) == "sk-private"


def test_a_key_does_not_follow_to_a_new_address(rest, connection):
    message = rest.refused(400, "patch", "connections/main/", {"provider": "openai", "base_url": ""})
    assert message.startswith("key: The stored key is bound to the old address")


def test_a_private_address_needs_the_operator(rest, rest_with, owner, model):
    local = {"name": "local", "provider": "openai-compatible", "base_url": model.url}
    assert "base_url: " in rest.refused(400, "post", "connections/", local)
    (browser := rest_with()).force_login(owner)
    browser.ok("post", "connections/", local)
    rest.ok("post", "connections/", local | {"name": "second"})


def test_a_taken_name_and_an_unknown_provider_are_refused(rest):
    rest.ok("post", "connections/", OPENAI)
    assert "already" in rest.refused(400, "post", "connections/", OPENAI)
    assert 'Did you mean "openai"?' in rest.refused(400, "post", "connections/", OPENAI | {"provider": "opnai"})


def test_a_connection_stays_while_a_deployed_agent_uses_it(rest, connection, deploy):
    deploy()
    assert "Support" in rest.refused(409, "delete", "connections/main/")
    rest.ok("post", "agents/support/undeploy/")
    rest.ok("delete", "connections/main/")
    assert not Connection.objects.exists()


def test_a_secret_can_be_replaced_but_not_read(rest):
    assert rest.refused(400, "post", "secrets/", {"name": "shop"}) == "value: must not be empty"
    answers = [
        rest.ok("post", "secrets/", {"name": "shop", "value": "hush-1"}),
        rest.ok("patch", "secrets/shop/", {"value": "hush-2"}),
        rest.ok("get", "secrets/shop/"),
    ]
    assert "hush" not in str(answers)
    assert crypto.unseal(Secret.objects.get().sealed_value) == "hush-2"


def test_an_api_key_is_shown_once_and_works_until_it_is_deleted(rest, rest_with):
    created = rest.ok("post", "api-keys/", {"name": "CI", "role": "owner"})
    holder, path = rest_with(created["key"]), f"api-keys/{created['id']}/"
    assert holder.ok("get", path) == created | {"key": None}
    rest.ok("delete", path)
    holder.refused(401, "get", "agents/")


def test_an_empty_agent_does_not_make_a_key_that_can_build(rest):
    assert rest.refused(400, "post", "api-keys/", {"agent": ""}) == "agent: must be an agent's slug"


def test_a_workspace_can_be_renamed_but_keeps_its_slug(rest):
    assert rest.ok("put", "workspaces/default/", {"name": "Ours"}) == {"slug": "default", "name": "Ours"}
    assert rest.refused(400, "patch", "workspaces/default/", {"slug": "ours"}).startswith("slug: cannot be set")
