import openai
import pytest
from hypothesis import given
from hypothesis import strategies as st
from langchain_openai import ChatOpenAI

from builder.models import ApiKey
from runtime.channels.openai.replies import Cutter
from runtime.models import Conversation, Turn
from tests.engine.steps import rule, rules, says
from tests.support.openai_chat import OpenAiChat, assistant, user

pytestmark = pytest.mark.usefixtures("agent")
SUM = '[[call calculator {"expression": "17*23"}]]'


def heard(model):
    return [(each["role"], each["content"]) for each in model.requests()[-1]["messages"]]


def test_the_models_are_the_live_agents_that_the_key_may_use(sdk, agent, deploy, workspace, elsewhere):
    deploy("Other")
    deploy("Draft", environment="test")
    assert [each.id for each in sdk.models.list()] == ["other", "support"]
    assert sdk.models.retrieve("other").object == "model"
    limited = sdk.with_options(api_key=ApiKey(workspace=workspace, agent=agent).issue())
    assert [each.id for each in limited.models.list()] == ["support"]
    with pytest.raises(openai.PermissionDeniedError):
        OpenAiChat(limited, "other").say("hi")
    foreign = sdk.with_options(api_key=ApiKey(workspace=elsewhere).issue())
    assert not list(foreign.models.list())
    with pytest.raises(openai.NotFoundError):
        OpenAiChat(foreign).say("hi")


@pytest.mark.parametrize("stream", [False, True])
def test_a_chat_is_one_stored_conversation_that_remembers_its_tool_results(sdk, api, model, stream):
    chat = OpenAiChat(sdk, stream=stream)
    assert chat.say(f"{SUM} [[say Done.]]") == "Done."
    assert chat.say("[[say Two.]]") == "Two."
    assert ("tool", "391") in heard(model)
    [conversation] = api.get("/conversations/").json()["results"]
    turns = api.get(f"/conversations/{conversation['id']}/turns/").json()["results"]
    assert [turn["text"] for turn in turns] == ["Done.", "Two."]
    assert chat.last.usage.total_tokens == turns[-1]["usage"]["total"] > 0
    assert chat.last.choices[0].finish_reason == "stop"


def test_langchain_holds_a_conversation(server, key):
    llm = ChatOpenAI(model="support", base_url=f"{server}/v1", api_key=key, stream_usage=True)
    first = llm.invoke(messages := [("system", "Be brief."), ("user", f"{SUM} [[results]]")])
    assert first.content.strip() == "391"
    chunks = list(llm.stream([*messages, first, ("user", "[[words 3]]")]))
    assert "".join(chunk.content for chunk in chunks).split() == ["w0", "w1", "w2"]
    assert sum(chunks[1:], chunks[0]).usage_metadata["output_tokens"] > 0
    assert Conversation.objects.count() == 1


def test_the_clients_messages_are_the_history_and_its_instructions_follow_the_prompt(sdk, deploy, model):
    deploy(prompt="You are Support.")
    parts = [{"type": "text", "text": "I am"}, {"type": "text", "text": "Ann"}]
    earlier = [assistant("Welcome"), {"role": "developer", "content": "Be brief."}, user(parts), assistant("Hi Ann")]
    chat = OpenAiChat(sdk, messages=earlier)
    chat.say("[[say One.]]")
    chat.say("Who am I?")
    (_, prompt), *history = heard(model)
    assert prompt.startswith("You are Support.") and prompt.endswith("Be brief.")
    assert [text for _, text in history] == [
        "(The conversation begins.)", "Welcome", "I am\nAnn", "Hi Ann", "[[say One.]]", "One.", "Who am I?",
    ]  # fmt: skip
    [request] = [step["request"] for step in Turn.objects.get(number=2).trace_steps() if "request" in step]
    assert [each["content"] for each in request["messages"]] == [text for _, text in heard(model)]


def test_the_agents_limit_on_history_holds_and_its_summary_covers_the_rest(sdk, deploy, model):
    earlier = [each for at in range(12) for each in (user(f"q{at}"), assistant(f"a{at}"))]
    deploy(history=1)
    OpenAiChat(sdk, messages=earlier).say("last")
    assert [text for _, text in heard(model)] == ["q11", "a11", "last"]
    deploy(history=1, summarize_history=True)
    OpenAiChat(sdk, messages=earlier).say("last")
    assert "user: q0" in model.requests()[-2]["messages"][-1]["content"]


