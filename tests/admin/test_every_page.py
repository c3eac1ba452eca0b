"""Each registered model's URLs, walked by a member, an outsider and the owner."""

import pytest
from django.contrib.auth.models import User
from django.db import connection as database
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from agentplatform.urls import site
from builder import drafts
from builder.models import (
    Agent,
    ApiKey,
    AuditEntry,
    Canary,
    Connection,
    Job,
    Membership,
    PrivateOrigin,
    Secret,
    ToolService,
    Workspace,
)
from runtime.knowledge.models import KnowledgeBase
from runtime.models import Intent, Recipient, Remembered
from tests.admin.pages import RULES_AGENT

POST_ONLY = ("deploy", "undeploy", "duplicate", "archive", "restore", "end", "rollback", "promote", "override")
POST_ONLY += ("discard",)
RECORDS = ("Version", "Evaluation", "Canary")
FOR_OPERATORS = [User, Workspace, PrivateOrigin]
MODELS = [pytest.param(kind, id=kind.__name__) for kind in site._registry]
SCOPED = [each for each in MODELS if each.values[0] not in (*FOR_OPERATORS, AuditEntry, Recipient)]


@pytest.fixture(autouse=True)
def as_owners(member, outsider):
    """What each lower role may open is in tests/accounts/test_every_route.py."""
    Membership.objects.update(role="owner")


@pytest.fixture
def furnish(workspace, deploy, connection, converse):
    def furnish(name):
        agent = deploy(**RULES_AGENT | {"name": name})
        converse(agent, {"input": "hi"})
        version = agent.versions.get()
        Job.objects.filter(agent=agent).update(stages=["test", "deploy"])
        sides = {"deployment": agent.deployments.get(), "version": version, "against": version}
        Canary.objects.create(workspace=workspace, agent=agent, percent=5, **sides)
        ApiKey(workspace=workspace, agent=agent).issue()
        Intent.objects.create(workspace=workspace, name=agent.slug, agent=agent)
        Secret.objects.create(workspace=workspace, name=agent.slug)
        Connection.objects.create(workspace=workspace, name=agent.slug, provider="openai")
        KnowledgeBase.objects.create(workspace=workspace, name=agent.slug)
        Remembered.objects.create(agent=agent, environment="production", channel="key", user="7", name="a", value=1)

    furnish("Greeter")
    ToolService.objects.create(workspace=workspace, name="wikipedia")
    return furnish


def urls_of(kind, workspace):
    """The URLs without a row, and those of one row of the workspace."""
    row = (kind.objects if kind in (User, Workspace) else kind.objects.within(workspace.pk)).first()
    patterns = [each for each in site.get_model_admin(kind).urls if each.name]
    general = [reverse(f"admin:{each.name}") for each in patterns if not each.pattern.converters]
    of_row = [each for each in patterns if each.pattern.converters and "slug" not in each.pattern.converters]
    return general, [reverse(f"admin:{each.name}", args=[row.pk]) for each in of_row]


def list_of(kind):
    return reverse(f"admin:{kind._meta.app_label}_{kind._meta.model_name}_changelist")


@pytest.mark.parametrize("kind", SCOPED)
def test_a_member_opens_what_is_a_404_to_an_outsider(kind, furnish, workspace, client, member, outsider):
    general, of_row = urls_of(kind, workspace)
    read_only = {"add": (*RECORDS, "Conversation", "Remembered"), "delete": RECORDS}
    client.force_login(member)
    for url in general + of_row:
        action = url.split("/")[-2]
        expected = 405 if action in POST_ONLY else 403 if kind.__name__ in read_only.get(action, ()) else 200
        assert client.get(url).status_code == expected, url

    client.force_login(outsider)
    assert client.get(list_of(kind)).context["cl"].result_count == 0
    for url in of_row:
        assert {client.get(url).status_code, client.post(url, {"post": "yes"}).status_code} - {405} == {404}, url

    client.logout()
    for url in general + of_row:
        assert client.get(url).url.startswith("/admin/login/"), url


@pytest.mark.parametrize("kind", FOR_OPERATORS, ids=lambda kind: kind.__name__)
def test_only_operators_manage_people_and_private_origins(kind, connection, workspace, client, member, owner):
    general, of_row = urls_of(kind, workspace)
    client.force_login(member)
    for url in general + of_row:
        assert client.get(url).status_code == 403, url
    client.force_login(owner)
    for url in general + of_row:
        assert client.get(url).status_code == (403 if url.endswith("privateorigin/add/") else 200), url


def test_lists_take_a_fixed_number_of_queries(furnish, client, owner):
    def counts():
        for url in ["/admin/", *map(list_of, site._registry)]:
            with CaptureQueriesContext(database) as queries:
                assert client.get(url).status_code == 200
            yield url, len(queries)

    client.force_login(owner)
    few = dict(counts())
    furnish("Second")
    furnish("Third")
    assert dict(counts()) == few
    assert few.pop("/admin/") <= 10  # It also counts the inbox, and looks for figures to chart.
    assert max(few.values()) <= 8, few


@pytest.mark.parametrize(("kind", "field"), [("apikey", "agent"), ("deployment", "agent"), ("step", "package")])
def test_autocomplete_offers_only_the_workspaces_rows(kind, field, greeter, client, member, outsider):
    def offered(user):
        client.force_login(user)
        query = {"app_label": "builder", "model_name": kind, "field_name": field}
        return [each["text"] for each in client.get("/admin/autocomplete/", query).json()["results"]]

    assert offered(member) == ["Greeter" if field == "agent" else "Main (Greeter)"]
    assert offered(outsider) == []


def test_a_form_refuses_a_row_of_another_workspace(greeter, client, outsider):
    client.force_login(outsider)
    before, package = drafts.spec_of(greeter), greeter.packages.get().pk
    for kind in ("apikey", "package", "deployment", "ruleset"):
        fields = {"agent": greeter.pk, "package": package, "environment": "test", "groups": "[]"}
        response = client.post(f"/admin/builder/{kind}/add/?package={package}", fields)
        assert "Select a valid choice" in response.text
        assert "Greeter" not in response.text
    assert drafts.spec_of(greeter) == before


def test_the_wizard_is_not_an_agent_to_edit(builder, workspace):
    assert (
        builder.get(
            f"/admin/builder/agent/{Agent.objects.get(shipped=True, workspace=workspace).pk}/change/"
        ).status_code
        == 404
    )


@pytest.mark.parametrize("url", ["builder/apikey/?digest__startswith=a", "runtime/conversation/?state__contains=a"])
def test_a_list_cannot_be_filtered_by_a_hidden_column(builder, url):
    assert builder.get(f"/admin/{url}").status_code == 400
