"""What the server adds to a flow: checkpoints, a model, and its place among other steps."""

import json
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from agentplatform.flows import AgentStatus, InputField, StandardAgent, flowagent
from builder import releasing
from builder.caller import Caller
from builder.errors import Invalid
from builder.flows import FLOWS
from builder.models import ApiKey
from runtime.turns.programs import program_of
from tests.engine.steps import output, outputs, parser, rule, rules, says
from tests.flows.tables import DAY, GUESTS, table_flow
from tests.support.clients import Api


def meaning(text, **values):
    """A message in which the scripted model finds these values."""
    return f"{text} [[say {json.dumps(values)}]]"


def test_a_turn_names_the_field_offers_yes_and_no_and_ends_with_the_outputs(chat_with, model, connection):
    chat = chat_with(table_flow(requires_approval=True), intro="Welcome!")
    assert (chat.opening["text"], chat.say("hello")["ask"]) == ("Welcome!", {"name": "guests", "kind": "text"})
    question = chat.say("4", "Friday")
    assert (question["status"], question["ask"], question["approvals"]) == ("completed", None, [])
    assert [reply["label"] for reply in question["quick_replies"]] == ["Yes", "No"]
    assert chat.say("Yes")["outputs"] == chat.properties == {"code": "T-1"}
    assert chat.say("hello", "cancel")["outputs"] == chat.properties == {}
    assert model.requests() == []


def test_each_conversation_has_its_own_checkpoint(chat_with, api):
    first = chat_with(table_flow(), user="ann")
    second = api.start("support", user="ann")
    first.say("hello", "4"), second.say("hello", "2")
    assert first.say("Friday")["text"] == "Booked 4 on Friday, inside."
    assert second.say("Sunday")["text"] == "Booked 2 on Sunday, inside."


def test_the_tenant_is_one_user_of_one_workspace(chat_with, api, deploy, elsewhere, server):
    @flowagent
    class Tenant(StandardAgent):
        async def on_running(self, msg):
            return self.make_result(AgentStatus.COMPLETED, self.tenant_id)

    ann = chat_with(Tenant, user="ann").say("hello")["text"]
    deploy(flow="Tenant", caller=Caller.terminal(elsewhere.pk))
    with Api(server, ApiKey(workspace=elsewhere).issue()) as theirs:
        others = [api.start("support", user="bob"), api.start("support"), api.start("support")]
        tenants = {chat.say("hello")["text"] for chat in [*others, theirs.start("support", user="ann")]}
    assert len(tenants - {ann}) == 4
    assert api.start("support", user="ann").say("hello")["text"] == ann


def test_a_model_fills_several_fields_at_once_and_corrects_one(chat_with, model, connection):
    flow = table_flow(requires_approval=True)
    chat = chat_with(flow, model={})
    first = chat.say(meaning("four of us on Friday, outside", guests=4, day="Friday", area="outside"))
    assert (first["text"], first["usage"]["total"] > 0) == ("Book 4 on Friday?", True)
    assert chat.say(meaning("yes, but make it six", guests="6"))["text"] == "Book 6 on Friday?"
    assert chat.say(meaning("make it fifty", guests=50))["text"] == f"We seat 1 to 8.\n{GUESTS}"
    assert chat.say(meaning("five then", guests=5), "yes")["text"] == "Booked 5 on Friday, outside."
    prompts = [request["messages"][0]["content"] for request in model.requests()]
    assert len(prompts) == 4 and "The size of the party" in prompts[0] and '"value": "Friday"' in prompts[1]


def test_a_model_that_finds_nothing_asks_again_and_one_that_rambles_is_passed_over(chat_with, connection):
    chat = chat_with(table_flow(), model={})
    assert chat.say("hello")["text"] == GUESTS
    assert chat.say(meaning("why do you ask?"))["text"] == GUESTS
    assert chat.say("4")["text"] == DAY


def test_a_model_that_is_down_fails_the_turn_and_the_question_stands(chat_with, connection):
    chat = chat_with(table_flow(), model={})
    chat.say(meaning("four", guests=4))
    failed = chat.send("Friday [[status 400]]")
    assert (failed.status_code, failed.json()["ask"]["name"]) == (502, "day")
    assert chat.say("Friday", retry=True)["text"] == "Booked 4 on Friday, inside."


