"""Takeovers and follow-ups in the API, for staff."""

from typing import Any

import msgspec
from django.db import transaction
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema, extend_schema_view
from rest_framework import serializers, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from builder.api.base import Strict, View
from builder.caller import OPERATORS_CHANGE
from runtime.channels.actions import CallSerializer, CallViewSet, Filters
from runtime.models import FollowUp, Takeover
from runtime.turns.staff import follow_ups, takeovers
from runtime.turns.tickets import Incoming

PLACE = ["id", "agent", "conversation", "turn_number", "status", "created_at"]


class TakeoverSerializer(CallSerializer):
    class Meta:
        model = Takeover
        fields = [*PLACE, "reason", "taken_by", "expires_at", "ended_at"]


class FollowUpSerializer(CallSerializer):
    class Meta:
        model = FollowUp
        fields = [*PLACE, "name", "contact", "summary", "note", "closed_by", "closed_at"]


class TakeoverFilters(Filters):
    status = serializers.ChoiceField(Takeover.Status.values, required=False)


class FollowUpFilters(Filters):
    status = serializers.ChoiceField(FollowUp.Status.values, required=False)


class ClosingNoteSerializer(Strict):
    note = serializers.CharField(required=False, allow_blank=True)


class StaffSerializer(Strict):
    name = serializers.CharField(required=False, allow_blank=True, max_length=60, help_text="What the user sees.")


class StaffMessageSerializer(StaffSerializer):
    text = serializers.CharField(trim_whitespace=False)


@extend_schema(tags=["staff"])
@extend_schema_view(list=extend_schema(parameters=[TakeoverFilters]))
class TakeoverViewSet(CallViewSet):
    """The times when a person was called to a conversation, or took one over. Newest first."""

    queryset = Takeover.objects.all()
    serializer_class = TakeoverSerializer
    filters = TakeoverFilters


@extend_schema(tags=["staff"])
@extend_schema_view(list=extend_schema(parameters=[FollowUpFilters]))
class FollowUpViewSet(CallViewSet):
    """The users whom staff should get back to. Newest first."""

    needs = OPERATORS_CHANGE
    queryset = FollowUp.objects.all()
    serializer_class = FollowUpSerializer
    filters = FollowUpFilters

    @extend_schema(request=ClosingNoteSerializer)
    @action(["POST"], detail=True)
    def close(self, request: Request, pk: str) -> Response:
        """Mark it as done. 409 if it already is."""
        with transaction.atomic():
            follow_ups.close(self.caller, int(pk), **ClosingNoteSerializer(data=request.data).checked())
        return self.retrieve(request)


@extend_schema(tags=["staff"], parameters=[OpenApiParameter("id", str, OpenApiParameter.PATH)])
class AnsweringViewSet(View, viewsets.ViewSet):
    needs = OPERATORS_CHANGE
    lookup_value_regex = "[0-9a-f]+"

    @extend_schema(request=StaffSerializer, responses={204: None})
    @action(["POST"], detail=True, url_path="take-over")
    def take_over(self, request: Request, pk: str) -> Response:
        """Answer in the agent's place. It stops, and what waits for approval is withdrawn."""
        given = StaffSerializer(data=request.data).checked()
        with transaction.atomic():
            takeovers.take(self.caller, pk, **given)
        return Response(status=204)

    @extend_schema(
        request=StaffMessageSerializer,
        responses={201: OpenApiTypes.OBJECT},
        parameters=[OpenApiParameter("Idempotency-Key", str, OpenApiParameter.HEADER)],
    )
    @action(["POST"], detail=True, url_path="staff-messages")
    def write(self, request: Request, pk: str) -> Response:
        """Write to the user, and get the turn that holds it. It takes the conversation over if nobody has."""
        given: dict[str, Any] = StaffMessageSerializer(data=request.data).checked()
        message = Incoming(given.pop("text"), idempotency_key=request.headers.get("Idempotency-Key", ""))
        with transaction.atomic():
            return Response(msgspec.to_builtins(takeovers.write(self.caller, pk, message, **given)), status=201)

    @extend_schema(request=None, responses={204: None})
    @action(["POST"], detail=True, url_path="hand-back")
    def hand_back(self, request: Request, pk: str) -> Response:
        """Let the agent answer again. It knows what was said. 409 if it already has the conversation."""
        with transaction.atomic():
            takeovers.hand_back(self.caller, pk)
        return Response(status=204)
