"""The examples of the SDK guide, as they are written there but for the import."""

import asyncio
import re
import textwrap
from pathlib import Path

import pytest

GUIDE = Path(__file__).parents[3] / "shared/seeds/flow-sdk.txt"
IMPORT = "from agentplatform.flows import *\n"
pytestmark = pytest.mark.skipif(not GUIDE.exists(), reason="the SDK guide is not beside the checkout")


def code_of(heading, following):
    found = re.search(rf"^{heading}\n(.*?)^{following}", GUIDE.read_text(), re.DOTALL | re.MULTILINE)
    return found[1].replace("from flowagents import", "from agentplatform.flows import")


def run(code, **names):
    names["__name__"] = "guide"
    exec(code, names)
    return names


def basic_agent():
    return run(code_of("Basic Agent", "InputField Options"))["BookingAgent"]


def test_basic_agent(talk):
    told = talk(basic_agent(), "hello", "4", "Friday")
    assert told == ["How many guests?", "What date?", "Booked for 4 on Friday!"]


def test_input_field_options(talk):
    field = code_of("InputField Options", "Validation").strip()
    code = f"{IMPORT}@flowagent\nclass Options(Base):\n    guests = {field}"
    flow = run(code, Base=basic_agent(), my_validator=str.isdigit)["Options"]
    assert talk(flow, "hello", "x", "4", "Friday") == [
        "Question to ask",
        "That answer is not valid.\nQuestion to ask",
        "What date?",
        "Booked for 4 on Friday!",
    ]


def test_validation(talk):
    flow = run(IMPORT + code_of("Validation", "State Handlers"))["BookingAgent"]
    assert talk(flow, "hello", "many", "21", "4") == [
        "How many guests?",
        "Please enter a number\nHow many guests?",
        "1-20 guests only\nHow many guests?",
        "Thank you, that is all I need.",
    ]


def test_state_handlers(talk):
    flow = run(IMPORT + code_of("Override to customize behavior at each state:", "Most handlers"))["MyAgent"]
    assert talk(flow, "hello", "Ann") == ["Name?", "Hello, Ann!"]


def test_approval_flow(talk):
    flow = run(IMPORT + code_of("Approval Flow", "Output Fields"))["DeleteAgent"]
    assert talk(flow, "hello", "notes", "no", "hello", "logs", "yes") == [
        *("What to delete?", "Delete 'notes'? (yes/no)", "Cancelled."),
        *("What to delete?", "Delete 'logs'? (yes/no)", "Deleted logs!"),
    ]


def test_output_fields(talk):
    flow = run(code_of("Output Fields", "Multi-tenant"))["BookingAgent"]
    assert talk(flow, "hello", "4") == ["How many?", "Booked! ID: BK-12345"]


def test_multi_tenant():
    flow = basic_agent()
    ours, theirs = run(code_of("Multi-tenant", "Data"), BookingAgent=flow)["agent"], flow(tenant_id="company_b")
    messages = [(ours, "hello"), (theirs, "hello"), (ours, "4"), (theirs, "2"), (ours, "Friday"), (theirs, "Sunday")]
    told = [asyncio.run(agent.reply(text)).raw_message for agent, text in messages]
    assert told[-2:] == ["Booked for 4 on Friday!", "Booked for 2 on Sunday!"]


@pytest.mark.parametrize(("body", "told"), [("return 42", "Done: 42"), ("raise OSError('full')", "Failed: full")])
def test_error_handling(talk, body, told):
    handler = textwrap.indent(code_of("Error Handling", "Best Practices"), "    ")
    code = f"{IMPORT}@flowagent\nclass Careful(StandardAgent):\n    async def do_something(self): {body}\n{handler}"
    assert talk(run(code)["Careful"], "hello") == [told]
