"""An HNSW index in PostgreSQL, for bases whose vectors are too many for every web process to hold.

It is an index on an expression of the stored bytes. So the database keeps it in step, and a backup knows nothing of it.
"""

from collections.abc import Iterator

from django.db import DatabaseError, connection, transaction

from builder import limits
from builder.errors import PlatformError
from runtime.knowledge.models import KnowledgeBase, Passage
from runtime.turns.sql import change, rows

NEAREST = 100
MOST_DIMENSIONS = 4_000
FLOATS = """
    CREATE OR REPLACE FUNCTION knowledge_floats(data bytea) RETURNS float8[]
    LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE COST 100000 AS $$
    DECLARE floats float8[]; bits int; bytes bytea := data || '';
    BEGIN
        FOR n IN 1 .. length(bytes) / 4 LOOP
            bits := get_byte(bytes, 4*n - 1) * 65536 + get_byte(bytes, 4*n - 2) * 256 + get_byte(bytes, 4*n - 3);
            floats[n] := (1 - 2 * (bits >> 23)) * (32768 + (bits & 32767)) * 2::float8 ^ ((bits >> 15 & 255) - 142);
        END LOOP;
        RETURN floats;
    END $$"""
"""Reads little-endian float32: the sign, the exponent and the top of the fraction, which is all that halfvec keeps."""


def index_name(dimensions: int) -> str:
    return f"knowledge_hnsw_{dimensions}"


def as_halfvec(dimensions: int) -> str:
    return f"(knowledge_floats(vector)::halfvec({dimensions}))"


def has_index(dimensions: int) -> bool:
    valid = "SELECT 1 FROM pg_index WHERE indexrelid = to_regclass(%s) AND indisvalid"
    return connection.vendor == "postgresql" and bool(rows(valid, [index_name(dimensions)]))


def is_large(base: KnowledgeBase) -> bool:
    return Passage.objects.filter(edition__document__base=base, edition__is_live=True).count() > limits.LARGE_BASE


def serves(base: KnowledgeBase) -> bool:
    return has_index(base.dimensions) and is_large(base)


def index_large_bases() -> Iterator[KnowledgeBase]:
    """Gives each base once the index serves it. Searches and indexing go on meanwhile. Raises `PlatformError`."""
    if connection.vendor != "postgresql":
        raise PlatformError("pgvector needs PostgreSQL, in DATABASE_URL.")
    try:
        change("CREATE EXTENSION IF NOT EXISTS vector", [])
        change(FLOATS, [])
        for base in filter(is_large, KnowledgeBase.objects.filter(dimensions__range=(1, MOST_DIMENSIONS))):
            if not has_index(base.dimensions):
                build(base.dimensions)
            base.revise()
            yield base
    except DatabaseError as error:
        raise PlatformError(f"pgvector cannot be used: {error}") from error


def build(dimensions: int) -> None:
    change(f"DROP INDEX CONCURRENTLY IF EXISTS {index_name(dimensions)}", [])  # Left by an interrupted run.
    change(
        f"""CREATE INDEX CONCURRENTLY {index_name(dimensions)} ON knowledge_passage
            USING hnsw ({as_halfvec(dimensions)} halfvec_ip_ops) WHERE length(vector) = {4 * dimensions}""",
        [],
    )


@transaction.atomic
def nearest(base: KnowledgeBase, vector: list[float]) -> list[int]:
    """The ids of the base's passages that are probably closest. The scan goes on past those of other bases."""
    change("SET LOCAL hnsw.iterative_scan = relaxed_order; SET LOCAL enable_sort = off; SET LOCAL jit = off", [])
    query = f"""
        SELECT id FROM knowledge_passage p
        WHERE length(vector) = {4 * len(vector)} AND epoch = %s AND edition_id = ANY (ARRAY (
            SELECT e.id FROM knowledge_edition e JOIN knowledge_document d ON d.id = e.document_id
            WHERE e.is_live AND d.base_id = %s))
        ORDER BY {as_halfvec(len(vector))} <#> %s::halfvec LIMIT {NEAREST}"""
    return [pk for (pk,) in rows(query, [base.epoch, base.pk, str(vector)])]
