"""A flow in a script or a test, with no server."""

import asyncio
import json
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agentplatform.flows import AgentStatus, InputField, Message, StandardAgent, flowagent
from tests.flows.tables import DAY, GUESTS, table_flow


def say(agent, *texts):
    return [asyncio.run(agent.reply(text)) for text in texts][-1]


def test_importing_it_loads_no_framework():
    script = "import sys, agentplatform.flows; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert "runtime.flows.agent" in loaded
    assert not {"django", "celery", "pydantic", "langchain_core"} & set(loaded)


def test_a_result_has_the_status_the_fields_and_the_outputs():
    agent = table_flow()()
    asked = say(agent, Message("hello"), "4")
    assert (asked.status, asked.missing_field, asked.data) == ("waiting_for_input", "day", {"guests": "4"})
    done = say(agent, "Friday")
    assert (done.status, done.outputs, agent.code) == (AgentStatus.COMPLETED, {"code": "T-1"}, "T-1")


def test_a_checkpoint_goes_on_for_its_own_tenant_only():
    flow = table_flow()
    first, again, other = flow(tenant_id="a"), flow(tenant_id="a"), flow(tenant_id="b")
    say(first, "hello", "4")
    checkpoint = json.loads(json.dumps(first.checkpoint()))
    again.restore(checkpoint)
    with pytest.raises(ValueError, match="another tenant"):
        other.restore(checkpoint)
    assert say(again, "Friday").raw_message == "Booked 4 on Friday, inside."
    assert say(other, "Friday").raw_message == GUESTS


def test_memory_is_shared_by_one_tenants_runs_of_one_flow():
    flow = table_flow()
    flow(tenant_id="a").memory["dish"] = flow().memory["dish"] = "soup"
    assert flow(tenant_id="a").memory == {"dish": "soup"}
    assert flow(tenant_id="b").memory == flow().memory == table_flow()(tenant_id="a").memory == {}
    with pytest.raises(ValueError, match="1 to 200"):
        flow().memory["n" * 201] = 1


def test_a_second_yes_at_the_same_time_or_after_a_timeout_runs_nothing():
    @flowagent
    class Slow(table_flow(requires_approval=True)):
        async def on_running(self, msg):
            result = await super().on_running(msg)
            self.status = AgentStatus.RUNNING
            await asyncio.sleep(0.02)
            return result

    async def impatient(first, second):
        await asyncio.gather(first.reply("yes"), first.reply("yes"))
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(second.reply("yes"), 0.015)
        await second.reply("yes")

    first, second = Slow(), Slow()
    say(first, "hello", "4", "Friday"), say(second, "hello", "2", "Sunday")
    asyncio.run(impatient(first, second))
    assert Slow.booked.count(("4", "Friday")) == 1 >= Slow.booked.count(("2", "Sunday"))


def test_a_class_that_cannot_work_is_refused_where_it_is_defined():
    with pytest.raises(TypeError, match=r'on_runing\. Did you mean "on_running"'):
        flowagent(type("Misspelt", (StandardAgent,), {"on_runing": lambda self, msg: None}))
    with pytest.raises(TypeError, match="subclass of StandardAgent"):
        flowagent(dict)
    with pytest.raises(TypeError, match='cannot have a field called "status"'):
        flowagent(type("Clash", (table_flow(),), {"status": InputField("Status?")}))


@pytest.mark.parametrize(
    ("decision", "texts"),
    [
        (True, ["yes", "Y", " YES!! ", "ok, go ahead.", "Yes please", "please do it", "sure, thank you"]),
        (False, ["no", "No, thanks.", "cancel", "don\N{RIGHT SINGLE QUOTATION MARK}t do it", "please stop"]),
        (None, ["", "please", "ok?", "yes no", "not ok", "no problem", "yesterday", "no, six", "yes if it's free"]),
    ],
)
def test_what_counts_as_yes_and_no(decision, texts):
    assert {text: StandardAgent().parse_approval(text) for text in texts} == dict.fromkeys(texts, decision)


JSON = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(["guests", "day", "code", "status"]), inner),
    max_leaves=6,
)


@given(st.text() | JSON.map(json.dumps))
def test_whatever_a_model_answers_only_valid_text_gets_into_fields_and_nothing_runs(answer):
    flow = table_flow(requires_approval=True)
    result = say(flow(ask_model=lambda instructions, text: answer), "hello", "there")
    assert result.status in ("waiting_for_input", "waiting_for_approval") and not flow.booked
    assert all(isinstance(value, str) and value for value in result.data.values())
    assert result.data.keys() <= {"guests", "day"} and int(result.data.get("guests", 1)) in range(1, 9)


def test_a_models_json_is_found_within_its_chatter():
    async def model(instructions, text):
        return 'Sure!\n```json\n{"guests": 4, "day": null}\n```\nAnything {else}?'

    assert say(table_flow()(ask_model=model), "four of us").raw_message == DAY
