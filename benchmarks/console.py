"""The console's pages, and a turn's CPU, with 100,000 conversations and 1,000,000 turns: python -m benchmarks.console

The filled home takes about 9 GB and a few minutes. With --home it is kept, and used again the next time.
"""

import argparse
import html
import json
import re
import statistics
import subprocess
import sys
import tempfile
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

import httpx

from benchmarks import harness
from tests.support.clients import Api
from tests.support.servers import Installation

TARGET_MS, ROUNDS, AGENTS = 300, 5, 10
LIST, API = "/admin/runtime/conversation/", "/api/v1/conversations/"


def connect(installation: Installation, model_url: str) -> str:
    """Returns an API key."""
    where = ["--provider", "openai-compatible", "--base-url", model_url, "--model", "scripted"]
    installation.run("connection", "set", "main", *where)
    return installation.run("key", "create").stdout.strip()


def fill(installation: Installation, key: str, conversations: int) -> None:
    installation.serve()
    with Api(installation.url, key) as api:
        for number in range(1, AGENTS + 1):
            for version in (1, 2, 3):
                agent = harness.AGENT | {"name": f"Agent {number}", "description": f"Version {version}"}
                api.post("/apply/", json=agent).raise_for_status()
        api.start("agent-1").say("Hello")  # Its trace is copied.
    installation.stop()
    subprocess.run(
        [sys.executable, "-m", "benchmarks.console_fill", str(conversations)], env=installation.env, check=True
    )
    installation.run("apply", "-", stdin=json.dumps(harness.AGENT))


def link_in(page: httpx.Response, pattern: str) -> str:
    return html.unescape(re.search(pattern, page.text)[1])


def pages(client: httpx.Client) -> dict[str, str]:
    long_ago = f"until={datetime.now(UTC) - timedelta(days=80):%F}"
    [old, *_] = client.get(f"{API}?{long_ago}").json()["results"]
    return {
        "Home": "/admin/",
        "Home, 90 days": "/admin/?period=90d",
        "Home, 90 days of one agent": "/admin/?period=90d&agent=agent-1",
        "List": LIST,
        "List, a late page": LIST + link_in(client.get(f"{LIST}?{long_ago}"), r'href="([^"]+)" rel="next"'),
        "List, the busiest agent": f"{LIST}?agent=agent-1",
        "List, the quietest agent": f"{LIST}?agent=agent-{AGENTS}",
        "List, failed": f"{LIST}?failed=true",
        "List, thumbs down": f"{LIST}?rating=down",
        "List, an old version": f"{LIST}?agent=agent-1&version=1",
        "List, filters that hardly any passes": f"{LIST}?failed=true&rating=down&channel=key&version=1",
        "Search, a rare word": f"{LIST}?q=aardvark",
        "Search, the commonest word": f"{LIST}?q=the",
        "Search, common words": f"{LIST}?q=refund+order",
        "Search, a phrase of common words": f"{LIST}?q=%22your+order%22",
        "Search, a common word with filters": f"{LIST}?q=order&agent=agent-{AGENTS}&failed=true",
        "Transcript": f"{LIST}{old['id']}/change/",
        "Feedback": "/admin/feedback/",
        "API, conversations": API,
        "API, of one agent": f"{API}?agent=agent-1",
        "API, of one user": f"{API}?user=customer-42",
        "API, a rare word": f"{API}?q=aardvark",
        "API, the commonest word": f"{API}?q=the",
        "API, turns": f"{API}{old['id']}/turns/",
        "API, feedback": "/api/v1/feedback/",
        "Metrics": "/metrics",
    }


def milliseconds(client: httpx.Client, path: str) -> float:
    start = time.perf_counter()
    client.get(path).raise_for_status()
    return 1000 * (time.perf_counter() - start)


def time_pages(installation: Installation) -> bool:
    """Returns whether all met the target."""
    print(f"| Page | Median of {ROUNDS}, ms | Slowest, ms |\n|---|---|---|")
    medians = []
    with httpx.Client(base_url=installation.url, trust_env=False, follow_redirects=True, timeout=120) as client:
        client.get(installation.sign_in_link).raise_for_status()
        for name, path in pages(client).items():
            times = [milliseconds(client, path) for _ in range(ROUNDS)]
            medians.append(statistics.median(times))
            print(f"| {name} | {medians[-1]:.0f} | {max(times):.0f} |", flush=True)
    return max(medians) <= TARGET_MS


def compare_turns(full: Installation, key: str, model_url: str) -> None:
    """Each round lasts through some of the worker's, so that indexing is counted."""
    with harness.serving(model_url) as empty:
        servers = [empty, (full, key)]
        rounds = [[harness.load(*each, "stream", turns=150)["cpu_ms_per_turn"] for each in servers] for _ in range(3)]
    on_empty, on_full = map(statistics.median, zip(*rounds, strict=True))
    print(f"\nCPU per turn: {on_full:.2f} ms, and {on_empty:.2f} ms on an empty database")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--home", type=Path, help="where to keep the filled home; delete it to have it filled anew")
    parser.add_argument("--conversations", type=int, default=100_000)
    parser.add_argument("--pages-only", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, harness.scripted_model() as model_url:
        installation = Installation((options.home or Path(folder, "home")).resolve())
        filled = installation.home / "filled"
        if installation.home.exists() and not filled.exists():
            sys.exit(f"{installation.home} is not a home that this benchmark has filled. Name a new folder.")
        try:
            key = connect(installation, model_url)
            if not filled.exists():
                fill(installation, key, options.conversations)
                filled.touch()
            installation.serve()
            is_quick = time_pages(installation)
            if not options.pages_only:
                compare_turns(installation, key, model_url)
        finally:
            installation.stop()
    sys.exit(None if is_quick else f"A page took more than {TARGET_MS} ms.")


if __name__ == "__main__":
    main()
