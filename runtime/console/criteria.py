"""What a list of conversations is narrowed by, in the admin, the API and an export alike."""

from datetime import UTC, datetime, time

from django.db.models import Exists, OuterRef, Q, QuerySet
from rest_framework import serializers

from builder import limits
from builder.errors import Invalid, Problem
from builder.models import TRIAL, Agent, Environment, Version
from runtime.console import indexing, search
from runtime.console.queries import Query
from runtime.console.words import Term, terms_of
from runtime.models import Conversation, Feedback, Turn

CATCH_UP_SECONDS = 0.05


def listed(workspace_id: int) -> QuerySet[Conversation]:
    """Without those of the playground and the wizard."""
    wizard = Agent.objects.filter(workspace_id=workspace_id, shipped=True)
    return Conversation.objects.within(workspace_id).exclude(environment=TRIAL).exclude(agent__in=wizard)


class Criteria(Query):
    q = serializers.CharField(
        required=False,
        max_length=limits.SEARCH_CHARACTERS,
        help_text="Words that were said, or the user's name. Words in quotes must follow each other.",
    )
    agent = serializers.SlugField(required=False)
    version = serializers.IntegerField(
        required=False, min_value=1, max_value=10**9, help_text="The number of a version that ran a turn."
    )
    environment = serializers.ChoiceField([*Environment.values, TRIAL], required=False)
    channel = serializers.ChoiceField(Conversation.Channel.values, required=False)
    user = serializers.CharField(required=False, allow_blank=True, trim_whitespace=False)
    intent = serializers.CharField(required=False)
    status = serializers.ChoiceField(Conversation.Status.values, required=False)
    since = serializers.DateField(required=False, help_text="Last active on this UTC day or later.")
    until = serializers.DateField(required=False, help_text="Last active on this UTC day or earlier.")
    failed = serializers.BooleanField(required=False, help_text="Whether a turn failed.")
    rating = serializers.ChoiceField(Feedback.Rating.values, required=False, help_text="A turn has this thumb.")
    silent = serializers.BooleanField(required=False, help_text="Whether it was opened, but nobody wrote.")

    @property
    def terms(self) -> list[Term]:
        if len(terms := terms_of(self.wanted.get("q", ""))) > limits.SEARCH_TERMS:
            raise Invalid(Problem(("q",), f"may have at most {limits.SEARCH_TERMS} words or phrases"))
        return terms

    def narrow(self, conversations: QuerySet[Conversation], workspace_id: int) -> QuerySet[Conversation]:
        wanted = self.wanted
        agents = Agent.objects.filter(workspace_id=workspace_id)
        if "agent" in wanted:
            agents = agents.filter(slug=wanted["agent"])
            conversations = conversations.filter(agent__in=agents.values("pk"))
        plain = {
            name: wanted[name] for name in ("environment", "channel", "user", "intent", "status") if name in wanted
        }
        conversations = conversations.filter(**plain)
        if "since" in wanted:
            conversations = conversations.filter(updated_at__gte=datetime.combine(wanted["since"], time.min, UTC))
        if "until" in wanted:
            conversations = conversations.filter(updated_at__lte=datetime.combine(wanted["until"], time.max, UTC))
        if "silent" in wanted:
            conversations = conversations.filter(title="") if wanted["silent"] else conversations.exclude(title="")
        if "failed" in wanted:
            failed = Q(pk__in=Turn.objects.filter(status="failed").values("conversation"))
            conversations = conversations.filter(failed if wanted["failed"] else ~failed)
        if "rating" in wanted:
            rated = Feedback.objects.within(workspace_id).filter(rating=wanted["rating"])
            conversations = conversations.filter(pk__in=rated.values("conversation"))
        if "version" in wanted:
            turns = Turn.objects.filter(version__in=Version.objects.filter(agent__in=agents, number=wanted["version"]))
            # Asking each conversation takes one lookup for each agent, so it only pays for one.
            ran = (
                Exists(turns.filter(conversation=OuterRef("pk")))
                if "agent" in wanted
                else Q(pk__in=turns.values("conversation"))
            )
            conversations = conversations.filter(ran)
        if "q" in wanted:
            indexing.catch_up(CATCH_UP_SECONDS)  # What was said since the worker's last round.
            conversations = search.narrow(conversations, self.terms)
        return conversations
