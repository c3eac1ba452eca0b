"""Property sets, and the instructions that requests and tasks have too."""

from typing import Any

from builder.importers.eddi import formats, keys
from builder.importers.eddi.scene import Data, Scene, names, valid
from builder.importers.eddi.templates import formulas
from builder.importers.eddi.templates.escaping import InJson
from builder.importers.eddi.templates.formulas import Untranslatable
from builder.importers.eddi.templates.values import VAULT
from builder.importers.eddi.workflows import Step
from builder.importers.notes import HIDDEN
from builder.spec.properties import Setting


def convert(step: Step, scene: Scene) -> list[Data]:
    assert isinstance(step.resource, formats.PropertySet)
    assignments = [
        {"actions": actions, **setting}
        for each in step.resource.set_on_actions
        if (actions := names(each.actions))
        for setting in settings(each.set_properties, scene)
    ]
    return [{"type": "properties", "set": assignments, "per_action": True}] if assignments else []


def settings(instructions: list[formats.Instruction], scene: Scene, *, with_statuses: bool = False) -> list[Data]:
    found = []
    for each in instructions:
        with scene.at("property", each.name):
            setting = valid(Setting, setting_of(each, scene))
            if not with_statuses:
                found.append(setting)
            elif each.http_code_validator.codes:
                found.append(setting | {"statuses": each.http_code_validator.codes})
    return found


def constant_key(instruction: formats.Instruction) -> str:
    """The key that it sets, if it sets one."""
    text = "" if instruction.from_object_path else instruction.value_string or ""
    is_marked = VAULT.fullmatch(text) or (instruction.scope == "secret" and not keys.TEMPLATE.search(text))
    return text if is_marked or keys.is_key(instruction.name, text) else ""


def setting_of(given: formats.Instruction, scene: Scene) -> Data:
    name = given.name.strip()
    if target := given.to_object_path.strip():
        root, _, name = target.partition(".")
        if root != "properties" or not name.isidentifier():
            raise Untranslatable("a toObjectPath into an object")
    if keys.TEMPLATE.search(name):
        raise Untranslatable("a name that is a template")
    data: Data = {"name": name, "scope": given.scope or "conversation", "override": given.override}
    if key := constant_key(given):
        keys.Keys(scene, scene.name).name_for(name, key)
        if name not in scene.roots.keys:
            scene.warn("A property was set to several keys in turn. Requests need one of the secrets in its place")
        return data | {"value": HIDDEN, "scope": "conversation"}
    if name in scene.secret_asks.values():
        data["scope"] = "secret"
    return data | {"parse_json": given.convert_to_object} | source_of(given, scene)


def source_of(given: formats.Instruction, scene: Scene) -> Data:
    if given.from_object_path.strip():
        formula = formulas.parse(given.from_object_path)
        if path := scene.strict().path(formula):
            return {"from_path": path}
        return {"value": scene.strict().as_json(formula), "parse_json": True}
    others = (given.value_object, given.value_list, given.value_int, given.value_float, given.value_boolean)
    value = given.value_string or next((each for each in (*others, given.value) if each is not None), "")
    if not isinstance(value, str):
        return {"value": without_keys(value, "", scene)}
    value = keys.Keys(scene, scene.name).in_logins(value)
    return {"value": scene.strict().template(value, InJson() if given.convert_to_object else None)}


def without_keys(value: Any, name: str, scene: Scene) -> Any:
    if isinstance(value, dict):
        return {key: without_keys(each, key, scene) for key, each in value.items()}
    if isinstance(value, list):
        return [without_keys(each, name, scene) for each in value]
    if isinstance(value, str) and keys.is_key(name, value):
        keys.Keys(scene, scene.name).keep(name, value)
        scene.warn("A key inside an object is blanked out. Requests need its secret in its place")
        return HIDDEN
    return value
