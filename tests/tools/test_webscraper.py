import gzip
import itertools
import re
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from builder import limits
from tests.support.servers import eventually

PAGE = """<!doctype html><html lang="en"><head><title>Tea  shop</title>
<meta name="description" content="Loose leaves"><meta property="og:type" content="website">
<link rel="canonical" href="/shop"><style>p {color: red}</style></head><body>
<nav><nav><a href="/">Home</a></nav> <a href="#top">Top</a></nav>
<h1>Our <em>tea</em>s</h1><script>track()</script><!-- draft --><p hidden>Sold out</p>
<p>Green &amp;
   black.<br>See <a href="prices?a=1">the prices</a> or <a href="javascript:chat()">chat</a>.</p>
<ul><li><p>Sencha</p><li>Assam</ul>
<table><tr><th>Tea<th>Price<tr><td><p>Sencha</p><td class="price">4.50<tr><td>Assam<td class="price">3</table>
<pre>steep
  3 min</pre></body></html>"""
TEXT = """Tea shop

# Our teas
Green & black.
See the prices or chat.
- Sencha
- Assam
| Tea | Price
| Sencha | 4.50
| Assam | 3
steep
  3 min"""


def test_each_operation_reads_its_part_of_the_page(tools, site):
    url = site.page("/shop/teas", PAGE)
    prices = f"[the prices]({site.url}/shop/prices?a=1)"
    facts = f"title: Tea shop\nlanguage: en\ncanonical: {site.url}/shop\ndescription: Loose leaves\nog:type: website"
    moved = site.page("/old", status=301, Location="/shop/teas")
    table = [
        ({"url": url}, TEXT),
        ({"url": moved, "extract": "links"}, f"[Home]({site.url}/)\n{prices}"),
        ({"url": url, "extract": "links", "selector": "p"}, prices),
        ({"url": url, "selector": "li"}, "- Sencha\n\n- Assam"),
        ({"url": url, "selector": "td.price"}, "4.50\n\n3"),
        ({"url": url, "extract": "metadata"}, f"url: {url}\n{facts}"),
        ({"url": site.page("/a", "<p>Чай".encode("koi8-r"), "text/html; charset=koi8-r")}, "Чай"),
        ({"url": site.page("/b", "<meta charset=shift_jis><p>お茶".encode("shift_jis"))}, "お茶"),
        ({"url": site.page("/c", "<p>Thé")}, "Thé"),
        ({"url": site.page("/d", {"tea": "<b>"})}, '{"tea": "<b>"}'),
        ({"url": site.page("/e", "<span>" * 5000 + "deep")}, "deep"),
    ]
    tools.check_answers("webscraper", table)


def test_a_long_page_is_read_in_parts_that_add_up(tools, site):
    text = " ".join(f"word{number}" for number in range(2000))
    url = site.page("/long", f"<p>{text}")
    first, note = tools.one("webscraper", url=url).split("\n")
    assert first + tools.one("webscraper", url=url, offset=int(re.search(r"offset=(\d+)", note)[1])) == text


def test_a_refusal_names_its_cause(tools, site):
    url = site.page("/", PAGE)
    bomb = gzip.compress(bytes(5 * limits.FETCH_BYTES), 1)
    table = [
        ({"url": url, "selector": "p["}, "not a valid CSS selector"),
        ({"url": url, "selector": "video"}, "Nothing on the page matches"),
        ({"url": url, "offset": 5000}, "outside the result"),
        ({"url": f"{url}missing"}, "status 404"),
        ({"url": "http://["}, "valid web address"),
        ({"url": url.replace("http", "ftp")}, "Only http"),
        ({"url": site.page("/ftp", status=302, Location=url.replace("http", "ftp"))}, "Only http"),
        ({"url": site.page("/circle", status=302, Location="/circle")}, "redirects more than"),
        ({"url": site.page("/app", "<div id=app></div><script>start()</script>")}, "JavaScript"),
        ({"url": site.page("/pdf", b"%PDF-1.4", "application/pdf")}, "pdfreader"),
        ({"url": site.page("/png", b"\x89PNG", "image/png")}, "image/png"),
        ({"url": site.page("/short", "<p>Tea", Content_Length="500")}, "incomplete"),
        ({"url": site.page("/endless", itertools.repeat(b"tea " * 50_000))}, "limit of 10 MB"),
        ({"url": site.page("/bomb", bomb, Content_Encoding="gzip")}, "limit of 10 MB"),
    ]
    tools.check_refusals("webscraper", table)


def test_a_slow_drip_is_given_up(tools, site, monkeypatch):
    monkeypatch.setattr(limits, "FETCH_SECONDS", 0.3)
    drip = (time.sleep(0.02) or b"." for _ in itertools.count())
    assert "did not finish answering" in tools.one("webscraper", url=site.page("/", drip))


def test_a_page_that_takes_too_long_is_stopped_while_other_chats_go_on(tools, site, monkeypatch):
    with monkeypatch.context() as patch, ThreadPoolExecutor() as pool:
        patch.setattr(limits, "PARSER_SECONDS", 2)
        stuck = pool.submit(tools.one, "webscraper", url=site.page("/nested", "<div>" * 1_900_000))
        eventually(lambda: site.requests)
        assert tools.api.start(tools.slug).say("[[say Here.]]")["text"] == "Here."
        assert not stuck.done()
        assert "takes more than 2 seconds" in stuck.result()
    assert tools.one("webscraper", url=site.page("/", "<p>Tea")) == "Tea"


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux enforces the limit")
def test_a_page_that_takes_too_much_memory_is_stopped(tools, site):
    unclosed = "".join(f"<b id={number}>" for number in range(3000))  # Each paragraph opens them all again.
    assert "too much memory" in tools.one("webscraper", url=site.page("/bold", f"<p>{unclosed}" + "<p>x" * 100_000))
    assert tools.one("webscraper", url=site.page("/", "<p>Tea")) == "Tea"


def test_a_private_host_off_the_intranet_list_is_never_reached(tools, site, other_site):
    private = other_site.page("/", "<p>Salaries")
    by_name = private.replace("127.0.0.1", "localhost")
    urls = [
        private,
        by_name,
        site.page("/away", status=307, Location=private),
        private.replace("//", "//wiki.example@"),
    ]
    for name in ("webscraper", "pdfreader"):
        tools.check_refusals(name, [({"url": url}, "private address") for url in urls])
    assert not other_site.requests


def test_a_host_is_listed_with_or_without_its_port_and_a_services_leave_does_not_count(
    tools, site, set_up, monkeypatch
):
    set_up("searxng")
    url = site.page("/", "<p>Handbook")
    monkeypatch.setenv("AGENTPLATFORM_INTRANET", "127.0.0.1")
    assert tools.one("webscraper", url=url) == "Handbook"
    monkeypatch.delenv("AGENTPLATFORM_INTRANET")
    assert "private address" in tools.one("webscraper", url=url)
