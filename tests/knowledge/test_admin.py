import pytest
from django.urls import reverse

from builder import drafts
from builder.spec.llm import LlmStep
from runtime.knowledge.admin.contents import url_of
from runtime.knowledge.models import KnowledgeBase
from tests.support.knowledge import indexed_base

FOR_SUPPORT = "/admin/knowledge/knowledgebase/for-agent/support/"


@pytest.fixture
def builder(client, member):
    client.force_login(member)
    return client


def bases_of(spec):
    return [used.base for task in spec.steps(LlmStep) for used in task.knowledge]


def test_an_agent_gets_a_new_base_which_goes_live(builder, deploy, connection, operator):
    agent = deploy()
    indexed_base(operator, "support", {"Salaries": "Not for customers."})
    assert reverse("admin:knowledge_for_agent", args=["support"]) == FOR_SUPPORT
    assert "goes live at once" in builder.get(FOR_SUPPORT).text and KnowledgeBase.objects.count() == 1
    target = builder.post(FOR_SUPPORT).url
    assert target == url_of(KnowledgeBase.objects.get(name="support-2"))
    assert bases_of(agent.deployments.get().version.spec) == ["support-2"]
    assert builder.get(FOR_SUPPORT).url == builder.post(FOR_SUPPORT).url == target
    assert agent.versions.count() == 2


def test_a_draft_with_other_changes_is_not_deployed(builder, deploy, connection):
    agent = deploy()
    drafts.save(agent, drafts.spec_of(agent).model_copy(update={"name": "Unfinished"}))
    builder.post(FOR_SUPPORT)
    assert bases_of(drafts.spec_of(agent)) == ["support"]
    assert bases_of(agent.deployments.get().version.spec) == []


def test_a_base_is_made_changed_and_kept_while_it_is_used(builder, connection, deploy):
    target = builder.post("/admin/knowledge/knowledgebase/add/", {"name": "handbook"}).url
    assert target == url_of(base := KnowledgeBase.objects.get())
    change = target.replace("documents", "change")
    assert "Must be one of the connection" in builder.post(change, {"name": "handbook", "connection": "main"}).text
    builder.post(change, {"name": "handbook", "connection": "main", "model": "scripted"})
    assert base.row.filter(model="scripted", epoch=2).exists()
    deploy(knowledge=["handbook"])
    assert "deployed agents use it" in builder.post(target.replace("documents", "delete"), {"post": "yes"}).text


def test_a_refused_address_is_explained_and_kept_in_its_field(builder, shelf, site):
    page = builder.post(url_of(shelf.base), {"do": "address", "address": site.url}).text
    assert "is a private address" in page and f'value="{site.url}"' in page


def test_a_page_that_failed_is_not_called_read(client, owner, shelf, site):
    client.force_login(owner)
    client.post(url_of(shelf.base), {"do": "address", "address": f"{site.url}/missing"})
    shelf.index()
    page = client.get(url_of(shelf.base)).text
    assert "Could not be read on" in page and "Read on" not in page


def test_a_base_names_the_agents_that_search_it(builder, shelf, deploy, connection):
    user = deploy(knowledge=["handbook"])
    deploy("Other", prompt="You have no handbook.")
    assert builder.get(url_of(shelf.base)).context["agents"] == [user]


def test_an_outsider_reaches_nothing(client, outsider, shelf, elsewhere, deploy):
    deploy()
    shelf.write(Hours="We open at nine.")
    own, pk = url_of(KnowledgeBase.objects.create(workspace=elsewhere, name="own")), shelf.base.documents.get().pk
    client.force_login(outsider)
    for url in (FOR_SUPPORT, url_of(shelf.base), f"{own}?document={pk}", f"{own}?document=x"):
        assert client.get(url).status_code == client.post(url, {"do": f"delete {pk}"}).status_code == 404
    assert shelf.states() == {"Hours": "ready"}
