import io
import json
import zipfile

import pytest
from django.core import serializers
from django.core.files.uploadedfile import SimpleUploadedFile

from builder import crypto, limits, pipeline
from builder.errors import PlatformError
from builder.importers import archives, reading
from builder.models import Agent, Connection, Job, Secret, Version
from tests.admin.pages import news_of, submit

KEY = "sk-live-0123456789"


@pytest.fixture(autouse=True)
def toy_format(monkeypatch):
    monkeypatch.setitem(reading.FORMATS, "Toy", "tests.importers.toy")
    monkeypatch.setattr("builder.addresses.resolves_privately", lambda url: False)


def toy(**keys):
    return json.dumps({"toy": "Toy", "key": KEY, **keys}).encode()


def zipped(files, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def apply(caller, content, slug=""):
    return pipeline.wait(reading.read(caller, content, slug).apply(caller))


def secrets():
    return {row.name: crypto.unseal(row.sealed_value) for row in Secret.objects.all()}


def test_the_command_the_api_and_the_admin_give_the_same_version_and_warnings(command, client, member, key):
    first = json.loads(command("apply", "-", "--json", stdin=toy().decode()).out)
    assert 'A key in the file is kept as the secret "shop-key".' in first["warnings"]
    answer = client.post("/api/v1/apply/", toy(), "application/json", headers={"Authorization": f"Bearer {key}"})
    assert answer.json() == first
    client.force_login(member)
    news = news_of(submit(client, "/admin/builder/agent/upload/", file=SimpleUploadedFile("toy.json", toy())))
    assert "Version 1 " in news
    assert "kept as the secret" in news
    assert secrets() == {"shop-key": KEY}


def test_a_key_is_stored_nowhere_in_clear(operator, monkeypatch):
    monkeypatch.setattr("builder.workers.wake", lambda job: True)
    job = reading.read(operator, toy(prompt=f"Use {KEY}")).apply(operator)
    assert KEY not in serializers.serialize("json", Job.objects.all())
    pipeline.run(job.pk)
    assert KEY not in serializers.serialize("json", [*Job.objects.all(), *Version.objects.all()])
    assert Job.objects.get().sealed_secrets == {}


def test_an_import_says_when_it_changes_an_agent(operator):
    jobs = [apply(operator, toy(prompt=prompt)) for prompt in ("a", "a", "b")]
    assert ['replaces the agent "Toy"' in "".join(job.warnings) for job in jobs] == [False, False, True]


def test_another_secret_is_never_overwritten(operator):
    apply(operator, toy(key="first"))
    assert [apply(operator, toy()).version.number for _ in range(2)] == [2, 2]
    assert secrets() == {"shop-key": "first", "shop-key-2": KEY}


def test_a_secret_set_during_the_import_fails_it(operator, workspace):
    found = reading.read(operator, toy())
    Secret.objects.create(workspace=workspace, name="shop-key", sealed_value=crypto.seal("theirs"))
    with pytest.raises(PlatformError, match="set in the meantime"):
        pipeline.wait(found.apply(operator))
    assert (secrets(), Agent.objects.filter(shipped=False).count()) == ({"shop-key": "theirs"}, 0)


def test_a_model_takes_a_connection_to_its_provider_or_else_the_default(operator, connection):
    job = apply(operator, toy())
    assert job.version.spec.models()[0].dump() == {}
    assert any('no connection for the model "claude" (anthropic)' in warning for warning in job.warnings)
    Connection.objects.create(workspace_id=operator.workspace_id, name="theirs", provider="anthropic")
    assert apply(operator, toy()).version.spec.models()[0].dump() == {"connection": "theirs", "name": "claude"}


def test_the_slug_can_be_chosen_and_is_never_the_wizards(operator):
    assert apply(operator, toy(toy="Agent Father")).agent.slug == "agent-father-imported"
    assert apply(operator, b"name: A\nSlug: a", "other").agent.slug == "other"


def test_what_an_operating_system_adds_to_an_archive_is_left_out():
    files = {"a\\b.json": "1", "a/": "", "__MACOSX/a/._b.json": "x", "a/._b.json": "x", "a/.DS_Store": "x"}
    assert archives.unpack(zipped(files)).files == {"a/b.json": b"1"}


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: zipped({"a": "text"})[:-9], "damaged"),
        (lambda: zipped({"a": "text"}, zipfile.ZIP_STORED).replace(b"text", b"tent"), "damaged"),
        (lambda: zipped({"a": bytes(limits.ARCHIVE_UNPACKED_BYTES + 1)}), "20 MB when unpacked"),
        (lambda: zipped(dict.fromkeys(map(str, range(limits.ARCHIVE_FILES + 1)), "")), "5,000 files"),
        (lambda: zipped({"a": bytes(limits.AGENT_FILE_BYTES)}, zipfile.ZIP_STORED), "at most 5 MB"),
        (lambda: zipped({"a": "text"}, zipfile.ZIP_BZIP2), "plain ZIP"),
        (lambda: zipped({}), "no EDDI export"),
    ],
)
def test_a_bad_archive_is_refused(operator, make, cause):
    with pytest.raises(PlatformError, match=cause):
        apply(operator, make())
    assert not Job.objects.exists()
