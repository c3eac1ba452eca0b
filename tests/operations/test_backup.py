import io
import json
import random
import subprocess
import sys
import threading
import tracemalloc
import zipfile
from types import SimpleNamespace

import pytest

from agentplatform.backups import archive, tables, taking
from agentplatform.installation import ON_POSTGRES, lock_file
from builder import withdrawals
from builder.accounts import members
from builder.errors import PlatformError
from builder.models import ApiKey, Setting
from runtime.knowledge import documents
from runtime.knowledge.models import KnowledgeBase
from runtime.models import Remembered
from tests.support.acting import decide, ended, listed, paused, statuses
from tests.support.clients import Api, Chat
from tests.support.servers import eventually
from tests.support.shop import call

LATER = """
from django.db import migrations

class Migration(migrations.Migration):
    dependencies = [("builder", "__latest__")]
    operations = [migrations.RunSQL("ALTER TABLE auth_group ADD note text; UPDATE builder_agent SET name = 'Later'")]
"""
SQUASHED = 'replaces = [("release", "0001_later"), ("release", "0002_next")]'
NEXT = """
from django.db import migrations

class Migration(migrations.Migration):
    dependencies = [("release", "0001_later")]
    operations = [migrations.RunSQL("UPDATE builder_agent SET name = name || ' still'")]
"""


def rejoined(api, chat):
    return Chat(api, {"id": chat.id, "opening": None})


def test_a_backup_under_load_restores_everything_and_repeats_no_payment(homes, model, shop, pool, tmp_path):
    """Under `make test-postgres`, this is the move from SQLite to PostgreSQL."""
    old, new, file = homes("old", DATABASE_URL="", REDIS_URL=""), homes("new"), tmp_path / "backup"
    where = ["--provider=openai-compatible", f"--base-url={model.url}", "--model=scripted"]
    old.run("connection", "set", "main", *where, stdin=model.KEY)
    key = old.run("key", "create").stdout.strip()
    (tmp_path / "hours.txt").write_text("We open at nine.")
    old.run("knowledge", "add", "handbook", tmp_path / "hours.txt", "--connection=main", "--model=embed")
    old.serve()
    pay, stop = shop.tool(approval="none"), threading.Event()
    pay["http"]["headers"] = {"Authorization": {"secret": "shop"}}
    agent = {"name": "Support", "knowledge": "handbook", "tools": [pay, shop.tool("cancel", approval="staff")]}

    def chatter(chat):
        while not stop.is_set():
            chat.say("[[say busy]]")

    with Api(old.url, key) as api:
        api.post("/secrets/", json={"name": "shop", "value": "sesame-1234"}).raise_for_status()
        old.run("apply", "-", stdin=json.dumps(agent))
        quiet, sent, waiting, *busy = (api.start("support") for _ in range(6))
        quiet.say("[[say Grüße]] a\u2028b", call("before"))
        eventually(lambda: listed(api, "conversations", q="grüße"))
        approval = paused(waiting, call("approved since", "cancel"))
        shop.plan("sent", "hold")
        acting = pool.submit(sent.say, f"{call('sent')} [[then]] {call('sent since')}")
        eventually(lambda: "sent" in shop.orders)
        load = [pool.submit(chatter, chat) for chat in busy]
        eventually(lambda: all(chat.turns()[2:] for chat in busy))
        told = old.run("backup", file).stdout
        stop.set()
        shop.released.set()
        assert [each.result() for each in load] and statuses(acting.result()) == ["done", "done"]
        assert statuses(decide(api, approval).json()) == ["done"]
        before, paid = quiet.turns(), list(shop.orders)
    old.stop()
    assert ("It holds the secret key" in told, file.stat().st_mode & 0o777) == (True, 0o600)

    assert "side effects are not sent" in new.run("restore", file).stdout
    new.serve()
    with Api(new.url, key) as api:
        assert statuses(ended(rejoined(api, sent))) == ["unknown", "unknown"]
        assert statuses(decide(api, approval).json()) == ["unknown"]
        assert (shop.orders, len(listed(api, "side-effects", status="unknown"))) == (paid, 3)
        quiet = rejoined(api, quiet)
        assert quiet.turns() == before
        assert [each["id"] for each in listed(api, "conversations", q="grüße")] == [quiet.id]
        assert "We open at nine." in quiet.say('[[call rag_search {"query": "open"}]] [[results]]')["text"]
        assert statuses(quiet.say(call("after"))) == ["done"]
        assert shop.requests[-1].headers["Authorization"] == "sesame-1234"
        for chat in (rejoined(api, each) for each in busy):
            assert chat.say("[[say on]]")["text"] == "on"
            assert {turn["status"] for turn in chat.turns()} == {"completed"}
        assert api.start("support").say("[[say new]]")["text"] == "new"
    assert "is in use" in new.run("restore", file, check=False).stderr


