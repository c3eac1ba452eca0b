from builder.spec import templates
from builder.spec.paths import look_up
from builder.spec.properties import Assignment, PropertiesStep
from runtime.engine.records import HIDDEN
from runtime.engine.turn import Turn


class Properties:
    def __init__(self, spec: PropertiesStep) -> None:
        self.spec = spec

    async def __call__(self, turn: Turn) -> None:
        for each in self.spec.set:
            if not turn.has_any(each.actions) or (not each.override and each.name in turn.properties):
                continue
            if each.from_path:
                value = look_up(turn.values(), each.from_path)
            else:
                value = templates.render(each.value, turn.values()) if isinstance(each.value, str) else each.value
            if value is None:
                continue
            if each.scope == "secret" and value != HIDDEN:
                clear_source(each, turn)
            turn.set_property(each.name, value, each.scope)


def clear_source(assignment: Assignment, turn: Turn) -> None:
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
