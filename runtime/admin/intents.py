from typing import Any

from django.contrib import admin
from django.db.models import Exists, OuterRef
from django.http import HttpRequest

from builder import links
from builder.admin.base import ScopedAdmin
from builder.admin.forms.base import ScopedForm
from builder.admin.site import site
from builder.errors import Invalid
from builder.models import Deployment
from runtime.models import Intent


class IntentForm(ScopedForm):
    class Meta:
        model = Intent
        fields = ["name", "agent", "environment"]
        help_texts = {"agent": "If you change it, each user's next message begins a new conversation."}

    def clean(self) -> None:
        if not self.errors:
            try:
                Intent(pk=self.instance.pk, workspace=self.instance.workspace, **self.cleaned_data).check_route()
            except Invalid as error:
                self.blame(error)


@admin.register(Intent, site=site)
class IntentAdmin(ScopedAdmin):
    about = (
        "An intent is a name that your software sends messages to, such as order-status. "
        "You choose here which agent answers, and can change that without touching the software."
    )
    when_empty = "Add one if you want such a name. An agent's own slug works without."
    when_deleted = "Messages to it are refused, unless an agent has that slug. Its conversations are kept."
    form = IntentForm
    autocomplete_fields = ["agent"]
    list_display = ["name", "agent_link", "place"]
    search_fields = ["name", "agent__name"]

    def get_queryset(self, request: HttpRequest) -> Any:
        live = Deployment.objects.filter(agent=OuterRef("agent"), environment=OuterRef("environment"))
        return super().get_queryset(request).select_related("agent").annotate(is_live=Exists(live))

    def get_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        return ["name", "agent", "environment", *self.get_readonly_fields(request, obj)]

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        return ["address"] if obj else []

    @admin.display(description="Environment", ordering="environment")
    def place(self, intent: Any) -> str:
        return f"{intent.get_environment_display()}{'' if intent.is_live else ' (not deployed)'}"

    @admin.display(description="Send messages to")
    def address(self, intent: Intent) -> str:
        return links.absolute(f"/api/v1/managed/{intent.name}/USER/")
