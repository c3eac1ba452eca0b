import importlib
import os
import sys
import traceback
from importlib import metadata
from pathlib import Path

from django.apps import AppConfig
from django.core.exceptions import ImproperlyConfigured
from django.db.models.signals import post_migrate

from builder import registry
from builder.errors import PlatformError
from runtime.providers.catalogue import PROVIDERS
from runtime.tools import local_servers
from runtime.tools.catalogue import TOOLS


class RuntimeConfig(AppConfig):
    name = "runtime"

    def ready(self) -> None:
        from runtime.checks import missing_parts
        from runtime.console import fulltext

        post_migrate.connect(fulltext.create, sender=self)
        registry.CHECKS.append(missing_parts)
        registry.PATHS["tester"] = "runtime.evaluation.runner:run"
        registry.PROVIDERS.update({provider.name: provider for provider in PROVIDERS})
        registry.TOOLS.update({tool.name: tool for tool in TOOLS})
        load_plugins()
        try:
            local_servers.configured()
        except PlatformError as error:
            raise ImproperlyConfigured(error.message) from None


def load_plugins() -> None:
    """Importing a plugin registers its tools and flows."""
    names = [name.strip() for name in os.environ.get("AGENTPLATFORM_PLUGINS", "").split(",") if name.strip()]
    if names:
        sys.path.append(str(Path.cwd()))  # As `python -m` would, but last, so that it shadows nothing.
    for name in [*(entry.module for entry in metadata.entry_points(group="agentplatform.plugins")), *names]:
        try:
            importlib.import_module(name)
        except Exception as error:
            place = traceback.extract_tb(error.__traceback__)[-1]
            where = f" ({place.filename}, line {place.lineno})" if not place.filename.startswith("<") else ""
            raise ImproperlyConfigured(f'The plugin "{name}" cannot be loaded: {error!r}{where}') from error
