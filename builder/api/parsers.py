from collections.abc import Mapping
from typing import IO, Any

from django.core.exceptions import RequestDataTooBig
from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.parsers import BaseParser

from builder import limits
from builder.errors import PlatformError
from builder.spec import files
from builder.spec.base import check_data


class JsonParser(BaseParser):
    """One JSON object, within the limits on size and nesting."""

    media_type = "application/json"

    def parse(
        self, stream: IO[bytes], media_type: str | None = None, parser_context: Mapping[str, Any] | None = None
    ) -> Any:
        if len(content := stream.read(limits.REQUEST_BYTES + 1)) > limits.REQUEST_BYTES:
            raise RequestDataTooBig
        return self.read(content)

    def read(self, content: bytes) -> Any:
        if not isinstance(data := files.read_json(content), dict):
            raise PlatformError("The body must be a JSON object.")
        check_data(data)
        return data


class AgentFileParser(JsonParser):
    """The bytes of a file under any content type, so that `curl --data-binary @agent.yaml` is enough."""

    media_type = "*/*"

    def read(self, content: bytes) -> Any:
        return content


class AnyAccept(DefaultContentNegotiation):
    """Each endpoint has one format, so an Accept header has nothing to choose or refuse."""

    def select_renderer(self, request: Any, renderers: Any, format_suffix: str | None = None) -> Any:
        return renderers[0], renderers[0].media_type
