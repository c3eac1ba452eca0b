"""Rule sets. No rule fires where it would not in EDDI: a condition that cannot be carried over counts against its
rule, wherever it stands in it, and against the later rules that it might have kept from firing."""

import graphlib
from dataclasses import dataclass, field
from itertools import pairwise

from builder.importers.eddi import formats
from builder.importers.eddi.conditions import ALWAYS, NEVER, leaf_of
from builder.importers.eddi.scene import Data, Scene, names, valid
from builder.importers.eddi.templates.formulas import Untranslatable
from builder.importers.eddi.workflows import Step, flattened, resources, rules_in
from builder.spec.rules import Rule

LINKS = {"dependency": "reference", "occurrence": "behaviorRuleName"}


def convert(step: Step, scene: Scene) -> list[Data]:
    given = step.resource
    if not isinstance(given, formats.RuleSet):
        return []
    rules, groups = Rules(scene, [rule for group in given.groups for rule in group.rules]), []
    for group in given.groups:
        strategy = "executeAll" if group.execution_strategy.strip() == "executeAll" else "executeUntilFirstSuccess"
        converted = []
        for rule in group.rules:
            blocks = strategy != "executeAll" and rule is not group.rules[-1]
            converted += rules.converted(rule, blocks=blocks)
        groups.append({"name": group.name[:200], "execution_strategy": strategy, "rules": converted})
    flags = {
        "append_actions": step.flag("appendActions", given.append_actions),
        "expressions_as_actions": step.flag("expressionsAsActions", given.expressions_as_actions),
    }
    return [{"type": "rules", "groups": groups, **flags}]


def linked(rule: formats.Rule, kind: str) -> set[str]:
    return {each.configs.get(LINKS[kind], "").strip() for each in flattened(rule.conditions) if each.kind == kind}


def impaired_rules(scene: Scene) -> set[str]:
    """Those that fire less often than in EDDI. A rule that asks after one of them cannot be sure of the answer."""
    impaired, askers = set(), dict[str, set[str]]()
    for rule in rules_in(scene.steps):
        for name in linked(rule, "dependency") | linked(rule, "occurrence"):
            askers.setdefault(name, set()).add(rule.name.strip())
        for condition in flattened(rule.conditions):
            try:
                if not is_branch(condition):
                    leaf_of(condition, scene, warn=lambda remark: None)
            except Untranslatable:
                impaired.add(rule.name.strip())
    for group in (group for each in resources(scene.steps, formats.RuleSet) for group in each.groups):
        if group.execution_strategy.strip() != "executeAll":
            for rule, following in pairwise(group.rules):
                askers.setdefault(rule.name.strip(), set()).add(following.name.strip())
    waiting = list(impaired)
    while waiting:
        waiting += (more := askers.get(waiting.pop(), set()) - impaired)
        impaired |= more
    return impaired


def is_branch(condition: formats.Condition) -> bool:
    return condition.kind == "connector" or (condition.kind == "negation" and bool(condition.conditions))


@dataclass
class Rules:
    scene: Scene
    given: list[formats.Rule]
    reachable: set[str] = field(default_factory=set)
    """The rules that others may depend on: those of this set that are in no circle."""
    count: int = 0

    def __post_init__(self) -> None:
        sorter = graphlib.TopologicalSorter[str]()
        for rule in self.given:
            sorter.add(rule.name.strip(), *linked(rule, "dependency"))
        try:
            sorter.prepare()
        except graphlib.CycleError:  # It still gives all that the circle does not block.
            self.scene.warn("Some rules depend on each other in a circle")
        while ready := sorter.get_ready():
            self.reachable.update(ready)
            sorter.done(*ready)
        self.reachable &= {rule.name.strip() for rule in self.given}

    def converted(self, rule: formats.Rule, *, blocks: bool) -> list[Data]:
        """`blocks` says whether later rules are tried only if it does not fire."""
        self.count += 1
        name = rule.name.strip()[:200] or f"Rule {self.count}"
        with self.scene.at("rule", name):
            surely = [self.condition(each, is_wanted=True) for each in rule.conditions]
            perhaps = [self.condition(each, is_wanted=False) for each in rule.conditions] if blocks else surely
            found = [valid(Rule, {"name": name, "conditions": surely, "actions": names(rule.actions)})]
            if perhaps != surely:
                self.scene.warn('Where a rule might have fired, one marked "(undecided)" holds the later rules back')
                found.append(valid(Rule, {"name": f"{name[:180]} (undecided)", "conditions": perhaps}))
            return found
        return []

    def condition(self, given: formats.Condition, *, is_wanted: bool) -> Data:
        """`is_wanted` says whether its passing helps the rule to fire."""
        kind = given.kind
        if is_branch(given):
            inner = [self.condition(each, is_wanted=is_wanted != (kind == "negation")) for each in given.conditions]
            if kind == "negation":
                return {"type": kind, "conditions": inner}
            operator = "AND" if given.configs.get("operator", "").strip().upper() == "AND" else "OR"
            empty = ALWAYS if operator == "AND" else NEVER
            return {"type": kind, "operator": operator, "conditions": inner} if inner else empty
        try:
            other = given.configs.get(LINKS.get(kind, ""), "").strip()
            if kind == "dependency" and other not in self.reachable:
                raise Untranslatable(f'a dependency on "{other[:80]}", which is missing or in a circle')
            if kind in LINKS and other in self.scene.impaired_rules:
                raise Untranslatable(f'a condition on the rule "{other[:80]}", which is incomplete itself')
            return leaf_of(given, self.scene, self.scene.warn)
        except Untranslatable as cause:
            self.scene.warn(f"A rule has {cause}. It does not fire where that would matter")
            return NEVER if is_wanted else ALWAYS
