"""What the wizard does for a question besides asking it: read the answer, and choose the buttons."""

from collections.abc import Callable

import msgspec

from builder import drafts
from builder.errors import PlatformError
from builder.registry import PROVIDERS, TOOLS, ProviderInfo, built_in_tools
from builder.spec.agent import Profile, slug_of
from runtime.engine.state import Offer
from runtime.engine.turn import Turn
from runtime.models import Conversation
from runtime.turns import database
from runtime.turns.store import TITLE_LENGTH
from runtime.wizard import readers
from runtime.wizard.readers import Answer


class Field:
    def __init__(self, reader: Callable[[str], Answer] = readers.literal) -> None:
        self.reader = reader

    async def read(self, turn: Turn, text: str) -> Answer:
        """Raises `PlatformError` with the reason if the answer cannot be taken."""
        return self.reader(text)

    async def offers(self, turn: Turn, listed: list[Offer]) -> list[Offer]:
        """`listed` are the buttons in the wizard's definition."""
        return listed

    def applies(self, turn: Turn) -> bool:
        return True

    def hint(self, turn: Turn) -> str:
        """Said before the hint in the wizard's definition."""
        return ""


def provider_of(turn: Turn) -> ProviderInfo:
    return PROVIDERS[turn.properties["provider"]]


class Provider(Field):
    async def read(self, turn: Turn, text: str) -> Answer:
        answer = self.reader(text)
        if missing := PROVIDERS[answer.value].missing_extra():
            raise PlatformError(missing)
        return answer

    async def offers(self, turn: Turn, listed: list[Offer]) -> list[Offer]:
        return [Offer(info.label, info.name) for info in PROVIDERS.values()]


class Timeout(Field):
    async def offers(self, turn: Turn, listed: list[Offer]) -> list[Offer]:
        slow = [Offer("2 minutes", "120000"), Offer("5 minutes", "300000")]
        return slow if provider_of(turn).slow_start else listed


class AgentName(Field):
    async def read(self, turn: Turn, text: str) -> Answer:
        name = " ".join(text.split())
        readers.checked(Profile, "The name", name=name)
        if (slug := await database.run(drafts.free_slug, turn.caller.workspace_id, slug_of(name))) != slug_of(name):
            turn.say(f"Another agent is called `{slug_of(name)}` in links. It stays as it is; yours becomes `{slug}`.")
        # Otherwise the first message is the title, and that is nearly always the name of a provider.
        conversation = Conversation.objects.filter(pk=turn.record.conversation)
        await database.run(lambda: conversation.update(title=name[:TITLE_LENGTH]))
        return Answer(name, name)


class Tools(Field):
    async def offers(self, turn: Turn, listed: list[Offer]) -> list[Offer]:
        turn.say("\n".join(f"- `{name}`: {TOOLS[name].summary}" for name in built_in_tools()))
        return [offer for offer in listed if TOOLS.keys() >= set(msgspec.json.decode(offer.value))]
