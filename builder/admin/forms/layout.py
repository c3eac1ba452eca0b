"""Fieldsets. The settings that most people change come first, and all others follow, whichever the spec has."""

from typing import Any

from django.contrib.admin.utils import flatten_fieldsets

from builder.admin.forms.sections import settings_of
from builder.admin.forms.whitelist import KINDS_TO_ADD
from builder.roles import RoleDraft
from builder.spec.agent import Profile
from builder.spec.base import Spec
from builder.spec.llm import LlmStep
from builder.spec.team import Member, ModelSettings
from builder.spec.tools import KINDS, Tool

Fieldsets = list[Any]
DIAGRAM = "diagram"
NAMING: list[Any] = [("name", "slug"), "intro"]
MODEL: list[Any] = [
    "prompt",
    ("model_connection", "model_name"),
    "tools",
    "knowledge",
    ("model_temperature", "history"),
]
SAFEGUARDS = ["tests", "budget", "user_budget"]
TEAMWORK = ["start", "handoffs", "pipelines"]
"""These name members, so they are shown once there are some."""


def fieldset(title: str | None, fields: list[Any], *classes: str) -> Any:
    return title, {"fields": fields, "classes": classes}


def names_in(fieldsets: Fieldsets) -> list[str]:
    return list(flatten_fieldsets(fieldsets))


def others(kind: type[Spec], *placed: Any, opened: str = "") -> list[str]:
    taken = names_in([fieldset(None, list(placed))])
    return [name for name in settings_of(kind, opened) if name not in taken]


def profile() -> list[str]:
    """The widget has a page of its own."""
    return [name for name in others(Profile, *NAMING, *SAFEGUARDS) if not name.startswith("widget_")]


def model(draft: RoleDraft | None) -> Fieldsets:
    """A task has members only once it is saved, and each of them has a page of its own."""
    more = others(ModelSettings, *MODEL, *TEAMWORK, "team", "steps")
    team = [DIAGRAM, *(TEAMWORK if draft.members else []), "steps"] if draft else []
    return [
        fieldset("Model", MODEL, "ap-model"),
        *([fieldset("Team and goals", team)] if team else []),
        fieldset("More model settings", more, "ap-model", "collapse"),
    ]


def step(kind: type[Spec], draft: RoleDraft | None) -> Fieldsets:
    place = ("name", "package")
    if not issubclass(kind, LlmStep):
        return [fieldset(None, [place, *others(kind, "name")])]
    return [
        fieldset(None, [place]),
        *model(draft),
        fieldset("In the turn", others(kind, "name", *settings_of(ModelSettings))),
    ]


def member() -> Fieldsets:
    main = [
        fieldset(None, [("name", "title"), "description"]),
        fieldset("Instructions", ["prompt", "starter_prompt", "example_conversation"]),
        fieldset("Model and tools", [("model_connection", "model_name"), "tools", "steps", "knowledge"]),
        fieldset("In the team", [("visibility", "control"), "handoffs", "max_calls"]),
    ]
    return [*main, fieldset("More model settings", others(Member, *names_in(main)), "collapse")]


def tool(kind: str) -> Fieldsets:
    own = [name for name in settings_of(Tool, kind) if name.startswith(f"{kind}_")]
    described = ["name", "description", "parameters"]
    first = {"registered": ["name"], "mcp": own}.get(kind, described)
    main = [
        fieldset(None, [*first, "bind"]),
        *([fieldset(KINDS_TO_ADD[kind][0], own)] if first is described else []),
        fieldset("Approval", [("read_only", "approval"), "approval_if"]),
    ]
    return [*main, fieldset("More settings", others(Tool, *names_in(main), *described, *KINDS), "collapse")]
