import json

import pytest

from builder.admin import diagram
from builder.admin.display import url_of
from builder.models import LangChainTask
from builder.roles import RoleDraft
from runtime.knowledge.models import KnowledgeBase
from tests.admin.pages import errors_of, submit

TEAM = {
    "prompt": "Send bills to [@agent:billing].",
    "start": "billing",
    "handoffs": ["returns", "billing", "research"],
    "team": [
        {"name": "billing", "title": "Billing", "handoffs": ["main"], "fallbacks": ["small"], "log_requests": False},
        {
            "name": "returns",
            "tools": ["datetime", {"name": "refund", "mock": {}}],
            "steps": [{"tool": "datetime", "optional": True}, "refund"],
            "knowledge": [{"base": "gone", "k": 1}],
            "handoffs": [],
        },
        {"name": "checker", "visibility": "internal", "max_calls": 1, "model": {"temperature": 0}},
    ],
    "pipelines": [{"name": "research", "members": ["checker"]}],
    "prompts": [{"name": "tone", "text": "Ask [@agent:billing] kindly.", "everyone": True}],
}


@pytest.fixture
def agent(deploy, connection):
    return deploy(**TEAM)


def task():
    return LangChainTask.objects.get(type="llm")


def page_of(member="", page="member"):
    return f"/admin/tasks/{task().pk}/{page}/?member={member}"


def test_saving_any_page_of_a_team_untouched_changes_nothing(builder, agent):
    before = json.dumps(task().config)
    for url in (url_of(agent), url_of(task()), *(page_of(member["name"]) for member in TEAM["team"])):
        assert submit(builder, url).redirect_chain
        assert json.dumps(task().config) == before, url


def test_a_goal_is_added_with_its_fields_and_then_gets_a_tool_of_its_own(builder, agent):
    fields = {"name": "pto", "title": "Time off", "description": "Books leave.", "prompt": "Be exact."}
    fields |= {"starter_prompt": "Ask for dates.", "example_conversation": "user: Hi", "tools": ["datetime"]}
    submit(builder, page_of(), **fields, model_name="small", steps='[{"tool": "datetime"}]')
    submit(builder, page_of("pto", "tool") + "&kind=mock", name="book")
    assert task().config["team"][-1] == fields | {
        "model": {"name": "small"},
        "tools": ["datetime", {"name": "book", "mock": {}}],
        "steps": [{"tool": "datetime"}],
    }
    assert "tools" not in task().config


def test_what_names_a_member_follows_its_new_id(builder, agent):
    submit(builder, page_of("billing"), name="bills")
    submit(builder, page_of("checker"), name="judge")
    spec = task().spec
    assert (spec.start, spec.handoffs, spec.pipelines[0].members) == (
        "bills",
        ["returns", "bills", "research"],
        ["judge"],
    )
    assert (spec.prompt, spec.prompts[0].text) == ("Send bills to [@agent:bills].", "Ask [@agent:bills] kindly.")


def test_a_removed_member_leaves_no_handoff_behind(builder, agent):
    submit(builder, page_of("billing"), _remove="")
    assert (task().spec.start, task().spec.handoffs) == ("", ["returns", "research"])
    assert "Take it out of that first" in submit(builder, page_of("checker"), _remove="").text
    assert [member.name for member in task().spec.team] == ["returns", "checker"]


@pytest.mark.parametrize(
    ("name", "fields", "words"),
    [
        ("", {"name": "Billing"}, 'The agent has two in its team called "billing".'),
        ("billing", {"visibility": "internal"}, 'The agent starts with "billing", who is internal'),
        ("returns", {"tools": []}, 'This member has the step "datetime", which is not among its tools.'),
    ],
)
def test_a_member_that_does_not_fit_is_refused_with_the_cause(builder, agent, name, fields, words):
    before = task().config
    assert words in errors_of(submit(builder, page_of(name), **fields))["__all__"][0]
    assert task().config == before


def test_only_the_workspaces_knowledge_bases_are_offered(builder, agent, workspace, elsewhere):
    KnowledgeBase.objects.create(workspace=workspace, name="our-handbook")
    KnowledgeBase.objects.create(workspace=elsewhere, name="their-handbook")
    page = builder.get(page_of("returns")).text
    assert ("our-handbook" in page, "their-handbook" in page) == (True, False)


def test_the_diagram_says_in_words_what_its_lines_show(agent):
    boxes = diagram.of(RoleDraft(task()))["boxes"]
    assert {box.title: (box.badges, box.facts) for box in boxes} == {
        "The agent itself": ([], {"Hands off to": ["Billing", "returns", "research"]}),
        "Billing": (["Starts"], {"Hands off to": ["The agent itself"]}),
        "returns": (["Goal"], {"Steps": ["1. datetime (optional)", "2. refund"], "Knowledge": ["gone"]}),
        "checker": (["Internal"], {}),
        "research": (["Pipeline"], {"Runs in order": ["checker"]}),
    }

    def lanes(box, end):
        return {line["x"] for line in box.lines if line[end]}

    for source in boxes:
        drawn = [box.name for box in boxes if box is not source and lanes(box, "arrives") & lanes(source, "leaves")]
        assert sorted(drawn) == sorted(source.targets)
