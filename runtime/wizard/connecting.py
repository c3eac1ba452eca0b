"""The questions that lead to a model: its server's address, the key and its name."""

import msgspec

from builder import addresses, crypto
from builder.errors import PlatformError
from builder.models import Connection, PrivateOrigin
from builder.models.credentials import clean_key
from builder.registry import PROVIDERS
from builder.spec.llm import ModelChoice
from builder.spec.templates import escape_markdown
from runtime.engine.records import HIDDEN
from runtime.engine.state import Offer
from runtime.engine.turn import Turn
from runtime.providers import calling
from runtime.providers.base import Endpoint
from runtime.providers.failures import ModelFailure
from runtime.turns import database
from runtime.wizard import readers
from runtime.wizard.fields import Field
from runtime.wizard.readers import Answer

CHECK_SECONDS = 5
MOST_BUTTONS = 8
KEEP, NO_KEY, STORED = "keep", "none", "connection "


class Listing(msgspec.Struct):
    """What the provider said when it was asked for its models."""

    models: list[str] = []
    trouble: str = ""
    refused: bool = False


class Address(Field):
    async def read(self, turn: Turn, text: str) -> Answer:
        url = addresses.clean_base_url(text)
        await database.run_aside(PrivateOrigin.check_reach, turn.caller, url)
        return Answer(url, url)

    async def offers(self, turn: Turn, listed: list[Offer]) -> list[Offer]:
        urls = dict.fromkeys(each.base_url for each in await connections(turn) if each.base_url)
        return [Offer(url, url) for url in urls][:MOST_BUTTONS]


class Key(Field):
    """A key, kept as a secret property, or the name of a stored connection, kept as the property `connection`."""

    async def read(self, turn: Turn, text: str) -> Answer:
        picked = turn.chosen.value if turn.chosen else ""
        turn.set_property("connection", stored := picked.removeprefix(STORED) if picked.startswith(STORED) else "")
        if stored or picked == NO_KEY:
            return Answer("", f"That of the connection {stored}" if stored else "None")
        if picked != KEEP:
            if not (key := clean_key(text)):
                raise PlatformError("The key is empty.")
            turn.set_property("apiKey", key, "secret")
            if (listing := await list_models(turn)).refused:
                raise PlatformError(f"The provider refused this key: {listing.trouble}. Type it again, or keep it.")
        return Answer(HIDDEN, HIDDEN)

    async def offers(self, turn: Turn, listed: list[Offer]) -> list[Offer]:
        here = [each for each in await connections(turn) if each.base_url == turn.properties["baseUrl"]]
        offers = [Offer(f"Use the connection {each.name}", STORED + each.name) for each in here[:MOST_BUTTONS]]
        if "apiKey" in turn.state.secrets:
            offers.insert(0, Offer("Keep this key", KEEP))
        if not PROVIDERS[turn.properties["provider"]].needs_key:
            offers.append(Offer("No key", NO_KEY))
        return offers


class Model(Field):
    async def read(self, turn: Turn, text: str) -> Answer:
        name = text.strip("\"'` ")
        readers.checked(ModelChoice, "The model name", name=name)
        if not name or not name.isprintable():
            raise PlatformError("The model name must be one line, such as gpt-4o.")
        return Answer(name, name)

    async def offers(self, turn: Turn, listed: list[Offer]) -> list[Offer]:
        listing, suggested = await list_models(turn), PROVIDERS[turn.properties["provider"]].suggested_models
        names = sorted(listing.models, key=lambda name: name not in suggested) or suggested
        offers = [Offer(name, name) for name in names[:MOST_BUTTONS]]
        if listing.trouble:
            turn.say(f"I could not check the connection: {escape_markdown(listing.trouble)}. You can go on anyway.")
            offers += [Offer("Retype the key", "change apiKey")] if "apiKey" in turn.state.secrets else []
        elif len(names) > MOST_BUTTONS:
            turn.say(f"These are {MOST_BUTTONS} of the provider's {len(names)} models. You can type any other.")
        return offers


async def connections(turn: Turn) -> list[Connection]:
    stored = Connection.objects.within(turn.caller.workspace_id).filter(provider=turn.properties["provider"])
    return await database.run(list, stored.order_by("-is_default", "name"))


async def list_models(turn: Turn) -> Listing:
    """Asks once a turn, since checking the key and offering the models are the same request."""
    if not (listing := turn.journal.read("models", Listing)):
        try:
            listing = Listing(await calling.list_models(await endpoint(turn), CHECK_SECONDS))
        except ModelFailure as failure:
            listing = Listing(trouble=failure.message.rstrip("."), refused=failure.code == "model_auth")
        turn.journal.write("models", listing)
    return listing


async def endpoint(turn: Turn) -> Endpoint:
    answers, caller = turn.properties, turn.caller
    stored = next((each for each in await connections(turn) if each.name == answers.get("connection")), None)
    key = crypto.unseal(stored.sealed_key) if stored else turn.reveal("apiKey")
    url = answers["baseUrl"] or PROVIDERS[answers["provider"]].default_url
    private = caller.is_operator or await turn.resources.may_reach_privately(url)
    return Endpoint("", answers["provider"], url, key, private=private)
