"""Agent files: YAML or JSON in, YAML out."""

import json
import re
from collections import Counter
from collections.abc import Hashable, Iterable
from typing import Any

import yaml

from builder import limits
from builder.errors import PlatformError, TooLarge
from builder.spec.agent import AgentSpec, Profile
from builder.spec.short_form import ShortForm, shorten

STRING_OR_COMMENT = re.compile(r'("(?:[^"\\]++|\\.)*+"?)|//.*')
TOO_DEEP = f"The definition is nested more than {limits.NESTING} levels deep."


class NotJson(PlatformError):
    code = "parse_error"


class Loader(yaml.CSafeLoader):
    """Guesses a type only where nothing is lost by it: `no`, `007`, `1.10` and `12:30` stay as typed."""

    yaml_implicit_resolvers: dict[Any, Any] = {}

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        seen = set()
        for key in (key for key, _ in node.value if isinstance(key, yaml.ScalarNode)):
            if key.value in seen:
                raise yaml.MarkedYAMLError(problem=f'the key "{key.value}" appears twice', problem_mark=key.start_mark)
            seen.add(key.value)
        return super().construct_mapping(node, deep)

    def construct_exact_float(self, node: yaml.ScalarNode) -> float | str:
        return float(node.value) if repr(float(node.value)) == node.value else str(node.value)


class Dumper(yaml.SafeDumper):
    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, indentless=False)  # Lists are indented, as people write them.

    def represent_str(self, data: str) -> yaml.ScalarNode:
        # Outside double quotes, YAML reads these three characters as line breaks and folds them.
        style = '"' if re.search("[\x85\u2028\u2029]", data) else "|" if "\n" in data else None
        return self.represent_scalar("tag:yaml.org,2002:str", data, style)

    def represent_float(self, data: float) -> yaml.ScalarNode:
        return self.represent_scalar("tag:yaml.org,2002:float", repr(data))


for tag, pattern in {
    "null": r"~|null|Null|NULL|",
    "bool": r"true|false",
    "int": r"0|-?[1-9][0-9]{0,4299}",
    "float": r"-?[0-9]+(\.[0-9]+|(\.[0-9]+)?e[-+][0-9]+)",
    "merge": r"<<",
}.items():
    for kind in (Loader, Dumper):
        kind.add_implicit_resolver(f"tag:yaml.org,2002:{tag}", re.compile(rf"(?:{pattern})\Z"), None)
Loader.add_constructor("tag:yaml.org,2002:float", Loader.construct_exact_float)
Dumper.add_representer(float, Dumper.represent_float)
Dumper.add_representer(str, Dumper.represent_str)


def read(content: bytes) -> Any:
    """The plain data in an agent file. Raises `PlatformError` with the line and the cause."""
    if len(content) > limits.AGENT_FILE_BYTES:
        raise TooLarge(f"An agent file may be at most {limits.AGENT_FILE_BYTES // 10**6} MB.")
    try:
        data = read_json(content)
    except NotJson:
        data = read_yaml(content)
    if not isinstance(data, dict):
        raise PlatformError('An agent file is a YAML or JSON mapping with at least a name, as in "name: Support".')
    return data


def read_json(content: bytes) -> Any:
    """JSON, which may have // comments, as examples in manuals do."""
    try:
        text = STRING_OR_COMMENT.sub(r"\1", content.decode(json.detect_encoding(content)))
        return json.loads(text, object_pairs_hook=without_twins)
    except RecursionError:
        raise PlatformError(TOO_DEEP) from None
    except ValueError as error:
        raise NotJson(f"That is not valid JSON: {error}.") from None


def without_twins(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(mapping := dict(pairs)) < len(pairs):
        twin = Counter(key for key, _ in pairs).most_common(1)[0][0]
        raise PlatformError(f"The key {json.dumps(twin)} appears twice.")
    return mapping


def read_yaml(content: bytes) -> Any:
    try:
        check_events(yaml.parse(content, Loader))
        return yaml.load(content, Loader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise PlatformError(
            f"Line {line} is not valid YAML or JSON: {error.problem}.{advice(error, content)}"
        ) from None
    except yaml.reader.ReaderError as error:
        cause = f"{error.reason} at byte {error.position}"
        raise PlatformError(f"The file is not UTF-8 text: {cause}. Save it with the encoding UTF-8.") from None
    except RecursionError:
        raise PlatformError(TOO_DEEP) from None
    except ValueError as error:
        raise PlatformError(f"The file is not valid YAML: {error}.") from None


def check_events(events: Iterable[Any]) -> None:
    """Before loading, since that recurses in C, and since merging aliases copies what they stand for."""
    values = 0
    sizes: dict[str | None, int] = {}
    opened: list[tuple[str | None, int]] = []
    for event in events:
        if getattr(event, "tag", None) not in (None, "tag:yaml.org,2002:str"):
            problem = 'tags are not read. Put quotes around text that starts with "!"'
            raise yaml.MarkedYAMLError(problem=problem, problem_mark=event.start_mark)
        if isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, values))
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = opened.pop()
            sizes[anchor] = values - before
        values += sizes.get(event.anchor, 1) if isinstance(event, yaml.AliasEvent) else 1
        if len(opened) > limits.NESTING:
            raise PlatformError(TOO_DEEP)
        if values > 3 * limits.AGENT_FILE_VALUES:  # A value takes up to three events: its key, start and end.
            raise PlatformError(f"The definition holds more than {limits.AGENT_FILE_VALUES:,} values.")


def advice(error: yaml.MarkedYAMLError, content: bytes) -> str:
    if content.lstrip().startswith(b"```"):
        return " Remove the ``` lines around it."
    if re.search(rb"(?m)(^|:)\xc2\xa0", content):
        return " The file has no-break spaces, as text copied from a web page does. Replace them with plain ones."
    if "mapping values are not allowed" in str(error.problem):
        return ' Put quotes around text that holds ": ".'
    if "cannot start any token" in str(error.problem):
        return " Indent with spaces, not tabs, and put quotes around text that starts with a symbol."
    if "unhashable key" in str(error.problem):
        return ' Put quotes around text that starts with "{{".'
    return ""


def write(spec: AgentSpec) -> str:
    """The agent file for a spec, in the short form if that expands to the same."""
    data = (shorten(spec) or spec).dump()
    keys = [*Profile.model_fields, "intro", *ShortForm.model_fields, "packages"]
    ordered = {key: data[key] for key in sorted(keys, key=lambda key: key == "tests") if key in data}
    return yaml.dump(ordered, Dumper=Dumper, sort_keys=False, allow_unicode=True, width=100)
