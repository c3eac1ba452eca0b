"""The ways in which a builder's own tool runs."""

import re
from collections.abc import Iterator
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, JsonValue, StringConstraints, model_validator
from yarl import URL

from builder.spec.base import Label, LongText, Name, Names, Spec, Text, labelled
from builder.spec.paths import Path
from builder.spec.templates import is_template

PLACEHOLDER = re.compile(r"\{([^{}]+)\}")
RESERVED_HEADERS = ("host", "content-length", "transfer-encoding", "connection")


def checked_binding(path: str) -> str:
    if not re.fullmatch(r"user\.id|conversation\.id|(properties|context)\..+", path):
        raise ValueError("must be user.id, conversation.id, properties.NAME or context.NAME")
    return path


def checked_url(text: str) -> str:
    try:
        url = URL(text := text.strip())
    except ValueError as error:
        raise ValueError(f"is not a web address: {error}") from None
    if url.scheme not in ("http", "https") or not url.host or not text.isprintable():
        raise ValueError("must start with http:// or https://")
    if is_template(text):
        raise ValueError("is not a template. Write {name} where an argument goes")
    if "{" in url.host:
        raise ValueError("cannot have an argument in its host")
    if url.user or url.password:
        raise ValueError("must not hold a user name or a password. Send a secret in a header")
    return text


def checked_header(name: str) -> str:
    if not re.fullmatch(r"[\w!#$%&'*+.^`|~-]+", name, re.ASCII) or name.lower() in RESERVED_HEADERS:
        raise ValueError("is not a header that a tool can set")
    return name


Binding = Annotated[Path, AfterValidator(checked_binding)]
Url = Annotated[str, StringConstraints(max_length=2000), AfterValidator(checked_url)]


class Value(Spec):
    """What a header or a query parameter holds: `text`, followed by at most one of the others."""

    model_config = ConfigDict(title="Value")
    SHORTHAND = "text"
    text: Text = Field("", title="Text", description='Comes first, as in "Bearer " before a secret.')
    secret: Label = Field("", title="Secret", json_schema_extra={"options": "secrets"})
    bind: Binding | None = Field(None, title="Bound to", description="user.id or properties.NAME")
    argument: Label = Field("", title="Argument")

    @model_validator(mode="after")
    def check(self) -> Self:
        if sum(map(bool, (self.secret, self.bind, self.argument))) > 1:
            raise ValueError("may have only one of secret, bind and argument")
        named = self.model_fields_set & {"secret", "argument"}  # A stored version spells out both.
        if len(named) == 1 and not (self.secret or self.bind or self.argument):
            raise ValueError(f"must say which {named.pop()} to send")
        if not self.text.isprintable():
            raise ValueError("must be one line")
        if is_template(self.text):
            raise ValueError("is not a template. Give it an argument, a secret or a binding")
        return self


Headers = dict[Annotated[Name, AfterValidator(checked_header)], Value]


class Http(Spec):
    """A request. Arguments that the address, the query and the headers do not take become its body."""

    model_config = ConfigDict(title="HTTP request")
    SHORTHAND = "url"
    method: Annotated[
        Literal["GET", "POST", "PUT", "PATCH", "DELETE", "HEAD"], BeforeValidator(lambda name: str(name).upper())
    ] = Field("GET", title="Method")
    url: Url = Field(title="Address", description="{name} stands for an argument: https://shop.example/orders/{order}")
    headers: Headers = Field({}, title="Headers")
    query: dict[Name, Value] = Field({}, title="Query parameters")
    encoding: Annotated[Literal["json", "form"], labelled("Body", json="JSON", form="Form")] = "json"
    body_argument: Label = Field("", title="Argument that is the whole body")

    @property
    def reads(self) -> bool:
        return self.method in ("GET", "HEAD")

    def arguments_placed(self) -> Iterator[str]:
        yield from PLACEHOLDER.findall(self.url)
        yield from (each.argument for each in (*self.headers.values(), *self.query.values()) if each.argument)
        yield from filter(None, [self.body_argument])

    def secret_names(self) -> Iterator[str]:
        yield from (each.secret for each in (*self.headers.values(), *self.query.values()) if each.secret)


class Webhook(Spec):
    """A call signed as Rowboat signs it."""

    model_config = ConfigDict(title="Signed webhook")
    url: Url = Field(title="Address")
    secret: Name = Field(title="Signing secret", json_schema_extra={"options": "secrets"})


class Mcp(Spec):
    """Tools of an MCP server."""

    model_config = ConfigDict(title="MCP server")
    url: Url | None = Field(None, title="Address", description="Its Streamable HTTP endpoint.")
    server: Label = Field(
        "", title="Local server", description="In place of an address: one that an administrator set up."
    )
    headers: Headers = Field({}, title="Headers")
    tools: Names = Field(min_length=1, title="Tools", description="The model gets these of its tools and no others.")

    @model_validator(mode="after")
    def check(self) -> Self:
        if bool(self.url) == bool(self.server):
            raise ValueError("needs either a url or a server")
        if self.server and self.headers:
            raise ValueError("cannot send headers to a local server")
        if any(each.argument for each in self.headers.values()):
            raise ValueError("cannot send an argument in a header")
        return self


class Mock(Spec):
    """A made-up answer, for trying an agent before its tool exists."""

    model_config = ConfigDict(title="Mock")
    SHORTHAND = "result"
    result: JsonValue = Field(None, title="Fixed result", description="Empty: the model invents one.")
    instructions: LongText = Field("", title="Instructions", description="For the model that invents the result.")


def secrets_in(data: Any) -> Iterator[str]:
    """The names of the secrets that a transport uses."""
    if isinstance(data, Value | Webhook):
        yield from filter(None, [data.secret])
    elif isinstance(data, Http):
        yield from data.secret_names()
    elif isinstance(data, Mcp):
        for value in data.headers.values():
            yield from secrets_in(value)
