"""Fetches a URL that a model or a builder chose."""

import asyncio
import os
import re
from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager
from typing import NamedTuple

import aiohttp
from yarl import URL

from builder import limits
from builder.errors import PlatformError
from runtime import outbound

MAX_URL_LENGTH = 4000
REDIRECTS = {301, 302, 303, 307, 308}


class Unreachable(PlatformError):
    code = "service_failed"
    status = 502


class Gone(Unreachable):
    pass


class Document(NamedTuple):
    url: str
    """Where the redirects ended."""
    content_type: str
    body: bytes

    @property
    def is_pdf(self) -> bool:
        return b"%PDF-" in self.body[:1024] and "html" not in self.content_type


@asynccontextmanager
async def reaching(name: str) -> AsyncIterator[None]:
    """Bounds an exchange in time and words its failures. The client's own words hold the URL, and so maybe a key."""
    try:
        async with asyncio.timeout(limits.FETCH_SECONDS):
            yield
        return
    except TimeoutError:
        cause = f"did not finish answering within {limits.FETCH_SECONDS} seconds"
    except aiohttp.ClientConnectorDNSError:
        cause = "cannot be reached: its host name was not found"
    except aiohttp.ClientSSLError:
        cause = "cannot be reached: its TLS certificate or settings are not valid"
    except aiohttp.ClientConnectorError as error:
        private = "is at a private address, which no administrator has allowed"
        cause = private if outbound.was_refused(error) else "cannot be reached: the connection failed"
    except ValueError:
        cause = "is not at a valid web address"
    except aiohttp.ClientError:
        cause = "sent a broken or incomplete answer"
    raise Unreachable(f"{name} {cause}.") from None


async def body_of(response: aiohttp.ClientResponse, most: int, name: str) -> bytes:
    """The whole body, which may have `most` bytes once it is decompressed."""
    if (response.content_length or 0) > most or len(body := await outbound.read(response, most + 1)) > most:
        raise Unreachable(f"{name} sent more than the limit of {most // 1_000_000} MB.")
    return body


def is_intranet(url: URL) -> bool:
    listed = {entry.strip().lower() for entry in os.environ.get("AGENTPLATFORM_INTRANET", "").split(",")}
    return bool(listed & {url.host, url.host_subcomponent, f"{url.host_subcomponent}:{url.port}"})


async def fetch(address: str, private_origins: Collection[str] = ()) -> Document:
    """Follows redirects itself, since leave to be private is given to each host and not to where it points."""
    if len(address := address.strip()) > MAX_URL_LENGTH:
        raise PlatformError(f"The URL is longer than {MAX_URL_LENGTH} characters.")
    async with reaching("The page"):
        url = URL(f"https://{address}" if re.match(r"[\w-]+(\.[\w-]+)+(/|$)", address) else address)
        for _ in range(limits.FETCH_REDIRECTS + 1):
            if url.scheme not in ("http", "https") or not url.host:
                raise PlatformError("Only http:// and https:// addresses can be read.")
            private = is_intranet(url) or str(url.origin()) in private_origins
            async with outbound.session(private=private).get(url, allow_redirects=False) as response:
                if response.status in REDIRECTS and "Location" in response.headers:
                    url = url.join(URL(response.headers["Location"]))
                    continue
                if response.status >= 300:
                    kind = Gone if response.status in (404, 410) else Unreachable
                    raise kind(f"The page answered with HTTP status {response.status}.")
                body = await body_of(response, limits.FETCH_BYTES, "The page")
                return Document(str(url), response.headers.get("Content-Type", "").lower(), body)
    raise Unreachable(f"The page redirects more than {limits.FETCH_REDIRECTS} times.")
