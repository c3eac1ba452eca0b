import json

from runtime.models import Turn
from tests.teams.cast import to, use


def internal(name, **keys):
    return {"name": name, "visibility": "internal", **keys}


def refund(model):
    return {"name": "refund", "http": {"method": "POST", "url": f"{model.origin}/hook/refund"}}


def refunds(model):
    return sum(entry["path"] == "/hook/refund" for entry in model.http.get("/_log").json())


def test_an_internal_members_answer_reaches_its_caller_and_the_log_but_never_the_user(chat_with, cast):
    chat = chat_with(internal("risk", tools=["calculator"]))
    cast.script(
        ("main", to("risk")), ("risk", use("calculator", expression="6*7")), ("risk", "Score 42."), ("main", "Fine.")
    )
    events = list(chat.stream("Can I borrow?"))
    assert cast.last_message(1) == "Can I borrow?"
    assert cast.last_message() == "risk answers: Score 42."
    assert [event["type"] for event in events] == ["delta", "done"]
    assert not any(word in json.dumps([events, chat.turns()]) for word in ("risk", "Score", "6*7"))

    kept = [entry["message"] for entry in Turn.objects.get(number=1).trace_entries if entry["kind"] == "internal"]
    assert [(each["type"], each["sender"], each["internal"], each["tokens"]) for each in kept] == [
        ("handoff", "Support", True, 10), ("tool", "risk", True, 10), ("text", "risk", True, 10)
    ]  # fmt: skip
    assert events[-1]["turn"]["usage"]["total"] == 40


def test_calls_to_an_internal_member_are_capped_per_turn(chat_with, cast):
    chat = chat_with(internal("risk", max_calls=2))
    asked = [("main", to("risk")), ("risk", "Low.")]
    cast.script(*asked, *asked, ("main", to("risk")), ("main", "Fine."), *asked, ("main", "Still fine."))
    chat.say("Hi")
    assert "as often as one turn allows" in cast.last_message()
    assert chat.say("Again")["text"] == "Still fine."


def test_an_internal_member_can_call_only_other_internal_ones(chat_with, cast):
    chat = chat_with(internal("risk"), internal("fraud"), {"name": "billing"})
    cast.script(("main", to("risk")), ("risk", to("fraud")), ("fraud", "None."), ("risk", "Low."), ("main", "Fine."))
    assert chat.say("Hi")["text"] == "Fine."
    assert cast.targets(1) == ["fraud"]


def test_a_pipeline_runs_its_members_in_order_and_returns_the_last_answer(chat_with, cast):
    chat = chat_with(internal("draft"), internal("edit"), pipelines=[{"name": "write", "members": ["draft", "edit"]}])
    cast.script(("main", to("write")), ("draft", "Rough."), ("edit", "Polished."), ("main", "Here it is."))
    assert chat.say("Write")["text"] == "Here it is."
    assert cast.targets(0) == ["write"]
    assert {"role": "assistant", "content": "Rough."} in cast.requests[2]["messages"]
    assert cast.last_message() == "write answers: Polished."


def test_a_pipeline_as_the_start_runs_before_each_answer(chat_with, cast):
    chat = chat_with(internal("draft"), pipelines=[{"name": "write", "agents": ["draft"]}], start="write")
    cast.script(("draft", "One."), ("main", "First."), ("draft", "Two."), ("main", "Second."))
    assert chat.say("Go", "Again")["text"] == "Second."


def test_an_internal_members_side_effect_waits_for_approval_and_runs_once(chat_with, cast, api, model):
    chat = chat_with(internal("clerk", tools=[refund(model)]))
    cast.script(("main", to("clerk")), ("clerk", use("refund")), ("clerk", "Refunded."), ("main", "Done."))
    [approval] = chat.say("Refund me")["approvals"]
    assert refunds(model) == 0
    assert api.post(f"/approvals/{approval['id']}/", json={"decision": "approve"}).json()["text"] == "Done."
    assert refunds(model) == 1


def test_the_caller_learns_of_a_side_effect_even_if_the_internal_member_fails_after_it(chat_with, cast, model):
    chat = chat_with(internal("clerk", tools=[refund(model) | {"approval": "none"}]))
    cast.script(("main", to("clerk")), ("clerk", use("refund")), ("clerk", 400), ("main", "It went through."))
    assert chat.send("Refund me").status_code == 502
    chat.say("Well?")
    assert "Done on the way: refund({})" in json.dumps(cast.requests[-1]["messages"])
