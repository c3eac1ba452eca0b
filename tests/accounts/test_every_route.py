"""Every route, tried by every kind of caller. routes.py says what each should allow, and a new one gets the default."""

import json
import re
from urllib.parse import urljoin, urlsplit

import pytest
from django.apps import apps
from django.db import transaction
from django.test import Client
from django.utils import timezone
from selectolax.lexbor import LexborHTMLParser

from builder import audit, testing
from builder.models import Agent, ApiKey, Canary, Job, Membership, Secret, ToolService
from runtime.channels import http
from runtime.knowledge.models import Document, KnowledgeBase, Source
from runtime.models import Approval, Feedback, FollowUp, Intent, Notice, Recipient, Remembered, SideEffect, Takeover
from tests.accounts.people import invite, person, signed_in
from tests.accounts.routes import reaches, route_at, table
from tests.admin.conftest import converse  # noqa: F401
from tests.admin.pages import RULES_AGENT
from tests.support.clients import Api

MARK = "Zebra"
"""In what the workspace holds, and so in no answer to those outside it."""
HIDDEN_FROM_READERS = "fieldset[disabled] :is(.ap-add, .ap-editing, .ap-menu a)"
MEMBERS = ["viewer", "operator", "builder", "owner"]


@pytest.fixture
def rows(workspace, operator, deploy, connection, model, converse, boss):  # noqa: F811
    """One row of each model. Every address in them is the scripted model's, so that no test button leaves loopback."""
    agent, here, now = (
        deploy(
            **json.loads(json.dumps(RULES_AGENT).replace("http://127.0.0.1:9", model.url))
            | {"name": f"{MARK} desk", "slug": "desk"}
        ),
        {"workspace": workspace},
        timezone.now(),
    )
    agent.deployments.update(earlier=[agent.versions.get().pk])
    Agent.objects.filter(pk=agent.pk).update(config={"tests": [{"say": "hi"}]})
    talk = converse(agent, {"input": MARK}, title=MARK, user="ada", intent="help", turns_taken=1, turns_finished=1)
    turn, call = here | {"conversation": talk, "turn_number": 0}, {"key": "1", "tool": MARK, "arguments": {}}
    base, version = KnowledgeBase.objects.create(**here, name="handbook"), agent.versions.get()
    recipient = Recipient.objects.create(**here, address=f"{model.url}/{MARK}")
    ApiKey(**here, name=MARK).issue()
    invite(workspace)
    audit.record(operator, "tried", MARK)
    person(f"{MARK}-keeper", workspace, "viewer")
    Job.objects.update(stages=[testing.STAGE])  # The admin lists only those that ran tests.
    Secret.objects.create(**here, name="shop")
    ToolService.objects.create(**here, name="wikipedia", base_url=model.url)
    sides = {"deployment": agent.deployments.get(), "version": version, "against": version}
    Canary.objects.create(**here, **sides, agent=agent, percent=5, ended_at=now)
    Intent.objects.create(**here, name="help", agent=agent)
    Remembered.objects.create(agent=agent, environment="production", channel="key", user="ada", name="pet", value=MARK)
    Source.objects.create(**here, base=base, kind="page", address=f"{model.url}/{MARK}")
    Document.objects.create(**here, base=base, key="1", title=MARK)
    Notice.objects.create(**here, recipient=recipient, subject=MARK, data={})
    Approval.objects.create(**turn, **call, kind="staff", labels={}, expires_at=now.replace(year=now.year + 4))
    SideEffect.objects.create(**turn, **call, status="unknown")
    Feedback.objects.create(**turn, rating="down", comment=MARK)
    FollowUp.objects.create(**turn, summary=MARK)
    Takeover.objects.create(**turn, reason=MARK, expires_at=now.replace(year=now.year + 4))
    scoped = [kind for kind in apps.get_models() if hasattr(kind._default_manager, "within")]
    found = {kind._meta.model_name: kind._default_manager.within(workspace.pk).last() for kind in scoped}
    return {name: row for name, row in found.items() if row} | {"workspace": workspace, "user": boss}


def send(client, method, address):
    """Whatever it changes is undone, so that each request meets the same rows."""
    is_api = address.startswith("/api/")
    body = ('{"unknown": 1}', "application/json") if is_api else ("", "application/x-www-form-urlencoded")
    with transaction.atomic():
        response = client.generic(method, address, *(body if method != "GET" else ()))
        response.seen = (
            b"".join(response) if response.streaming and not response.is_async else getattr(response, "content", b"")
        )
        transaction.set_rollback(True)
    return response


def is_refused(response):
    return response.status_code in (401, 403) or response.get("Location", "").startswith("/admin/login/")


def walk(client, rows, query=""):
    for route in table():
        for method in route.methods:
            if (needed := route.role_for(method)) != "anybody":
                yield route, method, needed, send(client, method, route.address(rows) + query)


def offers(response):
    """The method and the path of each link and each button that can be pressed."""
    page, here = LexborHTMLParser(response.text), response.request["PATH_INFO"]
    targets = [("GET", link.attributes["href"] or "") for link in page.css(f"a[href]:not({HIDDEN_FROM_READERS})")]
    for button in page.css("button:not([type=button], [hidden], fieldset[disabled] *)"):
        form = page.css_first(f"#{name}") if (name := button.attributes.get("form")) else button
        while form and form.tag != "form":
            form = form.parent
        if form:
            action = button.attributes.get("formaction") or form.attributes.get("action") or ""
            targets.append(((form.attributes.get("method") or "GET").upper(), action))
    paths = {(method, urlsplit(urljoin(here, target)).path) for method, target in targets}
    return {(method, path) for method, path in paths if path.startswith("/admin/")}


