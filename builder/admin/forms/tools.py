from django.http import HttpRequest
from django.urls import reverse
from django.utils.html import format_html

from builder.admin.current import caller_of
from builder.admin.display import role_url
from builder.admin.forms import layout
from builder.admin.forms.fields import SelectField
from builder.admin.forms.options import OPTIONS
from builder.admin.forms.roles import PartForm
from builder.admin.forms.sections import Section
from builder.admin.forms.whitelist import kind_of
from builder.roles import RoleDraft
from builder.spec.tools import Tool


class ToolForm(PartForm):
    def __init__(self, request: HttpRequest, draft: RoleDraft, key: str, kind: str) -> None:
        """Edits the tool that has `key`, or else adds one of that kind."""
        super().__init__(request, draft)
        stored = draft.tool(key) if key else {}
        self.key, self.kind = key, kind_of(stored) if key else kind
        self.fieldsets = layout.tool(self.kind)
        self.section = Section(self, Tool, stored, layout.names_in(self.fieldsets), opened=self.kind)
        if self.kind == "registered":
            free = {
                name: label for name, label in OPTIONS["tools"](0).items() if name == key or name not in draft.tools
            }
            self.fields["name"] = SelectField({None: "Choose…"} | free, {}, label="Tool", initial=key)
        elif self.kind == "mcp":
            self.fields["mcp_tools"].widget.attrs["data-server-tools"] = role_url("server_tools", draft)
        else:
            self.fields["name"].required = True
        for name in self.fields.keys() & {"http_headers", "mcp_headers", "webhook_secret"}:
            text = "Keep keys and passwords in secrets. "
            text += '<a class="ap-link ap-editing" href="{}" target="_blank">Add a secret</a>'
            self.fields[name].help_text = format_html(text, reverse("admin:builder_secret_add"))

    def clean_name(self) -> str:
        """People write "Refund an order", and models take no spaces."""
        return "_".join(self.cleaned_data["name"].split())

    def clean(self) -> None:
        self.tool = self.section.parse()

    def store(self) -> None:
        assert self.tool
        if self.key:
            self.draft.change_tool(caller_of(self.request), self.key, self.tool)
        else:
            self.draft.add_tools(caller_of(self.request), [self.tool])
