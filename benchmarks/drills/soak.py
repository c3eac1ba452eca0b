"""Steady use for a long time."""

import statistics
import time
from argparse import Namespace

from benchmarks.drills.audit import Report, audit
from benchmarks.drills.site import Site, megabytes, processes
from benchmarks.drills.users import User
from benchmarks.load import cpu_seconds

USERS_PER_SECOND = 1.25
ROUND_SECONDS = 20
MOST_GROWTH = 1.03
"""From the second quarter to the last. In the first, caches fill."""


def soak(options: Namespace) -> Report:
    """Chats, deploys and lists for --minutes, while the memory of all processes must stay flat."""
    with Site(options.seed) as site:
        site.serve()
        api, pids, memory, files = site.apis[0], [site.node.process.pid], [], []
        began, cpu = time.monotonic(), cpu_seconds(pids)
        for round_ in range(rounds := max(4, round(options.minutes * 60 / ROUND_SECONDS))):
            api.post("/apply/", json=site.agent_file(prompt=f"This is round {round_}.")).raise_for_status()
            api.get("/conversations/").raise_for_status()
            while (seconds := time.monotonic() - began) < (round_ + 1) * ROUND_SECONDS:
                if len(site.users) < seconds * USERS_PER_SECOND:
                    User(site, "[[delay 20]]").start()
                time.sleep(0.05)
            memory.append(megabytes(site.node))
            files.append(sum(each.num_fds() for each in processes(site.node)))
            print(f"  {seconds:5.0f} s {memory[-1]:5} MB {files[-1]:5} open files", flush=True)
        share = (cpu_seconds(pids) - cpu) / seconds
        site.await_users()
        quarters = [statistics.median(memory[rounds * at // 4 : rounds * (at + 1) // 4]) for at in range(4)]
        activity = {f"MB in quarter {number}": each for number, each in enumerate(quarters, 1)}
        activity |= {"deploys": rounds, "share of a core": f"{share:.0%}"}
        return Report(activity, {"memory grew": quarters[3] > quarters[1] * MOST_GROWTH}) | audit(site)
