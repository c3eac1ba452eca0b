from runtime.admin import conversations, inbox, intents, memory, notices, tools

__all__ = ["conversations", "inbox", "intents", "memory", "notices", "tools"]
