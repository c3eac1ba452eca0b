"""A role's tools on its page: registered ones to tick, and its own to open."""

from typing import Any

from django import forms

from builder.admin.display import role_url
from builder.admin.forms.widgets import TemplateWidget
from builder.errors import Invalid
from builder.registry import TOOLS, built_in_tools
from builder.roles import Data, RoleDraft, key_of, spelt_out
from builder.spec.role import RAG_SEARCH
from builder.spec.staff import STAFF_TOOLS
from builder.spec.tools import KINDS, Tool, by_name

KINDS_TO_ADD = {
    "http": ("HTTP request", "Calls an address of one of your systems."),
    "webhook": ("Signed webhook", "Sends the call to a receiver that checks its signature."),
    "mcp": ("MCP server", "Offers the tools that you choose of an MCP server."),
    "mock": ("Mock", "Makes its answer up, to try an agent before the tool exists."),
    "registered": ("Python tool", "A function that is installed on this server."),
}


def kind_of(tool: Data) -> str:
    return next((kind for kind in KINDS if kind in tool), "registered")


def tool_names(draft: RoleDraft) -> list[str]:
    """As the model sees them. An entry that the spec refuses has none."""
    named = by_name([spec for tool in draft.tools.values() if (spec := parsed(tool))])
    return [*named, *([RAG_SEARCH] if draft.data.get("knowledge") else [])]


def parsed(tool: Data) -> Tool | None:
    try:
        return Tool.parse(tool)
    except Invalid:
        return None


class ToolsWidget(TemplateWidget, forms.CheckboxSelectMultiple):
    template_name = "admin/widgets/tools.html"
    input_type = "list"
    draft: RoleDraft | None = None
    """None until the role is saved, when there is nothing to link to yet."""

    def get_context(self, name: str, value: Any, attrs: Any) -> dict[str, Any]:
        lines = dict(self.lines(self.draft)) if self.draft else {}
        boxes = [
            lines.pop(tool, {}) | {"value": tool, "label": label, "checked": tool in value}
            | {"summary": TOOLS[tool].summary if tool in TOOLS else ""}
            for tool, label in self.choices
        ]  # fmt: skip
        if not self.draft:
            return {"name": name, "boxes": boxes}
        kinds = [
            {"title": title, "about": about, "url": role_url("tool", self.draft, kind=kind)}
            for kind, (title, about) in KINDS_TO_ADD.items()
        ]
        about = "Turns the operations that you choose into HTTP tools."
        kinds.append({"title": "From an OpenAPI document", "about": about, "url": role_url("openapi", self.draft)})
        return {"name": name, "boxes": boxes, "own": lines.values(), "kinds": kinds}

    def lines(self, draft: RoleDraft) -> list[tuple[str, dict[str, Any]]]:
        specs = {key: parsed(tool) for key, tool in draft.tools.items()}
        named = by_name([spec for spec in specs.values() if spec])
        lines = []
        for key, tool in draft.tools.items():
            spec, kind = specs[key], kind_of(tool)
            names = [name for name, (source, _) in named.items() if source is spec]
            line = {
                "title": tool.get("name") or tool["mcp"].get("url") or tool["mcp"].get("server"),
                "kind": kind,
                "kind_title": KINDS_TO_ADD[kind][0],
                "needs_approval": spec and spec.approver(public=False) != "none",
                "url": role_url("tool", draft, tool=key),
                "tries": [(name, role_url("try", draft, tool=name)) for name in names],
            }
            lines.append((key, line))
        return lines


class ToolsField(forms.MultipleChoiceField):
    """The role's own tools stay as they are, and so do the settings of a registered one that stays ticked."""

    def __init__(self, initial: list[Any], **options: Any) -> None:
        self.stored = spelt_out(initial)
        ticked = [tool["name"] for tool in self.stored if kind_of(tool) == "registered"]
        taken = {key_of(tool) for tool in self.stored} - set(ticked)
        choices = {
            name: TOOLS[name].label if name in TOOLS else f"{name} (not available)"
            for name in [*built_in_tools(), *STAFF_TOOLS, *ticked]
            if name not in taken
        }
        super().__init__(initial=ticked, choices=choices, widget=ToolsWidget, **options)

    def clean(self, value: Any) -> list[Any]:
        ticked = super().clean(value)
        kept = [tool for tool in self.stored if kind_of(tool) != "registered" or tool["name"] in ticked]
        return [*kept, *(name for name in ticked if name not in self.initial)]
