"""Whether conditions pass in a turn."""

from collections.abc import Iterable, Mapping
from decimal import Decimal
from functools import cached_property, lru_cache
from typing import Any, assert_never

from builder.errors import PlatformError
from builder.spec import conditions as spec
from builder.spec import templates
from builder.spec.expressions import holds_run, parse_terms
from builder.spec.paths import look_up
from builder.spec.rules import Rule
from runtime.engine.comparisons import compare, number_of, text_of
from runtime.engine.records import HIDDEN
from runtime.engine.state import LAST_SECRET, Memory
from runtime.engine.turn import Turn

Matcher = spec.InputMatcher | spec.ActionMatcher
terms_of = lru_cache(maxsize=10_000)(parse_terms)


def happened(matcher: Matcher, memory: Memory) -> bool:
    if isinstance(matcher, spec.ActionMatcher):
        run, actions = matcher.actions, memory.actions
        return any(actions[at : at + len(run)] == run for at in range(len(actions)))
    if matcher.expressions.strip() == "empty":
        return not memory.expressions
    return holds_run(memory.expressions, terms_of(matcher.expressions))


def key_of(matcher: Matcher) -> str:
    """Its name in `State.seen`."""
    return f"actions {matcher.actions}" if isinstance(matcher, spec.ActionMatcher) else f"input {matcher.expressions}"


def within(number: Decimal | int, least: int | None, most: int | None) -> bool:
    return (least is None or number >= least) and (most is None or number <= most)


class Judge:
    """Judges against the turn as it is now. Make a new one once the turn has changed."""

    def __init__(self, turn: Turn, rules: Mapping[str, list[Rule]] | None = None) -> None:
        self.turn, self.rules = turn, rules or {}
        self.applying: dict[str, bool] = {}

    @cached_property
    def values(self) -> dict[str, Any]:
        """With secret messages in clear, so that rules can check a password. Only their verdict is ever seen."""
        turn = self.turn
        memory = (values := turn.values())["memory"]
        if turn.memory.input == HIDDEN:
            memory["current"]["input"] = turn.text.strip()
        if LAST_SECRET in turn.state.secrets:
            memory["last"]["input"] = turn.reveal(LAST_SECRET)
        return values

    def all_pass(self, conditions: Iterable[spec.Condition]) -> bool:
        return all(map(self.passes, conditions))

    def passes(self, condition: spec.Condition) -> bool:
        match condition:
            case spec.InputMatcher() | spec.ActionMatcher():
                return self.occurs(condition)
            case spec.ValueMatcher():
                return compare(look_up(self.values, condition.value_path), condition.value_operator, condition.value)
            case spec.Connector():
                return (all if condition.operator == "AND" else any)(map(self.passes, condition.conditions))
            case spec.Negation():
                return not self.all_pass(condition.conditions)
            case spec.Occurrence():
                count = self.turn.state.rule_counts.get(condition.behavior_rule_name, 0)
                return within(count, condition.min_times_occurred, condition.max_times_occurred)
            case spec.Dependency():
                return self.applies(condition.reference)
            case spec.ContextMatcher():
                return self.context_holds(condition)
            case spec.SizeMatcher():
                return self.has_size(condition)
            case spec.TemplateMatcher():
                return self.template_holds(condition.template)
            case _:
                assert_never(condition)

    def template_holds(self, template: str) -> bool:
        try:
            return templates.holds(template, self.values)
        except PlatformError as error:
            if self.turn.memory.input == HIDDEN or LAST_SECRET in self.turn.state.secrets:  # The cause may quote it.
                raise PlatformError(f'The template "{template[:60]}" failed.', code=error.code) from None
            raise

    def occurs(self, matcher: Matcher) -> bool:
        turn = self.turn
        if matcher.occurrence == "currentStep":
            return happened(matcher, turn.memory)
        if matcher.occurrence == "lastStep":
            return turn.state.last is not None and happened(matcher, turn.state.last)
        ever = turn.state.seen[key_of(matcher)] or happened(matcher, turn.memory)
        return ever == (matcher.occurrence == "anyStep")

    def applies(self, name: str) -> bool:
        if name not in self.applying:
            self.applying[name] = any(self.all_pass(rule.conditions) for rule in self.rules[name])
        return self.applying[name]

    def context_holds(self, matcher: spec.ContextMatcher) -> bool:
        if (value := self.turn.context.get(matcher.context_key)) is None:
            return False
        if matcher.this_turn_only and self.turn.record.number and matcher.context_key not in self.turn.sent_context:
            return False
        if matcher.context_type == "string":
            return text_of(value) == matcher.string
        if matcher.context_type == "object":
            found = look_up(value, matcher.object_key_path.removeprefix("$"))
            return found is not None and (not matcher.object_value or text_of(found) == matcher.object_value)
        try:
            return holds_run(parse_terms(text_of(value)), terms_of(matcher.expressions))
        except ValueError:
            return False

    def has_size(self, matcher: spec.SizeMatcher) -> bool:
        value = look_up(self.values, matcher.value_path)
        size: Decimal | int | None = 0 if value is None else number_of(value)
        if size is None:
            size = len(value) if isinstance(value, list | dict | str) else 0
        return within(size, matcher.min, matcher.max) and matcher.equal in (None, size)
