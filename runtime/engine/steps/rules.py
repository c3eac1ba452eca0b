from collections.abc import Iterator

from builder.spec.conditions import flatten
from builder.spec.rules import Rule, RulesStep
from runtime.engine.conditions import Judge, Matcher, happened, key_of
from runtime.engine.steps.long_messages import without_stalling
from runtime.engine.turn import Turn


class Rules:
    def __init__(self, spec: RulesStep) -> None:
        self.spec = spec
        self.by_name: dict[str, list[Rule]] = {}
        for rule in spec.rules():
            self.by_name.setdefault(rule.name, []).append(rule)
        self.watched = {
            key_of(condition): condition
            for rule in spec.rules()
            for condition in flatten(rule.conditions)
            if isinstance(condition, Matcher) and condition.occurrence in ("anyStep", "never")
        }

    async def __call__(self, turn: Turn) -> None:
        if self.watched:
            await self.look_back(turn)
        fired = await without_stalling(turn, lambda: list(self.firing(turn)))

        # Only now, so that no rule sees what another in the same set did.
        for rule in fired:
            turn.state.rule_counts[rule.name] = turn.state.rule_counts.get(rule.name, 0) + 1
            turn.note("rule", name=rule.name, actions=rule.actions)
        actions = [action for rule in fired for action in rule.actions]
        if self.spec.expressions_as_actions:
            actions += [term.name for term in turn.memory.expressions]
        if actions and not self.spec.append_actions:
            turn.memory.actions = []
        turn.trigger(*actions)

    def firing(self, turn: Turn) -> Iterator[Rule]:
        judge = Judge(turn, self.by_name)
        for group in self.spec.groups:
            for rule in group.rules:
                if judge.all_pass(rule.conditions):
                    yield rule
                    if group.execution_strategy == "executeUntilFirstSuccess":
                        break

    async def look_back(self, turn: Turn) -> None:
        """Bring `state.seen` up to the last turn. Earlier ones are read only when this version is new to them."""
        state = turn.state
        earlier = [state.last] if state.last else []
        if state.last and self.watched.keys() - state.seen.keys():
            earlier = await turn.host.past(turn)
        for key, matcher in self.watched.items():
            state.seen[key] = state.seen.get(key) or any(happened(matcher, memory) for memory in earlier)
