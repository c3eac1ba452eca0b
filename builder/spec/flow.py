from typing import Annotated, Literal

from pydantic import AfterValidator, ConfigDict, Field

from builder.flows import FLOWS as FLOWS
from builder.spec.base import STORED, Actions, Name, plugin_hint
from builder.spec.role import ModelChoice
from builder.spec.step import BaseStep

WAITING, COMPLETED, CANCELLED, FAILED = "flow_waiting", "flow_completed", "flow_cancelled", "flow_error"
"""Each message that a flow takes triggers one of these actions."""


def known_flow(name: str) -> str:
    if name not in FLOWS and not STORED.get():
        raise ValueError(f'there is no flow "{name}". {plugin_hint(name, FLOWS)}')
    return name


FlowName = Annotated[Name, AfterValidator(known_flow)]


class FlowStep(BaseStep):
    """Runs a flow: a Python class that collects fields, asks for approval and acts."""

    model_config = ConfigDict(title="Flow")
    type: Literal["flow"] = "flow"
    flow: FlowName = Field(title="Flow", json_schema_extra={"options": "flows"})
    actions: Actions = Field(
        [],
        title="Starts on the actions",
        description="Empty: on any message. Once started, it takes every message until it ends.",
    )
    model: ModelChoice | None = Field(
        None, title="Model", description="Reads several answers, and corrections, from one message."
    )
