"""Python functions as tools."""

import asyncio
import datetime
import json
import subprocess
import sys
import threading
from typing import Literal

import pytest
from django.core.exceptions import ImproperlyConfigured
from langchain_core import tools as langchain_tools
from pydantic import BaseModel

from agentplatform.testing import fake_context
from agentplatform.tools import OutcomeUnknown, ToolException, current, request, tool
from builder.errors import NotFound
from builder.registry import TOOLS
from runtime.apps import load_plugins
from runtime.turns.programs import program_of
from tests.own_tools.shop import HIDDEN, TOKEN, call, call_all, shown_to

pytestmark = pytest.mark.usefixtures("own_registry")


class Guest(BaseModel):
    name: str


def test_a_typed_function_describes_itself_and_gets_converted_arguments(with_tools, model):
    @tool
    def book(day: datetime.date, guest: Guest, room: Literal["single", "double"] = "single", by: str = ""):
        """Book a room.

        Args:
            day: The first night.
        """
        return {"until": day + datetime.timedelta(1), "guest": guest, "room": room, "by": by}

    chat = with_tools({"name": "book", "bind": {"by": "user.id"}}, user="ann")
    given = {"day": "2027-02-28", "guest": {"name": "Bo"}, "by": "eve"}
    right, wrong, unknown = call_all(chat, *(("book", given | more) for more in ({}, {"room": "suite"}, {"free": 1})))
    assert json.loads(right[1]) == {"until": "2027-03-01", "guest": {"name": "Bo"}, "room": "single", "by": "ann"}
    assert wrong == ("failed", "Error: Wrong arguments. room: Input should be 'single' or 'double'.")
    assert unknown == ("failed", "Error: There is no argument free. The arguments: day, guest, room.")
    shown = shown_to(model)["book"]
    assert (shown["description"], list(shown["parameters"]["properties"])) == ("Book a room.", ["day", "guest", "room"])
    assert shown["parameters"]["properties"]["day"]["description"] == "The first night."


def test_a_function_may_take_a_dict_and_give_one(with_tools, model):
    arguments = [
        {"name": "start_date", "type": "ISO8601", "description": "First day"},
        {"name": "days", "type": "float", "description": "How many", "required": False},
    ]

    @tool(name="FuturePTO", description="Leave at a later date.", arguments=arguments, read_only=True)
    def future_pto(args: dict) -> dict:
        return {"error": "Too many"} if args.get("days", 0) > 9 else {"enough": True, **args}

    @tool(read_only=True)
    def echo(args: dict) -> dict:
        """Takes anything."""
        return args

    calls = [{"start_date": "2027-05-01"}, {"start_date": "2027-05-01", "days": 10}, {"days": "2"}]
    *results, wrong, echoed = call_all(
        with_tools("FuturePTO", "echo"), *(("FuturePTO", each) for each in calls), ("echo", {"a": 1})
    )
    assert results == [("done", '{"enough":true,"start_date":"2027-05-01"}'), ("failed", 'Error: {"error":"Too many"}')]
    assert "days: '2' is not of type 'number'" in wrong[1] and "'start_date' is a required property" in wrong[1]
    assert echoed == ("done", '{"a":1}')
    described = shown_to(model)["FuturePTO"]["parameters"]["properties"]["start_date"]
    assert described == {"type": "string", "description": "First day (ISO8601)"}


def test_functions_run_at_once_each_with_its_own_context(with_tools):
    all_there = threading.Barrier(4, timeout=10)

    @tool
    def plain() -> str:
        """Waits for the others."""
        all_there.wait()
        return f"{current().user} {current().idempotency_key}"

    @tool
    async def awaited() -> str:
        """Waits for the others."""
        return await asyncio.to_thread(plain)

    chat = with_tools("plain", "awaited", user="ann")
    results = {result for _, result in call_all(chat, *[("plain", {}), ("awaited", {})] * 2)}
    assert len(results) == 4 and all(result.startswith(f"ann {chat.id}") for result in results)


def test_coroutines_keep_one_loop_on_which_blocking_stalls_no_built_in_tool(with_tools):
    released, loops = threading.Event(), set()

    @tool(read_only=True)
    async def stuck() -> str:
        """Blocks."""
        loops.add(asyncio.get_running_loop())
        return str(released.wait(20))

    chat = with_tools({"name": "stuck", "timeout_ms": 500}, "calculator")
    late, computed = call_all(chat, ("stuck", {}), ("calculator", {"expression": "2+2"}))
    assert late == ("failed", "Error: The tool did not answer within 0.5 s.") and computed[0] == "done"
    released.set()
    assert call(chat, "stuck") == ("done", "True") and len(loops) == 1


