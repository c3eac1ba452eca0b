from contextlib import suppress
from typing import Any

from django.db import transaction
from django.db.models import Prefetch, RestrictedError
from django.http import HttpResponse
from drf_spectacular.utils import PolymorphicProxySerializer, extend_schema, extend_schema_field, extend_schema_view
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from builder import drafts, links, pipeline, releasing
from builder.api.base import SLUG, EditableViewSet, Strict, adopt, id_list
from builder.api.releases import (
    ENVIRONMENT,
    DeploySerializer,
    EnvironmentSerializer,
    JobWithResultsSerializer,
    OutcomeSerializer,
    TermsSerializer,
    VersionChoiceSerializer,
    deploy,
    numbered,
)
from builder.api.schema import spec_body
from builder.api.specs import SpecSerializer, merged
from builder.errors import Conflict
from builder.models import Agent, Deployment, Environment, Package
from builder.spec import files, short_form
from builder.spec.agent import AgentSpec, Profile
from builder.spec.base import snake_case


class AgentSerializer(SpecSerializer):
    """An agent's draft. To write one, you may also send an agent file's data, in the short or the long form."""

    SPEC = Profile
    SET_ELSEWHERE = {"archived": "Use the archive and restore actions."}
    packages = id_list(source="package_ids", required=False, help_text="The ids of its packages, in order.")
    deployments = serializers.SerializerMethodField(help_text="The number of the live version in each environment.")
    archived = serializers.SerializerMethodField()
    chat_url = serializers.SerializerMethodField()

    def spec_of(self, instance: Agent) -> Profile:
        return instance.profile

    @extend_schema_field({"type": "object", "additionalProperties": {"type": ["integer", "null"]}})
    def get_deployments(self, agent: Agent) -> dict[str, int | None]:
        live = {each.environment: each.version.number for each in agent.deployments.all()}
        return {environment: live.get(environment) for environment in Environment.values}

    def get_archived(self, agent: Agent) -> bool:
        return agent.archived_at is not None

    def get_chat_url(self, agent: Agent) -> str:
        return links.absolute(links.chat_path(agent))

    def to_representation(self, instance: Agent) -> dict[str, Any]:
        return {**super().to_representation(instance), "packages": [each.pk for each in instance.packages.all()]}

    def is_own(self, key: str, value: Any) -> bool:
        spelt_out = key == "packages" and isinstance(value, list) and any(isinstance(each, dict) for each in value)
        return key in self.fields and not spelt_out

    def create(self, validated_data: Any) -> Agent:
        return self.update(Agent(workspace_id=self.caller.workspace_id), validated_data)

    @transaction.atomic
    def update(self, instance: Agent, validated_data: Any) -> Agent:
        given, ids = validated_data["settings"], validated_data.get("package_ids")
        data = merged(instance.profile.dump() if self.partial else {"slug": instance.slug}, given)
        keys = {snake_case(key) for key in given}
        if ids is not None:
            instance.take(short_form.expand({**data, "packages": []}))
            instance.save()
            adopt(instance, "packages", Package.objects.within(instance.workspace_id), ids)
        elif not self.partial or "packages" in keys:
            drafts.save(instance, short_form.expand(data))
        elif keys <= Profile.model_fields.keys():
            instance.take(Profile.parse(data))
            instance.save()
        elif short := short_form.shorten(drafts.spec_of(instance)):
            drafts.save(instance, short_form.expand(merged(short.dump(), given)))
        else:
            short_form.expand(data)  # A misspelt key is the likelier fault.
            raise Conflict("This agent has no short form to merge these keys into. Change its steps instead.")
        return instance


DRAFT = PolymorphicProxySerializer(
    "AgentDraft", [spec_body(short_form.ShortForm), spec_body(AgentSpec), AgentSerializer], None
)


