import pytest

from builder.errors import Invalid
from builder.spec.short_form import expand


def refusal(**keys):
    with pytest.raises(Invalid) as error:
        expand({"name": "A", **keys})
    return error.value.message


def rules(*rules):
    return {"type": "rules", "groups": [{"rules": list(rules)}]}


def condition(kind, **keys):
    return rules({"name": "r", "conditions": [{"type": "negation", "conditions": [{"type": kind, **keys}]}]})


def depends(name, on):
    return {"name": name, "conditions": [{"type": "dependency", "reference": on}]}


NESTED = "groups[0].rules[0].conditions[0].conditions[0]"


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"name": None}, "name: is required"),
        ({"name": "  "}, "name: must not be empty"),
        ({"slug": "My Agent"}, 'slug: may hold only lower-case letters, digits, - and _, as in "my-agent"'),
        ({"access": "open"}, "access: must be 'private' or 'public'"),
        ({"histroy": 1}, 'histroy: unknown key. Did you mean "history"?'),
        ({"history": True}, "history: must be a number"),
        ({"model": {"temprature": 1}}, 'model.temprature: unknown key. Did you mean "temperature"?'),
        ({"model": {"timeoutMs": "soon"}}, "model.timeoutMs: must be a whole number"),
        ({"tools": ["calculater"]}, 'tools[0]: there is no tool "calculater". Did you mean "calculator"?'),
        ({"prompt": ["a"]}, "prompt: must be text"),
        ({"prompt": "a\0"}, "prompt: holds a NUL character"),
        ({"prompt": "a", "prompt_template": "b"}, "give either a prompt or a prompt template, not both"),
        ({"log_requests": True, "logRequests": False}, "has the same key twice, in two spellings"),
        ({"prompt": "a", "packages": []}, 'prompt: cannot stand beside "packages". Move it into a step'),
        ({"history": -2, "intro": {}}, "history: must be greater than or equal to -1\nintro: must be text"),
    ],
)
def test_a_fault_in_the_short_form_is_named_by_its_path(keys, message):
    assert refusal(**keys) == message


@pytest.mark.parametrize(
    ("step", "message"),
    [
        ({}, ': needs a "type"'),
        ({"type": "ouput"}, '.type: unknown type "ouput". Did you mean "output"?'),
        ({"type": "create_agent", "actions": "a"}, '.type: unknown type "create_agent".'),
        (condition("inputmatcher", expressions="a("), f'.{NESTED}.expressions: has a "(" that is never closed'),
        (condition("sizematcher", valuePath="propertys.a"), f'.{NESTED}.valuePath: cannot start with "propertys".'),
        (rules(depends("a", "b"), depends("b", "a")), ": rules depend on each other in a circle"),
        (rules(depends("a", "gone")), ': the rule "a" depends on the unknown rule "gone".'),
        ({"type": "parser", "patterns": [{"pattern": "(", "expressions": "a"}]}, ".patterns[0].pattern: is not a reg"),
        ({"type": "output", "outputs": [{"action": "a", "messages": ["{% if %}"]}]}, ".outputs[0].messages[0]: is not"),
        ({"type": "properties", "set": [{"actions": "a", "name": "n", "value": ["\0"]}]}, ".set[0].value[0]: holds"),
    ],
)
def test_a_fault_in_a_step_is_named_by_its_path(step, message):
    assert refusal(packages=[{"steps": [step]}]).startswith(f"packages[0].steps[0]{message}")


@pytest.mark.parametrize("key", ["schedule", "voice"])
def test_a_key_for_something_the_product_lacks_is_refused(key):
    assert refusal(**{key: []}).startswith(f"{key}: unknown key. Choose from: name, ")


def test_an_unknown_key_hides_no_other_fault():
    assert refusal(promt="a", history="all", model={"nmae": "m", "timeOut": 1}).splitlines() == [
        'model.nmae: unknown key. Did you mean "name"?',
        'model.timeOut: unknown key. Did you mean "timeout_ms"?',
        "history: must be a whole number",
        'promt: unknown key. Did you mean "prompt"?',
    ]


def test_a_fault_in_an_own_tool_has_its_path():
    assert refusal(tools=[{"name": "refund", "http": {}}]) == "tools[0].http.url: is required"


def test_a_flood_of_faults_is_cut_short():
    assert refusal(tools=["nothing"] * 25).endswith("… and 5 more")
