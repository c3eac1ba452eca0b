"""An entry in a whitelist: a registered tool by its name, or a tool of the builder's own."""

import re
from collections.abc import Iterator
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    ConfigDict,
    Field,
    SerializerFunctionWrapHandler,
    model_serializer,
    model_validator,
)

from builder.registry import TOOLS
from builder.spec import thresholds
from builder.spec.base import STORED, Label, LongText, Name, Numeric, Spec, labelled, plugin_hint, suggestion
from builder.spec.parameters import NO_PARAMETERS, Parameters, arguments_of
from builder.spec.transports import Binding, Http, Mcp, Mock, Webhook

Approver = Literal["none", "user", "staff"]
TRANSFER, LIST_AGENTS = "transfer_to_agent", "list_agents"
KINDS = ("http", "webhook", "mcp", "mock")
VALID_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_-]{0,63}")


def known_tool(name: str) -> str:
    """The registered tool's name, in its own letter case."""
    if not (known := name if name in TOOLS else next((each for each in TOOLS if each.lower() == name.lower()), "")):
        if STORED.get():
            return name
        raise ValueError(f'there is no tool "{name}". {plugin_hint(name, TOOLS)}')
    return known


class Tool(Spec):
    model_config = ConfigDict(title="Tool")
    SHORTHAND = "name"
    name: Label = Field("", title="Name", description="What the model calls it: letters, digits, - and _.")
    description: LongText = Field("", title="Description", description="Tells the model when to use it.")
    parameters: Parameters = Field(NO_PARAMETERS, title="Arguments")
    bind: dict[Name, Binding] = Field(
        {},
        title="Bound arguments",
        description="Filled in by the server, from user.id or properties.NAME. The model cannot see or set them.",
    )
    http: Http | None = None
    webhook: Webhook | None = None
    mcp: Mcp | None = None
    mock: Mock | None = None

    read_only: bool | None = Field(
        None, title="Only reads", description="It changes nothing. Empty: true for a GET request and for a mock."
    )
    idempotent: bool | None = Field(
        None, title="Safe to send again", description="A repeat with the same Idempotency-Key has no second effect."
    )
    approval: Annotated[
        Approver | None,
        BeforeValidator(lambda who: who and str(who).lower() if who is not False else "none"),
        labelled(
            "Approval",
            "Empty: none if it only reads; else the user's, or staff's on a public agent.",
            none="None",
            user="By the user",
            staff="By staff",
        ),
    ] = None
    approval_if: Annotated[
        list[Annotated[Name, AfterValidator(thresholds.checked)]],
        BeforeValidator(lambda given: [given] if isinstance(given, str) else given),
    ] = Field([], title="Only needs approval if", description="Any of these holds, as in amount > 50.")
    approval_expires_s: Annotated[int, Numeric] = Field(
        86_400, ge=1, le=90 * 86_400, title="Approval expires after (s)", description="Then the tool does not run."
    )
    timeout_ms: Annotated[int, Numeric] = Field(30_000, ge=100, le=600_000, title="Timeout (ms)")

    @classmethod
    def respell(cls, data: dict[str, Any]) -> dict[str, Any]:
        if any(kind in data for kind in KINDS) or not isinstance(name := data.get("name"), str):
            return data
        if data.get("description") or data.get("parameters", NO_PARAMETERS) != NO_PARAMETERS:
            raise ValueError(f"needs one of the keys {', '.join(KINDS)}, which says how it runs")
        return data | {"name": known_tool(name.strip())}

    @model_validator(mode="after")
    def check(self) -> Self:
        if len(kinds := [kind for kind in KINDS if getattr(self, kind)]) > 1:
            raise ValueError(f"cannot have both {kinds[0]} and {kinds[1]}")
        if not self.mcp and not VALID_NAME.fullmatch(self.name):
            raise ValueError("needs a name of at most 64 letters, digits, - and _, with a letter first")
        if self.name in (TRANSFER, LIST_AGENTS):
            raise ValueError(f'cannot be called "{self.name}": a team gets that tool by itself')
        if self.mcp and (self.description or self.parameters != NO_PARAMETERS):
            raise ValueError("takes its descriptions and arguments from the MCP server")
        if self.approval_if and (self.approval == "none" or (not self.approval and self.reads)):
            raise ValueError("has approval_if, so approval must be user or staff")
        if (known := arguments_of(self.parameters)) is not None and self.kind not in ("mcp", "registered"):
            for name in self.arguments_used():
                if name not in known and name not in self.bind:
                    raise ValueError(f'uses "{name}", which is not among its arguments. {suggestion(name, known)}')
        for text in self.approval_if:
            thresholds.Threshold.read(text).check_against(self.parameters)
        return self

    @model_serializer(mode="wrap")
    def shorten(self, dump: SerializerFunctionWrapHandler) -> Any:
        is_plain = all(value == Tool.model_fields[key].default for key, value in self if key != "name")
        return self.name if is_plain else dump(self)

    def arguments_used(self) -> Iterator[str]:
        yield from (re.split(r"[.\[\s<>=!]", threshold)[0] for threshold in self.approval_if)
        yield from self.http.arguments_placed() if self.http else ()

    @property
    def kind(self) -> str:
        return next((kind for kind in KINDS if getattr(self, kind)), "registered")

    @property
    def transport(self) -> Http | Webhook | Mcp | None:
        """How it reaches another server, if it does."""
        return self.http or self.webhook or self.mcp

    @property
    def reads(self) -> bool:
        if self.read_only is not None:
            return self.read_only
        if self.kind == "registered":
            return self.name in TOOLS and TOOLS[self.name].reads
        return bool(self.mock or (self.http and self.http.reads))

    @property
    def may_repeat(self) -> bool:
        if self.idempotent is not None:
            return self.idempotent
        return self.kind == "registered" and self.name in TOOLS and TOOLS[self.name].idempotent

    def approver(self, *, public: bool) -> Approver:
        """Who decides, for a call that needs a decision."""
        return self.approval or ("none" if self.reads else "staff" if public else "user")


def by_name(tools: list[Tool]) -> dict[str, tuple[Tool, str]]:
    """Each tool and the name it has at its source, by the name that the model sees."""
    named = {tool.name: (tool, tool.name) for tool in tools if not tool.mcp}
    for tool in tools:
        for theirs in tool.mcp.tools if tool.mcp else ():
            name = base = re.sub(r"^(?![A-Za-z_])", "_", re.sub(r"[^A-Za-z0-9_-]", "_", theirs))[:64]
            number = 1
            while name in named or name in (TRANSFER, LIST_AGENTS):
                name = f"{base[:58]}_{(number := number + 1)}"
            named[name] = (tool, theirs)
    return named


def distinct(tools: list[Tool]) -> list[Tool]:
    """Naming a tool twice is harmless. Defining it twice is not."""
    seen: dict[str | int, Tool] = {}
    for position, tool in enumerate(tools):
        if seen.setdefault(position if tool.mcp else tool.name, tool) != tool:
            raise ValueError(f'has two tools called "{tool.name}"')
    return list(seen.values())
