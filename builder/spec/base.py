"""The base of every spec class: forgiving about how a key is spelt, strict about what it means."""

import difflib
import math
import re
from collections.abc import Iterable, Iterator
from contextvars import ContextVar
from functools import lru_cache
from itertools import chain
from typing import Annotated, Any, ClassVar, Self

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    SerializerFunctionWrapHandler,
    StringConstraints,
    ValidationError,
    model_serializer,
    model_validator,
)
from pydantic_core import ErrorDetails

from builder import limits
from builder.errors import Invalid, Problem

UNSTORABLE = re.compile("[\0\ud800-\udfff]")
STORED = ContextVar("stored", default=False)
"""Set while reading what was valid when it was stored. It may name a plugin's tool or flow that has gone since."""


def as_text(value: Any) -> Any:
    """YAML reads `true` and `2024` as other types, where the author meant the text."""
    if isinstance(value, bool):
        return "true" if value else "false"
    return str(value) if isinstance(value, int | float) else value


def as_names(value: Any) -> Any:
    """A list of names may be typed as one line with commas."""
    return [name.strip() for name in value.split(",") if name.strip()] if isinstance(value, str) else value


def as_number(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("must be a number")
    return re.sub(r"^(\s*\d),(\d\d?\s*)$", r"\1.\2", value) if isinstance(value, str) else value


Text = Annotated[str, BeforeValidator(as_text)]
LongText = Annotated[Text, Field(json_schema_extra={"widget": "textarea"})]
Label = Annotated[str, StringConstraints(strip_whitespace=True, max_length=200), BeforeValidator(as_text)]
Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200), BeforeValidator(as_text)]
Names = Annotated[list[Name], BeforeValidator(as_names)]
Actions = Annotated[Names, Field(json_schema_extra={"suggest": "actions"})]
Numeric = BeforeValidator(as_number)


def labelled(title: str, description: str | None = None, **labels: str) -> Any:
    """A choice whose values have labels for the admin's editor."""
    return Field(title=title, description=description, json_schema_extra={"labels": dict(labels)})


def worded(title: str, *phrases: str) -> ConfigDict:
    """A class that the admin's editor shows as a sentence. Each phrase holds one `{field}`."""
    return ConfigDict(title=title, json_schema_extra={"sentence": list(phrases)})


def suggestion(word: str, known: Iterable[str]) -> str:
    spellings = {name.lower(): name for name in known}
    if close := difflib.get_close_matches(word[:200].lower(), spellings, n=1, cutoff=0.7):
        return f'Did you mean "{spellings[close[0]]}"?'
    return f"Choose from: {', '.join(spellings.values())}." if spellings else ""


def plugin_hint(word: str, known: Iterable[str]) -> str:
    """The `suggestion` for a name that a plugin may define."""
    if (hint := suggestion(word, known)).startswith("Did"):
        return hint
    return f"{hint} For one of your own, name its module in AGENTPLATFORM_PLUGINS and restart the server.".strip()


@lru_cache(maxsize=1024)
def snake_case(key: str) -> str:
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])|[- ]", "_", key.strip()).lower()


class Spec(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)

    SHORTHAND: ClassVar[str | None] = None
    """The field that a bare value stands for."""

    @classmethod
    def parse(cls, data: Any) -> Self:
        """Validate plain data. Raises `Invalid` with the path and cause of each fault."""
        check_data(data)
        return cls.load(data)

    @classmethod
    def load(cls, data: Any) -> Self:
        """`parse` for what has been through it before, and so is neither too big nor unstorable."""
        try:
            return cls.model_validate(data)
        except ValidationError as error:
            raise Invalid(*(problem_of(details, data) for details in error.errors())) from None

    def dump(self) -> dict[str, Any]:
        """Plain data that `parse` reads back, without what is at its default."""
        return self.model_dump(mode="json", exclude_defaults=True)

    @classmethod
    def respell(cls, data: dict[str, Any]) -> dict[str, Any]:
        """Translate other accepted spellings of this class's keys."""
        return data

    @model_validator(mode="before")
    @classmethod
    def read_keys(cls, data: Any) -> Any:
        if cls.SHORTHAND and isinstance(data, str | int | float | list):
            data = {cls.SHORTHAND: data}
        if not isinstance(data, dict):
            return data
        keyed = {snake_case(str(key)): value for key, value in data.items()}
        if len(keyed) < len(data):
            raise ValueError("has the same key twice, in two spellings")
        keyed = cls.respell({key: value for key, value in keyed.items() if value is not None})
        fields = cls.model_fields
        if not (unknown := [key for key in keyed if key not in fields]):
            return keyed
        # Pydantic refuses these along with all other faults, and hands each one's hint on as its input.
        hints = {key: suggestion(key, fields) for key in unknown[: Invalid.SHOWN]}
        return {key: value for key, value in keyed.items() if key in fields} | hints


