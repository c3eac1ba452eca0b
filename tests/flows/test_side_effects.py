"""`on_running` runs at most once."""

import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from agentplatform.flows import AgentStatus, flowagent
from agentplatform.tools import ToolException, current
from builder import crypto
from builder.models import Secret
from runtime.engine.records import HIDDEN
from runtime.flows.agent import IN_DOUBT, SORRY
from runtime.models import SideEffect, Turn
from tests.flows.tables import GUESTS, table_flow
from tests.support.clients import Api
from tests.support.servers import eventually

ANSWERS = ("hello", "4", "Friday")


def test_it_is_recorded_with_its_fields_also_when_a_handler_calls_it_directly(chat_with):
    @flowagent
    class Eager(table_flow(requires_approval=True)):
        async def on_waiting_for_approval(self, msg):
            return await self.on_running(msg)

    chat_with(Eager).say(*ANSWERS, "whatever")
    assert list(SideEffect.objects.values_list("tool", "arguments", "status", "result")) == [
        ("Eager", {"guests": "4", "day": "Friday"}, "done", "Booked 4 on Friday, inside.")
    ]


@pytest.mark.parametrize(
    ("error", "told", "status", "runs"),
    [(OSError, IN_DOUBT, "unknown", 1), (ToolException, SORRY, "failed", 2)],
    ids=["crash", "refusal"],
)
def test_after_an_exception_it_runs_again_only_if_nothing_happened(chat_with, error, told, status, runs):
    @flowagent
    class Failing(table_flow()):
        async def on_running(self, msg):
            await super().on_running(msg)
            raise error("the till is off")

    chat = chat_with(Failing)
    assert chat.say(*ANSWERS)["text"] == told
    chat.say(*ANSWERS)
    assert [effect.status for effect in SideEffect.objects.all()] == [status] * runs == [status] * len(Failing.booked)
    assert "the till is off" in str(Turn.objects.get(number=3).trace_entries) and "the till" not in str(chat.turns())


def test_one_that_takes_too_long_has_an_unknown_outcome(chat_with):
    @flowagent(timeout_ms=20)
    class Stuck(table_flow()):
        async def on_running(self, msg):
            await asyncio.Event().wait()

    assert chat_with(Stuck).say(*ANSWERS)["text"] == IN_DOUBT
    effect = SideEffect.objects.get()
    assert effect.status == "unknown" and "within 0.02 s" in effect.result


def test_it_does_not_run_once_the_live_version_has_dropped_the_flow(chat_with, deploy):
    flow = table_flow(requires_approval=True)
    chat = chat_with(flow)
    chat.say(*ANSWERS)
    deploy(packages=[])
    assert (chat.say("yes")["actions"], flow.booked) == (["flow_error"], [])


def test_neither_a_retry_nor_a_stop_lets_a_second_yes_run_it(chat_with):
    entered, release = threading.Event(), threading.Event()

    @flowagent
    class Held(table_flow(requires_approval=True)):
        def on_running(self, msg):
            entered.set(), release.wait(20)
            return super().on_running(msg)

        async def on_waiting_for_approval(self, msg):
            result = await super().on_waiting_for_approval(msg)
            await asyncio.sleep(20)  # Where the stop takes hold.
            return result

    chat = chat_with(Held)
    chat.say(*ANSWERS)
    with ThreadPoolExecutor() as pool:
        running = pool.submit(chat.send, "yes")
        assert entered.wait(20) and chat.api.post(f"{chat.path}/stop/").is_success
        release.set()
    assert running.result().json()["status"] == "cancelled"
    assert chat.send("yes", retry=True).status_code == 409
    assert (chat.say("yes")["text"], len(Held.booked)) == (GUESTS, 1)


def test_it_has_a_tools_context_and_cannot_give_a_secret_away(chat_with, workspace, caplog):
    Secret.objects.create(workspace=workspace, name="till", sealed_value=crypto.seal("s3cr3t-value"))

    @flowagent
    class Paying(table_flow()):
        async def on_running(self, msg):
            context = current()
            told = f"{context.user} {context.idempotency_key} {await context.secret('till')}"
            if self.day == "Sunday":
                raise OSError(told)
            return self.make_result(AgentStatus.COMPLETED, told)

    told = chat_with(Paying, user="ann").say(*ANSWERS)["text"]
    effect = SideEffect.objects.get()
    assert told == effect.result == f"ann {effect.idempotency_key} {HIDDEN}"
    chat_with(Paying).say("hello", "4", "Sunday")
    assert "OSError" in caplog.text and "s3cr3t" not in caplog.text + str(list(Turn.objects.values()))


PLUGIN = """
import asyncio
from pathlib import Path
from agentplatform.flows import *

SEATS = Path(__file__).with_name("seats")

@flowagent
class Seat(StandardAgent):
    seat = InputField("Seat?", validator=lambda seat: seat not in SEATS.read_text().split())
    code = OutputField(str)

    async def on_running(self, msg):
        with SEATS.open("a") as seats:
            print(self.seat, file=seats)
        self.code = self.memory["seat"] = self.seat
        if self.seat == "during":
            await asyncio.Event().wait()
        return self.make_result(AgentStatus.COMPLETED, f"You have {self.seat}.")

    async def on_waiting_for_input(self, msg):
        result = await super().on_waiting_for_input(msg)
        if self.seat == "after":
            await asyncio.Event().wait()
        return result
"""


def test_flows_go_on_after_the_server_is_killed_and_nothing_runs_twice(installation, tmp_path):
    (tmp_path / "seating.py").write_text(PLUGIN)
    (tmp_path / "agent.yaml").write_text("{name: Seats, flow: Seat}")
    (seats := tmp_path / "seats").touch()
    installation.env |= {"AGENTPLATFORM_PLUGINS": "seating", "PYTHONPATH": str(tmp_path)}
    installation.run("apply", tmp_path / "agent.yaml")
    key = installation.run("key", "create").stdout.strip()
    installation.serve()
    with Api(installation.url, key) as api, ThreadPoolExecutor() as pool:
        chats = {moment: api.start("seats") for moment in ("before", "during", "after")}
        for chat in chats.values():
            chat.say("hello")
        pool.submit(chats["after"].send, "after")
        pool.submit(chats["during"].send, "during")
        eventually(lambda: len(seats.read_text().split()) == 2 and recorded(installation) == ["done", "started"])
        installation.stop()
        expire_leases(installation)
        installation.serve(port=installation.port)
        chats["before"].say("before")
        eventually(lambda: all(chat.turns()[-1]["status"] == "completed" for chat in chats.values()))
        told = {moment: chat.turns()[-1]["text"] for moment, chat in chats.items()}
        assert told == {"before": "You have before.", "during": IN_DOUBT, "after": "You have after."}
        assert chats["after"].properties == {"code": "after", "seat": "after"}
    assert sorted(seats.read_text().split()) == ["after", "before", "during"]


def recorded(installation):
    return [status for (status,) in installation.sql("SELECT status FROM runtime_sideeffect ORDER BY status")]


def expire_leases(installation):
    installation.sql("UPDATE runtime_turn SET lease_until = 1 WHERE lease_until IS NOT NULL")
