import json

import pytest
from django.contrib.admin.utils import flatten_fieldsets

from builder import drafts
from builder.admin.display import url_of
from builder.models import STEP_MODELS, LangChainTask, Step
from builder.spec.llm import LlmStep
from builder.spec.step import BaseStep
from tests.admin.pages import Fields, errors_of, news_of, submit


def test_saving_untouched_forms_changes_nothing(builder, greeter):
    before = json.dumps(drafts.spec_of(greeter).dump())
    for row in (greeter, *greeter.packages.all(), *Step.objects.all()):
        assert "changed successfully" in news_of(submit(builder, url_of(row)))
        assert json.dumps(drafts.spec_of(greeter).dump()) == before, row


def test_every_setting_of_a_task_is_a_field(builder, greeter):
    fields = {"model_connection": "", "model_temperature": "", "model_timeout_ms": "15000", "history": "-1"}
    fields |= {"prompt": " One\r\nTwo ", "tools": ["calculator"], "actions": "x, y", "add_to_output": []}
    submit(builder, url_of(Step.objects.get(type="llm")), log_requests="", **fields)
    assert Step.objects.get(type="llm").config == {
        "prompt": " One\nTwo ",
        "description": "two\nlines",
        "model": {"timeout_ms": 15000},
        "history": -1,
        "tools": ["calculator"],
        "actions": ["x", "y"],
        "log_requests": False,
        "add_to_output": False,
    }


def test_a_field_added_to_the_spec_appears_in_the_form(builder, greeter, monkeypatch):
    class Extended(LlmStep):
        seed: int = 7

    monkeypatch.setattr(LangChainTask, "SPEC", Extended)
    url = url_of(Step.objects.get(type="llm"))
    assert Fields(builder.get(url).text).values["seed"] == ["7"]
    submit(builder, url, seed="8")
    assert Step.objects.get(type="llm").config["seed"] == 8


def test_a_nested_fault_is_named_in_words_and_what_was_typed_stays(builder, greeter):
    nested = {"type": "negation", "conditions": [{"type": "inputmatcher", "expressions": "greeting("}]}
    groups = json.dumps([{"rules": [{"name": "Fine"}, {"name": "Odd", "conditions": [nested]}]}])
    response = submit(builder, url_of(Step.objects.get(type="rules")), groups=groups, name="Typed")
    assert errors_of(response) == {
        "groups": ['Group 1, Rule 2, Condition 1, Condition 1, Meaning: has a "(" that is never closed.']
    }
    shown = Fields(response.text).values
    assert (shown["groups"], shown["name"]) == ([groups], ["Typed"])


@pytest.mark.parametrize("groups", ["", "{", "7", '"x"', "[7]", '[{"rules": [{"conditions": [{"type": []}]}]}]'])
def test_garbled_editor_content_is_an_error_at_the_field(builder, greeter, groups):
    assert list(errors_of(submit(builder, url_of(Step.objects.get(type="rules")), groups=groups))) == ["groups"]


def test_a_step_that_names_a_lost_tool_can_be_repaired(builder, greeter):
    Step.objects.filter(type="llm").update(config={"tools": ["abacus"]})
    assert "there is no tool" in builder.get(url_of(greeter)).text
    url = url_of(Step.objects.get(type="llm"))
    assert list(errors_of(submit(builder, url))) == ["tools"]
    submit(builder, url, tools=[])
    assert Step.objects.get(type="llm").config == {}


def test_a_new_step_of_each_kind_lands_where_it_has_an_effect(builder, deploy, flow):
    agent = deploy()
    for model in STEP_MODELS.values():
        url = f"/admin/builder/{model._meta.model_name}/add/?package={agent.packages.get().pk}"
        assert submit(builder, url, name="new", flow=flow).redirect_chain == [(url_of(agent), 302)]
    assert [f"{step.name} {step.type}".strip() for step in drafts.spec_of(agent).steps(BaseStep)] == [
        *("new parser", "rules", "new rules", "new properties", "new http"),
        *("llm", "new llm", "new flow", "output", "new output"),
    ]


def test_a_flow_is_chosen_from_those_installed(builder, deploy, flow):
    url = f"/admin/builder/flow/add/?package={deploy().packages.get().pk}"
    assert list(errors_of(submit(builder, url, flow="Missing"))) == ["flow"]
    submit(builder, url, flow=flow, actions="book, reserve", model="{}")
    assert Step.objects.get(type="flow").config == {"flow": flow, "actions": ["book", "reserve"], "model": {}}


def test_every_field_of_a_form_is_on_its_page(builder, greeter):
    """One that is not posted would count as emptied."""
    for url in ("/admin/builder/agent/add/", *map(url_of, (greeter, *Step.objects.all()))):
        page = builder.get(url).context["adminform"]
        assert set(page.form.fields) == set(flatten_fieldsets(page.fieldsets)), url


def test_a_package_reorders_its_own_steps_only(builder, deploy):
    agent, other = deploy(), deploy("Other")
    package, untouched = agent.packages.get(), drafts.spec_of(other)
    foreign = other.packages.get().steps.last()
    submit(builder, url_of(package), order=[foreign.pk, *(step.pk for step in package.steps.reverse())])
    assert [step.type for step in package.steps.all()] == ["output", "llm", "rules"]
    assert drafts.spec_of(other) == untouched


def test_a_new_package_runs_last(builder, greeter):
    submit(builder, f"/admin/builder/package/add/?agent={greeter.pk}", name="Extra")
    assert [package.name for package in drafts.spec_of(greeter).packages] == ["Main", "Extra"]
