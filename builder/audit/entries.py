import re
from typing import Any

from django.db.models import Model
from django.dispatch import Signal
from django.utils.text import Truncator

from builder.caller import Caller
from builder.models import AuditEntry, Workspace

URL = re.compile(r"(https?://)(?:[^\s/]*@)?([^\s/?#]*)\S*")
recorded = Signal()


def record(caller: Caller, action: str, subject: Model | str, detail: str = "") -> None:
    """Log that the caller did something, such as `record(caller, "deployed", agent, "Version 3 to production")`.

    Call it in the transaction that does it. Pass no secret, and nothing that an end user wrote.
    """
    write(caller, action, subject, detail)
    recorded.send(AuditEntry, action=action, subject=subject)


def write(caller: Caller, action: str, subject: Model | str, detail: str) -> AuditEntry:
    texts = {
        "actor": caller.name,
        "action": action,
        "kind": str(subject._meta.verbose_name) if isinstance(subject, Model) else "",
        "subject": name_of(subject),
        "detail": detail,
        "address": caller.address,
    }
    own = subject.pk if isinstance(subject, Workspace) and action != "deleted" else getattr(subject, "workspace_id", 0)
    return AuditEntry.objects.create(
        workspace_id=own or caller.workspace_id or None,
        actor_id=f"{caller.kind}:{caller.id}",
        interface=caller.interface,
        **{name: fitted(name, text) for name, text in texts.items()},
    )


def name_of(subject: Any) -> str:
    """A row about an end user goes by an id: the log outlasts their erasure, so it must not quote them."""
    if hasattr(subject, "conversation_id"):
        return f"{getattr(subject, 'tool', '')} in conversation {subject.conversation_id}".strip()
    is_personal = hasattr(subject, "channel") or getattr(subject, "end_user", False)
    return str(subject.pk if is_personal else subject)


def fitted(field: str, text: str) -> str:
    """Of an address only the origin is kept: a key may be in any other part, as in a webhook's path."""
    storable = URL.sub(r"\1\2", text).replace("\0", "").encode(errors="replace").decode()
    return Truncator(storable).chars(vars(AuditEntry._meta.get_field(field))["max_length"])
