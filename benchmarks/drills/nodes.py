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
            time.sleep(5)
        return with_takeovers(audit(site))


def freeze_node(options: Namespace) -> Report:
    """Freeze one of two nodes until the other has taken its turns, and wake it."""
    with Site(options.seed, nodes=2) as site:
        site.serve()
        with site.crowd():
            frozen = site.apis.pop()  # As a load balancer would. Its open requests go on when it wakes.
            os.killpg(site.nodes[1].process.pid, signal.SIGSTOP)
            time.sleep(LEASE_SECONDS + 5)
            os.killpg(site.nodes[1].process.pid, signal.SIGCONT)
            site.apis.append(frozen)
            site.await_calls(30)
        return with_takeovers(audit(site))


def with_takeovers(report: Report) -> Report:
    return report | Report(damage={"the fault hit no turn": not report.activity["turns taken over"]})
