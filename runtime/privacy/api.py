"""An end user's data, and the retention in force."""

from typing import Any

from django.http.response import HttpResponseBase
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from builder.api.base import View
from builder.models import Agent
from runtime.privacy import retention
from runtime.privacy.end_users import NEEDS, EndUser, Who


class HeldSerializer(serializers.Serializer[Any]):
    reference = serializers.CharField(help_text="What the audit log calls this user.")
    counts = serializers.DictField(child=serializers.IntegerField(), help_text="Rows, by their kind.")


class PolicySerializer(serializers.Serializer[Any]):
    agent = serializers.SlugField(source="agent.slug")
    environment = serializers.CharField()
    days = serializers.IntegerField()
    held = serializers.IntegerField(source="held.count", help_text="Overdue conversations in which something waits.")


class PrivacyView(View):
    needs = NEEDS


@extend_schema(tags=["privacy"], parameters=[Who], responses={200: HeldSerializer})
class EndUserView(PrivacyView):
    def get(self, request: Request) -> Response:
        """How much the workspace holds about one end user."""
        person = EndUser.named(self.caller, request.query_params)
        return Response({"reference": person.reference, "counts": person.counts()})

    def delete(self, request: Request) -> Response:
        """Erase all of it. 409 while the outcome of one of their tool calls is unknown."""
        person = EndUser.named(self.caller, request.query_params)
        return Response({"reference": person.reference, "counts": person.erase(self.caller)})


class EndUserExportView(PrivacyView):
    @extend_schema(tags=["privacy"], parameters=[Who], responses=OpenApiTypes.OBJECT)
    def get(self, request: Request) -> HttpResponseBase:
        """All that the workspace holds about one end user."""
        return EndUser.named(self.caller, request.query_params).export(self.caller)


class RetentionView(PrivacyView):
    @extend_schema(tags=["privacy"], responses=PolicySerializer(many=True))
    def get(self, request: Request) -> Response:
        """Where conversations are deleted by age. An agent's `retention_days` sets it."""
        return Response(
            PolicySerializer(retention.policies(Agent.objects.within(self.caller.workspace_id)), many=True).data
        )
