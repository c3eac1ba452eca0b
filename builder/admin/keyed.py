"""Forms that take a secret, and the page that connections and tool services share."""

from typing import Any

from django import forms
from django.contrib import admin, messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from unfold.widgets import UnfoldAdminPasswordWidget, UnfoldBooleanSwitchWidget

from builder.admin import display
from builder.admin.base import ScopedAdmin
from builder.admin.current import caller_of
from builder.admin.forms.base import PreparingForm
from builder.models.credentials import Keyed
from builder.registry import Trial

MODELS_NAMED = 30


def write_only(help_text: str) -> forms.CharField:
    widget = UnfoldAdminPasswordWidget({"autocomplete": "new-password"})
    return forms.CharField(required=False, widget=widget, help_text=f"{help_text} It is encrypted and never shown.")


class SealingForm(PreparingForm):
    """For a row whose `prepare` takes a secret."""

    SECRET: str

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if getattr(self.instance, f"sealed_{self.SECRET}"):
            self.fields[self.SECRET].widget.attrs["placeholder"] = "Stored. Leave this empty to keep it."

    def secret(self) -> str | None:
        """None keeps the stored one."""
        return self.cleaned_data[self.SECRET] or None

    def prepare(self) -> None:
        self.instance.prepare(caller_of(self.request), self.secret())

    def full_clean(self) -> None:
        super().full_clean()
        if self.errors and self.data.get(self.SECRET):
            self.fields[self.SECRET].widget.attrs["placeholder"] = "Not saved yet. Enter it again."


class KeyedForm(SealingForm):
    SECRET = "key"
    remove_key = forms.BooleanField(
        required=False,
        label="Remove the stored key",
        help_text="For an address that needs none.",
        widget=UnfoldBooleanSwitchWidget,
    )

    def secret(self) -> str | None:
        return super().secret() or ("" if self.cleaned_data["remove_key"] else None)


class WithoutTransaction(admin.ModelAdmin[Any]):
    def changeform_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        """Checking an address waits for DNS, and SQLite's one write lock must not be held meanwhile."""
        return self._changeform_view(request, *args, **kwargs)  # type: ignore[attr-defined]


class KeyedAdmin(ScopedAdmin, WithoutTransaction):
    when_tested = ""
    """What a test does, beside its button."""

    change_form_template = "admin/builder/keyed_form.html"

    def key_fields(self, row: Keyed | None) -> list[str]:
        return ["base_url", "key", "remove_key"] if row and row.sealed_key else ["base_url", "key"]

    def page_context(self, request: HttpRequest, row: Any) -> dict[str, Any]:
        return {"when_tested": self.when_tested}

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        obj.store(caller_of(request))

    def response_add(self, request: HttpRequest, obj: Any, post_url_continue: Any = None) -> Any:
        return self.test(request, obj) if "_test" in request.POST else super().response_add(request, obj)

    def response_change(self, request: HttpRequest, obj: Any) -> Any:
        return self.test(request, obj) if "_test" in request.POST else super().response_change(request, obj)

    def test(self, request: HttpRequest, row: Keyed) -> HttpResponse:
        report_test(request, row.test())
        return redirect(display.url_of(row))


def report_test(request: HttpRequest, trial: Trial) -> None:
    works, message, models = trial
    if works:
        messages.success(request, f"Saved. {message}")
    else:
        messages.error(request, f"Saved, but the test failed. {message}")
    if models:
        more = f", and {len(models) - MODELS_NAMED:,} more" if len(models) > MODELS_NAMED else ""
        messages.info(request, f"Its models: {', '.join(name[:100] for name in models[:MODELS_NAMED])}{more}.")
