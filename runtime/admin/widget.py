"""An agent's widget page: the tag to copy, how the chat looks, and every text in it."""

from typing import Any
from urllib.parse import urlsplit

from django.conf import settings
from django.contrib import messages
from django.contrib.admin.helpers import AdminForm
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.html import escape
from unfold.widgets import UnfoldAdminTextInputWidget

from builder import audit, drafts, links
from builder.admin import deploying, display
from builder.admin.current import caller_of
from builder.admin.forms import layout
from builder.admin.forms.agents import ProfileForm
from builder.admin.forms.base import as_sentence
from builder.admin.forms.fields import TextField
from builder.admin.forms.sections import Section, settings_of
from builder.admin.site import site
from builder.caller import BUILDERS_ONLY
from builder.errors import Invalid
from builder.models import Agent, Environment
from builder.spec.agent import Profile
from builder.spec.widget import WORDS, Widget

TEXTS = [f"word_{key}" for key in WORDS]
FIELDSETS = [
    layout.fieldset("Where", ["origins", "access", "identity_secret"]),
    layout.fieldset("Look", [("title", "color"), "logo", "starters", "privacy_notice"]),
    layout.fieldset("Translate or replace the texts", ["language", "tool_names", *TEXTS], "collapse"),
]


class WidgetForm(ProfileForm):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        stored = self.instance.config.get("widget", {})
        self.section = Section(self, Widget, stored, set(settings_of(Widget)) - {"words"})
        self.access = Section(self, Profile, self.instance.profile.dump(), ["access"])
        for name, (key, usual) in zip(TEXTS, WORDS.items(), strict=True):
            box, own = UnfoldAdminTextInputWidget({"dir": "auto"}), stored.get("words", {}).get(key)
            self.fields[name] = TextField(label=usual, help_text=escape(key), initial=own, widget=box, required=False)

    def clean(self) -> None:
        words = self.section.data["words"] = {}
        for name, key in zip(TEXTS, WORDS, strict=True):
            try:
                words |= Widget.parse({"words": {key: self.cleaned_data.get(name)}}).words
            except Invalid as error:
                self.add_error(name, as_sentence(error.problems[0].cause))
        if (widget := self.section.parse()) and (profile := self.access.parse()):
            self.take(profile.model_copy(update={"widget": widget}))


def obstacle(agent: Agent) -> str:
    """Why sites cannot show the widget yet, if there is a reason."""
    draft = agent.profile
    live = agent.deployments.filter(environment=Environment.PRODUCTION).first()
    if not draft.widget.origins:
        return "No site may show the widget yet. Add yours under “Allowed sites”."
    if draft.access != "public" and not draft.widget.identity_secret:
        return "The agent is private. Set “Access” to public, or choose an identity secret for your signed-in users."
    if not live or ((spec := live.version.spec).widget, spec.access) != (draft.widget, draft.access):
        return "These settings are not live yet. Deploy the agent to production."
    return ""


def has_other_changes(agent: Agent) -> bool:
    """Whether a deploy from this page would change more than the page shows."""
    live = agent.deployments.filter(environment=Environment.PRODUCTION).first()
    shown = {"widget": agent.profile.widget, "access": agent.profile.access}
    return bool(live and not drafts.is_draft(agent, live.version.spec.model_copy(update=shown)))


@site.route("builder/agent/<int:agent_id>/widget/", "widget", BUILDERS_ONLY)
def widget_page(request: HttpRequest, agent_id: int) -> HttpResponse:
    agents: Any = site.get_model_admin(Agent)
    agent, data = agents.get_object(request, str(agent_id)), request.POST if request.method == "POST" else None
    state = {
        "obstacle": obstacle(agent),
        "has_other_changes": has_other_changes(agent),
        "is_local": urlsplit(settings.PUBLIC_URL).hostname in ("127.0.0.1", "localhost", "::1"),
        "tag": links.widget_tag(agent),
        "back": display.url_of(agent),
    }
    form = type("Form", (WidgetForm,), {"request": request})(data, instance=agent)
    if form.is_valid():
        with transaction.atomic():
            agent.save(update_fields=["config"])
            audit.record(caller_of(request), "changed", agent, "Its widget")
        if "_deploy" in request.POST:
            return deploying.deploy(request, agent, Environment.PRODUCTION, then=request.path)
        messages.success(request, "Saved in the draft.")
        return redirect("admin:widget", agent.pk)
    fields = AdminForm(form, FIELDSETS, {}, model_admin=agents)
    page: HttpResponse = agents.page(request, "admin/runtime/widget.html", agent, adminform=fields, **state)
    return page
