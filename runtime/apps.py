from django.apps import AppConfig

from builder import registry
from runtime.providers.catalogue import PROVIDERS
from runtime.tools.catalogue import TOOLS


class RuntimeConfig(AppConfig):
    name = "runtime"

    def ready(self) -> None:
        registry.PROVIDERS.update({provider.name: provider for provider in PROVIDERS})
        registry.TOOLS.update({tool.name: tool for tool in TOOLS})