def check_data(data: Any) -> None:
    """Refuse what is too big to validate, and what no database can store. Raises `Invalid`."""
    check_size(data)
    if problems := list(unstorable(data)):
        raise Invalid(*problems)


def unstorable(data: Any, *path: str | int) -> Iterator[Problem]:
    if isinstance(data, str) and (found := UNSTORABLE.search(data)):
        yield Problem(path, "holds a NUL character" if found[0] == "\0" else "holds half of a surrogate pair")
    elif isinstance(data, float) and not math.isfinite(data):
        yield Problem(path, "must be a finite number")
    elif isinstance(data, list):
        for position, item in enumerate(data):
            yield from unstorable(item, *path, position)
    elif isinstance(data, dict):
        for key, value in data.items():
            yield from list(unstorable(key, *path)) or unstorable(value, *path, str(key))


def check_size(data: Any) -> None:
    """Refuse data that is too deep or too big. YAML aliases can make a small file either."""
    level, values, characters, most_values = [data], 0, 0, limits.AGENT_FILE_VALUES
    for _ in range(limits.NESTING + 1):
        containers = [value for value in level if isinstance(value, dict | list)]
        values += sum(map(len, containers))
        keys = (key for value in containers if isinstance(value, dict) and values <= most_values for key in value)
        characters += sum(len(text) for text in chain(level, keys) if isinstance(text, str))
        if values > most_values or characters > limits.AGENT_FILE_BYTES:
            most = f"{most_values:,} values or {limits.AGENT_FILE_BYTES:,} characters"
            raise Invalid(Problem((), f"The definition holds more than {most}."))
        if not containers:
            return
        level = [child for value in containers for child in (value.values() if isinstance(value, dict) else value)]
    raise Invalid(Problem((), f"The definition is nested more than {limits.NESTING} levels deep."))


CAUSES = {
    "missing": "is required",
    "model_type": "must be a mapping of keys to values",
    "model_attributes_type": "must be a mapping of keys to values",
    "list_type": "must be a list",
    "string_type": "must be text",
    "string_too_short": "must not be empty",
    "too_short": "must not be empty",
    "int_parsing": "must be a whole number",
    "int_type": "must be a whole number",
    "float_type": "must be a number",
    "bool_type": "must be true or false",
    "int_from_float": "must be a whole number",
    "float_parsing": "must be a number",
    "bool_parsing": "must be true or false",
    "union_tag_not_found": 'needs a "type"',
}


def problem_of(details: ErrorDetails, data: Any) -> Problem:
    context = details.get("ctx", {})
    path = tuple(as_written(details["loc"], data))
    match details["type"]:
        case "extra_forbidden":
            return Problem(path, f"unknown key. {details['input']}")
        case "union_tag_invalid":
            hint = suggestion(context["tag"], re.findall(r"'(\w+)'", context["expected_tags"]))
            return Problem((*path, "type"), f'unknown type "{context["tag"]}". {hint}')
        case "too_long":
            unit = "characters" if isinstance(details["input"], str) else "items"
            return Problem(path, f"must have at most {context['max_length']:,} {unit}")
        case kind:
            cause = re.sub(r"^(Input|String) should", "must", details["msg"].removeprefix("Value error, "))
            return Problem(path, CAUSES.get(kind, cause))


def as_written(location: tuple[str | int, ...], data: Any) -> Iterator[str | int]:
    """The path in the author's spelling, and without the `type` of a list's item, which pydantic puts into it."""
    tag = None
    for part in location:
        if part == tag:
            tag = None
            continue
        if isinstance(data, dict):
            key = next((key for key in data if snake_case(str(key)) == part), part)
            yield str(key)
            data = data.get(key)
        else:
            yield part
            data = data[part] if isinstance(data, list) and isinstance(part, int) and part < len(data) else None
        tag = data.get("type") if isinstance(data, dict) else None


class Typed(Spec):
    """One of several kinds of thing in a list, told apart by `type`."""

    @model_serializer(mode="wrap")
    def keep_type(self, dump: SerializerFunctionWrapHandler) -> dict[str, Any]:
        return {"type": self.__dict__["type"], **dump(self)}
