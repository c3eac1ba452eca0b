from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from builder.api.base import View
from builder.api.tools import RoleSerializer, draft_of
from builder.errors import Invalid, Problem
from builder.spec.base import suggestion
lazy from runtime.workbench.trying import Bench


class TrySerializer(RoleSerializer):
    arguments = serializers.DictField(default=dict, help_text="What the model would send.")
    bound = serializers.DictField(default=dict, help_text='What a conversation would supply: {"user.id": "ann"}.')
    confirm = serializers.BooleanField(default=False, help_text="Needed unless the tool only reads.")


class TriedSerializer(serializers.Serializer[Any]):
    status = serializers.CharField(help_text="done, failed, or unknown if it may or may not have happened.")
    result = serializers.CharField(help_text="What the model would get.")
    milliseconds = serializers.IntegerField()


class TryView(View):
    @extend_schema(request=TrySerializer, responses=TriedSerializer, tags=["tools"])
    def post(self, request: Request, slug: str, name: str) -> Response:
        """Run a tool of the agent's draft once. It really runs, and asks for no approval."""
        wanted = TrySerializer(data=request.data).checked()
        bench, bound = Bench(draft_of(self.caller, slug, wanted), name), wanted["bound"]
        for path in bound.keys() - bench.bindings:
            raise Invalid(Problem(("bound", path), f"the tool does not use it. {suggestion(path, bench.bindings)}"))
        if not bench.spec.reads and not wanted["confirm"]:
            raise Invalid(Problem(("confirm",), "must be true, because this tool changes something and really runs"))
        return Response(bench.run(bench.open(bound), wanted["arguments"], bound)._asdict())
