from typing import Any

from django.contrib import admin
from django.http import HttpRequest

from builder.admin.keyed import KeyedAdmin, KeyedForm, write_only
from builder.admin.site import site
from builder.models import ToolService


class ToolServiceForm(KeyedForm):
    key = write_only("The API key from the service, if it needs one.")

    class Meta:
        model = ToolService
        fields = ["name", "base_url"]


@admin.register(ToolService, site=site)
class ToolServiceAdmin(KeyedAdmin):
    about = (
        "Keys and addresses for the web search and weather tools. Without any, search covers only Wikipedia and news "
        "headlines, and the weather comes from Open-Meteo, which is free for non-commercial use only."
    )
    when_empty = "Add Brave Search, Tavily or SearXNG so that your agents can search the whole web."
    when_deleted = "The stored key is deleted too. The tool goes back to a service that needs none."
    when_tested = "A test sends the service one question, which counts towards your quota."
    form = ToolServiceForm
    list_display = ["name", "address"]

    def get_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        return ["name", *self.key_fields(obj)]

    def address(self, service: ToolService) -> str:
        return service.base_url or "The service's own"
