from dataclasses import replace
from datetime import date, timedelta

import pytest
from django.db.models import F, Sum

from builder import pipeline, releasing
from builder.errors import Forbidden, Invalid
from builder.releasing import Terms
from builder.spec.budgets import Budget
from runtime.knowledge.search import search
from runtime.models import Notice, Recipient, Spending, Turn
from tests.support.chat_page import call
from tests.support.knowledge import indexed_base

EVENTS = ["budget.low", "budget.spent"]
pytestmark = pytest.mark.usefixtures("connection")


def spent():
    return Spending.objects.filter(agent=0, channel="").aggregate(total=Sum("tokens"))["total"]


def refusal(chat, text="hi"):
    response = chat.send(text)
    assert (response.status_code, response.json()["error"]["code"]) == (429, "budget_exceeded")
    return response.json()["error"]["message"]


def test_a_spent_budget_refuses_messages_until_its_next_period(api, deploy, model):
    deploy(budget={"tokens": 1, "per": "day"})
    deploy("Other")
    (chat := api.start("support")).say("hi")
    assert "The agent's budget of 1 tokens a day is spent" in refusal(chat)
    assert len(model.requests()) == 1 and len(chat.turns()) == 2
    api.start("other").say("hi")
    Spending.objects.update(day=F("day") - timedelta(days=1))
    chat.say("hi")


def test_a_workspaces_budget_counts_every_agent_and_what_came_before_it(api, deploy):
    deploy(), deploy("Other")
    used = api.start("other").say("hi")["usage"]["total"]
    shown = api.put("/budgets/", json={"budget": {"tokens": used, "per": "monthly"}}).json()
    assert [(row["tokens"], row["share"]) for row in shown["usage"]] == [(used, 1)]
    assert "workspace's budget" in refusal(api.start("support"))
    api.put("/budgets/", json={})
    api.start("support").say("hi")


@pytest.mark.parametrize("is_of_workspace", [True, False])
def test_a_users_budget_holds_across_conversations_and_for_nobody_else(api, deploy, is_of_workspace):
    budget = {"user_budget": {"tokens": 1}}
    deploy(**({} if is_of_workspace else budget))
    api.put("/budgets/", json=budget if is_of_workspace else {})
    api.start("support", user="a").say("hi")
    assert "for this user" in refusal(api.start("support", user="a"))
    api.start("support", user="b").say("hi")


def test_a_turn_is_stopped_between_its_calls(api, deploy, model):
    deploy(tools=["calculator"], budget={"tokens": 1})
    refusal(api.start("support"), call("calculator", expression="1+1") + "[[loop]]")
    assert len(model.requests()) == 1
    assert spent() == Turn.objects.get(number=1).record.usage.total


def test_concurrent_turns_overshoot_by_at_most_one_call_each(api, deploy, model, pool):
    deploy(tools=["calculator"], budget={"tokens": 1_000})
    chats = [api.start("support") for _ in range(6)]
    list(pool.map(lambda chat: refusal(chat, call("calculator", expression="1+1") + "[[loop]]"), chats))
    calls = [each["usage"]["total"] for turn in Turn.objects.all() for each in turn.trace_entries if "usage" in each]
    assert spent() == sum(calls) and len(calls) == len(model.requests())
    assert 1_000 <= spent() < 1_000 + len(chats) * max(calls)


def test_messages_that_wait_in_line_are_checked_when_their_turn_comes(api, deploy, model, pool):
    deploy(budget={"tokens": 1})
    chat = api.start("support")
    statuses = pool.map(lambda _: chat.send("[[delay 50]]").status_code, range(3))
    assert sorted(statuses) == [200, 429, 429] and len(model.requests()) == 1


@pytest.mark.parametrize("text", ["hi", "[[quirk no-usage]]", "[[cut]]"])
def test_neither_an_unknown_price_nor_missing_usage_slips_past_a_budget_in_money(api, deploy, text):
    deploy(budget={"dollars": 0.00001})
    (chat := api.start("support")).send(text)
    refusal(chat)


def test_a_stopped_answer_is_charged(api, deploy):
    deploy(budget={"tokens": 1})
    chat = api.start("support")
    for event in chat.stream("[[words 500]][[delay 20]]"):
        if event["type"] == "delta":
            api.post(f"{chat.path}/stop/")
    assert event["turn"]["status"] == "cancelled"
    refusal(chat)


