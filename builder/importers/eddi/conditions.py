"""The conditions that hold no others."""

import re
from collections.abc import Callable

from builder.importers.eddi import formats
from builder.importers.eddi.scene import Data, Scene, valid
from builder.importers.eddi.templates import formulas
from builder.importers.eddi.templates.formulas import Call, Constant, Formula, Untranslatable
from builder.spec.rules import Rule

NEVER: Data = {"type": "templatematcher", "template": "false"}
ALWAYS: Data = {"type": "templatematcher", "template": "true"}
KEYS = {
    "inputmatcher": ("expressions", "occurrence"),
    "actionmatcher": ("actions", "occurrence"),
    "contextmatcher": ("contextKey", "contextType", "string", "expressions", "objectKeyPath", "objectValue"),
    "occurrence": ("behaviorRuleName", "minTimesOccurred", "maxTimesOccurred"),
    "dependency": ("reference",),
    "dynamicvaluematcher": ("valuePath", "equals", "contains", "valueOperator", "value"),
    "sizematcher": ("valuePath", "min", "max", "equal"),
}
OCCURRENCES = ("currentStep", "lastStep", "anyStep", "never")
BOUNDS = {"min": ">=", "max": "<=", "equal": "=="}
JSON_PATH = re.compile(r"\$?(?:\.?[\w-]++|\[\d++\])*+")


def leaf_of(condition: formats.Condition, scene: Scene, warn: Callable[[str], None]) -> Data:
    """Raises `Untranslatable`."""
    kind, configs = condition.kind, condition.configs
    if kind == "contenttypematcher":
        warn("Messages have no attachments here, so a condition on their type never passes")
        return NEVER
    if kind not in KEYS:
        raise Untranslatable(f'the condition "{condition.type[:80]}", which has no counterpart here')
    for key in (key for key, value in configs.items() if key not in KEYS[kind] and value):
        warn(f'EDDI ignores the key "{key[:80]}" of a condition, and so it is left out')
    given = {key: value for key, value in configs.items() if key in KEYS[kind] and value != ""}
    if given.get("occurrence", OCCURRENCES[0]) not in OCCURRENCES:
        warn('An unknown occurrence counts as "currentStep", as it does in EDDI')
        del given["occurrence"]
    if "valueOperator" in given or "value" in given:
        warn('EDDI ignores "valueOperator" and "value", but here they apply as written')
    data: Data = {"type": kind, **given}
    if kind == "contextmatcher":
        if not JSON_PATH.fullmatch(given.get("objectKeyPath", "")):
            raise Untranslatable("a JSONPath with a filter or a wildcard")
        data["this_turn_only"] = True
    elif kind == "dynamicvaluematcher":
        data = value_matcher(formulas.parse(given.get("valuePath", "")), given, scene)
    elif kind == "sizematcher":
        data = size_matcher(formulas.parse(given.get("valuePath", "")), given, scene)
    valid(Rule, {"name": kind, "conditions": [data]})
    return data


def value_test(value: Formula, equals: str, contains: str) -> Formula:
    is_equal, holds = Call("==", (value, Constant(equals))), Call("contains", (value, Constant(contains)))
    if equals or contains:
        return Call("or", (is_equal, holds)) if equals and contains else is_equal if equals else holds
    return Call("and", (Call("!=", (value, Constant(None))), Call("!=", (value, Constant(False)))))


def value_matcher(value: Formula, given: dict[str, str], scene: Scene) -> Data:
    path = scene.strict().path(value)
    comparisons = [(key, text) for key, text in given.items() if key in ("equals", "contains")]
    if not comparisons and ("valueOperator" in given or "value" in given):
        if not path:
            raise Untranslatable("a valueOperator on a value that is worked out")
        comparisons = [(given.get("valueOperator", "equals"), given.get("value", ""))]
    if not path:
        test = value_test(value, given.get("equals", ""), given.get("contains", ""))
        return {"type": "templatematcher", "template": scene.strict().test(test)}
    each = [
        {"type": "dynamicvaluematcher", "value_path": path, "value_operator": operator, "value": text}
        for operator, text in comparisons or [("exists", "")]
    ]
    return each[0] if len(each) == 1 else {"type": "connector", "operator": "OR", "conditions": each}


def size_matcher(value: Formula, given: dict[str, str], scene: Scene) -> Data:
    try:
        bounds = {key: int(given[key]) for key in BOUNDS if int(given.get(key, -1)) != -1}
    except ValueError:
        raise Untranslatable("a bound that is no whole number") from None
    if not (path := scene.strict().path(value)):
        test: Formula = Constant(True)
        for key, bound in bounds.items():
            test = Call("and", (test, Call(BOUNDS[key], (value, Constant(bound)))))
        return {"type": "templatematcher", "template": scene.strict().test(test)}
    data = {"type": "sizematcher", "value_path": path, **bounds}
    if scene.is_v6 or not path.endswith(".input") or not (bounds.get("min") or bounds.get("equal")):
        return data
    # EDDI 5 reads a message as a whole number, and never measures its length.
    number = {"type": "dynamicvaluematcher", "value_path": path, "value_operator": "matches", "value": r"^\s*\d+\s*$"}
    return {"type": "connector", "operator": "AND", "conditions": [number, data]}
