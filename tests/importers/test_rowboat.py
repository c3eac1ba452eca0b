import copy
import json
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from builder import pipeline
from builder.errors import PlatformError
from builder.importers import reading
from builder.models import Agent, Connection, Job, Secret
from builder.spec import files, short_form
from tests.support.acting import decide, paused, shop  # noqa: F401

SHARED = Path(__file__).parents[3] / "shared"
SAMPLES = [*sorted(SHARED.glob("reference/samples/rowboat/*.json")), *SHARED.glob("seeds/rag-chat-export.json")]
ORDER = {"type": "object", "properties": {"order": {"type": "string"}}, "required": ["order"]}
DESK = {
    "name": "Desk",
    "startAgent": "Hub",
    "agents": [
        {
            "name": "Hub",
            "instructions": "You are [@variable:Name](#mention). Ask [@agent:Orders](#mention) or [@pipeline:Write].",
            "examples": "Hi -> [@agent:Checker](#mention)",
        },
        {
            "name": "Orders",
            "instructions": "Use [@tool:Find order](#mention), then go back to [@agent:Hub](#mention).",
            "controlType": "relinquish_to_start",
            "ragDataSources": ["68c3"],
            "ragK": 1,
            "ragReturnType": "content",
        },
        {"name": "Checker", "instructions": "Use [@tool:web_search](#mention).", "outputVisibility": "internal"},
        {"name": "Draft", "type": "pipeline", "instructions": "Draft."},
        {"name": "Edit", "type": "pipeline", "instructions": "Edit."},
    ],
    "pipelines": [{"name": "Write", "agents": ["Draft", "Edit"]}],
    "prompts": [
        {"name": "Name", "type": "base_prompt", "prompt": "Ada {{ 1 }}"},
        {"name": "City", "type": "base_prompt", "prompt": "Oslo"},
        {"name": "Hello", "type": "greeting", "prompt": "Welcome!"},
    ],
    "tools": [{"name": "Find order", "description": "Finds.", "parameters": ORDER, "mockTool": True}],
}


@pytest.fixture(autouse=True)
def no_lookups(monkeypatch):
    monkeypatch.setattr("builder.addresses.resolves_privately", lambda url: False)


@pytest.fixture
def load(operator, connection):
    """Import a workflow, and give the agent's short form and all warnings as one text."""

    def load(workflow):
        content = workflow if isinstance(workflow, bytes) else json.dumps(workflow).encode()
        job = pipeline.wait(reading.read(operator, content).apply(operator))
        return short_form.shorten(job.version.spec), "\n".join(job.warnings)

    return load


def alone(tool=None, agent=None, **keys):
    """One agent, with one tool."""
    tool = {"name": "refund", "description": "Pays.", "parameters": ORDER, **(tool or {})}
    hub = {"name": "Hub", "instructions": f"Use [@tool:{tool['name']}](#mention).", **(agent or {})}
    return {"agents": [hub], "tools": [tool], "prompts": [], "startAgent": "Hub", **keys}


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda path: path.stem)
def test_a_real_file_imports_answers_and_survives_an_export(api, load, sample):
    agent, warnings = load(sample.read_bytes())
    assert "which it was not given" not in warnings
    assert api.start(agent.slug).say("[[say Fine.]]")["text"] == "Fine."
    assert load(files.write(agent.expand()).encode())[0] == agent
    assert load(b"\xef\xbb\xbf" + sample.read_bytes().replace(b"\n", b"\r\n"))[0] == agent
    assert Agent.objects.get(slug=agent.slug).versions.count() == 1


def test_mentions_grant_tools_and_handoffs_and_nothing_else_does(load):
    agent, warnings = load(DESK)
    orders, checker, draft, _ = agent.team
    assert (agent.name, agent.intro, agent.handoffs, agent.tools) == (
        "Desk",
        "Welcome!",
        ["Orders", "Checker", "Write"],
        [],
    )
    assert (orders.handoffs, orders.tool_names) == (["main"], ["Find_order", "rag_search"])
    assert orders.knowledge[0].model_dump() == {"base": "desk", "k": 1, "returns": "documents"}
    assert (checker.handoffs, checker.tool_names, checker.visibility) == ([], ["websearch"], "internal")
    assert (draft.visibility, agent.pipelines[0].members) == ("internal", ["Draft", "Edit"])
    assert 'The data sources of "Orders" (68c3) are not in the file.' in warnings


def test_the_model_reads_variables_and_new_names_and_can_follow_them(api, load, model):
    load(DESK)
    turn = api.start("desk").say('[[call transfer_to_agent {"name": "Orders"}]] [[say Found.]]')
    hub, orders = (request["messages"][0]["content"] for request in model.requests())
    assert hub.startswith('You are Ada {{ 1 }}. Ask "Orders" or "Write".\n\nCity: Oslo')
    assert hub.endswith('Hi -> "Checker"')
    assert orders.startswith('Use "Find_order", then go back to "main".')
    assert (turn["agent"], turn["text"]) == ("Orders", "Found.")


