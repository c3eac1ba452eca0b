"""A workspace's secrets and permissions, as tools ask for them."""

from dataclasses import dataclass

from builder import crypto
from builder.errors import NotFound
from builder.models import PrivateOrigin, Secret, ToolService
from builder.services import Access
from runtime.turns import database


@dataclass(frozen=True, slots=True)
class WorkspaceResources:
    workspace_id: int

    async def secret(self, name: str) -> str:
        stored = Secret.objects.within(self.workspace_id).filter(name=name)
        if not (secret := await database.run(stored.first)):
            raise NotFound(f'The secret "{name}" does not exist.')
        return crypto.unseal(secret.sealed_value)

    async def may_reach_privately(self, url: str) -> bool:
        return await database.run(PrivateOrigin.allows, self.workspace_id, url)

    async def services(self) -> dict[str, Access]:
        stored = ToolService.objects.within(self.workspace_id)
        return await database.run(lambda: {service.name: service.access() for service in stored.all()})
