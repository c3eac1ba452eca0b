from datetime import timedelta

import pytest
from django.db import connection as database
from django.utils import timezone
from hypothesis import given
from hypothesis import strategies as st

from builder.models import ApiKey
from runtime.console import indexing, search, tasks
from runtime.console.words import terms_of, words_of
from runtime.models import Conversation, Stretch
from tests.console.test_feedback import rate

LIST = "/admin/runtime/conversation/"


@pytest.fixture
def found(api):
    def found(q="", **filters):
        response = api.get("/conversations/", params={"q": q, **filters})
        assert response.status_code == 200, response.text
        return {each["id"] for each in response.json()["results"]}

    return found


@pytest.mark.parametrize("few", [search.FEW, 1], ids=["few matches", "many matches"])
def test_all_that_was_said_is_found_as_people_type_it(talk, found, monkeypatch, few):
    monkeypatch.setattr(search, "FEW", few)
    said = ["My Straße is in Zürich", "Order A-1042 [[say It was **refunded** in full]]"]
    first = talk(*said, user="ann@example.com").id
    second = talk("我的订单在哪里", "Где мой Заказ? Full in order").id
    searches = {
        "zurich STRASSE": {first}, "refund zürich": {first}, '"refund"': set(), "a-1042": {first},
        "ann@example.com": {first}, "in full": {first, second}, '"in full"': {first}, "“in full”": {first},
        "订单": {second}, "单订": set(),
        "заказ": {second}, "zurich заказ": set(), "?!": set(), 'NOT "a* OR (b:c) & <-> \'': set(),
    }  # fmt: skip
    assert {query: found(query) for query in searches} == searches


def test_later_turns_join_the_index_and_deleted_text_leaves_it(talk, found):
    chat = talk("an aardvark")
    assert found("aardvark") == {chat.id}
    chat.say("a zebra")
    assert found("aardvark zebra") == {chat.id} and Stretch.objects.count() == 1
    Conversation.objects.all().delete()
    talk("something else")
    assert found("aardvark") == found("zebra") == set()
    if database.vendor == "sqlite":
        with database.cursor() as cursor:
            cursor.execute("INSERT INTO runtime_fulltext (runtime_fulltext, rank) VALUES ('integrity-check', 1)")


def test_the_worker_waits_until_a_conversation_is_quiet(talk):
    quiet, _ = talk("one"), talk("two")
    Conversation.objects.filter(pk=quiet.id).update(updated_at=timezone.now() - indexing.QUIET)
    tasks.index()
    assert [each.conversation_id for each in Stretch.objects.all()] == [quiet.id]


def test_a_secret_is_never_indexed(deploy, talk, found):
    keep = {
        "type": "properties",
        "set": [{"name": "pin", "value": "{{ memory.current.input }}", "scope": "secret", "actions": ["keep"]}],
    }
    rules = {"type": "rules", "groups": [{"rules": [{"name": "Always", "actions": ["keep"]}]}]}
    deploy("Vault", packages=[{"steps": [rules, keep]}])
    chat = talk("hunter2", slug="vault", user="ann")
    assert (found("ann"), found("hunter2")) == ({chat.id}, set())
    assert "hunter2" not in Stretch.objects.get().words


def test_a_hit_shows_its_words_and_leads_to_its_turn_even_after_a_very_long_message(talk, builder):
    long = " ".join(f"w{number}" for number in range(12_000))
    talk("Hello", f"{long} middle {long}", "Then <b>the Crème brûlée</b> came")
    page = builder.get(LIST, {"q": "creme"}).text
    assert "#turn-3" in page and "&lt;b&gt;the <mark>Crème</mark>" in page
    page = builder.get(LIST, {"q": "middle"}).text
    assert "#turn-2" in page and "w11999 <mark>middle</mark> w0" in page


def test_filters_narrow_the_list_and_the_api_alike(talk, found, deploy, builder):
    old, failed, rated = talk("one"), talk("[[status 400]]"), talk("three", user="ann")
    rate(rated, "down")
    deploy(prompt="Changed."), deploy("Other")
    newer, other = talk("four"), talk("five", slug="other")
    then = timezone.now() - timedelta(days=9)
    Conversation.objects.filter(pk=old.id).update(updated_at=then)
    for filters, expected in [
        ({"failed": "true"}, [failed]),
        ({"rating": "down"}, [rated]),
        ({"rating": "up"}, []),
        ({"agent": "other"}, [other]),
        ({"version": 2}, [newer]),
        ({"since": then.date(), "until": then.date(), "channel": "key", "agent": ""}, [old]),
        ({"channel": "visitor"}, []),
        ({"q": "noted", "user": "ann"}, [rated]),
        ({"q": "noted", "user": "", "agent": "support", "version": 1}, [old]),
    ]:
        listed = {each.pk for each in builder.get(LIST, filters).context["cl"].result_list}
        assert found(**filters) == listed == {each.id for each in expected}, filters


def test_paging_reaches_every_conversation_once(agent, builder):
    fields = {"agent": agent, "workspace": agent.workspace, "title": "Hi", "environment": "production"}
    Conversation.objects.bulk_create(Conversation(id=f"{number:032x}", **fields) for number in range(120))
    seen, query = [], "?agent=support"
    while query:
        page = builder.get(LIST + query).context["cl"]
        seen, query = [*seen, *page.result_list], page.neighbours["older"]
    assert len(seen) == len(set(seen)) == 120


def test_search_stays_in_its_workspace_and_is_for_staff(talk, agent, client_with, elsewhere):
    talk("aardvark")
    assert client_with(ApiKey(workspace=elsewhere).issue()).get("/conversations/?q=aardvark").json()["results"] == []
    chat_only = client_with(ApiKey(workspace=agent.workspace, agent=agent).issue())
    assert chat_only.get("/conversations/?q=aardvark").status_code == 403


@pytest.mark.parametrize(
    "query", ["since=soon", "version=x", "q=a+b+c+d+e+f+g+h+i", "q=%00", "q=" + "a" * 301, "cursor=cD14"]
)
def test_a_bad_filter_is_refused(builder, query):
    assert builder.get(f"{LIST}?{query}").status_code == 400


@given(st.text())
def test_any_text_is_found_by_itself(text):
    assert all(term.is_in(words_of(text)) for term in terms_of(text))
    assert not set(words_of(text)) & set("\"'*:&|!()<>\\\n\0")


@given(st.lists(st.integers(0, 9_000), min_size=1, max_size=6))
def test_stretches_keep_every_word_with_the_number_of_its_turn(lengths):
    lines = [" ".join([f"t{number}"] * length) for number, length in enumerate(lengths)]
    kept = list(indexing.stretches(0, None, 0, lines))
    placed = [
        (first + at, word) for first, text in kept for at, line in enumerate(text.split("\n")) for word in line.split()
    ]
    assert placed == [(number, f"t{number}") for number, length in enumerate(lengths) for _ in range(length)]
    assert max(len(text) for _, text in kept) <= indexing.STRETCH_CHARACTERS
