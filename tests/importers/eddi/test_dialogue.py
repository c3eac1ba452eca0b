"""Parsers, rules, properties and outputs behave as they did in EDDI."""

import pytest

from tests.engine.conftest import statements  # noqa: F401
from tests.importers.eddi.exports import (
    HEARD,
    condition,
    extension,
    output,
    outputs,
    parser,
    properties,
    rule,
    rules,
    says,
    words,
)  # fmt: skip

ODD = condition("capabilityMatch", skill="chess")


def test_a_lost_condition_never_helps_a_rule_to_fire(imported):
    chat = imported(
        rules(
            rule("plain", says("*"), ODD),
            rule("negated", says("*"), condition("negation", ODD)),
            rule("twice", condition("negation", condition("negation", ODD))),
            rule("either", condition("connector", ODD, says("*"), operator="OR")),
            rule("unless plain", condition("negation", condition("dependency", reference="plain"))),
            rule("before plain", condition("occurrence", behaviorRuleName="plain", maxTimesOccurred="0")),
            rule("circle", condition("dependency", reference="circle")),
            rule("unreadable", condition("negation", says("a(("))),
        )
    )
    assert chat.say("hi")["actions"] == ["either"]
    assert '"capabilityMatch"' in chat.warnings
    assert 'rule "plain", rule "negated", rule "twice" and 1 more' in chat.warnings


def test_later_rules_do_not_fire_in_the_place_of_one_with_a_lost_condition(imported):
    group = [
        rule("picture", condition("contentTypeMatcher", mimeType="image/*")),
        rule("refuse", says("unknown(refund)"), ODD),
        rule("go on", says("*")),
    ]
    chat = imported(("behavior", {"behaviorGroups": [{"behaviorRules": group}]}))
    assert [chat.say(text)["actions"] for text in ("refund", "hi")] == [[], ["go on"]]
    assert 'holds the later rules back: rule "refuse".' in chat.warnings


def test_the_value_string_of_a_property_is_its_value(imported):
    chat = imported(
        HEARD,
        properties({"name": "a", "valueString": "plain"}, {"name": "b", "valueObject": {"valueString": "inner"}}),
        outputs(output("heard", "[[${properties.a.valueString}]] [[${properties.b.valueString}]]")),
        "templating",
    )
    assert chat.say("hi")["text"] == "plain inner"


def test_a_password_that_rules_check_and_compare_is_never_stored_in_clear(imported, statements):  # noqa: F811
    def after(action, name, *conditions):
        return rule(name, condition("actionmatcher", actions=action, occurrence="lastStep"), *conditions)

    long = condition("sizematcher", valuePath="memory.current.input.length", min="6")
    same = condition("dynamicvaluematcher", valuePath="memory.current.input == memory.last.input")
    group = [after("ask", "repeat", long), after("repeat", "save", same), rule("ask")]
    chat = imported(
        ("behavior", {"behaviorGroups": [{"behaviorRules": group}]}),
        properties({"name": "password", "fromObjectPath": "memory.current.input"}, actions=["save"]),
        outputs(output("ask", "Password?"), output("repeat", "Again?")),
    )
    typed = ["zqx", "zqx-one", "zqx-two", "zqx-one", "zqx-one"]
    assert [chat.say(text)["actions"] for text in typed] == [["ask"], ["repeat"], ["ask"], ["repeat"], ["save"]]
    assert "password" in chat.properties and "zqx" not in str([chat.turns(), chat.properties, statements])


def test_values_are_matched_as_in_eddi(imported):
    chat = imported(
        parser(),
        rules(
            rule(
                "both", condition("dynamicvaluematcher", valuePath="memory.current.input", equals="a b", contains="z")
            ),
            rule("same", condition("dynamicvaluematcher", valuePath="memory.current.input == memory.last.input")),
            rule("long", condition("sizematcher", valuePath="memory.current.input.length()", min="4", max="-1")),
            rule("sent", condition("contextmatcher", contextKey="k", contextType="string", string="v")),
        ),
        context={"k": "v"},
    )
    assert chat.opening["actions"] == ["CONVERSATION_START", "sent"]
    assert [chat.say(text)["actions"] for text in (" a  b ", "lazy", "lazy")] == [
        ["both"],
        ["both", "long"],
        ["both", "same", "long"],
    ]
    assert chat.say("x", context={"k": "v"})["actions"] == ["sent"]


