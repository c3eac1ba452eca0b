from typing import Any

from django import forms
from unfold import widgets

from builder import drafts, limits
from builder.admin.forms import layout
from builder.admin.forms.base import ScopedForm, as_sentence
from builder.admin.forms.fields import SelectField, field_for
from builder.admin.forms.intro import Intro
from builder.admin.forms.options import OPTIONS, Options
from builder.admin.forms.roles import role_section
from builder.admin.forms.sections import Section, settings_of
from builder.errors import Invalid
from builder.models import Agent, Environment
from builder.roles import RoleDraft, tasks_of
from builder.spec.agent import AgentSpec, Package, Profile
from builder.spec.conditions import InputMatcher
from builder.spec.llm import LlmStep
from builder.spec.output import Message, Output, OutputStep
from builder.spec.rules import Rule, RuleGroup, RulesStep
from builder.spec.short_form import ShortForm, fields_of


def first_task(agent: Agent) -> RoleDraft | None:
    return RoleDraft(task) if (task := tasks_of(agent).first()) else None


class ProfileForm(ScopedForm):
    class Meta:
        model = Agent
        fields: list[str] = []

    def _post_clean(self) -> None:
        """Only the spec validates. Django would also check the row, which is still blank if the spec refused."""

    def take(self, profile: Profile) -> None:
        try:
            self.instance.take(profile)
        except Invalid as error:
            self.blame(error)


class AgentForm(ProfileForm):
    """Edits the rows in place, so that their links keep working."""

    @staticmethod
    def fieldsets(agent: Agent) -> list[Any]:
        profile = layout.fieldset("Profile and access", [*layout.NAMING, *layout.profile()])
        rest = [profile, layout.fieldset("Tests and budgets", layout.SAFEGUARDS)]
        model = layout.model(draft) if (draft := first_task(agent)) else []
        return [*model[:1], *rest, *model[1:]]

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        agent = self.instance
        self.profile = Section(
            self,
            Profile,
            {**agent.config, "name": agent.name, "slug": agent.slug},
            ["name", "slug", *layout.profile(), *layout.SAFEGUARDS],
        )
        self.intro = Intro(agent)
        self.fields["intro"] = field_for(settings_of(ShortForm)["intro"].schema, {}, self.intro.text, Options(0))
        self.task = draft.task if (draft := first_task(agent)) else None
        if draft:
            self.model = role_section(self, LlmStep, draft, layout.names_in(layout.model(draft)))

    def clean(self) -> None:
        if self.task and (task := self.model.parse()):
            self.task.take(task)
        if "intro" in self.changed_data and "intro" in self.cleaned_data:
            try:
                self.intro.change(self.cleaned_data["intro"])
            except Invalid as error:
                self.add_error("intro", as_sentence(error.problems[0].cause))
        if profile := self.profile.parse():
            self.take(profile)

    def store(self) -> None:
        self.instance.save()
        if self.task:
            self.task.save()
        if "intro" in self.changed_data:
            self.intro.store()


class NewAgentForm(ProfileForm):
    kind = forms.ChoiceField(
        label="Answers come from",
        choices={"model": "A language model", "rules": "Rules and wordings that I write, with no model"},
        initial="model",
        widget=widgets.UnfoldAdminRadioSelectWidget,
    )

    @staticmethod
    def fieldsets() -> list[Any]:
        profile = layout.fieldset("Profile and access", layout.profile())
        return [layout.fieldset(None, [*layout.NAMING, "kind", "flow"]), *layout.model(None), profile]

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.section = Section(self, ShortForm, {}, set(layout.names_in(self.fieldsets())) - {"flow"})
        flows = OPTIONS["flows"](self.instance.workspace_id)
        self.fields["flow"] = SelectField({None: "Choose…"} | flows, {}, label="Flow", required=False)
        if flows:
            kind: Any = self.fields["kind"]
            kind.choices = [*kind.choices, ("flow", "A flow that is installed on this server")]

    def clean(self) -> None:
        kind, flow = self.cleaned_data.get("kind"), self.cleaned_data.get("flow")
        if short := self.section.parse():
            if kind == "flow" and not flow:
                raise forms.ValidationError({"flow": "Choose the flow."})
            if kind == "flow":
                short = ShortForm(**fields_of(short, Profile), intro=short.intro, flow=flow)
            self.spec = without_model(short) if kind == "rules" else short.expand()
            if not self.cleaned_data.get("slug"):
                free = drafts.free_slug(self.instance.workspace_id, short.slug)
                self.spec = self.spec.model_copy(update={"slug": free})
            self.take(self.spec)

    def store(self) -> None:
        drafts.save(self.instance, self.spec)


def without_model(short: ShortForm) -> AgentSpec:
    """One rule and its answer, to show how the two fit together."""
    rule = Rule(name="Anything else", conditions=[InputMatcher(expressions="*")], actions=["not_understood"])
    answer = Output(action="not_understood", messages=[Message(alternatives=["Sorry, I did not understand that."])])
    intro = next(short.expand().steps(OutputStep)).outputs
    package = Package(steps=[RulesStep(groups=[RuleGroup(rules=[rule])]), OutputStep(outputs=[*intro, answer])])
    return AgentSpec(**fields_of(short, Profile), packages=[package])


def environment_field() -> forms.ChoiceField:
    return forms.ChoiceField(label="Deploy to", choices=Environment.choices, widget=widgets.UnfoldAdminSelectWidget)


class UploadForm(forms.Form):
    file = forms.FileField(
        label="Agent file",
        help_text="YAML or JSON, as “Download agent file” gives it, or an export from EDDI (ZIP) or Rowboat (JSON).",
        widget=widgets.UnfoldAdminFileFieldWidget({"accept": ".yaml,.yml,.json,.zip"}),
    )
    slug = forms.CharField(
        required=False,
        help_text="Its name in links and in the API. Empty: the file's own.",
        widget=widgets.UnfoldAdminTextInputWidget,
    )
    environment = environment_field()

    def content(self) -> bytes:
        """One byte over the limit is enough for the reader to refuse it."""
        return bytes(self.cleaned_data["file"].read(limits.AGENT_FILE_BYTES + 1))
