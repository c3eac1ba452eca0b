"""An agent's workflows, with what their steps link to read in."""

import posixpath
from collections.abc import Iterator
from dataclasses import dataclass, field

from builder.importers.eddi import formats
from builder.importers.eddi.export import Export, id_in, parsed

SPELLINGS = {"behavior": "rules", "apicalls": "httpcalls", "llm": "langchain", "properties": "property"}
RESOURCES: dict[str, type[formats.Part]] = {
    "rules": formats.RuleSet,
    "property": formats.PropertySet,
    "httpcalls": formats.CallSet,
    "mcpcalls": formats.McpServer,
    "langchain": formats.TaskSet,
    "output": formats.OutputSet,
}


@dataclass
class Step:
    kind: str
    given: formats.Step
    name: str = ""
    id: str = ""
    resource: formats.Part | None = None
    dictionaries: list[formats.Dictionary] = field(default_factory=list)

    def flag(self, key: str, default: bool) -> bool:
        return str(self.given.config.get(key, default)).strip().lower() == "true"


@dataclass
class Workflow:
    name: str
    steps: list[Step]


def load(export: Export, link: str) -> Workflow:
    path = export.find(link)
    steps = [load_step(export, step, path) for step in export.read(formats.Workflow, path).steps]
    return Workflow(export.descriptor(path).name, steps)


def load_step(export: Export, given: formats.Step, workflow: str) -> Step:
    step, folder = Step(SPELLINGS.get(given.kind.lower(), given.kind.lower()), given), posixpath.dirname(workflow)
    if step.kind in RESOURCES and (link := given.config.get("uri")):
        path = export.find(link, folder)
        step.name, step.id = export.descriptor(path).name, id_in(link)
        step.resource = export.read(RESOURCES[step.kind], path)
    if step.kind == "property":
        inline = parsed(formats.PropertySet, given.config, workflow)
        inline.set_on_actions += step.resource.set_on_actions if isinstance(step.resource, formats.PropertySet) else []
        step.resource = inline
    for extension in given.extensions.get("dictionaries") or ():
        if extension.kind == "regular" and (link := extension.config.get("uri")):
            step.dictionaries.append(export.read(formats.Dictionary, export.find(link, folder)))
    return step


def resources[P: formats.Part](steps: list[Step], kind: type[P]) -> Iterator[P]:
    return (step.resource for step in steps if isinstance(step.resource, kind))


def rules_in(steps: list[Step]) -> Iterator[formats.Rule]:
    return (rule for each in resources(steps, formats.RuleSet) for group in each.groups for rule in group.rules)


def flattened(conditions: list[formats.Condition]) -> Iterator[formats.Condition]:
    for condition in conditions:
        yield condition
        yield from flattened(condition.conditions)


def parts_in(value: object) -> Iterator[formats.Part]:
    """Itself, and all that it holds."""
    if isinstance(value, formats.Part):
        yield value
        value = [getattr(value, name) for name in type(value).model_fields]
    for each in value if isinstance(value, list) else ():
        yield from parts_in(each)
