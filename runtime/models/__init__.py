from runtime.models.actions import Approval, SideEffect
from runtime.models.conversations import Conversation, Turn
from runtime.models.users import Remembered, VisitorUsage

__all__ = ["Approval", "Conversation", "Remembered", "SideEffect", "Turn", "VisitorUsage"]
