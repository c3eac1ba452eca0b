"""What a call costs, by the list prices that genai-prices carries with it. Nothing is fetched."""

import asyncio
from datetime import UTC, datetime
from typing import Any

lazy from genai_prices.data_snapshot import get_snapshot
lazy from genai_prices.types import ModelInfo

from builder.registry import PROVIDERS
from runtime.providers.base import Endpoint, Reply

MOST_REMEMBERED = 10_000
listings: dict[tuple[str, str, str], ModelInfo | None] = {}


async def cost(endpoint: Endpoint, model: str, reply: Reply) -> float | None:
    """In US dollars, or None if the price is unknown."""
    if endpoint.prices:
        return (reply.usage.prompt * endpoint.prices[0] + reply.usage.completion * endpoint.prices[1]) / 1e6
    info = PROVIDERS[endpoint.provider]
    if info.free:
        return 0
    if not info.seller and not endpoint.url.startswith("https://"):  # No listed service; so spare loading the list.
        return None
    key = (info.seller, endpoint.url, model)
    if key not in listings:
        found = await asyncio.to_thread(look_up, *key)
        if len(listings) >= MOST_REMEMBERED:
            listings.clear()
        listings[key] = found
    return charge(listing, reply) if (listing := listings[key]) else None


def look_up(seller: str, url: str, model: str) -> ModelInfo | None:
    if seller == "huggingface":  # The price is that of the host named after the colon.
        model, _, host = model.partition(":")
        seller = f"huggingface_{host}"
    try:
        return get_snapshot().find_provider_model(model, None, seller or None, None if seller else url)[1]
    except LookupError:
        return None


def charge(listing: ModelInfo, reply: Reply) -> float | None:
    """The library's own sum takes 0.3 ms, a fifth of a turn. The tests hold this one to the same results."""
    prices, usage = vars(listing.get_prices(datetime.now(UTC))), reply.usage

    def rate(price: Any) -> float:
        reached = [tier.price for tier in getattr(price, "tiers", ()) if usage.prompt > tier.start]
        return float(reached[-1] if reached else getattr(price, "base", price) or 0)

    if (fresh := prices.get("input_mtok")) is None:
        return None
    millionths = (
        (usage.prompt - reply.cache_read - reply.cache_written) * rate(fresh)
        + reply.cache_read * rate(prices.get("cache_read_mtok", fresh))
        + reply.cache_written * rate(prices.get("cache_write_mtok", fresh))
        + usage.completion * rate(prices.get("output_mtok"))
    )
    return millionths / 1e6 + rate(prices.get("requests_kcount")) / 1e3
