from datetime import timedelta
from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from django.utils.formats import date_format
from unfold.widgets import UnfoldAdminRadioSelectWidget, UnfoldAdminSelectWidget

from builder.accounts import keys
from builder.accounts.members import MEANINGS
from builder.admin import display
from builder.admin.base import ScopedAdmin
from builder.admin.current import caller_of
from builder.admin.forms.base import ScopedForm
from builder.admin.site import site
from builder.caller import OWNERS_ONLY
from builder.errors import PlatformError
from builder.models import ApiKey

LIFETIMES = [("never", "Never"), ("7", "In 7 days"), ("30", "In 30 days"), ("90", "In 90 days"), ("365", "In a year")]


def day_of(key: ApiKey) -> str:
    return date_format(key.expires_at, "j M Y") if key.expires_at else "Never"


class ApiKeyForm(ScopedForm):
    role = forms.ChoiceField(
        choices=[(role, f"{role.title()}: {meaning}") for role, meaning in MEANINGS.items()],
        widget=UnfoldAdminRadioSelectWidget,
    )
    lifetime = forms.ChoiceField(label="Expires", choices=LIFETIMES, required=False, widget=UnfoldAdminSelectWidget)

    class Meta:
        model = ApiKey
        fields = ["name", "role", "agent", "requests_per_minute"]

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if not self.instance.pk:
            self.initial["role"] = "chat"
            return
        for fixed in ("role", "agent"):
            self.fields.pop(fixed, None)
        if self.instance.expires_at:
            self.fields["lifetime"].widget.choices = [("", day_of(self.instance)), *LIFETIMES]

    def _post_clean(self) -> None:
        super()._post_clean()  # type: ignore[misc]
        if days := self.cleaned_data.get("lifetime"):
            self.instance.expires_at = None if days == "never" else timezone.now() + timedelta(days=int(days))
        try:
            keys.prepare(caller_of(self.request), self.instance)
        except PlatformError as error:
            self.blame(error)


@admin.register(ApiKey, site=site)
class ApiKeyAdmin(ScopedAdmin):
    needs = OWNERS_ONLY
    about = "An API key lets a program talk to your agents, or work on them. Delete a key to revoke it at once."
    when_empty = "Add one to call an agent from your own software."
    when_deleted = "Programs that use it stop working at once."
    form = ApiKeyForm
    autocomplete_fields = ["agent"]
    list_display = ["key", "prefix", "scope", "expires", "last_used", "made"]
    search_fields = ["name", "prefix"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[ApiKey]:
        return super().get_queryset(request).select_related("agent", "created_by")

    def get_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        scope = self.get_readonly_fields(request, obj) or ["role", "agent"]
        return ["name", *scope, "lifetime", "requests_per_minute"]

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        return ["prefix", "scope", "last_used", "made"] if obj else []

    def key(self, key: ApiKey) -> str:
        return key.name or "Unnamed key"

    @admin.display(description="Role")
    def scope(self, key: ApiKey) -> str:
        return f"Only chat with {key.agent}" if key.agent else key.get_role_display()

    @admin.display(ordering="expires_at")
    def expires(self, key: ApiKey) -> str:
        return display.badge("Expired", "danger") if key.has_expired else day_of(key)

    @admin.display(ordering="last_used_at")
    def last_used(self, key: ApiKey) -> str:
        return display.ago(key.last_used_at) if key.last_used_at else "Never"

    @admin.display(ordering="created_at")
    def made(self, key: ApiKey) -> str:
        return date_format(key.created_at, "j M Y") + (f" by {key.created_by}" if key.created_by else "")

    def page_context(self, request: HttpRequest, row: Any) -> dict[str, Any]:
        return {"show_save_and_continue": False}

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        if change:
            obj.save(update_fields=keys.EDITABLE)
        else:
            vars(request)["issued_key"] = obj.issue()

    def response_add(self, request: HttpRequest, obj: ApiKey, post_url_continue: Any = None) -> HttpResponse:
        """The answer to the POST is the one place for the key: a redirect would have to store it somewhere."""
        return self.page(request, "admin/builder/apikey/issued.html", obj, key=vars(request)["issued_key"])
