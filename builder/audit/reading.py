"""Which entries a caller may read, for the admin and the API."""

from django.db.models import Q, QuerySet

from builder.caller import Caller
from builder.models import AuditEntry

SEARCHED = ["actor", "action", "kind", "subject", "detail", "address"]


def readable(caller: Caller) -> QuerySet[AuditEntry]:
    """The workspace's. Superusers also get those that belong to none, such as changes to users."""
    caller.require("owner")
    own = Q(workspace_id=caller.workspace_id)
    return AuditEntry.objects.filter(own | Q(workspace=None) if caller.is_operator else own)
