"""Requests that a rules agent makes by itself, with no model."""

import re
from collections.abc import Iterator
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, JsonValue, model_validator

from builder.spec import templates
from builder.spec.base import Actions, Label, Name, Numeric, Spec, as_names, suggestion, worded
from builder.spec.paths import EachItem, Path
from builder.spec.properties import Setting
from builder.spec.step import BaseStep
from builder.spec.templates import OnlyIf, Template
from builder.spec.tools import VALID_NAME
from builder.spec.transports import Binding, Http

BODY = "body"
"""Among the recorded arguments, the name of a body that is given as text."""


def checked_name(name: str) -> str:
    if not VALID_NAME.fullmatch(name):
        raise ValueError("may hold at most 64 letters, digits, - and _, with a letter first")
    return name


def checked_reveal(path: str) -> str:
    if not re.fullmatch(r"(secrets|properties)\..+", path):
        raise ValueError("must be secrets.NAME or properties.NAME")
    return path


class AfterAnswer(Setting):
    statuses: list[Annotated[int, Numeric, Field(ge=0, le=599, title="Status")]] = Field(
        [], title="Only for the statuses", description="Empty: any success. 0 stands for no answer."
    )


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
    content_type: Label = Field("", title="Type of the body text", description="Such as text/xml.")
    body: Template = Field(
        "",
        title="Body text",
        description="Sent as it comes out, so escape each value: {{ properties.name | escape_json }}.",
    )
    reveals: Annotated[list[Annotated[Name, AfterValidator(checked_reveal)]], BeforeValidator(as_names)] = Field(
        [], title="Secrets that its templates read", description="secrets.NAME, or properties.NAME for a secret one."
    )
    before: list[Setting] = Field([], title="Before it is sent")
    after: list[AfterAnswer] = Field([], title="After the answer")
    save_as: Label = Field(
        "", title="Save a successful answer as", description="For memory.current.http.NAME, and then memory.last."
    )
    save_headers_as: Label = Field("", title="Save its headers as", description="Likewise, with lower-case names.")
    on_success: Actions = Field([], title="If it succeeds, trigger")
    on_failure: Actions = Field([], title="If it fails, trigger")
    quick_replies: Choices | None = Field(None, title="Quick replies from the answer")
    for_each: EachItem = None
    only_if: OnlyIf = ""
    delay_ms: Annotated[int, Numeric] = Field(0, ge=0, le=60_000, title="Delay before sending (ms)")
    send_last: bool = Field(
        False, title="Send after all other steps", description="The reply is shown first. No step reads the answer."
    )
    timeout_ms: Annotated[int, Numeric] = Field(30_000, ge=100, le=600_000, title="Timeout (ms)")
    retries: Annotated[int, Numeric] = Field(
        0, ge=0, le=5, title="Retries", description="For a read that gets no answer, or 429 or 5xx."
    )
    retry_delay_ms: Annotated[int, Numeric] = Field(
        1000, ge=0, le=10_000, title="Delay before a retry (ms)", description="It grows with each one."
    )
    retry_if: Template = Field(
        "", title="Retry if", description="In place of the usual reasons: a template that reads answer.status or .body."
    )
    read_only: bool | None = Field(None, title="Only reads", description="Automatic: yes for a GET request.")
    idempotent: bool = Field(False, title="Safe to send again with the same Idempotency-Key")

    @property
    def only_reads(self) -> bool:
        return self.reads if self.read_only is None else self.read_only

    def revealed(self, root: str) -> list[str]:
        return [path.removeprefix(f"{root}.") for path in self.reveals if path.startswith(f"{root}.")]

    def secret_names(self) -> Iterator[str]:
        yield from super().secret_names()
        yield from self.revealed("secrets")

    @model_validator(mode="after")
    def check_body(self) -> Self:
        if self.body and not self.content_type:
            raise ValueError("has a body, so it needs a content_type")
        if self.content_type and (self.reads or self.body_argument or BODY in self.arguments | self.bind):
            raise ValueError(f'cannot have a body text beside GET, HEAD, body_argument or an argument "{BODY}"')
        if not self.content_type.isprintable():
            raise ValueError("needs a content_type of one line")
        if self.send_last and (self.on_success or self.on_failure or self.quick_replies):
            raise ValueError("is sent after all other steps, so it cannot trigger actions or offer quick replies")
        return self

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
    in_action_order: bool = Field(
        False, title="In the order of the actions", description="If off, they are sent in the order of this list."
    )

    @property
    def transports(self) -> list[Http]:
        return list(self.calls)
