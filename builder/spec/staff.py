"""The names by which an agent calls for a person."""

TAKEOVER = "HUMAN_TAKEOVER"
"""An action."""
REQUEST_HUMAN, FILE_FOLLOW_UP = STAFF_TOOLS = ("request_human", "file_follow_up")
