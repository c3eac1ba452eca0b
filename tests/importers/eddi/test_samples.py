"""EDDI's own exports, and what its integration tests assert of them."""

import json
import re
import zipfile
from pathlib import Path

import pytest

from builder import drafts
from builder.admin.display import url_of
from builder.models import Secret, Step
from builder.spec import files
from tests.admin.pages import news_of, submit
from tests.importers.eddi.exports import extension, parser, zipped
from tests.support.servers import eventually

SAMPLES = Path(__file__).parents[4] / "shared/reference/samples/eddi"
pytestmark = pytest.mark.skipif(not SAMPLES.exists(), reason="EDDI's samples are not beside the project")
SERVERS = re.compile(rb"https://api\.(?:openweathermap|themoviedb)\.org|http://localhost:7070")
WEATHER = {"weather": [{"description": "light rain"}], "main": {"temp": 12.5}}


@pytest.fixture
def sample(api, apply, shop):
    """Import a sample with the shop in place of its servers, and give a way to begin conversations."""

    def sample(name):
        with zipfile.ZipFile(SAMPLES / f"{name}.zip") as archive:
            entries = {each: SERVERS.sub(shop.url.encode(), archive.read(each)) for each in archive.namelist()}
        slug = apply(zipped(entries)).agent.slug
        return lambda **body: api.start(slug, **body)

    return sample


def fixture(folder, number=""):
    def read(name):
        return json.loads((SAMPLES / "fixtures" / folder / f"{name}{number}.json").read_text())

    built_in = [extension(name) for name in ("integer", "decimal", "punctuation", "email", "time", "ordinalNumber")]
    corrections = [extension("levenshtein", distance="2"), extension("mergedTerms")]
    first = parser(read("dictionary"), dictionaries=built_in, corrections=corrections)
    return first, ("behavior", read("rules")), ("output", read("output")), "templating", "property"


def labels(turn):
    return [each["label"] for each in turn["quick_replies"]]


@pytest.mark.parametrize("path", sorted(SAMPLES.glob("*/*.zip")), ids=lambda path: path.stem)
def test_a_sample_imports_exports_and_survives_its_forms(apply, client, owner, path):
    job = apply(path.read_bytes())
    exported = files.write(drafts.exported(job.agent)[0])
    assert "REDACTED_API_KEY" not in exported + "".join(job.warnings)
    assert not re.search(r"could not be translated|Left out|no counterpart", "".join(job.warnings))
    assert apply(exported.encode()).version == apply(path.read_bytes()).version == job.version
    assert Secret.objects.count() <= 1
    client.force_login(owner)
    for row in (job.agent, *Step.objects.filter(package__agent=job.agent)[:10]):
        assert "changed successfully" in news_of(submit(client, url_of(row)))
    assert drafts.spec_of(job.agent) == job.version.spec


@pytest.mark.parametrize("v6", [False, True])
def test_the_engines_fixture(imported, api, v6):
    chat = imported(*fixture("agentengine"), v6=v6)
    assert (chat.opening["actions"][1], chat.opening["text"]) == ("welcome", "Welcome! I am E.D.D.I.")
    assert ((turn := chat.say("hello"))["actions"], turn["text"]) == (["greet"], "Hi there! Nice to meet up! :-)")
    assert chat.say("helo")["text"] == "Did we already say hi ?! Well, twice is better than not at all! ;-)"
    assert labels(chat.say("question")) == ["Option 1", "Option 2"]
    assert chat.say("hello", context={"userInfo": {"username": "John"}})["text"] == "Hello John! Nice to meet you! :-)"
    for number, context in enumerate(
        [
            {"someContextKeyString": "someContextValue"},
            {"someContextKeyExpressions": "expression(someValue), expression2(someOtherValue)"},
            {"someContextKeyObject": {"key": "value"}},
        ]
    ):
        assert chat.say("hello", context=context)["actions"] == ["greet", f"acknowledged_context{number + 1}"]
    chat.say("property", "bye")
    assert (chat.properties, chat.send("anything").status_code) == ({"someMeaning": "someValue"}, 410)
    assert imported(*fixture("agentengine", 2), v6=v6).say("hi")["actions"] == ["greet2"]


@pytest.mark.parametrize(
    ("decision", "text"), [("approve", "Account deletion was executed after approval."), ("reject", "")]
)
def test_the_fixture_that_pauses(imported, api, decision, text):
    turn = imported(*fixture("hitl"), v6=True).say("delete")
    assert (turn["status"], turn["text"]) == ("waiting_for_approval", "")
    path = f"/approvals/{turn['approvals'][0]['id']}/"
    assert api.post(path, json={}).status_code == 400
    turn = api.post(path, json={"decision": decision}).json()
    assert (turn["status"], turn["text"]) == ("completed", text)
    assert api.post(path, json={"decision": decision}).status_code == 409