@extend_schema_view(create=extend_schema(request=DRAFT), update=extend_schema(request=DRAFT))
class AgentViewSet(EditableViewSet):
    """Agents' drafts. Users see no change until the agent is deployed."""

    queryset = Agent.objects.select_related("workspace").prefetch_related(
        "packages", Prefetch("deployments", Deployment.objects.select_related("version").defer("version__data"))
    )
    serializer_class = AgentSerializer
    lookup_field, lookup_value_regex = "slug", SLUG

    def perform_destroy(self, instance: Agent) -> None:
        # Django would find them too, but only by loading every one with its turns.
        if not Agent.objects.filter(pk=instance.pk, conversations__environment__in=Environment.values).exists():
            with suppress(RestrictedError):  # One has just begun.
                instance.delete()
                return
        raise Conflict(f'"{instance}" has conversations, so it cannot be deleted. Archive it instead.')

    def current(self) -> Response:
        return Response(self.get_serializer(self.get_object()).data)

    @extend_schema(request=DeploySerializer, responses=OutcomeSerializer)
    @action(["POST"], detail=True)
    def deploy(self, request: Request, slug: str) -> Response:
        """Deploy the draft, or an earlier version, and wait for it."""
        job = deploy(self.caller, self.get_object(), **DeploySerializer(data=request.data).checked())
        return Response(OutcomeSerializer(job).data)

    @extend_schema(request=TermsSerializer, responses=OutcomeSerializer)
    @action(["POST"], detail=True)
    def promote(self, request: Request, slug: str) -> Response:
        """Deploy the version that is live in test to production, and wait for it."""
        terms = releasing.Terms.parse(TermsSerializer(data=request.data).checked())
        return Response(OutcomeSerializer(pipeline.wait(pipeline.promote(self.caller, self.get_object(), terms))).data)

    @extend_schema(request=EnvironmentSerializer)
    @action(["POST"], detail=True)
    def rollback(self, request: Request, slug: str) -> Response:
        """End its canary, or else make the previous version live again. It runs no tests, and keeps the draft."""
        releasing.roll_back(self.caller, self.get_object(), **EnvironmentSerializer(data=request.data).checked())
        return self.current()

    @extend_schema(request=VersionChoiceSerializer, responses=JobWithResultsSerializer)
    @action(["POST"], detail=True)
    def evaluate(self, request: Request, slug: str) -> Response:
        """Run the tests of the draft, or of a version, and wait for them."""
        version = numbered(agent := self.get_object(), **VersionChoiceSerializer(data=request.data).checked())
        return Response(JobWithResultsSerializer(pipeline.wait(pipeline.evaluate(self.caller, agent, version))).data)

    @extend_schema(request=EnvironmentSerializer)
    @action(["POST"], detail=True)
    def undeploy(self, request: Request, slug: str) -> Response:
        """Take it out of one environment. Its conversations stay."""
        self.get_object().undeploy(**EnvironmentSerializer(data=request.data).checked())
        return self.current()

    @extend_schema(request=None, responses={201: AgentSerializer})
    @action(["POST"], detail=True)
    def duplicate(self, request: Request, slug: str) -> Response:
        """Make a new, undeployed agent with a copy of the draft."""
        Strict(data=request.data).checked()
        return Response(self.get_serializer(drafts.duplicate(self.get_object())).data, 201)

    @extend_schema(request=None)
    @action(["POST"], detail=True)
    def archive(self, request: Request, slug: str) -> Response:
        """Take it out of service. Its draft, versions and conversations stay."""
        Strict(data=request.data).checked()
        self.get_object().archive()
        return self.current()

    @extend_schema(request=None)
    @action(["POST"], detail=True)
    def restore(self, request: Request, slug: str) -> Response:
        """Bring it back from the archive, undeployed."""
        Strict(data=request.data).checked()
        self.get_object().restore()
        return self.current()

    @extend_schema(parameters=[ENVIRONMENT], responses={(200, "application/yaml"): dict})
    @action(["GET"], detail=True)
    def export(self, request: Request, slug: str) -> HttpResponse:
        """The agent file of the live version: in production, or else in test, or else of the draft."""
        spec, _ = drafts.exported(self.get_object(), request.query_params.get("environment"))
        return HttpResponse(files.write(spec), content_type="application/yaml; charset=utf-8")
