from runtime.admin import conversations, inbox, memory, tools

__all__ = ["conversations", "inbox", "memory", "tools"]
