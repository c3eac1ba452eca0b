"""Importing HTTP tools: first the document, then which of its operations."""

from typing import Any

from django import forms
from django.contrib import messages
from django.core import signing
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.html import format_html
from unfold.widgets import UnfoldAdminFileFieldWidget, UnfoldAdminTextInputWidget

from builder import limits
from builder.admin import roles
from builder.admin.current import caller_of
from builder.admin.forms.base import as_sentence
from builder.admin.forms.fields import SelectField
from builder.admin.forms.options import OPTIONS
from builder.admin.forms.widgets import Textarea
from builder.caller import BUILDERS_ONLY
from builder.errors import Invalid, PlatformError
from builder.importers.openapi import document, operations
from builder.roles import RoleDraft

TITLE = "Add tools from an OpenAPI document"


class DocumentForm(forms.Form):
    file = forms.FileField(
        label="Upload it", required=False, widget=UnfoldAdminFileFieldWidget({"accept": ".json,.yaml,.yml"})
    )
    text = forms.CharField(label="Or paste it", required=False, strip=False, widget=Textarea({"rows": 10}))

    def clean(self) -> None:
        file, pasted = self.cleaned_data.get("file"), self.cleaned_data.get("text", "")
        if self.errors:
            return
        if bool(file) == bool(pasted.strip()):
            raise forms.ValidationError({"file": "Either choose a file or paste the text."})
        try:
            self.document = document.read(file.read(limits.AGENT_FILE_BYTES + 1) if file else pasted.encode())
        except PlatformError as error:
            self.add_error("file" if file else "text", error.message)


class ChoiceForm(forms.Form):
    address = forms.CharField(
        label="Address of the API",
        required=False,
        widget=UnfoldAdminTextInputWidget,
        help_text="The operations' paths are added to it, and its secrets are sent there.",
    )

    def __init__(self, data: Any, source: document.Document, draft: RoleDraft) -> None:
        super().__init__(data)
        self.source, self.draft, self.operations = source, draft, operations.operations_of(source)
        self.initial["address"] = source.address() if "://" in source.address() else ""
        signing_in = (each.scheme for operation in self.operations.values() for each in operation.credentials)
        self.schemes = {f"secret_{at}": scheme for at, scheme in enumerate(dict.fromkeys(signing_in))}
        secrets = {None: "A new one, which I add next"} | OPTIONS["secrets"](draft.task.workspace_id)
        for name, scheme in self.schemes.items():
            self.fields[name] = SelectField(secrets, {}, label=f"Secret for “{scheme}”", required=False)
        self.chosen: list[str] = data.getlist("operations") if data else []

    def clean(self) -> None:
        address = self.cleaned_data.get("address", "") if "address" in self.changed_data else ""
        secrets = {scheme: self.cleaned_data.get(name) or "" for name, scheme in self.schemes.items()}
        try:
            self.tools = operations.tools_of(self.operations, self.chosen, address, secrets)
        except Invalid as error:
            path, cause = error.problems[0]
            self.add_error("address" if path == ("address",) else None, as_sentence(cause))


@roles.role_page("openapi", BUILDERS_ONLY)
def import_tools(request: HttpRequest, draft: RoleDraft) -> HttpResponse:
    if packed := request.POST.get("document"):
        form = ChoiceForm(request.POST, unpacked(packed), draft)
        if form.is_valid() and adds(request, form):
            return redirect(roles.home_of(draft))
    else:
        first = DocumentForm(request.POST, request.FILES) if request.method == "POST" else DocumentForm()
        if not first.is_valid():
            lead = "OpenAPI 3.0 or 3.1, or Swagger 2.0, as JSON or YAML. You choose its operations next."
            return roles.render(
                request, draft, "admin/form_page.html", title=TITLE, form=first, lead=lead, submit="Read it"
            )
        form = ChoiceForm(None, first.document, draft)
        packed = signing.dumps(first.document.data, salt=__name__, compress=True)
    context = {"title": TITLE, "form": form, "packed": packed, "taken": draft.tools}
    return roles.render(request, draft, "admin/builder/openapi.html", **context)


def unpacked(packed: str) -> document.Document:
    try:
        return document.Document(signing.loads(packed, salt=__name__))
    except signing.BadSignature:
        raise PlatformError("The document did not arrive whole. Go back and give it again.") from None


def adds(request: HttpRequest, form: ChoiceForm) -> bool:
    try:
        form.draft.add_tools(caller_of(request), form.tools)
    except PlatformError as error:
        form.add_error(None, error.message)
        return False
    roles.report(request, form.draft, f"Added: {', '.join(tool.name for tool in form.tools)}.")
    for name in form.draft.missing_secrets(form.tools):
        link = reverse("admin:builder_secret_add", query={"name": name})
        messages.warning(
            request, format_html('They need a secret. <a class="ap-link" href="{}">Add “{}”</a>', link, name)
        )
    return True
