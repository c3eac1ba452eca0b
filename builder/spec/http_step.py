from typing import Literal

from pydantic import ConfigDict

from builder.spec.step import BaseStep
from builder.spec.transports import Http


class HttpStep(BaseStep):
    """Sends HTTP requests when their actions are triggered, and keeps the answers for later steps."""

    model_config = ConfigDict(title="HTTP calls")
    type: Literal["http"] = "http"

    @property
    def transports(self) -> list[Http]:
        return []
