"""The fields that a task and a member have in common, and the forms that edit one part of a task."""

from collections.abc import Collection
from typing import Any

from django import forms
from django.http import HttpRequest

from builder.admin import diagram
from builder.admin.forms import layout
from builder.admin.forms.base import ScopedForm, as_sentence
from builder.admin.forms.options import Options
from builder.admin.forms.schemas import Path
from builder.admin.forms.sections import Section
from builder.admin.forms.whitelist import ToolsWidget, tool_names
from builder.admin.forms.widgets import Panel
from builder.errors import Invalid, PlatformError
from builder.models import LangChainTask
from builder.roles import RoleDraft
from builder.spec.role import Role
from builder.spec.team import MAIN, Member


def role_options(draft: RoleDraft, *, is_new: bool = False) -> Options:
    """What a role's settings can name. `draft` is its task's if the role is a new member."""
    members = draft.members
    titles = {name: each.get("title") or name for name, each in members.items()}
    internal = {name: titles[name] for name, each in members.items() if each.get("visibility") == "internal"}
    pipelines = draft.task.config.get("pipelines", [])
    targets = titles | {each["name"]: f"The pipeline {each['name']}" for each in pipelines}
    handoffs = {"*": "Everyone in the team", MAIN: "The agent itself"} | targets
    handoffs.pop("" if is_new else draft.member or MAIN, None)
    return Options(
        draft.task.workspace_id,
        role_tools={name: name for name in ([] if is_new else tool_names(draft))},
        internal_members=internal,
        handoffs=handoffs,
        starters={"": "The agent itself"} | {name: title for name, title in targets.items() if name not in internal},
    )


def role_section[R: Role](form: ScopedForm, kind: type[R], draft: RoleDraft, names: Collection[str]) -> Section[R]:
    """For a role that is saved, whose tools and members have pages to link to."""
    data = draft.data if draft.member else draft.task.data
    section = Section(form, kind, data, names, role_options(draft))
    tools: ToolsWidget = form.fields["tools"].widget
    tools.draft = draft
    if not draft.task.config.get("enable_tools", True):
        form.fields["tools"].help_text = "Tools are switched off: see “Enable tools” on the LangChain task's page."
    if layout.DIAGRAM in names:
        panel = Panel("admin/widgets/team.html", diagram.of(draft))
        form.fields[layout.DIAGRAM] = forms.Field(label="Who does what", required=False, widget=panel)
    return section


class PartForm(ScopedForm):
    """Edits one tool or one member of a task."""

    fieldsets: list[Any]

    class Meta:
        model = LangChainTask
        fields: list[str] = []

    def __init__(self, request: HttpRequest, draft: RoleDraft) -> None:
        self.request, self.draft = request, draft
        super().__init__(request.POST if request.method == "POST" else None, instance=draft.task)

    def _post_clean(self) -> None:
        """Only the spec validates."""

    def store(self) -> None:
        raise NotImplementedError

    def saves(self) -> bool:
        """Whether the part is valid, and fitted into its task. If not, the form has the errors."""
        try:
            if self.is_valid():
                self.store()
        except Invalid as error:
            for path, cause in error.problems[: error.SHOWN]:
                self.add_error(None, as_sentence(f"{self.whose(path)} {cause}"))
        except PlatformError as error:
            self.blame(error)
        return self.is_valid()

    def whose(self, path: Path) -> str:
        at, names = path[1] if path[:1] == ("team",) else None, list(self.draft.members)
        return f'The member "{names[at]}"' if isinstance(at, int) and at < len(names) else "The agent"


class MemberForm(PartForm):
    def __init__(self, request: HttpRequest, draft: RoleDraft) -> None:
        super().__init__(request, draft)
        self.fieldsets = layout.member()
        names = layout.names_in(self.fieldsets)
        if draft.member:
            self.section = role_section(self, Member, draft, names)
        else:
            self.section = Section(self, Member, {}, names, role_options(draft, is_new=True))
        connection: Any = self.fields["model_connection"]
        connection.choices = [(name, label if name else "The agent's") for name, label in connection.choices]
        self.fields["model_connection"].help_text = ""
        self.fields["model_name"].help_text = "Empty: the agent's model, or that of the connection chosen here."

    def clean(self) -> None:
        self.member = self.section.parse()

    def store(self) -> None:
        assert self.member
        self.draft.put_member(self.member)
