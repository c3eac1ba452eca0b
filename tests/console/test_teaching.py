import pytest

from builder.models import ApiKey
from runtime.knowledge import indexing
from runtime.knowledge.models import Document, KnowledgeBase
from runtime.models import Feedback
from tests.console.test_feedback import rate

RIGHT = {"question": "When do you open?", "answer": "At nine, on weekdays."}


@pytest.fixture
def bad(talk):
    chat = talk("When do you open? [[say Never.]]")
    rate(chat, "down", comment="<i>Wrong</i>")
    return chat


def teach(chat, api=None, **body):
    return (api or chat.api).post(f"{chat.path}/turns/1/right-answer/", json=body)


def test_one_post_from_a_bad_answer_gives_the_live_agent_the_right_one(bad, builder):
    page = builder.get("/admin/feedback/").text
    assert "Never." in page and "&lt;i&gt;Wrong" in page
    done = builder.post(f"/admin/feedback/{bad.id}/1/right-answer/", RIGHT | {"back": "//elsewhere.test/"}, follow=True)
    assert "added to the knowledge base" in done.text and "No bad answer waits" in done.text
    indexing.run(linger=0.05)
    assert "At nine" in bad.say('[[call rag_search {"query": "open"}]] [[results]]')["text"]
    assert "dealt with by member" in builder.get("/admin/feedback/?tab=handled").text


def test_a_second_answer_to_the_question_replaces_the_first(bad, agent):
    first, second = (teach(bad, answer=answer).json() for answer in ("At eight.", "At nine."))
    assert first == second == {"base": "support", "document": Document.objects.get().pk, "warning": ""}
    assert agent.versions.count() == 2


def test_a_draft_with_other_changes_is_not_deployed_along(bad, agent, deploy):
    deploy(prompt="Half done.", environment="test")
    assert "Deploy the agent's draft to production" in teach(bad, **RIGHT).json()["warning"]
    assert agent.deployments.get(environment="production").version.number == 1


def test_the_member_who_answered_gets_it_in_its_own_base(talk, deploy, workspace):
    KnowledgeBase.objects.create(workspace=workspace, name="prices", model="none")
    deploy(team=[{"name": "billing", "description": "Invoices.", "knowledge": [{"base": "prices"}]}], start="billing")
    assert teach(talk("How much?"), answer="Ten.").json()["base"] == "prices"


def test_what_cannot_be_taught_is_refused_and_changes_nothing(bad, talk, deploy, client_with, elsewhere):
    deploy("Rules", packages=[])
    refusals = [
        teach(bad, answer=" "),
        teach(talk("Hi", slug="rules"), **RIGHT),
        teach(bad, client_with(ApiKey(workspace=elsewhere).issue()), **RIGHT),
    ]
    assert [each.status_code for each in refusals] == [400, 400, 404]
    assert not KnowledgeBase.objects.exists() and not Feedback.objects.get().handled_at


def test_staff_list_bad_answers_and_mark_them(bad, api, client, outsider):
    [listed] = api.get("/feedback/?rating=down&handled=false").json()["results"]
    assert (listed["agent"], listed["text"], listed["comment"]) == ("support", "Never.", "<i>Wrong</i>")
    client.force_login(outsider)
    assert client.post(f"/admin/feedback/{listed['id']}/handled/").status_code == 404
    assert api.patch(f"/feedback/{listed['id']}/", json={"handled": True}).json()["handled_at"]
    assert api.get("/feedback/?handled=false").json()["results"] == []
