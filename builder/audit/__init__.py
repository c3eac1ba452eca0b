"""The audit log."""

from builder.audit.entries import record

__all__ = ["record"]
