from django.db.models import Model
from django.utils.text import Truncator

from builder.caller import Caller
from builder.models import AuditEntry


def record(caller: Caller, action: str, subject: Model | str, detail: str = "") -> None:
    """Log that the caller did something, such as `record(caller, "deployed", agent, "Version 3 to production")`.

    Call it in the transaction that does it. Pass no secret, and nothing that an end user wrote.
    """
    texts = {
        "actor": caller.name,
        "action": action,
        "kind": str(subject._meta.verbose_name) if isinstance(subject, Model) else "",
        "subject": str(subject),
        "detail": detail,
        "address": caller.address,
    }
    AuditEntry.objects.create(
        workspace_id=caller.workspace_id or None,
        actor_id=f"{caller.kind}:{caller.id}",
        interface=caller.interface,
        **{name: fitted(name, text) for name, text in texts.items()},
    )


def fitted(field: str, text: str) -> str:
    storable = text.replace("\0", "").encode(errors="replace").decode()
    return Truncator(storable).chars(vars(AuditEntry._meta.get_field(field))["max_length"])
