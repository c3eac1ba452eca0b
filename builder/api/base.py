"""What all of the builder's endpoints share: the workspace's scope, and refusing unknown keys."""

from collections.abc import Sequence
from typing import Any, ClassVar, cast

from django.db import models
from django.http import Http404
from drf_spectacular.utils import OpenApiParameter, extend_schema, extend_schema_field
from rest_framework import mixins, serializers, viewsets
from rest_framework.fields import empty
from rest_framework.views import APIView

from builder.api.errors import problems_of
from builder.caller import Caller, Needs
from builder.errors import Conflict, Invalid, NotFound, Problem
from builder.models import Agent
from builder.spec.base import suggestion

ID = "[0-9]{1,18}"
SLUG = "[-a-zA-Z0-9_]+"


class Strict(serializers.Serializer[Any]):
    """Refuses keys that it does not know. Read-only ones pass, so that what was read can be sent back."""

    SET_ELSEWHERE: ClassVar[dict[str, str]] = {}
    """Read-only keys that people may try to change, each with the way to do so."""

    @property
    def caller(self) -> Caller:
        caller: Caller = self.context["caller"]
        return caller

    def checked(self) -> Any:
        """The validated data. Raises `Invalid`."""
        if not self.is_valid():
            raise Invalid(*problems_of(self.errors))
        return self.validated_data

    def to_internal_value(self, data: Any) -> Any:
        writable = [name for name, field in self.fields.items() if not field.read_only]
        if unknown := [key for key in data if key not in self.fields]:
            raise Invalid(*(Problem((key,), f"unknown key. {suggestion(key, writable)}") for key in unknown))
        for key in self.SET_ELSEWHERE.keys() & data.keys():
            stored = self.to_representation(self.instance)[key] if self.instance else None
            if (data[key] or None) != (stored or None):
                raise Invalid(Problem((key,), f"cannot be set here. {self.SET_ELSEWHERE[key]}"))
        return super().to_internal_value(data)


@extend_schema_field(str)
class AgentField(serializers.SlugRelatedField[Agent]):
    """An agent of the caller's workspace, by its slug."""

    default_error_messages = {"does_not_exist": 'there is no agent "{value}"', "invalid": "must be an agent's slug"}

    def __init__(self, **options: Any) -> None:
        super().__init__(slug_field="slug", **options)

    def run_validation(self, data: Any = empty) -> Any:
        if data == "":  # DRF would read it as null, and an unset shell variable would make a key that can build.
            self.fail("invalid")
        return super().run_validation(data)

    def get_queryset(self) -> models.QuerySet[Agent]:
        return Agent.objects.within(self.context["caller"].workspace_id)


def adopt(owner: Any, relation: str, candidates: models.QuerySet[Any], ids: Sequence[int]) -> None:
    """Make the rows with these ids the owner's `relation`, in this order. Those it had before are kept, unowned."""
    members = getattr(owner, relation)
    field, kind = members.field.name, members.model._meta.verbose_name
    rows = candidates.select_for_update().in_bulk(ids)
    for position, pk in enumerate(ids):
        if pk not in rows:
            cause = f"there is no {kind} {pk}" if ids.index(pk) == position else f"the {kind} {pk} is listed twice"
            raise Invalid(Problem((relation, position), cause))
        row = rows.pop(pk)
        if getattr(row, f"{field}_id") not in (None, owner.pk):
            raise Conflict(f"{relation}[{position}]: the {kind} {pk} belongs to another {field}. Take it out first.")
        candidates.filter(pk=pk).update(position=position, **{field: owner})
    members.exclude(pk__in=ids).update(**{field: None})


def id_list(**options: Any) -> serializers.ListField:
    return serializers.ListField(child=serializers.IntegerField(min_value=1, max_value=10**18), **options)


class View(APIView):
    needs = Needs()

    @property
    def caller(self) -> Caller:
        return cast(Caller, self.request.auth)


class ScopedViewSet(View, mixins.ListModelMixin, mixins.RetrieveModelMixin, viewsets.GenericViewSet[Any]):
    lookup_value_regex = ID
    filters: type[serializers.Serializer[Any]] | None = None
    """The parameters that narrow the list. The `source` of each is its lookup."""

    def filter_queryset(self, queryset: Any) -> Any:
        if self.filters:
            wanted = self.filters(data=self.request.query_params)
            wanted.is_valid(raise_exception=True)  # A misspelt status must not pass for an empty list.
            queryset = queryset.filter(**wanted.validated_data)
        return super().filter_queryset(queryset)

    def get_queryset(self) -> Any:
        rows: Any = super().get_queryset()
        return rows.within(self.caller.workspace_id)

    def get_serializer_context(self) -> dict[str, Any]:
        return {**super().get_serializer_context(), "caller": getattr(self.request, "auth", None)}

    def get_object(self) -> Any:
        try:
            return super().get_object()
        except Http404:
            kind = self.get_queryset().model._meta.verbose_name
            raise NotFound(f'There is no {kind} "{self.kwargs[self.lookup_field]}".') from None


class EditableViewSet(mixins.CreateModelMixin, mixins.UpdateModelMixin, mixins.DestroyModelMixin, ScopedViewSet):
    pass


class ByAgentViewSet(ScopedViewSet):
    """For rows that belong to an agent: `?agent=SLUG` narrows the list."""

    @extend_schema(parameters=[OpenApiParameter("agent", description="Only those of the agent with this slug.")])
    def list(self, *arguments: Any, **options: Any) -> Any:
        return super().list(*arguments, **options)

    def filter_queryset(self, queryset: Any) -> Any:
        if not (slug := self.request.query_params.get("agent")):
            return queryset
        return queryset.filter(agent__slug=serializers.SlugField().run_validation(slug))
