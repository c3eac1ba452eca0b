"""JSON and XML. Numbers keep all their digits. In JSON, an XML attribute is `@name` and text is `#text`."""

import json
import re
from collections.abc import Sized
from decimal import Decimal, InvalidOperation
from typing import Any
from xml.parsers.expat import ExpatError

import msgspec
import xmltodict

from builder import limits
from builder.errors import PlatformError
from runtime.tools.builtin import paging
from runtime.tools.builtin.data import tables

STEP = re.compile(r"""\[(["'])(.*?)\1\]|\[([^\[\]]*)\]|([^.\[\]]+)""")
FENCED = re.compile(r"```\w*\r?\n(.*)```", re.DOTALL)
TOO_DEEP = f"The data is nested too deeply: the limit is {limits.NESTING} levels."
encode = msgspec.json.Encoder(decimal_format="number").encode


def run(operation: str, data: str, path: str, delimiter: str, offset: int) -> str:
    data = data.removeprefix("\ufeff")
    data = fenced[1] if (fenced := FENCED.fullmatch(data.strip())) else data
    if not data.strip():
        raise PlatformError("`data` is empty.")
    match operation:
        case "format_json" | "minify_json":
            read_json(data)
            result = msgspec.json.format(data, indent=2 if operation == "format_json" else -1)
        case "extract_json":
            steps = ["".join(found[1:]) for found in STEP.findall(re.sub(r"^\$(?=[.\[]|$)", "", path.strip()))]
            result = encode(extract(read_json(data), steps)).decode()
        case "json_to_xml":
            result = write_xml(read_json(data))
        case "xml_to_json":
            result = encode(read_xml(data)).decode()
        case "validate_xml":
            result = f"The XML is well-formed. Its root is <{next(iter(read_xml(data)))}>."
        case _:
            records, note = tables.read(data, delimiter)
            result = f"{note}\n{encode(records).decode()}".lstrip()
    return paging.part(result, offset)


def shallow(value: Any) -> Any:
    level = [value]
    for _ in range(limits.NESTING):
        nested = (each.values() if isinstance(each, dict) else each for each in level if isinstance(each, dict | list))
        level = [child for children in nested for child in children]
    if any(isinstance(each, dict | list) for each in level):
        raise PlatformError(TOO_DEEP)
    return value


def shallow_element(path: Sized, key: str, value: Any) -> tuple[str, Any]:
    """Elements are counted as they are read, since attributes and repeats add levels to their JSON."""
    if len(path) > limits.NESTING:
        raise PlatformError(TOO_DEEP)
    return key, value


def read_json(text: str) -> Any:
    try:
        value = json.loads(text, parse_float=Decimal, parse_int=Decimal)  # Its errors name the line.
        msgspec.json.decode(text, type=msgspec.Raw)  # It lets NaN and broken escapes pass.
    except (ValueError, msgspec.DecodeError) as error:
        raise PlatformError(f"The JSON is not valid. {error}.") from None
    except InvalidOperation:
        raise PlatformError("The JSON holds a number that is too large.") from None
    return shallow(value)


def extract(value: Any, steps: list[str]) -> Any:
    for at, step in enumerate(steps):
        if isinstance(value, dict):
            if step not in value:
                raise PlatformError(f"There is no key {step[:100]!r}. The keys there: {', '.join(value)[:500]}.")
            value = value[step]
        elif not isinstance(value, list):
            raise PlatformError(f"There is no {step[:100]!r}: the value before it is not an object or a list.")
        elif step == "*":
            return [extract(item, steps[at + 1 :]) for item in value]
        elif re.fullmatch(r"-?\d{1,9}", step) and -len(value) <= int(step) < len(value):
            value = value[int(step)]
        else:
            raise PlatformError(f"There is no item {step[:100]!r} in a list of {len(value)}. Count from 0, or use [*].")
    return value


def read_xml(text: str) -> Any:
    try:
        return xmltodict.parse(text.strip(), disable_entities=True, postprocessor=shallow_element)
    except ExpatError as error:
        raise PlatformError(f"The XML is not well-formed: {error}.") from None
    except ValueError:
        raise PlatformError("The XML declares entities, which are not allowed. Remove its DOCTYPE.") from None


def element(key: str, value: Any) -> tuple[str, Any]:
    """A key may be any text, but an element's name may not."""
    name = re.sub(r"[^\w.:-]", "_", key)
    return name if re.match(r"[^\W\d]", name) else f"_{name}", value


def write_xml(value: Any) -> str:
    if isinstance(value, list):
        value = {"root": {"item": value}}
    elif not isinstance(value, dict) or len(value) != 1 or isinstance(next(iter(value.values())), list):
        value = {"root": value}
    try:
        xml = xmltodict.unparse(
            value, preprocessor=element, expand_iter="item", full_document=False, pretty=True, indent="  "
        )
        xmltodict.parse(xml)
    except (ExpatError, ValueError) as error:
        raise PlatformError(f"The JSON holds a key or a character that XML cannot: {error}.") from None
    return xml.strip()
