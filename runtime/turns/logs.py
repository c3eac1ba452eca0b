"""Which turn a line of the log belongs to. Settings import this, so it imports nothing of the project."""

import logging
from contextvars import ContextVar

TURN: ContextVar[tuple[str, int] | None] = ContextVar("turn", default=None)
"""The conversation and number of the turn that this code runs for."""


def name_turn(record: logging.LogRecord) -> bool:
    """A handler's filter that lets everything through."""
    if turn := TURN.get():
        vars(record).update(turn=f"{turn[0]}/{turn[1]}", conversation=turn[0])
    return True
