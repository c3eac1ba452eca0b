from runtime.models.actions import Approval, SideEffect
from runtime.models.conversations import Conversation, Turn
from runtime.models.usage import Spending, Tally
from runtime.models.users import Remembered

__all__ = ["Approval", "Conversation", "Remembered", "SideEffect", "Spending", "Tally", "Turn"]
