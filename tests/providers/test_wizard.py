"""The wizard's way to each provider."""

from dataclasses import replace

from builder.models import Connection
from builder.registry import PROVIDERS
from tests.providers.vendors import Ollama, Vertex, only

ANSWERS = {
    "location": "europe-west4",
    "agentName": "Helper",
    "intro": "Hello!",
    "prompt": "Be brief.",
    "temperature": "0",
    "timeout": "60s",
    "enableBuiltInTools": "no",
    "conversationHistoryLimit": "10",
    "confirm": "yes",
}
OWN_QUESTIONS = {
    "openai-compatible": ["baseUrl", "apiKey"],
    "azure-openai": ["baseUrl", "apiKey"],
    "gemini-vertex": ["location", "apiKey"],
    "ollama": ["baseUrl"],
}


def interview(api, **answers):
    """The chat, and for each question asked the labels of its buttons."""
    chat, asked = api.start("agent-father"), {}
    turn = chat.opening
    while turn["ask"]:
        name = turn["ask"]["name"]
        assert name not in asked, turn["text"]
        asked[name] = [reply["label"] for reply in turn["quick_replies"]]
        turn = chat.say((ANSWERS | answers)[name])
    return chat, asked


def test_each_provider_gets_the_questions_it_needs_and_a_working_agent(api, open_vendor, kind):
    vendor, label = open_vendor(kind), PROVIDERS[kind.PROVIDER].label
    chat, asked = interview(api, provider=label, baseUrl=vendor.url, apiKey=vendor.key, modelName=vendor.MODEL)
    assert asked["provider"][:-1] == [info.label for info in PROVIDERS.values()]
    own = [name for name in asked if name in ("baseUrl", "location", "apiKey")]
    assert own == OWN_QUESTIONS.get(kind.PROVIDER, ["apiKey"])
    assert set(asked["modelName"][:-2]) == set(vendor.MODELS)
    assert ("2 minutes" in asked["timeout"]) == (kind is Ollama)
    assert (Connection.objects.get().provider, Connection.objects.get().options) == (kind.PROVIDER, kind.OPTIONS)
    assert api.start(chat.properties["slug"]).say("[[say It works]]")["text"] == "It works"


@only(Vertex, Ollama)
def test_a_second_agent_shares_the_connection(api, vendor):
    picked = "Use the connection main"
    chat, _ = interview(api, provider=vendor.PROVIDER, baseUrl=vendor.url, apiKey=picked, modelName=vendor.MODEL)
    assert Connection.objects.count() == 1
    assert api.start(chat.properties["slug"]).say("[[say It works]]")["text"] == "It works"


def test_the_conversation_takes_the_agents_name_as_its_title(api):
    chat = api.start("agent-father")
    chat.say("OpenAI", "Helper", "back", "Shop helper", "Hello!")
    assert api.get(f"{chat.path}/").json()["title"] == "Shop helper"


def test_a_missing_extra_is_refused_with_the_command_that_installs_it(api, monkeypatch):
    monkeypatch.setitem(PROVIDERS, "local", replace(PROVIDERS["local"], extra_modules=("json", "absent")))
    turn = api.start("agent-father").say("local")
    refusal = api.post("/connections/", json={"name": "here", "provider": "local"})
    assert turn["ask"]["name"] == "provider"
    assert all("-m pip install json absent" in text for text in (turn["text"], refusal.text))
