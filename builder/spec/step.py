from typing import Annotated

from pydantic import Field

from builder.spec.base import Label, Typed

START = "CONVERSATION_START"
END = "CONVERSATION_END"
STOP = "STOP_CONVERSATION"
PAUSE = "PAUSE_CONVERSATION"
CATCH_INPUT = "CATCH_ANY_INPUT_AS_PROPERTY"
SEND_MESSAGE = "send_message"

Language = Annotated[
    Label, Field(title="Language", description="Only if context.lang is this, such as de. Empty: in any language.")
]


class BaseStep(Typed):
    name: Label = Field("", title="Name", description="Only for you, to tell steps apart.")