def test_a_retry_answers_the_same_question_again(chat_with):
    chat = chat_with(table_flow())
    chat.say("hello", "4")
    assert chat.say("4", "5", retry=True)["text"] == DAY
    assert chat.say("Friday")["text"] == "Booked 5 on Friday, inside."


def test_a_flow_in_mid_course_ends_on_its_version(chat_with, deploy):
    chat = chat_with(table_flow())
    chat.say("hello", "4")
    deploy(flow="Table", intro="New!")
    done = chat.say("Friday")
    assert (done["version"], done["text"], chat.say("hello")["version"]) == (1, "Booked 4 on Friday, inside.", 2)


def test_rules_start_flows_one_at_a_time_and_outputs_follow_their_end(api, deploy):
    table_flow()
    flowagent(type("Complaint", (StandardAgent,), {"matter": InputField("What happened?")}))
    steps = [
        parser({"book": "book", "complain": "complain"}),
        rules(rule("book", says("book")), rule("complain", says("complain"))),
        {"type": "flow", "flow": "Complaint", "actions": ["complain"]},
        {"type": "flow", "flow": "Table", "actions": ["book"]},
        outputs(output("flow_completed", "Code {{ properties.code }}")),
    ]
    deploy(packages=[{"steps": steps}])
    chat = api.start("support")
    told = [chat.say(text)["text"] for text in ("hello", "book", "4", "complain", "complain")]
    assert told == ["", GUESTS, DAY, "Booked 4 on complain, inside.\n\nCode T-1", "What happened?"]


def test_a_conversation_outlives_the_renaming_of_its_flow(chat_with, deploy, operator):
    old, new = (flowagent(type(name, (StandardAgent,), {"a": InputField(f"{name}?")})) for name in ("Old", "New"))
    (chat := chat_with(old)).say("hello")
    del FLOWS["Old"]
    program_of.cache_clear()
    assert chat.send("hello").json()["error"]["code"] == "plugin_missing"
    assert "flow: Old" in chat.api.get("/agents/support/export/").text
    assert chat.api.get("/flows/").json()["results"][0]["flow"] == "Old"
    agent = deploy(flow=new.__name__)
    assert chat.say("hello")["text"] == "New?"
    with pytest.raises(Invalid, match='no flow "Old"'):
        releasing.roll_back(operator, agent)


def test_a_flow_that_exits_fails_only_its_turn(chat_with):
    flow = flowagent(type("Quitting", (StandardAgent,), {"name": InputField("Name?", validator=sys.exit)}))
    chat = chat_with(flow)
    chat.say("hello")
    assert chat.send("Ann").json()["error"]["code"] == "internal_error"
    assert chat.say("cancel")["text"] == "Cancelled."


def test_a_coroutine_that_blocks_stalls_no_other_chat_and_still_times_out(chat_with, api):
    released = threading.Event()

    @flowagent(timeout_ms=100)
    class Stuck(StandardAgent):
        name = InputField("Name?")

        async def on_running(self, msg):
            released.wait(20)

    chat = chat_with(Stuck)
    chat.say("hello")
    assert "check whether it went through" in chat.say("Ann")["text"]
    assert api.start("support").say("hello")["text"] == "Name?"
    released.set()


def test_a_blocking_handler_or_validator_stalls_no_other_chat(chat_with, api):
    together = threading.Barrier(3, timeout=20)

    @flowagent
    class Blocking(StandardAgent):
        name = InputField("Name?", validator=lambda value: value != "wait" or together.wait())

        def on_running(self, msg):
            if self.name != "wait":
                together.wait()
            return self.make_result(AgentStatus.COMPLETED, "Done.")

    chats = [chat_with(Blocking), api.start("support"), api.start("support")]
    with ThreadPoolExecutor() as pool:
        turns = pool.map(lambda chat, name: chat.say("hello", name), chats, ["wait", "Ann", "Bob"])
    assert [turn["text"] for turn in turns] == ["Done."] * 3
