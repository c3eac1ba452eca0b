"""What the server costs when idle, and whether a turn's cost grows with anything: python -m benchmarks.footprint"""

import itertools
import json
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import psutil

from benchmarks import harness, load
from tests.support.clients import Api

AGENTS, TURNS, IDLE_SECONDS, WAITING_PAGES = 5_000, 500, 60, 50
RULES = [{"name": word, "conditions": [{"type": "inputmatcher", "expressions": f"topic({word})"}], "actions": word}
         for word in map("word{}".format, range(20))]  # fmt: skip
RULES_ONLY = {
    "name": "rules",
    "packages": [
        {
            "steps": [
                {"type": "parser", "words": [{"text": r["name"], "expressions": f"topic({r['name']})"} for r in RULES]},
                {"type": "rules", "groups": [{"rules": RULES}]},
                {
                    "type": "output",
                    "outputs": [{"action": r["name"], "messages": ["Turn {{ conversation.turn }}."]} for r in RULES],
                },
            ]
        }
    ],
}


def cpu_ms(pid: int, turn: Callable[[], object], count: int = TURNS) -> float:
    """One user, one turn after another, so that no two share a commit."""
    before = load.cpu_seconds([pid])
    for _ in range(count):
        turn()
    return 1000 * (load.cpu_seconds([pid]) - before) / count


def idle(pid: int) -> str:
    time.sleep(10)
    before = load.cpu_seconds([pid])
    time.sleep(IDLE_SECONDS)
    share = (load.cpu_seconds([pid]) - before) / IDLE_SECONDS
    memory = sum(process.memory_full_info().pss for process in load.family([pid]))
    return f"{memory / 10**6:.0f} MB, {share:.2%} of a core"


def open_pages(api: Api, installation: harness.Installation) -> str:
    """A visitor's page asks for news every 4 s, and after five minutes every 20 s. With staff, it waits for them."""
    pid = installation.process.pid
    api.post("/apply/", json=harness.AGENT | {"name": "open", "access": "public"}).raise_for_status()
    with Api(installation.url) as visitor, ThreadPoolExecutor(WAITING_PAGES) as pages:
        path = f"{visitor.start('open').path}/updates/?after=0"
        poll = cpu_ms(pid, lambda: visitor.get(path).raise_for_status())
        waits = [f"{path}&wait=20"] * WAITING_PAGES
        waiting = cpu_ms(pid, lambda: [each.raise_for_status() for each in pages.map(visitor.get, waits)], 1)
    return (
        f"{poll:.2f} CPU ms a poll, so 100 take {poll / 40:.1%} of a core, and {poll / 200:.1%} after five minutes. "
        f"{WAITING_PAGES} that talk to staff take {waiting / 20_000:.1%}."
    )


def rules_turn(api: Api, pid: int) -> float:
    api.post("/apply/", content=json.dumps(RULES_ONLY)).raise_for_status()
    chat = api.start("rules")
    assert chat.say("Tell me about word19, please")["text"] == "Turn 1."
    return cpu_ms(pid, lambda: chat.say("Tell me about word19, please"))


def early_and_late(api: Api, pid: int) -> tuple[float, float]:
    """Turns 15 to 24 of fifty conversations, and the 500 after the 1,000th of one."""
    chats = [api.start("bench") for _ in range(TURNS // 10)]
    for chat in chats:
        chat.say(*["Hello"] * 14)
    in_turn = itertools.cycle(chats)
    early = cpu_ms(pid, lambda: next(in_turn).say("Hello"))
    chats[0].say(*["Hello"] * 976)
    return early, cpu_ms(pid, lambda: chats[0].say("Hello"))


def over_agents(api: Api, pid: int, slugs: list[str]) -> float:
    """Each conversation's first message, the agents taking turns."""
    chats = [api.start(slug) for slug in slugs]
    in_turn = iter(chats[:: len(chats) // TURNS])
    return cpu_ms(pid, lambda: next(in_turn).say("Hello"))


def deploy_many(installation: harness.Installation) -> None:
    script = f"""
from django.db import transaction
from builder.models import Workspace, Version, Agent
from builder.spec.short_form import expand
with transaction.atomic():
    for number in range({AGENTS}):
        spec = expand({harness.AGENT} | {{"name": f"agent-{{number}}"}})
        agent = Agent(workspace=Workspace.objects.get())
        agent.take(spec)
        agent.save()
        Version.of(agent, spec, "benchmark").serve("production")
"""
    installation.run("shell", "--command", script)


def main() -> None:
    with (
        harness.scripted_model() as url,
        harness.serving(url) as (installation, key),
        Api(installation.url, key) as api,
    ):
        pid = installation.process.pid
        print(f"Idle, all {len(psutil.Process(pid).children(recursive=True)) + 1} processes: {idle(pid)}", flush=True)
        print(f"Open chat pages: {open_pages(api, installation)}", flush=True)
        print(f"A turn of 20 rules and no model: {rules_turn(api, pid):.2f} CPU ms", flush=True)
        print("About the 20th turn: {:.2f} CPU ms; after the 1,000th: {:.2f}".format(*early_and_late(api, pid)))
        one = over_agents(api, pid, ["bench"] * TURNS)
        deploy_many(installation)
        many = over_agents(api, pid, [f"agent-{number}" for number in range(AGENTS)])
        print(f"A turn with one agent: {one:.2f} CPU ms; with {AGENTS:,}, all in use: {many:.2f}")
        print(f"Idle after that: {idle(pid)}")


if __name__ == "__main__":
    main()
