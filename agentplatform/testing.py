"""For a plugin's own tests, which need no server, database or settings. See docs/tools.md."""

import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from builder.errors import NotFound
from builder.services import Access
from runtime.tools.context import CURRENT, ToolContext

__all__ = ["fake_context"]


@contextmanager
def fake_context(
    *,
    user: str = "tester",
    secrets: Mapping[str, str] | None = None,
    properties: Mapping[str, Any] | None = None,
    context: Mapping[str, Any] | None = None,
) -> Iterator[ToolContext]:
    """Inside it, `current()` gives these values, and `request()` may reach private addresses, such as a mock's."""
    resources, key = GivenResources(secrets or {}), f"{uuid.uuid4().hex}-1"
    with CURRENT.set(fake := ToolContext(resources, user, properties or {}, key, no_model, context or {})):
        yield fake


@dataclass(eq=False)
class GivenResources:
    secrets: Mapping[str, str]

    async def secret(self, name: str) -> str:
        if name not in self.secrets:
            raise NotFound(f'There is no secret "{name}". Give it to fake_context(secrets=...).')
        return self.secrets[name]

    async def may_reach_privately(self, url: str) -> bool:
        return True

    async def services(self) -> Mapping[str, Access]:
        return {}


async def no_model(instructions: str, text: str) -> str:
    raise RuntimeError("A fake context has no model.")
