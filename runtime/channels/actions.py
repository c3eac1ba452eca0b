"""Approvals and side effects in the API, for staff. Deciding an approval runs its turn, so that is in `endpoints`."""

from typing import Any

from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from builder.api.base import ScopedViewSet, Strict
from builder.caller import OPERATORS_CHANGE
from runtime.models import Approval, SideEffect
from runtime.turns import effects

CALL = ["id", "agent", "conversation", "turn_number", "tool", "arguments", "status", "created_at"]


class CallSerializer(serializers.ModelSerializer[Any]):
    agent = serializers.SlugField(source="conversation.agent.slug", read_only=True)
    status = serializers.CharField(read_only=True)


class ApprovalRowSerializer(CallSerializer):
    kind = serializers.CharField(read_only=True)

    class Meta:
        model = Approval
        fields = [*CALL, "labels", "kind", "expires_at", "decided_by", "decided_at"]


class SideEffectSerializer(CallSerializer):
    idempotency_key = serializers.CharField(read_only=True, help_text="What the tool's server was sent.")

    class Meta:
        model = SideEffect
        fields = [*CALL, "result", "idempotency_key", "checked_by", "checked_at"]


class FindingSerializer(Strict):
    happened = serializers.BooleanField()


class Filters(serializers.Serializer[Any]):
    agent = serializers.SlugField(source="conversation__agent__slug", required=False)
    conversation = serializers.SlugField(required=False)


class ApprovalFilters(Filters):
    status = serializers.ChoiceField(Approval.Status.values, required=False)
    kind = serializers.ChoiceField(Approval.Kind.values, required=False)


class SideEffectFilters(Filters):
    status = serializers.ChoiceField(SideEffect.Status.values, required=False)


class CallViewSet(ScopedViewSet):
    def get_queryset(self) -> Any:
        return super().get_queryset().select_related("conversation__agent")


@extend_schema(tags=["approvals"])
@extend_schema_view(list=extend_schema(parameters=[ApprovalFilters]))
class ApprovalViewSet(CallViewSet):
    """What agents asked leave to do, and who decided. Newest first."""

    queryset = Approval.objects.all()
    serializer_class = ApprovalRowSerializer
    filters = ApprovalFilters
    lookup_value_regex = "[0-9a-f]+"


@extend_schema(tags=["approvals"])
@extend_schema_view(list=extend_schema(parameters=[SideEffectFilters]))
class SideEffectViewSet(CallViewSet):
    """The calls that change something outside. Newest first."""

    queryset = SideEffect.objects.all()
    serializer_class = SideEffectSerializer
    filters = SideEffectFilters
    needs = OPERATORS_CHANGE

    @extend_schema(request=FindingSerializer)
    @action(detail=True, methods=["post"])
    def resolve(self, request: Request, pk: str) -> Response:
        """Say whether a call with an unknown outcome happened. 409 if its outcome is not in doubt."""
        effects.resolve(self.caller, int(pk), **FindingSerializer(data=request.data).checked())
        return self.retrieve(request)
