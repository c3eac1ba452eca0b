"""The full-text index over `Stretch.words`: FTS5 on SQLite, GIN on PostgreSQL. The database keeps it in step."""

from typing import Any

from django.db import connection, connections
from django.db.models.expressions import RawSQL

lazy from runtime.console.words import Term

REMOVE = "INSERT INTO runtime_fulltext (runtime_fulltext, rowid, words) VALUES ('delete', old.id, old.words);"
ADD = "INSERT INTO runtime_fulltext (rowid, words) VALUES (new.id, new.words);"
SCHEMA = {
    "sqlite": [
        """CREATE VIRTUAL TABLE IF NOT EXISTS runtime_fulltext
           USING fts5(words, content=runtime_stretch, content_rowid=id, tokenize=ascii, columnsize=0)""",
        f"CREATE TRIGGER IF NOT EXISTS stretch_added AFTER INSERT ON runtime_stretch BEGIN {ADD} END",
        f"CREATE TRIGGER IF NOT EXISTS stretch_changed AFTER UPDATE ON runtime_stretch BEGIN {REMOVE} {ADD} END",
        f"CREATE TRIGGER IF NOT EXISTS stretch_removed AFTER DELETE ON runtime_stretch BEGIN {REMOVE} END",
    ],
    "postgresql": [
        """ALTER TABLE runtime_stretch ADD COLUMN IF NOT EXISTS vector tsvector
           GENERATED ALWAYS AS (to_tsvector('simple', words)) STORED""",
        "CREATE INDEX IF NOT EXISTS runtime_fulltext ON runtime_stretch USING gin (vector)",
    ],
}


def create(using: str, **_: Any) -> None:
    """Runs after every `migrate`, since SQLite loses a table's triggers whenever a migration rebuilds it."""
    database = connections[using]
    if "runtime_stretch" in (tables := database.introspection.table_names()):
        with database.cursor() as cursor:
            for statement in SCHEMA[database.vendor]:
                cursor.execute(statement)
            if database.vendor == "sqlite" and "runtime_fulltext" not in tables:  # A restore has loaded rows by now.
                cursor.execute("INSERT INTO runtime_fulltext (runtime_fulltext) VALUES ('rebuild')")


def matching(terms: list[Term], most: int | None = None) -> RawSQL:
    """The ids of the stretches that hold all terms. Terms are letters and digits only, so none needs escaping."""
    limit = f" LIMIT {most:d}" if most else ""
    if connection.vendor == "sqlite":
        query = " ".join(f'"{term.words}"{"*" * term.is_prefix}' for term in terms)
        return RawSQL(f"SELECT rowid FROM runtime_fulltext WHERE runtime_fulltext MATCH %s{limit}", [query])
    query = " & ".join(f"({' <-> '.join(term.words.split())}{':*' * term.is_prefix})" for term in terms)
    return RawSQL(f"SELECT id FROM runtime_stretch WHERE vector @@ to_tsquery('simple', %s){limit}", [query])