def test_a_start_pipeline_runs_in_order_before_the_answer(api, load, model):
    load(DESK | {"startAgent": "Write"})
    assert api.start("desk").say("[[say Done.]]")["text"] == "Done."
    assert [request["messages"][0]["content"][:5] for request in model.requests()] == ["Draft", "Edit.", "A pip"]


@pytest.mark.parametrize("tool", [{"isWebhook": True}, {"isMcp": True, "mcpServerName": "z"}])
@pytest.mark.parametrize("rest", ["s/{}/mcp", "mcp?token={}"])
def test_no_key_stays_in_clear(load, tool, rest):
    keys = ["Zjk4NTAxYzQtOGE3Mi00ZDExLWI5", "sk-proj-abcdefghij0123456789abcd", "hunter2", "x7Gq92LmP0aZ41"]
    url = f"https://crm.example/{rest.format(keys[0])}"
    texts = {"API Key": keys[1], "Password": keys[2], "Help": f"Send api_key: {keys[3]}", "Code": "SALE-2024-EU"}
    prompts = [{"name": name, "prompt": text} for name, text in texts.items()]
    agent, warnings = load(alone(tool, prompts=prompts, webhookUrl=url, customMcpServers={"z": {"serverUrl": url}}))
    exported = files.write(agent.expand())
    assert not any(key in exported + warnings for key in keys)
    assert ("SALE-2024-EU" in exported, Secret.objects.count()) == (True, 4)
    for part in ("address holds a key", 'The variable "API Key" held a key', 'in prompts "Help" > text'):
        assert part in warnings


def test_a_webhook_tool_reaches_the_projects_webhook_once_approved(api, load, shop):  # noqa: F811
    url, secret = f"http://127.0.0.1:{shop.server_port}/hook", "s" * 40
    agent, warnings = load({"liveWorkflow": alone({"isWebhook": True}), "webhookUrl": url, "secret": secret})
    assert 'Each call of "refund" now needs approval' in warnings
    assert secret not in files.write(agent.expand()) + warnings
    decide(api, paused(api.start("hub"), '[[call refund {"order": "7"}]]'))
    [request] = shop.requests
    assert json.loads(request.body["content"])["toolCall"]["function"]["name"] == "refund"


@pytest.mark.parametrize(
    "servers",
    [
        {"mcpServers": [{"name": "crm", "url": "https://crm.example/mcp"}]},
        {"customMcpServers": {"crm": {"serverUrl": "https://crm.example/mcp"}}},
    ],
)
def test_an_mcp_tool_keeps_its_server_and_its_name_there(load, servers):
    agent, _ = load(alone({"name": "crm.find", "isMcp": True, "mcpServerName": "crm"}, **servers))
    assert agent.tools[0].mcp.dump() == {"url": "https://crm.example/mcp", "tools": ["crm.find"]}
    assert agent.prompt == "Use [@tool:crm_find]."


@pytest.mark.parametrize(
    ("workflow", "warning"),
    [
        (alone({"isComposio": True}), '"refund" runs on Composio, so it is a mock'),
        (alone({"isGeminiImage": True}), '"refund" makes images with Gemini'),
        (alone({"isMcp": True, "mcpServerName": "crm"}), '"crm", whose address is not in the file'),
        (alone(projectId="p"), "calls a webhook whose address is not in the file"),
        (alone(projectId="p", toolWebhookUrl="https://a:hush@shop.example/"), "must not hold a user name"),
        (alone({"name": "Pay it"}, projectId="p", toolWebhookUrl="https://shop.example/"), 'the name "Pay_it"'),
        (alone({"parameters": {"properties": {"a": {"type": "text"}}}}), 'The arguments of "refund" are left open'),
        (alone(agent={"instructions": "None."}), 'No agent uses these tools, so they are left out: "refund"'),
        (alone(agent={"instructions": "[@agent:Gone](#mention)"}), 'mentions the agent "Gone"'),
        (alone(agent={"tools": ["gone"]}), 'lists tools that the file does not have: "gone"'),
        (alone(agent={"connectedAgents": ["Gone"]}), 'does not hand over to "Gone"'),
        (alone(agent={"outputVisibility": "internal"}), "is internal in Rowboat. Here it answers the user"),
        (alone(agent={"hasRagSources": True, "ragK": 99}), 'The ragK of "Hub" is 50 here'),
        (alone(agent={"model": "gpt-4.1"}), 'no connection for the model "gpt-4.1"'),
        (alone(agent={"mood": "calm"}), 'These keys of "Hub" have no counterpart here: "mood"'),
        (alone(category="Support"), 'are left out: "category"'),
        (alone(prompts=[{"name": "Repo", "prompt": "<needs to be added>"}]), 'no value yet: "Repo"'),
        (alone(prompts=[{"name": "Style", "type": "style_prompt", "prompt": "Kind."}]), 'mentions them: "Style"'),
        (alone(pipelines=[{"name": "P", "agents": ["Gone"]}]), 'The pipeline "P" has no step'),
        ({"messages": [{"role": "user"}], "lastRequest": alone()}, "messages of the exported chat are not imported"),
    ],
)
def test_what_cannot_be_carried_over_is_named(load, workflow, warning):
    _, warnings = load(workflow)
    assert warning in warnings
    assert "hush" not in warnings


