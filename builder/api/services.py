from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from builder.api.base import SLUG, EditableViewSet, Strict
from builder.models import ToolService


class ToolServiceSerializer(Strict, serializers.ModelSerializer[ToolService]):
    name = serializers.CharField(help_text="Such as brave, tavily, searxng or openweathermap.")
    key = serializers.CharField(write_only=True, required=False, allow_blank=True, help_text="Absent: it is kept.")
    has_key = serializers.SerializerMethodField()

    class Meta:
        model = ToolService
        fields = ["name", "base_url", "key", "has_key", "created_at"]

    def get_has_key(self, service: ToolService) -> bool:
        return bool(service.sealed_key)

    def create(self, validated_data: Any) -> ToolService:
        return self.update(ToolService(), validated_data)

    def update(self, instance: ToolService, validated_data: Any) -> ToolService:
        instance.name = validated_data.get("name", instance.name)
        instance.base_url = validated_data.get("base_url", instance.base_url)
        instance.prepare(self.caller, validated_data.get("key"))
        instance.store(self.caller)
        return instance


class ServiceWorksSerializer(serializers.Serializer[Any]):
    message = serializers.CharField()


class ToolServiceViewSet(EditableViewSet):
    """Keys and addresses for the web search and weather tools. A new address needs the key again."""

    queryset = ToolService.objects.all()
    serializer_class = ToolServiceSerializer
    lookup_field, lookup_value_regex = "name", SLUG

    @extend_schema(request=None, responses=ServiceWorksSerializer)
    @action(detail=True, methods=["post"])
    def test(self, request: Request, name: str) -> Response:
        """Ask the service one question. If that fails, the answer is 502 with the cause."""
        return Response({"message": self.get_object().test()})
