import os
import pty
import subprocess
import sys

import pytest

from builder import crypto
from builder.models import ApiKey, Connection, PrivateOrigin, Secret, Workspace


def stored_key(name="main"):
    return crypto.unseal(Connection.objects.get(name=name).sealed_key)


def test_the_first_connection_is_the_default_and_its_key_is_not_printed(command):
    done = command("connection", "set", "main", "--provider", "openai", stdin=" sk-private\r\n")
    command("connection", "set", "second", "--provider", "openai", stdin="sk-2")
    assert "sk-private" not in done.out + done.err
    assert stored_key() == "sk-private"
    assert Connection.objects.get(is_default=True).name == "main"
    command("connection", "set", "second", "--default")
    assert Connection.objects.get(is_default=True).name == "second"


def test_setting_a_name_again_changes_only_what_is_given(command):
    command("connection", "set", "main", "--provider", "openai", "--model", "a", stdin="sk-1")
    command("connection", "set", "main", "--provider", "openai", "--model", "b")
    assert (Connection.objects.get().model, stored_key()) == ("b", "sk-1")
    command("connection", "set", "main", stdin="sk-2")
    assert (Connection.objects.get().model, stored_key()) == ("b", "sk-2")


def test_a_local_server_needs_no_key_and_does_not_inherit_one(command, model, workspace):
    command("connection", "set", "main", "--provider", "openai", stdin="sk-1")
    done = command("connection", "set", "main", "--provider", "openai-compatible", "--base-url", model.url)
    assert "without a key" in done.out
    assert stored_key() == ""
    assert PrivateOrigin.allows(workspace.pk, model.url)


def test_a_connection_can_be_tested(command, connection):
    assert command("connection", "test", "main").out == 'The model "scripted" answers.\nscripted\nreasoner\n'
    command("connection", "set", "main", stdin="sk-wrong")
    assert "Incorrect API key" in command("connection", "test", "main", fails=True).error
    assert 'no connection "other"' in command("connection", "test", "other", fails=True).error


def test_an_option_is_kept_until_it_is_emptied(command, model):
    command("connection", "set", "main", "--provider=ollama", "--base-url", model.origin, "--option=context_size=4096")
    command("connection", "set", "main", "--model", "qwen3")
    assert Connection.objects.get().options == {"context_size": "4096"}
    assert "a number of tokens" in command("connection", "set", "main", "--option=context_size=big", fails=True).error
    assert "no such option" in command("connection", "set", "main", "--option=location=eu", fails=True).error
    command("connection", "set", "main", "--option=context_size=")
    assert Connection.objects.get().options == {}


@pytest.mark.parametrize(
    ("arguments", "stdin", "cause"),
    [
        ("connection set main --provider opnai", "k", 'Did you mean "openai"?'),
        ("connection set main --provider openai", "", "needs a key"),
        ("connection set main", "k", "provider: is required"),
        ("connection set a/b --provider openai", "k", "name: "),
        ("connection set main --provider openai-compatible", "", "needs an address"),
        ("connection set main --provider openai-compatible --base-url nowhere", "", "must start with http"),
        ("secret set shop", "\n", "value: must not be empty"),
        ("secret set shop", "a\0b", "value: "),
        ("key create --agent nobody", "", 'there is no agent "nobody"'),
        ("key create --agent=", "", "must be an agent's slug"),
    ],
)
def test_bad_input_names_the_cause_and_changes_nothing(command, arguments, stdin, cause):
    assert cause in command(*arguments.split(), "--workspace", "new", stdin=stdin, fails=True).error
    assert [model.objects.count() for model in (Workspace, Connection, Secret, ApiKey)] == [1, 0, 0, 0]


def test_a_secret_is_replaced_in_its_own_workspace_wherever_the_option_stands(command):
    command("secret", "set", "shop", stdin="ours")
    command("secret", "--workspace", "team", "set", "shop", stdin="first")
    command("secret", "set", "shop", "--workspace", "team", stdin="two\nlines\n")
    values = {each.workspace.slug: crypto.unseal(each.sealed_value) for each in Secret.objects.all()}
    assert values == {"default": "ours", "team": "two\nlines"}


def test_key_create_prints_only_the_key(command, deploy):
    agent = deploy()
    for arguments, limited_to in [([], None), (["--agent", "support"], agent)]:
        key = command("key", "create", *arguments).out.removesuffix("\n")
        assert ApiKey.objects.get(digest=ApiKey.digest_of(key)).agent == limited_to


def test_a_terminal_does_not_echo_the_key(installation):
    ours, theirs = pty.openpty()
    arguments = [sys.executable, "-m", "agentplatform", "connection", "set", "main", "--provider=openai"]
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    with subprocess.Popen(arguments, env=installation.env, start_new_session=True, **streams) as process:
        os.close(theirs)
        shown = b""
        while not shown.endswith(b"): "):
            shown += os.read(ours, 1000)
        os.write(ours, b"sk-typed\n")
        while b"default" not in shown:
            shown += os.read(ours, 1000)
    os.close(ours)
    assert process.returncode == 0
    assert b"with a key" in shown
    assert b"sk-typed" not in shown
