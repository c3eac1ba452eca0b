"""The admin's look and menu. Settings import this, so nothing here may touch models or URLs yet."""

from typing import Any

from django.http import HttpRequest
from django.templatetags.static import static
from django.urls import reverse_lazy

lazy from builder.admin.site import site

INDIGO = {
    "50": "#eef2ff", "100": "#e0e7ff", "200": "#c7d2fe", "300": "#a5b4fc", "400": "#818cf8", "500": "#6d75f0",
    "600": "#4f52d9", "700": "#4341bb", "800": "#373699", "900": "#313278", "950": "#1e1e49",
}  # fmt: skip


def entry(title: str, icon: str, model: str) -> dict[str, Any]:
    return {"title": title, "icon": icon, "link": reverse_lazy(f"admin:{model}_changelist")}


DAILY = [
    {"title": "Home", "icon": "home", "link": reverse_lazy("admin:index")},
    entry("Agents", "smart_toy", "builder_agent"),
    entry("Knowledge", "menu_book", "knowledge_knowledgebase"),
    {"title": "Inbox", "icon": "inbox", "link": reverse_lazy("admin:inbox")},
    entry("Conversations", "forum", "runtime_conversation"),
    {"title": "Feedback", "icon": "thumbs_up_down", "link": reverse_lazy("admin:feedback")},
    entry("Memory", "psychology", "runtime_remembered"),
    entry("Deployments", "rocket_launch", "builder_deployment"),
    entry("Versions", "history", "builder_version"),
]
CONNECT = [
    entry("Model connections", "cable", "builder_connection"),
    entry("Tool services", "travel_explore", "builder_toolservice"),
    entry("Notices", "notifications", "runtime_recipient"),
    entry("Intents", "signpost", "runtime_intent"),
    entry("Secrets", "lock", "builder_secret"),
]
PARTS = [
    entry("Packages", "inventory_2", "builder_package"),
    entry("Parsers", "spellcheck", "builder_parser"),
    entry("Behavior rule sets", "alt_route", "builder_ruleset"),
    entry("Property sets", "bookmark", "builder_propertyset"),
    entry("HTTP call sets", "http", "builder_httpcallset"),
    entry("LangChain tasks", "neurology", "builder_langchaintask"),
    entry("Flows", "account_tree", "builder_flow"),
    entry("Output sets", "chat_bubble", "builder_outputset"),
]
WORKSPACE = [
    {"title": "Members", "icon": "badge", "link": reverse_lazy("admin:members")},
    {"title": "Budgets", "icon": "savings", "link": reverse_lazy("admin:budgets")},
    entry("API keys", "key", "builder_apikey"),
    {"title": "Privacy", "icon": "shield_person", "link": reverse_lazy("admin:privacy")},
    entry("Audit log", "receipt_long", "builder_auditentry"),
]
INSTALLATION = [
    entry("Users", "group", "auth_user"),
    entry("Workspaces", "workspaces", "builder_workspace"),
    entry("Private origins", "lan", "builder_privateorigin"),
]


def navigation(request: HttpRequest) -> list[dict[str, Any]]:
    groups: list[dict[str, Any]] = [
        {"items": DAILY},
        {"title": "Connect", "items": CONNECT},
        {"title": "Parts of agents", "items": PARTS, "collapsible": True},
        {"title": "Workspace", "items": WORKSPACE},
        {"title": "Installation", "items": INSTALLATION},
    ]
    for group in groups:
        group["items"] = [item for item in group["items"] if site.may_open(request, str(item["link"]))]
    return [group for group in groups if group["items"]]


UNFOLD: dict[str, Any] = {
    "SITE_TITLE": "agentplatform",
    "SITE_HEADER": "agentplatform",
    "SITE_SYMBOL": "smart_toy",
    "SITE_URL": None,
    "SITE_FAVICONS": [{"rel": "icon", "href": "data:,"}],
    "COLORS": {"primary": INDIGO},
    "STYLES": [lambda request: static("builder/admin.css"), lambda request: static("builder/editor/editor.css")],
    "SIDEBAR": {"navigation": navigation},
    "ACCOUNT": {"navigation": [{"title": "Your account", "link": reverse_lazy("mfa_index")}]},
}
