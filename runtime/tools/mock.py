"""Tools whose results are made up, and say so."""

from builder.spec import tools
from runtime.tools import context
from runtime.tools.arguments import described
from runtime.tools.running import Arguments, Tool, as_text

MARK = "[Mock result: nothing real was done.]"
INSTRUCTIONS = "You stand in for the tool {name}: {description}\nAnswer only with a realistic result for the arguments."


def build(spec: tools.Tool) -> Tool:
    assert spec.mock
    mock = spec.mock

    async def answer(arguments: Arguments) -> str:
        if mock.result is not None:
            return f"{MARK}\n{as_text(mock.result)}"
        instructions = INSTRUCTIONS.format(name=spec.name, description=spec.description)
        invented = await context.current().ask_model(f"{instructions}\n{mock.instructions}".strip(), as_text(arguments))
        return f"{MARK}\n{invented}"

    return described(spec.name, spec.description, spec.parameters, spec, answer)
