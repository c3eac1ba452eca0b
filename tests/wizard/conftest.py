import pytest

from builder.models import PrivateOrigin


@pytest.fixture
def answers(model, workspace):
    """A good answer to each question, in order."""
    PrivateOrigin.objects.create(workspace=workspace, origin=model.origin)
    return {
        "provider": "openai-compatible",
        "baseUrl": model.url,
        "agentName": "Helper",
        "intro": "Hello!",
        "prompt": "Be brief.",
        "apiKey": model.KEY,
        "modelName": "scripted",
        "temperature": "0.7",
        "timeout": "15000",
        "enableBuiltInTools": "true",
        "builtInToolsWhitelist": '["calculator"]',
        "conversationHistoryLimit": "10",
        "confirm": "yes",
    }


@pytest.fixture
def wizard(api, answers):
    """Answer the wizard until it asks `until`, or ends. The chat's `turn` is then the last one."""

    def wizard(until=None, **changed):
        chat = api.start("agent-father")
        chat.turn, unused = chat.opening, answers | changed
        while chat.turn["ask"] and chat.turn["ask"]["name"] != until:
            chat.turn = chat.say(unused.pop(chat.turn["ask"]["name"]))
        return chat

    return wizard
