"""Intents in the API, and reading a managed conversation. Writing to one runs a turn, so that is in `endpoints`."""

from typing import Any

from django.db import IntegrityError, transaction
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from builder.api.base import SLUG, AgentField, EditableViewSet, Strict, View
from builder.errors import Conflict
from runtime.channels.api import AnyCallerAuthentication, ConversationSerializer
from runtime.models import Intent
from runtime.turns import managed


class IntentSerializer(Strict, serializers.ModelSerializer[Intent]):
    agent = AgentField()

    class Meta:
        model = Intent
        fields = ["name", "agent", "environment", "created_at"]

    def create(self, validated_data: dict[str, Any]) -> Intent:
        return self.update(Intent(workspace_id=self.caller.workspace_id), validated_data)

    def update(self, instance: Intent, validated_data: dict[str, Any]) -> Intent:
        for name, value in validated_data.items():
            setattr(instance, name, value)
        instance.check_route()
        try:
            with transaction.atomic():
                instance.save()
        except IntegrityError:
            raise Conflict(f'The intent "{instance}" was added at the same moment.') from None
        return instance


@extend_schema(tags=["managed"])
class IntentViewSet(EditableViewSet):
    """Names for the managed API's address. Each leads to an agent in one environment."""

    queryset = Intent.objects.select_related("agent")
    serializer_class = IntentSerializer
    lookup_field = "name"
    lookup_value_regex = SLUG


class ManagedConversationView(View):
    authentication_classes = [AnyCallerAuthentication]
    permission_classes = []

    @extend_schema(tags=["managed"], operation_id="managed_conversation", responses=ConversationSerializer)
    def get(self, request: Request, intent: str, user: str) -> Response:
        """The user's open conversation under this intent, or else their last."""
        return Response(ConversationSerializer(managed.conversation_of(self.caller, intent, user)).data)