@pytest.mark.parametrize(
    ("family", "name", "text", "meanings"),
    [
        ("corrections", "levenshtein", "hlelo so", ["greeting", "unknown"]),
        ("corrections", "mergedTerms", "hellophone", ["greeting", "device"]),
        ("corrections", "phonetic", "hello telefone", ["greeting", "device"]),
        ("normalizer", "contractedWords", "don't", ["unknown", "denial"]),
        ("normalizer", "specialCharacter", "phöne", ["device"]),
        ("normalizer", "allowedCharacter", "tele-phone", ["device"]),
    ],
)
def test_a_correction_applies_only_if_it_was_asked_for(imported, family, name, text, meanings):
    known = words(**{"hello": "greeting", "hi": "short", "phone": "device", "telephone": "device", "not": "denial"})
    as_actions = "behavior", {"expressionsAsActions": True}
    assert imported(parser(known, **{family: [extension(name)]}), as_actions).say(text)["actions"] == meanings
    assert imported(parser(known), as_actions).say(text)["actions"] != meanings


def test_words_and_outputs_keep_their_language(imported):
    steps = (
        parser(words("de", gift="poison"), words("en", gift="present")),
        rules(rule("poison", says("poison")), rule("present", says("present"))),
        outputs(output("poison", "Vorsicht"), output("present", "Danke"), lang="de"),
        outputs(output("poison", "Careful"), output("present", "Thanks"), lang="en"),
    )
    assert imported(*steps, context={"lang": "de-AT"}).say("gift")["text"] == "Vorsicht"
    assert imported(*steps).say("gift")["text"] == "Thanks"


def test_a_count_without_an_output_takes_the_highest(imported):
    chat = imported(HEARD, outputs(*(output("heard", text, timesOccurred=int(text[0])) for text in ("1", "3a", "3b"))))
    assert [chat.say("hi")["text"] for _ in range(4)] == ["3a\n\n3b", "1", "3a\n\n3b", "3a\n\n3b"]


def test_an_output_is_filled_in_by_a_later_templating_step_only(imported):
    steps = (
        HEARD,
        outputs(output("heard", "[[${properties.a}]]")),
        properties({"name": "a", "fromObjectPath": "memory.current.input"}),
    )
    assert imported(*steps, "templating").say("[[${1 + 1}]] {{ 2 }}")["text"] == "[[${1 + 1}]] {{ 2 }}"
    chat = imported("templating", *steps)
    assert (chat.say("hi")["text"], "No templating step" in chat.warnings) == ("[[${properties.a}]]", True)


def test_other_kinds_of_output_become_markdown_and_buttons(imported):
    items = [
        "<b>Hi </b><a href='https://shop.example/'>you</a>",
        {"type": "image", "uri": "https://shop.example/a.png", "alt": "A"},
        {"type": "quickReply", "value": "Don't, {userInfo.userId}!", "expressions": "stop"},
        {"type": "button", "label": "Pay"},
    ]
    chat = imported(
        rules(rule("stop", says("stop")), rule("unsure", says("dont_know"))),
        outputs(output("CONVERSATION_START", *items, quickReplies=[{"value": "Don't know"}])),
        "templating",
    )
    assert chat.opening["text"] == "**Hi** [you](<https://shop.example/>)\n\n![A](https://shop.example/a.png)"
    assert [each["label"] for each in chat.opening["quick_replies"]] == ["Don't know", "Don't, !"]
    assert (chat.say("Don't know")["actions"], '"button"' in chat.warnings) == (["unsure"], True)


def test_properties_are_set_for_each_action_with_their_types(imported):
    chat = imported(
        rules(rule("two", says("*"), actions=["a", "b"])),
        properties(
            {"name": "count", "valueInt": 0, "override": False},
            {"name": "count", "fromObjectPath": "properties.count+1"},
            actions=["*"],
        ),
        properties(
            {"name": "order", "valueString": '{"n": [[${properties.count}]]}', "convertToObject": True},
            {"name": "off", "valueBoolean": False},
            {"name": "gone", "valueList": [1], "scope": "step"},
            actions=["b"],
        ),
    )
    chat.say("hi")
    assert chat.properties == {"count": 3, "order": {"n": 3}, "off": False}


def test_a_rejected_pause_leaves_no_action_behind(imported, api):
    chat = imported(
        rules(
            rule("delete", says("unknown(delete)"), actions=["delete", "PAUSE_CONVERSATION", "CONVERSATION_END"]),
            rule("deleted", condition("actionmatcher", actions="delete", occurrence="lastStep")),
        )
    )
    api.post(f"/approvals/{chat.say('delete')['approvals'][0]['id']}/", json={"decision": "reject"})
    assert chat.say("hi")["actions"] == []


def test_an_output_that_is_too_early_for_its_property_is_named(imported):
    steps = HEARD, outputs(output("heard", "{properties.a}")), rules(), properties({"name": "a", "valueInt": 1})
    assert (
        'before a later step sets it. Move its step after that one: output "heard"'
        in imported(*steps, "templating").warnings
    )
