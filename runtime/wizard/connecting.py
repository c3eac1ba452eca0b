"""The questions that lead to a model: its server's address, the provider's own settings, the key and its name."""

import asyncio

import msgspec

from builder import addresses, crypto
from builder.errors import PlatformError
from builder.keys import clean_key
from builder.models import Connection, PrivateOrigin
from builder.models.credentials import check_local_model
from builder.spec.filters import escape_markdown
from builder.spec.role import ModelChoice
from runtime.engine.records import HIDDEN
from runtime.engine.state import Offer
from runtime.engine.turn import Turn
from runtime.providers import calling
from runtime.providers.base import Endpoint
from runtime.providers.failures import ModelFailure
from runtime.turns import database
from runtime.wizard import readers
from runtime.wizard.fields import Field, provider_of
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
    def applies(self, turn: Turn) -> bool:
        return provider_of(turn).own_server

    def hint(self, turn: Turn) -> str:
        return f"For example `{example}`." if (example := provider_of(turn).example_url) else ""

    async def read(self, turn: Turn, text: str) -> Answer:
        url = addresses.clean_base_url(text)
        await database.run_aside(PrivateOrigin.check_reach, turn.caller, url)
        if provider_of(turn).key == "rare":  # No question offers the stored connections, so take the one that fits.
            turn.set_property("connection", next((c.name for c in await connections(turn) if c.base_url == url), ""))
        return Answer(url, url)

    async def offers(self, turn: Turn, listed: list[Offer]) -> list[Offer]:
        urls = dict.fromkeys([*(each.base_url for each in await connections(turn)), provider_of(turn).default_url])
        return [Offer(url, url) for url in urls if url][:MOST_BUTTONS]


class Setting(Field):
    """One of a provider's options."""

    def __init__(self, name: str) -> None:
        self.name = name

    def applies(self, turn: Turn) -> bool:
        return any(option.name == self.name for option in provider_of(turn).options)

    async def read(self, turn: Turn, text: str) -> Answer:
        option = next(option for option in provider_of(turn).options if option.name == self.name)
        return readers.literal(option.clean(text.lower()))


class Key(Field):
    """A key, kept as a secret property, or the name of a stored connection, kept as the property `connection`."""

    def applies(self, turn: Turn) -> bool:
        return provider_of(turn).key != "rare"

    def hint(self, turn: Turn) -> str:
        return provider_of(turn).hints.get("apiKey", "")

    async def read(self, turn: Turn, text: str) -> Answer:
        picked = turn.chosen.value if turn.chosen else ""
        turn.set_property("connection", stored := picked.removeprefix(STORED) if picked.startswith(STORED) else "")
        if stored or picked == NO_KEY:
            return Answer("", f"That of the connection {stored}" if stored else "None")
        if picked != KEEP:
            if not (key := clean_key(provider_of(turn), text)):
                raise PlatformError("The key is empty.")
            turn.set_property("apiKey", key, "secret")
            if (listing := await list_models(turn)).refused:
                raise PlatformError(f"The provider refused this key: {listing.trouble}. Type it again, or keep it.")
        return Answer(HIDDEN, HIDDEN)

    async def offers(self, turn: Turn, listed: list[Offer]) -> list[Offer]:
        here = [each for each in await connections(turn) if is_as_answered(each, turn)]
        offers = [Offer(f"Use the connection {each.name}", STORED + each.name) for each in here[:MOST_BUTTONS]]
        if "apiKey" in turn.state.secrets:
            offers.insert(0, Offer("Keep this key", KEEP))
        if not provider_of(turn).needs_key:
            offers.append(Offer("No key", NO_KEY))
        return offers


class Model(Field):
    def hint(self, turn: Turn) -> str:
        return provider_of(turn).hints.get("modelName", "")

    async def read(self, turn: Turn, text: str) -> Answer:
        name = text.strip("\"'` ")
        readers.checked(ModelChoice, "The model name", name=name)
        if not name or not name.isprintable():
            raise PlatformError("The model name must be one line, such as gpt-4o.")
        if provider_of(turn).in_process:
            await asyncio.to_thread(check_local_model, turn.caller, name)
        return Answer(name, name)

    async def offers(self, turn: Turn, listed: list[Offer]) -> list[Offer]:
        listing, suggested = await list_models(turn), provider_of(turn).suggested_models
        names = sorted(listing.models, key=lambda name: name not in suggested) or suggested
        offers = [Offer(name, name) for name in names[:MOST_BUTTONS]]
        if listing.trouble:
            turn.say(f"I could not check the connection: {escape_markdown(listing.trouble)}. You can go on anyway.")
            offers += [Offer("Retype the key", "change apiKey")] if "apiKey" in turn.state.secrets else []
        elif len(names) > MOST_BUTTONS:
            turn.say(f"These are {MOST_BUTTONS} of the provider's {len(names)} models. You can type any other.")
        return offers


def stored_connection(turn: Turn) -> str:
    """The one chosen in place of a key. The choice lapses when the question is reopened or skipped."""
    chosen_at = "baseUrl" if provider_of(turn).key == "rare" else "apiKey"
    return str(turn.properties.get("connection", "")) if chosen_at in turn.state.notes["answered"] else ""


def options_of(turn: Turn) -> dict[str, str]:
    """The provider's options that were asked for."""
    answers = {option.name: turn.properties.get(option.name) for option in provider_of(turn).options}
    return {name: value for name, value in answers.items() if value}


def is_as_answered(connection: Connection, turn: Turn) -> bool:
    options = {option.name: option.default for option in connection.info.options} | connection.options
    return connection.base_url == str(turn.properties["baseUrl"]) and options_of(turn).items() <= options.items()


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
    stored = next((each for each in await connections(turn) if each.name == stored_connection(turn)), None)
    key = crypto.unseal(stored.sealed_key) if stored else turn.reveal("apiKey")
    url = answers["baseUrl"] or provider_of(turn).default_url
    private = bool(url) and (caller.is_operator or await turn.resources.may_reach_privately(url))
    return Endpoint("", answers["provider"], url, key, private=private, options=options_of(turn))
