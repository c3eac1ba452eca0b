"""Adding the right answer to the knowledge of an agent that gave a bad one."""

from typing import NamedTuple

from django.db import transaction

from builder import audit, pipeline
from builder.caller import Caller
from builder.errors import Invalid, NotFound, PlatformError, Problem
from builder.models import TRIAL, Agent
from builder.spec.llm import LlmStep
from runtime.console import feedback
from runtime.engine.records import Text, TurnRecord
from runtime.knowledge import documents
from runtime.knowledge.attaching import Attachment
from runtime.knowledge.models import Document, KnowledgeBase
from runtime.models import Turn
from runtime.privacy import quotes
from runtime.turns import permissions
from runtime.turns.programs import program_of


class Taught(NamedTuple):
    document: Document
    warning: str
    """Why the live agent cannot find it yet, if it cannot."""


def teach(caller: Caller, conversation_id: str, number: int, answer: str, question: str = "") -> Taught:
    """Without a question, it is the turn's. A second answer to the same question replaces the first.

    Call it outside a transaction, for it may deploy.
    """
    caller.require("builder")
    turns = Turn.objects.filter(conversation__in=permissions.readable(caller).filter(agent__shipped=False))
    if not (
        turn := turns.filter(conversation=conversation_id, number=number).select_related("conversation__agent").first()
    ):
        raise NotFound("There is no such turn.")
    question, agent = question.strip() or turn.record.input, turn.conversation.agent
    for name, text in (("question", question), ("answer", answer)):
        if not text.strip("• \t\r\n"):
            raise Invalid(Problem((name,), "must not be empty"))
    attachment = Attachment(agent)
    base = base_of_speaker(agent, turn) or attachment.base
    to_deploy = [] if base or attachment.named else attachment.current()
    with transaction.atomic():
        base = base or attachment.give_base(caller)
        text = f"{question}\n\n{answer.strip()}"
        document = documents.add_text(caller, base, question, text, end_user=quotes.speaker_in(turn.conversation))
        feedback.mark(
            caller, feedback.to_handle(caller.workspace_id).filter(conversation=conversation_id, turn_number=number)
        )
        audit.record(caller, "added an answer to", base, f"From turn {number} of conversation {conversation_id}")
    try:
        for environment in to_deploy:
            pipeline.wait(pipeline.deploy(caller, agent, environment))
    except PlatformError as error:
        return Taught(document, f"The agent could not be deployed with its new knowledge base. {error.message}")
    if (environment := turn.conversation.environment) == TRIAL or searches(agent, environment, base):
        return Taught(document, "")
    return Taught(document, f"Deploy the agent's draft to {environment}: what is live there does not search “{base}”.")


def speaker_of(record: TurnRecord) -> str:
    return next((part.sender for part in reversed(record.messages) if isinstance(part, Text)), "")


def base_of_speaker(agent: Agent, turn: Turn) -> KnowledgeBase | None:
    """In a team, the member who answered may have knowledge of its own."""
    tasks, speaker = program_of(turn.version_id).spec.steps(LlmStep), speaker_of(turn.record)
    named = [
        used.base
        for task in tasks
        for each in task.team
        if (each.title or each.name) == speaker
        for used in each.knowledge
    ]
    return KnowledgeBase.objects.within(agent.workspace_id).filter(name__in=named).first()


def searches(agent: Agent, environment: str, base: KnowledgeBase) -> bool:
    versions = agent.deployments.filter(environment=environment).values_list("version_id", flat=True)
    roles = [role for each in versions for task in program_of(each).spec.steps(LlmStep) for role in task.roles]
    return any(used.base == base.name for role in roles for used in role.knowledge)
