from typing import Any

from django import forms
from unfold import widgets

from builder import drafts, limits
from builder.admin.forms import layout
from builder.admin.forms.base import ScopedForm, as_sentence
from builder.admin.forms.fields import field_for
from builder.admin.forms.intro import RUN_ORDER, Intro
from builder.admin.forms.schemas import schema_of
from builder.admin.forms.sections import Section, settings_of
from builder.errors import Invalid
from builder.models import Agent, Environment, LangChainTask
from builder.spec.agent import AgentSpec, Package, Profile
from builder.spec.conditions import InputMatcher
from builder.spec.llm import LlmStep, ModelSettings
from builder.spec.output import Message, Output, OutputStep
from builder.spec.rules import Rule, RuleGroup, RulesStep
from builder.spec.short_form import ShortForm, fields_of


def first_task(agent: Agent) -> LangChainTask | None:
    return LangChainTask.objects.within(agent.workspace_id).filter(package__agent=agent).order_by(*RUN_ORDER).first()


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
        profile = ("Profile and access", {"fields": [*layout.NAMING, *layout.others(Profile)]})
        return [*layout.model(), profile] if first_task(agent) else [profile]

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        agent = self.instance
        self.profile = Section(self, Profile, {**agent.config, "name": agent.name, "slug": agent.slug})
        self.intro = Intro(agent)
        self.initial["intro"] = self.intro.text
        self.fields["intro"] = field_for(settings_of(ShortForm)["intro"].schema, schema_of(ShortForm), "", 0)
        self.task = first_task(agent)
        if self.task:
            self.model = Section(self, LlmStep, self.task.data, only=settings_of(ModelSettings))
            if not self.task.config.get("enable_tools", True):
                self.fields["tools"].help_text = "Tools are switched off on the page of this agent's LangChain task."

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
        profile = ("Profile and access", {"fields": layout.others(Profile)})
        return [(None, {"fields": [*layout.NAMING, "kind"]}), *layout.model(), profile]

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.section = Section(self, ShortForm, {})

    def clean(self) -> None:
        if short := self.section.parse():
            self.spec = without_model(short) if self.cleaned_data.get("kind") == "rules" else short.expand()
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
        help_text="YAML or JSON, as “Download agent file” gives it.",
        widget=forms.FileInput({"class": "ap-file", "accept": ".yaml,.yml,.json"}),
    )
    environment = environment_field()

    def content(self) -> bytes:
        """One byte over the limit is enough for the reader to refuse it."""
        return bytes(self.cleaned_data["file"].read(limits.AGENT_FILE_BYTES + 1))
