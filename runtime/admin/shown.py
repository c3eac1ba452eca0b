"""People, values and tool calls as the inbox and the transcript show them."""

import json
import unicodedata
from contextlib import suppress
from typing import Any

import msgspec
from django.contrib.auth.models import User
from django.db.models import Case, CharField, OuterRef, QuerySet, Subquery, When
from django.db.models.functions import Cast
from django.utils.html import format_html, format_html_join

from builder.admin import display
from builder.caller import SIGNED
from builder.errors import Invalid
from builder.spec.base import check_size
from runtime.engine.approvals import in_words
from runtime.models import Approval, Conversation, SideEffect
from runtime.tools.running import cause_in

TURNS_PER_PAGE = 50
DIGITS_KEPT = msgspec.json.Decoder(float_hook=str)
TONES = {"approved": "production", "done": "production", "pending": "warning", "unknown": "danger"}
OUTCOMES = {"started": "Under way", "done": "Happened", "failed": "Did not happen", "unknown": "Outcome unknown"}


def with_who(rows: QuerySet[Any], conversation: str = "") -> QuerySet[Any]:
    """Fetch the `member_name` that `who` takes. `conversation` is the path from the rows to theirs."""
    member = User.objects.annotate(key=Cast("pk", CharField())).filter(key=OuterRef(f"{conversation}user"))
    is_member = {f"{conversation}channel": Conversation.Channel.MEMBER}
    named: QuerySet[Any] = rows.annotate(member_name=Case(When(**is_member, then=Subquery(member.values("username")))))
    return named


def who(conversation: Conversation, member_name: str | None) -> str:
    match conversation.channel:
        case Conversation.Channel.MEMBER:
            return member_name or "A former member"
        case Conversation.Channel.VISITOR:
            signed = conversation.user.startswith(SIGNED) and conversation.user.removeprefix(SIGNED)
            return f"{signed} (your site)" if signed else f"Visitor {conversation.user[-4:]}"
    channel = conversation.get_channel_display()
    return f"{conversation.user} ({channel})" if conversation.user else str(channel)


def turn_url(conversation: Conversation, number: int) -> str:
    return f"{display.url_of(conversation)}?page={number // TURNS_PER_PAGE + 1}#turn-{number}"


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else indented(json.dumps(value, ensure_ascii=False))


def indented(text: str) -> str:
    """If it is JSON, and not too deep: indentation grows with the square of the depth."""
    with suppress(msgspec.DecodeError, RecursionError, Invalid):
        check_size(msgspec.json.decode(text))
        return msgspec.json.format(text)
    return text


def readable(value: Any) -> str:
    """HTML for those who read no JSON: an object as labelled facts, and an array as a list."""
    with suppress(msgspec.DecodeError, RecursionError, Invalid):
        check_size(data := DIGITS_KEPT.decode(value) if isinstance(value, str) else value)
        return outlined(data)
    return outlined(as_text(value))


def outlined(value: Any) -> str:
    if value in (None, "", [], {}):
        return format_html('<p class="ap-quiet">{}</p>', "Nothing")
    if isinstance(value, dict):
        facts = ((in_words(name), outlined(each)) for name, each in value.items())
        return format_html('<dl class="ap-facts">{}</dl>', format_html_join("", "<dt>{}</dt><dd>{}</dd>", facts))
    if isinstance(value, list):
        items = format_html_join("", "<li>{}</li>", ([outlined(each)] for each in value))
        return format_html('<ul class="ap-values">{}</ul>', items)
    return format_html('<p class="ap-text">{}</p>', exactly(value))


def exactly(value: Any) -> str:
    """Invisible characters are spelt out: one that reverses the text could make 19 read as 91."""
    text = as_text(value) or '""'
    invisible = (each for each in set(text) - set("\n\t") if unicodedata.category(each) in ("Cc", "Cf"))
    return text.translate({ord(each): f"\\u{ord(each):04x}" for each in invisible})


def call(row: Approval | SideEffect) -> dict[str, Any]:
    labels = row.labels if isinstance(row, Approval) else {}
    fields = [(exactly(labels.get(name) or in_words(name)), exactly(value)) for name, value in row.arguments.items()]
    shown = {"row": row, "title": in_words(row.tool), "fields": fields, "tone": TONES.get(row.status, "")}
    if isinstance(row, Approval):
        return shown | {"is_approval": True, "status": row.status.capitalize()}
    return shown | {"status": OUTCOMES[row.status], "cause": cause_in(row.result)}
