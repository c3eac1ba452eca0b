import pytest
from django.utils import timezone
from msgspec import json

from runtime.engine.records import TurnRecord
from runtime.models import Conversation, Turn
from tests.admin.pages import RULES_AGENT, Appointment


@pytest.fixture
def builder(client, member):
    client.force_login(member)
    return client


@pytest.fixture
def flow():
    """The name of an installed flow."""
    return Appointment.__name__


@pytest.fixture
def greeter(deploy, connection):
    """A deployed agent with a step of every kind, and values that forms tend to mangle."""
    return deploy(**RULES_AGENT)


@pytest.fixture
def converse():
    """Store a conversation with a turn for each dictionary of record fields."""

    def converse(agent, *turns, **fields):
        fields = {"title": "Where is my order?", "channel": "key", "environment": "production"} | fields
        key = f"{Conversation.objects.count():032}"
        conversation = Conversation.objects.create(id=key, agent=agent, workspace_id=agent.workspace_id, **fields)
        stored = {"version": agent.versions.first(), "status": "completed", "created_at": timezone.now()}
        for number, turn in enumerate(turns):
            record = TurnRecord(key, number, 1, agent.name, **turn)
            Turn.objects.create(conversation=conversation, number=number, data=json.encode(record).decode(), **stored)
        return conversation

    return converse
