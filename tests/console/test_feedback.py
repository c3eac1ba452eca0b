from datetime import timedelta

import pytest
from django.db.models import F, Sum

from builder.models import ApiKey
from runtime.models import Feedback, Tally, Turn


def rate(chat, rating, number=1, api=None, **more):
    return (api or chat.api).put(f"{chat.path}/turns/{number}/feedback/", json={"rating": rating, **more})


def thumbs():
    return tuple(Tally.objects.aggregate(Sum("thumbs_up"), Sum("thumbs_down")).values())


def test_a_thumb_is_listed_with_its_turn_and_counted_once_however_it_changes(talk):
    chat = talk("Hello")
    for rating, counted in [("up", (1, 0)), ("up", (1, 0)), ("down", (0, 1))]:
        given = {"rating": rating, "comment": "Well…"}
        assert rate(chat, **given).json() == given
        assert [turn["feedback"] for turn in chat.turns()] == [None, given]
        assert thumbs() == counted
    assert rate(chat, None).json() == {"rating": None, "comment": ""}
    assert (chat.turns()[1]["feedback"], thumbs()) == (None, (0, 0))


def test_a_late_thumb_counts_in_the_hour_of_its_turn(talk):
    chat = talk("Hello")
    Turn.objects.update(finished_at=F("finished_at") - timedelta(days=3))
    Tally.objects.update(hour=F("hour") - timedelta(days=3))
    rate(chat, "down")
    assert list(Tally.objects.values_list("turns", "thumbs_down")) == [(1, 1)]


def test_only_those_who_take_part_may_rate(deploy, connection, client_with, api, elsewhere):
    deploy(access="public")
    visitor, other = client_with(), client_with()
    chat = visitor.start("support")
    chat.say("Hello")
    other.start("support")
    strangers = [other, api, client_with(ApiKey(workspace=elsewhere).issue())]
    assert [rate(chat, "down", api=each).status_code for each in strangers] == [404, 404, 404]
    assert rate(chat, "up").status_code == 200
    assert [each.rating for each in Feedback.objects.all()] == ["up"]


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        ({"rating": "meh"}, 400, "rating"),
        ({"rating": "up", "comment": "x" * 2001}, 400, "2000"),
        ({"rating": "up", "coment": "x"}, 400, "comment"),
        ({"rating": "up", "number": 7}, 404, "no such turn"),
    ],
)
def test_bad_feedback_is_refused_with_its_cause(talk, body, status, cause):
    response = rate(talk("Hello"), **body)
    assert response.status_code == status and cause in response.json()["error"]["message"]
    assert not Feedback.objects.exists()