def test_a_plugin_is_tested_with_no_server(shop):
    async def pay():
        return await request("POST", shop.url, headers={"Key": await current().secret("shop")}), current().user

    shop.answer = lambda request: {"paid": True}
    with fake_context(user="ann", secrets={"shop": "hush"}):
        assert asyncio.run(pay()) == ('{"paid": true}', "ann")
    shop.answer = lambda request: (402, {}, {"paid": False})
    with fake_context(secrets={"shop": "hush"}), pytest.raises(ToolException, match="402"):
        asyncio.run(pay())
    with fake_context(), pytest.raises(NotFound, match='no secret "shop"'):
        asyncio.run(pay())
    with pytest.raises(LookupError, match="fake_context"):
        current()


def test_each_way_to_fail_goes_back_to_the_model(with_tools, secret, caplog):
    @tool
    async def fail(how: str) -> None:
        """Fails."""
        kinds = {
            "refuse": ToolException,
            "langchain": langchain_tools.ToolException,
            "doubt": OutcomeUnknown,
            "crash": KeyError,
        }
        raise kinds[how](f"Bad key {await current().secret('shop')}")

    @tool
    async def leave() -> None:
        """Ends like a script."""
        sys.exit(1)

    @tool(read_only=True)
    def slow() -> None:
        """Outlasts its timeout."""
        released.wait(10)

    released, chat = threading.Event(), with_tools("fail", "leave", {"name": "slow", "timeout_ms": 100})
    calls = [("fail", {"how": how}) for how in ("refuse", "doubt", "crash")]
    refused, doubted, crashed, left, late = call_all(chat, *calls, ("leave", {}), ("slow", {}))
    released.set()
    assert refused == call(chat, "fail", how="langchain") == ("failed", f"Error: Bad key {HIDDEN}")
    assert doubted[0] == "unknown" and doubted[1].startswith(f"Error: Bad key {HIDDEN}")
    assert crashed == left and crashed[0] == "unknown" and crashed[1].startswith("Error: The tool failed unexpectedly.")
    assert late == ("failed", "Error: The tool did not answer within 0.1 s.")
    assert f"KeyError: 'Bad key {HIDDEN}'" in caplog.text and TOKEN not in caplog.text


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"name": "two words"}, "cannot be called"),
        ({"name": "calculator"}, "already a tool"),
        ({"description": ""}, "needs a docstring"),
    ],
)
def test_a_faulty_function_is_refused_when_it_is_registered(options, cause):
    with pytest.raises(ValueError, match=cause):
        tool(**{"name": "own", "description": "Does it."} | options)(lambda: None)


@pytest.mark.parametrize("order", [1, -1])
def test_a_plugin_replaces_an_example_but_not_another_plugin(with_tools, order):
    def register(module):
        def function():
            return module

        function.__module__ = module
        tool(name="twin", description="Names its module.")(function)

    for module in ["agentplatform.examples.twins", "mine"][::order]:
        register(module)
    with pytest.raises(ValueError, match="already a tool"):
        register("yours")
    assert call(with_tools("twin"), "twin") == ("done", "mine")


PLUGIN = 'from agentplatform.tools import tool\n\n@tool(read_only=True)\ndef {0}():\n    "Says so."\n    return "{0}"\n'


def test_plugins_load_from_the_variable_and_from_entry_points(with_tools, tmp_path, monkeypatch):
    for name in ("listed", "installed"):
        (tmp_path / f"{name}_plugin.py").write_text(PLUGIN.format(name))
    (package := tmp_path / "site" / "shop-1.0.dist-info").mkdir(parents=True)
    (package / "METADATA").write_text("Name: shop\nVersion: 1.0\n")
    (package / "entry_points.txt").write_text("[agentplatform.plugins]\nshop = installed_plugin\n")
    monkeypatch.syspath_prepend(package.parent)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("AGENTPLATFORM_PLUGINS", " listed_plugin, ")
    load_plugins()
    chat = with_tools("listed", "installed")
    assert [call(chat, "listed"), call(chat, "installed")] == [("done", "listed"), ("done", "installed")]


def test_an_agent_whose_tool_is_gone_fails_its_turns_until_it_does_without(with_tools):
    tool(name="old", description="Goes.")(lambda: "")
    (chat := with_tools("old")).say("hello")
    del TOOLS["old"]
    program_of.cache_clear()
    assert 'No plugin defines "old"' in chat.send("hello").json()["error"]["message"]
    with_tools()
    assert chat.say("hello")["status"] == "completed"


def test_a_broken_plugin_is_named_with_its_line(tmp_path, monkeypatch):
    (tmp_path / "broken_plugin.py").write_text("\n1 / 0\n")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("AGENTPLATFORM_PLUGINS", "broken_plugin")
    with pytest.raises(ImproperlyConfigured, match=r'"broken_plugin" cannot be loaded: ZeroDivisionError.*line 2'):
        load_plugins()


def test_a_plugin_does_not_make_every_command_load_langchain():
    code = "import sys, agentplatform.tools; sys.exit('langchain_core' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
