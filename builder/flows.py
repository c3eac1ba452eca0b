"""The flows that this process knows. Apart from the spec, so that a script with a flow in it starts quickly."""

from typing import Any

FLOWS: dict[str, type[Any]] = {}
"""By the name of their class. `@flowagent` fills it."""
