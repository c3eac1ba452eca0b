import pytest

from builder import limits
from runtime.models import Turn
from runtime.providers import calling
from tests.engine.steps import HEARD, output, outputs

pytestmark = pytest.mark.usefixtures("connection")
SUM = '[[call calculator {"expression": "17 * 23"}]]'


@pytest.fixture(autouse=True)
def no_backoff(monkeypatch):
    monkeypatch.setattr(calling, "FIRST_BACKOFF_SECONDS", 0)


@pytest.fixture
def chat_task(chat_with):
    return lambda *later, **keys: chat_with(HEARD, {"type": "llm", "actions": "heard", **keys}, *later)


def roles(request):
    return [message["role"] for message in request["messages"]]


def test_a_tools_result_reaches_the_answer_and_usage_sums_every_call(chat_task, model):
    turn = chat_task(tools=["calculator"]).say(f"{SUM} [[results]]")
    assert (turn["text"].strip(), turn["messages"][0]["status"]) == ("391", "done")
    sent = [message["content"] or "" for request in model.requests() for message in request["messages"]]
    prompt = sum(len(text) // 4 + 1 for text in sent)
    assert turn["usage"] == {"prompt": prompt, "completion": 11, "total": prompt + 11}


@pytest.mark.parametrize(
    ("keys", "offered"),
    [({"tools": ["datetime"]}, ["datetime"]), ({}, []), ({"tools": ["calculator"], "enable_tools": False}, [])],
)
def test_a_tool_off_the_whitelist_is_neither_offered_nor_run(chat_task, model, keys, offered):
    turn = chat_task(**keys).say(f"{SUM} [[results]]")
    assert [tool["function"]["name"] for tool in model.requests()[0].get("tools", [])] == offered
    assert turn["messages"][0]["status"] == "failed"
    assert "calculator" in turn["text"]
    assert "391" not in turn["text"]


WITH_TOOLS = ["user", "assistant", "tool", "tool", "assistant"]


@pytest.mark.parametrize(
    ("history", "earlier"),
    [(0, []), (1, WITH_TOOLS), (2, WITH_TOOLS * 2), (-1, ["user", "assistant", *WITH_TOOLS * 2])],
)
def test_history_is_cut_by_whole_exchanges(chat_task, model, history, earlier):
    chat_task(tools=["calculator"], history=history, prompt="Be brief.").say("hi", SUM + SUM, SUM + SUM, "bye")
    assert roles(model.requests()[-1]) == ["system", *earlier, "user"]


def test_an_empty_answer_is_left_out_of_later_requests(chat_task, model):
    chat_task().say("[[words 0]]", "hi")
    assert roles(model.requests()[-1]) == ["user"]


def test_a_prompt_is_literal_unless_it_is_a_template(chat_task, model):
    chat_task(prompt="Plan: {{ context.plan }}").say("hi", context={"plan": "gold"})
    chat_task(prompt_template="Plan: {{ context.plan }}").say("hi", context={"plan": "{{ user.id }}"})
    prompts = [request["messages"][0]["content"] for request in model.requests()]
    assert prompts == ["Plan: {{ context.plan }}", "Plan: {{ user.id }}"]


def test_without_add_to_output_only_later_steps_see_the_answer_and_as_text(chat_task):
    chat = chat_task(outputs(output("heard", "<{{ memory.current.llm.mood }}>")), id="mood", add_to_output=False)
    *deltas, done = chat.stream("[[say {{ 1 }} glad]]")
    assert "".join(delta["text"] for delta in deltas) == done["turn"]["text"] == "<{{ 1 }} glad>"


@pytest.mark.parametrize(
    ("keys", "kept"),
    [({}, {"request", "response"}), ({"logResponses": False}, {"request"}), ({"logRequests": False}, {"response"})],
)
def test_the_trace_keeps_requests_and_responses_unless_told_not_to(chat_task, model, keys, kept):
    chat_task(**keys).say("[[say marker]]")
    [entry] = [entry for entry in Turn.objects.get(number=1).trace_entries if entry["kind"] == "model"]
    assert entry.keys() & {"request", "response"} == kept
    assert all("marker" in str(entry[part]) for part in kept)
    assert model.KEY not in str(entry)


def test_a_silent_model_gives_504_without_a_retry(chat_task, model):
    response = chat_task(model={"timeout_ms": 300}).send("[[hang]]")
    assert (response.status_code, response.json()["error"]["code"]) == (504, "model_timeout")
    assert len(model.requests()) == 1


@pytest.mark.parametrize(
    ("script", "status", "attempts"),
    [
        ("[[status 503 2]]", 200, 3),
        ("[[status 408 1]]", 200, 2),
        ("[[status 500]]", 502, 3),
        ("[[status 400]]", 502, 1),
    ],
)
def test_only_a_temporary_failure_is_tried_again(chat_task, model, script, status, attempts):
    chat = chat_task()
    assert chat.send(f"{script} {chat.id}").status_code == status
    assert len(model.requests()) == attempts


def test_nothing_is_tried_again_after_the_first_token(chat_task, model):
    *deltas, done = chat_task().stream("[[words 20]] [[cut]]")
    assert done["turn"]["status"] == "failed"
    assert "".join(delta["text"] for delta in deltas) == done["turn"]["text"] != ""
    assert len(model.requests()) == 1


def test_a_failed_turn_names_the_cause_and_the_conversation_goes_on_without_it(chat_task, model):
    chat = chat_task()
    chat.say("one")
    error = chat.send("[[status 401]]").json()["error"]
    assert error["code"] == "model_auth"
    assert all(part in error["message"] for part in ('"main"', model.url, "scripted 401"))
    chat.say("two")
    assert [each["content"] for each in model.requests()[-1]["messages"] if each["role"] == "user"] == ["one", "two"]
    assert [turn["status"] for turn in chat.turns()] == ["completed", "completed", "failed", "completed"]


def test_a_model_may_use_every_round_but_is_then_stopped(chat_task, model):
    chat = chat_task(tools=["calculator"], history=0)
    assert chat.say("[[then]]".join([SUM] * (limits.MODEL_ROUNDS - 1)))["status"] == "completed"
    model.forget()
    turn = chat.send(f"{SUM} [[loop]]").json()
    assert (turn["error"]["code"], len(model.requests())) == ("step_limit", limits.MODEL_ROUNDS)
    assert turn["usage"]["completion"] == 10 * limits.MODEL_ROUNDS


def test_a_turn_takes_ten_statements(chat_task, statements):
    chat = chat_task(tools=["calculator"])
    chat.say("one", "two")
    statements.clear()
    chat.say(SUM)
    verbs = [sql.split()[0] for sql, _ in statements if not sql.startswith("BEGIN")]
    assert verbs == ["SELECT", "SELECT", "UPDATE", "INSERT", "SELECT", "SELECT", "UPDATE", "UPDATE", "INSERT", "INSERT"]
