"""Times every page, route and command on a small and a large installation: python -m benchmarks.breadth"""

import argparse
import json
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import Any

from benchmarks import harness
from benchmarks.breadth.commands import TESTED, time_commands
from tests.support.servers import Installation

INSIDE = [sys.executable, "-m", "benchmarks.breadth.inside"]
VARIABLES = {"AGENTPLATFORM_EMBEDDING_MODEL": "none", "AGENTPLATFORM_PLUGINS": "tests.admin.pages"}
Results = dict[str, Any]
"""For each page, route or command, its figures, or why it has none."""


def measure(home: Path, url: str, scale: int, conversations: int, only: str) -> Results:
    installation, filled = Installation(home, **VARIABLES), home / "filled"
    if home.exists() and not filled.exists():
        sys.exit(f"{home} is not a home that this benchmark has filled. Name a new folder.")
    harness.connect(installation, url)
    if not filled.exists():
        print(f"Filling {home}", file=sys.stderr)
        installation.run("apply", "-", stdin=json.dumps(TESTED))
        installation.run("chat", "bench", stdin="Hello")  # Its trace is copied.
        subprocess.run([*INSIDE, "fill", url, str(scale), str(conversations)], env=installation.env, check=True)
        filled.touch()
    print(f"Timing {home}", file=sys.stderr)
    lines = subprocess.check_output([*INSIDE, "routes", url, only], env=installation.env).splitlines()
    return dict([*map(json.loads, lines), *time_commands(installation, only)])


def table(title: str, names: list[str], small: Results, large: Results) -> None:
    print(f"\n| {title} | CPU ms, small | Large | Ms, small | Large | Queries, small | Large |\n|---{'|--:' * 6}|")
    for name in names:
        cells = (each[name].get(key) for key in ("cpu", "wall", "queries") for each in (small, large))
        print(f"| `{name}` | {' | '.join('' if cell is None else f'{cell:.0f}' for cell in cells)} |")


def report(small: Results, large: Results, top: int) -> None:
    untimed = defaultdict(list)
    for name in (names := list(small | large)):
        causes = [each.get(name, "not offered") for each in (small, large)]
        if cause := next((each for each in causes if isinstance(each, str)), None):
            untimed[cause].append(name)
    timed = sorted(set(names).difference(*untimed.values()), key=lambda name: -large[name]["cpu"])
    requests = [name for name in timed if "queries" in large[name]]
    table(f"The slowest of {len(requests)} requests", requests[:top], small, large)
    growing = [name for name in requests[top:] if large[name]["queries"] > small[name]["queries"] + 5]
    table("Others whose queries grow", growing, small, large)
    table("Command", [name for name in timed if name not in requests], small, large)
    for cause, group in untimed.items():
        print(f"\nNot timed, {cause}:", *group, sep="\n- ")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--home", type=Path, help="where to keep the large home; delete it to have it filled anew")
    parser.add_argument("--conversations", type=int, default=10_000, help="in the large home; each has ten turns")
    parser.add_argument("--only", default="", metavar="REGEX", help="of the addresses and commands to time")
    parser.add_argument("--top", type=int, default=25, help="how many requests to print")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, harness.scripted_model() as url:
        small = measure(Path(folder, "small"), url, 0, 20, options.only)
        large = measure((options.home or Path(folder, "large")).resolve(), url, 1, options.conversations, options.only)
    report(small, large, options.top)


if __name__ == "__main__":
    main()
