from runtime.models.actions import Approval, SideEffect
from runtime.models.conversations import Conversation, Turn
from runtime.models.feedback import Feedback
from runtime.models.search import Stretch
from runtime.models.usage import Spending, Tally
from runtime.models.users import Remembered

__all__ = [
    "Approval",
    "Conversation",
    "Feedback",
    "Notice",
    "Recipient",
    "Remembered",
    "SideEffect",
    "Spending",
    "Stretch",
    "Tally",
    "Turn",
]
from runtime.models.notices import Notice, Recipient
