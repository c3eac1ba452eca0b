"""Plain SQL, for the statements of every turn. There the ORM would cost as much as everything else together."""

import secrets
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

from django.db import connection, connections
from django.db.models import Model
from django.utils import timezone


def rows(query: str, parameters: Sequence[Any]) -> list[tuple[Any, ...]]:
    with connections["default"].cursor() as cursor:
        cursor.execute(query, parameters)
        return list(cursor.fetchall())


def change(statement: str, parameters: Sequence[Any]) -> int:
    with connections["default"].cursor() as cursor:
        cursor.execute(statement, parameters)
        return int(cursor.rowcount)


def now() -> Any:
    return connection.ops.adapt_datetimefield_value(timezone.now())


def add(model: type[Model], places: list[dict[str, Any]], amounts: Mapping[str, float]) -> None:
    """Add the amounts to this process's counters at each place. A place gives a new row's other columns."""
    statement = adding(model, (*places[0], "writer"), tuple(amounts), len(places))
    change(statement, [value for place in places for value in (*place.values(), writer(), *amounts.values())])


@cache
def adding(model: type[Model], place: tuple[str, ...], amounts: tuple[str, ...], count: int) -> str:
    options: Any = model._meta
    unique = ", ".join(f'"{options.get_field(name).column}"' for name in options.constraints[0].fields)
    columns = ", ".join(f'"{name}"' for name in (*place, *amounts))
    values = ", ".join([f"({', '.join(['%s'] * (len(place) + len(amounts)))})"] * count)
    sums = ", ".join(f"{name} = old.{name} + excluded.{name}" for name in amounts)
    return (
        f"INSERT INTO {options.db_table} AS old ({columns}) VALUES {values} ON CONFLICT ({unique}) DO UPDATE SET {sums}"
    )


@cache
def writer() -> int:
    """SQLite has one writer at a time anyway."""
    return 0 if connection.vendor == "sqlite" else secrets.randbits(31)
