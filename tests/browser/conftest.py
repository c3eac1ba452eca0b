import pytest

from tests.support.chat_page import ChatPage


@pytest.fixture
def chat(page, server, sign_in, member, connection, deploy):
    """A member's chat with the agent Support."""
    deploy(intro="Hello!", tools=["calculator"])
    sign_in(member)
    return ChatPage(page, server, "support")
