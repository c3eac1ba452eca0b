"""Who may talk to which agent, and see which conversation."""

from django.db.models import QuerySet

from builder.caller import Caller
from builder.errors import Conflict, Forbidden, NotFound, PlatformError, Unauthenticated
from builder.models import TRIAL, Agent, Environment
from builder.spec.agent import WIZARD
from runtime.engine.program import Program
from runtime.engine.records import TurnRecord
from runtime.models import Conversation, Turn
from runtime.turns import sql
from runtime.turns.programs import program_of
from runtime.turns.tickets import ConversationRow

SIGN_IN = "Sign in, or send an API key as `Authorization: Bearer KEY`."


def own_name(caller: Caller) -> str:
    """The `user` of a conversation that a person has for themselves."""
    return "" if caller.kind == "key" else caller.id


def readable(caller: Caller) -> QuerySet[Conversation]:
    conversations = Conversation.objects.within(caller.workspace_id)
    if caller.only_agent_id:
        conversations = conversations.filter(agent_id=caller.only_agent_id)
    if caller.kind == "visitor":
        return conversations.filter(channel="visitor", user=caller.id)
    return conversations if caller.has("viewer") else conversations.filter(channel="key")


def readable_turn(caller: Caller, conversation_id: str, number: int) -> Turn:
    conversation = readable(caller).filter(pk=conversation_id)
    if turn := Turn.objects.filter(conversation__in=conversation, number=number).first():
        return turn
    raise NotFound("There is no such turn.")


def only_keys(caller: Caller) -> PlatformError:
    cause = "This needs an API key, sent as `Authorization: Bearer KEY`."
    return Unauthenticated(cause) if caller.kind == "visitor" else Forbidden(cause)


def takes_part(caller: Caller, row: ConversationRow) -> bool:
    """People write only in their own conversations, and API keys in those that API keys began."""
    is_theirs = caller.only_agent_id in (None, row.agent_id) and (caller.kind == "key" or row.user == caller.id)
    return is_theirs and row.workspace_id == caller.workspace_id and row.channel == caller.kind


def check_takes_part(caller: Caller, row: ConversationRow | None) -> ConversationRow:
    if not row or not takes_part(caller, row):
        raise NotFound("There is no such conversation of yours.")
    return row


def live_agent(caller: Caller, slug: str, environment: str) -> tuple[int, Program]:
    """The id and the live program of an agent that the caller may talk to."""
    if environment not in Environment.values and (environment != TRIAL or not caller.has("builder")):
        raise PlatformError(f"environment: must be {' or '.join(Environment.values)}")
    found = sql.rows(
        """SELECT a.id, d.version_id FROM builder_agent a JOIN builder_deployment d ON d.agent_id = a.id
           WHERE a.workspace_id = %s AND a.slug = %s AND d.environment = %s""",
        [caller.workspace_id, slug, environment],
    )
    agent_id, version_id = found[0] if found else (0, 0)
    if caller.kind == "visitor":
        if not version_id or environment != Environment.PRODUCTION or caller.only_agent_id not in (None, agent_id):
            raise Unauthenticated(SIGN_IN)
        check_visitor(caller, program_of(version_id))
    elif caller.only_agent_id:
        if agent_id != caller.only_agent_id and not Agent.objects.filter(pk=caller.only_agent_id, slug=slug).exists():
            raise Forbidden("This API key is for another agent.")
    elif not version_id and not Agent.objects.within(caller.workspace_id).filter(slug=slug).exists():
        raise NotFound(f'There is no agent "{slug}".')
    if slug == WIZARD or environment == TRIAL:
        caller.require("builder")
    if not version_id:
        raise not_deployed(environment)
    return agent_id, program_of(version_id)


def not_deployed(environment: str) -> PlatformError:
    return Conflict(f"The agent is not deployed to {environment}.", code="not_deployed")


def check_visitor(caller: Caller, program: Program) -> None:
    """A private agent admits those whom its widget's site has signed."""
    if not (program.spec.widget.identity_secret if caller.is_signed else program.spec.access == "public"):
        raise Unauthenticated(SIGN_IN)


def fallback_for(caller: Caller, program: Program) -> str | None:
    return program.spec.fallback if caller.kind == "visitor" else None


def record_for(caller: Caller, turn: Turn) -> TurnRecord:
    """As much of a stored turn as the caller may see."""
    return (
        turn.record.for_visitor(program_of(turn.version_id).spec.fallback) if caller.kind == "visitor" else turn.record
    )
