"""The admin's look and menu. Settings import this, so nothing here may touch models or URLs yet."""

from typing import Any, NamedTuple

from django.http import HttpRequest
from django.templatetags.static import static
from django.urls import reverse, reverse_lazy

lazy from builder.admin.site import site

INDIGO = {
    "50": "#eef2ff", "100": "#e0e7ff", "200": "#c7d2fe", "300": "#a5b4fc", "400": "#818cf8", "500": "#6d75f0",
    "600": "#4f52d9", "700": "#4341bb", "800": "#373699", "900": "#313278", "950": "#1e1e49",
}  # fmt: skip


class Entry(NamedTuple):
    title: str
    icon: str
    page: str
    """The name of an admin URL."""


class Group(NamedTuple):
    title: str
    entries: list[Entry]
    folded: bool = False


ANSWER = [
    Entry("Inbox", "inbox", "inbox"),
    Entry("Conversations", "forum", "runtime_conversation_changelist"),
    Entry("Feedback", "thumbs_up_down", "feedback"),
]
BUILD = [
    Entry("Agents", "smart_toy", "builder_agent_changelist"),
    Entry("Knowledge", "menu_book", "knowledge_knowledgebase_changelist"),
    Entry("Versions", "history", "builder_version_changelist"),
]
CONNECT = [
    Entry("Model connections", "cable", "builder_connection_changelist"),
    Entry("Secrets", "lock", "builder_secret_changelist"),
    Entry("Notices", "notifications", "runtime_recipient_changelist"),
    Entry("Search and weather", "travel_explore", "builder_toolservice_changelist"),
    Entry("API keys", "key", "builder_apikey_changelist"),
]
MANAGE = [
    Entry("Members", "badge", "members"),
    Entry("Budgets", "savings", "budgets"),
    Entry("Privacy", "shield_person", "privacy"),
    Entry("Audit log", "receipt_long", "builder_auditentry_changelist"),
    Entry("Users", "group", "auth_user_changelist"),
    Entry("Workspaces", "workspaces", "builder_workspace_changelist"),
    Entry("Private addresses", "lan", "builder_privateorigin_changelist"),
]
ADVANCED = [
    Entry("Deployments", "rocket_launch", "builder_deployment_changelist"),
    Entry("Memory", "psychology", "runtime_remembered_changelist"),
    Entry("Intents", "signpost", "runtime_intent_changelist"),
    Entry("Packages", "inventory_2", "builder_package_changelist"),
    Entry("Parsers", "spellcheck", "builder_parser_changelist"),
    Entry("Behavior rule sets", "alt_route", "builder_ruleset_changelist"),
    Entry("Property sets", "bookmark", "builder_propertyset_changelist"),
    Entry("HTTP call sets", "http", "builder_httpcallset_changelist"),
    Entry("LangChain tasks", "neurology", "builder_langchaintask_changelist"),
    Entry("Flows", "account_tree", "builder_flow_changelist"),
    Entry("Output sets", "chat_bubble", "builder_outputset_changelist"),
]
MENU = [
    Group("", [Entry("Home", "home", "index")]),
    Group("Answer", ANSWER),
    Group("Build", BUILD),
    Group("Connect", CONNECT, folded=True),
    Group("Manage", MANAGE, folded=True),
    Group("Advanced", ADVANCED, folded=True),
]


def navigation(request: HttpRequest) -> list[dict[str, Any]]:
    groups = []
    for group in MENU:
        items = [entry._asdict() | {"link": reverse(f"admin:{entry.page}")} for entry in group.entries]
        if allowed := [item for item in items if site.may_open(request, item["link"])]:
            groups.append({"title": group.title, "items": allowed, "collapsible": group.folded})
    return groups


UNFOLD: dict[str, Any] = {
    "SITE_TITLE": "agentplatform",
    "SITE_HEADER": "agentplatform",
    "SITE_SYMBOL": "smart_toy",
    "SITE_URL": None,
    "SITE_FAVICONS": [{"rel": "icon", "href": "data:,"}],
    "COLORS": {"primary": INDIGO},
    "STYLES": [lambda request: static("builder/admin.css"), lambda request: static("builder/editor/editor.css")],
    "SCRIPTS": [lambda request: static("builder/theme.js")],
    "SIDEBAR": {"navigation": navigation},
    "ACCOUNT": {"navigation": [{"title": "Your account", "link": reverse_lazy("mfa_index")}]},
}
