import pkgutil
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path

from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models, transaction

from builder import addresses, crypto
from builder.caller import Caller
from builder.errors import Conflict, Invalid, PlatformError, Problem
from builder.keys import clean_key
from builder.models.workspaces import Scoped, Stageable
from builder.registry import HUB_ID, PROVIDERS, ProviderInfo, Trial
from builder.services import ServiceInfo
from builder.spec.base import suggestion
lazy from builder.models.releases import Canary, Deployment


def provider_choices() -> list[tuple[str, str]]:
    return [(provider.name, provider.label) for provider in PROVIDERS.values()]


def price(help_text: str) -> models.FloatField[float | None, float | None]:
    bounds = [MinValueValidator(0), MaxValueValidator(100_000)]
    return models.FloatField(null=True, blank=True, validators=bounds, help_text=help_text)


def check_local_model(caller: Caller, model: str) -> None:
    if re.fullmatch(HUB_ID, model):
        return
    if not caller.is_operator or not Path(model).is_absolute():
        raise PlatformError(
            "Give an id on Hugging Face, like Qwen/Qwen3-1.7B. An administrator may give a folder's path."
        )
    if not Path(model).is_dir():
        raise PlatformError(f"There is no folder {model}.")


class PrivateOrigin(Scoped):
    """The operator's leave for a workspace to reach one origin, even if its address is private."""

    origin = models.CharField(max_length=500)

    class Meta:
        verbose_name, verbose_name_plural = "private address", "private addresses"
        constraints = [models.UniqueConstraint(fields=["workspace", "origin"], name="one_private_origin")]

    def __str__(self) -> str:
        return self.origin

    @classmethod
    def allows(cls, workspace_id: int, url: str) -> bool:
        return cls.objects.within(workspace_id).filter(origin=addresses.origin_of(url)).exists()

    @classmethod
    def check_reach(cls, caller: Caller, url: str, by: str = "saving this themselves") -> None:
        """Say early what the outbound client would refuse. It looks the host up, so keep it out of transactions."""
        if not caller.is_operator and not cls.allows(caller.workspace_id, url) and addresses.resolves_privately(url):
            raise PlatformError(
                f"{addresses.origin_of(url)} is a private address. An administrator can allow it by {by}."
            )

    @classmethod
    def note_saved(cls, caller: Caller, url: str) -> None:
        """An operator gives leave by saving the address."""
        if caller.is_operator:
            cls.objects.get_or_create(workspace_id=caller.workspace_id, origin=addresses.origin_of(url))


class Keyed(Scoped):
    """An outside service: its address, and a key that is bound to that address."""

    base_url: models.CharField[str, str]
    sealed_key = models.TextField(blank=True, editable=False)
    origin = models.CharField(max_length=500, editable=False, help_text="The only origin that gets the key.")

    class Meta:
        abstract = True

    @property
    def info(self) -> ProviderInfo | ServiceInfo:
        raise NotImplementedError

    def prepare(self, caller: Caller, key: str | None) -> None:
        """Check the fields and take the key; None keeps the stored one. Raises `Invalid`, and saves nothing."""
        raise NotImplementedError

    def test(self) -> Trial:
        """It waits for the service, so keep it out of transactions."""
        raise NotImplementedError

    @property
    def url(self) -> str:
        return self.base_url or self.info.default_url

    def may_be_private(self) -> bool:
        return bool(self.url) and PrivateOrigin.allows(self.workspace_id, self.url)

    def bind(self, caller: Caller, key: str | None, clean: Callable[[str], str]) -> None:
        """The part of `prepare` that checks the address and seals the key for it."""
        if self.base_url:
            with Invalid.at("base_url"):
                self.base_url = addresses.clean_base_url(self.base_url)
                PrivateOrigin.check_reach(caller, self.base_url)
        origin = self.url and addresses.origin_of(self.url)
        with Invalid.at("key"):
            if key is None and self.sealed_key and self.origin != origin:
                raise PlatformError("The stored key is bound to the old address. Enter it again for the new one.")
            self.sealed_key = crypto.seal(clean(crypto.unseal(self.sealed_key) if key is None else key))
        self.origin = origin

    @transaction.atomic
    def store(self, caller: Caller) -> None:
        """Save a prepared row."""
        if self.base_url:
            PrivateOrigin.note_saved(caller, self.base_url)
        self.save()


