from runtime.models.actions import Approval, SideEffect
from runtime.models.completions import Completion
from runtime.models.conversations import Conversation, Turn
from runtime.models.feedback import Feedback
from runtime.models.intents import Intent
from runtime.models.search import Stretch
from runtime.models.usage import RequestCount, Spending, Tally
from runtime.models.users import Remembered

__all__ = [
    "Approval",
    "Completion",
    "Conversation",
    "Feedback",
    "FollowUp",
    "Intent",
    "Notice",
    "Recipient",
    "Remembered",
    "RequestCount",
    "SideEffect",
    "Spending",
    "Stretch",
    "Takeover",
    "Tally",
    "Turn",
]
from runtime.models.notices import Notice, Recipient
from runtime.models.staff import FollowUp, Takeover
