import subprocess
import sys

import httpx
import pytest
from django.core.management import call_command

from builder.models import Agent, Version, Workspace
from tests.support.chat_page import call
from tests.support.servers import free_port
from tests.support.trains import train_service

GOALS = ["goal_event_flight_invoice", "goal_match_train_invoice", "goal_hr_schedule_pto"]
CHOOSER = "goal_choose_agent_type"


@pytest.fixture
def examples(server, connection, capsys, monkeypatch):
    def examples(*arguments, **variables):
        for name in ("AGENT_GOAL", "GOAL_CATEGORIES"):
            monkeypatch.setenv(name, variables.get(name, ""))
        call_command("examples", *arguments)
        return capsys.readouterr()

    return examples


def offered(turn):
    return [reply["value"] for reply in turn["quick_replies"]]


def test_it_prints_the_links_and_what_is_left_to_do_and_a_second_run_changes_nothing(examples, server, store_secret):
    store_secret("STRIPE_API_KEY")
    printed = examples()
    assert all(f"{server}/chat/{slug}/" in printed.out for slug in [*GOALS, CHOOSER]) and not printed.err
    assert "agentplatform examples --serve-trains" in printed.out
    assert "secret set RAPIDAPI_KEY" in printed.out and "STRIPE_API_KEY" not in printed.out
    examples()
    assert Version.objects.filter(agent__shipped=False).count() == 4


def test_goal_categories_narrow_the_list(examples, api):
    examples(GOAL_CATEGORIES=" HR, travel-trains,")
    opening = api.start(CHOOSER).opening
    assert offered(opening) == GOALS[1:] and "Event trip" not in opening["text"]


def test_agent_goal_is_where_the_chooser_starts_even_outside_the_categories(examples, api):
    examples(AGENT_GOAL="goal_hr_schedule_pto", GOAL_CATEGORIES="travel-trains")
    chat = api.start(CHOOSER)
    assert chat.opening["goal"]["title"] == "Time off" and "work email" in chat.opening["text"]
    assert offered(chat.say("Something else")) == GOALS[1:]


@pytest.mark.parametrize("variable", ["AGENT_GOAL", "GOAL_CATEGORIES"])
def test_an_unknown_name_is_refused_before_anything_is_made(examples, variable):
    with pytest.raises(SystemExit, match=f'{variable}: there is no .* "food"'):
        examples("--workspace=new", **{variable: "food"})
    assert not Agent.objects.filter(shipped=False).exists() and not Workspace.objects.filter(slug="new").exists()


def test_without_the_train_service_the_model_is_told_what_to_start(examples, api, model):
    examples(f"--trains-port={(port := free_port())}")
    fixtures = call("SearchFixtures", team="Leeds", date_from="2030-04-01", date_to="2030-04-08")
    trains = call("SearchTrains", origin="A", destination="B", outbound_time="", return_time="")
    assert "cannot be reached" in api.start(GOALS[1]).say(f"{fixtures} [[then]] {trains} [[results]]")["text"]
    assert f"--serve-trains --trains-port {port}" in model.requests()[-1]["messages"][0]["content"]


def test_a_port_that_is_taken_is_named(examples):
    with train_service() as port, pytest.raises(SystemExit, match=f"Cannot listen on port {port}"):
        examples("--serve-trains", f"--trains-port={port}")


def test_the_train_service_runs_from_the_command_line(installation):
    port = free_port()
    command = [sys.executable, "-m", "agentplatform", "examples", "--serve-trains", f"--trains-port={port}"]
    with subprocess.Popen(command, env=installation.env, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert f"http://127.0.0.1:{port}" in process.stdout.readline()
            assert "origin" in httpx.get(f"http://127.0.0.1:{port}/api/search", trust_env=False).json()["error"]
        finally:
            process.kill()


def test_the_plugin_loads_no_heavy_library():
    script = "import sys, agentplatform.examples.tools; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert "agentplatform.examples.invoices" in loaded
    assert not {"aiohttp", "jsonschema", "langchain_core"} & set(loaded)
