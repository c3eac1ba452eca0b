"""Rules, prompt templates and flows share what is remembered of a user."""

import pytest

from agentplatform.flows import AgentStatus, StandardAgent, flowagent
from builder.caller import Caller
from builder.flows import FLOWS
from builder.models import ApiKey
from runtime.models import Remembered
from tests.engine.steps import HEARD, START, assign, output, outputs, properties, rule, rules
from tests.support.clients import Api

KEEP_CITY = [HEARD, properties(assign("city", from_path="memory.current.input", scope="long_term"))]
RECALL = [{"steps": [*KEEP_CITY, outputs(output(START, "[{{ properties.city }}]"))]}]


@pytest.fixture
def diary():
    @flowagent
    class Diary(StandardAgent):
        async def on_running(self, msg):
            known = dict(self.memory)
            if msg.content == "forget":
                del self.memory["notes"]
            else:
                self.memory.setdefault("notes", []).append(msg.content)
            return self.make_result(AgentStatus.COMPLETED, f"{known.get('city')} {self.memory.get('notes')}")

    yield
    del FLOWS["Diary"]


def test_a_value_belongs_to_one_workspace_agent_environment_and_user(api, deploy, elsewhere, server):
    deploy(packages=RECALL), deploy(packages=RECALL, environment="test"), deploy("Sales", packages=RECALL)
    deploy(packages=RECALL, caller=Caller.terminal(elsewhere.pk))
    api.start("support", user="ann").say("Graz")
    with Api(server, ApiKey(workspace=elsewhere).issue()) as theirs:
        strangers = [
            theirs.start("support", user="ann"),
            api.start("sales", user="ann"),
            api.start("support", user="ann", environment="test"),
            api.start("support", user="Ann"),
            api.start("support"),
        ]
    assert [chat.opening["text"] for chat in strangers] == ["[]"] * 5
    assert api.start("support", user="ann").opening["text"] == "[Graz]"


def test_an_api_key_cannot_read_a_visitors_values_by_naming_them(api, deploy):
    agent = deploy(packages=RECALL)
    Remembered.objects.create(agent=agent, environment="production", channel="visitor", user="v1", name="city", value=1)
    assert api.start("support", user="v1").opening["text"] == "[]"


def test_a_rule_tests_it_even_in_a_version_that_sets_nothing(api, deploy):
    deploy(packages=RECALL)
    api.start("support", user="ann").say("Graz")
    is_local = {"type": "dynamicvaluematcher", "value_path": "properties.city", "equals": "Graz"}
    deploy(packages=[{"steps": [rules(rule("local", is_local)), outputs(output("local", "Servus!"))]}])
    assert [api.start("support", user=user).say("hello")["text"] for user in ("ann", "bob")] == ["Servus!", ""]


def test_a_prompt_template_shows_it_as_text(api, deploy, model, connection):
    deploy(packages=RECALL)
    api.start("support", user="ann").say("Graz {{ 1 | plus: 1 }}")
    deploy(prompt_template="City: {{ properties.city | default: 'unknown' }}")
    api.start("support", user="ann").say("hello"), api.start("support", user="bob").say("hello")
    prompts = [request["messages"][0]["content"] for request in model.requests()]
    assert prompts == ["City: Graz {{ 1 | plus: 1 }}", "City: unknown"]


def test_a_flow_reads_what_rules_kept_and_they_read_what_it_kept(api, deploy, diary):
    deploy(packages=RECALL)
    api.start("support", user="ann").say("Graz")
    deploy(
        packages=[{"steps": [{"type": "flow", "flow": "Diary"}, outputs(output(START, "{{ properties.notes[0] }}"))]}]
    )
    api.start("support", user="ann").say("tea")
    again = api.start("support", user="ann")
    assert (again.opening["text"], again.say("cake")["text"]) == ("tea", "Graz ['tea', 'cake']")
    assert api.start("support", user="bob").say("soup")["text"] == "None ['soup']"

    assert again.say("forget")["text"] == "Graz None"
    assert list(Remembered.objects.filter(user="ann").values_list("name", flat=True)) == ["city"]


def test_without_a_user_a_flow_remembers_for_the_conversation(api, deploy, diary):
    deploy(flow="Diary")
    assert api.start("support").say("tea", "cake")["text"] == "None ['tea', 'cake']"
    assert api.start("support").say("tea", "forget", "soup")["text"] == "None ['soup']"
    assert not Remembered.objects.exists()
