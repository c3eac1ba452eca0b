"""Versions, deployments, the pipeline's jobs, and `apply`."""

from typing import Any

import msgspec
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, PolymorphicProxySerializer, extend_schema
from rest_framework import mixins, serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from builder import changes, pipeline, testing
from builder.api.base import AgentField, ByAgentViewSet, Strict, View
from builder.api.parsers import AgentFileParser
from builder.api.schema import spec_body
from builder.caller import Caller
from builder.errors import Invalid, Problem
from builder.importers import reading
from builder.models import Agent, Deployment, Environment, Job, Version
from builder.releasing import Terms
from builder.spec.agent import AgentSpec
from builder.spec.short_form import ShortForm

ENVIRONMENT = OpenApiParameter("environment", enum=Environment.values)
AGENT_FILE = PolymorphicProxySerializer("AgentFile", [spec_body(ShortForm), spec_body(AgentSpec)], None)


class EnvironmentSerializer(Strict):
    environment = serializers.ChoiceField(
        Environment.values,
        default=Environment.PRODUCTION.value,
        error_messages={"invalid_choice": f"must be {' or '.join(Environment.values)}"},
    )


class TermsSerializer(Strict):
    note = serializers.CharField(required=False, allow_blank=True, help_text="What changed.")
    canary = serializers.IntegerField(required=False, help_text="Give it only this percentage of conversations.")
    override = serializers.CharField(required=False, help_text="An owner's reason to run no tests.")


class ApplySerializer(EnvironmentSerializer, TermsSerializer):
    slug = serializers.CharField(default="", allow_blank=True, help_text="In place of the file's own.")


class VersionChoiceSerializer(Strict):
    version = serializers.IntegerField(default=None, allow_null=True, help_text="Its number. Default: the draft.")


class DeploySerializer(EnvironmentSerializer, VersionChoiceSerializer, TermsSerializer):
    pass


class OutcomeSerializer(serializers.Serializer[Job]):
    slug = serializers.CharField(source="agent.slug")
    version = serializers.IntegerField(source="version.number")
    warnings = serializers.ListField(child=serializers.CharField())


def numbered(agent: Agent, version: int | None) -> Version | None:
    row: Version | None = None if version is None else agent.versions.filter(number=version).first()
    if version is not None and not row:
        raise Invalid(Problem(("version",), f'"{agent}" has no version {version}'))
    return row


def deploy(caller: Caller, agent: Agent, environment: str, version: int | None, **terms: Any) -> Job:
    """Deploy the version with that number, or else the draft, and wait for it."""
    return pipeline.wait(pipeline.deploy(caller, agent, environment, numbered(agent, version), Terms.parse(terms)))


class ApplyView(View):
    parser_classes = [AgentFileParser]

    @extend_schema(
        operation_id="apply",
        tags=["agents"],
        parameters=[ApplySerializer],
        request={
            "application/json": AGENT_FILE,
            "application/yaml": AGENT_FILE,
            "application/zip": OpenApiTypes.BINARY,
        },
        responses=OutcomeSerializer,
    )
    def post(self, request: Request) -> Response:
        """Create or update an agent from an agent file or another product's export, deploy it and wait.

        An unchanged file makes no new version.
        """
        query = {key: value for key, value in request.query_params.items() if key != "workspace"}
        wanted = ApplySerializer(data=query).checked()
        content: Any = request.data or b"{}"
        found, environment = reading.read(self.caller, content, wanted.pop("slug")), wanted.pop("environment")
        job = found.apply(self.caller, environment, Terms.parse(wanted))
        return Response(OutcomeSerializer(pipeline.wait(job)).data)


class VersionSerializer(serializers.ModelSerializer[Version]):
    agent = AgentField(read_only=True)

    class Meta:
        model = Version
        fields = ["id", "agent", "number", "author", "note", "created_at"]


class VersionWithSpecSerializer(VersionSerializer):
    spec = serializers.DictField(source="data", help_text="The long form of its agent file, with every default.")

    class Meta(VersionSerializer.Meta):
        fields = [*VersionSerializer.Meta.fields, "spec"]


