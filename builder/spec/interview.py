"""Steps that run the server's own code, and so are only for agents that ship with it."""

from typing import Literal

from pydantic import JsonValue

from builder.spec.base import Name, Names, Spec, Text
from builder.spec.conditions import Condition
from builder.spec.output import QuickReply
from builder.spec.step import BaseStep
from builder.spec.templates import Template


class Question(Spec):
    name: Name
    """The property that holds the answer. The runtime has a field of the same name, which checks it."""
    label: Name
    text: Template
    step: int
    """Its place in the progress mark."""
    kind: Literal["text", "secret"] = "text"
    quick_replies: list[QuickReply] = []
    when: list[Condition] = []
    otherwise: JsonValue = None
    """The property's value if `when` does not pass."""
    depends_on: Names = []
    """It is asked again when one of these answers changes."""
    hint: Text = ""


class InterviewStep(BaseStep):
    """Asks its questions in order, and triggers `confirmed` or `cancelled`. The last question is the summary."""

    type: Literal["interview"] = "interview"
    questions: list[Question]


class CreateAgentStep(BaseStep):
    """Builds and deploys the agent that the interview's answers describe, and triggers `created`."""

    type: Literal["create_agent"] = "create_agent"
    actions: Names
