"""Any model's rows as lines of JSON, which read the same into SQLite and PostgreSQL."""

from collections.abc import Iterable, Iterator
from typing import IO, Any

import msgspec
from django.apps.registry import Apps
from django.db import DataError, IntegrityError, connection, connections, models
from django.db.models.functions import Cast

from agentplatform.backups.archive import Table
from builder.errors import PlatformError

Model = type[models.Model]
ROWS_AT_ONCE = 50
BYTES_AT_ONCE = 1_000_000


def models_of(apps: Apps) -> dict[str, Model]:
    """Those with a table of their own, by label."""
    every = apps.get_models(include_auto_created=True)
    return {model._meta.label_lower: model for model in every if model._meta.managed and not model._meta.proxy}


def fields_of(model: Model) -> dict[str, Any]:
    return {field.attname: field for field in model._meta.local_fields if field.concrete and not field.generated}


def dump(model: Model, file: IO[bytes]) -> Table:
    """JSON columns travel as their text, which keeps the order of keys, and tells null from no value."""
    fields, count = fields_of(model), 0
    values = (Cast(name, models.TextField()) if is_json(field) else name for name, field in fields.items())
    for row in model._base_manager.order_by("pk").values_list(*values).iterator(ROWS_AT_ONCE):
        file.write(msgspec.json.encode(row) + b"\n")
        count += 1
    return Table(list(fields), count)


def load(model: Model, table: Table, lines: Iterable[bytes]) -> None:
    """In place of the rows that migrations made. Not through the ORM, which would set new times and send signals."""
    fields, quote = [fields_of(model)[name] for name in table.columns], connection.ops.quote_name
    name, columns = quote(model._meta.db_table), ", ".join(quote(field.column) for field in fields)
    statement = f"INSERT INTO {name} ({columns}) VALUES ({', '.join(['%s'] * len(fields))})"
    database = connections["default"]  # Looked up once: `connection` would do it for each value.
    with connection.cursor() as cursor:
        cursor.execute(f"DELETE FROM {name}")
        for batch in batches(lines):
            rows = [[stored(*each, database) for each in zip(fields, row, strict=True)] for row in batch]
            try:
                cursor.executemany(statement, rows)
            except (DataError, IntegrityError) as error:
                raise PlatformError(f"The database refuses a row of {name}: {error}. Nothing was changed.") from None


def batches(lines: Iterable[bytes]) -> Iterator[list[list[Any]]]:
    batch, size = [], 0
    for line in lines:
        batch.append(msgspec.json.decode(line))
        if (size := size + len(line)) > BYTES_AT_ONCE:
            yield batch
            batch, size = [], 0
    yield batch


def stored(field: Any, value: Any, database: Any) -> Any:
    if isinstance(value, str) and database.vendor == "postgresql":
        value = value.replace("\0", "\N{REPLACEMENT CHARACTER}")  # Its text cannot hold one.
    return value if value is None or is_json(field) else field.get_db_prep_save(field.to_python(value), database)


def is_json(field: Any) -> bool:
    return isinstance(field, models.JSONField)