@pytest.fixture
def backup(command, tmp_path):
    def backup(*options):
        file = tmp_path / "backup"
        return SimpleNamespace(file=file, told=command("backup", file, *options).out)

    return backup


def test_a_move_keeps_approvals_able_to_act_and_uploads_that_wait(
    backup, installation, refunds, api, shop, key, operator, client_at
):
    refunds(approval="staff")
    approval = paused(api.start("support"), call())
    (base := KnowledgeBase(name="handbook")).prepare(operator)
    base.store()
    documents.add_text(operator, base, "Hours", "We open at nine.")
    installation.run("restore", backup().file, "--move")
    installation.serve()
    there = client_at(key, installation.url)
    assert (statuses(decide(there, approval).json()), shop.orders) == (["done"], ["A-1"])
    eventually(lambda: "nine" in installation.run("knowledge", "search", "handbook", "open").stdout, 60)


def test_a_backup_without_its_key_says_so_and_needs_it(backup, installation, settings):
    file, told = vars(backup("--without-key")).values()
    with zipfile.ZipFile(file) as zipped:
        assert not any(settings.SECRET_KEY.encode() in zipped.read(name) for name in zipped.namelist())
    assert "does not hold the secret key" in told
    assert "Set AGENTPLATFORM_SECRET_KEY" in installation.run("restore", file, check=False).stderr
    installation.env["AGENTPLATFORM_SECRET_KEY"] = settings.SECRET_KEY
    withdrawals.own_file().unlink()
    assert "No withdrawals.log was found" in installation.run("restore", file).stdout


def test_a_restore_brings_back_nothing_that_was_withdrawn_since(
    backup, installation, api, deploy, operator, owner, member, outsider, client
):
    deploy(packages=[])
    client.force_login(member)
    for user in ("erased", "back since", "kept"):
        api.start("support", user=user)
    api.delete("/end-user/", params={"user": "back since"})
    api.start("support", user="back since")
    (revoked := ApiKey(workspace_id=operator.workspace_id, name="leaked")).issue()
    ApiKey(workspace=outsider.memberships.get().workspace, name="of a deleted workspace").issue()
    file = backup().file

    api.delete("/end-user/", params={"user": "erased"})
    revoked.delete()
    outsider.memberships.get().workspace.delete()
    members.remove(operator, owner.memberships.get())
    members.change_role(operator, member.memberships.get(), "viewer")
    member.set_password("another long phrase"), member.save()
    outsider.delete()

    assert "End users erased: 1" in installation.run("restore", file).stdout
    assert sorted(installation.sql('SELECT c."user" FROM runtime_conversation c')) == [("back since",), ("kept",)]
    assert sorted(installation.sql("SELECT name FROM builder_apikey")) == [("",), ("of a deleted workspace",)]
    people = "auth_user u LEFT JOIN builder_membership m ON m.user_id = u.id ORDER BY username"
    assert installation.sql(f"SELECT username, is_active, substr(password, 1, 1) = '!', role FROM {people}") == [
        ("member", True, True, "viewer"),
        ("outsider", False, True, "builder"),
        ("owner", True, False, None),
    ]
    assert not installation.sql("SELECT 1 FROM django_session")
    assert set(withdrawals.own_file().read_text().split()) <= set(
        (installation.home / withdrawals.FILE).read_text().split()
    )


