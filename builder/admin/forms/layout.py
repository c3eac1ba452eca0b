"""Fieldsets. The settings that most people change come first, and all others follow, whichever the spec has."""

from typing import Any

from django.contrib.admin.utils import flatten

from builder.admin.forms.sections import settings_of
from builder.spec.base import Spec
from builder.spec.llm import LlmStep, ModelSettings

NAMING: list[Any] = [("name", "slug"), "intro"]
MODEL: list[Any] = ["prompt", ("model_connection", "model_name"), "tools", ("model_temperature", "history")]


def others(kind: type[Spec]) -> list[str]:
    return [name for name in settings_of(kind) if name not in flatten(NAMING + MODEL)]


def model() -> list[Any]:
    return [
        ("Model", {"fields": MODEL, "classes": ["ap-model"]}),
        ("More model settings", {"fields": others(ModelSettings), "classes": ["ap-model", "collapse"]}),
    ]


def step(kind: type[Spec]) -> list[Any]:
    place = ("name", "package")
    if kind is not LlmStep:
        return [(None, {"fields": [place, *(name for name in settings_of(kind) if name != "name")]})]
    in_turn = [name for name in others(kind) if name not in settings_of(ModelSettings)]
    return [(None, {"fields": [place]}), *model(), ("In the turn", {"fields": in_turn})]
