import html
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from builder.admin.changes import marked
from builder.models import Canary
from runtime import tasks
from runtime.evaluation.canaries import Side, is_clearly_worse
from runtime.models import Notice, Recipient


@pytest.fixture
def apply(api, connection):
    def apply(query="", **keys):
        response = api.post(f"/apply/?{query}", json={"name": "Support", **keys})
        assert response.status_code == 200, response.text
        return response.json()["version"]

    return apply


def live(api):
    return api.get("/agents/support/").json()["deployments"]


def test_each_rollback_goes_one_deploy_back_and_reaches_open_chats(api, apply, model):
    for prompt in ("One.", "Two.", "Three."):
        apply(prompt=prompt, tests=["hi"])
    chat, versions = api.start("support"), []
    model.forget()
    for _ in range(2):
        api.post("/agents/support/rollback/")
        versions.append(chat.say("hi")["version"])
    assert versions == [2, 1] and len(model.requests()) == 2
    assert "Three." in api.get("/langchain-tasks/").text
    assert "no version in production before version 1" in api.post("/agents/support/rollback/").text


def test_a_rollback_returns_to_what_was_live_not_to_the_number_before(api, apply):
    apply(prompt="One.")
    apply("environment=test", prompt="Never live.")
    apply(prompt="Three.")
    assert api.post("/agents/support/rollback/").json()["deployments"] == {"production": 1, "test": 2}


def test_promotion_deploys_the_tested_version_and_not_the_draft(api, apply):
    apply(prompt="One.")
    assert api.post("/agents/support/promote/").json()["error"]["code"] == "not_deployed"
    apply("environment=test", prompt="Two.")
    api.patch("/agents/support/", json={"prompt": "Three."})
    assert api.post("/agents/support/promote/").json()["version"] == 2
    assert live(api) == {"production": 2, "test": 2}


def test_a_version_has_its_author_note_and_changes(api, apply):
    apply(prompt="Be brief.", tools=["calculator", "weather"])
    apply("note=Kinder", prompt="Be kind.", tools=["datetime", "calculator", "weather"], history=3)
    version = api.get("/versions/").json()["results"][0]
    assert version["note"] == "Kinder" and version["author"].startswith("API key")
    assert api.get(f"/versions/{version['id']}/changes/").json() == [
        {"path": ["prompt"], "before": "Be brief.", "after": "Be kind."},
        {"path": ["history"], "before": 10, "after": 3},
        {"path": ["tools", 0], "before": None, "after": "datetime"},
    ]


@given(st.text("ab <&\n", max_size=30), st.text("ab <&\n", max_size=30))
def test_a_diff_holds_both_texts_as_text(before, after):
    shown = marked(before, after)

    def without(tag):
        return html.unescape(re.sub(r"<[^>]*>", "", re.sub(f"<{tag}>[^<]*</{tag}>", "", shown)))

    assert without("del") == after
    assert "".join(without("ins").split()) == "".join(before.split())


def test_a_canary_gets_its_share_and_each_conversation_stays_on_its_side(api, apply):
    apply(intro="Old.")
    apply("canary=50", intro="New.")
    chats = [api.start("support") for _ in range(30)]
    sides = [chat.opening["version"] for chat in chats]
    assert set(sides) == {1, 2} and live(api)["production"] == 1
    assert [chat.say("hi")["version"] for chat in chats] == sides
    api.put(f"{chats[sides.index(2)].path}/turns/1/feedback/", json={"rating": "down"})
    figures = api.get("/canaries/").json()["results"][0]["figures"]
    assert (figures["live"]["turns"], figures["canary"]["turns"]) == (sides.count(1), sides.count(2))
    assert (figures["live"]["thumbs_down"], figures["canary"]["thumbs_down"]) == (0, 1)

    apply("canary=90", intro="New.")
    assert Canary.objects.get().percent == 90
    assert chats[sides.index(2)].say("hi")["version"] == 2
    tasks.watch_canaries()
    assert not Canary.objects.get().ended_at


@pytest.mark.parametrize(("path", "body", "version"), [("rollback", {}, 1), ("deploy", {"version": 2}, 2)])
def test_a_canary_ends_by_a_rollback_or_a_full_deploy(api, apply, path, body, version):
    apply(intro="Old.")
    apply("canary=50", intro="New.")
    api.post(f"/agents/support/{path}/", json=body)
    assert {api.start("support").opening["version"] for _ in range(12)} == {version}
    assert Canary.objects.get().outcome


def test_a_canary_that_fails_clearly_more_often_rolls_itself_back(api, apply, workspace):
    Recipient.objects.create(workspace=workspace, address="staff@example.com", events=["canary.rolled_back"])
    apply()
    apply("canary=50", prompt_template="{{ 1 | divided_by: 0 }}")
    sides = {1: 0, 2: 0}
    while min(sides.values()) < 6:
        sides[api.start("support").send("hi").json()["version"]] += 1
    tasks.watch_canaries()
    assert f"{sides[2]} of its {sides[2]} turns failed, against 0 of {sides[1]}" in Canary.objects.get().outcome
    assert Notice.objects.count() == 1
    assert {api.start("support").say("hi")["version"] for _ in range(10)} == {1}


@pytest.mark.parametrize(
    ("new", "live", "verdict"),
    [((4, 4), (0, 90), False), ((5, 50), (0, 450), True), ((6, 50), (45, 450), False), ((9, 9), (80, 81), False),
     ((1100, 100_000), (9000, 900_000), False), ((9, 9), (0, 0), False)],
)  # fmt: skip
def test_chance_or_an_outage_on_both_sides_is_not_clearly_worse(new, live, verdict):
    assert is_clearly_worse(*(Side(0, turns, failures, *[0] * 6) for failures, turns in (new, live))) == verdict


def test_a_canary_needs_a_live_version_in_production(api, connection):
    for query, cause in {"10": "not deployed", "100": "99", "0": "equal to 1", "5&environment=test": "only in"}.items():
        assert cause in api.post(f"/apply/?canary={query}", json={"name": "Support"}).text
    assert not api.get("/agents/").json()["results"]
