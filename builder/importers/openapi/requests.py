"""One operation's parameters and body as a tool's arguments, each with the place that it is sent in."""

import re
from typing import Any

from builder.importers.openapi.document import Document, Part, Unsupported, is_yes, listed, mapping, text
from builder.importers.openapi.schemas import converted
from builder.spec.transports import PLACEHOLDER, RESERVED_HEADERS

FORM = "application/x-www-form-urlencoded"
OUR_HEADERS = (*RESERVED_HEADERS, "accept", "content-type", "authorization", "idempotency-key")
SEPARATORS = {"spaceDelimited": "spaces", "ssv": "spaces", "pipeDelimited": "|", "pipes": "|", "tsv": "tabs"}


def type_of(schema: Part) -> str:
    """Apart from null."""
    kinds = listed(schema.get("type")) or [schema.get("type")]
    found = (kind for kind in [*kinds, *map(type_of, schema.get("anyOf", []))] if kind not in (None, "", "null"))
    return str(next(found, ""))


class Request:
    """Raises `Unsupported` if no tool could make it."""

    def __init__(self, document: Document, method: str, path: str, item: Part, operation: Part) -> None:
        self.document, self.method, self.path, self.operation = document, method, path, operation
        self.arguments: Part = {}
        self.required: list[str] = []
        self.http: Part = {"method": method, "headers": {}, "query": {}}
        self.notes: list[str] = []
        given = map(document.follow, [*listed(item.get("parameters")), *listed(operation.get("parameters"))])
        self.parameters = {(text(each.get("in")).lower(), text(each.get("name"))): each for each in given}

    def fill(self, signed: set[tuple[str, str]]) -> None:
        """`signed` holds the places, in lower case, that a secret is sent in."""
        self.take_body()
        for name in PLACEHOLDER.findall(self.path):
            self.parameters.setdefault(("path", name), {"schema": {"type": "string"}, "type": "string"})
        placed = {}
        for (place, name), parameter in self.parameters.items():
            if place == "path" and f"{{{name}}}" in self.path:
                placed[name] = self.take_parameter(place, name, parameter)
            elif place in ("path", "body", "formdata") or (place, name.lower()) in signed:
                continue
            elif place == "header" and name.lower() == "authorization":
                self.notes.append("It takes an Authorization header. Add that to the tool, with a secret.")
            elif place != "header" or name.lower() not in OUR_HEADERS:
                self.take_parameter(place, name, parameter)
        self.path = PLACEHOLDER.sub(lambda found: f"{{{placed[found[1]]}}}", self.path)

    def add(self, name: str, place: str, schema: Part, is_required: bool) -> str:
        """Returns the argument's name, which every provider must accept and no other argument may have."""
        argument = re.sub(r"[^A-Za-z0-9_-]+", "_", name).strip("_")[:50] or place
        while argument in self.arguments:
            argument += f"_in_{place}"
        self.arguments[argument] = schema
        self.required += [argument] * is_required
        return argument

    def schema_of(self, parameter: Part) -> Part:
        media = next(iter(mapping(parameter.get("content")).values()), None)
        source = parameter if self.document.is_swagger else mapping(media or parameter).get("schema")
        about = text(parameter.get("description"))
        return converted(self.document, source, self.notes) | ({"description": about} if about else {})

    def as_sent(self, place: str, parameter: Part, schema: Part) -> Part:
        """A tool sends a list by repeating its name. Any other list is left to the model to join."""
        style = text(parameter.get("style") or parameter.get("collectionFormat"))
        explodes = (
            style == "multi" if self.document.is_swagger else is_yes(parameter.get("explode", style in ("", "form")))
        )
        if "content" in parameter and type_of(schema) in ("array", "object"):
            how = "Written as JSON."
        elif type_of(schema) == "array" and not (explodes and place in ("query", "formdata")):
            choices = ", ".join(map(str, mapping(schema.get("items")).get("enum", [])))
            how = f"Separate several with {SEPARATORS.get(style, 'commas')}." + f" Choose from: {choices}." * bool(
                choices
            )
        else:
            return schema
        return {"type": "string", "description": f"{schema.get('description', '')}\n{how}".strip()}

    def take_parameter(self, place: str, name: str, parameter: Part) -> str:
        schema = self.as_sent(place, parameter, self.schema_of(parameter))
        is_required, style = place == "path" or is_yes(parameter.get("required")), text(parameter.get("style"))
        is_object = type_of(schema) == "object" and style != "deepObject"
        if is_object and place == "query" and schema.get("properties") and is_yes(parameter.get("explode", True)):
            for key, each in schema["properties"].items():
                needed = is_required and key in schema.get("required", [])
                self.http["query"][key] = {"argument": self.add(key, place, each, needed)}
            return ""
        if is_object or place not in ("path", "query", "header") or style in ("label", "matrix"):
            cause = f'The {place} parameter "{name}" has a form that a tool cannot send'
            if is_required:
                raise Unsupported(f"{cause}.")
            self.notes.append(f"{cause}, so it is left out.")
            return ""
        argument = self.add(name, place, schema, is_required)
        if place != "path":
            self.http["headers" if place == "header" else "query"][name] = {"argument": argument}
        return argument

    def body(self) -> Part:
        """In the shape that OpenAPI 3 gives it."""
        if not self.document.is_swagger:
            return self.document.follow(self.operation.get("requestBody"))
        consumes = [text(each) for each in listed(self.operation.get("consumes") or self.document.data.get("consumes"))]
        for (place, _), each in self.parameters.items():
            if place == "body":
                return each | {"content": dict.fromkeys(consumes or ["application/json"], each)}
        if not (fields := {name: each for (place, name), each in self.parameters.items() if place == "formdata"}):
            return {}
        required = [name for name, each in fields.items() if is_yes(each.get("required"))]
        properties = {name: self.as_sent("formdata", each, self.schema_of(each)) for name, each in fields.items()}
        is_multipart = "multipart/form-data" in consumes and FORM not in consumes
        has_file = any(each.get("type") == "file" for each in fields.values())
        content = {"schema": {"properties": properties, "required": required}}
        return {"content": {"multipart/form-data" if has_file or is_multipart else FORM: content}}

    def take_body(self) -> None:
        body = self.body()
        if not (content := {text(kind).partition(";")[0]: each for kind, each in mapping(body.get("content")).items()}):
            return
        if self.method in ("GET", "HEAD"):
            raise Unsupported(f"It is a {self.method} request with a body, which a tool cannot send.")
        usable = ("application/json", "*/*", *(each for each in content if each.endswith("json")), FORM)
        if not (kind := next((each for each in usable if each in content), "")):
            raise Unsupported(f"Its body is {' or '.join(content)[:200]}. A tool sends JSON or a form.")
        if kind == FORM:
            self.http["encoding"] = "form"
        elif kind != "application/json" and "*" not in kind:
            self.http["headers"]["Content-Type"] = {"text": kind}
        schema = converted(self.document, mapping(content[kind]).get("schema"), self.notes)
        names: dict[str, Any] = schema.get("properties", {})
        is_plain = all(re.fullmatch(r"[A-Za-z0-9_.-]{1,64}", name) for name in names)
        if names and is_plain and not schema.keys() & {"anyOf", "additionalProperties"}:
            self.arguments |= names
            self.required += [name for name in schema.get("required", []) if name in names]
        else:
            about = {"description": text(body["description"])} if text(body.get("description")) else {}
            self.http["body_argument"] = self.add("body", "body", schema | about, True)
