from builder import limits
from tests.engine.steps import HEARD, START, assign, output, outputs, parser, properties, rule, rules, says

INPUT = "memory.current.input"


def test_values_keep_their_type_and_text_is_a_template(chat_with):
    values = {"flag": False, "count": 0, "order": {"items": ["tea"]}}
    chat = chat_with(
        HEARD,
        properties(
            *(assign(name, value=value) for name, value in values.items()),
            assign("item", from_path="properties.order.items[0]"),
            assign("missing", from_path="context.gone"),
            assign("visits", "*", value="{{ properties.visits | plus: 1 }}"),
            assign("first", from_path=INPUT, override=False),
            assign("idle", "never_triggered", value=1),
        ),
    )
    chat.say("one", "two")
    assert chat.properties == values | {"item": "tea", "visits": "3", "first": "one"}


def test_each_scope_lasts_as_long_as_it_says(chat_with, api):
    scopes = ["step", "conversation", "longTerm"]
    chat = chat_with(
        parser({"set": "set"}),
        rules(rule("set", says("set")), rule("show")),
        properties(*(assign(scope, "set", value=scope, scope=scope) for scope in scopes)),
        outputs(output("show", "[{{ properties.step }}|{{ properties.conversation }}|{{ properties.longTerm }}]")),
        user="ann",
    )
    assert chat.say("set")["text"] == "[step|conversation|longTerm]"
    assert chat.say("again")["text"] == "[|conversation|longTerm]"
    assert api.start("support", user="ann").opening["text"] == "[||longTerm]"
    assert api.start("support", user="bob").opening["text"] == "[||]"

    nameless = api.start("support")
    assert nameless.say("set", "again")["text"] == "[|conversation|longTerm]"
    assert api.start("support").opening["text"] == "[||]"


def test_an_expression_sets_a_property_in_the_scope_it_names(chat_with, api):
    words = parser({"red": "property(colour(red))"}, {r"@\w+": "property(handle(*), longTerm)"})
    chat = chat_with(words, outputs(output(START, "Hi {{ properties.handle }}")), user="ann")
    chat.say("red @ann")
    assert chat.properties == {"colour": "red"}
    assert api.start("support", user="ann").opening["text"] == "Hi @ann"


def test_an_ask_saves_the_next_message_only(chat_with):
    chat = chat_with(outputs(output(START, "Name?", ask="name")))
    assert chat.opening["ask"] == {"name": "name", "kind": "text"}
    assert chat.say("  Ann ", "Bob")["ask"] is None
    assert chat.properties == {"name": "Ann"}


def test_catch_any_input_saves_the_next_message_as_user_input(chat_with):
    chat = chat_with(rules(rule("catch", says("empty"), actions=["CATCH_ANY_INPUT_AS_PROPERTY"])))
    chat.say("first", "second")
    assert chat.properties == {"user_input": "first"}


def test_a_turn_that_would_keep_too_much_fails_and_changes_nothing(chat_with, monkeypatch):
    monkeypatch.setattr(limits, "PROPERTIES_BYTES", 100)
    chat = chat_with(HEARD, properties(assign("note", from_path=INPUT)))
    chat.say("a" * 84)
    assert chat.send("b" * 85).json()["error"]["code"] == "too_large"
    assert chat.properties == {"note": "a" * 84}