@pytest.mark.parametrize("role", MEMBERS)
def test_a_member_can_use_what_their_role_allows_and_is_offered_nothing_else(rows, workspace, role):
    faults = []
    for route, method, needed, response in walk(signed_in(person("sam", workspace, role)), rows):
        allowed, status = needed == "participant" or reaches(role, needed), response.status_code
        # Pages of rows that nobody types in refuse a POST whatever the role.
        is_record = method == "POST" and status == 403 and re.search("/(change|auditentry)/$", route.pattern)
        if status >= 500 or (is_refused(response) == allowed and not is_record and needed != "participant"):
            faults.append(f"{method} {route.pattern}: {status}")
        elif allowed and (method, status) == ("GET", 404) and route.names_a_row():
            faults.append(f"{route.pattern} does not find its row")
        elif (method, status) == ("GET", 200) and "html" in response["Content-Type"]:
            wrong = [each for each in offers(response) if not reaches(role, route_at(each[1]).role_for(each[0]))]
            faults += [f"{route.pattern} offers {how} {path}" for how, path in wrong]
    assert not faults, "\n".join(faults)


@pytest.mark.parametrize("role", ["visitor", "chat", "one agent", *MEMBERS])
def test_a_key_or_a_visitor_gets_no_further_than_its_role(rows, workspace, role, deploy):
    scope = {"agent": deploy("Other", intro="Hi")} if role == "one agent" else {"role": role}
    key = {"Authorization": f"Bearer {ApiKey(workspace=workspace, **scope).issue()}"} if role != "visitor" else {}
    faults = []
    for route, method, needed, response in walk(Client(headers=key), rows):
        if needed == "participant":
            is_right = role not in ("visitor", "one agent") or MARK.encode() not in response.seen
        else:
            is_open = role in MEMBERS and not route.pattern.startswith("/admin/") and reaches(role, needed)
            is_right = is_refused(response) != is_open
        if response.status_code >= 500 or not is_right:
            faults.append(f"{method} {route.pattern}: {response.status_code}")
    assert not faults, "\n".join(faults)


@pytest.mark.parametrize("query", ["", "&workspace=default"])
def test_an_owner_of_another_workspace_finds_nothing(rows, outsider, query):
    Membership.objects.filter(user=outsider).update(role="owner")
    faults = []
    for route, method, _, response in walk(signed_in(outsider), rows, query):
        may_succeed = not (query or route.names_a_row()) or route.pattern.endswith("/<object_id>/")  # A mere redirect.
        if MARK.encode() in response.seen or not (400 <= response.status_code < 500 or may_succeed):
            faults.append(f"{method} {route.pattern}: {response.status_code}")
    assert not faults, "\n".join(faults)


def test_the_endpoints_that_run_turns_keep_to_the_same_roles(server, rows, workspace, outsider, deploy):
    parts = {"conversation": rows["conversation"].pk, "id": rows["approval"].pk, "slug": "desk", "intent": "help"}
    parts |= {"user": "ada", "number": 0}
    decision, message = {"decision": "reject"}, {"text": "Hello"}
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
    completion = {"model": "desk", "messages": [{"role": "user", "content": "Hello"}]}
    bodies = {"approvals": decision, "messages/$": message, "{user}/$": message, "completions": completion, "mcp": call}

    def answers(client):
        for method, path, _ in http.ROUTES:
            body = next((body for word, body in bodies.items() if re.search(word, path)), {})
            accept = {"Accept": "application/json, text/event-stream"}
            with client.stream(method, server + path.format(**parts), json=body, headers=accept) as response:
                is_endless = "event-stream" in response.headers.get("Content-Type", "")
                yield path, response.status_code, "" if is_endless else response.read().decode()

    def with_key(**fields):
        return Api(server, ApiKey(**{"workspace": workspace} | fields).issue())

    def as_member(user):
        client, browser = Api(server), signed_in(user)
        browser.get("/admin/")
        client.cookies.update({name: cookie.value for name, cookie in browser.cookies.items()})
        client.headers["X-CSRFToken"] = browser.cookies["agentplatform_csrf"].value
        return client

    elsewhere = outsider.memberships.get().workspace
    strangers = [Api(server), as_member(outsider), with_key(workspace=elsewhere, role="owner")]
    for stranger in [*strangers, with_key(agent=deploy("Other", intro="Hi"))]:
        with stranger:
            for path, status, text in answers(stranger):
                assert MARK not in text and (status in (401, 403, 404) or path in ("/v1/models", "/mcp")), path

    for role in ["chat", *MEMBERS]:
        for client in [with_key(role=role), *([as_member(person(role, workspace, role))] if role != "chat" else [])]:
            with client:
                statuses = {path: status for path, status, _ in answers(client)}
                wizard = client.post("/agents/agent-father/conversations/", json={})
            assert 500 not in statuses.values()
            assert statuses["/api/v1/agents/{slug}/conversations/"] == 201
            assert (statuses["/api/v1/approvals/{id}/"] == 403) != reaches(role, "operator"), role
            assert wizard.status_code == (201 if reaches(role, "builder") else 403), role
