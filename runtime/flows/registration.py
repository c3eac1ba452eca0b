"""The decorator with which a plugin makes a class a flow."""

import difflib
import logging
from collections.abc import Callable
from typing import Any, overload

from builder.flows import FLOWS
from runtime.flows.agent import StandardAgent

log = logging.getLogger(__name__)
TAKEN = {*vars(StandardAgent), *StandardAgent.__annotations__}


@overload
def flowagent[A: type[StandardAgent]](flow: A, /) -> A: ...
@overload
def flowagent[A: type[StandardAgent]](
    *, requires_approval: bool | None = None, timeout_ms: int | None = None
) -> Callable[[A], A]: ...
def flowagent(flow: Any = None, /, *, requires_approval: bool | None = None, timeout_ms: int | None = None) -> Any:
    """Let agents serve this class, by its name, with `flow:`. An option that is not given is inherited."""

    def register[A: type[StandardAgent]](flow: A) -> A:
        check(flow)
        if requires_approval is not None:
            flow.requires_approval = requires_approval
        if timeout_ms is not None:
            flow.timeout_ms = timeout_ms
        # No error, since a test suite or a notebook defines the same class again and again.
        if (earlier := FLOWS.get(flow.__name__)) and earlier.__module__ != flow.__module__:
            log.warning("The flow %s of %s replaces that of %s.", flow.__name__, flow.__module__, earlier.__module__)
        FLOWS[flow.__name__] = flow
        return flow

    return register if flow is None else register(flow)


def check(flow: Any) -> None:
    if not (isinstance(flow, type) and issubclass(flow, StandardAgent)):
        raise TypeError(f"@flowagent takes a subclass of StandardAgent, not {flow!r}.")
    if flow.on_running is StandardAgent.on_running:  # It would thank the user, and do nothing.
        for name in difflib.get_close_matches("on_running", vars(flow), cutoff=0.75):
            raise TypeError(f'{flow.__name__} has a method {name}. Did you mean "on_running"?')
    for name in (*flow.input_fields, *flow.output_fields):
        if name in TAKEN:
            raise TypeError(f'{flow.__name__} cannot have a field called "{name}": StandardAgent uses that name.')
