"""The worker dies in the middle of its work."""

import json
import subprocess
import sys
from argparse import Namespace

from benchmarks.drills.audit import Report, audit
from benchmarks.drills.site import Site, wait_until, worker_of
from tests.support.shop import call

TEST = {"say": f"{call('of a test', 'charge')} [[say It is paid.]] [[delay 500]]", "expect": {"calls": ["charge"]}}
MOMENTS = {"stages_done >= 1": [], "stages_done >= 3": [], "claimed_at IS NOT NULL": [TEST]}
"""When to kill, as a condition on the job, and the agent's tests."""
RUNNING = "builder_job WHERE status = 'running'"


def kill_worker(options: Namespace) -> Report:
    """Kill the worker between a deploy's stages, and while it runs the agent's tests."""
    with Site(options.seed) as site:
        site.serve()
        with site.crowd(4):
            hits = sum(interrupt_deploy(site, moment, tests) for moment, tests in MOMENTS.items())
        staged = (f"builder_{table} WHERE staged_by_id IS NOT NULL" for table in ("step", "package", "agent"))
        live = site.apis[0].start("drill").opening["version"]
        damage = {
            "deploys stuck or failed": site.count("builder_job WHERE status <> 'done'"),
            "deploys lost or made twice": abs(live - 1 - len(MOMENTS)),
            "rows left half built": sum(map(site.count, staged)),
            "tests that reached the shop": site.shop.orders.count("of a test"),
            "the fault hit no deploy": not hits,
        }
        return Report({"deploys": len(MOMENTS), "of which a kill interrupted": hits}, damage) | audit(site)


def interrupt_deploy(site: Site, moment: str, tests: list[object]) -> bool:
    """Whether the kill came in time. `apply` dies too, or it would finish the job itself."""
    wait_until(site.is_healthy)
    worker, jobs = worker_of(site.node), site.count("builder_job")
    command = [sys.executable, "-m", "agentplatform", "apply", "-"]
    with subprocess.Popen(command, env=site.node.env, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as apply:
        apply.stdin.write(json.dumps(site.agent_file(prompt=moment, tests=tests)).encode())
        apply.stdin.close()
        reached = f"builder_job WHERE id > {jobs} AND (status <> 'running' OR {moment})"
        wait_until(lambda: site.count(reached), pause=0.002)
        worker.kill()
        apply.kill()
    was_running = bool(site.count(RUNNING))
    wait_until(lambda: not site.count(RUNNING))
    return was_running