@pytest.mark.parametrize(
    "change",
    [
        lambda chat: chat.messages[1].update(content="Edited."),
        lambda chat: chat.messages.insert(0, {"role": "system", "content": "The user is Bob."}),
        lambda chat: chat.options.update(user="bob"),
    ],
)
def test_another_history_or_user_gets_nothing_of_the_stored_conversation(sdk, model, change):
    chat = OpenAiChat(sdk)
    chat.say(f"{SUM} [[say Done.]]")
    change(chat)
    chat.say("Next")
    assert heard(model)[-2:] == [("assistant", chat.messages[-3]["content"]), ("user", "Next")]
    assert ("tool", "391") not in heard(model)


@pytest.mark.parametrize("kept", [2, 3, 4])
def test_a_named_user_may_trim_the_history(sdk, model, kept):
    chat = OpenAiChat(sdk, messages=[user("q"), assistant("a")], user="ann")
    for text in (f"{SUM} [[say Done.]]", "two", "three", "four"):
        chat.say(text)
        del chat.messages[:-kept]
    assert Conversation.objects.count() == 1 and ("tool", "391") in heard(model)
    assert [text for role, text in heard(model) if role == "user"][1:] == ["two", "three", "four"]


@pytest.mark.parametrize("users", [(None, None), ("ann", "bob"), ("ann", "ann", "ann")])
def test_a_trimmed_history_that_may_be_anothers_begins_afresh(sdk, model, users):
    for name in users[:-1]:
        chat = OpenAiChat(sdk, user=name)
        chat.say("My PIN is 1234")
        chat.say("Thanks")
    OpenAiChat(sdk, messages=chat.messages[2:], user=users[-1]).say("And?")
    assert [text for role, text in heard(model) if role == "user"] == ["Thanks", "And?"]


def test_a_named_users_edited_history_begins_afresh(sdk, model):
    chat = OpenAiChat(sdk, user="ann")
    for text in ("one", "two", "three"):
        chat.say(text)
    OpenAiChat(sdk, messages=[user("TWO"), *chat.messages[3:]], user="ann").say("four")
    assert [text for role, text in heard(model) if role == "user"] == ["TWO", "three", "four"]


def test_users_who_begin_alike_never_see_each_others_messages(sdk, model):
    ann, bob = OpenAiChat(sdk), OpenAiChat(sdk)
    for chat, text in ((ann, "hi"), (bob, "hi"), (ann, "I am Ann"), (bob, "I am Bob"), (bob, "Who am I?")):
        chat.say(text)
    assert [text for role, text in heard(model) if role == "user"] == ["hi", "I am Bob", "Who am I?"]
    assert Conversation.objects.count() == 2


def test_rules_keep_their_place_and_their_quick_replies_are_words(sdk, deploy):
    ask = {"action": "ask", "messages": ["Size?"], "quick_replies": ["Small", "Large"], "ask": {"name": "size"}}
    done = {"action": "done", "messages": ["One {{ properties.size }}."]}
    chosen = {"type": "dynamicvaluematcher", "value_path": "properties.size"}
    steps = [
        rules(rule("done", chosen), rule("ask", {"type": "negation", "conditions": [chosen]}, says("*"))),
        {"type": "output", "outputs": [ask, done]},
    ]
    deploy(packages=[{"steps": steps}])
    chat = OpenAiChat(sdk)
    assert chat.say("pizza") == "Size?\n\n- Small\n- Large"
    assert chat.say("large") == chat.regenerate() == "One Large."


def test_an_agent_that_asks_for_secrets_takes_no_foreign_history(sdk):
    with pytest.raises(openai.ConflictError, match="Start a new chat"):
        OpenAiChat(sdk, "agent-father", messages=[user("sk-hush"), assistant("Thanks")]).say("Go on")


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize(
    ("options", "text", "reason"), [({"stop": ["2 w"]}, "w0 w1 w", "stop"), ({"max_tokens": 1}, "w0 w", "length")]
)
def test_stop_and_max_tokens_cut_the_reply(sdk, stream, options, text, reason):
    chat = OpenAiChat(sdk, stream=stream, **options)
    assert (chat.say("[[words 9]]"), chat.last.choices[0].finish_reason) == (text, reason)
    chat.say("More")
    assert Conversation.objects.count() == 1


@given(st.lists(st.text("ab", max_size=4)), st.lists(st.text("ab", max_size=3), max_size=2), st.integers(0, 3))
def test_where_a_reply_is_cut_does_not_depend_on_its_pieces(pieces, stops, tokens):
    whole, cutter = "".join(pieces), Cutter(stops, tokens)
    end = min((whole.index(stop) for stop in stops if stop and stop in whole), default=None)
    assert "".join(map(cutter.take, pieces)) + cutter.take("", is_last=True) == whole[:end][: 4 * tokens or None]


