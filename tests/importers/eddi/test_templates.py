import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from builder.importers.eddi.templates import escaping
from builder.importers.eddi.templates.roots import Roots
from builder.importers.eddi.templates.translator import Translator
from builder.spec import templates

PROPERTIES = {"name": "Ann Lee", "n": 3, "age": "17", "no": "false", "empty": "", "xs": [{"a": 1}, {"a": 2}], "k": "a"}
VALUES = {
    "properties": PROPERTIES
    | {
        "o": {"a": 1, "b": 2},
        "in": "x",
        "sheet": {"values": [7]},
        "größe": 4,
        "uri": "eddi://x/y/abc?version=12",
        "json": '{"a": [5]}',
    },
    "context": {"userInfo": {"username": "ann"}, "city": "Wien"},
    "memory": {
        "current": {"input": "hello", "http": {"found": {"length": 9}, "head": {"location": "here"}}},
        "last": {"input": "before"},
        "past": [{"input": "before", "output": "Yes?"}],
    },
    "user": {"id": "u1"},
    "conversation": {"id": "c1", "turn": 2},
}


def translated(source, escape=None, *, v6=True):
    lost = []
    roots = Roots(responses={"found"}, headers={"head"}, snippets={"tone": "Be kind to {properties.name}."})
    return Translator(roots, v6, lost.append).template(source, escape), lost


def rendered(source, values=VALUES, escape=None, **options):
    template, lost = translated(source, escape, **options)
    assert not lost
    return templates.render(template, values)


@pytest.mark.parametrize(
    ("source", "text"),
    [
        ("[[${properties.name}]], [(${properties.xs[1].a})] [[${properties['größe']}]]", "Ann Lee, 2 4"),
        ("[[${properties.xs[0][properties.k]}]]", "1"),
        ("[[${userInfo.userId}]] [[${userInfo.username}]] [[${city}]] [[${context.city}]]", "u1 ann Wien Wien"),
        ("[[${memory.current.input.length}]] [[${found.length}]] [[${head.Location}]]", "5 9 here"),
        ("[[${#strings.toLowerCase(#strings.replace(properties.name, ' ', '-'))}]]", "ann-lee"),
        ("[[${#strings.substring(properties.name, 1, 3)}]]|[[${properties.name.substring(4)}]]", "nn|Lee"),
        (
            "[[${properties.n + 1}]] [[${properties.name + '!'}]] [[${properties.n} * (${properties.n} - 1)]]",
            "4 Ann Lee! 6",
        ),
        ("[[${properties.n + properties.n}]] [[${properties.age + properties.age}]]", "6 1717"),
        ("[[${properties.age >= 18} ? 'in' : 'out']] [[${properties.gone} ?: 'none']]", "out none"),
        ('[# th:each="x : ${properties.xs}"][[${x.a}]][# th:if="${!xStat.last}"] [/][/]', "1 2"),
        ('[# th:if="${x.a > 1}" th:each="x, s : ${properties.xs}"][[${s.count}]][/]', "2"),
        ('[# th:if="${properties.no}"]a[/][# th:unless="${properties.gone}"]b[/]', "b"),
        ('[#th:block th:with="m=${properties.n}"][# th:text="${m}"/][/th:block]', "3"),
        ("[(${#json.serialize(properties.xs)})] [[${#json.deserialize(properties.json).a[0]}]]", '[{"a":1},{"a":2}] 5'),
        ("[[${#encoder.base64('a:b')}]] [[${'it\\'s \"}}\"'}]]", 'YTpi it\'s "}}"'),
        ("[[1, 2], [3]] {name} {{ x }} [[${city}]]", "[[1, 2], [3]] {name} {{ x }} Wien"),
        (
            "{properties.name.toUpperCase} {properties.xs.0.a} {properties.xs.get(1).a} {properties.xs.size}",
            "ANN LEE 1 2 2",
        ),
        ("{properties.gone ?: 'x'}{properties.gone or 'y'}{properties.gone.or('z')}{properties.gone??}", "xyz"),
        ("{#for x in properties.xs}{x_count}:{x.a}{#if x_hasNext}, {/if}{/for}", "1:1, 2:2"),
        ("{#each properties.xs.orEmpty}\n- {it.a}\n{/each}\n", "- 1\n- 2\n"),
        ("{#if properties.empty}a{#else if properties.n gt 5}b{#else}c{/}", "c"),
        ("{#if (city == 'Wien' || properties.gone) && !properties.name.startsWith('Ann')}a{#else}b{/if}", "b"),
        ("{#if properties.name.endsWith('Lee') and properties.age == 17}a{/if}", "a"),
        ("{#let m=properties.n}{m}{/let}{! no !} \\{x\\} {|{y}|}", "3 {x} {y}"),
        ('{"a": {"b": {properties.n}}, "c": { d }}', '{"a": {"b": 3}, "c": { d }}'),
        ("{uuidUtils:extractId(properties.uri)} {uuidUtils:extractVersion(properties.uri)}", "abc 12"),
        ("[[${#strings.capitalize('mcDonald')}]] [[${properties.in}]]", "McDonald x"),
        ('[# th:each="e : ${properties.o}"][[${e.key}]]=[[${e.getValue()}]];[/]', "a=1;b=2;"),
        ("{#for e in properties.o}{e.key}{e.value}{/for} {#for i in 3}{i}{#if i_odd}!{/if}{/for}", "a1b2 1!23!"),
        ("{properties.o.keys} {properties.o.values.reversed} {properties.o.keys.size}", '["a","b"] [2,1] 2'),
        ("{properties.sheet.values} {properties.sheet.values.0} {properties.xs.reversed.0.a}", "[7] 7 2"),
        ("{properties.o} {properties.xs}", '{"a":1,"b":2} [{"a":1},{"a":2}]'),
        ("{#for x in properties.gone}x{#else}none{/for}", "none"),
        ("{#when properties.n} {#is 7}a{#is in 2 3}b{#else}c{/when}{#when city}{#is 'Graz'}a{#else}c{/when}", "bc"),
        ("{#switch properties.n}{#case gt 5}a{/case}{#case not 4}b{/case}{/switch}", "b"),
        ("{snippets.tone}", "Be kind to Ann Lee."),
        ("{conversationLog}", "user: before\nassistant: Yes?\nuser: hello"),
    ],
)
def test_a_template_says_what_it_said_in_eddi(source, text):
    assert rendered(source) == text


