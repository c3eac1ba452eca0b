"""EDDI fills in outputs in a later step, so they also read what is set after them. Ours are filled in at once."""

import json
import re

from builder.importers.eddi.scene import Data, Scene
from builder.spec import templates


def place_of(step: Data, earlier: list[Data]) -> int:
    """What sets properties goes before the outputs that it follows. It triggers nothing, so no more changes."""
    at = len(earlier)
    if step["type"] in ("properties", "http") and "memory.current.output" not in json.dumps(step):
        while at and is_filled_in_later(earlier[at - 1]):
            at -= 1
    return at


def is_filled_in_later(step: Data) -> bool:
    is_built = [output["action"] for output in step.get("outputs", ())] == ["*"]
    return step["type"] == "output" and not is_built and templates.is_template(json.dumps(step))


def warn_of_late_values(steps: list[Data], scene: Scene) -> None:
    """For what `place_of` could not mend, as other steps stand between."""
    set_later: dict[str, set[str]] = {}
    for step in reversed(steps):
        for output in step.get("outputs", ()):
            read = set(re.findall(r"properties\.(\w+)", json.dumps(output)))
            if read & (set_later.get(output["action"], set()) | set_later.get("*", set())):
                with scene.at("output", output["action"]):
                    scene.warn("An output reads a property before a later step sets it. Move its step after that one")
        for each in (*step.get("set", ()), *step.get("calls", ())):
            for action in each["actions"]:
                set_later.setdefault(action, set()).update(setting["name"] for setting in each.get("after", [each]))
