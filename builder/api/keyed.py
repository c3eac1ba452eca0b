"""What connections and tool services share: an address, a key that never comes out, and a test."""

from typing import Any, cast

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from builder.api.base import SLUG, EditableViewSet, Strict
from builder.models.credentials import Keyed


class KeyedSerializer(Strict, serializers.ModelSerializer[Any]):
    key = serializers.CharField(write_only=True, required=False, allow_blank=True, help_text="Absent: it is kept.")
    has_key = serializers.SerializerMethodField()

    def get_has_key(self, row: Keyed) -> bool:
        return bool(row.sealed_key)

    def create(self, validated_data: Any) -> Any:
        return self.update(cast(Any, self.Meta).model(), validated_data)

    def update(self, instance: Any, validated_data: Any) -> Any:
        key = validated_data.pop("key", None)
        for name, value in validated_data.items():
            setattr(instance, name, value)
        instance.prepare(self.caller, key)
        instance.store(self.caller)
        return instance


class TrialSerializer(serializers.Serializer[Any]):
    works = serializers.BooleanField()
    message = serializers.CharField()
    models = serializers.ListField(child=serializers.CharField(), help_text="Those that a model provider lists.")


class KeyedViewSet(EditableViewSet):
    lookup_field, lookup_value_regex = "name", SLUG

    @extend_schema(request=None, responses=TrialSerializer)
    @action(["POST"], detail=True)
    def test(self, request: Request, name: str) -> Response:
        """Send the service a small request. `works` says how that went, and `message` why."""
        Strict(data=request.data).checked()
        return Response(TrialSerializer(self.get_object().test()).data)