class Connection(Stageable, Keyed):
    """Where a model is served, and the key for it."""

    name = models.SlugField(max_length=100, help_text="Agents name the connection by this.")
    provider = models.CharField(max_length=50, choices=provider_choices)
    base_url = models.CharField(
        "address",
        max_length=500,
        blank=True,
        help_text="Such as http://localhost:8080/v1. Leave it empty for a provider's own service.",
    )
    model = models.CharField("default model", max_length=200, blank=True, help_text="For agents that name no model.")
    options = models.JSONField(default=dict, blank=True, help_text="The settings that only this provider has.")
    is_default = models.BooleanField("default", default=False, help_text="For agents that name no connection.")
    input_price = price("In US dollars for a million tokens. Empty: the list price, if the model has a known one.")
    output_price = price("Likewise. Give both, or neither.")

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint(fields=["workspace", "name"], name="one_connection_name")]

    def __str__(self) -> str:
        return self.name

    @property
    def info(self) -> ProviderInfo:
        return PROVIDERS[self.provider]

    def prepare(self, caller: Caller, key: str | None) -> None:
        self.workspace_id = caller.workspace_id
        if self.provider not in PROVIDERS:
            cause = f'there is no provider "{self.provider}". {suggestion(self.provider, PROVIDERS)}'
            raise Invalid(Problem(("provider",), cause))
        if Connection.objects.filter(workspace_id=self.workspace_id, name=self.name).exclude(pk=self.pk).exists():
            raise Invalid(Problem(("name",), f'there is already a connection "{self.name}"'))
        if self.pk and (stored := Connection.objects.get(pk=self.pk)).name != self.name:
            stored.check_unused("renamed")
        with Invalid.at("provider"):
            if missing := self.info.missing_extra():
                raise PlatformError(missing)
        with Invalid.at("base_url"):
            self.check_address()
        self.bind(caller, key, partial(clean_key, self.info))
        if self.info.needs_key and not self.sealed_key:
            raise Invalid(Problem(("key",), "This provider needs a key."))
        self.clean_options()
        if (self.input_price is None) != (self.output_price is None):
            raise Invalid(Problem(("output_price",), "Give both prices, or neither."))
        if self.info.in_process:
            with Invalid.at("model"):
                self.clean_local_model(caller)

    def check_address(self) -> None:
        if self.info.in_process and self.base_url:
            raise PlatformError("This provider runs on this server, and takes no address.")
        if self.info.own_server:
            if not self.url:
                raise PlatformError(f"This provider needs an address, such as {self.info.example_url}.")
            self.base_url = self.url  # Even the usual one may be private.

    def clean_options(self) -> None:
        known, given, self.options = {option.name: option for option in self.info.options}, self.options, {}
        for name, value in given.items():
            with Invalid.at("options", name):
                if name not in known:
                    raise PlatformError(f"this provider has no such option. {suggestion(name, known)}".strip())
                if value:
                    self.options[name] = known[name].clean(value)

    def clean_local_model(self, caller: Caller) -> None:
        """The runtime reads a folder only if it is a connection's model, so this is where leave for one is given."""
        self.model = self.model or self.info.suggested_models[0]
        is_kept = Connection.objects.filter(pk=self.pk, provider=self.provider, model=self.model).exists()
        if not is_kept:
            check_local_model(caller, self.model)

    def test(self) -> Trial:
        """Ask the provider for its models, and the default model for a word."""
        fields = {name: getattr(self, name) for name in ("name", "provider", "url", "model", "options")}
        tester = pkgutil.resolve_name(self.info.tester)
        trial: Trial = tester(**fields, key=crypto.unseal(self.sealed_key), private=self.may_be_private())
        return trial

    @transaction.atomic
    def store(self, caller: Caller) -> None:
        """A workspace's first connection becomes its default."""
        defaults = Connection.objects.within(self.workspace_id).filter(is_default=True).exclude(pk=self.pk)
        if self.is_default:
            defaults.update(is_default=False)
        self.is_default = not defaults.exists()
        super().store(caller)

    def check_unused(self, change: str) -> None:
        """Raises `Conflict` if a deployed agent would lose its model."""
        served = (Deployment.objects.all(), Canary.objects.filter(ended_at=None))
        uses = (rows.within(self.workspace_id).values_list("agent__name", "version__connections") for rows in served)
        names = {self.name, ""} if self.is_default and change == "deleted" else {self.name}
        if users := sorted({agent for rows in uses for agent, used in rows if names & set(used)}):
            raise Conflict(f'"{self.name}" cannot be {change} while deployed agents use it: {", ".join(users[:10])}.')

    @transaction.atomic
    def remove(self) -> None:
        self.check_unused("deleted")
        self.delete()
        if self.is_default and (heir := Connection.objects.within(self.workspace_id).order_by("id").first()):
            heir.is_default = True
            heir.save()


class Secret(Scoped):
    """A value that tools use and nobody can read back."""

    name = models.SlugField(max_length=100, help_text="Agents name the secret by this.")
    sealed_value = models.TextField(editable=False)
    updated_at = models.DateTimeField("changed", auto_now=True)

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint(fields=["workspace", "name"], name="one_secret_name")]

    def __str__(self) -> str:
        return self.name

    def prepare(self, caller: Caller, value: str | None) -> None:
        """Check the name and take the value; None keeps the stored one. Raises `Invalid`, and saves nothing."""
        self.workspace_id = caller.workspace_id
        if Secret.objects.within(self.workspace_id).filter(name=self.name).exclude(pk=self.pk).exists():
            raise Invalid(Problem(("name",), f'there is already a secret "{self.name}"'))
        if value is not None:
            self.sealed_value = crypto.seal(value.strip())
        if not self.sealed_value:
            raise Invalid(Problem(("value",), "must not be empty"))

    @classmethod
    def add_new(cls, workspace_id: int, sealed: dict[str, str]) -> None:
        """Store sealed values by name. Raises `Conflict` rather than overwrite another value."""
        for name, value in sealed.items():
            row, _ = cls.objects.get_or_create(workspace_id=workspace_id, name=name, defaults={"sealed_value": value})
            if crypto.unseal(row.sealed_value) != crypto.unseal(value):
                raise Conflict(f'The secret "{name}" was set in the meantime. Apply the file again.')