@pytest.mark.parametrize(
    "name", ["v5/weather_bot_v1", "v5/weather_bot_v2", "v6/weather_agent_v1", "v5-demos/weather-bot"]
)
def test_the_weather_bots(sample, shop, name):
    shop.answer, chat = lambda request: WEATHER, sample(name)(user="ann")
    assert chat.say("weather")["actions"][0] == "ask_for_city"
    turn = chat.say("Vienna")
    assert turn["actions"][0] == "current_weather_in_city"
    assert turn["text"] == "The current weather situation of Vienna is light rain at 12.5 °C"
    assert dict(shop.requests[0].query) == {"APPID": "REDACTED_API_KEY", "units": "metric", "q": "Vienna"}
    assert "Vienna" in (chat.properties.get("chosenCity"), chat.properties.get("city"))


def test_the_tv_buddy(sample, shop):
    shop.answer = lambda request: {"results": [{"title": each, "name": each, "vote_average": 8.1} for each in "ABC"]}
    begin = sample("v5-demos/tv-buddy-bot")
    assert begin().say("Chat about Movies!", "What movies are popular?")["text"].startswith("People love A\n\nOh,")
    assert begin().say("Talk TV!", "Search by show title!", "Q & A")["text"].startswith("TITLE: A\n\nRATING: 8.1")
    assert (shop.requests[1].path, dict(shop.requests[1].query)["query"]) == ("/3/search/tv", "Q & A")


def test_the_validation_bot(sample):
    chat = (begin := sample("v5-demos/validation-bot"))(context={"registration": "true"})
    for text, action in [
        ("No, we haven't met before.", "first_contact"),
        ("ann lee", "invalid_username"),
        ("ann", "save_username"),
        ("abc", "invalid_password"),
        ("abcdefg", "ask_for_password_repeat"),
        ("abcdefh", "password_repeated_error"),
        ("abcdefg", "ask_for_password_repeat"),
        ("abcdefg", "save_password"),
        ("Ready!", "CONVERSATION_END"),
    ]:
        assert chat.say(text)["actions"][0] == action, text
    assert "abc" not in str([[turn["input"] for turn in chat.turns()], chat.properties])
    chat = begin()
    assert chat.say("Start Demographics", "I am 12 years old, really")["actions"][0] == "invalid_age"
    assert chat.say("42")["text"].startswith("42! You are looking")
    assert chat.say("Woman", "Tea", "High School")["actions"] == ["demographic_questions_end"]
    assert chat.properties == {"age": "42", "geschlecht": "weiblich", "job": "Tea", "education": "matura"}


def test_the_happy_bot(sample):
    chat = sample("v5-demos/happy-bot")()
    assert [chat.say(text)["actions"] for text in ("Ann", "yes", "sure")] == [
        ["name"],
        ["happy_yes"],
        ["first_tip_yes"],
    ]


def test_the_bot_father_builds_a_bot(sample, shop):
    stores = {
        "behaviorsets": "behavior",
        "langchains": "langchain",
        "outputsets": "output",
        "packages": "package",
        "bots": "bot",
    }

    def created(request):
        kind = stores.get(request.path.rpartition("/")[2], "")
        return 201, {"Location": f"eddi://ai.labs.{kind}{request.path}/{'a' * 24}?version=1"}, b""

    shop.answer, chat = created, sample("v5/bot-father-4.0.0")()
    chat.say(
        "Let's get started!", "My Bot", 'Say "hi".', "Hello", "OpenAI", "a-key", "gpt-4o", "Default (0.7)", "15000"
    )
    turn = chat.say("Yes, enable tools", "Calculator & Web Search", "20", "Create the bot!")
    assert f"[Open chat with Connector Bot My Bot](</chat/unrestricted/{'a' * 24}>)" in turn["text"]
    task = json.loads(shop.requests[2].body)["tasks"][0]
    assert task["parameters"]["systemMessage"] == 'Say "hi".'
    assert (task["builtInToolsWhitelist"], task["conversationHistoryLimit"]) == (["calculator", "websearch"], 20)
    assert json.loads(shop.requests[-1].body)["intent"] == f"my-bot-{'a' * 24}"


def test_the_agent_father_keeps_the_key_that_it_is_told_secret(sample, shop):
    chat = sample("v6/agent-father-6.2.0")()
    assert chat.say("Let's get started!", "Ann", "Be brief.", "Hi", "OpenAI")["ask"]["kind"] == "secret"
    turn = chat.say("key-of-ann", "gpt-5.4", "✅ Create & Deploy")
    assert "**Ann** has been created" in turn["text"]
    assert json.loads(shop.requests[0].body)["apiKey"] == "key-of-ann"
    assert "key-of-ann" not in json.dumps([chat.turns(), chat.properties])


def test_a_pause_that_is_stopped_cannot_be_approved(imported, api):
    turn = (chat := imported(*fixture("hitl"), v6=True)).say("delete")
    assert api.post(f"{chat.path}/stop/").status_code == 202
    assert api.post(f"/approvals/{turn['approvals'][0]['id']}/", json={"decision": "approve"}).status_code == 409
    eventually(lambda: chat.turns()[1]["status"] == "cancelled")
    assert chat.turns()[1]["text"] == ""


def test_the_weather_agent_answers_as_an_intent(sample, api):
    sample("v6/weather_agent_v1")
    turn = api.post("/managed/weather-bot-example/12345/", json={"text": "weather"}).json()
    assert turn["actions"] == ["ask_for_city"]
