from builder.registry import ToolInfo

TOOLS = [
    ToolInfo("calculator", "Calculator", "Arithmetic and unit conversion.", "runtime.tools.calculator:calculator"),
    ToolInfo(
        "datetime", "Date and time", "The current time, time zones and date arithmetic.", "runtime.tools.clock:clock"
    ),
]
