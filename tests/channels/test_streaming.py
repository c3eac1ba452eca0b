import pytest

from tests.support.clients import events_of
from tests.support.servers import eventually

SUM = '[[call calculator {"expression": "17 * 23"}]]'


def text_of(events):
    return "".join(event["text"] for event in events if event["type"] == "delta")


def test_deltas_add_up_to_the_text_and_done_comes_last_with_the_stored_turn(chat):
    for script in ("[[words 300]]", "[[words 20]] [[delay 5]]", "[[say é 🙂\n\ndata: x]]", "[[quirk think]]", SUM):
        *events, done = chat.stream(script)
        assert "done" not in [event["type"] for event in events]
        assert text_of(events) == done["turn"]["text"] != ""
        assert done == {"type": "done", "turn": chat.turns()[-1]}


def test_tool_activity_is_announced_before_the_answer(chat):
    call, result, delta, _ = chat.stream(f"{SUM} [[say ok]]")
    asked = {"name": "calculator", "arguments": {"expression": "17 * 23"}, "mock": False}
    assert call == {"type": "tool_call", "id": call["id"], **asked}
    assert result == {"type": "tool_result", "id": call["id"], "name": "calculator", "result": "391", "status": "done"}
    assert delta == {"type": "delta", "text": "ok"}


def test_a_stream_tells_proxies_not_to_buffer_it(chat):
    headers = chat.send("hi", stream=True).headers
    assert headers["content-type"].startswith("text/event-stream")
    assert (headers["x-accel-buffering"], headers["cache-control"]) == ("no", "no-store, no-transform")


def test_a_turn_that_fails_early_sends_only_done(chat):
    assert [(event["type"], event["turn"]["status"]) for event in chat.stream("[[status 400]]")] == [("done", "failed")]


@pytest.mark.parametrize("rejoin", [False, True])
def test_a_dropped_stream_still_saves_the_turn_and_can_be_followed_again(chat, api, rejoin):
    stream = chat.stream("[[words 20]] [[delay 10]]")
    next(stream)
    stream.close()
    if not rejoin:
        eventually(lambda: chat.turns()[1]["status"] == "completed")
    with api.stream("GET", f"{chat.path}/turns/1/events/") as response:
        events = list(events_of(response))
    assert text_of(events) == events[-1]["turn"]["text"] == chat.turns()[1]["text"]
    assert text_of(events).split() == [f"w{number}" for number in range(20)]


def test_stop_keeps_what_was_said_and_the_conversation_goes_on(chat, api, model):
    stream = chat.stream("[[words 2000]] [[delay 20]]")
    first = next(stream)
    assert api.post(f"{chat.path}/stop/").status_code == 202
    *events, done = first, *stream
    assert (done["turn"]["status"], done["turn"]["text"]) == ("cancelled", text_of(events))
    chat.say("go on")
    assert model.requests()[-1]["messages"][1] == {"role": "assistant", "content": text_of(events)}


def test_stop_with_nothing_running_does_not_touch_the_next_turn(chat, api):
    assert api.post(f"{chat.path}/stop/").status_code == 202
    assert chat.say("hi")["status"] == "completed"
