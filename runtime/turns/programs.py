from functools import lru_cache

from builder.models import Version
from runtime.engine.program import Program


@lru_cache(maxsize=10_000)
def program_of(version_id: int) -> Program:
    """A version never changes, so this is never stale. The first call reads the database."""
    version = Version.with_trials.select_related("agent").get(pk=version_id)
    return Program(version.spec, version.pk, version.number)
