import pytest
from django.apps import apps
from django.db import models

from builder.models import ApiKey, AuditEntry
from runtime.console import indexing
from runtime.knowledge import indexing as knowledge
from runtime.models import (
    Approval,
    Completion,
    Conversation,
    FollowUp,
    Notice,
    Recipient,
    Remembered,
    SideEffect,
    Takeover,
    Turn,
)  # fmt: skip
from runtime.privacy import holdings
from tests.console.test_feedback import rate

ANN, BOB = "ann/1@example.com", "bob@example.com"
WITHOUT_END_USERS = {"Intent", "Recipient", "Tally"}
"""The models of `runtime` that hold nothing about any one end user."""


@pytest.fixture
def leave_traces(talk, agent, workspace):
    recipient = Recipient.objects.create(workspace=workspace, address="staff@example.com")

    def leave_traces(user, word):
        """Something with the word in every place."""
        chat = talk(f"I like {word}", user=user, context={"plan": word})
        rate(chat, "down", comment=word)
        Remembered.objects.create(agent=agent, environment="production", channel="key", user=user, name="a", value=word)
        place = {"workspace": workspace, "conversation_id": chat.id}
        call = place | {"turn_number": 1, "key": "0", "tool": "refund", "arguments": {"for": word}}
        Approval.objects.create(**call, labels={}, kind="staff", status="approved", expires_at="2020-01-01T00:00Z")
        SideEffect.objects.create(**call, status="done")
        Takeover.objects.create(**place, turn_number=1, status="ended", reason=word)
        FollowUp.objects.create(**place, turn_number=1, contact=word)
        Notice.objects.create(**place, recipient=recipient, text=word, data={"user": user})
        Completion.objects.create(conversation_id=chat.id, number=1, inherited=0, skip=0, lead=word)
        indexing.catch_up(10)
        return chat

    return leave_traces


def tables_with(*texts):
    rows = {model.__name__: str(list(model._base_manager.values_list())) for model in apps.get_models()}
    return {name for name, content in rows.items() if any(text in content for text in texts)}


def test_no_model_that_could_hold_an_end_users_data_is_left_out():
    """A new one goes into `runtime.privacy.holdings`, or into `WITHOUT_END_USERS`."""

    def is_suspect(model):
        fields = model._meta.concrete_fields
        points_at_one = any(each.related_model in (Conversation, Turn) for each in fields)
        names_one = any(each.name in ("user", "conversation", "visitor") and not each.is_relation for each in fields)
        is_unvouched = model._meta.app_label == "runtime" and model.__name__ not in WITHOUT_END_USERS
        return points_at_one or names_one or is_unvouched

    attached = {Turn, *holdings.IN_CONVERSATION.values(), *holdings.COPIES}
    covered = {Conversation, *attached, *holdings.FLEETING, *(model for model, _ in holdings.OF_USER.values())}
    assert set(filter(is_suspect, apps.get_models())) == covered
    assert all(model._meta.get_field("conversation").remote_field.on_delete is models.CASCADE for model in attached)


def test_the_export_has_every_part_of_that_user_and_nothing_of_another(leave_traces, api):
    leave_traces(ANN, "aardvarks"), leave_traces(BOB, "zebras")
    response = api.get("/end-user/export/", params={"user": ANN})
    [conversation] = (data := response.json())["conversations"]
    assert all("aardvarks" in str(conversation[name]) for name in [*holdings.IN_CONVERSATION, "context"])
    assert "aardvarks" in str(conversation["turns"][1]["trace"])
    assert data["memory"][0]["value"] == "aardvarks" and data["budget_counters"][0]["tokens"] > 0
    assert "zebras" not in response.text and BOB not in response.text
    assert AuditEntry.objects.filter(action="exported the data of").count() == 1


def test_erasing_leaves_no_word_of_them_in_any_table_and_all_of_others(leave_traces, api):
    leave_traces(ANN, "aardvarks"), leave_traces(BOB, "zebras")
    everywhere = tables_with(ANN, "aardvarks")
    assert len(everywhere) == 2 + len(holdings.IN_CONVERSATION) + len(holdings.COPIES) + len(holdings.OF_USER)
    erased = api.delete("/end-user/", params={"user": ANN}).json()
    assert {name for name, count in erased["counts"].items() if not count} == {"knowledge", "tests"}
    assert (tables_with(ANN, "aardvarks"), tables_with(BOB, "zebras")) == (set(), everywhere)
    assert api.get("/conversations/?q=aardvarks").json()["results"] == []
    assert erased["reference"] in AuditEntry.objects.get(action="erased the data of").subject


def test_erasing_reaches_what_staff_made_of_their_words_even_after_the_conversation_is_gone(talk, api, agent):
    for user, word in ((ANN, "aardvarks"), (BOB, "zebras")):
        turn = f"{talk(f'I like {word}', user=user).path}/turns/1"
        api.post(f"{turn}/right-answer/", json={"answer": "So do we."}).raise_for_status()
        api.post(f"{turn}/test/", json={"contains": "Noted"}).raise_for_status()
    api.post("/agents/support/deploy/", json={}).raise_for_status()
    api.post(f"{talk('More aardvarks', user=ANN).path}/turns/1/test/", json={}).raise_for_status()
    assert "aardvarks" in api.post("/agents/support/deploy/", json={}).text  # That test fails.
    knowledge.run(linger=0.05)
    Conversation.objects.all().delete()
    assert tables_with("aardvarks") == {"Agent", "Version", "Job", "Evaluation", "Document", "Edition", "Passage"}
    assert len(api.get("/end-user/export/", params={"user": ANN}).json()["tests"]) == 2

    counts = api.delete("/end-user/", params={"user": ANN}).json()["counts"]
    knowledge.run(linger=0.05)
    assert (counts["knowledge"], counts["tests"], tables_with("aardvarks")) == (1, 2, set())
    assert tables_with("zebras") >= {"Agent", "Version", "Job", "Passage"}
    assert [each["name"] for each in api.post("/agents/support/evaluate/", json={}).json()["results"]] == [
        "I like zebras [[say Noted.]]"
    ]


def test_the_admin_erases_once_no_call_is_in_doubt(leave_traces, builder):
    page = f"/admin/privacy/end-user/?user={ANN}"
    assert "This user's data" in builder.get(f"/admin/runtime/conversation/{leave_traces(ANN, 'x').id}/change/").text
    SideEffect.objects.update(status="unknown")
    assert "Erase everything" not in builder.get(page).text
    assert builder.post(page).status_code == 409 and Remembered.objects.exists()
    SideEffect.objects.update(status="done")
    assert "Something still waits in 1" in builder.get(page).text
    assert "is erased" in builder.post(page, follow=True).text
    assert "Nothing is held" in builder.get(page).text


def test_the_name_means_one_user_of_one_channel_in_one_workspace(
    leave_traces, talk, api, agent, client_with, elsewhere
):
    leave_traces(ANN, "aardvarks"), talk("Without a name")
    before = tables_with(ANN, "aardvarks")
    foreign = client_with(ApiKey(workspace=elsewhere).issue())
    chat_only = client_with(ApiKey(workspace=agent.workspace, agent=agent).issue())
    attempts = [
        (api, "user="),
        (api, ""),
        (api, f"user={ANN}&channel=visitor"),
        (foreign, f"user={ANN}"),
        (chat_only, f"user={ANN}"),
    ]
    assert [each.delete(f"/end-user/?{query}").status_code for each, query in attempts] == [400, 400, 200, 200, 403]
    assert tables_with(ANN, "aardvarks") == before and Conversation.objects.count() == 2
