"""One of two nodes fails, and the other goes on."""

import os
import signal
import time
from argparse import Namespace

from benchmarks.drills.audit import Report, audit
from benchmarks.drills.site import LEASE_SECONDS, Site


def kill_node(options: Namespace) -> Report:
    """Kill one of two nodes for good."""
    with Site(options.seed, nodes=2) as site:
        site.serve()
        with site.crowd():
            site.nodes[1].stop(signal.SIGKILL)
            site.apis.pop()
            report = cut_off(site)
        return report | audit(site)


def freeze_node(options: Namespace) -> Report:
    """Freeze one of two nodes until the other has taken its turns, and wake it."""
    with Site(options.seed, nodes=2) as site:
        site.serve()
        with site.crowd():
            frozen = site.apis.pop()  # As a load balancer would. Its open requests go on when it wakes.
            os.killpg(site.nodes[1].process.pid, signal.SIGSTOP)
            report = cut_off(site)
            time.sleep(10)
            os.killpg(site.nodes[1].process.pid, signal.SIGCONT)
            site.apis.append(frozen)
            site.await_calls(30)
        return report | audit(site)


def cut_off(site: Site) -> Report:
    """Counts the turns whose leases nobody renews from now on."""
    latest = time.time() + LEASE_SECONDS
    time.sleep(LEASE_SECONDS - 5)
    turns = site.count(f"runtime_turn WHERE lease_until BETWEEN 1 AND {latest}")
    return Report({"turns cut off": turns}, {"the fault hit no turn": not turns})
