from runtime.admin import conversations, feedback, home, inbox, intents, memory, notices, tools

__all__ = ["conversations", "feedback", "home", "inbox", "intents", "live", "memory", "notices", "tools", "widget"]
from runtime.admin import live, widget
