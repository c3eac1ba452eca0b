from django.db import connection as database

from builder import crypto, pipeline
from builder.errors import PlatformError
from builder.models import Agent, ApiKey, Connection, Package, PrivateOrigin, Step
from runtime.models import Conversation
from tests.support.clients import Api


def asked(turn):
    return turn["ask"] and turn["ask"]["name"]


def labels(turn):
    return [reply["label"] for reply in turn["quick_replies"]]


def everything_stored():
    with database.cursor() as cursor:
        tables = database.introspection.table_names()
        return str([(cursor.execute(f"SELECT * FROM {table}"), cursor.fetchall())[1] for table in tables])


def test_the_questions_come_in_order_with_a_progress_mark(wizard, answers):
    turns = wizard().turns()[:-1]
    assert [asked(turn) for turn in turns] == list(answers)
    assert [turn["position"]["step"] for turn in turns] == [0, 0, *range(1, 12)]
    assert labels(turns[-1])[:2] == ["Create the agent!", "Cancel this"]


def test_the_new_agent_uses_every_answer(wizard, api, model):
    done = wizard(temperature="0,2", conversationHistoryLimit="1")
    chat = api.start(done.properties["slug"])
    assert chat.opening["text"] == "Hello!"
    assert chat.say("one", "two", '[[call calculator {"expression": "17*23"}]] [[results]]')["text"] == "391\n"
    sent = model.requests()[-2]
    assert (sent["model"], sent["temperature"]) == ("scripted", 0.2)
    assert [tool["function"]["name"] for tool in sent["tools"]] == ["calculator"]
    assert [message["content"] for message in sent["messages"][:2]] == ["Be brief.", "two"]


def test_it_ends_with_every_stage_done_and_links_that_work(wizard, api, client, owner):
    chat = wizard(until="confirm")
    *events, done = chat.stream("Create the agent!")
    assert [each["id"] for each in events if each.get("status") == "done"] == list(pipeline.STAGES)
    links = chat.properties
    assert links["curl"] in done["turn"]["text"]
    client.force_login(owner)
    for name in ("chatUrl", "documentsUrl", "adminUrl", "keysUrl", "apiDocsUrl"):
        assert links[name] in done["turn"]["text"]
        assert client.get(links[name], follow=True).status_code == 200
    assert api.post(links["managedUrl"], json={"text": "[[say hi]]"}).json()["text"] == "hi"


def test_without_tools_the_whitelist_is_skipped_and_empty(wizard, api, model):
    chat = wizard(enableBuiltInTools="no")
    assert "builtInToolsWhitelist" not in map(asked, chat.turns())
    api.start("helper").say("hi")
    assert "tools" not in model.requests()[-1]


def test_a_provider_with_its_own_address_is_not_asked_for_one(wizard):
    assert asked(wizard(until="provider").say("Create an OpenAI agent")) == "agentName"


def test_quotes_newlines_and_templates_stay_text(wizard, api, model):
    text = 'He said "hi"\n{{ properties.apiKey }} {% if %} | [[${x}]] \\'
    chat = wizard(until="confirm", agentName="[x](http://example.com) {{ 1 }}", intro=text, prompt=text)
    assert r"| Name | \[x\](http://example.com) {{ 1 }} |" in chat.turn["text"]
    chat.say("yes")
    agent = api.start(chat.properties["slug"])
    agent.say("hi")
    assert agent.opening["text"] == model.requests()[-1]["messages"][0]["content"] == text


def test_a_taken_name_never_overwrites_an_agent(wizard, deploy, api):
    deploy("Helper", intro="The first")
    assert wizard().properties["slug"] == "helper-2"
    assert api.start("helper").opening["text"] == "The first"


