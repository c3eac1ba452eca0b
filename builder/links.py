"""Absolute links, for people and programs outside the page."""

from django.conf import settings

from builder.models import Agent, Environment, Workspace


def absolute(path: str) -> str:
    return f"{settings.PUBLIC_URL}{path}"


def chat_path(agent: Agent, environment: str = Environment.PRODUCTION) -> str:
    """Below the public address. It names the workspace unless that is the default one."""
    query = [f"workspace={agent.workspace.slug}"] if agent.workspace.slug != Workspace.DEFAULT else []
    query += [f"environment={environment}"] if environment != Environment.PRODUCTION else []
    return f"/chat/{agent.slug}/" + (f"?{'&'.join(query)}" if query else "")


def managed_url(agent: Agent, user: str = "USER") -> str:
    return absolute(f"/api/v1/managed/{agent.slug}/{user}/")


def curl_line(agent: Agent) -> str:
    headers = '-H "Authorization: Bearer $AGENTPLATFORM_KEY" -H "Content-Type: application/json"'
    return f"""curl {managed_url(agent, "user-1")} {headers} -d '{{"text": "Hello"}}'"""


def widget_tag(agent: Agent) -> str:
    path, _, query = chat_path(agent).partition("?")
    return f'<script src="{absolute(f"{path}widget.js?{query}".rstrip("?"))}" async></script>'