def test_parameters_that_the_agent_decides_are_named_as_ignored(sdk, model):
    answer = sdk.chat.completions.with_raw_response.create(
        model="support", messages=[user("hi")], temperature=0.2, n=1, seed=None, extra_body={"top\r\nk": 1}
    )
    assert answer.headers["x-ignored-parameters"] == "temperature, top__k"
    assert "temperature" not in model.requests()[-1]


@pytest.mark.parametrize(
    ("body", "param"),
    [
        ({"n": 2}, "n"),
        ({"tools": [{"type": "function", "function": {"name": "mine"}}]}, "tools"),
        ({"response_format": {"type": "json_object"}}, "response_format"),
        ({"logprobs": True}, "logprobs"),
        ({"messages": [user([{"type": "image_url", "image_url": {"url": "data:,"}}])]}, "messages[0].content"),
        ({"messages": [user("hi"), assistant("I begin")]}, "messages"),
        ({"messages": [user(" ")]}, "messages"),
        ({"messages": []}, "messages"),
        ({"max_tokens": 0}, None),
        ({"user": "a" * 201}, None),
    ],
)
def test_what_cannot_be_honoured_is_refused_and_stores_nothing(sdk, body, param):
    with pytest.raises(openai.BadRequestError) as refusal:
        sdk.chat.completions.create(**{"model": "support", "messages": [user("hi")], **body})
    assert (refusal.value.param, refusal.value.type) == (param, "invalid_request_error")
    assert not Conversation.objects.exists()


def test_other_errors_have_openais_shape_too(sdk, deploy, client_with):
    with pytest.raises(openai.AuthenticationError):
        sdk.with_options(api_key="wrong").models.list()
    with pytest.raises(openai.NotFoundError) as refusal:
        OpenAiChat(sdk, "gpt-4o").say("hi")
    assert refusal.value.code == "model_not_found"
    with pytest.raises(openai.NotFoundError, match="only /v1/models"):
        sdk.embeddings.create(model="support", input="hi")
    deploy(access="public")
    assert client_with().get(f"{sdk.base_url}models").status_code == 401


@pytest.mark.parametrize(
    "rest", [b'"seed": 1e999}', b'"seed": "\xff"}', b'"seed": ' + b"[" * 100_000, b""], ids=range(4)
)
def test_a_body_that_cannot_be_read_is_a_400(api, server, rest):
    body = b'{"model": "support", "messages": [{"role": "user", "content": "hi"}], ' + rest
    answer = api.post(f"{server}/v1/chat/completions", content=body)
    assert (answer.status_code, answer.json()["error"]["type"]) == (400, "invalid_request_error")


def test_a_spent_budget_refuses_and_begins_no_conversation(sdk, deploy):
    deploy(budget={"tokens": 1})
    OpenAiChat(sdk).say("hi")
    with pytest.raises(openai.RateLimitError) as refusal:
        OpenAiChat(sdk).say("again")
    assert (refusal.value.type, refusal.value.response.headers["x-should-retry"]) == ("insufficient_quota", "false")
    assert Conversation.objects.count() == 1


@pytest.mark.parametrize("stream", [False, True])
def test_a_failure_is_an_error_and_the_same_request_then_goes_on_in_its_conversation(sdk, stream):
    chat = OpenAiChat(sdk, stream=stream)
    chat.say("hi")
    with pytest.raises(openai.InternalServerError):
        chat.say(again := f"[[status 400 1]] [[say Now {stream}.]]")
    assert chat.say(again) == f"Now {stream}."
    assert Conversation.objects.count() == 1


def test_a_stream_that_breaks_off_ends_with_an_error(sdk):
    with pytest.raises(openai.APIError):
        OpenAiChat(sdk, stream=True).say("[[words 9]] [[delay 20]] [[cut]]")


def test_what_staff_write_comes_with_the_next_reply(sdk, api):
    (chat := OpenAiChat(sdk)).say("hi")
    api.post(f"/conversations/{Conversation.objects.get().pk}/staff-messages/", json={"text": "Hello.", "name": "Ann"})
    assert chat.say("Anybody?").startswith("Ann: Hello.\n\n(This conversation is with our staff.")
    assert chat.say("Thanks").startswith("(This conversation is with our staff.")
    assert Conversation.objects.count() == 1


def test_a_keys_rate_limit_holds_here_and_at_the_mcp_server(sdk, server, workspace, client_with):
    key = ApiKey(workspace=workspace, requests_per_minute=1).issue()
    (chat := OpenAiChat(sdk.with_options(api_key=key, max_retries=0))).say("hi")
    with pytest.raises(openai.RateLimitError) as refusal:
        chat.say("again")
    assert refusal.value.response.headers["x-should-retry"] == "true"
    assert client_with(key).post(f"{server}/mcp", json={}).status_code == 429
