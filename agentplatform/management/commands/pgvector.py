from typing import Any

from agentplatform.management.base import PlatformCommand
from builder import limits
from runtime.knowledge import pgvector


class Command(PlatformCommand):
    help = "Index the vectors of large knowledge bases in PostgreSQL, so that web processes need not hold them."

    def run(self, **options: Any) -> None:
        base = None
        for base in pgvector.index_large_bases():
            self.stdout.write(f'"{base}" of the workspace "{base.workspace.slug}" is searched with pgvector.')
        if not base:
            self.stdout.write(
                f"No base has more than {limits.LARGE_BASE:,} embedded passages. Memory is quicker for these."
            )
