from runtime.admin import conversations, inbox, memory, notices, tools

__all__ = ["conversations", "inbox", "memory", "notices", "tools"]
