"""Exporting and erasing all that a workspace holds about one end user."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import starmap
from typing import Any

import msgspec
from django.db import transaction
from django.db.models import QuerySet, Sum
from django.http import StreamingHttpResponse
from rest_framework import serializers

from builder import audit, withdrawals
from builder.caller import Caller, Needs
from builder.errors import Conflict
from builder.models import Agent, Workspace
from runtime.console import export
from runtime.console.queries import Query
from runtime.engine.state import decode_state
from runtime.models import Conversation
from runtime.privacy import holdings, quotes

NEEDS = Needs(read="operator")
CONVERSATIONS_AT_ONCE = 20
IN_DOUBT = "A tool call for this user is under way, or its outcome is unknown. Settle it in the inbox first."


class Who(Query):
    user = serializers.CharField(max_length=200, trim_whitespace=False, help_text="As in their conversations.")
    channel = serializers.ChoiceField(Conversation.Channel.values, default=Conversation.Channel.KEY.value)


@dataclass(frozen=True)
class EndUser:
    workspace_id: int
    channel: str
    user: str

    @classmethod
    def named(cls, caller: Caller, query: Any) -> EndUser:
        """Raises `Invalid`, also for an empty name, which would stand for everybody who has none."""
        caller.require(NEEDS.read)
        return cls(caller.workspace_id, **Who(query).wanted)

    @property
    def reference(self) -> str:
        """What the audit log has in place of their name."""
        return quotes.reference(self.workspace_id, self.channel, self.user)

    @property
    def conversations(self) -> QuerySet[Conversation]:
        agents = Agent.objects.filter(workspace_id=self.workspace_id)
        return Conversation.objects.filter(agent__in=agents, channel=self.channel, user=self.user).order_by()

    def own_rows(self) -> dict[str, QuerySet[Any]]:
        return {
            name: model.objects.filter(channel=self.channel, user=self.user, **{path: self.workspace_id})
            for name, (model, path) in holdings.OF_USER.items()
        }

    def quoted(self) -> dict[str, list[Any]]:
        answers = quotes.in_knowledge(self.workspace_id, [self.reference]).values("title", "base__name")
        return {"knowledge": list(answers), "tests": quotes.in_tests(self.workspace_id, self.reference)}

    def counts(self) -> dict[str, int]:
        conversations = self.conversations
        parts = {
            name: kind.objects.filter(conversation__in=conversations) for name, kind in holdings.IN_CONVERSATION.items()
        }
        return {
            "conversations": conversations.count(),
            "turns": conversations.aggregate(turns=Sum("turns_taken", default=0))["turns"],
            **{name: rows.count() for name, rows in (parts | self.own_rows()).items()},
            **{name: len(copies) for name, copies in self.quoted().items()},
        }

    def export(self, caller: Caller) -> StreamingHttpResponse:
        audit.record(caller, "exported the data of", f"end user {self.reference}")
        return export.download(self.as_json(), f"end-user-{self.reference}.json", "application/json")

    def as_json(self) -> Iterator[bytes]:
        own = {name: list(rows.values()) for name, rows in self.own_rows().items()}
        head = {"channel": self.channel, "user": self.user, **own, **self.quoted()}
        return export.holding(head, "conversations", map(conversation_as_json, export.each_of(self.conversations)))

    def erase(self, caller: Caller) -> dict[str, int]:
        """Returns what there was. It goes in small transactions; if it is cut off, doing it again finishes it."""
        caller.require(NEEDS.change)
        check_settled(self.conversations)
        counts = self.counts()
        detail = ", ".join(f"{name.replace('_', ' ')}: {count}" for name, count in counts.items() if count)
        audit.record(caller, "erased the data of", f"end user {self.reference}", detail or "There was none.")
        while batch := list(self.conversations.values_list("pk", flat=True)[:CONVERSATIONS_AT_ONCE]):
            with transaction.atomic():
                locked = Conversation.objects.filter(pk__in=batch)
                list(locked.select_for_update().values("pk"))  # A turn takes this lock before it makes a call.
                check_settled(locked)
                locked.delete()
        for rows in self.own_rows().values():  # Last, when no turn is left that could write more.
            rows.delete()
        quotes.erase(self.workspace_id, [self.reference])
        withdrawals.note([self.reference])
        return counts


def erase_again(references: set[str]) -> int:
    """After a restore. What was in doubt in the backup was settled before they were erased. Returns how many."""
    tables = [(Conversation, "workspace"), *holdings.OF_USER.values()]
    named = {row for model, path in tables for row in model.objects.values_list(path, "channel", "user").distinct()}
    erased = [person for person in starmap(EndUser, named) if person.reference in references]
    for person in erased:
        for rows in (person.conversations, *person.own_rows().values()):
            rows.delete()
    for workspace_id in Workspace.objects.values_list("pk", flat=True):
        quotes.erase(workspace_id, references)
    return len(erased)


def check_settled(conversations: QuerySet[Conversation]) -> None:
    if conversations.filter(holdings.in_doubt()).exists():
        raise Conflict(IN_DOUBT, code="outcome_unknown")


def conversation_as_json(conversation: Conversation) -> Iterator[bytes]:
    state = decode_state(conversation.state)
    head = export.head_of(conversation) | {"context": state.context, "notes": state.notes}
    for name, kind in holdings.IN_CONVERSATION.items():
        head[name] = list(kind.objects.filter(conversation=conversation).order_by("created_at").values())
    turns = export.turns_of(conversation, traced=True)
    return export.holding(head, "turns", ([msgspec.json.encode(turn)] for turn in turns))
