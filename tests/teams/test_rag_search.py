import json

import pytest

from builder import pipeline
from tests.support.clients import Api
from tests.support.knowledge import indexed_base
from tests.teams.cast import to, use

ARTICLES = {f"Article {number}": f"This is article {number}." for number in (1, 2, 3)}
SEARCH = [("main", use("rag_search", query="article 1")), ("main", "Here.")]


@pytest.mark.parametrize("k", [1, 2, 3])
def test_the_model_gets_exactly_k_hits_and_the_turn_shows_the_strong_one_as_its_source(chat_with, cast, operator, k):
    indexed_base(operator, "help", ARTICLES)
    cast.script(*SEARCH)
    turn = chat_with(knowledge=[{"base": "help", "k": k}]).say("Tell me about article 1")
    hits = json.loads(cast.last_message())
    assert (len(hits), len(turn["sources"])) == (k, 1)
    assert hits[0] == {"title": "Article 1", "content": "This is article 1."}
    assert turn["sources"][0] == {"title": "Article 1", "url": "", "excerpt": "This is article 1."}


def test_hits_that_are_about_as_good_as_the_best_are_all_sources(chat_with, cast, operator):
    indexed_base(operator, "help", ARTICLES)
    cast.script(("main", use("rag_search", query="article")), ("main", "Here."))
    assert {source["title"] for source in chat_with(knowledge="help").say("Hi")["sources"]} == {*ARTICLES}


def test_documents_come_whole_even_past_the_limit_for_other_tools(chat_with, cast, operator):
    text = "\n\n".join(f"Paragraph {number} of article 1 says a little more." for number in range(1000))
    indexed_base(operator, "help", {"Long": text})
    cast.script(*SEARCH)
    chat_with(knowledge=[{"base": "help", "returns": "documents"}]).say("Hi")
    assert json.loads(cast.last_message()) == [{"title": "Long", "content": text}]


def test_each_member_searches_only_its_own_knowledge(chat_with, cast, operator):
    indexed_base(operator, "help", ARTICLES)
    indexed_base(operator, "staff", {"Pay": "Article 1 of the pay scale."})
    cast.script(("main", to("desk")), ("desk", use("rag_search", query="article 1")), ("desk", "Here."))
    turn = chat_with({"name": "desk", "knowledge": "staff"}).say("Hi")
    assert [source["title"] for source in turn["sources"]] == ["Pay"]
    assert "rag_search" not in cast.offered(0)


def test_another_workspaces_base_is_out_of_reach(chat_with, cast, elsewhere, operator):
    indexed_base(type(operator).terminal(elsewhere.pk), "help", ARTICLES)
    cast.script(*SEARCH)
    assert chat_with(knowledge="help").say("Hi")["sources"] == []
    assert cast.last_message().startswith("Error: There is no knowledge base")


def test_sources_outlast_a_pause(chat_with, cast, operator, api, model):
    indexed_base(operator, "help", ARTICLES)
    tool = {"name": "refund", "http": {"method": "POST", "url": f"{model.origin}/hook/refund"}}
    cast.script(SEARCH[0], ("main", use("refund")), ("main", "Done."))
    [approval] = chat_with(knowledge={"base": "help", "k": 1}, tools=[tool]).say("Hi")["approvals"]
    turn = api.post(f"/approvals/{approval['id']}/", json={"decision": "approve"}).json()
    assert [source["title"] for source in turn["sources"]] == ["Article 1"]


def test_a_visitor_sees_the_titles_of_sources_but_not_their_text(server, deploy, cast, operator):
    indexed_base(operator, "help", ARTICLES)
    deploy(prompt="main", access="public", knowledge=[{"base": "help", "k": 1}])
    cast.script(*SEARCH)
    with Api(server) as visitor:
        turn = visitor.start("support").say("Hi")
    assert turn["sources"] == [{"title": "Article 1", "url": "", "excerpt": ""}]
    assert "This is article" not in json.dumps(turn)


def test_a_deploy_warns_of_a_misspelt_base(operator, connection):
    indexed_base(operator, "handbook", ARTICLES)
    job = pipeline.wait(pipeline.apply(operator, {"name": "Support", "knowledge": "handbok"}))
    assert job.warnings == ['There is no knowledge base "handbok" yet. Did you mean "handbook"?']


def test_what_an_internal_member_finds_is_no_source(chat_with, cast, operator):
    indexed_base(operator, "help", ARTICLES)
    chat = chat_with({"name": "risk", "visibility": "internal", "knowledge": "help"})
    cast.script(("main", to("risk")), ("risk", use("rag_search", query="article")), ("risk", "Low."), ("main", "Yes."))
    turn = chat.say("Can I borrow?")
    assert "This is article" in cast.last_message(2)
    assert "Article" not in json.dumps([turn, chat.turns()])
