from typing import Any

from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import mixins, serializers
from rest_framework.decorators import action
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from builder import limits
from builder.api.base import SLUG, EditableViewSet, ScopedViewSet, Strict
from builder.api.parsers import JsonParser
from builder.caller import Needs
from builder.errors import Invalid, Problem
from runtime.knowledge import documents, search, sources
from runtime.knowledge.models import Document, KnowledgeBase, Passage, Source


class KnowledgeBaseSerializer(Strict, serializers.ModelSerializer[KnowledgeBase]):
    class Meta:
        model = KnowledgeBase
        fields = ["name", "connection", "model", "notice", "created_at"]

    def create(self, validated_data: Any) -> KnowledgeBase:
        return self.update(KnowledgeBase(), validated_data)

    def update(self, instance: KnowledgeBase, validated_data: Any) -> KnowledgeBase:
        instance.name = validated_data.get("name", instance.name)
        instance.choose(validated_data.get("connection"), validated_data.get("model"))
        instance.prepare(self.caller)
        instance.store()
        documents.wake()
        return instance


class QuerySerializer(Strict):
    query = serializers.CharField()
    k = serializers.IntegerField(default=3, min_value=1, max_value=limits.SEARCH_RESULTS)
    returns = serializers.ChoiceField(["chunks", "documents"], default="chunks")


class HitSerializer(serializers.Serializer[Any]):
    title = serializers.CharField()
    content = serializers.CharField()
    score = serializers.FloatField()
    url = serializers.CharField(allow_blank=True)
    document = serializers.IntegerField()


class FoundSerializer(serializers.Serializer[Any]):
    results = HitSerializer(many=True, source="hits")
    notice = serializers.CharField(allow_blank=True, help_text="Why the search went by keywords, if it did.")


class DocumentSerializer(serializers.ModelSerializer[Document]):
    status = serializers.CharField(help_text=", ".join(Document.Status.values))

    class Meta:
        model = Document
        fields = ["id", "title", "url", "sources", "status", "progress", "error", "note", "passage_count", "indexed_at"]


class NewDocumentSerializer(Strict):
    title = serializers.CharField(required=False, max_length=500, help_text="For a file, its name by default.")
    text = serializers.CharField(required=False, trim_whitespace=False)
    file = serializers.FileField(required=False, allow_empty_file=True)


class PassageSerializer(serializers.ModelSerializer[Passage]):
    class Meta:
        model = Passage
        fields = ["text"]


class KnowledgeSourceSerializer(Strict, serializers.ModelSerializer[Source]):
    address = serializers.CharField(help_text="A page or a sitemap. An administrator may give a server's folder.")
    site = serializers.BooleanField(write_only=True, default=False, help_text="Add all the pages under the address.")
    kind = serializers.CharField(read_only=True, help_text=", ".join(Source.Kind.values))

    class Meta:
        model = Source
        fields = ["id", "kind", "address", "site", "refresh_hours", "listed_at", "due_at", "error", "note"]


class KnowledgeBaseViewSet(EditableViewSet):
    """Documents that agents can search. A change of the connection or the model indexes them again."""

    queryset = KnowledgeBase.objects.all()
    serializer_class = KnowledgeBaseSerializer
    lookup_field, lookup_value_regex = "name", SLUG

    def perform_destroy(self, instance: KnowledgeBase) -> None:
        documents.remove_base(instance)

    @extend_schema(request=QuerySerializer, responses=FoundSerializer)
    @action(detail=True, methods=["post"], needs=Needs(change="viewer"))
    def search(self, request: Request, name: str) -> Response:
        """What an agent would get."""
        found = search.find(self.caller.workspace_id, name, **QuerySerializer(data=request.data).checked())
        return Response(FoundSerializer(found).data)


@extend_schema(parameters=[OpenApiParameter("name", str, OpenApiParameter.PATH, description="The base's.")])
class OfBaseViewSet(mixins.DestroyModelMixin, ScopedViewSet):
    @property
    def base(self) -> KnowledgeBase:
        return KnowledgeBase.named(self.caller.workspace_id, self.kwargs["name"])

    def filter_queryset(self, queryset: Any) -> Any:
        return queryset.filter(base=self.base)


class DocumentViewSet(OfBaseViewSet):
    """A base's documents, newest first, each with its status."""

    queryset = Document.objects.prefetch_related("sources")
    serializer_class = DocumentSerializer
    parser_classes = [JsonParser, MultiPartParser]

    @extend_schema(parameters=[OpenApiParameter("status", enum=Document.Status.values)])
    def list(self, *arguments: Any, **options: Any) -> Any:
        if status := self.request.query_params.get("status"):
            status = serializers.ChoiceField(Document.Status.values).run_validation(status)
            self.queryset = Document.objects.prefetch_related("sources").filter(status=status)
        return super().list(*arguments, **options)

    @extend_schema(request=NewDocumentSerializer, responses={202: DocumentSerializer})
    def create(self, request: Request, name: str) -> Response:
        """Queue a text or a file. It replaces the one with the same title, unless it is unchanged."""
        base, given = self.base, NewDocumentSerializer(data=request.data).checked()
        if ("text" in given) == ("file" in given) or len(request.FILES.getlist("file")) > 1:
            raise Invalid(Problem((), "Send a title and a text, or else one file as multipart/form-data."))
        if file := given.get("file"):
            document = documents.add_upload(self.caller, base, given.get("title", file.name), file.name, file).document
        else:
            document = documents.add_text(self.caller, base, given.get("title", ""), given["text"])
        return Response(DocumentSerializer(document).data, 202)

    def perform_destroy(self, instance: Document) -> None:
        documents.remove([instance])

    @extend_schema(responses=PassageSerializer(many=True))
    @action(detail=True)
    def passages(self, request: Request, name: str, pk: str) -> Response:
        """What search can find of it, in order."""
        page = self.paginate_queryset(self.get_object().passages.only("text"))
        return self.get_paginated_response(PassageSerializer(page, many=True).data)


class SourceViewSet(OfBaseViewSet):
    """Pages, sites and folders that a base keeps up with. Deleting one deletes its documents."""

    queryset = Source.objects.all()
    serializer_class = KnowledgeSourceSerializer

    @extend_schema(responses={202: KnowledgeSourceSerializer})
    def create(self, request: Request, name: str) -> Response:
        """Queue it. If the base has it already, it is read again, and takes the schedule if one is given."""
        base, given = self.base, KnowledgeSourceSerializer(data=request.data).checked()
        source = sources.add(self.caller, base, given["address"], site=given["site"], hours=given.get("refresh_hours"))
        return Response(KnowledgeSourceSerializer(source).data, 202)

    def perform_destroy(self, instance: Source) -> None:
        sources.remove(instance)
