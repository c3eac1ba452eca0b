import pytest

from builder.errors import Invalid
from builder.spec import files
from builder.spec.short_form import expand
from tests.flows.tables import table_flow


@pytest.fixture(autouse=True)
def table():
    table_flow()


@pytest.mark.parametrize(
    ("keys", "connections"),
    [({}, []), ({"intro": "Hi"}, []), ({"model": {}}, [""]), ({"model": {"connection": "main"}}, ["main"])],
)
def test_a_flow_is_exported_as_it_was_written_and_has_a_model_only_if_given_one(keys, connections):
    data = {"name": "Desk", "slug": "desk", "flow": "Table", **keys}
    spec = expand(data)
    assert files.read(files.write(spec).encode()) == data
    assert [model.connection for model in spec.models()] == connections


def test_a_flow_that_starts_on_an_action_has_no_short_form():
    steps = [{"type": "flow", "flow": "Table", "actions": ["book"]}, {"type": "output"}]
    assert "packages" in files.read(files.write(expand({"name": "Desk", "packages": [{"steps": steps}]})).encode())


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"flow": "Tables"}, 'flow: there is no flow "Tables". Did you mean "Table"?'),
        ({"flow": "os.system"}, "AGENTPLATFORM_PLUGINS"),
        ({"flow": ""}, "flow: must not be empty"),
        ({"flow": "Table", "prompt": "Be kind."}, 'prompt: has no effect beside "flow"'),
        ({"flow": "Table", "history": 10}, 'history: has no effect beside "flow"'),
        ({"flow": "Table", "tools": ["calculator"]}, 'tools: has no effect beside "flow"'),
        ({"flow": "Table", "packages": []}, 'flow: cannot stand beside "packages"'),
    ],
)
def test_what_would_not_work_is_refused(keys, message):
    with pytest.raises(Invalid) as refusal:
        expand({"name": "Desk", **keys})
    assert message in refusal.value.message
