from builder.models import Agent
from runtime.models import Conversation
from tests.support.chat_page import call


def test_a_trace_holds_the_very_requests_that_the_model_got(api, deploy, connection, model):
    deploy(prompt="Add up.", tools=["calculator"], history=2, model={"temperature": 0.3})
    chat = api.start("support")
    chat.say("one", "two", "three", call("calculator", expression="17*23"))
    steps = api.get(f"{chat.path}/turns/4/trace/").json()["steps"]
    assert [step["kind"] for step in steps] == ["rule", "model", "tool", "model", "text"]
    for step, sent in zip(steps[1::2], model.requests()[-2:], strict=True):
        assert step["request"] == {name: sent[name] for name in ("messages", "tools", "temperature")}
        assert step["usage"]["total"] > 0 and step["model"] == "scripted"
    assert "391" in steps[2]["result"]


def test_a_failed_turn_keeps_its_request_and_a_visitor_gets_no_trace(api, deploy, connection, client_at):
    deploy(prompt="Hidden.", access="public")
    chat = client_at().start("support")
    chat.send("[[status 400]]")
    assert "Hidden." in api.get(f"{chat.path}/turns/1/trace/").text
    assert chat.api.get(f"{chat.path}/turns/1/trace/").status_code == 401


def test_the_playground_runs_the_draft_makes_no_side_effect_and_is_listed_nowhere(api, refunds, shop):
    refunds(approval="none")
    api.patch("/agents/support/", json={"intro": "From the draft."})
    assert api.post("/agents/support/playground/").status_code == 204
    chat = api.start("support", environment="trial")
    assert chat.opening["text"] == "From the draft."
    assert chat.say(call("refund", order="A1"))["messages"][0]["mock"] and not shop.requests
    assert [len(api.get(f"/conversations/?{query}").json()["results"]) for query in ("", "environment=trial")] == [0, 1]
    assert [api.get(f"/{rows}/").json()["count"] for rows in ("versions", "deployments")] == [1, 1]
    assert api.post("/agents/support/deploy/").json()["version"] == 2

    assert api.delete("/agents/support/").status_code == 204
    assert not Conversation.objects.exists() and not Agent.objects.filter(slug="support").exists()
