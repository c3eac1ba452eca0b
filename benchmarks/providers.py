"""CPU per stored, streamed turn for each provider: python -m benchmarks.providers [--workload tool] [PROVIDER...]

Each talks to a loopback server in its own wire format, and is asked for a model that has a price where it has any.
`local` is left out: its cost is the model's.
"""

import argparse
import statistics

from benchmarks import harness
from tests.providers.vendors import VENDORS
from tests.providers.vendors.base import Stand
from tests.support.servers import serving

BASELINE = "openai-compatible"


def measure(names: list[str], workload: str, rounds: int, turns: int) -> dict[str, list[float]]:
    """One server takes each provider in turn as its connection."""
    figures: dict[str, list[float]] = {name: [] for name in names}
    with (
        serving(stand := Stand(), lifespan="off", access_log=False) as origin,
        harness.serving(origin) as (installation, key),
    ):
        for name in [*figures] * rounds:
            vendor = stand.vendor = VENDORS[name](origin)
            where = [f"--provider={vendor.PROVIDER}", f"--base-url={vendor.url}", f"--model={vendor.MODEL}"]
            options = [f"--option={option}={value}" for option, value in vendor.OPTIONS.items()]
            installation.run("connection", "set", "main", *where, *options, stdin=vendor.key)
            figures[name].append(harness.load(installation, key, workload, turns=turns)["cpu_ms_per_turn"])
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("providers", nargs="*", default=list(VENDORS), help=", ".join(VENDORS))
    parser.add_argument("--workload", choices=["stream", "tool", "paced"], default="stream")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--turns", type=int, default=30, help="for each of 16 users")
    options = parser.parse_args()
    if unknown := set(options.providers) - VENDORS.keys():
        parser.error(f"there is no provider {', '.join(unknown)}")
    figures = measure([BASELINE, *options.providers], options.workload, options.rounds, options.turns)
    medians = {name: statistics.median(each) for name, each in figures.items()}
    print(f"`{options.workload}`, median of {options.rounds} rounds of 16 users with {options.turns} turns each\n")
    print(f"| Provider | CPU ms per turn | Times `{BASELINE}` |\n|---|---|---|")
    for name, median in medians.items():
        print(f"| {name} | {median:.2f} | {median / medians[BASELINE]:.2f} |")


if __name__ == "__main__":
    main()
