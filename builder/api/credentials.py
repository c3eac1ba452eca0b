"""Workspaces, connections and secrets. No key or value that goes in ever comes out."""

from typing import Any

from rest_framework import mixins, serializers

from builder.api.base import SLUG, EditableViewSet, ScopedViewSet, Strict
from builder.api.keyed import KeyedSerializer, KeyedViewSet
from builder.caller import OWNERS_CHANGE
from builder.models import Connection, Secret, Workspace


class WorkspaceSerializer(Strict, serializers.ModelSerializer[Workspace]):
    SET_ELSEWHERE = {"slug": "Links and commands depend on it."}

    class Meta:
        model = Workspace
        fields = ["slug", "name"]
        read_only_fields = ["slug"]


class WorkspaceViewSet(mixins.UpdateModelMixin, ScopedViewSet):
    """The workspace that the caller acts in."""

    needs = OWNERS_CHANGE
    queryset = Workspace.objects.all()
    serializer_class = WorkspaceSerializer
    lookup_field, lookup_value_regex = "slug", SLUG

    def get_queryset(self) -> Any:
        return Workspace.objects.filter(pk=self.caller.workspace_id)


class ConnectionSerializer(KeyedSerializer):
    provider = serializers.CharField(help_text="Such as openai or openai-compatible.")
    options = serializers.DictField(
        child=serializers.CharField(allow_blank=True), required=False, help_text="The provider's own settings."
    )

    class Meta:
        model = Connection
        fields = [
            "name",
            "provider",
            "base_url",
            "model",
            "options",
            "is_default",
            "input_price",
            "output_price",
            "key",
            "has_key",
            "created_at",
        ]

    def update(self, instance: Any, validated_data: Any) -> Any:
        if validated_data.get("provider", instance.provider) != instance.provider:
            instance.options = {}
        return super().update(instance, validated_data)


class ConnectionViewSet(KeyedViewSet):
    """Where a model is served, and the key for it. A new address needs the key again."""

    queryset = Connection.objects.all()
    serializer_class = ConnectionSerializer

    def perform_destroy(self, instance: Connection) -> None:
        instance.remove()


class SecretSerializer(Strict, serializers.ModelSerializer[Secret]):
    value = serializers.CharField(write_only=True, required=False, allow_blank=True, help_text="Absent: it is kept.")

    class Meta:
        model = Secret
        fields = ["name", "value", "created_at", "updated_at"]

    def create(self, validated_data: Any) -> Secret:
        return self.update(Secret(), validated_data)

    def update(self, instance: Secret, validated_data: Any) -> Secret:
        instance.name = validated_data.get("name", instance.name)
        instance.prepare(self.caller, validated_data.get("value"))
        instance.save()
        return instance


class SecretViewSet(EditableViewSet):
    """Values that tools use and nobody can read back."""

    queryset = Secret.objects.all()
    serializer_class = SecretSerializer
    lookup_field, lookup_value_regex = "name", SLUG
