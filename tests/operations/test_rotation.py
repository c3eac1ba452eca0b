import pytest
from cryptography.fernet import InvalidToken

from agentplatform import home, installation, rotation
from builder import crypto, workers
from builder.errors import PlatformError
from builder.models import Job, Secret
from runtime.engine.state import decode_state
from runtime.models import Conversation, Turn
from tests.engine.steps import HEARD, START, output, outputs
from tests.engine.test_secrets import every_row
from tests.support.acting import decide, paused, statuses
from tests.support.servers import eventually
from tests.support.shop import call

ASK = outputs(output(START, "Token?", ask={"name": "token", "kind": "secret"}))


@pytest.fixture(autouse=True)
def own_home(settings, tmp_path):
    settings.HOME, settings.SECRET_KEY, settings.SECRET_KEY_FALLBACKS = tmp_path, "old", []
    home.store_keys(tmp_path, ["old"])


@pytest.fixture
def chat(server, connection, deploy, shop, api):
    """A conversation that keeps a secret, with an agent that can act."""
    tools = [shop.tool(approval="staff"), shop.tool("charge", approval="none")]
    deploy(packages=[{"name": "Main", "steps": [HEARD, ASK, {"type": "llm", "actions": "*", "tools": tools}]}])
    chat = api.start("support")
    chat.say("tok-8c1f04e7")
    return chat


def sealed_values():
    return rotation.SEALED.findall(str(list(every_row())))


def kept(chat):
    return crypto.unseal(decode_state(Conversation.objects.get(pk=chat.id).state).secrets["token"])


def test_everything_sealed_reads_with_the_new_key_alone(chat, command, api, workspace, settings, tmp_path):
    Job.objects.create(workspace=workspace, caller={}, status="done", connection={"sealed_key": crypto.seal("sk-1")})
    command("secret", "set", "shop", stdin="sesame")
    first = chat.say("[[say once]]", headers={"Idempotency-Key": "1"})
    approval = paused(chat, call())
    before = sorted(map(crypto.unseal, sealed_values()))
    assert len(before) >= 5 and crypto.PREFIX in Turn.objects.get(status="waiting_for_approval").request

    assert "visitors' cookies" in command("rotate-key").out
    assert home.secret_keys(tmp_path) == crypto.keys() != ["old"] and len(crypto.keys()) == 1
    assert sorted(map(crypto.unseal, sealed_values())) == before
    assert Job.objects.filter(connection__isnull=False).get().connection.keys() == {"sealed_key"}
    assert (statuses(decide(api, approval).json()), kept(chat)) == (["done"], "tok-8c1f04e7")
    assert chat.say("[[say once]]", headers={"Idempotency-Key": "1"}) == first
    settings.SECRET_KEY = "old"
    assert "not the one this data was encrypted with" in command("key", "create", fails=True).error


def test_a_crash_half_way_loses_nothing_and_a_second_run_finishes(command, monkeypatch, tmp_path):
    for name in "abc":
        command("secret", "set", name, stdin=name)
    outcomes = [crypto.reseal, None]
    with monkeypatch.context() as patch, pytest.raises(TypeError):
        patch.setattr(crypto, "reseal", lambda text: outcomes.pop(0)(text))
        command("rotate-key")
    new, old = home.secret_keys(tmp_path)
    assert [crypto.unseal(each.sealed_value) for each in Secret.objects.order_by("name")] == list("abc")
    assert "(3 changed)" in command("rotate-key").out
    assert (old, home.secret_keys(tmp_path)) == ("old", [new])
    with pytest.raises(InvalidToken):
        crypto.cipher("old").decrypt(Secret.objects.first().sealed_value)


def test_a_generated_key_does_not_change_under_a_server(command, tmp_path):
    with home.in_use(tmp_path, alone=False):
        assert "Stop it first" in command("rotate-key", fails=True).error
    assert home.secret_keys(tmp_path) == ["old"]


def test_nodes_rotate_while_they_serve(chat, command, settings, monkeypatch, shop, pool):
    monkeypatch.setenv("AGENTPLATFORM_SECRET_KEY", "given")
    assert "AGENTPLATFORM_SECRET_KEY_FALLBACKS" in command("rotate-key", fails=True).error
    workers.note_alive()
    settings.SECRET_KEY, settings.SECRET_KEY_FALLBACKS = "new", ["old"]
    assert "still encrypts with another key" in command("rotate-key", fails=True).error
    workers.note_alive()
    for settings.SECRET_KEY, settings.SECRET_KEY_FALLBACKS in [("old", []), ("new", [])]:
        with pytest.raises(PlatformError, match="being rotated"):
            installation.check_key()

    settings.SECRET_KEY_FALLBACKS = ["old"]
    shop.plan("A-1", "hold")
    running = pool.submit(chat.say, call(tool="charge"))
    eventually(lambda: shop.orders)
    waiting = rotation.wait_for_turns  # That turn ends only once its conversation has been sealed anew.
    monkeypatch.setattr(rotation, "wait_for_turns", lambda _: waiting(lambda _: shop.released.set()))
    assert "Remove AGENTPLATFORM_SECRET_KEY_FALLBACKS" in command("rotate-key").out
    settings.SECRET_KEY_FALLBACKS = []
    installation.check_key()
    assert (statuses(running.result()), kept(chat)) == (["done"], "tok-8c1f04e7")