def test_a_restore_that_fails_half_way_changes_nothing(backup, installation, deploy, tmp_path):
    deploy(packages=[])
    file, broken = backup().file, tmp_path / "broken"
    with zipfile.ZipFile(file) as good, zipfile.ZipFile(broken, "w") as bad:
        for name in good.namelist():
            bad.writestr(name, b"" if "builder.workspace." in name else good.read(name))
    assert installation.run("restore", broken, check=False).returncode == 1
    assert not (installation.home / "secret.key.before-restore").exists()
    installation.run("restore", file)


def test_a_later_release_restores_through_its_migrations_and_an_earlier_refuses(backup, homes, deploy, tmp_path):
    deploy(packages=[])
    later, earlier, newer = homes("later"), homes("earlier"), tmp_path / "newer"
    (migrations := tmp_path / "release/migrations").mkdir(parents=True)
    (migrations / "__init__.py").touch()
    (migrations / "0001_later.py").write_text(LATER)
    (tmp_path / "release/settings.py").write_text("from agentplatform.settings import *\nINSTALLED_APPS += ['release']")

    def run(installation, *arguments):
        options = ["--settings=release.settings", f"--pythonpath={tmp_path}"]
        subprocess.run([sys.executable, "-m", "django", *arguments, *options], env=installation.env, check=True)

    run(later, "restore", backup().file)
    run(later, "backup", newer)
    assert "from a newer agentplatform" in earlier.run("restore", newer, check=False).stderr

    (migrations / "0002_next.py").write_text(NEXT)
    (migrations / "0001_squashed.py").write_text(f"{LATER}    {SQUASHED}")
    run(earlier, "restore", newer)
    assert set(earlier.sql("SELECT name FROM builder_agent")) == {("Later still",)}


def test_damage_anywhere_is_found_or_harmless(backup, tmp_path):
    def contents(path):
        with archive.verified(path) as (zipped, manifest):
            return [manifest, *(zipped.read(archive.table_member(label)) for label in manifest.tables)]

    file, damaged, chance, refused = backup().file, tmp_path / "damaged", random.Random(1), 0
    data, whole = file.read_bytes(), contents(file)
    for at in chance.sample(range(len(data)), 200):
        damaged.write_bytes(data[:at] + chance.choice([b"", bytes([data[at] ^ 255]) + data[at + 1 :]]))
        try:
            assert contents(damaged) == whole
        except PlatformError as error:
            refused += "is damaged" in error.message
    assert refused > 150


def test_only_an_earlier_backup_is_replaced(backup, command, tmp_path):
    assert backup().file == backup().file
    (notes := tmp_path / "notes").write_text("mine")
    assert "is not a backup" in command("backup", notes, fails=True).error
    assert "cannot be written" in command("backup", tmp_path / "missing/backup", fails=True).error
    assert "cannot be read" in command("restore", tmp_path / "missing", fails=True).error
    assert (notes.read_text(), {path.name for path in tmp_path.iterdir()}) == ("mine", {"backup", "notes"})


def test_memory_does_not_grow_with_the_data(backup):
    backup()
    Setting.objects.bulk_create(Setting(f"large {number}", "x" * 10_000) for number in range(3_000))
    tracemalloc.start()
    backup()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5_000_000


def test_odd_values_come_back_as_they_were(deploy):
    agent, file = deploy(packages=[]), io.BytesIO()
    values = [None, "null", {"z": 1e22, "a": ["\0", "\ud800", 2**70]}, "é\n"]
    for number, value in enumerate(values):
        Remembered.objects.create(agent=agent, name=number, value=value)
    table = tables.dump(Remembered, file)
    tables.load(Remembered, table, io.BytesIO(file.getvalue()))
    assert repr(list(Remembered.objects.order_by("pk").values_list("value", flat=True))) == repr(values)


def test_a_backup_that_lacks_the_servers_settings_replaces_nothing(backup, settings, tmp_path):
    whole = (file := backup().file).read_bytes()
    settings.HOME, settings.SECRET_KEY = tmp_path, "that of another home"
    with pytest.raises(PlatformError, match="is a backup of"):
        taking.take(file, with_key=True)
    (tmp_path / ON_POSTGRES).touch()
    with pytest.raises(PlatformError, match="Set DATABASE_URL"), lock_file():
        pass
    assert file.read_bytes() == whole
