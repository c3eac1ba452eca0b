import json
from typing import Any

from django.db import models
from django.db.models.functions import Cast


class JsonText(models.JSONField):
    """JSON that comes back as it was written. PostgreSQL's jsonb would sort keys, rewrite numbers and refuse a NUL.

    The order of keys matters: it is that of a tool's parameters, and of the properties that a step sets.
    """

    def db_type(self, connection: Any) -> str:
        return "text"

    def get_db_prep_value(self, value: Any, connection: Any, prepared: bool = False) -> str:
        return json.dumps(value, cls=self.encoder)

    def get_transform(self, name: str) -> Any:
        """So that a query can still name a key, as in `data__name`."""
        transform: Any = super().get_transform(name)
        return lambda column: transform(Cast(column, models.JSONField()))
