from typing import Any

from django.contrib import admin, messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from builder.admin import display
from builder.admin.base import ScopedAdmin
from builder.admin.credentials import SealingForm, WithoutTransaction, write_only
from builder.admin.current import caller_of
from builder.admin.site import site
from builder.errors import PlatformError
from builder.models import ToolService


class ToolServiceForm(SealingForm):
    SECRET = "key"
    key = write_only("The API key from the service, if it needs one.")

    class Meta:
        model = ToolService
        fields = ["name", "base_url"]


@admin.register(ToolService, site=site)
class ToolServiceAdmin(ScopedAdmin, WithoutTransaction):
    about = (
        "Keys and addresses for the web search and weather tools. Without any, search covers only Wikipedia and news "
        "headlines, and the weather comes from Open-Meteo, which is free for non-commercial use only."
    )
    when_empty = "Add Brave Search, Tavily or SearXNG so that your agents can search the whole web."
    when_deleted = "The stored key is deleted too. The tool goes back to a service that needs none."
    form = ToolServiceForm
    fields = ["name", "base_url", "key"]
    list_display = ["name", "address"]

    def address(self, service: ToolService) -> str:
        return service.base_url or "The service's own"

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        obj.store(caller_of(request))

    def response_add(self, request: HttpRequest, obj: ToolService, post_url_continue: Any = None) -> Any:
        return self.tested(request, obj) if "_test" in request.POST else super().response_add(request, obj)

    def response_change(self, request: HttpRequest, obj: ToolService) -> Any:
        return self.tested(request, obj) if "_test" in request.POST else super().response_change(request, obj)

    def tested(self, request: HttpRequest, service: ToolService) -> HttpResponse:
        try:
            messages.success(request, f"Saved. {service.test()}")
        except PlatformError as error:
            messages.error(request, f"Saved, but the test failed. {error.message}")
        return redirect(display.url_of(service))
