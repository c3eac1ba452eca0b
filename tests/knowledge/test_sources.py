import gzip
from dataclasses import replace
from datetime import timedelta

import pytest
from django.utils import timezone

from builder import limits
from builder.errors import Forbidden, PlatformError
from runtime.knowledge import documents, sources
from tests.knowledge import samples
from tests.tools.site import Site


def add(shelf, address, **options):
    source = sources.add(shelf.caller, shelf.base, str(address), **options)
    shelf.index()
    source.refresh_from_db()
    return source


def sitemap(*urls, kind="urlset"):
    entries = "".join(f"<url><loc>\n  {url}\n</loc></url>" for url in urls)
    return f'\n<?xml version="1.0"?><{kind} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</{kind}>'


def test_a_page_is_read_again_when_it_is_due(shelf, site):
    source = add(shelf, (url := site.page("/hours", "<title>Hours</title>We open at nine.")) + "#top", hours=24)
    assert [(hit.title, hit.content, hit.url) for hit in shelf.find("open")] == [("Hours", "We open at nine.", url)]
    assert timedelta(hours=23) < source.due_at - timezone.now() < timedelta(hours=24)
    site.page("/hours", "<title>Hours</title>We open at ten.")
    shelf.index()
    assert shelf.contents("open") == ["We open at nine."]
    shelf.base.sources.update(due_at=timezone.now())
    shelf.index()
    assert shelf.contents("open") == ["We open at ten."]


def test_a_page_that_is_down_is_kept_and_one_that_is_gone_is_not(shelf, site):
    for status, found in [(200, 1), (503, 1), (404, 0), (200, 1)]:
        add(shelf, site.page("/terms", samples.pdf("The terms."), "application/octet-stream", status))
        document = shelf.base.documents.get()
        assert document.error == ("" if status == 200 else f"The page answered with HTTP status {status}.")
        assert len(shelf.find("terms")) == found
    documents.remove([document])
    assert not shelf.base.sources.exists()


def test_a_site_follows_its_sitemaps(shelf, site):
    one, two, blog = (site.page(f"/{path}", f"<title>{path}</title>Text") for path in ("help/1", "help/2", "helpers"))
    with Site() as foreign:
        listed = sitemap(one, one, blog, foreign.url.replace("127.0.0.1", "localhost") + "/help/3", "mailto:a@b")
        first = site.page("/first.xml.gz", gzip.compress(listed.encode()), "application/gzip")
        index = sitemap(first, site.page("/second.xml", sitemap(two)), f"{site.url}/index.xml", kind="sitemapindex")
        site.page("/robots.txt", f"User-agent: *\r\nSitemap: {site.page('/index.xml', index)}\r\n", "text/plain")
        add(shelf, f"{site.url}/help", site=True)
        assert shelf.states() == {"help/1": "ready", "help/2": "ready"} and not foreign.requests

    site.page("/second.xml", "<html>Down for maintenance")
    assert "second.xml cannot be read. It is not a sitemap" in add(shelf, f"{site.url}/help", site=True).error
    assert len(shelf.states()) == 2
    site.page("/second.xml", sitemap())
    source = add(shelf, f"{site.url}/help", site=True)
    assert [hit.title for hit in shelf.find("text")] == ["help/1"]
    sources.remove(source)
    assert shelf.find("text") == []


@pytest.mark.parametrize("order", [1, -1])
def test_a_page_stays_while_any_source_has_it(shelf, site, order):
    page = site.page("/hours", "We open at nine.")
    addresses = [page, site.page("/sitemap.xml", sitemap(page))][::order]
    first, second = (add(shelf, address) for address in addresses)
    sources.remove(first)
    assert shelf.contents("open") == ["We open at nine."]
    sources.remove(second)
    assert shelf.contents("open") == []


def test_a_page_that_leaves_its_site_stays_if_it_was_added_itself(shelf, site):
    page, other = site.page("/hours", "We open at nine."), site.page("/other", "Other")
    for address in (site.page("/sitemap.xml", sitemap(page, other)), page):
        add(shelf, address)
    add(shelf, site.page("/sitemap.xml", sitemap(other)))
    assert shelf.contents("open", k=1) == ["We open at nine."]


def test_a_site_past_the_limit_is_refused(shelf, site, monkeypatch):
    monkeypatch.setattr(limits, "SOURCE_DOCUMENTS", 2)
    assert "more than 2 pages" in add(shelf, site.page("/sitemap.xml", sitemap("/1", "/2", "/3"))).error
    assert not shelf.states()


def test_a_private_address_needs_the_operators_leave(shelf, site, operator, tmp_path):
    member = replace(operator, kind="member", is_operator=False)
    with pytest.raises(PlatformError, match="private address"):
        sources.add(member, shelf.base, site.page("/", "Hello"))
    with pytest.raises(Forbidden, match="Only an administrator"):
        sources.add(member, shelf.base, str(tmp_path))
    with Site() as other:
        add(shelf, site.page("/away", status=302, Location=other.page("/", "Private")))
        assert "private address" in shelf.base.documents.get().error and not other.requests


@pytest.mark.parametrize(
    "address", ["", "ftp://example.com", "file:///tmp", "http://", "http://[", "not an address", "http://a:b@c.test"]
)
def test_what_is_no_web_address_is_refused(shelf, address):
    with pytest.raises(PlatformError, match="The address must"):
        add(shelf, address)


def test_a_folder_is_kept_in_step(shelf, tmp_path):
    (folder := tmp_path / "docs").joinpath("old/.git").mkdir(parents=True)
    for name in ("a.md", "old/a.md", "old/.git/notes.txt", "~$lock.docx", "photo.png", "../outside.txt"):
        (folder / name).write_text(f"Text of {name}")
    (folder / "link.txt").symlink_to(tmp_path / "outside.txt")
    assert add(shelf, folder).note == "Left out, as links or files of other types: link.txt, photo.png"
    assert shelf.states() == {"a.md": "ready", "old/a.md": "ready"}
    (folder / "old/a.md").unlink()
    (folder / "a.md").write_text("New text")
    source = add(shelf, folder)
    assert shelf.contents("text") == ["New text"]

    folder.rename(tmp_path / "unplugged")
    sources.refresh(source)
    shelf.index()
    assert "cannot be read" in shelf.base.sources.get().error and shelf.contents("text") == ["New text"]
