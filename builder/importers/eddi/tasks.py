"""LangChain tasks."""

import re

from builder import limits
from builder.importers.eddi import builders, formats, keys, properties, tools
from builder.importers.eddi.scene import Data, Scene, identifier, names, valid
from builder.importers.eddi.templates.values import VAULT
from builder.importers.eddi.templates.writing import escaped
from builder.importers.eddi.workflows import Step
from builder.importers.keys import is_named_like_key
from builder.registry import PROVIDERS
from builder.spec import templates
from builder.spec.llm import LlmStep

ONLY_JSON = "Answer with one JSON value and nothing else: no code fence, and no text around it."
MODEL_NAMES = ("modelName", "modelId", "modelID", "model", "deploymentName")
READ = (
    *MODEL_NAMES, "systemMessage", "prompt", "logSizeLimit", "addToOutput", "convertToObject", "temperature", "timeout",
    "logRequests", "logResponses", "logRequestsAndResponses", "baseUrl", "projectId", "location", "publisher",
    "responseSchema",
)  # fmt: skip


def convert(step: Step, scene: Scene) -> list[Data]:
    steps: list[Data] = []
    for task in step.resource.tasks if isinstance(step.resource, formats.TaskSet) else ():
        with scene.at("LangChain task", task.id or task.type):
            if actions := names(task.actions):
                steps += steps_of(task, actions, scene)
            else:
                scene.warn("Left out, as no action triggers it")
    return steps


def id_of(task: formats.Task) -> str:
    return identifier(task.response_object_name or task.id or task.type, "answer")


def is_on(task: formats.Task, name: str) -> bool:
    return task.parameters.get(name, "").strip().lower() == "true"


def steps_of(task: formats.Task, actions: list[str], scene: Scene) -> list[Data]:
    answer, built = f"memory.current.llm.{id_of(task)}", builders.Built(scene)
    before = properties.settings(task.pre_request.property_instructions, scene)
    after = properties.settings(task.post_response.property_instructions, scene)
    if is_on(task, "convertToObject"):
        after.insert(0, {"name": f"{id_of(task)}_object", "from_path": answer, "parse_json": True, "scope": "step"})
    built.add(task.post_response, answer=answer)
    first, last = (
        [{"type": "properties", "set": [{"actions": actions, **each} for each in settings]}] if settings else []
        for settings in (before, after)
    )
    return [*first, valid(LlmStep, llm_step(task, actions, scene)), *last, *built.steps()]


def llm_step(task: formats.Task, actions: list[str], scene: Scene) -> Data:
    given, translator = task.parameters, scene.translator()
    prompt, its_tools = translator.template(given.get("systemMessage", "")), tools.of(task, scene)
    if is_on(task, "convertToObject"):
        schema = escaped(given.get("responseSchema", ""), is_last=True)
        prompt = "\n\n".join(filter(None, [prompt, ONLY_JSON, schema]))
    logs_both = is_on(task, "logRequestsAndResponses")
    return {
        "type": "llm",
        "id": id_of(task),
        "description": task.description,
        "actions": actions,
        "prompt_template" if templates.is_template(prompt) else "prompt": prompt,
        "message": translator.template(given.get("prompt", "")),
        "model": model_of(task, scene),
        "history": history_of(task, scene),
        "tools": its_tools,
        "knowledge": [
            {"base": each["name"], "k": each.get("maxResults", 3)} for each in task.knowledge_bases if each.get("name")
        ],
        "add_to_output": is_on(task, "addToOutput") or bool(its_tools) or task.enable_built_in_tools,
        "log_requests": logs_both or is_on(task, "logRequests"),
        "log_responses": logs_both or is_on(task, "logResponses"),
    }


def number(task: formats.Task, name: str, scene: Scene) -> float | None:
    if re.fullmatch(r"-?\d{0,12}[.,]?\d{1,12}", text := task.parameters.get(name, "").strip()):
        return float(text.replace(",", "."))
    if text:
        scene.warn(f'The parameter "{name}" is no fixed number, so it is left out')
    return None


def history_of(task: formats.Task, scene: Scene) -> int:
    """EDDI counts the current turn too."""
    turns = task.conversation_history_limit if (own := number(task, "logSizeLimit", scene)) is None else int(own)
    if turns == 0 and not task.parameters.get("prompt"):
        scene.warn("With a history of 0, EDDI sent the model no message at all. Here it gets the current one")
    return -1 if turns < 0 else min(max(turns - 1, 0), limits.HISTORY_EXCHANGES)


def model_of(task: formats.Task, scene: Scene) -> Data:
    given, provider = task.parameters, task.type.strip().lower()
    for name, value in given.items():
        if keys.is_key(name, value):
            keys.Keys(scene, provider).keep(name, value)
            scene.warn("A model's key is not used by itself. To use it, add a connection and import the file again")
        elif is_named_like_key(name) and keys.TEMPLATE.search(value) and not VAULT.fullmatch(value):
            scene.warn("A model's key is a template, but the connection's own key is used")
        elif value and name not in READ and not is_named_like_key(name) and not is_default(name, value):
            scene.warn(f'The parameter "{name[:80]}" has no counterpart here, so it is left out')
    if keys.TEMPLATE.search(name := next(filter(None, map(given.get, MODEL_NAMES)), "").strip()):
        scene.warn("The model's name is a template, so the connection's own model is used")
        name = ""
    # A server of its own may have any model, so only a connection with that very model stands in for it.
    is_known = provider in PROVIDERS and (provider == "ollama" or not given.get("baseUrl"))
    model = scene.notes.model(name[:200], [provider] if is_known else [])
    if (temperature := number(task, "temperature", scene)) is not None:
        model["temperature"] = min(max(temperature, 0), 2)
    if timeout := number(task, "timeout", scene):
        model["timeout_ms"] = min(max(int(timeout), 100), 600_000)
    return model


def is_default(name: str, value: str) -> bool:
    return name.startswith("includeFirst") and value.lower() == "true"
