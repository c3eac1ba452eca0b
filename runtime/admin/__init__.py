from runtime.admin import conversations, feedback, home, inbox, intents, live, memory, notices, privacy, tools, widget

__all__ = [
    "conversations",
    "feedback",
    "home",
    "inbox",
    "intents",
    "live",
    "memory",
    "notices",
    "privacy",
    "tools",
    "widget",
]
