import pkgutil
import re

from django.db import models, transaction

from builder import addresses, crypto
from builder.caller import Caller
from builder.errors import Invalid, PlatformError, Problem
from builder.models.credentials import PrivateOrigin
from builder.models.workspaces import Scoped
from builder.services import SERVICES, Access, ServiceInfo
from builder.spec.base import suggestion


def service_choices() -> list[tuple[str, str]]:
    return [(service.name, f"{service.label}: {service.purpose}") for service in SERVICES.values()]


class ToolService(Scoped):
    """A workspace's key or address for a service that a built-in tool uses."""

    name = models.CharField("service", max_length=50, choices=service_choices)
    base_url = models.CharField(
        "address",
        max_length=500,
        blank=True,
        help_text="SearXNG needs one, such as https://search.example.com. Leave it empty for a service's own address.",
    )
    sealed_key = models.TextField(blank=True, editable=False)
    origin = models.CharField(max_length=500, editable=False, help_text="The only origin that gets the key.")

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint(fields=["workspace", "name"], name="one_tool_service")]

    def __str__(self) -> str:
        return self.info.label

    @property
    def info(self) -> ServiceInfo:
        return SERVICES[self.name]

    @property
    def url(self) -> str:
        return self.base_url or self.info.default_url

    def prepare(self, caller: Caller, key: str | None) -> None:
        """Check the fields and take the key; None keeps the stored one. Raises `Invalid`, and saves nothing."""
        self.workspace_id = caller.workspace_id
        if self.name not in SERVICES:
            raise Invalid(Problem(("name",), f'there is no service "{self.name}". {suggestion(self.name, SERVICES)}'))
        if ToolService.objects.within(self.workspace_id).filter(name=self.name).exclude(pk=self.pk).exists():
            raise Invalid(Problem(("name",), f"{self} is already set up"))
        with Invalid.at("base_url"):
            if not self.url:
                raise PlatformError(f"{self} needs an address, such as https://search.example.com.")
            if self.base_url:
                self.base_url = addresses.clean_base_url(self.base_url)
                PrivateOrigin.check_reach(caller, self.base_url)
        with Invalid.at("key"):
            if key is not None:
                if not re.fullmatch(r"[\w.-]{0,500}", key := key.strip(), re.ASCII):
                    raise PlatformError("A key has only letters, digits, dots and dashes. Copy it again.")
                self.sealed_key = crypto.seal(key)
            elif self.sealed_key and self.origin != addresses.origin_of(self.url):
                raise PlatformError("The stored key is bound to the old address. Enter it again for the new one.")
            if self.info.key == ("none" if self.sealed_key else "needed"):
                raise PlatformError(f"{self} takes no key." if self.sealed_key else f"{self} needs a key.")
        self.origin = addresses.origin_of(self.url)

    @transaction.atomic
    def store(self, caller: Caller) -> None:
        if self.base_url:
            PrivateOrigin.note_saved(caller, self.base_url)
        self.save()

    def access(self) -> Access:
        private = PrivateOrigin.allows(self.workspace_id, self.url)
        return Access(self.info.label, self.url, crypto.unseal(self.sealed_key), private)

    def test(self) -> str:
        """Ask the service one question, and say that it works. Raises `PlatformError` with the cause if not."""
        pkgutil.resolve_name(self.info.probe)(self.access())
        return f"{self} works."
