"""How long users wait for the server, the commands and a deploy: python -m benchmarks.startup"""

import signal
import statistics
import time
from collections.abc import Callable
from functools import partial

from benchmarks import harness
from tests.support.clients import Api

ROUNDS = 5


def seconds(action: Callable[[], object]) -> float:
    began = time.perf_counter()
    action()
    return time.perf_counter() - began


def report(what: str, measure: Callable[[], float]) -> None:
    times = [measure() for _ in range(ROUNDS)]
    print(f"| {what} | {statistics.median(times):.2f} | {max(times):.2f} |", flush=True)


def first_start() -> float:
    with harness.fresh_installation() as installation:
        return seconds(installation.serve)


def main() -> None:
    print(f"| Seconds, of {ROUNDS} runs | Median | Slowest |\n|---|---|---|")
    report("First `serve`, until `/healthz` is 200", first_start)
    with harness.scripted_model() as url, harness.serving(url) as (installation, key):

        def restart() -> float:
            installation.stop(signal.SIGINT)
            return seconds(installation.serve)

        def create() -> float:
            with Api(installation.url, key) as api:
                chat = api.start("agent-father")
                chat.say("openai-compatible", url, "Helper", "Hi", "Be brief.", "No key", "scripted", "0.7", "15s")
                chat.say("yes", "calculator", "10")
                return seconds(partial(chat.say, "Create the agent!"))

        report("Later `serve`", restart)
        report('"Create the agent!" until it is deployed', create)
        for command in ("--help", "export bench", "key create"):
            report(f"`agentplatform {command}`", partial(seconds, partial(installation.run, *command.split())))


if __name__ == "__main__":
    main()
