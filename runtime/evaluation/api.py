"""Canaries, traces, the playground and tests made from conversations, in the API."""

import dataclasses
from typing import Any, cast

from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from builder.api.base import AgentField, ByAgentViewSet, View
from builder.api.schema import spec_body
from builder.models import Agent, Canary
from builder.spec.tests import Expectation, Test
from runtime.evaluation import canaries, cases, playground
from runtime.turns import permissions


class CanarySerializer(serializers.ModelSerializer[Canary]):
    agent = AgentField(read_only=True)
    version = serializers.IntegerField(source="version.number")
    against = serializers.IntegerField(source="against.number", help_text="The live version.")
    figures = serializers.SerializerMethodField(help_text="Totals for `live` and for `canary`, since it began.")

    class Meta:
        model = Canary
        fields = ["id", "agent", "version", "against", "percent", "figures", "outcome", "created_at", "ended_at"]

    def get_figures(self, canary: Canary) -> dict[str, dict[str, float]]:
        return dict(zip(("live", "canary"), map(dataclasses.asdict, canaries.sides(canary)), strict=True))


class CanaryViewSet(ByAgentViewSet):
    """Versions on trial with a share of conversations. Deploying with `canary` starts one; a rollback ends it."""

    queryset = Canary.objects.select_related("agent", "version", "against").defer("version__data", "against__data")
    serializer_class = CanarySerializer


class TraceView(View):
    @extend_schema(operation_id="turn_trace", tags=["conversations"], responses=OpenApiTypes.OBJECT)
    def get(self, request: Request, conversation: str, number: int) -> Response:
        """A finished turn's `steps`: the rules that fired, each model request, tools, handoffs and texts."""
        turn = permissions.readable_turn(self.caller, conversation, number)
        return Response({"steps": turn.trace_steps()})


class NewTestView(View):
    @extend_schema(
        operation_id="turn_to_test",
        tags=["conversations"],
        request=spec_body(Expectation),
        responses={201: spec_body(Test)},
    )
    def post(self, request: Request, conversation: str, number: int) -> Response:
        """Add the conversation up to this turn to the draft's tests. The body says what its answer should be like."""
        turn = permissions.readable_turn(self.caller, conversation, number)
        return Response(cases.add(self.caller, turn, cast(dict[str, Any], request.data)).dump(), 201)


class PlaygroundView(View):
    @extend_schema(operation_id="agents_playground", tags=["agents"], request=None, responses={204: None})
    def post(self, request: Request, slug: str) -> Response:
        """Serve the draft as it is now to conversations in the environment `trial`. Their side effects are mocked."""
        playground.serve_draft(self.caller, Agent.named(self.caller.workspace_id, slug))
        return Response(status=204)
