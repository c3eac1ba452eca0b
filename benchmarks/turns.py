"""Side by side with both peers, on one scripted model: python -m benchmarks.turns [MEASURE...] [--chart FILE]"""

import argparse
import statistics
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks import chart, harness

SERVERS = {"agentplatform": "agentplatform", "agno": "Agno AgentOS", "langgraph": "LangGraph"}
BUDGETED = harness.AGENT | {"budget": {"tokens": 10**12, "per": "month"}}
SLOWEST_MS = 3000

Run = Callable[..., dict[str, Any]]
"""Starts one server afresh, and takes the workload, the number of users and the turns of each."""


class Measure(NamedTuple):
    label: str
    take: Callable[[Run], float]
    rounds: int = 3
    more_is_better: bool = False


def cpu(workload: str, **options: Any) -> Callable[[Run], float]:
    return lambda run: harness.flawless(run(workload, 16, 15, **options))["cpu_ms_per_turn"]


def live_streams(run: Run) -> float:
    """The most users whose turns all succeed in time, to within a tenth."""
    held, failed = 0, 0
    while not failed or failed - held > max(held / 10, 5):
        users = (held + failed) // 2 if failed else 2 * held or 100
        result = run("paced", users, 3)
        held, failed = (held, users) if result["errors"] or result["total_ms_p99"] >= SLOWEST_MS else (users, failed)
    return held


MEASURES = {
    "stream": Measure("CPU ms for a `stream` turn", cpu("stream")),
    "budget": Measure("The same, with a budget", cpu("stream", agent=BUDGETED)),
    "tool": Measure("CPU ms for a `tool` turn", cpu("tool")),
    "reply": Measure("CPU ms for a `reply` turn", cpu("reply")),
    "first": Measure(
        "Ms to the first token, one user", lambda run: harness.flawless(run("stream", 1, 40))["first_ms_p50"]
    ),
    "paced": Measure("Live `paced` streams", live_streams, rounds=1, more_is_better=True),
}


def install_peers(venv: Path) -> None:
    """They get an environment of their own."""
    if not venv.exists():
        subprocess.run([sys.executable, "-m", "venv", venv], check=True)
        subprocess.run([venv / "bin/pip", "install", "-qr", harness.HERE / "peers/requirements.txt"], check=True)


def run(server: str, model_url: str, peers: Path, *load: Any, agent: dict[str, Any] = harness.AGENT) -> dict[str, Any]:
    if server != "agentplatform":
        return harness.figures(
            [peers / "bin/python", harness.HERE / "peers/run.py", server, f"--model-url={model_url}"], *load
        )
    with harness.serving(model_url, agent=agent) as (installation, key):
        return harness.figures(harness.driver(installation, key), *load)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measures", nargs="*", default=list(MEASURES), help=", ".join(MEASURES))
    parser.add_argument("--peers", type=Path, default=harness.HERE.parent / ".venv/peers", help="their environment")
    parser.add_argument("--chart", type=Path, help="an SVG file to draw the table into")
    options = parser.parse_args()
    install_peers(options.peers)
    print(f"| Measure | {' | '.join(SERVERS.values())} | Times the better peer |\n|---{'|--:' * 4}|")
    rows = {}
    with harness.scripted_model() as url:
        for measure in (MEASURES[name] for name in options.measures):
            runs = [partial(run, server, url, options.peers) for server in SERVERS]
            rounds = [[measure.take(each) for each in runs] for _ in range(measure.rounds)]
            ours, *theirs = rows[measure.label] = [statistics.median(each) for each in zip(*rounds, strict=True)]
            lead = ours / max(theirs) if measure.more_is_better else min(theirs) / ours
            print(
                f"| {measure.label} | {' | '.join(f'{each:g}' for each in (ours, *theirs))} | {lead:.1f} |", flush=True
            )
    if options.chart:
        options.chart.write_text(chart.bars(rows, list(SERVERS.values())))


if __name__ == "__main__":
    main()
