from runtime.admin import conversations, feedback, home, inbox, intents, memory, notices, tools

__all__ = ["conversations", "feedback", "home", "inbox", "intents", "memory", "notices", "tools"]
