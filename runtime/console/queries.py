from typing import Any

from rest_framework import serializers

from builder.api.errors import problems_of
from builder.errors import Invalid


class Query(serializers.Serializer[Any]):
    """The query string of a page and of its endpoint. A form sends a field that was left alone as empty."""

    def __init__(self, query: Any = None, **options: Any) -> None:
        blankable = {name for name, field in self._declared_fields.items() if getattr(field, "allow_blank", False)}
        given = {name: value for name, value in (query or {}).items() if value != "" or name in blankable}
        super().__init__(data=given, **options)

    @property
    def wanted(self) -> dict[str, Any]:
        """Raises `Invalid`."""
        if not self.is_valid():
            raise Invalid(*problems_of(self.errors))
        return dict(self.validated_data)
