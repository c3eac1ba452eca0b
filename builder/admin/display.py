"""Links and labels that several pages show."""

from datetime import datetime

from django.conf import settings
from django.db.models import Model, Prefetch, QuerySet
from django.urls import reverse
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString
from django.utils.timesince import timesince

from builder import links
from builder.models import STEP_MODELS, Agent, Deployment, Environment, Package, Step
from builder.roles import RoleDraft


def url_of(row: Model) -> str:
    options = (STEP_MODELS[row.type] if isinstance(row, Step) else row)._meta
    return reverse(f"admin:{options.app_label}_{options.model_name}_change", args=[row.pk])


def role_url(page: str, draft: RoleDraft, **query: str) -> str:
    """A page that `roles.role_page` registered, for a task or for one of its members."""
    member = {"member": draft.member} if draft.member else {}
    return reverse(f"admin:role_{page}", args=[draft.task.pk], query=member | query)


def link_to(row: Model | None, text: str = "") -> str:
    return format_html('<a class="ap-link" href="{}">{}</a>', url_of(row), text or row) if row else ""


def chat_url(agent: Agent, environment: str = Environment.PRODUCTION) -> str:
    return settings.PREFIX + links.chat_path(agent, environment)


def package_label(package: Package) -> str:
    return f"{package.name} ({package.agent})" if package.name and package.agent else str(package)


def ago(moment: datetime) -> SafeString:
    span = timesince(moment, depth=1)
    text = "just now" if span.startswith("0") else f"{span} ago"
    return format_html('<time datetime="{}" title="{} UTC">{}</time>', moment.isoformat(), f"{moment:%F %R}", text)


def badge(text: str, tone: str = "") -> SafeString:
    return format_html('<span class="ap-badge {}">{}</span>', tone, text)


def with_state(agents: QuerySet[Agent]) -> QuerySet[Agent]:
    """Fetch what `state_of` and `chat_link` read."""
    deployments = Deployment.objects.select_related("version").defer("version__data").order_by("environment")
    return agents.select_related("workspace").prefetch_related(Prefetch("deployments", deployments))


def state_of(agent: Agent) -> SafeString:
    live = [
        [badge(f"{each.get_environment_display()}: version {each.version.number}", each.environment)]
        for each in agent.deployments.all()
    ]
    return format_html_join(" ", "{}", live) or badge("Archived" if agent.archived_at else "Not deployed")


def chat_link(agent: Agent) -> str:
    if not (live := agent.deployments.all()):
        return ""
    return format_html('<a class="ap-link" href="{}">Chat</a>', chat_url(agent, live[0].environment))
