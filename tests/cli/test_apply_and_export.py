import json

import pytest
import yaml

from builder.models import Agent, Job, Workspace


def test_apply_prints_the_link_and_the_warnings(command, settings):
    done = command("apply", "-", "--env", "test", "--workspace", "team", stdin="name: Support")
    assert f"{settings.PUBLIC_URL}/chat/support/?workspace=team&environment=test" in done.out
    assert done.err.startswith("Warning: The workspace has no connection")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("name: A\npromt: Hi", 'promt: unknown key. Did you mean "prompt"?'),
        ("name: A\nmodel: {connection: gone}", 'model.connection: there is no connection "gone"'),
        ("name: A\n  intro: [", "Line 2"),
        ("name: Agent Father", "the wizard's"),
        ("PK\x03\x04", "The archive is damaged"),
        ('{"agents": [], "startAgent": "a"}', "Rowboat file cannot be imported. agents: must not be empty"),
        ("", "at least a name"),
    ],
)
def test_a_bad_file_names_the_cause_and_changes_nothing(command, content, cause):
    assert cause in command("apply", "-", "--workspace", "new", stdin=content, fails=True).error
    assert (Workspace.objects.count(), Job.objects.count()) == (1, 0)


def test_a_missing_file_or_a_folder_is_named(command, tmp_path):
    assert "gone.yaml cannot be read: No such file" in command("apply", tmp_path / "gone.yaml", fails=True).error
    assert "Is a directory" in command("apply", tmp_path, fails=True).error


def test_export_prefers_production_then_test_then_the_draft(command, deploy):
    def prompt(*options):
        done = command("export", "support", *options)
        return yaml.safe_load(done.out)["prompt"], "draft" in done.err

    deploy(prompt="Live")
    agent = deploy(prompt="Trial", environment="test")
    assert (prompt(), prompt("--env", "test")) == (("Live", False), ("Trial", False))
    agent.undeploy("production")
    assert prompt() == ("Trial", False)
    assert "not deployed to production" in command("export", "support", "--env", "production", fails=True).error
    agent.undeploy("test")
    assert prompt() == ("Trial", True)


def test_diff_shows_what_apply_would_change_however_the_file_is_laid_out(command):
    file = "# Ours\n{name: Support, tools: calculator, prompt: %s}"
    assert "+name: Support" in command("diff", "-", stdin=file % "Old", fails=True).out
    assert "unchanged" not in command("apply", "-", stdin=file % "Old").out
    assert "unchanged" in command("apply", "-", stdin=file % "Old").out
    same = command("diff", "-", stdin=file % "Old")
    assert (same.out, same.err) == ("", "")
    lines = command("diff", "-", stdin=file % "New", fails=True).out.splitlines()
    assert [line for line in lines[2:] if line[0] in "+-"] == ["-prompt: Old", "+prompt: New"]
    assert Agent.objects.get(slug="support").versions.count() == 1


def test_edits_that_are_only_in_the_draft_can_be_seen_and_exported(command, deploy):
    Agent.objects.filter(pk=deploy().pk).update(name="Edited")
    file = command("export", "support").out
    assert "add --draft" in command("diff", "-", stdin=file).err
    assert "-name: Edited" in command("diff", "-", "--draft", stdin=file, fails=True).out
    assert command("export", "support", "--draft").out.startswith("name: Edited")


def test_export_looks_only_in_its_workspace(command, deploy, elsewhere):
    deploy()
    assert 'Did you mean "support"?' in command("export", "suport", fails=True).error
    assert "no agent" in command("export", "support", "--workspace", "elsewhere", fails=True).error
    assert 'no workspace "new"' in command("export", "support", "--workspace", "new", fails=True).error


def test_the_wizard_can_be_exported(command):
    assert yaml.safe_load(command("export", "agent-father").out)["name"] == Agent.objects.get().name


def test_an_empty_home_goes_from_a_file_to_its_export_and_back(installation, tmp_path):
    (file := tmp_path / "agent.yaml").write_text("name: Café\nintro: Grüß dich 👋\n")
    first = json.loads(installation.run("apply", file, "--json").stdout)
    assert (first["slug"], first["version"], len(first["warnings"])) == ("cafe", 1, 1)
    text = installation.run("export", "cafe").stdout
    assert "Grüß dich 👋" in text
    assert json.loads(installation.run("apply", "-", "--json", stdin=text).stdout) == first
    refused = installation.run("apply", "-", stdin="name: [", check=False)
    assert (refused.returncode, refused.stdout) == (1, "")
    assert refused.stderr.startswith("Error: Line")
