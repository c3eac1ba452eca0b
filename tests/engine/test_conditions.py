import pytest

from builder import limits
from builder.errors import Invalid
from tests.engine.steps import HEARD, START, assign, parser, properties, rule, rules, says

WORDS = parser({"hi": "greeting(hi)", "red": "colour(red)", "car": "thing(car)"})
YES, NO = says("*"), says("nothing")
UNSET = None


def condition(kind, **configs):
    return {"type": kind, "configs": configs}


def verdicts(turn, count):
    return [f"r{number}" in turn["actions"] for number in range(count)]


def numbered(conditions):
    return rules(*(rule(f"r{number}", each) for number, each in enumerate(conditions)))


@pytest.fixture
def check(chat_with):
    """Each row is a condition and whether it passes on the message "hi red car"."""

    def check(rows, *earlier_steps, context=None):
        conditions = [each for each, _ in rows]
        turn = chat_with(WORDS, *earlier_steps, numbered(conditions)).say("hi red car", context=context)
        assert list(zip(conditions, verdicts(turn, len(rows)), strict=True)) == rows

    return check


def test_inputmatcher_needs_neighbours_in_order(check):
    passing = ["greeting(hi)", "colour(*), thing(car)", "greeting(hi), *, thing(*)", "*"]
    failing = ["greeting", "greeting(hi, *)", "thing(*), colour(*)", "greeting(*), thing(*)", "*, *, *, *", "empty"]
    check([(condition("inputmatcher", expressions=each), each in passing) for each in passing + failing])


def test_only_empty_matches_the_opening_turn(chat_with):
    assert verdicts(chat_with(numbered([says("empty"), says("*"), says("empty", "lastStep")])).opening, 3) == [1, 0, 0]


def test_actionmatcher_needs_neighbours_in_order_and_has_no_wildcard(check):
    rows = {"b": True, "a, b": True, "b, a": False, "a, c": False, "*": False, "r0": False}
    earlier = rules(rule("three", actions=["a", "b", "c"]))
    check([(condition("actionmatcher", actions=actions), passes) for actions, passes in rows.items()], earlier)


@pytest.mark.parametrize("matcher", [says("colour(red)"), {"type": "actionmatcher", "actions": "red"}])
def test_a_matcher_looks_at_this_turn_the_last_any_or_none(chat_with, matcher):
    whens = [matcher | {"occurrence": when} for when in ("currentStep", "lastStep", "anyStep", "never")]
    chat = chat_with(WORDS, rules(rule("red", says("colour(red)"))), numbered(whens))
    seen = [verdicts(chat.say(text), 4) for text in ("hi", "red", "hi", "hi")]
    assert seen == [[0, 0, 0, 1], [1, 0, 1, 0], [0, 1, 1, 0], [0, 0, 1, 0]]


def test_a_rule_of_a_new_version_sees_the_turns_before_it(chat_with):
    chat = chat_with(WORDS)
    chat.say("red", "hi", "hi")
    chat_with(WORDS, numbered([says("colour(red)", "anyStep"), says("thing(car)", "anyStep")]))
    turn = chat.say("hi")
    assert (turn["version"], turn["actions"]) == (2, ["r0"])


def test_contextmatcher(check):
    def holds(key, kind, **configs):
        return condition("contextmatcher", contextKey=key, contextType=kind, **configs)

    context = {"lang": "en", "tags": "vip, plan(gold)", "broken": "a(", "user": {"age": 30, "pets": ["cat"], "x": None}}
    rows = [
        (holds("lang", "string", string="en"), True),
        (holds("lang", "string", string="EN"), False),
        (holds("gone", "string", string=""), False),
        (holds("tags", "expressions", expressions="vip, plan(*)"), True),
        (holds("tags", "expressions", expressions="plan(*), vip"), False),
        (holds("broken", "expressions", expressions="a"), False),
        (holds("user", "object", objectKeyPath="$.age"), True),
        (holds("user", "object", objectKeyPath="age", objectValue="30"), True),
        (holds("user", "object", objectKeyPath="age", objectValue="31"), False),
        (holds("user", "object", objectKeyPath="$.pets[0]", objectValue="cat"), True),
        (holds("user", "object", objectKeyPath="pets[1]"), False),
        (holds("user", "object", objectKeyPath="x"), False),
    ]
    check(rows, context=context)


def test_a_conversations_context_lasts_and_a_messages_overrides_it_for_one_turn(chat_with):
    english = condition("contextmatcher", contextKey="lang", string="en")
    chat = chat_with(numbered([english]), context={"lang": "en"})
    assert [chat.say("hi", context=each)["actions"] for each in ({}, {"lang": "de"}, {})] == [["r0"], [], ["r0"]]


def test_connector_and_negation(check):
    def joined(operator, *children):
        return condition("connector", operator=operator) | {"conditions": list(children)}

    def negated(*children):
        return {"type": "negation", "conditions": list(children)}

    passing = [joined("AND", YES, YES), joined("OR", NO, YES), negated(NO), negated(YES, NO), negated(joined("OR", NO))]
    failing = [joined("AND", YES, NO), joined("or", NO, NO), negated(YES), negated(YES, YES)]
    check([(each, each in passing) for each in passing + failing])


