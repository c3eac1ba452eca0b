"""The whole agent: what a Version holds and the runtime runs."""

import re
from collections.abc import Iterator
from typing import Annotated, Any, Literal

from anyascii import anyascii
from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field

from builder import limits
from builder.flows import FLOWS
from builder.registry import TOOLS
from builder.spec.base import Label, LongText, Name, Numeric, Spec, labelled
from builder.spec.budgets import Budget
from builder.spec.flow import FlowStep
from builder.spec.http_step import HttpStep
from builder.spec.interview import CreateAgentStep, InterviewStep
from builder.spec.llm import LlmStep
from builder.spec.output import OutputStep
from builder.spec.parser import ParserStep
from builder.spec.properties import PropertiesStep
from builder.spec.role import ModelChoice
from builder.spec.rules import RulesStep
from builder.spec.step import BaseStep
from builder.spec.tests import Test
from builder.spec.tools import Tool
from builder.spec.transports import Http, Mcp, Webhook
from builder.spec.widget import Widget

WIZARD = "agent-father"
SLUG_LENGTH = 60

BuilderStep = ParserStep | RulesStep | PropertiesStep | HttpStep | LlmStep | FlowStep | OutputStep


def slug_of(name: str) -> str:
    return (
        "-".join(re.findall(r"[a-z0-9]+", anyascii(name).lower().replace("'", "")))[:SLUG_LENGTH].strip("-") or "agent"
    )


def checked_slug(slug: str) -> str:
    if not re.fullmatch(rf"[a-z0-9][a-z0-9_-]{{0,{SLUG_LENGTH + 9}}}", slug):
        raise ValueError(f'may hold only lower-case letters, digits, - and _, as in "{slug_of(slug)}"')
    return slug


class Package(Spec):
    name: Label = ""
    steps: list[Annotated[BuilderStep, Field(discriminator="type")]] = []


class Profile(Spec):
    """An agent apart from its behaviour."""

    model_config = ConfigDict(title="Agent")
    name: Name = Field(title="Name")
    slug: Annotated[Name, AfterValidator(checked_slug)] = Field(
        "", title="Slug", description="Its name in links and in the API. Empty: made from the name."
    )
    description: LongText = Field("", title="Description")
    access: Annotated[
        Literal["private", "public"],
        BeforeValidator(lambda access: str(access).lower()),
        labelled("Access", private="Private: members and API keys", public="Public: anyone with the link"),
    ] = "private"
    fallback: LongText = Field(
        "Sorry, I can't answer right now. Please try again in a moment.",
        min_length=1,
        title="Fallback wording",
        description="What visitors read when a turn fails. Members and API keys get the cause.",
    )
    visitor_tokens_per_day: Annotated[int, Numeric] = Field(
        limits.VISITOR_TOKENS_PER_DAY,
        ge=0,
        le=10**12,
        title="Visitors' tokens per day",
        description="What all visitors of a public agent may use together, per UTC day.",
    )
    budget: Budget | None = Field(
        None,
        title="Budget",
        description="For all of its conversations together. Once it is spent, messages are refused.",
    )
    user_budget: Budget | None = Field(None, title="Budget for each user")
    retention_days: Annotated[int | None, Numeric] = Field(
        None,
        ge=1,
        le=36_500,
        title="Days to keep conversations",
        description="Once deployed, conversations idle for longer are deleted for good, old ones too, and with a "
        "user's last one what is remembered of them. Empty: keep them.",
    )
    takeover_wait_s: Annotated[int, Numeric] = Field(
        300,
        ge=1,
        le=7 * 86_400,
        title="Wait for a person (s)",
        description="How long a user who asks for a person waits. Then it becomes a follow-up.",
    )
    widget: Widget = Widget()
    tests: list[Test] = Field(
        [], max_length=limits.TESTS, title="Tests", description="A version that fails one of these is not deployed."
    )

    @classmethod
    def respell(cls, data: dict[str, Any]) -> dict[str, Any]:
        return data if data.get("slug") else data | {"slug": slug_of(str(data.get("name", "")))}


class AgentSpec(Profile):
    packages: list[Package] = []

    def steps[S: BaseStep](self, kind: type[S]) -> Iterator[S]:
        """Every step of that kind, in the order in which they run."""
        return (step for package in self.packages for step in package.steps if isinstance(step, kind))

    def models(self) -> list[ModelChoice]:
        of_tasks = [model for task in self.steps(LlmStep) for role in task.roles for model in role.models]
        return of_tasks + [step.model for step in self.steps(FlowStep) if step.model]

    def tools(self) -> list[Tool]:
        return [tool for task in self.steps(LlmStep) for role in task.roles for tool in role.tools]

    def gone(self) -> list[str]:
        """The tools and flows that no plugin defines any more. Only a stored spec can have any."""
        tools = [tool.name for tool in self.tools() if tool.kind == "registered" and tool.name not in TOOLS]
        return tools + [step.flow for step in self.steps(FlowStep) if step.flow not in FLOWS]

    def transports(self) -> list[Http | Webhook | Mcp]:
        """Everything of the builder's own that reaches another server."""
        of_tools = [tool.transport for tool in self.tools() if tool.transport]
        return [*of_tools, *(each for step in self.steps(HttpStep) for each in step.transports)]


class ShippedPackage(Package):
    steps: list[Annotated[BuilderStep | InterviewStep | CreateAgentStep, Field(discriminator="type")]] = []  # type: ignore[assignment]


class ShippedSpec(AgentSpec):
    packages: list[ShippedPackage] = []  # type: ignore[assignment]
