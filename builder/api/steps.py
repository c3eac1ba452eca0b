"""Packages, and one endpoint for each kind of step."""

from typing import Any, ClassVar

from django.db import transaction
from django.db.models import Prefetch
from drf_spectacular.utils import PolymorphicProxySerializer, extend_schema, inline_serializer
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from builder import task_json
from builder.api.base import AgentField, ByAgentViewSet, EditableViewSet, Strict, adopt, id_list
from builder.api.schema import spec_body
from builder.api.specs import SpecSerializer, merged
from builder.models import LangChainTask, Package, Step
from builder.spec.base import STORED
from builder.spec.step import BaseStep


class PackageSerializer(Strict, serializers.ModelSerializer[Package]):
    SET_ELSEWHERE = {"agent": 'List this package in the agent\'s "packages".'}
    agent = AgentField(read_only=True, allow_null=True)
    steps = id_list(source="step_ids", required=False, help_text="The ids of its steps, in the order they run.")

    class Meta:
        model = Package
        fields = ["id", "name", "agent", "steps", "created_at"]

    def to_representation(self, instance: Package) -> dict[str, Any]:
        return {**super().to_representation(instance), "steps": [step.pk for step in instance.steps.all()]}

    def create(self, validated_data: Any) -> Package:
        return self.update(Package(workspace_id=self.caller.workspace_id), validated_data)

    @transaction.atomic
    def update(self, instance: Package, validated_data: Any) -> Package:
        instance.name = validated_data.get("name", instance.name)
        instance.save()
        if "step_ids" in validated_data:
            adopt(instance, "steps", Step.objects.within(instance.workspace_id), validated_data["step_ids"])
        return instance


class PackageViewSet(EditableViewSet, ByAgentViewSet):
    """An ordered list of steps. Deleting a package deletes its steps."""

    queryset = (
        Package.objects.select_related("agent")
        .prefetch_related(Prefetch("steps", Step.objects.only("package")))
        .order_by("id")
    )
    serializer_class = PackageSerializer


class StepSerializer(SpecSerializer):
    MODEL: ClassVar[type[Step]]
    SET_ELSEWHERE = {"package": 'List this step in the package\'s "steps".'}
    RENAMED = {"id": "task_id"}
    package = serializers.IntegerField(source="package_id", read_only=True, allow_null=True)

    def spec_of(self, instance: Step) -> BaseStep:
        with STORED.set(True):
            return instance.spec

    def create(self, validated_data: Any) -> Step:
        return self.update(self.MODEL(workspace_id=self.caller.workspace_id), validated_data)

    def update(self, instance: Step, validated_data: Any) -> Step:
        instance.take(self.MODEL.SPEC.parse(merged(instance.data if self.partial else {}, validated_data["settings"])))
        instance.save()
        return instance


def viewset_for(model: type[Step]) -> Any:
    name, about = model.__name__, {"__doc__": model.SPEC.__doc__}
    serializer = type(f"{name}Serializer", (StepSerializer,), {"MODEL": model, "SPEC": model.SPEC, **about})
    options = {"queryset": model.objects.order_by("id"), "serializer_class": serializer}
    return type(f"{name}ViewSet", (EditableViewSet,), options | about)


PlainTaskViewSet = viewset_for(LangChainTask)
TaskSerializer = PlainTaskViewSet.serializer_class


class LangChainTaskViewSet(PlainTaskViewSet):  # type: ignore[misc, valid-type]
    """Lets a language model answer, with the tools it is given."""

    @extend_schema(
        request=PolymorphicProxySerializer(
            "NewLangChainTask", [TaskSerializer, spec_body(task_json.Task), spec_body(task_json.Tasks)], None
        ),
        responses={
            201: PolymorphicProxySerializer(
                "CreatedLangChainTask",
                [TaskSerializer, inline_serializer("LangChainTasks", {"tasks": TaskSerializer(many=True)})],
                None,
            )
        },
    )
    def create(self, request: Request) -> Any:
        """Also takes EDDI's task format: one task, or `{"tasks": [...]}`, which is answered in the same envelope."""
        data: Any = request.data
        if not task_json.recognises(data):
            return super().create(request)
        tasks = self.get_serializer(task_json.create(self.caller, data), many=True).data
        return Response({"tasks": tasks} if "tasks" in data else tasks[0], 201)
