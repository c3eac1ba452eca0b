"""Every route in the URL table, an address for each, and the role that each should ask for."""

import re
from functools import cache
from typing import NamedTuple

from django.contrib.admindocs.views import simplify_regex
from django.urls import URLResolver, get_resolver, resolve
from django.urls.resolvers import RoutePattern

from builder.caller import ROLES

RANKS = ["anybody", *ROLES, "administrator"]
NOBODY = "nobody"
# The first line that matches gives the lowest role that may read, and the lowest that may change.
RULES = {
    r"/(healthz|sign-in/.*|chat/.*)?": ("anybody", "anybody"),
    r"/api/(docs|schema)/.*|/api/": ("anybody", "anybody"),
    r"/admin/(login|invitation|new-password)/.*": ("anybody", "anybody"),
    r"/admin/(account|password_change|logout|jsi18n)/.*": ("anybody", "anybody"),  # One's own, whatever the role.
    r".*/<object_id>/": ("viewer", "builder"),  # Django's redirect to the row's page.
    r"/admin/builder/privateorigin/add/": (NOBODY, NOBODY),
    r"/admin/(auth/user|builder/workspace|builder/privateorigin)/.*": ("administrator", "administrator"),
    r"/admin/(members|invitations|builder/apikey|builder/auditentry|runtime/recipient)/.*": ("owner", "owner"),
    r"/api/v1/(members|invitations|api-keys|audit-log|recipients|notices)/.*": ("owner", "owner"),
    r"/admin/privacy/.*|/api/v1/(end-user|retention)/.*": ("operator", "builder"),
    r"/admin/(budgets|.*/override)/|/api/v1/(workspaces|budgets)/.*": ("viewer", "owner"),
    r"/admin/(builder/(version|evaluation|canary)/(add|.*/delete)|runtime/(conversation|remembered)/add)/": (
        NOBODY,
        NOBODY,
    ),
    r"/admin/.*/(add|delete|upload|try|openapi|server_tools|widget|for-agent/.*)/|/admin/playground/.*": (
        "builder",
        "builder",
    ),
    r"/admin/(inbox/|feedback/.*/handled/|runtime/conversation/.*/end/)": ("viewer", "operator"),
    r"/api/v1/(follow-ups|feedback|side-effects)/.*": ("viewer", "operator"),
    r"/api/v1/conversations/<pk>/(take-over|hand-back|staff-messages)/": ("viewer", "operator"),
    r"/api/v1/knowledge-bases/<name>/search/": ("viewer", "viewer"),
    r"/api/v1/(conversations/(<pk>/(turns/(.*/feedback/)?)?)?|managed/.*)": ("participant", "participant"),
    r".*": ("viewer", "builder"),
}
# What a part of an address stands for, where the view's model does not say: the row's kind and its field.
PARTS = {
    r"/admin/members/<pk>": "Membership.pk",
    r"/admin/invitations/<pk>": "Invitation.pk",
    r"/admin/feedback/<pk>": "Feedback.pk",
    r".*/knowledgebase/<object_id>": "KnowledgeBase.pk",
    r".*/knowledge-bases/<name>": "KnowledgeBase.name",
    r".*/(agents|for-agent|chat)/<slug>": "Agent.slug",
    r".*<agent_id>": "Agent.pk",
    r".*<task_id>": "LangChainTask.pk",
    r".*(<conversation(_id)?>|/conversations/<(id|pk)>)": "Conversation.pk",
    r".*<intent>": "Intent.name",
    r".*<user>": "Conversation.user",
    r"/admin/auth/user/<id>": "User.pk",
}
CONSTANTS = {
    r".*<number>": "0",
    r".*<kind>": "csv",
    r"/admin/options/<name>": "knowledge_bases",
    r".*/tools/<name>": "calculator",
    r".*<app_label>": "builder",
    r".*<(token|uidb64|user_id|url|content_type_id)>|/admin/r/.*": "0",
}
QUERIES = {
    "/admin/tasks/<task_id>/try/": "tool=calculator",
    **dict.fromkeys(["/admin/privacy/end-user/", "/admin/privacy/end-user/export/"], "channel=key&user=ada"),
    **dict.fromkeys(["/api/v1/end-user/", "/api/v1/end-user/export/"], "channel=key&user=ada"),
    "/admin/autocomplete/": "app_label=builder&model_name=deployment&field_name=agent",
}


class Route(NamedTuple):
    pattern: str
    view: object

    @property
    def methods(self):
        """Only DRF's views tell theirs."""
        if not (kind := getattr(self.view, "cls", None)):
            return ["GET"] if self.pattern == "/metrics" else ["GET", "POST"]
        offered = getattr(self.view, "actions", None) or dir(kind)
        return [method for method in ("GET", "POST", "PUT", "PATCH", "DELETE") if method.lower() in offered]

    @cache  # noqa: B019  # Routes last as long as the process.
    def role_for(self, method):
        roles = next(roles for rule, roles in RULES.items() if re.fullmatch(rule, self.pattern))
        return roles[method != "GET"]

    def address(self, rows):
        """`rows` has one row of each model, by the model's name in lower case."""
        path = re.sub(r"<(\w+)>", lambda part: str(self.value_of(part, rows)), self.pattern)
        return f"{path}?{QUERIES.get(self.pattern, '')}"

    def names_a_row(self):
        return any(not first(CONSTANTS, self.pattern[: part.end()]) for part in re.finditer(r"<\w+>", self.pattern))

    def value_of(self, part, rows):
        start = self.pattern[: part.end()]
        if constant := first(CONSTANTS, start):
            return constant
        kind, field = (first(PARTS, start) or f"{self.model_name}.{part[1].replace('object_id', 'pk')}").split(".")
        assert kind.lower() in rows, f"Add a row for {start} to `rows`, or say in PARTS what it stands for."
        return getattr(rows[kind.lower()], field)

    @property
    def model_name(self):
        if admin := re.match(r"/admin/\w+/(\w+)/", self.pattern):
            return admin[1]
        return getattr(getattr(getattr(self.view, "cls", None), "queryset", None), "model", type(None)).__name__


def first(table, text):
    return next((value for rule, value in table.items() if re.fullmatch(rule, text)), None)


def routes(patterns=None, prefix="/"):
    for each in get_resolver().url_patterns if patterns is None else patterns:
        text = str(each.pattern)
        plain = re.sub(r"<\w+:", "<", text) if isinstance(each.pattern, RoutePattern) else simplify_regex(text)[1:]
        if isinstance(each, URLResolver):
            yield from routes(each.url_patterns, prefix + plain)
        else:
            yield Route(prefix + plain, each.callback)


@cache
def route_at(path):
    view = resolve(path).func
    return next(route for route in table() if route.view is view)


@cache
def table():
    return list(routes())


def reaches(role, needed):
    return needed != NOBODY and RANKS.index(role) >= RANKS.index(needed)
