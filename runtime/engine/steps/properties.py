from builder.spec import templates
from builder.spec.paths import look_up
from builder.spec.properties import PropertiesStep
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
            if value is not None:
                turn.set_property(each.name, value, each.scope)
