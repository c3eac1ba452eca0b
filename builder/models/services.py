import pkgutil
import re

from django.db import models

from builder import crypto
from builder.caller import Caller
from builder.errors import Invalid, PlatformError, Problem
from builder.models.credentials import Keyed
from builder.registry import Trial
from builder.services import SERVICES, Access, ServiceInfo
from builder.spec.base import suggestion


def service_choices() -> list[tuple[str, str]]:
    return [(service.name, f"{service.label}: {service.purpose}") for service in SERVICES.values()]


class ToolService(Keyed):
    """A workspace's key or address for a service that a built-in tool uses."""

    name = models.CharField("service", max_length=50, choices=service_choices)
    base_url = models.CharField(
        "address",
        max_length=500,
        blank=True,
        help_text="SearXNG needs one, such as https://search.example.com. Leave it empty for a service's own address.",
    )

    class Meta:
        verbose_name, verbose_name_plural = "search or weather service", "search and weather services"
        ordering = ["name"]
        constraints = [models.UniqueConstraint(fields=["workspace", "name"], name="one_tool_service")]

    def __str__(self) -> str:
        return self.info.label

    @property
    def info(self) -> ServiceInfo:
        return SERVICES[self.name]

    def prepare(self, caller: Caller, key: str | None) -> None:
        self.workspace_id = caller.workspace_id
        if self.name not in SERVICES:
            raise Invalid(Problem(("name",), f'there is no service "{self.name}". {suggestion(self.name, SERVICES)}'))
        if ToolService.objects.within(self.workspace_id).filter(name=self.name).exclude(pk=self.pk).exists():
            raise Invalid(Problem(("name",), f"{self} is already set up"))
        if not self.url:
            raise Invalid(Problem(("base_url",), f"{self} needs an address, such as https://search.example.com."))
        self.bind(caller, key, self.clean_key)

    def clean_key(self, key: str) -> str:
        if not re.fullmatch(r"[\w.-]{0,500}", key := key.strip(), re.ASCII):
            raise PlatformError("A key has only letters, digits, dots and dashes. Copy it again.")
        if self.info.key == ("none" if key else "needed"):
            raise PlatformError(f"{self} takes no key." if key else f"{self} needs a key.")
        return key

    def access(self) -> Access:
        return Access(self.info.label, self.url, crypto.unseal(self.sealed_key), self.may_be_private())

    def test(self) -> Trial:
        """Ask the service one question."""
        try:
            pkgutil.resolve_name(self.info.probe)(self.access())
        except PlatformError as error:
            return Trial(False, error.message)
        return Trial(True, f"{self} works.")
