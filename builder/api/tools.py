"""Importing HTTP tools from an OpenAPI document."""

from typing import Any, cast

from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from builder.api.base import Strict, View
from builder.api.parsers import JsonParser
from builder.caller import Caller
from builder.errors import PlatformError
from builder.importers.openapi import document, operations
from builder.models import Agent
from builder.roles import RoleDraft
from builder.spec.base import as_names

DOCUMENT = {"application/yaml": OpenApiTypes.STR, "application/json": OpenApiTypes.OBJECT}


class OpenApiParser(JsonParser):
    """JSON or YAML under any content type, so that `curl --data-binary @openapi.yaml` is enough."""

    media_type = "*/*"

    def read(self, content: bytes) -> Any:
        return document.read(content)


class RoleSerializer(Strict):
    member = serializers.CharField(default="", help_text="The id of a team member. Default: the agent itself.")
    task = serializers.IntegerField(default=None, help_text="The id of one of its LangChain tasks. Default: the first.")


def draft_of(caller: Caller, slug: str, wanted: dict[str, Any]) -> RoleDraft:
    return RoleDraft.find(Agent.named(caller.workspace_id, slug), wanted["member"], wanted["task"])


class ImportSerializer(RoleSerializer):
    operations = serializers.CharField(help_text="Their names with commas, or * for all that can be imported.")
    address = serializers.CharField(default="", help_text="In place of the server that the document names.")
    secrets = serializers.RegexField(
        r"^[^,]+:[-\w]+(,[^,]+:[-\w]+)*$",
        default="",
        help_text="SCHEME:SECRET with commas. Default: named after the host and the security scheme.",
        error_messages={"invalid": "must be like bearerAuth:shop-key"},
    )


class OperationSerializer(serializers.Serializer[operations.Operation]):
    name = serializers.CharField()
    method = serializers.CharField()
    address = serializers.CharField()
    path = serializers.CharField()
    description = serializers.CharField()
    schemes = serializers.SerializerMethodField(help_text="The security schemes that it needs a secret for.")
    notes = serializers.ListField(child=serializers.CharField(), help_text="What cannot be carried over.")
    obstacle = serializers.CharField(help_text="Why it cannot be imported. Empty if it can.")

    def get_schemes(self, operation: operations.Operation) -> list[str]:
        return [each.scheme for each in operation.credentials]


class OperationsSerializer(serializers.Serializer[Any]):
    operations = OperationSerializer(many=True)


class ImportedSerializer(serializers.Serializer[Any]):
    tools = serializers.ListField(child=serializers.DictField(), help_text="As an agent file holds them.")
    warnings = serializers.ListField(child=serializers.CharField())


def operations_in(request: Request) -> dict[str, operations.Operation]:
    if not isinstance(source := cast(Any, request.data), document.Document):
        raise PlatformError("Send the OpenAPI document as the body.")
    return operations.operations_of(source)


class OperationsView(View):
    parser_classes = [OpenApiParser]

    @extend_schema(request=DOCUMENT, responses=OperationsSerializer, tags=["tools"])
    def post(self, request: Request) -> Response:
        """List the operations of an OpenAPI document. Nothing is stored."""
        return Response(OperationsSerializer({"operations": operations_in(request).values()}).data)


class ImportView(View):
    parser_classes = [OpenApiParser]

    @extend_schema(request=DOCUMENT, parameters=[ImportSerializer], responses={201: ImportedSerializer}, tags=["tools"])
    def post(self, request: Request, slug: str) -> Response:
        """Add operations of an OpenAPI document to the agent's draft, as HTTP tools."""
        query = {key: ",".join(values) for key, values in request.query_params.lists() if key != "workspace"}
        wanted = ImportSerializer(data=query).checked()
        draft, found = draft_of(self.caller, slug, wanted), operations_in(request)
        names, warnings = as_names(wanted["operations"]), []
        if names == ["*"]:
            names = [name for name, each in found.items() if not each.obstacle]
            warnings = [f"{name} is left out. {each.obstacle}" for name, each in found.items() if each.obstacle]
        secrets = dict(pair.rsplit(":", 1) for pair in as_names(wanted["secrets"]))
        draft.add_tools(self.caller, tools := operations.tools_of(found, names, wanted["address"], secrets))
        warnings += [f"{name}: {note}" for name in names for note in found[name].notes]
        warnings += [f'There is no secret "{name}" yet.' for name in draft.missing_secrets(tools)]
        return Response({"tools": [tool.dump() for tool in tools], "warnings": warnings}, 201)
