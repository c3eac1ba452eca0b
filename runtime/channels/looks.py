"""What the chat page and the widget are told of an agent."""

from collections.abc import Sequence
from typing import Any

from django.conf import settings

from builder import access, limits
from builder.spec.agent import Profile
from builder.spec.widget import Widget, checked_origin

USUAL_COLOR = "#5b4be0"
RIGHT_TO_LEFT = ("ar", "ckb", "dv", "fa", "he", "ps", "sd", "ug", "ur", "yi")


def config(agent: Profile, slug: str, workspace: str) -> dict[str, Any]:
    widget = agent.widget
    return {
        "agent": {"name": agent.name, "slug": slug, "description": agent.description},
        "api": f"{settings.PREFIX}/api/v1",
        "query": {access.WORKSPACE: workspace},
        "maxCharacters": limits.MESSAGE_CHARACTERS,
        "maxComment": limits.COMMENT_CHARACTERS,
        "look": {
            **launcher(agent),
            "isColored": bool(widget.color),
            "logo": widget.logo,
            "privacyNotice": widget.privacy_notice,
            "starters": widget.starters,
            "language": widget.language,
            "direction": "rtl" if widget.language.partition("-")[0].lower() in RIGHT_TO_LEFT else "ltr",
            "words": widget.words,
            "toolNames": widget.tool_names,
        },
    }


def launcher(agent: Profile) -> dict[str, str]:
    color = agent.widget.color or USUAL_COLOR
    return {"title": agent.widget.title or agent.name, "color": color, "onColor": readable_on(color)}


def readable_on(color: str) -> str:
    """Black or white, whichever has the higher contrast."""
    red, green, blue = ((channel / 255) ** 2.2 for channel in bytes.fromhex(color[1:]))
    return "#000" if 0.2126 * red + 0.7152 * green + 0.0722 * blue > 0.179 else "#fff"


def policy(widget: Widget, framed_by: Sequence[str] = ("'none'",)) -> str:
    """The content security policy. Of other sites it allows only the logo's."""
    logo = f" {checked_origin(widget.logo)}" if widget.logo.startswith("http") else ""
    images, ancestors = f"img-src 'self' data:{logo}", f"frame-ancestors {' '.join(framed_by)}"
    return f"default-src 'self'; {images}; object-src 'none'; base-uri 'none'; {ancestors}"
