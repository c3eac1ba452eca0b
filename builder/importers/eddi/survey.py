"""What must be known of the whole agent before any of its steps is converted."""

import json

from builder.importers.eddi import formats, keys, passwords, properties, rules, tasks
from builder.importers.eddi.scene import Scene
from builder.importers.eddi.templates.roots import HOLDERS
from builder.importers.eddi.workflows import parts_in


def survey(scene: Scene) -> None:
    parts = list(parts_in([step.resource for step in scene.steps]))
    roots, values = scene.roots, dict[str, set[str]]()
    for part in parts:
        if isinstance(part, formats.Call):
            roots.responses.add(part.response_object_name)
            roots.headers.add(part.response_header_object_name)
        elif isinstance(part, formats.Task):
            own = tasks.id_of(part)
            is_object = tasks.is_on(part, "convertToObject")
            path = ["properties", f"{own}_object"] if is_object else ["memory", "current", "llm", own]
            roots.answers[part.response_object_name or part.id] = [*path]
        elif isinstance(part, formats.Instruction):
            values.setdefault(name := part.name.strip(), set()).add(key := properties.constant_key(part))
            if any(f'"{holder}"' in json.dumps(part.value_object) + (part.value_string or "") for holder in HOLDERS):
                roots.objects.add(name)
            if part.scope == "secret" and not key:
                roots.secret_properties.add(name)
    for name, (key, *others) in values.items():
        if key and not others:
            roots.keys[name] = keys.Keys(scene, scene.name).name_for(name, key)
    scene.property_names |= values.keys()
    scene.secret_asks = passwords.secret_asks(scene)
    roots.secret_properties |= {*scene.secret_asks.values()}
    scene.impaired_rules = rules.impaired_rules(scene)
