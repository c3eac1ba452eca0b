"""Messages and quick replies that are built from the items of an answer."""

from dataclasses import dataclass, field

from builder.importers.eddi import formats, markup
from builder.importers.eddi.scene import Data, Scene, valid
from builder.importers.eddi.templates.escaping import in_expressions
from builder.spec.output import Message, QuickReply


@dataclass
class Built:
    scene: Scene
    messages: list[Data] = field(default_factory=list)
    quick_replies: list[Data] = field(default_factory=list)

    def add(self, given: formats.PostResponse, *, status: str = "", answer: str = "") -> None:
        """They are given only in a turn that has the `status` of a request, or the `answer` of a model."""
        scene = self.scene
        for each in given.output_build_instructions:
            with scene.at("output built from", each.path_to_target_array):
                text = scene.translator(**variables(each)).template(each.output_value)
                text = "!" + markup.link("", text) if each.output_type == "image" else markup.as_markdown(text)
                self.messages.append(valid(Message, {"alternatives": [text], **self.loop(each, status, answer)}))
        for each in given.qr_build_instructions:
            with scene.at("quick replies built from", each.path_to_target_array):
                translator = scene.translator(**variables(each))
                reply = {
                    "label": translator.template(each.quick_reply_value),
                    "expressions": translator.template(each.quick_reply_expressions, in_expressions),
                    "template": True,
                }
                self.quick_replies.append(valid(QuickReply, reply | self.loop(each, status, answer)))

    def loop(self, given: formats.Builder, status: str, answer: str) -> Data:
        translator = self.scene.strict(**variables(given))
        has_run = answer or " or ".join(f"{status} == {code}" for code in given.http_code_validator.codes) or "false"
        test = translator.filter(given.template_filter_expression) or "true"
        return {
            "for_each": translator.list_path(given.path_to_target_array),
            "only_if": f"{{% if {has_run} %}}{test}{{% endif %}}",
        }

    def steps(self) -> list[Data]:
        output = {"action": "*", "messages": self.messages, "quick_replies": self.quick_replies}
        return [{"type": "output", "outputs": [output]}] if self.messages or self.quick_replies else []


def variables(builder: formats.Builder) -> dict[str, str]:
    return {builder.iteration_object_name or "obj": "item"}
