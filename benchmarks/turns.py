"""CPU per stored turn, side by side with both peers: python -m benchmarks.turns [WORKLOAD...]"""

import argparse
import statistics
import subprocess
import sys
from pathlib import Path

from benchmarks import harness

PEERS = {"agno": "Agno AgentOS", "langgraph": "LangGraph"}
ROUNDS = 3
USERS, TURNS = 16, 15


def install_peers(venv: Path) -> None:
    """They get an environment of their own."""
    if not venv.exists():
        subprocess.run([sys.executable, "-m", "venv", venv], check=True)
        subprocess.run([venv / "bin/pip", "install", "-qr", harness.HERE / "peers/requirements.txt"], check=True)


def cpu_ms(server: str, workload: str, model_url: str, peers: Path) -> float:
    if server in PEERS:
        driver = [peers / "bin/python", harness.HERE / "peers/run.py", server, f"--model-url={model_url}"]
        return harness.figures(driver, workload, USERS, TURNS)["cpu_ms_per_turn"]
    with harness.serving(model_url) as (installation, key):
        return harness.load(installation, key, workload, USERS, TURNS)["cpu_ms_per_turn"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*", default=["stream", "tool", "reply"])
    parser.add_argument("--peers", type=Path, default=harness.HERE.parent / ".venv/peers", help="their environment")
    options = parser.parse_args()
    install_peers(options.peers)
    servers = ["agentplatform", *PEERS]
    print(f"CPU ms per turn, median of {ROUNDS} rounds of {USERS} users with {TURNS} turns each\n")
    print(f"| Workload | agentplatform | {' | '.join(PEERS.values())} | Better peer / agentplatform |\n{'|---' * 5}|")
    with harness.scripted_model() as url:
        for workload in options.workloads:
            rounds = [[cpu_ms(server, workload, url, options.peers) for server in servers] for _ in range(ROUNDS)]
            ours, *theirs = medians = [statistics.median(each) for each in zip(*rounds, strict=True)]
            cells = " | ".join(f"{each:.2f}" for each in medians)
            print(f"| `{workload}` | {cells} | {min(theirs) / ours:.1f} |", flush=True)


if __name__ == "__main__":
    main()
