"""What the platform depends on goes away, and comes back."""

import resource
import time
from argparse import Namespace
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import psutil

from benchmarks.drills.audit import Report, audit, ending_of
from benchmarks.drills.site import LEASE_SECONDS, Site, processes, wait_until, worker_of
from benchmarks.drills.users import User
from tests.support.services import Service

OUTAGE_SECONDS = 8
PROVIDER_FAULTS = {
    "[[delay 1000]]": "completed",
    "[[status 429 2]]": "completed",
    "[[status 503 2]]": "completed",
    "[[status 429]]": "model_rate_limited",
    "[[status 500]]": "model_error",
    "[[hang]]": "model_timeout",
}
"""What the scripted model is told to do, and how the turn must end."""


def restart_redis(options: Namespace) -> Report:
    """Kill Redis, deploy without it, and start it again empty."""
    with Site(options.seed, nodes=2) as site:
        site.serve()
        site.subscribe()
        with site.crowd():
            with down(site.redis):
                refused = not site.deploys()
                stalled = not site.await_calls(10)
            site.await_calls(10)
        return Report(damage={"chats or deploys waited for Redis": refused + stalled}) | recovery(site) | audit(site)


def restart_postgres(options: Namespace) -> Report:
    """Crash PostgreSQL twice: for a moment, and for longer than a lease."""
    with Site(options.seed, nodes=2) as site:
        site.serve()
        site.subscribe()
        with site.crowd():
            site.postgres.restart()
            site.await_calls(20)
            with down(site.postgres, LEASE_SECONDS + 2):
                worker_of(site.node).kill()
            site.await_calls(20)
        return recovery(site) | audit(site)


def fill_disk(options: Namespace) -> Report:
    """Let no process of the server write a byte for longer than a lease, then lift the limit."""
    with Site(options.seed) as site:
        site.serve()
        site.subscribe()
        with site.crowd():
            limit_files(site, 0)
            time.sleep(2)
            (latecomer := User(site)).start()
            worker_of(site.node).kill()
            time.sleep(LEASE_SECONDS)
            limit_files(site, resource.RLIM_INFINITY)
            site.await_calls(20)
        is_sound = site.node.sql("PRAGMA integrity_check") == [("ok",)]
        damage = {"database corrupt": not is_sound, "no 503 while the disk was full": not latecomer.refusals}
        return Report(damage=damage) | recovery(site) | audit(site)


def fail_provider(options: Namespace) -> Report:
    """The model is slow, silent, failing and rate-limiting, and then down."""
    with Site(options.seed) as site:
        site.serve()
        site.apis[0].post("/apply/", json=site.agent_file(model={"timeout_ms": 5_000})).raise_for_status()
        expected = {User(site, fault, messages=1): end for fault, end in PROVIDER_FAULTS.items() for _ in range(4)}
        with site.crowd():
            for user in expected:
                user.start()
            wait_until(lambda: not any(user.is_alive() for user in expected))
            site.await_calls(20)
            with down(site.model):
                pass
            site.await_calls(20)
        expected[last := User(site, messages=1)] = "completed"
        last.start()
        site.await_users()
        wrong = sum(ending_of(user.messages[0].answer) != end for user, end in expected.items())
        may_end = {*PROVIDER_FAULTS.values(), "model_unreachable"}
        return Report(damage={"faults with the wrong outcome": wrong}) | audit(site, may_end)


@contextmanager
def down(service: Service, seconds: float = OUTAGE_SECONDS) -> Iterator[None]:
    service.stop()
    until = time.monotonic() + seconds
    yield
    time.sleep(max(0, until - time.monotonic()))
    service.start()


def limit_files(site: Site, size: int) -> None:
    for process in processes(site.node):
        with suppress(psutil.NoSuchProcess):
            process.rlimit(psutil.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))


def recovery(site: Site) -> Report:
    """Whether the workers are back at work. Only they send notices."""

    def received() -> Counter[str]:
        return Counter(each.headers["webhook-id"] for each in site.shop.requests if each.tool == "notice")

    due = site.count("runtime_notice")
    wait_until(lambda: len(received()) >= due)
    damage = {
        "notices lost or stuck": due - len(received()),
        "workers that stayed dead": sum(not wait_until(lambda node=node: worker_of(node), 10) for node in site.nodes),
        "no deploy afterwards": not site.deploys(),
    }
    again = received().total() - len(received())
    return Report({"notices received": len(received()), "notices sent again under their id": again}, damage)
