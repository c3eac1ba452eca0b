"""Search among 100,000 passages, and a long PDF indexed while chats go on: python -m benchmarks.knowledge_scale

The text is made up, with words as unevenly frequent as a real language's. The scripted model embeds the passages that
are searched. The default local model embeds the PDFs.
"""

import argparse
import itertools
import random
import statistics
import textwrap
import time
from contextlib import suppress

import psutil

from benchmarks import harness
from tests.knowledge.samples import pdf_of
from tests.support.clients import Api
from tests.support.servers import Installation

chance = random.Random(1)
SYLLABLES = [start + vowel + end for start in "bdfghklmnprstvw" for vowel in "aeiou" for end in ("", "n", "r", "s")]
WORDS = ["".join(chance.choices(SYLLABLES, k=1 + (rank > 50) + (rank > 2000))) for rank in range(100_000)]
SHARES = list(itertools.accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))
PASSAGES_A_DOCUMENT = 1_000


def paragraph() -> str:
    """About 950 characters."""
    return " ".join(chance.choices(WORDS, cum_weights=SHARES, k=250))[:950].rpartition(" ")[0] + "."


def megabytes(installation: Installation) -> float:
    """Of all the server's processes."""
    server, total = psutil.Process(installation.process.pid), 0
    for process in [server, *server.children(recursive=True)]:
        with suppress(psutil.Error):
            total += process.memory_info().rss
    return total / 1e6


def spread(seconds: list[float]) -> str:
    median, slow = statistics.median(seconds), statistics.quantiles(seconds, n=20)[-1]
    return f"{median * 1000:.0f} ms at the median, {slow * 1000:.0f} ms at the 95th percentile"


def search(installation: Installation, api: Api, passages: int) -> None:
    api.post("/knowledge-bases/", json={"name": "large", "connection": "main", "model": "scripted"}).raise_for_status()
    path, wanted, started = "/knowledge-bases/large", [], time.monotonic()
    for number in range(passages // PASSAGES_A_DOCUMENT):
        texts = [paragraph() for _ in range(PASSAGES_A_DOCUMENT)]
        wanted += chance.sample(texts, 3)
        api.post(f"{path}/documents/", json={"title": str(number), "text": "\n\n".join(texts)}).raise_for_status()
    while api.get(f"{path}/documents/?status=ready").json()["count"] < passages // PASSAGES_A_DOCUMENT:
        assert not api.get(f"{path}/documents/?status=failed").json()["count"]
        time.sleep(2)
    print(f"{passages:,} passages were indexed in {time.monotonic() - started:.0f} s.")
    web = psutil.Process(installation.process.pid)
    seconds, cpu, found, memory = [], [], 0, web.memory_info().rss
    for text in wanted:
        query, started = " ".join(chance.sample(text.split(), 12)), time.perf_counter()
        answer = api.post(f"{path}/search/", json={"query": query}).json()
        seconds.append(time.perf_counter() - started)
        cpu.append(sum(web.cpu_times()[:2]))
        assert not answer["notice"], answer["notice"]
        found += any(hit["content"] == text for hit in answer["results"])
    print(f"The first search takes {seconds[0]:.1f} s, and adds {(web.memory_info().rss - memory) / 1e6:.0f} MB.")
    print(f"Later ones take {spread(seconds[1:])}, through the API and with the query's embedding.")
    print(f"Each costs the server {(cpu[-1] - cpu[0]) / (len(cpu) - 1) * 1000:.0f} ms of CPU.")
    print(f"{found} of {len(wanted)} queries of 12 words found the passage that they were taken from.", flush=True)


def page() -> bytes:
    lines = textwrap.wrap(" ".join(paragraph() for _ in range(3)), 90)
    return f"BT /F 4 Tf 5 TL 5 195 Td {' '.join(f'({line}) Tj T*' for line in lines)} ET".encode()


def turn(api: Api) -> float:
    time.sleep(0.1)
    chat, started = api.start("bench"), time.perf_counter()
    chat.say("Hello")
    return time.perf_counter() - started


def long_pdf(installation: Installation, api: Api) -> None:
    api.post("/knowledge-bases/", json={"name": "books"}).raise_for_status()
    print(f"With nothing to index, a turn takes {spread([turn(api) for _ in range(100)])}.")
    for pages in (50, 500):
        file = (f"{pages}.pdf", pdf_of(*(page() for _ in range(pages))))
        started, path = time.monotonic(), "/knowledge-bases/books/documents/"
        document, turns, peak = api.post(path, files={"file": file}).json(), [], 0.0
        while document["status"] != "ready":
            turns.append(turn(api))
            peak, document = max(peak, megabytes(installation)), api.get(f"{path}{document['id']}/").json()
            assert not document["error"], document["error"]
        assert not (notice := api.get("/knowledge-bases/books/").json()["notice"]), notice
        done = f"{pages} pages, {document['passage_count']:,} passages: {time.monotonic() - started:.0f} s"
        print(f"{done}, at most {peak:.0f} MB in all processes. A turn takes {spread(turns)}.", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["search", "pdf"])
    parser.add_argument("--passages", type=int, default=100_000)
    options = parser.parse_args()
    for part in [options.only] if options.only else ["search", "pdf"]:
        with harness.scripted_model() as url, harness.serving(url) as (server, key), Api(server.url, key) as api:
            search(server, api, options.passages) if part == "search" else long_pdf(server, api)


if __name__ == "__main__":
    main()
