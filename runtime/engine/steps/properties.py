from contextlib import suppress

from builder.errors import PlatformError
from builder.spec import templates
from builder.spec.filters import from_json
from builder.spec.paths import look_up
from builder.spec.properties import PropertiesStep, Setting
from runtime.engine.records import HIDDEN
from runtime.engine.turn import Turn


class Properties:
    def __init__(self, spec: PropertiesStep) -> None:
        self.spec = spec

    async def __call__(self, turn: Turn) -> None:
        if self.spec.per_action:
            actions = turn.memory.actions
            due = [each for action in actions for each in self.spec.set if {action, "*"} & {*each.actions}]
        else:
            due = [each for each in self.spec.set if turn.has_any(each.actions)]
        for each in due:
            assign(each, turn)

    def take_secrets(self, turn: Turn) -> None:
        """For a turn that broke off before this step: its message is stored all the same."""
        for each in self.spec.set:
            if each.scope == "secret" and turn.has_any(each.actions):
                with suppress(PlatformError):
                    assign(each, turn)


def assign(assignment: Setting, turn: Turn) -> None:
    if not assignment.override and assignment.name in turn.properties:
        return
    value = assignment.value
    if assignment.from_path:
        value = look_up(turn.values(), assignment.from_path)
    elif isinstance(value, str):
        value = templates.render(value, turn.values())
    if assignment.parse_json:
        value = from_json(value)
    if value is None:
        return
    if assignment.scope == "secret" and value != HIDDEN:
        clear_source(assignment, turn)
    turn.set_property(assignment.name, value, assignment.scope)


def clear_source(assignment: Setting, turn: Turn) -> None:
    """A secret is moved rather than copied, or it would stay in clear where it came from."""
    match (assignment.from_path or "").split("."):
        case ["properties", name]:
            turn.forget(name)
        case ["context", *parents, key]:
            for context in (turn.context, turn.state.context):
                if isinstance(parent := look_up(context, ".".join(parents)), dict):
                    parent.pop(key, None)
        case _ if "memory.current.input" in str(assignment.value):
            turn.hide(turn.memory.input)
