import io
from dataclasses import replace

from django.db import transaction

from builder import audit, limits
from builder.admin.display import url_of
from builder.models import AuditEntry, Connection, Secret
from runtime.models import Approval, Conversation
from tests.accounts.people import PASSWORD, log, rest_as, signed_in
from tests.admin.pages import submit


def test_a_change_is_recorded_from_each_interface_without_its_secret(member, workspace, command, monkeypatch):
    submit(signed_in(member), "/admin/builder/secret/add/", name="shop", value="hush-1")
    rest_as("builder", workspace, name="CI").ok("patch", "secrets/shop/", {"name": "store", "value": "hush-2"})
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"hush-3")))
    command("secret", "set", "store")
    assert log(kind="secret") == [
        "member added secret shop",
        "API key CI changed secret store (Name, Value)",
        "command line changed secret store (Value)",
    ]
    places = AuditEntry.objects.filter(kind="secret", workspace=workspace).order_by("id")
    assert list(places.values_list("interface", "address")) == [
        ("admin", "127.0.0.1"),
        ("api", "127.0.0.1"),
        ("command", ""),
    ]


def test_what_is_refused_or_changes_nothing_leaves_no_entry(workspace):
    rest = rest_as("builder", workspace)
    rest.ok("post", "connections/", {"name": "main", "provider": "openai", "key": "sk-unused"})
    rest.ok("patch", "connections/main/", {"name": "main"})
    rest.refused(400, "patch", "connections/main/", {"provider": "nobody"})
    assert [entry.action for entry in AuditEntry.objects.all()] == ["added"]


def test_an_entry_is_rolled_back_with_its_change(operator, workspace):
    with audit.watching(operator), transaction.atomic():
        Secret.objects.create(workspace=workspace, name="shop")
        transaction.set_rollback(True)
    assert not log()


def test_an_edit_of_an_agents_steps_is_one_entry_about_the_agent(member, deploy, connection):
    agent = deploy(prompt="Be brief.")
    submit(signed_in(member), url_of(agent), prompt="Be kind.", intro="Hello")
    (entry,) = AuditEntry.objects.filter(kind="agent", actor="member")
    assert (entry.action, entry.subject) == ("changed", "Support") and "Prompt" in entry.detail


def test_a_job_is_recorded_for_whoever_submitted_it(deploy, operator):
    deploy(intro="Hi", caller=replace(operator, interface="wizard"))
    assert log(interface="wizard", kind="agent") == ["command line added agent Support"]


def test_a_new_password_is_recorded_but_not_its_hash(member):
    new = dict.fromkeys(["new_password1", "new_password2"], "another long phrase")
    signed_in(member).post("/admin/password_change/", {"old_password": PASSWORD, **new})
    assert log(kind="user") == ["member changed user member (Password)"]


def test_an_approval_is_recorded_with_who_decided(deploy, workspace, boss):
    talk = Conversation.objects.create(id="ab12", agent=deploy(intro="Hi"), workspace=workspace, channel="key")
    call = {"turn_number": 1, "key": "1", "tool": "refund", "arguments": {"order": "7"}, "labels": {}, "kind": "staff"}
    asked = Approval.objects.create(workspace=workspace, conversation=talk, expires_at="2100-01-01T00:00Z", **call)
    signed_in(boss).post("/admin/inbox/", {"approval": asked.pk, "decision": "approve"})
    assert log(actor="boss")[1:] == ["boss approved refund in conversation ab12"]


def test_an_undeploy_is_recorded(deploy, workspace):
    deploy(intro="Hi")
    rest_as("builder", workspace, name="CI").ok("post", "agents/support/undeploy/")
    assert log(actor="API key CI") == ["API key CI undeployed agent Support (From production)"]


def test_a_change_that_passes_the_signals_by_is_still_recorded(operator, connection):
    with audit.watching(operator) as watch:
        Connection.objects.update(model="other")
    watch.finish("main", "POST rename")
    assert log() == ["command line changed connection main (POST rename)"]


def test_a_flood_of_changes_ends_in_a_count(operator, workspace, monkeypatch):
    monkeypatch.setattr(limits, "AUDIT_ENTRIES_AT_ONCE", 2)
    with audit.watching(operator) as watch:
        for number in range(5):
            Secret.objects.create(workspace=workspace, name=f"s{number}")
    watch.finish("", "import")
    assert log()[2:] == ["command line changed 3 more rows (import)"]


def test_neither_an_end_users_words_nor_a_key_in_an_address_is_kept(operator, deploy, workspace):
    said = Conversation.objects.create(id="ab12", agent=deploy(intro="Hi"), workspace=workspace, title="I am Ada")
    audit.record(operator, "exported", said, "To https://me:hush@example.com/in?key=hush\0")
    assert log(action="exported") == ["command line exported conversation ab12 (To https://example.com)"]


def test_owners_search_and_filter_their_own_workspaces_entries(boss, admin_user, workspace, elsewhere, operator):
    rest_as("builder", elsewhere).ok("post", "secrets/", {"name": "theirs", "value": "x"})
    audit.record(operator, "rolled back", "<b>Support</b>")
    submit(signed_in(admin_user), f"/admin/auth/user/{boss.pk}/change/", email="private@example.com")
    client, rest, page = signed_in(boss), rest_as("owner", workspace), "/admin/builder/auditentry/"

    assert "&lt;b&gt;Support" in client.get(page, {"q": "rolled", "interface__exact": "command"}).text
    assert "Nothing matches" in client.get(page, {"q": "rolled", "action": "signed in"}).text
    assert "Nothing matches" in client.get(page, {"q": "theirs"}).text
    assert "Nothing matches" in client.get(page, {"kind": "user"}).text
    assert "Email address" in signed_in(admin_user).get(page, {"kind": "user"}).text

    def actions(query):
        return [entry["action"] for entry in rest.ok("get", f"audit-log/?{query}")["results"]]

    assert actions("") == ["signed in", "rolled back"]
    assert actions("search=support&interface=command&since=2020-01-01T00:00Z") == ["rolled back"]
    assert actions("before=2020-01-01T00:00Z") == []
    rest.refused(400, "get", "audit-log/?interface=pigeon")
