"""Reading conversations through the API."""

from functools import cache
from typing import Any

import msgspec
from django.db.models import QuerySet
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema, extend_schema_view
from rest_framework import pagination, serializers, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from builder import limits
from builder.api.authentication import CallerAuthentication
from builder.api.base import Strict, View
from builder.caller import Caller
from builder.models import TRIAL
from runtime.channels import callers
from runtime.console import feedback
from runtime.console.criteria import Criteria
from runtime.models import Conversation, Feedback, Turn
from runtime.turns import permissions


class AnyCallerAuthentication(CallerAuthentication):
    """Visitors too. It raises for anybody else."""

    def authenticate(self, request: Request) -> tuple[Any, Caller]:
        return request._request.user, callers.identify(request._request)


class ConversationSerializer(serializers.ModelSerializer[Conversation]):
    agent = serializers.SlugField(source="agent.slug", read_only=True)
    takeover = serializers.SerializerMethodField(help_text="While it is with staff: waiting or active.")
    properties = serializers.SerializerMethodField(help_text="Empty for visitors. Secret ones read ••••••••.")

    class Meta:
        model = Conversation
        fields = [
            "id",
            "agent",
            "user",
            "status",
            "takeover",
            "properties",
            "title",
            "environment",
            "channel",
            "intent",
            "created_at",
            "updated_at",
        ]

    def get_takeover(self, conversation: Conversation) -> str | None:
        return conversation.takeover or None

    def get_properties(self, conversation: Conversation) -> dict[str, Any]:
        return {} if self.context.get("for_visitor") else conversation.properties


@cache
def serializer_for(*, visitor: bool) -> ConversationSerializer:
    """For the endpoints that run turns. Building a serializer's fields costs more than a turn does."""
    return ConversationSerializer(context={"for_visitor": visitor})


class RatingSerializer(Strict):
    rating = serializers.ChoiceField(Feedback.Rating.values, allow_null=True)
    comment = serializers.CharField(
        required=False, allow_blank=True, allow_null=True, max_length=limits.COMMENT_CHARACTERS
    )


class NewestFirst(pagination.CursorPagination):
    ordering = "-id"


class OldestFirst(pagination.CursorPagination):
    ordering = "number"


MINE = OpenApiParameter("mine", bool, description="Only the caller's own, and only those in which they have written.")


@extend_schema(tags=["conversations"])
@extend_schema_view(list=extend_schema(parameters=[Criteria, MINE]))
class ConversationViewSet(View, viewsets.ReadOnlyModelViewSet[Conversation]):
    """The conversations that the caller may read."""

    queryset = Conversation.objects.none()
    serializer_class = ConversationSerializer
    authentication_classes = [AnyCallerAuthentication]
    permission_classes = []
    pagination_class = NewestFirst
    lookup_value_regex = "[0-9a-f]+"

    def get_serializer_context(self) -> dict[str, Any]:
        return {"for_visitor": isinstance(self.request.auth, Caller) and self.caller.kind == "visitor"}

    def get_queryset(self) -> QuerySet[Conversation]:
        conversations, query = permissions.readable(self.caller).select_related("agent"), self.request.query_params
        if query.get("mine") == "true":
            own = conversations.filter(channel=self.caller.kind, user=permissions.own_name(self.caller))
            conversations = own.exclude(title="")
        if self.action != "list":
            return conversations
        if query.get("q"):
            self.caller.require("viewer")
        if query.get("environment") != TRIAL:
            conversations = conversations.exclude(environment=TRIAL)
        return Criteria(query).narrow(conversations, self.caller.workspace_id)

    @extend_schema(responses=OpenApiTypes.OBJECT, parameters=[OpenApiParameter("cursor", str)])
    @action(detail=True)
    def turns(self, request: Request, pk: str) -> Response:
        """The conversation's turns, oldest first, 50 a page."""
        pages = OldestFirst()
        rows = Turn.objects.filter(conversation=self.get_object()).only("number", "version_id", "data")
        records = [permissions.record_for(self.caller, turn) for turn in pages.paginate_queryset(rows, request) or []]
        return Response({"results": msgspec.to_builtins(feedback.fill_in(pk, records)), "next": pages.get_next_link()})

    @extend_schema(request=RatingSerializer, responses=RatingSerializer)
    @action(detail=True, methods=["put"], url_path="turns/(?P<number>[0-9]{1,9})/feedback")
    def rate(self, request: Request, pk: str, number: str) -> Response:
        """Give a finished turn of one's own conversation a thumb up or down, or take that back with null."""
        given = RatingSerializer(data=request.data).checked()
        rating, comment = given["rating"], given.get("comment") or ""
        feedback.give(self.caller, pk, int(number), rating, comment)
        return Response({"rating": rating, "comment": comment if rating else ""})
