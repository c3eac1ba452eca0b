"""EDDI's export ZIPs, of versions 5 and 6."""

from collections.abc import Callable

from builder.errors import PlatformError
from builder.importers.archives import Archive
from builder.importers.eddi import calls, formats, outputs, parsers, properties, rules, tasks, workflows
from builder.importers.eddi.export import Export, agents_in
from builder.importers.eddi.ordering import place_of, warn_of_late_values
from builder.importers.eddi.scene import Data, Scene
from builder.importers.eddi.survey import survey
from builder.importers.notes import Notes
from builder.spec.base import snake_case

STEPS: dict[str, Callable[[workflows.Step, Scene], list[Data]]] = {
    "parser": parsers.convert,
    "rules": rules.convert,
    "property": properties.convert,
    "httpcalls": calls.convert,
    "langchain": tasks.convert,
    "output": outputs.convert,
}


def recognises(source: object) -> bool:
    return isinstance(source, Archive) and bool(agents_in(source))


def convert(source: Archive, notes: Notes) -> Data:
    path, *others = agents_in(source)
    if others:
        raise PlatformError(f"The archive holds {len(others) + 1} agents. Import one at a time.")
    export = Export(source)
    agent, about = export.read(formats.Agent, path), export.descriptor(path)
    flows = [workflows.load(export, link) for link in agent.workflows]
    name = about.name.strip()[:200] or f"EDDI agent {path.rpartition('/')[2].partition('.')[0][:40]}"
    is_v6 = path.lower().endswith(".agent.json") or any("workflowstore" in link for link in agent.workflows)
    scene = Scene(notes, name, [step for flow in flows for step in flow.steps], is_v6)
    for snippet in (export.read(formats.Snippet, each) for each in export.with_ending(".snippet.json")):
        scene.roots.snippets[snippet.name] = snippet.content
    survey(scene)
    converted = [(flow.name[:200], steps_of(flow, scene)) for flow in flows]
    packages = [{"name": title, "steps": steps} for title, steps in converted if steps]
    warn_of_late_values([step for _, steps in converted for step in steps], scene)
    name_what_is_unread(agent, export, scene)
    for warning in scene.warnings():
        notes.warn(warning)
    return {"name": name, "description": about.description, "packages": packages}


def steps_of(flow: workflows.Workflow, scene: Scene) -> list[Data]:
    steps: list[Data] = []
    for step in flow.steps:
        scene.check_time()
        if step.kind in STEPS:
            for data in STEPS[step.kind](step, scene):
                steps.insert(place_of(data, steps), {"name": step.name[:200], **data})
        elif step.kind not in ("templating", "mcpcalls"):
            scene.warn(f'There is no step like "{step.given.type[:80]}" here, so it is left out')
    return steps


def name_what_is_unread(agent: formats.Agent, export: Export, scene: Scene) -> None:
    read = [agent, *([step.resource, *step.dictionaries] for step in scene.steps)]
    unread = sorted({key[:80] for part in workflows.parts_in(read) for key in part.unread()})
    if tuning := [key for key in unread if snake_case(key) in formats.TUNING]:
        scene.warn(f"These settings are left out, and this platform's own ways apply: {', '.join(tuning[:50])}")
    if others := [key for key in unread if key not in tuning]:
        scene.warn(f"These settings have no counterpart here, so they are left out: {', '.join(others[:50])}")
    if schedules := export.with_ending(".schedule.json"):
        scene.warn(f"Schedules are left out: the export has {len(schedules)}")
    kinds = {step.kind for step in scene.steps}
    if "mcpcalls" in kinds and "langchain" not in kinds:
        scene.warn("An MCP server is left out, as only a LangChain task can use one")