def test_a_disabled_agent_is_kept_but_out_of_reach(load):
    workflow = copy.deepcopy(DESK)
    workflow["agents"][1]["disabled"] = True
    agent, warnings = load(workflow)
    assert (agent.team[0].name, agent.handoffs) == ("Orders", ["Checker", "Write"])
    assert '"Hub" does not hand over to "Orders": it is disabled.' in warnings


def test_each_agent_gets_the_connection_that_serves_its_model(load, operator):
    google = Connection(name="google", provider="gemini", model="gemini-3-pro")
    google.prepare(operator, "unused")
    google.store(operator)
    workflow = copy.deepcopy(DESK)
    workflow["agents"][0]["model"] = "google/gemini-2.5-flash"
    agent, _ = load(workflow)
    assert agent.model.dump() == {"connection": "google", "name": "gemini-2.5-flash"}
    assert agent.team[0].under(agent).model.dump() == {"connection": "main"}


@pytest.mark.parametrize(
    ("damaged", "cause"),
    [
        (json.dumps(DESK).encode()[:-40], "not valid YAML or JSON"),
        (DESK | {"startAgent": "Hubb"}, 'there is no agent "Hubb", nor such a pipeline. Did you mean "Hub"'),
        (DESK | {"agents": []}, "agents: must not be empty"),
        (DESK | {"agents": [{"instructions": "Hi"}]}, r"agents\[0\].name: is required"),
        (DESK | {"tools": "none"}, "tools: must be a list"),
        ({"messages": [], "lastRequest": None, "lastResponse": None}, "holds no workflow"),
    ],
)
def test_a_damaged_file_is_refused_and_changes_nothing(load, damaged, cause):
    with pytest.raises(PlatformError, match=cause):
        load(damaged)
    assert not (Agent.objects.filter(shipped=False).exists() or Job.objects.exists() or Secret.objects.exists())


NAMES = st.sampled_from(
    ["Hub", "hub", "main", "A b", "A_b", "1st", "日本", "rag_search", "transfer_to_agent", "x" * 200]
)
MENTIONS = st.lists(st.tuples(st.sampled_from(["agent", "tool", "pipeline", "variable"]), NAMES), max_size=6)
AGENTS = st.fixed_dictionaries(
    {"name": NAMES, "instructions": MENTIONS.map(lambda all: " ".join(f"[@{kind}:{name}]" for kind, name in all))},
    optional={
        "type": st.sampled_from(["conversation", "pipeline", "post_process"]),
        "outputVisibility": st.just("internal"),
        "disabled": st.booleans(),
        "hasRagSources": st.booleans(),
        "connectedAgents": st.lists(NAMES, max_size=2),
    },
)
FLAGS = dict.fromkeys(["mockTool", "isMcp", "isWebhook", "isLibrary"], st.booleans())
TOOLS = st.fixed_dictionaries({"name": NAMES, "mcpServerURL": st.just("https://crm.example/")}, optional=FLAGS)


@settings(max_examples=150, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    agents=st.lists(AGENTS, min_size=1, max_size=5),
    tools=st.lists(TOOLS, max_size=5),
    prompts=st.lists(st.fixed_dictionaries({"name": NAMES, "prompt": st.just("Text")}), max_size=3),
    pipelines=st.lists(st.fixed_dictionaries({"name": NAMES, "agents": st.lists(NAMES, max_size=3)}), max_size=2),
)
def test_any_well_formed_workflow_becomes_a_valid_agent(operator, agents, tools, prompts, pipelines):
    workflow = {"agents": agents, "tools": tools, "prompts": prompts, "pipelines": pipelines}
    workflow |= {"startAgent": agents[0]["name"], "webhookUrl": "https://shop.example/"}
    spec = short_form.expand(reading.read(operator, json.dumps(workflow).encode()).data)
    assert short_form.expand(files.read(files.write(spec).encode())) == spec
