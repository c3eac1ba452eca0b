import pytest

from builder.models import PrivateOrigin

HIT = {"title": "Tea & cake", "url": "https://tea.example/", "content": "All about\n tea"}
MARKED = {"title": "Tea &amp; cake", "url": HIT["url"], "description": "All about <strong>tea</strong>"}
ENTRY = "1. Tea & cake\nhttps://tea.example/\nAll about tea"
PLAIN = {"results": [HIT, HIT]}
ENGINES = [
    ("brave", "web", "/res/v1/web/search", {"web": {"results": [MARKED]}}, {"q": "tea & é", "count": "1"}),
    ("brave", "news", "/res/v1/news/search", {"results": [MARKED]}, {"q": "tea & é", "count": "1"}),
    ("tavily", "web", "/search", PLAIN, {"query": "tea & é", "max_results": 1, "topic": "general"}),
    ("tavily", "news", "/search", PLAIN, {"query": "tea & é", "max_results": 1, "topic": "news"}),
    ("searxng", "web", "/search", PLAIN, {"q": "tea & é", "format": "json", "categories": "general"}),
    ("searxng", "news", "/search", PLAIN, {"q": "tea & é", "format": "json", "categories": "news"}),
]
KEY_HEADERS = {"brave": "X-Subscription-Token", "tavily": "Authorization"}
ARTICLES = [
    {"index": 2, "title": "Pot", "fullurl": "https://wiki.example/Pot"},
    {"index": 1, "title": HIT["title"], "fullurl": HIT["url"], "extract": HIT["content"]},
]


@pytest.mark.parametrize(("name", "source", "path", "answer", "sent"), ENGINES)
def test_a_service_that_is_set_up_searches_web_and_news(tools, site, set_up, name, source, path, answer, sent):
    set_up(name)
    site.page(path, answer)
    assert tools.one("websearch", query="tea & é", source=source, max_results=1).endswith(f".\n\n{ENTRY}")
    [request] = site.requests
    assert request.values == sent
    assert name == "searxng" or request.headers[KEY_HEADERS[name]].removeprefix("Bearer ") == site.KEY


def test_without_a_key_it_says_what_it_covers_and_gives_credit(tools, site, set_up):
    set_up("wikipedia", "gdelt")
    site.page("/w/api.php", {"query": {"pages": ARTICLES}})
    site.page("/api/v2/doc/doc", {"articles": [HIT | {"seendate": "20240305T031500Z"}]})
    calls = [{"query": "tea in pots", "source": source} for source in ("web", "wikipedia", "news")]
    web, wikipedia, news = tools.all("websearch", calls)
    assert wikipedia.startswith("From Wikipedia (CC BY-SA") and f"{ENTRY}\n\n2. Pot" in wikipedia
    assert web.startswith("Only Wikipedia was searched") and web.endswith(wikipedia)
    assert news.startswith("Only headlines") and "gdeltproject.org" in news and "Tea & cake (2024-03-05)" in news
    asked = {request.path: request for request in site.requests}
    assert asked["/w/api.php"].headers["User-Agent"].startswith("agentplatform/")
    assert asked["/api/v2/doc/doc"].values["query"] == "tea pots"


def test_a_failure_names_its_cause_and_never_the_key(tools, site, other_site, set_up):
    set_up("brave")
    echo = {"web": {"results": [MARKED | {"title": site.KEY}]}}
    for answer, words in [
        ({"body": echo, "status": 401}, "Brave Search refused the key"),
        ({"body": echo, "status": 429}, "quota"),
        ({"body": echo, "status": 500}, "status 500"),
        ({"status": 302, "Location": other_site.url}, "has moved"),
        ({"body": f"<p>{site.KEY}"}, "usual format"),
        ({"body": '{"a":' * 100_000}, "usual format"),
        ({"body": {"type": "search"}}, "Nothing was found"),
        ({"body": echo}, "1. [key]"),
    ]:
        site.page("/res/v1/web/search", **answer)
        result = tools.one("websearch", query="tea")
        assert words in result and site.KEY not in result
    assert not other_site.requests


def test_a_private_service_stops_when_its_leave_is_revoked(tools, site, set_up):
    set_up("searxng")
    PrivateOrigin.objects.filter(origin=site.url).delete()
    tools.check_refusals("websearch", [({"query": "tea"}, "private address"), ({"query": " "}, "1 to 400")])
    assert not site.requests
