from typing import Any

from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import serializers
from rest_framework.filters import SearchFilter

from builder.api.base import ScopedViewSet
from builder.audit import reading
from builder.caller import OWNERS_ONLY
from builder.models import AuditEntry


class AuditEntrySerializer(serializers.ModelSerializer[AuditEntry]):
    class Meta:
        model = AuditEntry
        fields = [
            "id",
            "created_at",
            "actor",
            "actor_id",
            "interface",
            "address",
            "action",
            "kind",
            "subject",
            "detail",
        ]


class AuditFilters(serializers.Serializer[Any]):
    actor = serializers.CharField(required=False)
    action = serializers.CharField(required=False)
    kind = serializers.CharField(required=False)
    interface = serializers.ChoiceField(AuditEntry.Interface.values, required=False)
    since = serializers.DateTimeField(source="created_at__gte", required=False)
    before = serializers.DateTimeField(source="created_at__lt", required=False)


@extend_schema_view(list=extend_schema(parameters=[AuditFilters]))
class AuditViewSet(ScopedViewSet):
    """Who did what, newest first. For owners."""

    needs = OWNERS_ONLY
    queryset = AuditEntry.objects.all()
    serializer_class = AuditEntrySerializer
    filters = AuditFilters
    filter_backends = [SearchFilter]
    search_fields = reading.SEARCHED

    def get_queryset(self) -> Any:
        return reading.readable(self.caller)
