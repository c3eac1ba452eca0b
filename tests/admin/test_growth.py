"""What must not get slower as an installation grows."""

import pytest
from django.contrib.auth.models import User
from django.db import connection
from django.test.utils import CaptureQueriesContext

from builder.errors import Conflict
from builder.models import Membership, Version, Workspace
from runtime.knowledge.models import KnowledgeBase
from runtime.models import FollowUp
from tests.accounts.people import rest_as


def test_members_come_a_page_at_a_time(client, owner, workspace):
    users = User.objects.bulk_create(User(username=f"person-{number:02}") for number in range(60))
    Membership.objects.bulk_create(Membership(user=user, workspace=workspace) for user in users)
    client.force_login(owner)
    first, second = (client.get("/admin/members/", {"page": page}).text for page in (1, 2))
    assert "person-48" in first and "person-49" not in first and 'href="?page=2"' in first
    assert "person-49" in second and "person-59" in second


def test_only_versions_that_name_a_base_are_read_to_see_if_it_is_used(deploy, workspace, monkeypatch):
    base, read, spec = KnowledgeBase.objects.create(workspace=workspace, name="handbook"), [], Version.spec.fget
    deploy("Reader", knowledge=["handbook"])
    deploy("Namesake", prompt="handbook")
    deploy("Other")
    monkeypatch.setattr(Version, "spec", property(lambda version: read.append(version.agent.name) or spec(version)))
    with pytest.raises(Conflict, match=r"use it: Reader\.$"):
        base.check_unused("deleted")
    assert sorted(read) == ["Namesake", "Reader"]


def test_an_agent_with_conversations_is_kept_without_loading_them(deploy, converse, workspace):
    converse(deploy(), {"input": "Hello"})
    rest = rest_as("builder", workspace)
    with CaptureQueriesContext(connection) as made:
        assert rest.delete("agents/support/").status_code == 409
    assert not any("runtime_turn" in query["sql"] for query in made)


def test_metrics_count_what_waits_in_all_workspaces_at_once(client, deploy, converse, workspace, settings):
    Workspace.objects.bulk_create(Workspace(slug=f"team-{number}") for number in range(20))
    agent, settings.METRICS_TOKEN = deploy(), "t0ken"
    for status in ("open", "open", "done"):
        FollowUp.objects.create(workspace=workspace, conversation=converse(agent), turn_number=0, status=status)
    with CaptureQueriesContext(connection) as made:
        lines = client.get("/metrics", headers={"Authorization": "Bearer t0ken"}).text.splitlines()
    assert sum("runtime_followup" in query["sql"] for query in made) == 1
    assert 'agentplatform_open_follow_ups{workspace="default"} 2.0' in lines
    assert 'agentplatform_open_follow_ups{workspace="team-7"} 0.0' in lines