def test_occurrence_counts_earlier_successes_within_inclusive_bounds(chat_with):
    def fired(least, most):
        return condition("occurrence", behaviorRuleName="heard", minTimesOccurred=least, maxTimesOccurred=most)

    chat = chat_with(rules(rule("heard", YES), rule("r0", fired("1", "2")), rule("r1", fired("-1", "0"))))
    assert [verdicts(chat.say("hi"), 2) for _ in range(4)] == [[0, 1], [1, 0], [1, 0], [0, 0]]


def test_dependency_judges_the_other_rule_even_if_that_does_not_fire(chat_with):
    needs = rule("needs", condition("dependency", reference="red"))
    chat = chat_with(WORDS, {"type": "rules", "groups": [{"rules": [needs, rule("red", says("colour(red)"))]}]})
    assert [chat.say(text)["actions"] for text in ("red", "hi")] == [["needs"], []]


@pytest.mark.parametrize(("reference", "cause"), [("a", "in a circle"), ("b", 'unknown rule "b"')])
def test_a_dependency_that_cannot_be_judged_is_refused(deploy, reference, cause):
    with pytest.raises(Invalid, match=cause):
        deploy(packages=[{"steps": [rules(rule("a", condition("dependency", reference=reference)))]}])


COMPARISONS = [
    ("true", "equals", "true", True),
    ("false", "equals", "true", False),
    (True, "equals", "true", True),
    (True, "equals", "false", False),
    (False, "equals", False, True),
    (5, "==", "5.0", True),
    ("01234", "equals", "1234", False),
    ("Red", "equals", "red", False),
    ("a", "notEquals", "b", True),
    (UNSET, "equals", "null", False),
    (UNSET, "!=", "a", True),
    (0, "exists", "", True),
    (False, "exists", "", False),
    (UNSET, "not_exists", "", True),
    ("teapot", "contains", "pot", True),
    (["teapot", 2], "contains", "pot", False),
    (["teapot", 2], "contains", "2", True),
    ({"tea": 1}, "not_contains", "tea", False),
    ("teapot", "starts_with", "tea", True),
    ("teapot", "ends_with", "tea", False),
    ("10", "greaterThan", "9", True),
    (9, ">", 9, False),
    (9, ">=", 9, True),
    ("0,7", "<", "1", True),
    ("1,000", "<=", "999", False),
    ("many", ">", "1", False),
    (UNSET, "<", "1", False),
    ("2030-02-01", ">", "2030-01-31", True),
    ("09:30", "<", "17:00", True),
    ("9:30", "<", "17:00", True),
    ("2030-02-01", ">", "17:00", False),
    ("Order A-17", "matches", r"a-\d+$", True),
    ("Order", "matches", r"\d", False),
]


def test_dynamicvaluematcher_compares_by_value_operator(check):
    rows = [
        (condition("dynamicvaluematcher", valuePath=f"context.all[{at}]", valueOperator=operator, value=value), passes)
        for at, (_, operator, value, passes) in enumerate(COMPARISONS)
    ]
    check(rows, context={"all": [row[0] for row in COMPARISONS]})


def test_dynamicvaluematcher_takes_equals_contains_or_neither(check):
    def value(path, **configs):
        return condition("dynamicvaluematcher", valuePath=path, **configs)

    passing = [
        value("properties.on"),
        value("memory.current.input", contains="red"),
        value("properties.on", value="true"),
    ]
    failing = [value("properties.off"), value("properties.on", equals="no"), value("memory.current.input.upper")]
    earlier = properties(assign("on", value=True), assign("off", value=False))
    check([(each, each in passing) for each in passing + failing], HEARD, earlier)


def test_a_comparison_that_takes_too_long_fails_the_turn(chat_with, monkeypatch):
    monkeypatch.setattr(limits, "PATTERN_SECONDS", 0.05)
    slow = condition(
        "dynamicvaluematcher", valuePath="memory.current.input", valueOperator="matches", value="^(a|aa)+$"
    )
    assert chat_with(numbered([slow])).send("a" * 80 + "b").json()["error"]["code"] == "pattern_timeout"


def test_sizematcher(check):
    def size(key, **configs):
        return condition("sizematcher", valuePath=f"context.{key}", **configs)

    passing = [
        size("list", min="2", max="2"),
        size("digits", min="12", max="-1"),
        size("text", equal=3),
        size("x", max=0),
    ]
    failing = [size("list", min=3), size("list", max=1), size("number", equal=1), size("x", min=1)]
    context = {"list": [7, 8], "digits": "12", "text": "abc", "number": 7}
    check([(each, each in passing) for each in passing + failing], context=context)


def test_every_group_runs_and_stops_at_its_first_success_unless_told_otherwise(chat_with):
    first = {"rules": [rule("both", YES, NO), rule("a", YES), rule("b", YES)]}
    every = {"executionStrategy": "executeAll", "behaviorRules": [rule("c", actions=["c", "a"]), rule("d")]}
    assert chat_with({"type": "rules", "behaviorGroups": [first, every]}).say("hi")["actions"] == ["a", "c", "d"]


def test_a_set_replaces_earlier_actions_only_if_it_has_some_and_meanings_can_be_actions(chat_with):
    chat = chat_with(parser({"hi": "greeting(hi)"}), rules(append_actions=False, expressions_as_actions=True))
    assert chat.opening["actions"] == [START]
    chat = chat_with(parser({"hi": "greeting(hi)"}), HEARD, rules(append_actions=False, expressions_as_actions=True))
    assert chat.say("hi")["actions"] == ["greeting"]
