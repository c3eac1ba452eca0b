from typing import Any

from rest_framework.pagination import PageNumberPagination


class Pages(PageNumberPagination):
    def get_paginated_response_schema(self, schema: dict[str, Any]) -> dict[str, Any]:
        """DRF marks the links as nullable in the way of OpenAPI 3.0, which 3.1 does not read."""
        page = super().get_paginated_response_schema(schema)
        page["properties"] |= {link: {"type": ["string", "null"], "format": "uri"} for link in ("next", "previous")}
        return page
