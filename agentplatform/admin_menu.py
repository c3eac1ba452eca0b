"""The admin's look and menu."""

from typing import Any

UNFOLD: dict[str, Any] = {"SITE_TITLE": "agentplatform", "SITE_HEADER": "agentplatform"}
