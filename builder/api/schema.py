"""How the OpenAPI schema learns what DRF's own fields do not say: the key, the specs and the error shape."""

from functools import cache
from typing import Any

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.views.decorators.http import require_safe
from drf_spectacular.extensions import OpenApiAuthenticationExtension, OpenApiSerializerExtension
from drf_spectacular.generators import SchemaGenerator
from drf_spectacular.plumbing import ResolvedComponent
from drf_spectacular.utils import extend_schema
from drf_spectacular.views import SpectacularAPIView
from pydantic import TypeAdapter
from pydantic.json_schema import GenerateJsonSchema
from rest_framework import serializers
from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.renderers import BaseRenderer
from rest_framework.request import Request

from builder.spec.agent import AgentSpec
from builder.spec.base import Spec, as_names
from builder.spec.short_form import ShortForm

TEXT = {"type": "string"}
ERROR = {
    "type": "object",
    "required": ["error"],
    "properties": {
        "error": {"type": "object", "required": ["code", "message"], "properties": {"code": TEXT, "message": TEXT}}
    },
}


class BearerScheme(OpenApiAuthenticationExtension):  # type: ignore[no-untyped-call]
    target_class = "builder.api.authentication.CallerAuthentication"
    match_subclasses = True
    name: list[str] = []  # The settings define the scheme: it would be defined once for each subclass here.

    def get_security_requirement(self, auto_schema: Any) -> dict[str, list[Any]]:
        return {"apiKey": []}

    def get_security_definition(self, auto_schema: Any) -> list[dict[str, Any]]:
        return []


class SpecBody(serializers.Serializer[Any]):
    """Stands for a spec class in the schema."""


@cache
def spec_body(spec: type[Spec]) -> Any:
    return type(f"{spec.__name__}Serializer", (SpecBody,), {"SPEC": spec, "RENAMED": {}, "__doc__": spec.__doc__})


class SpecSchema(OpenApiSerializerExtension):  # type: ignore[no-untyped-call]
    """A serializer's own fields, together with the JSON Schema of its spec."""

    target_class = "builder.api.specs.SpecSerializer"
    match_subclasses = True

    def map_serializer(self, auto_schema: Any, direction: Any) -> dict[str, Any]:
        own = auto_schema._map_serializer(self.target, direction, bypass_extensions=True)
        spec = self.target.SPEC.model_json_schema(
            ref_template="#/components/schemas/Spec{model}", schema_generator=AsWritten
        )
        for name, schema in spec.get("$defs", {}).items():
            component = ResolvedComponent(f"Spec{name}", ResolvedComponent.SCHEMA, schema, name)  # type: ignore[no-untyped-call]
            auto_schema.registry.register_on_missing(component)
        spec = spec.get("anyOf", [spec])[0]  # A whole body has no shorthand.
        settings = {self.target.RENAMED.get(key, key): value for key, value in spec["properties"].items()}
        required = [] if self.target.partial else [*spec.get("required", []), *own.get("required", [])]
        return {**own, "type": "object", "properties": settings | own.get("properties", {}), "required": required}


class SpecBodySchema(SpecSchema):  # type: ignore[no-untyped-call]
    target_class = "builder.api.schema.SpecBody"


def add_errors(result: dict[str, Any], **_: Any) -> dict[str, Any]:
    result["components"]["schemas"]["Error"] = ERROR
    content = {"application/json": {"schema": {"$ref": "#/components/schemas/Error"}}}
    for operation in (operation for path in result["paths"].values() for operation in path.values()):
        for statuses, meaning in {"4XX": "Refused. The message names the cause.", "5XX": "It failed."}.items():
            operation["responses"].setdefault(statuses, {"description": meaning, "content": content})
    return result


def allow_overlap(result: dict[str, Any], **_: Any) -> dict[str, Any]:
    """An agent file with only a name fits both of its forms, which `oneOf` would refuse."""
    for schema in result["components"]["schemas"].values():
        if "oneOf" in schema and "discriminator" not in schema:
            schema["anyOf"] = schema.pop("oneOf")
    return result


class AsWritten(GenerateJsonSchema):
    """Also admits the shorthands, which people write and which a tool is shown in."""

    def model_schema(self, schema: Any) -> dict[str, Any]:
        full = super().model_schema(schema)
        return {"anyOf": [full, {"type": ["string", "array"]}]} if schema["cls"].SHORTHAND else full

    def function_before_schema(self, schema: Any) -> dict[str, Any]:
        full = super().function_before_schema(schema)
        return {"anyOf": [full, TEXT]} if schema["function"]["function"] is as_names else full


class SchemaView(SpectacularAPIView):
    content_negotiation_class = DefaultContentNegotiation

    @extend_schema(exclude=True)
    def get(self, request: Request) -> HttpResponse:
        renderer: Any = request.accepted_renderer
        name = {"Content-Disposition": f'inline; filename="agentplatform.{renderer.format}"'}
        return HttpResponse(rendered(renderer.__class__), f"{renderer.media_type}; charset=utf-8", headers=name)


@cache
def rendered(renderer: type[BaseRenderer]) -> Any:
    """Anybody may ask for the schema, and making it takes half a second."""
    generator: Any = SchemaGenerator
    return renderer().render(generator().get_schema(public=True), renderer_context={})


@require_safe
def agent_file_schema(request: HttpRequest) -> JsonResponse:
    """For editors, which complete and check an agent file with it."""
    schema = TypeAdapter[Any](ShortForm | AgentSpec).json_schema(schema_generator=AsWritten)
    return JsonResponse({"$schema": "https://json-schema.org/draft/2020-12/schema", "title": "Agent file", **schema})
