"""EDDI's task format: a LangChain task as JSON, with string-typed parameters and the provider's key inline."""

import hmac
from typing import Any

from django.db import transaction
from pydantic import Field

from builder import crypto
from builder.caller import Caller
from builder.errors import Invalid, Problem
from builder.models import Connection, LangChainTask
from builder.models.agents import free_name
from builder.registry import built_in_tools
from builder.spec.base import Label, Name, Spec, Text, snake_case
from builder.spec.llm import LlmStep
from builder.spec.role import ModelChoice, Whitelist
from builder.spec.tools import Tool

CONNECTION_KEYS = {
    "provider": ("type",),
    "base_url": ("parameters", "baseUrl"),
    "key": ("parameters", "apiKey"),
    "model": ("parameters", "modelName"),
    "options": ("parameters",),
}


def like(spec: type[Spec], name: str) -> Any:
    """A field with the default and the checks of the one it becomes, so that a fault is named where it was written."""
    return spec.model_fields[name]


class TaskParameters(Spec):
    system_message: str = like(LlmStep, "prompt")
    add_to_output: bool | None = Field(None, description="Absent: only if tools are enabled, as in EDDI.")
    log_requests: bool = like(LlmStep, "log_requests")
    log_responses: bool = like(LlmStep, "log_responses")
    model_name: str = like(ModelChoice, "name")
    timeout: int = like(ModelChoice, "timeout_ms")
    temperature: float | None = like(ModelChoice, "temperature")
    api_key: Text = Field("", description="Stored encrypted in a connection, and never shown again.")
    base_url: Text = Field("", max_length=500)
    project_id: Label = Field("", description="For gemini-vertex.")
    location: Label = Field("", description="For gemini-vertex.")

    @classmethod
    def respell(cls, data: dict[str, Any]) -> dict[str, Any]:
        return {key: value for key, value in data.items() if value != "" or key not in cls.model_fields}


class Task(Spec):
    """A LangChain task in EDDI's task format."""

    type: Name = Field(description="The provider.")
    name: Label = ""
    id: str = like(LlmStep, "id")
    description: str = like(LlmStep, "description")
    actions: list[Name] = like(LlmStep, "actions")
    parameters: TaskParameters = TaskParameters()
    enable_built_in_tools: bool = False
    built_in_tools_whitelist: Whitelist = Field([], description="Empty: every tool, if they are enabled.")
    conversation_history_limit: int = like(LlmStep, "history")

    def step(self, connection: str) -> LlmStep:
        given = self.parameters
        names = self.built_in_tools_whitelist or (built_in_tools() if self.enable_built_in_tools else [])
        return LlmStep(
            name=self.name,
            id=self.id,
            description=self.description,
            actions=self.actions,
            prompt=given.system_message,
            model=ModelChoice(
                connection=connection, name=given.model_name, temperature=given.temperature, timeout_ms=given.timeout
            ),
            history=self.conversation_history_limit,
            enable_tools=self.enable_built_in_tools,
            tools=[Tool(name=name) for name in names],
            add_to_output=self.enable_built_in_tools if given.add_to_output is None else given.add_to_output,
            log_requests=given.log_requests,
            log_responses=given.log_responses,
        )


class Tasks(Spec):
    """Several LangChain tasks in EDDI's task format."""

    tasks: list[Task] = Field(min_length=1, max_length=100)


def recognises(data: dict[str, Any]) -> bool:
    """Whether the data has a key that only this format has."""
    own = {*Task.model_fields, *Tasks.model_fields} - LlmStep.model_fields.keys()
    return any(snake_case(key) in own for key in data)


def create(caller: Caller, data: dict[str, Any]) -> list[LangChainTask]:
    """Store one task or an envelope of them, with their connections: all or nothing. Raises `Invalid`."""
    enveloped = "tasks" in data
    tasks = Tasks.parse(data).tasks if enveloped else [Task.parse(data)]
    connections = []
    for position, task in enumerate(tasks):
        with Invalid.at(*(("tasks", position) if enveloped else ())):
            connections.append(connection_for(caller, task))
    rows = []
    with transaction.atomic():
        for task, connection in zip(tasks, connections, strict=True):
            rows.append(LangChainTask(workspace_id=caller.workspace_id))
            rows[-1].take(task.step(stored(caller, connection).name))
            rows[-1].save()
    return rows


def connection_for(caller: Caller, task: Task) -> Connection:
    """A prepared, unsaved connection. A task with neither key nor address takes one of its provider's."""
    given, provider = task.parameters, task.type.lower()
    known = Connection.objects.within(caller.workspace_id).filter(provider=provider).order_by("-is_default", "id")
    if not given.api_key and not given.base_url and (existing := known.first()):
        return existing
    options = {name: value for name, value in [("project", given.project_id), ("location", given.location)] if value}
    connection = Connection(provider=provider, base_url=given.base_url, model=given.model_name, options=options)
    try:
        connection.prepare(caller, given.api_key)
    except Invalid as error:
        raise Invalid(*(Problem(CONNECTION_KEYS[str(path[0])], cause) for path, cause in error.problems)) from None
    return connection


def stored(caller: Caller, connection: Connection) -> Connection:
    """The stored connection with the same provider, address, options and key; made if there is none."""
    if connection.pk:
        return connection
    key = crypto.unseal(connection.sealed_key)
    for twin in Connection.objects.within(caller.workspace_id).filter(provider=connection.provider):
        is_alike = (twin.url, twin.options) == (connection.url, connection.options)
        if is_alike and hmac.compare_digest(crypto.unseal(twin.sealed_key), key):
            return twin
    everyone = Connection.objects.filter(workspace_id=caller.workspace_id)
    connection.name = free_name(everyone, "name", connection.provider)
    connection.store(caller)
    return connection
