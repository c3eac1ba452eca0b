"""Finding the questions that ask for a password. Here they are secret questions."""

import re
from collections.abc import Iterator

from builder.importers.eddi import formats, outputs
from builder.importers.eddi.scene import Scene, identifier, unique
from builder.importers.eddi.workflows import flattened, parts_in, resources, rules_in
from builder.importers.keys import PASSWORD, letters_of

INPUT = re.compile(r"[\[({$]*memory\.current\.input[\])}]*")


def secret_asks(scene: Scene) -> dict[str, str]:
    """For each such action, the property that keeps the answer. Beside conditions, only requests can read it."""
    given = [output for each in resources(scene.steps, formats.OutputSet) for output in each.output_set]
    fields = {
        output.action.strip()
        for output in given
        if any(outputs.is_password(item) for each in output.outputs for item in outputs.items_of(each))
    }
    following = rules_after(scene)
    asks = {}
    for action in sorted(following.keys() & {output.action.strip() for output in given}):
        scene.check_time()
        keepers = keepers_after(following[action], scene)
        if len(keepers) == 1 and not reads_words(following[action]):
            name = keepers.pop()
            if action in fields or (PASSWORD.search(letters_of(name)) and not is_shown(name, following[action], scene)):
                asks[action] = name
    repeated = {action for action in asks if any("memory.last.input" in str(rule) for rule in following[action])}
    for action, rules in following.items():  # A password's first typing is compared with its second, and not kept.
        is_first = action in fields or any(repeated & {*rule.actions} for rule in rules)
        if is_first and action not in asks and not keepers_after(rules, scene) and not reads_words(rules):
            asks[action] = unique(identifier(action, "password"), scene.property_names)
    return asks


def rules_after(scene: Scene) -> dict[str, list[formats.Rule]]:
    """For each action, the rules that take the message after it."""
    found: dict[str, list[formats.Rule]] = {}
    for rule in rules_in(scene.steps):
        for configs in (each.configs for each in flattened(rule.conditions)):
            if configs.get("occurrence") == "lastStep" and (action := configs.get("actions", "").strip()):
                found.setdefault(action, []).append(rule)
    return found


def reads_words(rules: list[formats.Rule]) -> bool:
    """The parser does not get a secret."""
    return any(each.configs.get("expressions", "*") != "*" for rule in rules for each in flattened(rule.conditions))


def keepers_after(rules: list[formats.Rule], scene: Scene) -> set[str]:
    return {each.name.strip() for each in instructions_of(rules, scene) if takes_message(each)}


def instructions_of(rules: list[formats.Rule], scene: Scene) -> Iterator[formats.Instruction]:
    actions = {action for rule in rules for action in rule.actions}
    for given in resources(scene.steps, formats.PropertySet):
        yield from (each for on in given.set_on_actions if actions & {*on.actions} for each in on.set_properties)


def takes_message(instruction: formats.Instruction) -> bool:
    return bool(INPUT.fullmatch(instruction.from_object_path or instruction.value_string or ""))


def is_shown(name: str, rules: list[formats.Rule], scene: Scene) -> bool:
    """Whether the answer is read in a place that would get only dots for it."""
    actions = {action for rule in rules for action in rule.actions}
    parts = list(parts_in([step.resource for step in scene.steps]))
    readers = (each for each in parts if isinstance(each, formats.Instruction | formats.Condition | formats.Output))
    calls = (each for each in parts if isinstance(each, formats.Call) and actions & {*each.actions})
    return any(re.search(rf"properties\.{re.escape(name)}\b", str(each)) for each in readers) or any(
        "memory.current.input" in str(each) for each in calls
    )