def test_back_walks_through_the_questions_that_were_asked(wizard):
    chat = wizard(until="conversationHistoryLimit", enableBuiltInTools="no")
    assert [asked(chat.say("back")) for _ in range(3)] == ["enableBuiltInTools", "timeout", "temperature"]
    assert asked(chat.say("0.1")) == "timeout"
    assert asked(wizard(until="apiKey").say("Back")) == "prompt"


def test_any_answer_can_be_changed_from_the_summary(wizard):
    chat = wizard(until="confirm", enableBuiltInTools="no")
    assert "| Temperature | 0.1 |" in chat.say("Change temperature", "0.1")["text"]
    assert "| Name | Helper |" in chat.say("change the name", "back")["text"]
    assert asked(chat.say("Change built-in tools", "yes")) == "builtInToolsWhitelist"
    assert asked(chat.say("calculator")) == "confirm"


def test_a_key_is_never_offered_to_a_changed_address(wizard, model):
    chat = wizard(until="confirm")
    turn = chat.say("Change address", f"{model.origin}/other")
    assert asked(turn) == "apiKey"
    assert "Keep this key" not in labels(turn)


def test_the_key_is_trimmed_and_never_stored_or_shown_in_clear(wizard, model):
    chat = wizard(until="confirm", apiKey=f"  {model.KEY}\n")
    assert model.KEY not in everything_stored() + str(chat.turns()) + str(chat.properties)
    chat.say("yes")
    assert model.KEY not in everything_stored()
    assert crypto.unseal(Connection.objects.get().sealed_key) == model.KEY


def test_cancel_creates_nothing_and_drops_the_key(wizard):
    for word in ("cancel", "Cancel this"):
        chat = wizard(until="confirm")
        assert "Nothing was created" in chat.say(word)["text"]
        assert "secrets" not in Conversation.objects.get(pk=chat.id).state
        assert chat.send("yes").status_code == 410
    assert not Connection.objects.exists()
    assert not Agent.objects.filter(shipped=False).exists()


def test_a_refused_key_can_be_retyped_or_kept(wizard, model):
    chat = wizard(until="apiKey")
    turn = chat.say("sk-wrong-key")
    assert (asked(turn), "refused this key" in turn["text"], "sk-wrong" in str(turn)) == ("apiKey", True, False)
    assert asked(chat.say("Keep this key")) == "modelName"
    assert labels(chat.say("Retype the key", model.KEY))[0] == "scripted"


def test_a_stored_connection_can_be_picked_and_is_not_altered(wizard, api, model, operator):
    stored = Connection(name="main", provider="openai-compatible", base_url=model.url, model="other")
    stored.prepare(operator, model.KEY)
    stored.store(operator)
    wizard(apiKey="Use the connection main")
    assert Connection.objects.get().model == "other"
    assert api.start("helper").say("[[say hi]]")["text"] == "hi"


def test_a_private_address_needs_the_operators_leave(wizard, model):
    PrivateOrigin.objects.all().delete()
    turn = wizard(until="baseUrl").say(model.url)
    assert (asked(turn), "private address" in turn["text"]) == ("baseUrl", True)


def test_a_failed_stage_leaves_nothing_and_can_be_confirmed_again(wizard, monkeypatch):
    def refuse(job):
        raise PlatformError("No room.")

    chat = wizard(until="confirm")
    with monkeypatch.context() as patch:
        patch.setitem(pipeline.STAGES, "deploy", refuse)
        turn = chat.send("yes").json()
    assert (turn["error"]["message"], turn["messages"][-1]["status"], asked(turn)) == ("No room.", "failed", "confirm")
    assert not any(model.objects.exists() for model in (Connection, Package, Step))
    chat.say("yes")
    assert chat.properties["slug"] == "helper"


def test_a_chat_only_key_and_a_visitor_cannot_reach_it(server, deploy, workspace):
    for key, status in ((ApiKey(workspace=workspace, agent=deploy()).issue(), 403), (None, 401)):
        with Api(server, key) as api:
            assert api.post("/agents/agent-father/conversations/").status_code == status
