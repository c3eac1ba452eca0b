"""The step that turns the wizard's answers into a deployed agent, and shows each stage on the way."""

import asyncio
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from builder import links, pipeline
from builder.models import Job
from builder.spec import short_form
from builder.spec.agent import AgentSpec
from builder.spec.interview import CreateAgentStep
from builder.stages import LABELS
from runtime.engine.records import Stage
from runtime.engine.turn import Turn
from runtime.turns import database
from runtime.wizard.connecting import options_of, stored_connection


class CreateAgent:
    def __init__(self, spec: CreateAgentStep) -> None:
        self.spec = spec

    async def __call__(self, turn: Turn) -> None:
        if not turn.has_any(self.spec.actions):
            return
        loop = asyncio.get_running_loop()

        def report(job: Job) -> None:
            for stage in stages_of(job):
                loop.call_soon_threadsafe(turn.transcript.show_stage, stage)

        for name, value in (await database.run_aside(create, turn, report)).items():
            turn.set_property(name, value)
        turn.trigger("created")


def create(turn: Turn, report: Callable[[Job], None]) -> dict[str, str]:
    """Returns the properties that name the new agent."""
    # Confirming again, after a stop or a crash, finds the same job. Only a failure frees the way for another.
    prefix = f"{turn.record.conversation}:"
    failures = Job.objects.filter(request_id__startswith=prefix, status=Job.Status.FAILED).count()
    caller = replace(turn.caller, interface="wizard")
    job = pipeline.create(caller, spec_of(turn), new_connection(turn), f"{prefix}{failures}")
    agent = pipeline.wait(job, report).agent
    assert agent
    workspace = f"?workspace={agent.workspace.slug}"
    return {
        "slug": agent.slug,
        "chatUrl": links.absolute(links.chat_path(agent)),
        "adminUrl": links.absolute(f"/admin/builder/agent/{agent.pk}/change/{workspace}"),
        "documentsUrl": links.absolute(f"/admin/knowledge/knowledgebase/for-agent/{agent.slug}/{workspace}"),
        "keysUrl": links.absolute(f"/admin/builder/apikey/add/{workspace}"),
        "apiDocsUrl": links.absolute("/api/docs/#/managed/managed_message"),
        "managedUrl": links.managed_url(agent),
        "curl": links.curl_line(agent),
    }


def spec_of(turn: Turn) -> AgentSpec:
    answers = turn.properties
    return short_form.expand(
        {
            "name": answers["agentName"],
            "intro": answers["intro"],
            "prompt": answers["prompt"],
            "model": {
                "connection": stored_connection(turn),
                "name": answers["modelName"],
                "temperature": answers["temperature"],
                "timeout_ms": answers["timeout"],
            },
            "tools": answers["builtInToolsWhitelist"],
            "history": answers["conversationHistoryLimit"],
        }
    )


def new_connection(turn: Turn) -> dict[str, Any] | None:
    if stored_connection(turn):
        return None
    answers = turn.properties
    where = {"provider": answers["provider"], "base_url": answers["baseUrl"], "model": answers["modelName"]}
    return where | {"options": options_of(turn), "sealed_key": turn.state.secrets.get("apiKey", "")}


def stages_of(job: Job) -> list[Stage]:
    stages = [Stage(name, LABELS[name]) for name in job.stages]
    for stage in stages[: job.stages_done]:
        stage.status = "done"
    for stage in stages[job.stages_done :][:1]:
        stage.status = "failed" if job.status == Job.Status.FAILED else "running"
    return stages
