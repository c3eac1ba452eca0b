import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from builder.errors import PlatformError
from builder.importers import reading
from builder.models import Job
from builder.spec import short_form
from tests.importers.eddi.exports import (
    HEARD,
    call,
    calls,
    condition,
    extension,
    files_of,
    output,
    outputs,
    parser,
    properties,
    rule,
    rules,
    task,
    words,
    zipped,
)  # fmt: skip

FILES = files_of(HEARD, outputs(output("heard", "Grüß dich")))


def saved(encoding):
    return {
        name: json.dumps(data, indent=1, ensure_ascii=False).replace("\n", "\r\n").encode(encoding)
        for name, data in FILES.items()
    }


@pytest.mark.parametrize(
    "files",
    [
        {name.replace("/", "\\"): data for name, data in FILES.items()},
        {f"My bot/{name}": data for name, data in FILES.items()} | {"__MACOSX/My bot/._a1.bot.json": b"\0\5"},
        {name.upper(): data for name, data in FILES.items()},
        {name.rpartition("/")[2]: data for name, data in FILES.items()},
        saved("utf-8-sig"),
        saved("utf-16"),
    ],
)
def test_an_export_that_was_packed_again_is_the_same_agent(operator, files):
    assert reading.read(operator, zipped(files)) == reading.read(operator, zipped(FILES))


def test_apply_takes_an_unpacked_export(command, tmp_path):
    for name, content in saved("utf-8").items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(content)
    assert json.loads(command("apply", tmp_path, "--json").out) == {"slug": "support", "version": 1, "warnings": []}


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"f1/1/r0.behavior.json": None}, "incomplete: it has no file for eddi://"),
        ({"f1/1/r0.behavior.json": b'{"behaviorGroups": ['}, "r0.behavior.json is damaged"),
        ({"f1/1/r0.behavior.json": b"[" * 5000 + b"]" * 5000}, "nested more than 50"),
        (
            {"f1/1/r1.output.json": {"outputSet": 3}},
            "r1.output.json is not in EDDI's format. outputSet: must be a list",
        ),
        ({"a2.agent.json": {}}, "holds 2 agents"),
    ],
)
def test_a_damaged_export_is_refused_whole(apply, change, cause):
    with pytest.raises(PlatformError, match=cause):
        apply(zipped({name: data for name, data in (FILES | change).items() if data is not None}))
    assert not Job.objects.exists()


def test_what_has_no_counterpart_is_named(apply):
    steps = HEARD, "rag", parser(corrections=[extension("stemming")]), task({"modelCascade": {"a": 1}}, topP="0.5")
    files = files_of(*steps, v6=True, channels=[{"type": "slack"}]) | {"schedules/s.schedule.json": {}}
    warnings = "".join(apply(zipped(files)).warnings)
    for name in ("ai.labs.rag", "stemming", "modelCascade", "topP", "channels", "Schedules"):
        assert name in warnings


def places_in(data, *path):
    children = data.items() if isinstance(data, dict) else enumerate(data) if isinstance(data, list) else ()
    return [each for key, child in children for each in [(*path, key), *places_in(child, *path, key)]]


INSTRUCTION = {"name": "a", "valueString": "{b}", "fromObjectPath": "c.d", "scope": "step"}
BUILDER = {
    "pathToTargetArray": "ask.xs",
    "iterationObjectName": "x",
    "quickReplyValue": "{x}",
    "templateFilterExpression": "x",
}
AFTER = {
    "propertyInstructions": [INSTRUCTION],
    "qrBuildInstructions": [BUILDER],
    "retryHttpCallInstruction": {"maxRetries": 1},
}
CALL = call(
    keys={"postResponse": AFTER, "description": "Ask.", "parameters": {"q": "Q"}}, path="/{q}", headers={"A": "b"}
)
RICH = files_of(
    parser(words(hi="greeting(hi)"), corrections=[extension("levenshtein", distance="1")]),
    rules(rule("a", condition("negation", condition("sizematcher", valuePath="a.b", min="1")))),
    properties(INSTRUCTION),
    calls(
        "https://shop.example", CALL, call("post", method="post", body='{"a": "{b}"}', contentType="application/json")
    ),
    task({"knowledgeBases": [{"name": "faq"}]}, systemMessage="Hi", modelName="m"),
    outputs(
        output("a", "Hi", {"type": "quickReply", "value": "Yes"}, quickReplies=[{"value": "No", "expressions": "no"}])
    ),
    "templating",
    v6=True,
)


@given(
    st.sampled_from(places_in(RICH)),
    st.sampled_from([None, "", " ", "{(", "x" * 300, -7, True, [], [None], {}, {"a": []}]),
)
@settings(max_examples=500, suppress_health_check=[HealthCheck.function_scoped_fixture])
def test_any_odd_value_gives_a_valid_agent_or_a_clear_refusal(operator, place, value):
    files = parent = json.loads(json.dumps(RICH))
    for key in place[:-1]:
        parent = parent[key]
    parent[place[-1]] = value
    try:
        found = reading.read(operator, zipped(files))
    except PlatformError as error:
        assert "EDDI's format" in error.message or "incomplete" in error.message
    else:
        assert short_form.expand(found.data).name