def test_a_connections_own_price_counts_in_place_of_the_unknown_one(api, deploy):
    deploy(budget={"dollars": 1})
    api.patch("/connections/main/", json={"input_price": 2, "output_price": 10})
    turn = api.start("support").say("hi")
    cost = (2 * turn["usage"]["prompt"] + 10 * turn["usage"]["completion"]) / 1e6
    assert turn["cost"] == pytest.approx(cost) == api.get("/budgets/").json()["usage"][0]["dollars"]


def test_staff_are_told_once_at_80_percent_and_once_when_it_is_spent(api, deploy, workspace):
    Recipient.objects.create(workspace=workspace, address="staff@example.com", events=EVENTS)
    deploy(), deploy("Other")
    each = api.start("support").say("hi")["usage"]["total"]
    api.put("/budgets/", json={"budget": {"tokens": 10 * each}})
    told = []
    for slug in ["support", "other"] * 4 + ["support"]:
        api.start(slug).say("hi")
        told.append(Notice.objects.count())
    assert told == [0, 0, 0, 0, 0, 0, 1, 1, 2]


def test_a_visitor_does_not_learn_of_the_budget(deploy, client_at):
    deploy(access="public", budget={"tokens": 0}, fallback="Not now.")
    assert refusal(client_at().start("support")) == "Not now."


def test_productions_budget_binds_a_canary_and_test_but_not_the_tests_of_a_raise(api, deploy, operator):
    deploy(budget={"tokens": 1})
    api.start("support").say("hi")
    deploy(environment="test")
    pipeline.wait(pipeline.apply(operator, {"name": "Support"}, terms=Terms(canary=99)))
    for chat in (api.start("support", environment="test"), api.start("support"), api.start("support")):
        assert "budget of 1 tokens" in refusal(chat)
    deploy(budget={"tokens": 10_000}, tests=[{"say": "hi"}])
    assert api.start("support").say("hi")["status"] == "completed"


def test_only_an_owner_loosens_an_agents_budgets(deploy, operator):
    builder, own = replace(operator, role="builder"), {"budget": {"tokens": 9, "per": "week"}}
    deploy()
    agent = deploy(**own)
    for looser in (None, {"tokens": 10, "per": "week"}, {"tokens": 9, "per": "day"}, {"dollars": 1, "per": "week"}):
        with pytest.raises(Forbidden, match="is 9 tokens a week"):
            deploy(caller=builder, budget=looser)
    with pytest.raises(Forbidden):
        releasing.roll_back(builder, agent)
    deploy(caller=builder, **own, user_budget={"tokens": 1})
    agent.undeploy("production")
    with pytest.raises(Forbidden, match="budget for each user"):
        deploy(caller=builder, **own)


def test_embeddings_count_against_the_workspaces_budget_and_wait_once_it_is_spent(api, operator, model):
    base = indexed_base(operator, "hours", {"Monday": "We open at nine."}, connection="main", model="embed")
    search(base.workspace_id, "hours", "open", 1, "chunks")
    assert spent() == 2  # The scripted model reports one token for each text.
    api.put("/budgets/", json={"budget": {"tokens": 2}})
    model.forget()
    assert "budget of 2 tokens a day is spent" in indexed_base(operator, "hours", {"Sunday": "Closed."}).notice
    assert search(base.workspace_id, "hours", "closed", 1, "chunks")[0].title == "Sunday"
    assert not model.requests()


def test_a_spent_budget_shows_at_home_and_in_the_metrics(api, deploy, server, client, member):
    deploy(budget={"tokens": 1})
    api.start("support").say("hi")
    client.force_login(member)
    assert "the budget of 1 tokens a day is spent" in client.get("/admin/").text
    assert f'budget_used_ratio{{agent="support",workspace="default"}} {spent()}.0' in api.get(f"{server}/metrics").text


def test_periods_and_what_is_no_budget():
    days = [Budget(tokens=1, per=per).first_day(date(2027, 1, 7)).day for per in ("day", "week", "month")]
    assert days == [7, 4, 1]
    with pytest.raises(Invalid, match="needs tokens or dollars"):
        Budget.parse({"per": "day"})


def test_the_form_shows_amounts_as_they_were_typed(client, owner, workspace):
    client.force_login(owner)
    typed = {"budget-dollars": "200", "budget-per": "day", "user_budget-dollars": "0.25", "user_budget-per": "day"}
    page = client.post("/admin/budgets/", typed, follow=True).text
    assert "The budgets are saved" in page and 'value="200"' in page and 'value="0.25"' in page
