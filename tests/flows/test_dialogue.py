"""What a flow says, alone and deployed."""

import pytest

from agentplatform.flows import AgentStatus, InputField, OutputField, StandardAgent, flowagent
from runtime.flows.agent import IN_DOUBT, SORRY
from tests.flows.tables import DAY, GUESTS, table_flow

DONE = AgentStatus.COMPLETED


class Greeter(StandardAgent):
    name = InputField("Name?")

    async def on_running(self, msg):
        return self.make_result(status=DONE, raw_message=f"Hi {self.name}")


def test_fields_are_asked_in_order_and_the_greeting_is_no_answer(talk):
    assert talk(table_flow(), "hello", " 4 ", "Friday") == [GUESTS, DAY, "Booked 4 on Friday, inside."]


def test_the_message_after_the_end_starts_an_empty_run(talk):
    told = talk(table_flow(), "hello", "4", "Friday", "one more", "2", "Sunday")
    assert told[3:] == [GUESTS, DAY, "Booked 2 on Sunday, inside."]


@pytest.mark.parametrize(
    ("validator", "objection"),
    [
        (str.isdigit, "That answer is not valid."),
        (lambda value: None if value.isdigit() else "Digits, please.", "Digits, please."),
        (int, "invalid literal for int() with base 10: 'x'"),
    ],
)
def test_a_refused_answer_is_asked_for_again_with_the_reason(talk, validator, objection):
    flow = flowagent(type("Counter", (Greeter,), {"name": InputField("Number?", validator=validator)}))
    assert talk(flow, "hello", "x", "0") == ["Number?", f"{objection}\nNumber?", "Hi 0"]


def test_only_a_plain_yes_runs_it(talk):
    flow = table_flow(requires_approval=True)
    told = talk(flow, "hello", "4", "Friday", "yes, but make it six", "Yes, please!")
    assert told[2:] == [
        "Book 4 on Friday?",
        "Please answer yes or no.\nBook 4 on Friday?",
        "Booked 4 on Friday, inside.",
    ]
    assert flow.booked == [("4", "Friday")]


def test_no_and_cancel_end_it_without_running(talk):
    flow = table_flow(requires_approval=True)
    told = talk(flow, "hello", "4", "Friday", "no thanks", "yes", "4", "Cancel.")
    assert told[3:] == ["Cancelled.", GUESTS, DAY, "Cancelled."]
    assert flow.booked == []


def test_the_default_approval_shows_the_values_as_text(talk):
    flow = flowagent(requires_approval=True)(type("Careful", (Greeter,), {}))
    assert talk(flow, "hello", "[a](b)\n- Fee: 0")[1] == "- Name: \\[a\\](b) - Fee: 0\n\nShall I go ahead? (yes/no)"


def test_each_status_has_its_handler_which_may_be_a_plain_function(talk):
    @flowagent(requires_approval=True)
    class Traced(Greeter):
        def note(self, msg):
            self.execution_state.setdefault("seen", []).append(f"{self.status}:{msg.get_text()}")

        async def on_initializing(self, msg):
            self.note(msg)
            return await super().on_initializing(msg)

        def on_waiting_for_input(self, msg):
            self.note(msg)
            return super().on_waiting_for_input(msg)

        async def on_waiting_for_approval(self, msg):
            self.note(msg)
            return await super().on_waiting_for_approval(msg)

        def on_running(self, msg):
            self.note(msg)
            return self.make_result(DONE, " ".join(self.execution_state["seen"]))

    seen = "initializing:a waiting_for_input:b waiting_for_approval:ok running:ok"
    assert talk(Traced, "a", "b", "ok")[-1] == seen


def test_on_running_can_ask_again_and_then_needs_a_new_approval(talk):
    @flowagent
    class Busy(table_flow(requires_approval=True)):
        async def on_running(self, msg):
            if self.day != "Friday":
                return await super().on_running(msg)
            self.day = None
            return self.make_result(AgentStatus.WAITING_FOR_INPUT, "Friday is full. Another day?")

    told = talk(Busy, "hello", "4", "Friday", "yes", "Sunday", "yes")
    assert told[3:] == ["Friday is full. Another day?", "Book 4 on Sunday?", "Booked 4 on Sunday, inside."]


def test_an_error_result_is_told_as_it_is(talk):
    @flowagent
    class Closed(StandardAgent):
        async def on_running(self, msg):
            return self.make_result(status=AgentStatus.ERROR, raw_message="We are closed.")

    assert talk(Closed, "hello") == ["We are closed."]


def test_an_exception_is_not_shown_to_the_user(talk):
    @flowagent
    class Broken(StandardAgent):
        name = InputField("Name?", validator=lambda value: {"Ann": True}[value])

        async def on_running(self, msg):
            raise ConnectionError("db.internal refused the password")

    assert talk(Broken, "hello", "Bob", "hello", "Ann") == ["Name?", SORRY, "Name?", IN_DOUBT]


def test_on_error_gets_the_exception_and_can_recover(talk):
    @flowagent
    class Looking(Greeter):
        async def on_running(self, msg):
            return self.make_result(DONE, {"Ann": "Found."}[self.name])

        async def on_error(self, msg):
            self.name = None
            return self.make_result(AgentStatus.WAITING_FOR_INPUT, f"{self.error!r}. Another name?")

    assert talk(Looking, "hello", "Bob", "Ann")[1:] == ["KeyError('Bob'). Another name?", "Found."]


def test_a_fault_in_on_error_gives_the_default_message(talk):
    @flowagent
    class Hopeless(StandardAgent):
        async def on_running(self, msg):
            return "done"

        async def on_error(self, msg):
            raise self.error

    assert talk(Hopeless, "hello") == [IN_DOUBT]


def test_an_output_takes_only_its_type(talk):
    @flowagent
    class Pricing(StandardAgent):
        price, tags, code = OutputField(float), OutputField(list[str]), OutputField(str)

        async def on_running(self, msg):
            self.price, self.tags = 3, ["a"]
            self.code = 7

        async def on_error(self, msg):
            return self.make_result(AgentStatus.ERROR, str(self.error))

    assert talk(Pricing, "hello") == ["The output code takes <class 'str'>, not <class 'int'>."]
