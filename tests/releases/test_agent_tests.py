import json
from datetime import timedelta

import pytest
from django.utils import timezone

from builder import pipeline, testing, workers
from builder.errors import Invalid, PlatformError
from builder.models import Agent, ApiKey, AuditEntry, Job
from runtime.models import Conversation, Spending
from tests.support.chat_page import call

SUM = call("calculator", expression="17*23") + "[[results]]"
ANY = {"type": "inputmatcher", "expressions": "*"}
WRONG = {"name": "Sums", "say": "[[say It is 390]]", "expect": {"contains": "391"}}

pytestmark = pytest.mark.usefixtures("server", "connection")


@pytest.fixture
def faults(api):
    """What the draft's one test finds."""

    def faults(test, **keys):
        assert api.post("/agents/", json={"name": "Support", "tests": [test], **keys}).status_code == 201
        [result] = api.post("/agents/support/evaluate/", json={}).json()["results"]
        return " ".join(result["faults"])

    return faults


@pytest.mark.parametrize(
    ("say", "expect", "fault"),
    [
        (SUM, {"contains": 391, "calls": "calculator", "actions": "send_message", "matches": r"\d{3}"}, ""),
        ("[[say Hello, World]]", "hello, world", ""),
        ("[[say Hello]]", {"contains": ["hello", "bye"]}, 'The answer "Hello" does not contain "bye".'),
        ("[[say Hello]]", {"not_contains": "HELL"}, 'contains "HELL"'),
        ("[[say Hello]]", {"matches": "^ello"}, 'does not match "^ello"'),
        ("[[say Hello]]", {"calls": ["calculator"]}, "calculator was not called"),
        (call("weather", city="Graz"), {"calls": ["weather"]}, "weather was called, but failed"),
        (SUM, {"not_calls": ["calculator"]}, "calculator was called"),
        ("[[say Hello]]", {"actions": ["greet"]}, "greet was not triggered"),
        ("[[say Hello]]", {"properties": {"city": "Graz"}}, "city is not set"),
        ("[[status 400]]", {}, "The turn failed."),
        ("Hello", {"judge": "[[say **PASS.** It is polite.]]"}, ""),
        ("Hello", {"judge": "[[say FAIL: it is rude.]]"}, 'unmet: "it is rude."'),
        ("Hello", {"judge": "[[say It does not pass.]]"}, "gave no verdict"),
    ],
)
def test_each_expectation_can_pass_and_fail(faults, say, expect, fault):
    found = faults({"say": say, "expect": expect}, tools=["calculator"])
    assert fault in found and bool(found) == bool(fault)


def test_a_script_keeps_its_history_and_properties_and_names_the_message_that_failed(faults, model):
    remember = {"type": "properties", "set": [{"actions": "*", "name": "said", "from_path": "memory.current.input"}]}
    rules = {"type": "rules", "groups": [{"rules": [{"name": "any", "actions": "send_message"}]}]}
    then = [{"say": "two", "expect": {"properties": {"said": "two"}}}, {"say": "three", "expect": "never"}]
    found = faults({"say": "one", "then": then}, packages=[{"steps": [rules, remember, {"type": "llm"}]}])
    assert found.startswith("Message 3: ")
    assert [each["content"] for each in model.requests()[-1]["messages"][::2]] == ["one", "two", "three"]


def test_side_effects_are_mocked_and_need_no_approval(faults, shop, model):
    say = call("refund", order="A1") + "[[results]]"
    test = {"say": say, "mocks": {"refund": {"paid": 5}}, "expect": {"calls": "refund", "contains": '"paid": 5'}}
    assert faults(test, tools=[shop.tool(approval="staff")]) == ""
    assert not shop.requests and not Conversation.objects.exists()
    assert Spending.objects.get(agent=0).tokens > 0


def test_a_version_that_fails_a_test_is_not_deployed(api, deploy):
    deploy(prompt="Old.")
    with pytest.raises(PlatformError, match=r'"Sums" failed\. The answer "It is 390" does not contain "391"'):
        deploy(prompt="New.", tests=[WRONG])
    assert api.start("support").say("hi")["version"] == 1
    assert "New." not in api.get("/agents/support/export/").text
    assert Agent.objects.get(slug="support").versions.count() == 1


def test_a_new_agent_that_fails_leaves_only_its_results(api, deploy):
    with pytest.raises(PlatformError):
        deploy(tests=[WRONG])
    assert not Agent.objects.filter(slug="support").exists()
    [result] = api.get(f"/jobs/{Job.objects.get().pk}/").json()["results"]
    assert [step["kind"] for step in result["turns"][1]["steps"]] == ["rule", "model", "text"]


def test_an_advisory_test_only_warns(api):
    outcome = api.post("/apply/", json={"name": "Support", "tests": [WRONG | {"advisory": True}]}).json()
    assert outcome["version"] == 1 and "advisory" in outcome["warnings"][0]
    assert api.post("/agents/support/evaluate/", json={"version": 1}).json()["passed"]


