import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from builder import limits, pipeline
from builder.errors import PlatformError
from builder.spec import files
from builder.spec.short_form import expand

PIECES = [*"\n\r\t \"'#:-|>{}[]\\\x85\u2028\ufeff\x1b👋é", "no", "null", "007", "1.10", "1e3", "<<", "---", "{{", "//"]
AWKWARD = st.lists(st.sampled_from(PIECES) | st.characters(codec="utf-8", min_codepoint=1), max_size=8).map("".join)
NUMBERS = st.integers() | st.floats(allow_nan=False, allow_infinity=False)
VALUES = st.recursive(
    AWKWARD | NUMBERS | st.booleans() | st.none(), lambda inner: st.dictionaries(AWKWARD, inner), max_leaves=4
)
SHORT = st.fixed_dictionaries(
    {"prompt": AWKWARD, "intro": AWKWARD},
    optional={
        "model": st.fixed_dictionaries({"name": AWKWARD, "temperature": st.floats(0, 2)}),
        "description": AWKWARD,
    },
)


def long_form(text, value):
    output = {"type": "output", "outputs": [{"action": "a", "messages": [{"alternatives": [text], "literal": True}]}]}
    properties = {"type": "properties", "set": [{"actions": "a", "name": "n", "value": [value]}]}
    return {"packages": [{"name": text, "steps": [properties, output]}]}


FILES = SHORT | st.builds(long_form, AWKWARD, VALUES)


def refusal(content):
    with pytest.raises(PlatformError) as error:
        expand(files.read(content.encode() if isinstance(content, str) else content))
    return error.value.message


@settings(max_examples=300)
@given(FILES)
def test_a_written_file_reads_back_as_the_same_spec(keys):
    spec = expand({"name": "A", **keys})
    assert expand(files.read(files.write(spec).encode())) == spec
    assert expand(files.read(json.dumps(spec.dump()).encode())) == spec


@settings(max_examples=20, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(FILES)
def test_applying_an_export_makes_no_new_version(operator, keys):
    first = pipeline.wait(pipeline.apply(operator, {"name": "A", **keys})).version
    exported = files.write(first.spec).encode()
    assert pipeline.wait(pipeline.apply(operator, files.read(exported))).version == first


def test_only_what_expands_back_the_same_is_shortened():
    spec = expand({"name": "A", "intro": "Hi", "prompt": "One\nTwo"})
    assert files.write(spec) == "name: A\nslug: a\nintro: Hi\nprompt: |-\n  One\n  Two\n"
    data = spec.dump()
    data["packages"][0]["steps"][1]["add_to_output"] = False
    assert "packages:" in files.write(expand(data))


@pytest.mark.parametrize("text", ["no", "007", "1.10", "12:30", "2024-01-01", "1_000", "true", "3", "1e3"])
def test_unquoted_text_stays_as_typed(text):
    assert expand(files.read(f"name: {text}".encode())).name == text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("text", ["name: Café\r\n", '{\r\n\t"name": "Café" // ours\r\n}'])
def test_files_saved_on_windows_are_read(text, encoding):
    assert files.read(text.encode(encoding)) == {"name": "Café"}


def test_anchors_and_merges_work():
    assert files.read(b"a: &a {x: 1, y: 2}\nb: {<<: *a, y: 3}")["b"] == {"x": 1, "y": 3}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("name: A\nprompt: Note: be kind", 'Put quotes around text that holds ": "'),
        ("name: A\nmodel:\n\tname: m", "Line 3"),
        ("name: A\nprompt_template: {{ user }}", 'text that starts with "{{"'),
        ("name: A\nname: B", 'Line 2 is not valid YAML or JSON: the key "name" appears twice'),
        ('{"name": "A", "name": "B"}', 'The key "name" appears twice'),
        ("name: !!python/name:os.getcwd", "tags are not read"),
        ("name: A\nlog_requests: !!bool maybe", "tags are not read"),
        ("name: Café".encode("cp1252") + b"\n", "Save it with the encoding UTF-8"),
        ("- name: A", "mapping"),
        ("```yaml\nname: A\n```", "Remove the ``` lines"),
        ("name:\u00a0A\nintro: Hi", "no-break spaces"),
    ],
)
def test_a_malformed_file_is_refused_with_the_cause(content, cause):
    assert cause in refusal(content)


def chain(first, link):
    return "\n".join([f"a0: &a0 {first}", *(f"a{n + 1}: &a{n + 1} {link.replace('@', f'*a{n}')}" for n in range(40))])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        pytest.param("name: " + "a" * limits.AGENT_FILE_BYTES, "at most 5 MB", id="size"),
        pytest.param("name: " + "[" * 100_000, "nest", id="deep YAML"),
        pytest.param('{"a":' * 60 + "1" + "}" * 60, "nested more than 50", id="deep JSON"),
        pytest.param("name: &a [*a]", "nested more than 50", id="circle"),
        pytest.param(chain("[x]", "[@, @]"), "more than 500,000 values", id="aliases"),
        pytest.param(chain("{x: 1}", "{<<: [@, @]}"), "more than 500,000 values", id="merges"),
        pytest.param(f"name: &a {'a' * 100_000}\nintro: [{'*a,' * 100}]", "5,000,000 characters", id="aliased text"),
    ],
)
def test_a_file_beyond_the_limits_is_refused(content, cause):
    assert cause in refusal(content)
