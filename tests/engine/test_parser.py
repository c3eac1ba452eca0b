import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st

from builder import limits
from builder.errors import Invalid
from builder.spec.expressions import Term
from builder.spec.parser import ParserStep
from runtime.engine import conditions
from runtime.engine.state import decode_state
from runtime.engine.steps.dictionaries import BUILT_IN
from runtime.engine.steps.parser import MARKS, Reader, tokens_of
from runtime.models import Conversation
from tests.engine.steps import HEARD, START, output, outputs, parser, rule, rules, says


def assert_meanings(chat, expected):
    def meaning(text):
        chat.say(text)
        return ", ".join(map(str, decode_state(Conversation.objects.get(pk=chat.id).state).last.expressions))

    assert {text: meaning(text) for text in expected} == expected


def test_words_and_phrases_ignore_case_and_punctuation_and_the_longest_wins(chat_with):
    words = {"good": "fine", "good morning": "greeting(morning)", "what's up?": "greeting(casual), question"}
    expected = {
        "GOOD": "fine",
        "  Good,   morning! ": "greeting(morning)",
        "good evening": "fine, unknown(evening)",
        "goodness": "unknown(goodness)",
        "What\N{RIGHT SINGLE QUOTATION MARK}s up": "greeting(casual), question",
        "(STRASSE)": "street",
        "?!": "unknown(?!)",
    }
    assert_meanings(chat_with(parser(words | {"Straße": "street"})), expected)


def test_an_entry_made_of_punctuation_matches_only_as_a_whole(chat_with):
    expected = {"hi :)": "unknown(hi), smile", "note: this": "unknown(note), unknown(this)", "so?": "unknown(so), ask"}
    assert_meanings(chat_with(parser({":)": "smile", "?": "ask"})), expected)


def test_a_regular_expression_matches_a_whole_word_after_the_words_and_before_the_built_ins(chat_with):
    chat = chat_with(parser({"1234": "lucky"}, {r"[a-z]-\d+": "order(*)", r"\d{4}": "pin(*)"}, built_in=["integer"]))
    assert_meanings(
        chat, {"A-17.": "order(A-17)", "xA-17": "unknown(xA-17)", "1234 4321 5": "lucky, pin(4321), integer(5)"}
    )


def test_built_in_dictionaries(chat_with):
    expected = {
        "5 -3 1,000": "integer(5), integer(-3), integer(1000)",
        "2.5 0,7 1,234.5": "decimal(2.5), decimal(0.7), decimal(1234.5)",
        "ann.lee+x@shop.example.": "email(ann.lee+x@shop.example), punctuation(dot)",
        "14:30 9h 12am 3:15PM": "time(14:30), time(09:00), time(00:00), time(15:15)",
        "25:00 13pm a@b": "unknown(25:00), unknown(13pm), unknown(a@b)",
        "2nd Third": "ordinal_number(2), ordinal_number(3)",
        "what?!": "unknown(what), punctuation(question_mark), punctuation(exclamation_mark)",
    }
    assert_meanings(chat_with(parser(built_in=list(BUILT_IN))), expected)


def test_unknown_words_can_be_left_out(chat_with):
    chat = chat_with(parser({"red": "colour(red)"}, include_unknown=False))
    assert_meanings(chat, {"a red car 5": "colour(red)", "a car": ""})


def test_quick_replies_are_a_dictionary_that_comes_first_and_lasts_one_turn(chat_with, api):
    offer = outputs(output(START, "Tea?", quick_replies=["Yes, please!", {"label": "No", "expressions": "decline"}]))
    chat = chat_with(parser({"no": "negative"}), offer)
    assert_meanings(chat, {"oh yes please no": "unknown(oh), yes_please, decline", "no": "negative"})


def test_expressions_that_a_user_types_are_only_words(chat_with):
    chat = chat_with(parser({"hello": "greeting(hello)"}), rules(rule("greet", says("greeting(hello)"))))
    assert [chat.say(text)["actions"] for text in ("greeting(hello)", "*", "property(role(admin))")] == [[], [], []]
    assert chat.properties == {}


def test_a_regular_expression_that_takes_too_long_fails_only_that_turn(chat_with, monkeypatch):
    monkeypatch.setattr(limits, "PATTERN_SECONDS", 0.05)
    chat = chat_with(parser(patterns={"(a|aa)+": "many"}), HEARD)
    turn = chat.send("a" * 80 + "b").json()
    assert (turn["status"], turn["error"]["code"]) == ("failed", "pattern_timeout")
    assert chat.say("aa")["actions"] == ["heard"]


@pytest.mark.parametrize(("pattern", "cause"), [("(", "not a regular expression"), ("(a{999}){999}", "repeats too")])
def test_a_bad_regular_expression_is_refused_on_deploy(deploy, pattern, cause):
    with pytest.raises(Invalid, match=cause):
        deploy(packages=[{"steps": [parser(patterns={pattern: "x"})]}])


@pytest.mark.parametrize(("owner", "name"), [(Reader, "read_word"), (conditions, "holds_run")])
def test_others_are_answered_while_a_long_message_is_read(chat_with, api, monkeypatch, owner, name):
    chat, other = chat_with(parser(), HEARD), api.start("support")
    begun, answered, original = threading.Event(), threading.Event(), getattr(owner, name)

    def held(*arguments):
        if not begun.is_set():
            begun.set()
            assert answered.wait(5)
        return original(*arguments)

    monkeypatch.setattr(owner, name, held)
    sender = threading.Thread(target=chat.send, args=["word " * 5000])
    sender.start()
    begun.wait(20)
    other.say("hi")
    answered.set()
    sender.join()
    assert chat.turns()[1]["actions"] == ["heard"]


TEXT = st.text(st.sampled_from([*MARKS, *" \n\tab1*"]) | st.characters(codec="utf-8"))
WORD = st.text("abcdefgh", min_size=1, max_size=3)


def parse(text, **keys):
    return list(Reader(ParserStep.parse(parser(**keys)), "").parse(text, []))


@given(TEXT)
def test_tokens_lose_nothing_but_white_space(text):
    assert "".join(tokens_of(text)) == "".join(text.split())


@given(TEXT)
def test_any_text_gives_one_term_a_word_and_none_that_the_parser_does_not_define(text):
    terms = parse(text, built_in=[name for name in BUILT_IN if name != "punctuation"])
    assert len(terms) == sum(token not in MARKS for token in tokens_of(text))
    assert {term.name for term in terms} <= {"unknown", *BUILT_IN}


@given(st.lists(WORD, min_size=1, max_size=5), st.sampled_from([" ", "  ", ", ", "\n", "! "]))
def test_a_phrase_is_found_however_it_is_spaced_and_beats_its_own_beginning(words, gap):
    entries = {" ".join(words[:length]): f"length({length})" for length in range(1, len(words) + 1)}
    terms = parse(f"x {gap.join(words).upper()}? y", words=entries, include_unknown=False)
    assert terms == [Term("length", (Term(str(len(words))),))]


@given(st.integers())
def test_a_whole_number_is_read_with_or_without_thousands_separators(number):
    assert parse(f"{number}, {number:,}.", built_in=["integer"]) == [Term("integer", (Term(str(number)),))] * 2
