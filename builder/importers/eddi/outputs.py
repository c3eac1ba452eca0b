"""Output sets."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from builder.importers.eddi import formats, markup
from builder.importers.eddi.scene import Data, Scene, valid
from builder.importers.eddi.templates import qute, thymeleaf
from builder.importers.eddi.templates.escaping import in_expressions
from builder.importers.eddi.templates.writing import Escape
from builder.importers.eddi.workflows import Step, flattened, resources, rules_in
from builder.spec import templates
from builder.spec.output import Message, QuickReply

PICTURES = ("image", "botface", "agentface")


def convert(step: Step, scene: Scene) -> list[Data]:
    if not isinstance(given := step.resource, formats.OutputSet):
        return []
    later = scene.steps[next(at for at, each in enumerate(scene.steps) if each is step) :]
    outputs = Outputs(scene, is_templated=any(each.kind == "templating" for each in later))
    by_action: dict[str, dict[int, Data]] = {}
    for entry in given.output_set:
        if action := entry.action.strip()[:200]:
            with scene.at("output", action):
                blank = {"action": action, "messages": [], "quick_replies": []}
                outputs.add(entry, by_action.setdefault(action, {}).setdefault(max(entry.times_occurred, 0), blank))
    data = {"type": "output", "outputs": [each for counts in by_action.values() for each in with_gaps_filled(counts)]}
    if given.lang and len({each.lang.lower() for each in resources(scene.steps, formats.OutputSet)}) > 1:
        scene.warn('Some outputs are for one language only. Send it as "lang" in the context; the default is en')
        data["language"] = given.lang[:200]
    return [data]


def with_gaps_filled(by_count: dict[int, Data]) -> Iterator[Data]:
    """For a count that has no output, EDDI takes the highest of all, and we take the highest below it."""
    highest = max(by_count)
    for count in sorted({0, *by_count, *(count + 1 for count in by_count if count < highest)}):
        yield by_count.get(count, by_count[highest]) | {"times_occurred": count}


def items_of(output: formats.Alternatives) -> list[Data]:
    """Old exports have bare texts, whose type stands beside them."""
    own = "text" if output.type == "text" else "uri"
    return [
        {"type": output.type} | (each if isinstance(each, dict) else {own: each}) for each in output.value_alternatives
    ]


def kind_of(item: Data) -> str:
    return str(item["type"]).strip().lower()


def is_password(item: Data) -> bool:
    return item.get("subType") == "password" or str(item.get("isPassword")).lower() == "true"


def default_meaning(label: str) -> str:
    return "_".join(re.sub(r"[^a-z0-9 ]", "", label.lower()).split())


@dataclass
class Outputs:
    scene: Scene
    is_templated: bool
    """In EDDI only a later templating step fills in an output."""

    def add(self, given: formats.Output, output: Data) -> None:
        replies = list(given.quick_replies)
        for items in map(items_of, given.outputs):
            replies += [
                formats.QuickReply(value=str(each.get("value", "")), expressions=str(each.get("expressions", "")))
                for each in items
                if kind_of(each) == "quickreply"
            ]
            if texts := [text for item in items if (text := self.text_of(item, given.action.strip()))]:
                output["messages"].append(valid(Message, {"alternatives": texts, "literal": not self.is_templated}))
        for reply in replies:
            if reply.value.strip():
                with self.scene.at("quick reply", reply.value):
                    output["quick_replies"].append(valid(QuickReply, self.quick_reply(reply)))
        if name := self.scene.secret_asks.get(given.action.strip()):
            output["ask"] = {"name": name, "kind": "secret"}

    def translated(self, text: str, escape: Escape | None = None) -> str:
        if self.is_templated:
            return self.scene.translator().template(text, escape)
        if thymeleaf.SIGN.search(text) or qute.SIGN.search(text):
            self.scene.warn("No templating step follows, so a template is shown as it is written, as in EDDI")
        return text

    def text_of(self, item: Data, action: str) -> str:
        def field(name: str) -> str:
            return self.translated(str(item.get(name, "")))

        kind = kind_of(item)
        if item.get("delay"):
            self.scene.warn("Messages are shown at once, without their delays")
        if kind == "text":
            if markup.TAG.search(text := markup.as_markdown(field("text"))):
                self.scene.warn("HTML that Markdown has no form for is shown as text")
            return text
        if kind in PICTURES and item.get("uri"):
            return "!" + markup.link(field("alt"), field("uri"))
        if kind == "applicationlink" and item.get("path"):
            return markup.link(field("label") or field("path"), field("path"))
        if is_password(item) and action not in self.scene.secret_asks:
            self.scene.warn("A password is typed and stored as an ordinary message, as rules or steps need to read it")
        elif kind != "quickreply" and not is_password(item):
            self.scene.warn(f'The chat cannot show an output of the type "{str(item["type"])[:80]}", so it is left out')
        return ""

    def quick_reply(self, given: formats.QuickReply) -> Data:
        label, meaning = self.translated(given.value), self.translated(given.expressions.strip(), in_expressions)
        if self.is_templated and templates.is_template(f"{label} {meaning}"):
            return {"label": label, "expressions": meaning, "template": True}
        meaning = meaning or default_meaning(label)
        known = self.dictionary.get(label.strip().casefold(), "")
        if known in self.awaited and not self.is_awaited(meaning):
            self.scene.warn("No rule knows a button's expressions, so it also means what the dictionary says of it")
            meaning = ", ".join(filter(None, [meaning, known]))
        return {"label": label, "expressions": meaning}

    def is_awaited(self, meaning: str) -> bool:
        return any(each in self.awaited for each in (meaning, re.sub(r"\([^()]*\)", "(*)", meaning)))

    @cached_property
    def awaited(self) -> set[str]:
        conditions = (each for rule in rules_in(self.scene.steps) for each in flattened(rule.conditions))
        return {each.configs.get("expressions", "").strip() for each in conditions} - {""}

    @cached_property
    def dictionary(self) -> dict[str, str]:
        entries = (entry for step in self.scene.steps for each in step.dictionaries for entry in each.phrases)
        return {entry.text.strip().casefold(): entry.expressions.strip() for entry in entries}
