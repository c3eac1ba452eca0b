"""CPU per streamed turn through the OpenAI API, against our own: python -m benchmarks.openai_api"""

import statistics
import sys

from benchmarks import harness

ROUNDS = 5
USERS, TURNS = 16, 20
TARGETS = {
    "Own API": "agentplatform",
    "OpenAI API, a chat that grows": f"{harness.HERE}/openai_clients.py:Chat",
    "OpenAI API, ten exchanges that the server has not seen": f"{harness.HERE}/openai_clients.py:Stranger",
    "OpenAI API, no history": f"{harness.HERE}/openai_clients.py:Single",
}


def main() -> None:
    with harness.scripted_model() as url, harness.serving(url) as (installation, key):
        where = [f"--port={installation.port}", f"--key={key}", f"--pid={installation.process.pid}"]

        def cpu_ms(target: str) -> float:
            driver = [sys.executable, harness.HERE / "load.py", target, *where]
            return harness.figures(driver, "stream", USERS, TURNS)["cpu_ms_per_turn"]

        rounds = [[cpu_ms(target) for target in TARGETS.values()] for _ in range(ROUNDS)]
    medians = [statistics.median(each) for each in zip(*rounds, strict=True)]
    print(f"CPU ms per turn, median of {ROUNDS} rounds of {USERS} users with {TURNS} turns each\n")
    print("| Through | CPU ms | Times our own |\n|---|---|---|")
    for name, median in zip(TARGETS, medians, strict=True):
        print(f"| {name} | {median:.2f} | {median / medians[0]:.2f} |")


if __name__ == "__main__":
    main()
