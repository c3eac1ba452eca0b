import pytest
import yaml

from builder.models import Agent, Step
from runtime.models import Conversation

GREETER = {"name": "Greeter", "packages": [{"steps": [{"type": "output", "outputs": [{"action": "a"}]}]}]}


def exported(rest, slug="support", query=""):
    response = rest.get(f"agents/{slug}/export/{query}", HTTP_ACCEPT="application/yaml")
    assert response["Content-Type"].startswith("application/yaml"), response.content
    return yaml.safe_load(response.content)


def test_a_new_agent_is_a_draft_until_it_is_deployed(rest, connection, settings):
    agent = rest.ok("post", "agents/", {"name": "Support", "prompt": "Help."})
    assert agent["deployments"] == {"production": None, "test": None}
    assert agent["chat_url"] == f"{settings.PUBLIC_URL}/chat/support/"
    outcome = rest.ok("post", "agents/support/deploy/", {"environment": "test"})
    assert outcome == {"slug": "support", "version": 1, "warnings": []}
    assert rest.ok("get", "agents/support/")["deployments"] == {"production": None, "test": 1}


def test_posting_a_taken_slug_overwrites_nothing(rest, deploy):
    deploy(prompt="First.")
    assert rest.refused(400, "post", "agents/", {"name": "Support"}) == 'slug: "support" is taken by another agent'


def test_patch_merges_into_the_draft_and_leaves_the_live_version(rest, deploy, connection):
    deploy(prompt="Old.", intro="Hi", model={"name": "m", "temperature": 0.5})
    rest.ok("patch", "agents/support/", {"prompt": "New.", "intro": None, "model": {"timeoutMs": 500}})
    assert exported(rest)["prompt"] == "Old."
    rest.ok("post", "agents/support/deploy/")
    model = {"name": "m", "temperature": 0.5, "timeout_ms": 500}
    assert exported(rest) == {"name": "Support", "slug": "support", "prompt": "New.", "model": model}


def test_renaming_keeps_the_slug_and_the_packages(rest):
    before = rest.ok("post", "agents/", GREETER)
    assert rest.ok("patch", "agents/greeter/", {"name": "Host"}) == before | {"name": "Host"}
    assert rest.ok("put", "agents/greeter/", GREETER | {"name": "Porter"}) == before | {"name": "Porter"}


def test_short_form_keys_never_replace_spelt_out_steps(rest):
    rest.ok("post", "agents/", GREETER)
    assert "Change its steps" in rest.refused(409, "patch", "agents/greeter/", {"prompt": "Hi"})
    assert "beside" in rest.refused(400, "patch", "agents/greeter/", {"prompt": "Hi", "packages": []})
    assert Step.objects.count() == 1


def test_the_export_after_a_new_slug_names_the_same_agent(rest, deploy):
    deploy()
    rest.ok("patch", "agents/support/", {"slug": "help"})
    assert exported(rest, "help")["slug"] == "help"


def test_an_earlier_version_can_be_deployed_again(rest, deploy):
    deploy(prompt="One.")
    deploy(prompt="Two.")
    assert rest.ok("post", "agents/support/deploy/", {"version": 1})["version"] == 1
    assert exported(rest)["prompt"] == "One."
    assert rest.refused(400, "post", "agents/support/deploy/", {"version": 7}) == 'version: "Support" has no version 7'
    assert "not deployed to test" in rest.refused(404, "get", "agents/support/export/?environment=test")


def test_a_draft_that_cannot_work_fails_its_job_and_deploys_nothing(rest):
    rest.ok("post", "agents/", {"name": "Support", "model": {"connection": "gone"}})
    assert 'no connection "gone"' in rest.refused(400, "post", "agents/support/deploy/")
    [job] = rest.ok("get", "jobs/?agent=support")["results"]
    assert (job["status"], job["version"]) == ("failed", None)
    assert not {"spec", "connection", "caller"} & job.keys()
    assert rest.ok("get", "deployments/")["count"] == 0


def test_a_deployment_is_made_by_the_pipeline_and_deleted_to_undeploy(rest, deploy):
    deploy("Other")
    rest.ok("post", "agents/", GREETER)
    made = rest.ok("post", "deployments/", {"agent": "greeter", "environment": "test"})
    assert (made["agent"], made["environment"], made["version"]) == ("greeter", "test", 1)
    [version] = rest.ok("get", "versions/?agent=greeter")["results"]
    assert rest.ok("get", f"versions/{version['id']}/")["spec"]["name"] == "Greeter"
    rest.ok("delete", f"deployments/{made['id']}/")
    assert rest.ok("get", "agents/greeter/")["deployments"]["test"] is None


def test_a_duplicate_is_undeployed_and_shares_no_rows(rest, deploy):
    deploy(prompt="Help.")
    copy = rest.ok("post", "agents/support/duplicate/")
    assert (copy["slug"], copy["deployments"]["production"]) == ("support-copy", None)
    rest.ok("delete", "agents/support/")
    assert exported(rest, "support-copy")["prompt"] == "Help."


def test_an_archived_agent_is_out_of_service_until_restored(rest, deploy):
    deploy()
    assert "archive and restore" in rest.refused(400, "patch", "agents/support/", {"archived": True})
    archived = rest.ok("post", "agents/support/archive/")
    assert (archived["archived"], archived["deployments"]["production"]) == (True, None)
    assert "archived" in rest.refused(400, "post", "agents/support/deploy/")
    assert rest.ok("post", "agents/support/restore/")["archived"] is False
    rest.ok("post", "agents/support/deploy/")


def test_an_agent_with_conversations_cannot_be_deleted(rest, deploy, workspace):
    agent = deploy()
    Conversation.objects.create(id="c", workspace=workspace, agent=agent)
    assert "Archive it" in rest.refused(409, "delete", "agents/support/")
    assert agent.deployments.exists()


@pytest.mark.parametrize("content_type", ["application/yaml", "application/x-www-form-urlencoded", "text/plain"])
def test_apply_takes_yaml_and_makes_no_version_for_an_unchanged_file(rest, connection, content_type):
    for _ in range(2):
        response = rest.post("apply/?environment=test", "name: Support\nprompt: Help.\n", content_type=content_type)
        assert response.json() == {"slug": "support", "version": 1, "warnings": []}
    assert rest.ok("get", "agents/support/")["deployments"] == {"production": None, "test": 1}


def test_apply_refuses_a_bad_file_or_query_and_changes_nothing(rest):
    assert 'Did you mean "prompt"?' in rest.refused(400, "post", "apply/", {"name": "A", "promt": "x"})
    assert rest.refused(400, "post", "apply/?env=test", {"name": "A"}).startswith("env: unknown key")
    assert rest.refused(400, "post", "apply/", "", content_type="application/yaml") == "name: is required"
    assert not Agent.objects.filter(shipped=False).exists()
