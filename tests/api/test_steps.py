from builder import drafts
from builder.models import Agent, Package


def test_an_agent_can_be_assembled_from_steps_and_packages(rest):
    output = rest.ok("post", "output-sets/", {"outputs": [{"action": "greet", "messages": ["Hello"]}]})["id"]
    rules = rest.ok("post", "rule-sets/", {"groups": [{"rules": [{"name": "Always", "actions": "greet"}]}]})["id"]
    package = rest.ok("post", "packages/", {"steps": [rules, output]})["id"]
    rest.ok("post", "agents/", {"name": "Greeter", "packages": [package]})
    rest.ok("post", "agents/greeter/deploy/")
    steps = Agent.objects.get(slug="greeter").versions.get().data["packages"][0]["steps"]
    assert [step["type"] for step in steps] == ["rules", "output"]
    assert rest.ok("get", f"rule-sets/{rules}/")["package"] == package
    assert rest.ok("get", f"packages/{package}/")["agent"] == "greeter"


def test_the_list_of_ids_sets_the_order_and_lets_the_others_go(rest):
    a, b, c = (rest.ok("post", "parsers/", {"name": name})["id"] for name in "abc")
    path = f"packages/{rest.ok('post', 'packages/', {'steps': [a, b, c]})['id']}/"
    assert rest.ok("patch", path, {"steps": [c, a]})["steps"] == [c, a]
    assert rest.ok("patch", path, {"name": "Named"})["steps"] == [c, a]
    assert rest.ok("get", f"parsers/{b}/")["package"] is None
    assert "listed twice" in rest.refused(400, "patch", path, {"steps": [a, a]})
    assert rest.ok("get", path)["steps"] == [c, a]


def test_a_step_or_package_has_at_most_one_owner(rest, deploy):
    agent = deploy()
    before, package = drafts.spec_of(agent), agent.packages.get()
    assert "another package" in rest.refused(409, "post", "packages/", {"steps": [package.steps.first().pk]})
    assert "another agent" in rest.refused(409, "post", "agents/", {"name": "Thief", "packages": [package.pk]})
    assert 'package\'s "steps"' in rest.refused(400, "post", "parsers/", {"package": package.pk})
    assert drafts.spec_of(agent) == before
    assert Package.objects.count() == 1


def test_patch_merges_and_put_replaces(rest):
    task = rest.ok("post", "langchain-tasks/", {"id": "first", "prompt": "Help.", "model": {"name": "m"}})
    path = f"langchain-tasks/{task['id']}/"
    patched = rest.ok("patch", path, {"model": {"temperature": "0,5"}, "logRequests": False})
    assert patched == task | {"model": task["model"] | {"temperature": 0.5}, "log_requests": False}
    assert patched["task_id"] == "first"
    replaced = rest.ok("put", path, {"task_id": "second"})
    assert (replaced["task_id"], replaced["prompt"], replaced["model"]["name"]) == ("second", "", "")


def test_a_step_is_found_only_under_its_own_kind(rest):
    parser = rest.ok("post", "parsers/", {})["id"]
    rest.refused(404, "get", f"rule-sets/{parser}/")
    assert rest.refused(400, "patch", f"parsers/{parser}/", {"type": "rules"}) == "type: must be 'parser'"


def test_a_rule_in_eddi_s_format_is_accepted(rest):
    configs = {"valuePath": "properties.enableBuiltInTools", "valueOperator": "equals", "value": "true"}
    rule = {
        "name": "Ask for tools whitelist",
        "actions": ["ask_for_tools_whitelist"],
        "conditions": [{"type": "dynamicvaluematcher", "configs": configs}],
    }
    stored = rest.ok("post", "rule-sets/", {"behaviorGroups": [{"behaviorRules": [rule]}]})
    assert stored["groups"][0]["rules"][0]["conditions"] == [
        {
            "type": "dynamicvaluematcher",
            "value_path": "properties.enableBuiltInTools",
            "value_operator": "equals",
            "value": "true",
        }
    ]
