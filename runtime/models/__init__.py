from runtime.models.conversations import Conversation, Turn
from runtime.models.users import Remembered, VisitorUsage

__all__ = ["Conversation", "Remembered", "Turn", "VisitorUsage"]
