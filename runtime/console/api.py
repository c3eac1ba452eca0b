"""The console's endpoints: figures, exports, and feedback for staff."""

from typing import Any

from django.http.response import HttpResponseBase
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from builder import limits
from builder.api.base import ScopedViewSet, Strict, View
from builder.caller import OPERATORS_CHANGE
from runtime.console import export, feedback, teaching
from runtime.console.criteria import Criteria
from runtime.console.figures import Figures, Scope
from runtime.models import Feedback


class SumsSerializer(serializers.Serializer[Any]):
    conversations = serializers.IntegerField(help_text="Counted at their first message.")
    turns = serializers.IntegerField()
    failures = serializers.IntegerField()
    mean_ms = serializers.IntegerField(allow_null=True)
    p95_within_seconds = serializers.IntegerField(allow_null=True, help_text="Null without turns, or past 60 s.")
    tokens = serializers.IntegerField()
    unpriced_tokens = serializers.IntegerField(help_text="Those of them whose price is not known.")
    cost = serializers.FloatField(
        source="known_cost", allow_null=True, help_text="In US dollars, of the others. Null if no price is known."
    )
    thumbs_up = serializers.IntegerField()
    thumbs_down = serializers.IntegerField()


class StepSerializer(serializers.Serializer[Any]):
    start = serializers.DateTimeField()
    figures = SumsSerializer()


class AgentFiguresSerializer(serializers.Serializer[Any]):
    agent = serializers.SlugField()
    figures = SumsSerializer()


class FiguresSerializer(serializers.Serializer[Any]):
    total = SumsSerializer()
    series = StepSerializer(many=True, help_text="By the hour for 24h, or else by the UTC day.")
    agents = AgentFiguresSerializer(many=True, help_text="The busiest first.")


class FiguresView(View):
    @extend_schema(tags=["console"], parameters=[Scope], responses=FiguresSerializer)
    def get(self, request: Request) -> Response:
        """What the home page charts."""
        figures = Figures(self.caller.workspace_id, request.query_params)
        series = [{"start": start, "figures": sums} for start, sums in figures.series.items()]
        agents = [{"agent": slug, "figures": sums} for slug, _, sums in figures.agents]
        return Response(FiguresSerializer({"total": figures.total, "series": series, "agents": agents}).data)


class ExportView(View):
    @extend_schema(
        tags=["conversations"],
        operation_id="conversations_export",
        parameters=[Criteria],
        responses={(200, content_type): OpenApiTypes.STR for _, content_type in export.FORMATS.values()},
    )
    def get(self, request: Request, kind: str) -> HttpResponseBase:
        """The conversations that the filters leave: `jsonl` has a line for each, `csv` a row for each turn."""
        return export.of_conversations(self.caller, Criteria(request.query_params), kind)


class RightAnswerSerializer(Strict):
    answer = serializers.CharField(max_length=limits.MESSAGE_CHARACTERS)
    question = serializers.CharField(
        required=False, allow_blank=True, max_length=limits.MESSAGE_CHARACTERS, help_text="Default: the turn's input."
    )


class TaughtSerializer(serializers.Serializer[Any]):
    base = serializers.SlugField(source="document.base.name")
    document = serializers.IntegerField(source="document.pk")
    warning = serializers.CharField(help_text="Why the live agent cannot find it yet. Empty if it can.")


class TeachView(View):
    @extend_schema(tags=["console"], request=RightAnswerSerializer, responses={201: TaughtSerializer})
    def post(self, request: Request, id: str, number: str) -> Response:
        """Add the right answer to this turn to the agent's knowledge. An agent without a base gets one."""
        given = RightAnswerSerializer(data=request.data).checked()
        taught = teaching.teach(self.caller, id, int(number), **given)
        return Response(TaughtSerializer(taught).data, 201)


class FeedbackSerializer(serializers.ModelSerializer[Feedback]):
    agent = serializers.SlugField(source="conversation.agent.slug", read_only=True)
    input = serializers.CharField(source="record.input", read_only=True)
    text = serializers.CharField(source="record.text", read_only=True)

    class Meta:
        model = Feedback
        fields = [
            "id", "agent", "conversation", "turn_number", "input", "text", "rating", "comment", "created_at",
            "handled_by", "handled_at",
        ]  # fmt: skip


class HandledSerializer(Strict):
    handled = serializers.BooleanField()


@extend_schema(tags=["console"])
@extend_schema_view(list=extend_schema(parameters=[feedback.Filters]))
class FeedbackViewSet(ScopedViewSet):
    """What users thought of answers. Newest first."""

    queryset = Feedback.objects.all()
    serializer_class = FeedbackSerializer
    needs = OPERATORS_CHANGE

    def filter_queryset(self, queryset: Any) -> Any:
        given = feedback.listed(self.caller.workspace_id).prefetch_related("conversation__agent")
        return feedback.Filters(self.request.query_params).narrow(given)

    def paginate_queryset(self, queryset: Any) -> Any:
        return feedback.with_turns(super().paginate_queryset(queryset) or [])

    def get_object(self) -> Any:
        return feedback.with_turns([super().get_object()])[0]

    @extend_schema(request=HandledSerializer)
    def partial_update(self, request: Request, pk: str) -> Response:
        """Mark a bad answer as dealt with, or as waiting again."""
        given = Feedback.objects.filter(pk=self.get_object().pk)
        feedback.mark(self.caller, given, **HandledSerializer(data=request.data).checked())
        return self.retrieve(request)
