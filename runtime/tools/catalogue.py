from builder.registry import ToolInfo

TOOLS = [
    ToolInfo(
        "calculator",
        "Calculator",
        "Arithmetic and unit conversion.",
        "runtime.tools.builtin.calculator.tool:calculator",
    ),
    ToolInfo(
        "datetime",
        "Date and time",
        "The current time, time zones and date arithmetic.",
        "runtime.tools.builtin.clock.tool:clock",
    ),
]
