from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from unittest.mock import patch

import pytest
from django.db import OperationalError
from django.db import connection as database
from django.utils import timezone

from builder import crypto, drafts, pipeline, tasks, workers
from builder.errors import Invalid, PlatformError
from builder.models import Agent, Connection, Deployment, Job, Package, Step, Version
from builder.registry import TOOLS
from builder.spec.agent import AgentSpec
from builder.spec.short_form import expand

FILE = {"name": "Support", "intro": "Hi", "prompt": "Help."}
ONE_AGENT = {Agent: 1, Package: 1, Step: 3, Version: 1, Deployment: 1, Connection: 0}
NOTHING = dict.fromkeys(ONE_AGENT, 0)
every_stage = pytest.mark.parametrize("stage", pipeline.STAGES)


@pytest.fixture
def lost_messages(monkeypatch):
    """Jobs are handed to a worker, which never gets them."""
    monkeypatch.setattr(workers, "wake", lambda job_id: True)


def rows():
    """How many there are of each, hidden ones included, apart from the wizard's."""
    return {model: model.objects.count() - (model in (Agent, Version, Deployment)) for model in ONE_AGENT}


def create(caller, request_id="request"):
    new = {"provider": "openai", "base_url": "", "model": "m", "sealed_key": crypto.seal("sk-unused")}
    return pipeline.create(caller, expand(FILE), new, request_id)


def break_once(monkeypatch, stage, error):
    """The stage does its work, and then fails."""
    work = pipeline.STAGES[stage]

    def broken(job):
        monkeypatch.setitem(pipeline.STAGES, stage, work)
        work(job)
        raise error

    monkeypatch.setitem(pipeline.STAGES, stage, broken)


@every_stage
def test_a_failing_stage_leaves_nothing_behind(operator, monkeypatch, stage):
    break_once(monkeypatch, stage, RuntimeError("internals"))
    with pytest.raises(PlatformError, match="unexpected error"):
        pipeline.wait(create(operator))
    assert rows() == NOTHING
    assert Job.objects.get().connection is None


@every_stage
def test_a_failing_update_leaves_the_draft_and_the_live_version(deploy, monkeypatch, stage):
    agent = deploy(**FILE)
    break_once(monkeypatch, stage, PlatformError("No."))
    with pytest.raises(PlatformError, match=r"No\."):
        deploy(prompt="Changed.", description="Changed.")
    agent.refresh_from_db()
    assert drafts.spec_of(agent) == agent.deployments.get().version.spec == expand(FILE)
    assert rows() == ONE_AGENT


@every_stage
def test_a_stage_that_runs_again_doubles_nothing(operator, lost_messages, monkeypatch, stage):
    job = create(operator)
    break_once(monkeypatch, stage, OperationalError("the database went away"))
    with pytest.raises(OperationalError):
        pipeline.run(job.pk)
    for _ in range(2):
        pipeline.run(job.pk)
    assert rows() == ONE_AGENT | {Connection: 1}


def test_nothing_is_visible_before_the_last_stage(operator, lost_messages):
    job = create(operator)
    while pipeline.advance(job.pk):
        assert not any(model.objects.within(operator.workspace_id).exists() for model in ONE_AGENT)
    assert {model: model.objects.within(operator.workspace_id).count() for model in ONE_AGENT} == rows()


def test_the_same_request_makes_one_agent_and_another_never_overwrites_it(operator):
    slugs = [pipeline.wait(create(operator, request)).agent.slug for request in ("a", "a", "b")]
    assert slugs == ["support", "support", "support-2"]


def test_another_name_with_the_same_slug_does_not_replace_an_agent(deploy):
    deploy("C++")
    with pytest.raises(Invalid, match='has the slug "c"'):
        deploy("C#")
    assert deploy("C#", slug="c").name == "C#"


def test_the_sweep_recovers_a_job_whose_message_was_lost(operator, lost_messages, monkeypatch):
    monkeypatch.setattr(tasks.run_stage, "delay", tasks.run_stage)
    pipeline.apply(operator, FILE)
    Job.objects.update(updated_at=timezone.now() + timedelta(hours=1))
    tasks.sweep()
    assert rows() == NOTHING
    Job.objects.update(updated_at=timezone.now() - timedelta(minutes=1))
    tasks.sweep()
    assert rows() == ONE_AGENT


def test_waiting_runs_a_job_that_no_worker_takes(operator, lost_messages):
    assert pipeline.wait(pipeline.apply(operator, FILE), patience=0).version.number == 1


@pytest.mark.parametrize("lead", range(len(pipeline.STAGES)))
def test_overlapping_applies_make_one_agent_and_the_later_wins(operator, lost_messages, lead):
    later, earlier = pipeline.apply(operator, FILE | {"prompt": "Later."}), pipeline.apply(operator, FILE)
    for _ in range(lead):
        pipeline.advance(later.pk)
    pipeline.run(earlier.pk)
    agent = pipeline.wait(later, patience=0).agent
    assert drafts.spec_of(agent) == agent.deployments.get().version.spec == expand(FILE | {"prompt": "Later."})
    assert rows() == ONE_AGENT | {Version: 2}


def test_an_apply_survives_the_failure_of_one_that_overlaps_it(operator, lost_messages):
    failing, other = pipeline.apply(operator, FILE), pipeline.apply(operator, FILE)
    for job in [failing] * 5 + [other] * 5:
        pipeline.advance(job.pk)
    pipeline.fail(failing.pk, "No.")
    pipeline.wait(other, patience=0)
    assert rows() == ONE_AGENT


def test_simultaneous_applies_of_one_file_make_one_version(transactional_db, operator):
    def apply(_):
        try:
            return pipeline.wait(pipeline.apply(operator, FILE)).version.number
        finally:
            database.close()

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(apply, range(4))) == [1] * 4
    assert rows() == ONE_AGENT


def test_a_file_repairs_an_agent_whose_tool_is_gone(deploy):
    deploy(tools=["calculator"])
    with patch.dict(TOOLS):  # It puts the order back too.
        del TOOLS["calculator"]
        assert deploy(tools=["datetime"]).deployments.get().version.number == 2


def test_all_stages_together_validate_the_spec_once(deploy, monkeypatch):
    deploy("Other", packages=[])
    sizes, parse = [], AgentSpec.parse
    monkeypatch.setattr(AgentSpec, "parse", lambda data: sizes.append(len(data.get("packages", []))) or parse(data))
    deploy(packages=[{"steps": [{"type": "parser"}]}])
    assert sizes.count(1) == 2  # The file, and then the job.


def test_a_file_keeps_the_undeployed_edits_that_it_replaces(operator):
    def apply(intro):
        return pipeline.wait(pipeline.apply(operator, FILE | {"intro": intro}))

    agent, edited = apply("Hi").agent, expand(FILE | {"prompt": "An afternoon's work."})
    drafts.save(agent, edited)
    job = apply("Hello")
    assert "They are kept as version 2." in job.warnings[0]
    assert (agent.versions.get(number=2).spec, agent.deployments.get().version.number) == (edited, 3)
    job = apply("Hey")
    assert (job.version.number, "kept" in str(job.warnings)) == (4, False)
