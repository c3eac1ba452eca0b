"""What an agent's page shows beside its form."""

from typing import Any

from django.urls import reverse

from builder import checks, drafts, links, releasing
from builder.admin import display
from builder.errors import Invalid
from builder.models import STEP_MODELS, Agent, Environment, Package, Step
from builder.spec.agent import AgentSpec


def of(agent: Agent) -> dict[str, Any]:
    draft, faults = None, []
    try:
        draft = drafts.spec_of(agent)
        faults = checks.check(agent.workspace_id, draft)
    except Invalid as error:
        faults = error.message.splitlines()
    return {
        "agent": agent,
        "faults": faults,
        "environments": [environment_of(agent, each, draft) for each in Environment],
        "packages": [
            {"row": package, "steps": map(step_line, package.steps.all()), "kinds": kinds_to_add(package)}
            for package in agent.packages.prefetch_related("steps")
        ],
        "managed_url": links.managed_url(agent),
        "widget_tag": links.widget_tag(agent),
        "openai_url": links.absolute("/v1"),
        "mcp_url": links.absolute("/mcp"),
        "curl_line": links.curl_line(agent),
    }


def environment_of(agent: Agent, environment: Environment, draft: AgentSpec | None) -> dict[str, Any]:
    state: dict[str, Any] = {"value": environment.value, "label": environment.label}
    for live in agent.deployments.all():
        if live.environment == environment:
            state |= {
                "version": live.version,
                "when": display.ago(live.deployed_at),
                "differs": draft is None or live.version.spec != draft,
                "chat_url": display.chat_url(agent, environment),
                "canary": live.running_canary().select_related("version").first(),
                "previous": agent.versions.filter(pk__in=live.earlier[-1:]).defer("data").first(),
                "mark": releasing.mark_of(live),
            }
    return state


def step_line(step: Step) -> dict[str, Any]:
    kind = STEP_MODELS[step.type].SPEC.model_config["title"]
    return {"id": step.pk, "link": display.link_to(step), "kind": kind if step.name else ""}


def kinds_to_add(package: Package) -> list[dict[str, Any]]:
    return [
        {
            "title": model.SPEC.model_config["title"],
            "about": model.SPEC.__doc__,
            "url": reverse(f"admin:builder_{model._meta.model_name}_add", query={"package": package.pk}),
        }
        for model in STEP_MODELS.values()
    ]
