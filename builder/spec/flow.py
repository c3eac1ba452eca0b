from typing import Literal

from pydantic import ConfigDict, Field

from builder.spec.base import Name
from builder.spec.llm import ModelChoice
from builder.spec.step import BaseStep


class FlowStep(BaseStep):
    """Runs a flow: a Python class that collects fields, asks for approval and acts."""

    model_config = ConfigDict(title="Flow")
    type: Literal["flow"] = "flow"
    flow: Name = Field(title="Flow")
    model: ModelChoice | None = None
