import asyncio

import pytest

from builder.flows import FLOWS


@pytest.fixture(autouse=True)
def own_flows():
    """The flows that a test defines are gone after it."""
    before = dict(FLOWS)
    yield
    FLOWS.clear()
    FLOWS.update(before)


@pytest.fixture
def chat_with(api, deploy):
    """Deploy a flow as `support`, and begin a conversation."""

    def chat_with(flow, user=None, **keys):
        deploy(flow=flow.__name__, **keys)
        return api.start("support", **({"user": user} if user else {}))

    return chat_with


@pytest.fixture(params=["alone", pytest.param("deployed", marks=pytest.mark.django_db(transaction=True))])
def talk(request):
    """Send texts to a new run of a flow, and give what the user is told in answer to each."""

    def alone(flow, *texts):
        agent = flow()
        return [asyncio.run(agent.reply(text)).raw_message for text in texts]

    def deployed(flow, *texts):
        chat = request.getfixturevalue("chat_with")(flow)
        return [chat.say(text)["text"] for text in texts]

    return alone if request.param == "alone" else deployed
