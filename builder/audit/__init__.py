"""The audit log. `record` writes one entry; inside `watching`, changes to rows are recorded by themselves."""

from builder.audit.entries import record
from builder.audit.watch import watching

__all__ = ["record", "watching"]
