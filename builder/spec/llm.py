from typing import Literal

from pydantic import ConfigDict, Field

from builder.spec.base import Actions, Name, Text
from builder.spec.step import SEND_MESSAGE, BaseStep
from builder.spec.team import ModelSettings
from builder.spec.templates import Template


class LlmStep(ModelSettings, BaseStep):
    """Lets a language model answer, with the tools it is given."""

    model_config = ConfigDict(title="LangChain task")
    type: Literal["llm"] = "llm"
    id: Name = Field(
        "answer", title="Name of the answer", description="Later steps read the answer as memory.current.llm.NAME."
    )
    description: Text = Field("", title="Description")
    actions: Actions = Field([SEND_MESSAGE], min_length=1, title="Runs on the actions", description="Use * for any.")
    message: Template = Field(
        "", title="Message", description="A template for what the model is sent. Empty: the user's message."
    )
    enable_tools: bool = Field(True, title="Enable tools", description="If off, the model gets no tools at all.")
    add_to_output: bool = Field(
        True, title="Add to output", description="If off, the user does not see the answer; only later steps do."
    )
