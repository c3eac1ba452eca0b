"""Connections, secrets and API keys. What is secret goes in through these pages and never comes out."""

from collections.abc import Sequence
from typing import Any

from django import forms
from django.contrib import admin
from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpRequest
from unfold.widgets import UnfoldAdminTextInputWidget

from builder.admin import display
from builder.admin.base import RecordAdmin, ScopedAdmin, uses_of
from builder.admin.current import user_of
from builder.admin.keyed import KeyedAdmin, KeyedForm, SealingForm, write_only
from builder.admin.site import site
from builder.errors import PlatformError
from builder.models import Connection, PrivateOrigin, Secret
from builder.registry import PROVIDERS, Option


def provider_options() -> dict[str, tuple[str, Option]]:
    """Each provider's own settings, with the provider's name, by the name of their form field.

    The theme's script uses that name as a variable.
    """
    options = ((info.name, option) for info in PROVIDERS.values() for option in info.options)
    return {f"{provider}_{option.name}".replace("-", "_"): (provider, option) for provider, option in options}


class ConnectionForm(KeyedForm):
    key = write_only("The API key from your provider, if it needs one. For Vertex AI, a service account's JSON.")

    class Meta:
        model = Connection
        fields = ["name", "provider", "base_url", "model", "is_default", "input_price", "output_price"]

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        for name, (_, option) in provider_options().items():
            self.initial[name] = self.instance.options.get(option.name)
            self.fields[name] = forms.CharField(
                required=False,
                label=option.label,
                help_text=f"Give {option.meaning}.",
                widget=UnfoldAdminTextInputWidget({"placeholder": option.default}),
            )

    def secret(self) -> str | None:
        return "" if self.instance.info.in_process else super().secret()

    def clean(self) -> None:
        if (info := PROVIDERS.get(self.cleaned_data.get("provider", ""))) and info.in_process:
            self.cleaned_data["base_url"] = ""  # The page hides it, and the key too.
        self.instance.options = {}
        for name, (provider, option) in provider_options().items():
            if provider == self.cleaned_data.get("provider") and (value := self.cleaned_data.get(name)):
                try:
                    self.instance.options[option.name] = option.clean(value)
                except PlatformError as error:
                    self.add_error(name, error.message)


@admin.register(Connection, site=site)
class ConnectionAdmin(KeyedAdmin):
    about = "A connection says where a language model is served, and holds the key for it. Changes apply at once."
    when_empty = "Add one so that your agents can use a model."
    when_deleted = "The stored key is deleted too."
    when_tested = "A test lists the provider's models, and asks the default model for one word."
    form = ConnectionForm
    list_display = ["name", "provider", "address", "model", "default"]
    search_fields = ["name", "model"]

    def get_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        rest = ["model", "is_default", ("input_price", "output_price")]
        return ["name", "provider", *self.key_fields(obj), *provider_options(), *rest]

    @property
    def conditional_fields(self) -> dict[str, str]:
        shown = {name: f"provider == '{provider}'" for name, (provider, _) in provider_options().items()}
        remote = " && ".join(f"provider != '{info.name}'" for info in PROVIDERS.values() if info.in_process)
        return shown | {"base_url": remote, "key": remote}

    def address(self, connection: Connection) -> str:
        return connection.base_url or ("This server" if connection.info.in_process else "The provider's own")

    def default(self, connection: Connection) -> str:
        return display.badge("Default", "production") if connection.is_default else ""

    def obstacles(self, request: HttpRequest, rows: Sequence[Connection]) -> list[str]:
        return uses_of(rows)

    def delete_model(self, request: HttpRequest, obj: Connection) -> None:
        obj.remove()

    @transaction.atomic
    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[Connection]) -> None:
        for connection in queryset.order_by("is_default"):  # The default goes last, so its heir is one that stays.
            connection.remove()


class SecretForm(SealingForm):
    SECRET = "value"
    value = write_only("A password or a token.")

    class Meta:
        model = Secret
        fields = ["name"]


@admin.register(Secret, site=site)
class SecretAdmin(ScopedAdmin):
    about = "Passwords and tokens for tools. You can replace a secret, but nobody can read it."
    when_empty = "Add one when a tool needs a password or a token."
    form = SecretForm
    fields = ["name", "value"]
    list_display = ["name", "changed"]
    search_fields = ["name"]

    @admin.display(ordering="updated_at")
    def changed(self, secret: Secret) -> str:
        return display.ago(secret.updated_at)


@admin.register(PrivateOrigin, site=site)
class PrivateOriginAdmin(RecordAdmin):
    about = "Addresses that this workspace may reach even if they are inside your network. Delete one to revoke that."
    when_empty = "An address is allowed when an administrator saves a connection, tool, notice or web page with it."
    when_deleted = "If the address is private, requests to it fail until an administrator saves it again."
    list_display = ["origin", "allowed"]
    list_display_links = None
    ordering = ["origin"]

    def allows(self, request: HttpRequest, method: str) -> bool:
        return user_of(request).is_superuser

    def get_form(self, request: HttpRequest, obj: Any = None, change: bool = False, **kwargs: Any) -> Any:
        return forms.modelform_factory(PrivateOrigin, fields=["origin"])

    def allowed(self, origin: PrivateOrigin) -> str:
        return display.ago(origin.created_at)
