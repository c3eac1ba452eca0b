"""The tools of a LangChain task: built-in ones, requests, and MCP servers."""

import json
import re
from typing import Any

from builder.importers.eddi import formats
from builder.importers.eddi.export import id_in
from builder.importers.eddi.requests import Request
from builder.importers.eddi.scene import Data, Scene, identifier, names, unique, valid
from builder.importers.eddi.templates.formulas import Untranslatable
from builder.importers.eddi.workflows import Step, resources
from builder.spec import templates
from builder.spec.tools import Tool

BUILT_IN = (
    "calculator", "datetime", "websearch", "dataformatter", "webscraper", "textsummarizer", "pdfreader", "weather",
)  # fmt: skip
ONE_VALUE = re.compile(r"\{\{ ([\w.]+)(?: \| (escape_json|parse_json \| json|json))? \}\}")
IN_BODY = re.compile(rf'"{ONE_VALUE.pattern}"|{ONE_VALUE.pattern}')
BINDINGS = re.compile(r"user\.id|conversation\.id|(properties|context)\.\w+")
MARK = "\N{OBJECT REPLACEMENT CHARACTER}"


def of(task: formats.Task, scene: Scene) -> list[Any]:
    wanted = [name.lower() for name in names(task.built_in_tools_whitelist)] or BUILT_IN
    tools: list[Any] = [name for name in wanted if name in BUILT_IN and task.enable_built_in_tools]
    for name in (name for name in wanted if name not in BUILT_IN and task.enable_built_in_tools):
        scene.warn(f'There is no built-in tool "{name[:80]}", so it is left out')
    linked, taken = {id_in(link) for link in task.tools}, set(BUILT_IN)
    for step in scene.steps:
        for call in step.resource.http_calls if isinstance(step.resource, formats.CallSet) else ():
            if is_tool_of(task, call, step, scene):
                with scene.at("tool", call.name):
                    assert isinstance(step.resource, formats.CallSet)
                    tool = HttpTool(call, scene).data(step.resource.target_server_url)
                    tools.append(valid(Tool, tool | {"name": unique(identifier(call.name, "tool"), taken)}))
    for link in sorted(linked - {step.id for step in scene.steps}):
        scene.warn(f'The tools of "{link[:80]}" are in no workflow of the export, so they are left out')
    for server in resources(scene.steps, formats.McpServer) if task.enable_mcp_call_tools else ():
        with scene.at("MCP server", ""):
            tools.append(valid(Tool, mcp_tool(server, scene)))
    return tools


def is_tool_of(task: formats.Task, call: formats.Call, step: Step, scene: Scene) -> bool:
    """EDDI 6 offers the model every call. One with actions and no description was hardly meant for it."""
    is_offered = scene.is_v6 and task.enable_http_call_tools and bool(call.description or not call.actions)
    return is_offered or step.id in map(id_in, task.tools)


def mcp_tool(server: formats.McpServer, scene: Scene) -> Data:
    if not (listed := [name for name in names(server.tools_whitelist) if name not in server.tools_blacklist]):
        raise Untranslatable("no list of the tools that the model may use")
    request = Request(scene, server.mcp_server_url, formats.Request())
    if (url := request.url()) and (request.arguments or request.login or request.query):
        raise Untranslatable("a key or a template in its address")
    headers = {"Authorization": request.value("Authorization", f"Bearer {server.api_key}")} if server.api_key else {}
    return {"mcp": {"url": url, "tools": listed, "headers": headers}}


class HttpTool:
    """A tool has no templates. So each value of the request must be one argument of the model's, or a binding."""

    def __init__(self, call: formats.Call, scene: Scene) -> None:
        self.call, self.scene = call, scene
        self.described = {identifier(name, "value"): text for name, text in call.parameters.items()}
        self.parameters: dict[str, Data] = {}
        self.bind: dict[str, str] = {}

    def data(self, server: str) -> Data:
        variables = {name: f"model.{identifier(name, 'value')}" for name in self.call.parameters}
        http = Request(self.scene, server, self.call.request, variables).data()
        for name, template in http.pop("arguments").items():
            if not (found := ONE_VALUE.fullmatch(template)):
                raise Untranslatable("a value that is more than one argument")
            self.place(name, found[1], {"type": "string"})
        del http["reveals"]
        content_type, body = http.pop("content_type", ""), http.pop("body", "")
        if body.strip():
            if "json" not in content_type.lower():
                raise Untranslatable("a body that is not JSON")
            http |= self.place_body(body)
        if self.call.pre_request != formats.PreRequest() or self.call.post_response.property_instructions:
            self.scene.warn("A model's call sets no properties before or after its request")
        parameters = {"type": "object", "properties": self.parameters, "required": list(self.parameters)}
        description = self.call.description or self.call.name
        return {"description": description, "parameters": parameters, "bind": self.bind, "http": http}

    def place(self, name: str, source: str, schema: Data) -> None:
        if name in self.parameters or name in self.bind:
            raise Untranslatable(f'two values called "{name[:80]}"')
        if BINDINGS.fullmatch(source):
            self.bind[name] = source
        else:
            self.parameters[name] = self.described_as(source, schema)

    def described_as(self, source: str, schema: Data) -> Data:
        if not source.startswith("model."):
            raise Untranslatable(f"the value {source[:80]}, which a tool cannot send there")
        return schema | {"description": self.described.get(source.removeprefix("model."), "")}

    def place_body(self, body: str) -> Data:
        """The body's fields become the tool's arguments."""
        marked = IN_BODY.sub(lambda found: json.dumps(f"{MARK}{found[1] or found[3]} {'text' * bool(found[1])}"), body)
        try:
            shape = json.loads(marked) if not templates.is_template(marked) else None
        except ValueError, RecursionError:
            shape = None
        if shape is None:
            raise Untranslatable("a body that is more than JSON with arguments in it")
        if not isinstance(shape, dict):
            self.parameters["body"] = self.schema_of(shape)
            return {"body_argument": "body"}
        for name, value in shape.items():
            if isinstance(value, str) and value.startswith(MARK):
                source, _, is_text = value[1:].partition(" ")
                self.place(name, source, {"type": "string"} if is_text else {})
            else:
                self.parameters[name] = self.schema_of(value)
        return {}

    def schema_of(self, shape: Any) -> Data:
        if isinstance(shape, str) and shape.startswith(MARK):
            source, _, is_text = shape[1:].partition(" ")
            return self.described_as(source, {"type": "string"} if is_text else {})
        if MARK not in json.dumps(shape, ensure_ascii=False):
            return {"enum": [shape]}
        if not isinstance(shape, dict):
            raise Untranslatable("a body that is more than JSON with arguments in it")
        fields = {name: self.schema_of(value) for name, value in shape.items()}
        return {"type": "object", "properties": fields, "required": list(fields), "additionalProperties": False}
