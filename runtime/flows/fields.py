"""What a flow asks for, and what it gives back."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import Any

from runtime.flows.threads import call


@dataclass
class InputField:
    """A value that the user gives. On a flow it reads as their text, or as `default` until there is one."""

    prompt: str
    description: str = ""
    _: KW_ONLY
    validator: Callable[[str], Any] | None = None
    required: bool = True
    default: Any = None

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, agent: Any, owner: type) -> Any:
        return self if agent is None else agent.collected_fields.get(self.name, self.default)

    def __set__(self, agent: Any, value: Any) -> None:
        """None empties the field, so that it is asked for again."""
        if value is None:
            agent.collected_fields.pop(self.name, None)
        else:
            agent.collected_fields[self.name] = value

    async def objection_to(self, value: str) -> str:
        """What to tell the user about this value. Empty if it is fine."""
        general = "That answer is not valid."
        try:
            verdict = await call(self.validator, value) if self.validator else True
        except ValueError as error:
            return str(error) or general
        return verdict if isinstance(verdict, str) else general if verdict is False else ""


@dataclass
class OutputField:
    """A value that the flow sets for its caller. None until then."""

    kind: type = str
    description: str = ""

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, agent: Any, owner: type) -> Any:
        return self if agent is None else agent.outputs.get(self.name)

    def __set__(self, agent: Any, value: Any) -> None:
        kind = getattr(self.kind, "__origin__", self.kind)  # For `list[str]`, which isinstance refuses.
        if value is not None and not isinstance(value, int | float if kind is float else kind):
            raise TypeError(f"The output {self.name} takes {self.kind}, not {type(value)}.")
        agent.outputs[self.name] = value
