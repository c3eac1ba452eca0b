"""Recipients and their notices in the API."""

from typing import Any

from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from builder.api.base import EditableViewSet, ScopedViewSet, Strict
from builder.api.keyed import TrialSerializer
from builder.caller import OWNERS_ONLY
from builder.errors import Conflict
from runtime.models import Notice, Recipient
from runtime.notices import Event
lazy from runtime.notices import sending


class RecipientSerializer(Strict, serializers.ModelSerializer[Any]):
    events = serializers.ListField(child=serializers.ChoiceField(Event.choices))
    secret = serializers.CharField(
        read_only=True, allow_null=True, help_text="A webhook's. Given once, when it is made."
    )

    class Meta:
        model = Recipient
        fields = ["id", "address", "events", "secret", "created_at"]

    def create(self, validated_data: Any) -> Any:
        return self.update(Recipient(), validated_data)

    def update(self, instance: Any, validated_data: Any) -> Any:
        for name, value in validated_data.items():
            setattr(instance, name, value)
        instance.prepare(self.caller)
        if secret := instance.store(self.caller):
            instance.secret = secret
        return instance


@extend_schema(tags=["notices"])
class RecipientViewSet(EditableViewSet):
    """The mailboxes and webhooks that are told of events."""

    needs = OWNERS_ONLY
    queryset = Recipient.objects.all()
    serializer_class = RecipientSerializer

    @extend_schema(request=None, responses=TrialSerializer)
    @action(["POST"], detail=True)
    def test(self, request: Request, pk: str) -> Response:
        """Send a test notice now. `works` says how that went, and `message` why."""
        return Response(TrialSerializer(sending.test(self.get_object())).data)

    @extend_schema(request=None)
    @action(["POST"], detail=True, url_path="new-secret")
    def new_secret(self, request: Request, pk: str) -> Response:
        """Replace a webhook's signing secret."""
        recipient = self.get_object()
        recipient.secret = recipient.new_secret()
        return Response(self.get_serializer(recipient).data)


class NoticeSerializer(serializers.ModelSerializer[Notice]):
    status = serializers.CharField(read_only=True)

    class Meta:
        model = Notice
        fields = ["id", "recipient", "event", "subject", "data", "status", "attempts", "due_at", "error", "created_at"]


class NoticeFilters(serializers.Serializer[Any]):
    status = serializers.ChoiceField(Notice.Status.values, required=False)
    recipient = serializers.IntegerField(min_value=1, max_value=10**18, required=False)


@extend_schema(tags=["notices"])
@extend_schema_view(list=extend_schema(parameters=[NoticeFilters]))
class NoticeViewSet(ScopedViewSet):
    """What recipients were sent, and how that went. Newest first."""

    needs = OWNERS_ONLY
    queryset = Notice.objects.all()
    serializer_class = NoticeSerializer
    lookup_value_regex = "[0-9a-f]+"
    filters = NoticeFilters

    @extend_schema(request=None)
    @action(["POST"], detail=True)
    def retry(self, request: Request, pk: str) -> Response:
        """Send a failed notice again, with the same id. 409 if it has not failed."""
        if not Notice.send_again(Notice.objects.filter(pk=self.get_object().pk)):
            raise Conflict("Only a notice that has failed can be sent again.")
        return self.retrieve(request)