def test_only_an_owner_overrides_and_the_reason_is_recorded(workspace, client_at, operator):
    builder, file = (
        client_at(ApiKey(workspace=workspace, role="builder").issue()),
        {"name": "Support", "tests": [WRONG]},
    )
    assert builder.post("/apply/?override=urgent", json=file).status_code == 403
    assert builder.post("/apply/", json=file).json()["error"]["code"] == "deploy_failed"
    with pytest.raises(PlatformError, match="needs a reason"):
        pipeline.override(operator, Job.objects.get(), " ")
    assert pipeline.wait(pipeline.override(operator, Job.objects.get(), "The test is wrong")).version.number == 1
    assert AuditEntry.objects.filter(detail="The test is wrong").count() == 1


def test_an_unchanged_file_runs_no_tests_again(deploy, model):
    for _ in range(2):
        deploy(tests=[{"say": "[[say 391]]", "expect": "391"}])
    assert len(model.requests()) == 1


def test_what_was_tested_is_deployed_though_the_draft_changes_meanwhile(api, deploy, operator, monkeypatch):
    agent = deploy()
    api.patch("/agents/support/", json={"prompt": "Tested.", "tests": ["hi"]})
    monkeypatch.setattr(workers, "wake", lambda job_id: True)
    job = pipeline.deploy(operator, Agent.objects.get(pk=agent.pk), "production")
    api.patch("/agents/support/", json={"prompt": "Untested."})
    assert "Tested." in str(pipeline.wait(job, patience=0).version.data)


def test_tests_that_another_process_runs_are_left_to_it_until_it_falls_silent(operator, model, monkeypatch):
    monkeypatch.setattr(workers, "wake", lambda job_id: True)
    job = pipeline.apply(operator, {"name": "Support", "tests": ["hi"]})
    Job.objects.update(claimed_at=timezone.now())
    pipeline.run(job.pk)
    assert not model.requests()
    Job.objects.update(claimed_at=timezone.now() - testing.CLAIM - timedelta(seconds=1))
    assert pipeline.wait(job, patience=0).version and len(model.requests()) == 1


def test_a_misspelt_tool_gets_a_warning_and_a_misspelt_key_an_error(api, deploy):
    file = {"name": "A", "tools": ["calculator"], "tests": [{"say": "hi", "expect": {"not_calls": "calculater"}}]}
    assert 'Did you mean "calculator"?' in api.post("/apply/", json=file).json()["warnings"][0]
    with pytest.raises(Invalid, match=r"tests\[0\].expect.contain: unknown key"):
        deploy(tests=[{"say": "hi", "expect": {"contain": "x"}}])


def test_a_bad_answer_becomes_a_test(api, deploy):
    deploy()
    chat = api.start("support")
    chat.say("[[say Hi]]", "[[say Wrong]]")
    for _ in range(2):
        made = api.post(f"{chat.path}/turns/2/test/", json={})
    assert made.json()["then"] == [{"say": "[[say Wrong]]", "expect": {"not_contains": ["Wrong"]}}]
    run = api.post("/agents/support/evaluate/", json={}).json()
    assert not run["passed"] and len(run["results"]) == 1


def test_the_commands_evaluate_promote_and_roll_back(command, connection):
    command("apply", "-", stdin=json.dumps({"name": "Support", "tests": [{"say": "[[say 391]]", "expect": 391}]}))
    assert "1 of 1 tests passed" in command("evaluate", "support").out
    bad = json.dumps({"name": "Support", "tests": [WRONG]})
    assert '"Sums" failed' in command("apply", "-", "--env=test", stdin=bad, fails=True).error
    command("apply", "-", "--env=test", "--override=to look at it", stdin=bad)
    assert "Version 2" in command("promote", "support", "--override=urgent").out
    assert "FAIL  Sums" in command("evaluate", "support", fails=True).out
    assert "Version 1" in command("rollback", "support").out


def test_an_agent_with_no_tests_passes(api, deploy):
    deploy()
    assert api.post("/agents/support/evaluate/", json={}).json()["passed"]


@pytest.mark.parametrize(("keys", "requests"), [({"method": "POST"}, 0), ({"read_only": False}, 0), ({}, 1)])
def test_an_http_step_sends_only_its_reads(faults, model, keys, requests):
    call = {"name": "look", "actions": "go", "method": "GET", "url": f"{model.origin}/hook/look", **keys}
    rules = {"type": "rules", "groups": [{"rules": [{"name": "any", "actions": "go", "conditions": [ANY]}]}]}
    faults({"say": "hi"}, packages=[{"steps": [rules, {"type": "http", "calls": [call]}]}])
    assert len(model.http.get("/_log").json()) == requests


def test_what_was_said_to_and_by_staff_stays_out_of_a_test(api, deploy):
    deploy()
    (chat := api.start("support")).say("one")
    api.post(f"{chat.path}/staff-messages/", json={"text": "Hello"})
    chat.say("to staff")
    api.post(f"{chat.path}/hand-back/")
    made = api.post(f"{chat.path}/turns/{chat.say('two')['number']}/test/", json={}).json()
    assert [made["say"], *(each["say"] for each in made["then"])] == ["one", "two"]
