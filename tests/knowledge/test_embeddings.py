import pytest

from builder.errors import Invalid
from builder.models import Connection, PrivateOrigin
from runtime.knowledge import indexing, search
from runtime.knowledge.embedding import vectors
from runtime.knowledge.models import Passage


@pytest.fixture
def stand_in(operator, site, shelf):
    """Makes a connection the base's, and sets the vector that it gives for any one text."""

    def stand_in(*vector, provider="openai-compatible", path="/v1/embeddings"):
        site.page(path, {"data": [{"embedding": vector}]})
        if not shelf.base.connection:
            url = site.url + "/v1" * (provider == "openai-compatible")
            connection = Connection(name="vectors", provider=provider, base_url=url)
            connection.prepare(operator, site.KEY)
            connection.store(operator)
            shelf.change(connection="vectors", model="embedder")

    return stand_in


def sizes():
    return {len(passage.vector) // 4 for passage in Passage.objects.all()}


@pytest.mark.parametrize(
    ("provider", "root"),
    [("openai", "/v1"), ("ollama", "/v1"), ("azure-openai", "/openai/v1"), ("gemini", "/v1beta/openai")],
)
def test_a_provider_is_asked_at_its_own_path(shelf, site, stand_in, provider, root):
    stand_in(1, 0, provider=provider, path=f"{root}/embeddings")
    shelf.write(Hours="We open at nine.")
    (request,) = site.requests
    assert request.values == {"model": "embedder", "input": ["We open at nine."]}
    assert request.headers["Authorization"] == f"Bearer {site.KEY}"
    assert sizes() == {2}


def test_meaning_finds_what_keywords_cannot(shelf, stand_in):
    stand_in(5, 0)
    shelf.write(A="Cats purr.")
    stand_in(0, 1)
    shelf.write(B="Dogs bark.")
    assert shelf.contents("hound") == ["Dogs bark.", "Cats purr."]
    stand_in(1, 0.2)
    assert shelf.contents("kitten") == ["Cats purr.", "Dogs bark."]
    assert shelf.contents("bark")[0] == "Dogs bark."


def test_a_change_of_model_indexes_again_while_keywords_serve(shelf, stand_in, connection):
    stand_in(1, 0)
    shelf.write(A="Cats purr.", B="Dogs bark.")
    shelf.change(connection="main", model="scripted")
    assert shelf.contents("dogs")[0] == "Dogs bark."
    indexing.step(shelf.base.row)
    assert sizes() == {2, 384}
    assert [shelf.contents(word)[0] for word in ("cats", "dogs")] == ["Cats purr.", "Dogs bark."]
    shelf.index()
    assert sizes() == {384} and set(shelf.states().values()) == {"ready"}


@pytest.mark.parametrize("noticed_by", ["search", "indexing"])
def test_a_model_swapped_behind_its_name_is_noticed(shelf, stand_in, noticed_by):
    stand_in(1, 0)
    shelf.write(A="Cats purr.")
    stand_in(1, 0, 0)
    if noticed_by == "search":
        assert shelf.contents("cats") == ["Cats purr."]
    shelf.write(**{"B": "Dogs bark."} if noticed_by == "indexing" else {})
    assert sizes() == {3}


@pytest.mark.parametrize(
    ("answer", "status", "cause"),
    [({"error": "Bad key"}, 401, "401: Bad key"), ({"data": []}, 200, "one vector for each"), ("", 503, "503")],
)
def test_a_failing_provider_leaves_keywords_and_is_caught_up_with(
    shelf, site, stand_in, monkeypatch, answer, status, cause
):
    monkeypatch.setattr(vectors, "PATIENCE", (0, 0))
    stand_in(1, 0)
    shelf.write(A="Cats purr.")
    site.page("/v1/embeddings", answer, status=status)
    hits, notice = search.find(shelf.base.workspace_id, "handbook", "cats", 1, "chunks")
    assert hits[0].title == "A" and cause in notice
    shelf.write(B="Dogs bark.", C="Cows moo.")
    assert len(site.requests) == (5 if status == 503 else 3)
    assert cause in shelf.base.notice and shelf.contents("dogs")[0] == "Dogs bark."
    stand_in(1, 0)
    shelf.base.try_again()
    shelf.index()
    assert sizes() == {2} and not shelf.base.notice


def test_embeddings_pass_the_outbound_guard(shelf, site, stand_in):
    stand_in(1, 0)
    PrivateOrigin.objects.all().delete()
    shelf.write(A="Cats purr.")
    assert "private address" in shelf.base.notice and not site.requests


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"connection": "mian", "model": "m"}, 'no connection "mian". Did you mean "main"'),
        ({"connection": "main"}, "model: must be one of the connection's"),
        ({"connection": "claude", "model": "m"}, "connection: must be to one of these providers"),
        ({"model": "text-embedding-3-small"}, "model: Give an id on Hugging Face"),
    ],
)
def test_settings_that_cannot_work_are_refused(shelf, connection, workspace, fields, cause):
    Connection.objects.create(workspace=workspace, name="claude", provider="anthropic")
    with pytest.raises(Invalid, match=cause):
        shelf.change(**fields)
