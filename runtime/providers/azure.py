"""OpenAI's models on Azure, where a model's name is that of its deployment."""

from builder.addresses import origin_of
from runtime.providers import wire
from runtime.providers.base import Endpoint
from runtime.providers.chat_completions import ModelList
from runtime.providers.failures import ModelFailure
from runtime.providers.openai import NOT_FOR_CHAT, OpenAI


class Azure(OpenAI):
    def root(self, endpoint: Endpoint) -> str:
        """The portal shows a resource's address with several paths."""
        return endpoint.url if endpoint.url.endswith("/v1") else f"{origin_of(endpoint.url)}/openai/v1"

    async def headers(self, endpoint: Endpoint, seconds: float) -> dict[str, str]:
        return {"api-key": endpoint.key, **wire.bearer(endpoint.key)}

    async def models(self, endpoint: Endpoint, seconds: float) -> list[str]:
        """Only an old version of the API lists deployments, and not on every resource."""
        url = f"{self.root(endpoint).removesuffix('/v1')}/deployments?api-version=2022-12-01"
        try:
            listed = await wire.fetch(endpoint, url, await self.headers(endpoint, seconds), ModelList, seconds)
        except ModelFailure:
            await super().models(endpoint, seconds)  # The catalogue is no use, but asking for it checks the key.
            return []
        return [name for name in listed.newest_first if not NOT_FOR_CHAT.search(name)]
