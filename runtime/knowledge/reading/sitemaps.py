"""Lists the pages of a site from its sitemaps."""

import gzip
import io
import re
from collections.abc import Collection
from contextlib import suppress
from xml.etree import ElementTree

from yarl import URL

from builder import limits
from builder.errors import PlatformError
from runtime.tools.builtin import fetching, isolation


def is_sitemap(address: str) -> bool:
    return bool(re.search(r"\.xml(\.gz)?$|sitemap[^/]*\.txt$", URL(address).path, re.IGNORECASE))


async def pages_of(address: str, private: Collection[str]) -> list[str]:
    """Those on the site's host and under its path. If one sitemap fails all do, since a missing page is deleted."""
    site = URL(address)
    waiting, under = ([address], "") if is_sitemap(address) else (await sitemaps_of(site, private), site.path)
    hosts, pages = {host_of(site)}, dict[str, None]()
    for number, sitemap in enumerate(waiting, 1):
        try:
            fetched = await fetching.fetch(sitemap, private)
            kind, *listed = (await isolation.apart(entries, fetched.body)).split("\n")
        except PlatformError as error:
            raise PlatformError(f"The sitemap {sitemap} cannot be read. {error.message}") from None
        hosts.add(host_of(URL(fetched.url)))
        for entry in listed:
            with suppress(ValueError):
                url = URL(fetched.url).join(URL(entry)).with_fragment(None)
                if kind == "sitemapindex":
                    waiting += [str(url)] if str(url) not in waiting[: limits.SITEMAPS] else []
                elif host_of(url) in hosts and f"{url.path}/".startswith(f"{under.rstrip('/')}/"):
                    pages[str(url)] = None
        if len(pages) > limits.SOURCE_DOCUMENTS or max(number, len(waiting)) > limits.SITEMAPS:
            most = f"{limits.SOURCE_DOCUMENTS:,} pages or {limits.SITEMAPS} sitemaps"
            raise PlatformError(f"The site has more than {most}. Add a part of it, or one of its sitemaps.")
    if not pages:
        raise PlatformError(f"The sitemap lists no page under {site.origin()}{under}.")
    return list(pages)


def host_of(url: URL) -> str:
    return (url.host or "").removeprefix("www.")


async def sitemaps_of(site: URL, private: Collection[str]) -> list[str]:
    """Those that robots.txt names, or else the first of the usual places that has one."""
    with suppress(fetching.Unreachable, ValueError):
        robots = (await fetching.fetch(str(site.origin() / "robots.txt"), private)).body.decode(errors="replace")
        if named := re.findall(r"(?im)^[ \t]*sitemap:[ \t]*(\S+)", robots):
            return list(dict.fromkeys(str(site.join(URL(each))) for each in named))
    if site.path.strip("/"):
        with suppress(fetching.Unreachable):
            if b"<loc>" in (own := await fetching.fetch(str(site / "sitemap.xml"), private)).body:
                return [own.url]
    return [str(site.origin() / "sitemap.xml")]


def entries(body: bytes) -> str:
    """The sitemap's kind, and then its addresses, each on a line."""
    try:
        if body.startswith(b"\x1f\x8b"):
            body = gzip.GzipFile(fileobj=io.BytesIO(body)).read(limits.UPLOAD_BYTES)
        if (body := body.removeprefix(b"\xef\xbb\xbf").lstrip()).startswith(b"http"):
            return "\n".join(["urlset", *body.decode().split()])
        root = ElementTree.fromstring(body)
    except MemoryError, RecursionError:
        raise
    except Exception:  # Three formats, each with errors of its own.
        raise PlatformError("It is not a sitemap.") from None
    if (kind := root.tag.rpartition("}")[2]) not in ("urlset", "sitemapindex"):
        raise PlatformError("It is not a sitemap.")
    return "\n".join([kind, *(place.text.strip() for place in root.iterfind("*/{*}loc") if place.text)])