def test_braces_are_text_in_version_5_unless_they_name_a_known_value():
    assert (rendered("{city}", v6=False), rendered("{properties.n}", v6=False)) == ("{city}", "3")


def test_each_uuid_is_another_but_the_same_when_a_turn_resumes():
    source = "{uuidUtils:generateUUID()} {#each properties.xs}{uuidUtils:generateUUID()} {/each}"
    assert len(set(rendered(source).split())) == 3
    assert rendered(source) == rendered(source) != rendered(source, VALUES | {"conversation": {"id": "c2"}})


@pytest.mark.parametrize(
    ("source", "text", "cause"),
    [
        ("a [[${#dates.createNow()}]] b", "a  b", "the function dates:createNow"),
        ("a {#if vars.x}b{/if} c", "a  c", "the value vars.x"),
        ("a ${vault:key}", "a ", "a secret outside a request"),
        ("Give {name: text}", "Give {name: text}", "an expression that cannot be read"),
        ("So {#if x}a", "So ", "a section that never ends"),
        ("a [[${a]] b [[${city}]]", "a  b Wien", "an expression that cannot be read"),
        ("a {properties.n ^ 2} b", "a  b", "an expression that cannot be read"),
        ("a {#with x}b{#else}c{/with} {city}", "a  Wien", "the section #with"),
        ("a {#include x /} {city}", "a  Wien", "the section #include"),
        ('a [# th:switch="${x}"]b[/] [[${city}]]', "a  Wien", "the attribute th:switch"),
        ("a{#for i in 2}{i_indexParity}{/for}", "a", "the value i_indexParity"),
    ],
)
def test_what_cannot_be_translated_is_named(source, text, cause):
    template, lost = translated(source)
    assert (templates.render(template, VALUES), lost) == (text, [cause])


PIECES = [
    *"{}[]()#/$%'\"|!\\ .a1?:\n",
    "[[${",
    "}]]",
    "{#if ",
    "{/if}",
    "{#else}",
    '[# th:if="',
    '"]',
    "[/]",
    "properties.n",
]


@given(st.lists(st.sampled_from(PIECES), max_size=14).map("".join), st.booleans())
@settings(max_examples=600)
def test_any_source_gives_a_valid_template(source, v6):
    assert isinstance(templates.render(translated(source, v6=v6)[0], VALUES), str)


@given(st.text("{}%- a\n'\""))
def test_text_around_a_value_stays_as_it_is(text):
    assert rendered(f"{text}[[${{city}}]]{text}") == f"{text}Wien{text}"


@given(st.text() | st.sampled_from(['1, "admin": true', '", "admin": "', "\\", "[1]", "{{ user.id }}"]))
def test_a_value_cannot_add_a_field_to_json(text):
    source = '{"a": "<\\"[[${city}]]>", "b": [(${city})]}'
    body = json.loads(rendered(source, {"context": {"city": text}}, escaping.InJson()))
    assert (list(body), body["a"]) == (["a", "b"], f'<"{text}>')


def joined(parts, signs):
    return st.tuples(parts, st.sampled_from(signs), parts).map(lambda each: f"({' '.join(each)})")


NUMBERS = st.recursive(st.sampled_from(["0", "2", "7", "n"]), lambda inner: joined(inner, "+-*"), max_leaves=3)
TESTS = st.recursive(
    joined(NUMBERS, ["<", "<=", "==", "!=", ">"]),
    lambda inner: joined(inner, ["and", "or"]) | inner.map(lambda each: f"(not {each})"),
    max_leaves=3,
)


@given(TESTS)
def test_a_test_agrees_with_python(formula):
    expected = "yes" if eval(formula, {"n": 3}) else ""
    values = {"context": {"n": 3}}
    assert (
        rendered(f"{{#if {formula}}}yes{{/if}}", values)
        == rendered(f'[# th:if="${{{formula}}}"]yes[/]', values)
        == expected
    )
