"""Requests that a rules agent makes by itself, with no model."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, ConfigDict, Field, JsonValue, model_validator

from builder.spec import templates
from builder.spec.base import Actions, Name, Numeric, Spec, suggestion, worded
from builder.spec.paths import Path
from builder.spec.step import BaseStep
from builder.spec.templates import Template
from builder.spec.tools import VALID_NAME
from builder.spec.transports import Binding, Http

MOST_ITEMS = 50


def checked_name(name: str) -> str:
    if not VALID_NAME.fullmatch(name):
        raise ValueError("may hold at most 64 letters, digits, - and _, with a letter first")
    return name


class Choices(Spec):
    model_config = worded("Quick replies", "Offer each item of {from_path}", "as the button {label}", "sending {value}")
    from_path: Path = Field(title="List", description="Such as properties.search.body.results.")
    label: Template = Field("{{ item }}", title="Button")
    value: Template = Field("", title="Value", description="Empty: the button's text.")


class Call(Http):
    model_config = worded("Request", "On the action {actions}", "send {method}", "to {url}", "and call it {name}")
    name: Annotated[Name, AfterValidator(checked_name)] = Field(
        title="Name", description="Later steps read properties.NAME.body, .status, .headers and .error."
    )
    actions: Actions = Field(title="Actions", min_length=1, description="Use * for any action.")
    arguments: dict[Name, JsonValue] = Field({}, title="Arguments", description="Text is a template.")
    bind: dict[Name, Binding] = Field({}, title="Bound arguments", description="user.id or properties.NAME")
    on_success: Actions = Field([], title="If it succeeds, trigger")
    on_failure: Actions = Field([], title="If it fails, trigger")
    quick_replies: Choices | None = Field(None, title="Quick replies from the answer")
    for_each: Path | None = Field(None, title="Once for each item of", description="Templates read it as item.")
    timeout_ms: Annotated[int, Numeric] = Field(30_000, ge=100, le=600_000, title="Timeout (ms)")
    retries: Annotated[int, Numeric] = Field(
        0, ge=0, le=5, title="Retries", description="For a read that gets no answer, or 429 or 5xx."
    )
    retry_delay_ms: Annotated[int, Numeric] = Field(
        1000, ge=0, le=10_000, title="Delay before a retry (ms)", description="It grows with each one."
    )
    read_only: bool = Field(False, title="Only reads, although it is not a GET")
    idempotent: bool = Field(False, title="Safe to send again with the same Idempotency-Key")

    @property
    def only_reads(self) -> bool:
        return self.reads or self.read_only

    @model_validator(mode="after")
    def check(self) -> Self:
        for text in texts_in(self.arguments):
            templates.checked(text)
        if twice := self.arguments.keys() & self.bind.keys():
            raise ValueError(f'has "{min(twice)}" both in arguments and in bind')
        for name in self.arguments_placed():
            if name not in (known := self.arguments | self.bind):
                raise ValueError(f'uses "{name}", which is not among its arguments. {suggestion(name, known)}'.strip())
        if self.retries and not self.only_reads:
            raise ValueError("can have retries only if it only reads. Mark it idempotent if it is safe to send again")
        return self


def texts_in(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    for child in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from texts_in(child)


class HttpStep(BaseStep):
    """Sends HTTP requests when their actions are triggered, and keeps the answers for later steps."""

    model_config = ConfigDict(title="HTTP calls")
    type: Literal["http"] = "http"
    calls: list[Call] = Field([], title="Requests")

    @property
    def transports(self) -> list[Http]:
        return list(self.calls)
