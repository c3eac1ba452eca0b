import http.client

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from builder import limits
from builder.models import ApiKey, PrivateOrigin
from tests.api.conftest import Rest
from tests.knowledge import samples

BASE = "knowledge-bases/handbook"


@pytest.fixture
def rest(key):
    return Rest(key)


def test_documents_are_added_followed_searched_and_deleted(rest, shelf):
    text = rest.ok("post", f"{BASE}/documents/", {"title": "Hours", "text": "We open at nine."})
    for name, content in [("rates.docx", samples.word()), ("empty.txt", b"")]:
        sent = rest.post(f"{BASE}/documents/", {"file": SimpleUploadedFile(name, content)}, format="multipart")
        assert (sent.status_code, sent.json()["status"]) == (202, "queued")
    shelf.index()
    path = f"{BASE}/documents/{text['id']}/"
    assert rest.ok("get", path).items() >= {"status": "ready", "progress": 100, "passage_count": 1}.items()
    assert rest.ok("get", f"{path}passages/")["results"] == [{"text": "We open at nine."}]
    assert [each["error"] for each in rest.ok("get", f"{BASE}/documents/?status=failed")["results"]] == [
        "It has no text."
    ]
    (hit,) = rest.ok("post", f"{BASE}/search/", {"query": "open", "k": 1})["results"]
    assert hit | {"score": 0} == {
        "title": "Hours",
        "content": "We open at nine.",
        "score": 0,
        "url": "",
        "document": text["id"],
    }
    rest.ok("delete", path)
    assert [each["title"] for each in rest.ok("post", f"{BASE}/search/", {"query": "open crate"})["results"]] == [
        "rates.docx"
    ]


def test_a_source_takes_a_schedule(rest, shelf, site, workspace):
    body = {"address": site.page("/", "Hello"), "refresh_hours": 6}
    assert "private address" in rest.refused(400, "post", f"{BASE}/sources/", body)
    PrivateOrigin.objects.create(workspace=workspace, origin=site.url)
    source = rest.ok("post", f"{BASE}/sources/", body)
    assert rest.ok("post", f"{BASE}/sources/", {"address": site.url}).items() >= {"id": source["id"], **body}.items()
    shelf.index()
    assert shelf.contents("hello") == ["Hello"]
    rest.ok("delete", f"{BASE}/sources/{source['id']}/")
    assert shelf.contents("hello") == []


def test_a_base_changes_its_model_and_stays_while_it_is_used(rest, connection, deploy):
    assert rest.ok("post", "knowledge-bases/", {"name": "handbook", "connection": "main", "model": "m"})["model"] == "m"
    rest.ok("put", f"{BASE}/", rest.ok("get", f"{BASE}/"))
    assert rest.ok("patch", f"{BASE}/", {"connection": ""})["model"] == "none"
    agent = deploy(team=[{"name": "clerk", "knowledge": ["handbook"]}])
    assert "cannot be deleted while deployed agents use it: Support" in rest.refused(409, "delete", f"{BASE}/")
    assert "cannot be renamed" in rest.refused(409, "patch", f"{BASE}/", {"name": "other"})
    agent.archive()
    rest.ok("delete", f"{BASE}/")


def test_bad_requests_name_their_cause(rest, shelf):
    for path, body, cause in [
        ("knowledge-bases", {"name": "handbook"}, "already a knowledge base"),
        ("knowledge-bases", {"name": "x", "model": "/tmp"}, "An administrator may give a folder"),
        (f"{BASE}/documents", {}, "Send a title and a text"),
        (f"{BASE}/documents", {"text": "Hi"}, "title: must not be empty"),
        (f"{BASE}/documents", {"title": "A", "text": " "}, "text: must not be empty"),
        (f"{BASE}/documents", {"title": "A", "txt": "Hi"}, 'Did you mean "text"'),
        (f"{BASE}/sources", {"address": "https://a.test", "refresh_hours": 9000}, "from 0 to 8760"),
        (f"{BASE}/search", {"query": "a", "k": 0}, "k: "),
        (f"{BASE}/search", {"query": "a", "returns": "pages"}, "returns: "),
    ]:
        assert cause in rest.refused(400, "post", f"{path}/", body)


def test_only_the_workspaces_builders_are_let_in(shelf, site, elsewhere, workspace, deploy):
    shelf.write(Hours="We open at nine.")
    source = shelf.base.sources.create(workspace=workspace, kind="page", address=site.url)
    document = f"documents/{shelf.base.documents.get().pk}/"
    foreign, chat_only = (
        Rest(ApiKey(workspace=elsewhere).issue()),
        Rest(ApiKey(workspace=workspace, agent=deploy()).issue()),
    )
    rows = [
        ("get", document),
        ("get", f"{document}passages/"),
        ("delete", document),
        ("delete", f"sources/{source.pk}/"),
    ]
    for method, path in [
        *rows,
        ("get", ""),
        ("delete", ""),
        ("get", "documents/"),
        ("post", "documents/"),
        ("post", "sources/"),
    ]:
        foreign.refused(404, method, f"{BASE}/{path}")
        chat_only.refused(403, method, f"{BASE}/{path}")
        Rest().refused(401, method, f"{BASE}/{path}")
    foreign.refused(404, "post", f"{BASE}/search/", {"query": "open"})
    foreign.ok("post", "knowledge-bases/", {"name": "handbook"})
    for method, path in rows:
        foreign.refused(404, method, f"{BASE}/{path}")


def test_an_upload_past_the_limit_is_refused_before_it_has_arrived(server):
    client = http.client.HTTPConnection(server.removeprefix("http://"), timeout=20)
    client.request("POST", f"/api/v1/{BASE}/documents/", b"start", {"Content-Length": str(2 * limits.UPLOAD_BYTES)})
    answer = client.getresponse()
    assert answer.status == 413 and b"at most 100 MB" in answer.read()
    client.close()
