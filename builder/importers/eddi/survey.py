"""What must be known of the whole agent before any of its steps is converted."""

import re

from builder.importers.eddi import formats, keys, outputs, properties, rules, tasks
from builder.importers.eddi.scene import Scene
from builder.importers.eddi.workflows import flattened, parts_in, resources, rules_in

INPUT = re.compile(r"[\[({$]*memory\.current\.input[\])}]*")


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
            if part.scope == "secret" and not key:
                roots.secret_properties.add(name)
    for name, (key, *others) in values.items():
        if key and not others:
            roots.keys[name] = keys.Keys(scene, scene.name).name_for(name, key)
    scene.property_names |= values.keys()
    scene.secret_asks = secret_asks(scene)
    roots.secret_properties |= {*scene.secret_asks.values()}
    scene.impaired_rules = rules.impaired_rules(scene)


def secret_asks(scene: Scene) -> dict[str, str]:
    """The password fields whose answer only goes into one property. No step can read a secret answer."""
    given = (output for each in resources(scene.steps, formats.OutputSet) for output in each.output_set)
    asking = {
        output.action.strip()
        for output in given
        if any(outputs.is_password(item) for each in output.outputs for item in outputs.items_of(each))
    }
    return {action: name for action in sorted(asking) if (name := keeper_of(action, scene))}


def keeper_of(action: str, scene: Scene) -> str:
    """The property that takes the message after `action`."""
    scene.check_time()
    following = set()
    for rule in rules_in(scene.steps):
        configs = [each.configs for each in flattened(rule.conditions)]
        if any(each.get("actions", "").strip() == action and each.get("occurrence") == "lastStep" for each in configs):
            if any("input" in each.get("valuePath", "") or each.get("expressions", "*") != "*" for each in configs):
                return ""
            following |= {*rule.actions}
    keepers = {
        instruction.name.strip()
        for given in resources(scene.steps, formats.PropertySet)
        for each in given.set_on_actions
        for instruction in each.set_properties
        if following & {*each.actions}
        and INPUT.fullmatch(instruction.from_object_path or instruction.value_string or "")
    }
    return keepers.pop() if len(keepers) == 1 else ""
