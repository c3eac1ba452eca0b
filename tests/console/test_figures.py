from datetime import timedelta

import pytest
from django.utils import timezone
from prometheus_client.parser import text_string_to_metric_families

from builder.models import TRIAL, ApiKey
from runtime.models import Tally
from tests.console.test_feedback import rate


@pytest.fixture
def tally(agent):
    def tally(days_ago=0, agent=agent, environment="production", **sums):
        hour = timezone.now().replace(minute=0, second=0, microsecond=0) - timedelta(days=days_ago)
        place = {"workspace": agent.workspace, "agent": agent, "version": agent.versions.get()}
        Tally.objects.create(**place, environment=environment, hour=hour, **sums)

    return tally


def totals(client, **query):
    return {chart["title"]: chart["total"] for chart in client.get("/admin/", query).context["charts"]}


def test_real_turns_reach_the_home_page_and_the_api(talk, api, builder):
    assert "Nobody has talked to your agents yet" in builder.get("/admin/").text
    rate(talk("Hello", "[[status 400]]"), "down")
    total = api.get("/figures/").json()["total"]
    assert [total[name] for name in ("conversations", "turns", "failures", "thumbs_down")] == [1, 2, 1, 1]
    assert total["cost"] is None and total["tokens"] == total["unpriced_tokens"] > 0
    page = builder.get("/admin/").text
    assert "50% of turns" in page and "1 answer with a thumb down" in page
    assert totals(builder)["Cost"] == "Unknown"


def test_figures_are_by_period_agent_and_environment_and_leave_trials_out(tally, deploy, api, builder):
    tally(turns=20, conversations=2, milliseconds=30_000, within_2s=18, within_5s=19)
    tally(6, environment="test", conversations=10)
    tally(7, conversations=100)
    tally(agent=deploy("Other"), conversations=1000)
    tally(environment=TRIAL, conversations=10_000)
    queries = [{}, {"period": "24h"}, {"period": "30d", "agent": "support"}, {"environment": "test"}]
    assert [totals(builder, **query)["Conversations"] for query in queries] == ["1,012", "1,002", "112", "10"]
    week = api.get("/figures/").json()
    assert [step["figures"]["conversations"] for step in week["series"]] == [10, 0, 0, 0, 0, 0, 1002]
    assert [(each["agent"], each["figures"]["mean_ms"]) for each in week["agents"]] == [
        ("support", 1500),
        ("other", None),
    ]
    assert week["total"]["p95_within_seconds"] == 5
    assert [api.get(f"/figures/?{query}").status_code for query in ("period=1y", "agent=nobody")] == [400, 404]


@pytest.mark.parametrize(
    ("sums", "shown"),
    [
        ({"tokens": 10, "unpriced_tokens": 10}, "Unknown"),
        ({"tokens": 10, "unpriced_tokens": 5, "cost": 1.5}, "At least $1.50"),
        ({"tokens": 10, "cost": 0.000042}, "$0.000042"),
        ({"turns": 1}, "$0.00"),
    ],
)
def test_a_cost_reads_as_zero_only_if_it_is(tally, builder, sums, shown):
    tally(**sums)
    assert totals(builder)["Cost"] == shown


def samples(response):
    families = text_string_to_metric_families(response.raise_for_status().text)
    return {(each.name, *sorted(each.labels.values())): each.value for family in families for each in family.samples}


def test_metrics_add_up_what_all_processes_counted(tally, api, server):
    tally(turns=3, failures=1, within_1s=2, milliseconds=4500)
    tally(turns=4, within_1s=1, writer=7)
    found, labels = samples(api.get(f"{server}/metrics")), ("default", "production", "support")
    assert found["agentplatform_turns_total", *labels] == found["agentplatform_turn_seconds_count", *labels] == 7
    assert found["agentplatform_failed_turns_total", *labels] == 1
    assert found["agentplatform_turn_seconds_bucket", "1.0", *labels] == 3
    assert found["agentplatform_turn_seconds_sum", *labels] == 4.5
    assert found["agentplatform_running_turns", "default"] == found[("agentplatform_worker_up",)] == 0


def test_metrics_need_a_key_of_the_workspace_or_the_installations_token(
    tally, agent, client_with, elsewhere, server, settings
):
    tally(turns=1)

    def scrape(key):
        return client_with(key).get(f"{server}/metrics")

    keys = [None, "t0ken", ApiKey(workspace=agent.workspace, agent=agent).issue()]
    assert [scrape(key).status_code for key in keys] == [401, 401, 403]
    assert "default" not in scrape(ApiKey(workspace=elsewhere).issue()).text
    settings.METRICS_TOKEN = "t0ken"
    assert {name[1] for name in samples(scrape("t0ken")) if "running" in name[0]} == {"default", "elsewhere"}