class SinceSerializer(serializers.Serializer[Any]):
    since = serializers.IntegerField(required=False, help_text="The other version's number. Default: the one before.")


class ChangeSerializer(serializers.Serializer[Any]):
    path = serializers.ListField(help_text="Keys and positions in the agent file.")
    before = serializers.JSONField(allow_null=True)
    after = serializers.JSONField(allow_null=True)


class VersionViewSet(ByAgentViewSet):
    """What was deployed. A version never changes."""

    queryset = Version.objects.select_related("agent").defer("data")

    def get_serializer_class(self) -> type[VersionSerializer]:
        return VersionSerializer if self.action == "list" else VersionWithSpecSerializer

    @extend_schema(parameters=[SinceSerializer], responses=ChangeSerializer(many=True))
    @action(detail=True, pagination_class=None)
    def changes(self, request: Request, pk: str) -> Response:
        """The settings in which it differs from another version."""
        version, wanted = self.get_object(), SinceSerializer(data=request.query_params)
        wanted.is_valid(raise_exception=True)
        other = numbered(version.agent, wanted.validated_data.get("since", max(version.number - 1, 1)))
        assert other
        return Response([each._asdict() for each in changes.between(*changes.alike(other.spec, version.spec))])


class NewDeploymentSerializer(DeploySerializer):
    agent = AgentField()


class DeploymentSerializer(serializers.ModelSerializer[Deployment]):
    agent = AgentField(read_only=True)
    version = serializers.IntegerField(source="version.number")

    class Meta:
        model = Deployment
        fields = ["id", "agent", "environment", "version", "deployed_at"]


class CreatedDeploymentSerializer(DeploymentSerializer):
    warnings = serializers.SerializerMethodField()

    class Meta(DeploymentSerializer.Meta):
        fields = [*DeploymentSerializer.Meta.fields, "warnings"]

    def get_warnings(self, deployment: Deployment) -> list[str]:
        return list(self.context["job"].warnings)


class DeploymentViewSet(mixins.DestroyModelMixin, ByAgentViewSet):
    """The version that is live in each environment. Deleting one undeploys the agent there."""

    queryset = Deployment.objects.select_related("agent", "version").defer("version__data")
    serializer_class = DeploymentSerializer

    @extend_schema(request=NewDeploymentSerializer, responses={201: CreatedDeploymentSerializer})
    def create(self, request: Request) -> Response:
        """Deploy an agent's draft, or an earlier version, and wait for it."""
        wanted = NewDeploymentSerializer(data=request.data, context=self.get_serializer_context()).checked()
        job = deploy(self.caller, **wanted)
        deployment = self.get_queryset().get(agent=job.agent, environment=job.environment)
        return Response(CreatedDeploymentSerializer(deployment, context={"job": job}).data, 201)


class JobSerializer(serializers.ModelSerializer[Job]):
    agent = AgentField(read_only=True, allow_null=True)
    version = serializers.IntegerField(source="version.number", allow_null=True)
    stages = serializers.ListField(child=serializers.CharField())
    warnings = serializers.ListField(child=serializers.CharField())

    class Meta:
        model = Job
        fields = [
            "id", "status", "agent", "version", "environment", "stages", "stages_done", "warnings", "error",
            "created_at", "updated_at",
        ]  # fmt: skip


class JobWithResultsSerializer(JobSerializer):
    passed = serializers.SerializerMethodField(help_text="Whether no test failed that is not advisory.")
    results = serializers.SerializerMethodField(help_text="Each test's `name`, `advisory`, `faults` and `turns`.")

    class Meta(JobSerializer.Meta):
        fields = [*JobSerializer.Meta.fields, "passed", "results"]

    def get_passed(self, job: Job) -> bool:
        return testing.passed(testing.results_of(job))

    def get_results(self, job: Job) -> list[dict[str, Any]]:
        return list(msgspec.json.decode(job.results))


class JobViewSet(ByAgentViewSet):
    """Runs of the deploy pipeline, newest first."""

    queryset = Job.objects.select_related("agent", "version").defer("spec", "results", "version__data")

    def get_serializer_class(self) -> type[JobSerializer]:
        return JobSerializer if self.action == "list" else JobWithResultsSerializer
