"""An agent's tests: scripted conversations, and what is expected of each answer."""

import json
from typing import Annotated, Any

from pydantic import BeforeValidator, ConfigDict, Field, StringConstraints

from builder import limits
from builder.spec.base import Label, LongText, Names, Spec, Text
from builder.spec.patterns import Pattern

Phrase = Annotated[Text, StringConstraints(min_length=1)]
Phrases = Annotated[list[Phrase], BeforeValidator(lambda given: given if isinstance(given, list) else [given])]
Mock = Annotated[str, BeforeValidator(lambda given: given if isinstance(given, str) else json.dumps(given))]


class Expectation(Spec):
    model_config = ConfigDict(title="Expect")
    SHORTHAND = "contains"
    contains: Phrases = Field([], title="The answer contains", description="Each of these, in any letter case.")
    not_contains: Phrases = Field([], title="The answer does not contain")
    matches: Pattern = Field("", title="The answer matches", description="A regular expression.")
    calls: Names = Field([], title="Tools that are called")
    not_calls: Names = Field([], title="Tools that are not called")
    actions: Names = Field([], title="Actions that are triggered")
    properties: dict[str, Text] = Field({}, title="Properties", description="Their values after the answer.")
    judge: LongText = Field("", title="A model agrees that", description="Such as: it declines politely.")


class Said(Spec):
    model_config = ConfigDict(title="Message")
    SHORTHAND = "say"
    say: LongText = Field(title="The user says", pattern=r"\S", max_length=limits.MESSAGE_CHARACTERS)
    expect: Expectation = Expectation()


class Test(Said):
    model_config = ConfigDict(title="Test")
    then: list[Said] = Field([], max_length=limits.TEST_MESSAGES - 1, title="Further messages")
    name: Label = Field("", title="Name", description="Empty: its first message.")
    advisory: bool = Field(False, title="Advisory", description="A failure only warns, and does not stop a deploy.")
    mocks: dict[str, Mock] = Field({}, title="Tools' results", description="By the tool's name, in place of a call.")
    user: Label = Field("tester", title="User")
    context: dict[str, Any] = Field({}, title="Context")

    @property
    def title(self) -> str:
        return self.name or " ".join(self.say.split())[:80]

    @property
    def script(self) -> list[Said]:
        return [self, *self.then]
