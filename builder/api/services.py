from rest_framework import serializers

from builder.api.keyed import KeyedSerializer, KeyedViewSet
from builder.models import ToolService


class ToolServiceSerializer(KeyedSerializer):
    name = serializers.CharField(help_text="Such as brave, tavily, searxng or openweathermap.")

    class Meta:
        model = ToolService
        fields = ["name", "base_url", "key", "has_key", "created_at"]


class ToolServiceViewSet(KeyedViewSet):
    """Keys and addresses for the web search and weather tools. A new address needs the key again."""

    queryset = ToolService.objects.all()
    serializer_class = ToolServiceSerializer
