"""Steps share one table. The spec defines their settings once; forms and serializers are made from it."""

from typing import Any, ClassVar

from django.db import models

from builder.fields import JsonText
from builder.models.agents import Package
from builder.models.workspaces import Stageable
from builder.spec.flow import FlowStep
from builder.spec.http_step import HttpStep
from builder.spec.llm import LlmStep
from builder.spec.output import OutputStep
from builder.spec.parser import ParserStep
from builder.spec.properties import PropertiesStep
from builder.spec.rules import RulesStep
from builder.spec.step import BaseStep


class Step(Stageable):
    SPEC: ClassVar[type[BaseStep]]

    package = models.ForeignKey(Package, models.CASCADE, null=True, blank=True, related_name="steps")
    position = models.PositiveIntegerField(default=0, help_text="Steps run from the lowest to the highest.")
    type = models.CharField(max_length=20, editable=False)
    name = models.CharField(max_length=200, blank=True)
    config = JsonText(default=dict, help_text="The rest of its spec.")

    class Meta:
        ordering = ["position", "id"]

    def __str__(self) -> str:
        return self.name or str(STEP_MODELS[self.type].SPEC.model_config["title"])

    @property
    def data(self) -> dict[str, Any]:
        return {"type": self.type, "name": self.name, **self.config}

    @property
    def spec(self) -> BaseStep:
        return STEP_MODELS[self.type].SPEC.parse(self.data)

    def take(self, spec: BaseStep) -> None:
        """Set the fields from a spec. Saves nothing."""
        self.config = spec.dump()
        self.type, self.name = self.config.pop("type"), self.config.pop("name", "")


class Parser(Step):
    SPEC = ParserStep
    VISIBLE = Step.VISIBLE | {"type": "parser"}

    class Meta:
        proxy = True


class RuleSet(Step):
    SPEC = RulesStep
    VISIBLE = Step.VISIBLE | {"type": "rules"}

    class Meta:
        proxy = True
        verbose_name = "behavior rule set"


class PropertySet(Step):
    SPEC = PropertiesStep
    VISIBLE = Step.VISIBLE | {"type": "properties"}

    class Meta:
        proxy = True


class HttpCallSet(Step):
    SPEC = HttpStep
    VISIBLE = Step.VISIBLE | {"type": "http"}

    class Meta:
        proxy = True
        verbose_name = "HTTP call set"


class LangChainTask(Step):
    SPEC = LlmStep
    VISIBLE = Step.VISIBLE | {"type": "llm"}

    class Meta:
        proxy = True
        verbose_name = "LangChain task"


class Flow(Step):
    SPEC = FlowStep
    VISIBLE = Step.VISIBLE | {"type": "flow"}

    class Meta:
        proxy = True


class OutputSet(Step):
    SPEC = OutputStep
    VISIBLE = Step.VISIBLE | {"type": "output"}

    class Meta:
        proxy = True


STEP_MODELS: dict[str, type[Step]] = {
    model.VISIBLE["type"]: model
    for model in (Parser, RuleSet, PropertySet, HttpCallSet, LangChainTask, Flow, OutputSet)
}
