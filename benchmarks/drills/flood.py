"""More messages than the server can answer, and two things that only look like it."""

import asyncio
import itertools
import resource
import signal
import statistics
import time
from argparse import Namespace
from collections.abc import Awaitable
from contextlib import suppress

import aiohttp
import uvloop

from benchmarks.drills.audit import Report, audit
from benchmarks.drills.site import Site, megabytes
from benchmarks.drills.users import Message, User
from benchmarks.load import cpu_seconds, sse

BURST = 1_500
USUAL_OPEN_FILES = 1_024
TIMES = 10
FLOOD_SECONDS = 40
TOOL = '[[call calculator {"expression": "17*23"}]]'
QUICK_SECONDS = 5
MOST_MEGABYTES = 600


def flood(options: Namespace) -> Report:
    """Send a burst, pause the server under load, then send ten times what it can serve."""
    allow_open_files()
    with Site(options.seed) as site:
        site.node.run("apply", "-", stdin="name: flooded\nhistory: 0\ntools: [calculator]")
        allow_open_files(USUAL_OPEN_FILES)  # The server must raise that by itself.
        site.serve()
        allow_open_files()
        report = uvloop.run(Flood(site).run())
        site.await_users()
        report.damage["leases lost"] = site.count("runtime_turn WHERE crashes > 0")
        return report | audit(site, may_end={"cancelled"})


def allow_open_files(most: int | None = None) -> None:
    hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most or hard, hard))


class Flood:
    def __init__(self, site: Site) -> None:
        self.site, self.numbers = site, itertools.count()
        self.answered: list[float] = []
        self.refused: list[float] = []
        """How long each took."""
        self.faults = 0

    async def run(self) -> Report:
        headers, connector = {"Authorization": f"Bearer {self.site.key}"}, aiohttp.TCPConnector(limit=0)
        async with aiohttp.ClientSession(self.site.node.url, headers=headers, connector=connector) as self.http:
            self.conversations = itertools.cycle(await asyncio.gather(*(self.begin() for _ in range(BURST))))
            await asyncio.gather(*(self.say("[[delay 100]]") for _ in range(BURST)))
            capacity, per_cpu = await self.pace_of(asyncio.gather(*(self.keep_saying(4) for _ in range(64))))
            await asyncio.gather(self.offer(capacity / 2, 4), self.pause(2))
            early = len(self.refused)
            report = await self.overwhelm(capacity, per_cpu)
            self.refused.clear()
            await self.offer(capacity / 4, 1)
        damage = {"refused in the burst or the pause": early, "refused after the flood": len(self.refused)}
        return report | Report(damage=damage | {"neither answered nor refused properly": self.faults})

    async def overwhelm(self, capacity: float, per_cpu: float) -> Report:
        hanging, before = await self.begin(), megabytes(self.site.node)
        stopped = asyncio.create_task(self.say("[[hang]]", hanging))
        for _ in range(4):
            User(self.site).start()
        self.answered.clear()
        self.refused.clear()
        offered = asyncio.create_task(self.offer(TIMES * capacity, FLOOD_SECONDS))
        watch = asyncio.create_task(self.watch(FLOOD_SECONDS - 2))
        goodput, goodput_per_cpu = await self.pace_of(watch)
        (health, memory), lately = watch.result(), self.answered[-200:]
        stop = await timed(asyncio.gather(self.post(f"/api/v1/conversations/{hanging}/stop/"), stopped))
        await offered
        refusal = statistics.quantiles(self.refused or [0, 0], n=100)[98]
        activity = {
            "turns a second, at most": round(capacity),
            "messages a second in the flood": round((len(self.answered) + len(self.refused)) / FLOOD_SECONDS),
            "turns a second in the flood": round(goodput),
            "turns a CPU second, before": round(per_cpu),
            "turns a CPU second in the flood": round(goodput_per_cpu),
            "messages refused": len(self.refused),
            "ms for a refusal, median": round(1000 * statistics.median(self.refused or [0])),
            "ms for a refusal, p99": round(1000 * refusal),
            "ms for a turn at its end, median": round(1000 * statistics.median(lately)),
            "ms for /healthz, at most": round(1000 * health),
            "ms to stop a turn": round(1000 * stop),
            "MB before": before,
            "MB in the flood, at most": memory,
        }
        damage = {
            "nothing was refused": not self.refused,
            "goodput fell below half": goodput_per_cpu < per_cpu / 2,
            "slow refusals, health checks or stops": max(refusal, health, stop) > QUICK_SECONDS,
            "too much memory": memory > MOST_MEGABYTES,
        }
        return Report(activity, damage)

    async def post(self, path: str) -> dict[str, str]:
        async with self.http.post(path, json={}, raise_for_status=True) as response:
            return await response.json()

    async def begin(self) -> str:
        return (await self.post("/api/v1/agents/flooded/conversations/"))["id"]

    async def say(self, directives: str = TOOL, conversation: str = "") -> None:
        began, message = time.monotonic(), Message.named(f"f{next(self.numbers)}", directives)
        message.conversation, body = conversation or next(self.conversations), {"text": message.text, "stream": True}
        with suppress(aiohttp.ClientError):
            async with self.http.post(f"/api/v1/conversations/{message.conversation}/messages/", json=body) as response:
                if response.status == 200:
                    message.number = int(response.headers["X-Turn-Number"])
                    self.site.other_messages.append(message)
                    message.answer = message.take([event async for event in sse(response)])
                    return self.answered.append(time.monotonic() - began)
                if response.status == 503 and "Retry-After" in response.headers and await response.read():
                    return self.refused.append(time.monotonic() - began)
        self.faults += 1
        return None

    async def keep_saying(self, seconds: float) -> None:
        until = time.monotonic() + seconds
        while time.monotonic() < until:
            await self.say()

    async def offer(self, per_second: float, seconds: float) -> None:
        """Send at this rate, whatever the server does."""
        began, sent = time.monotonic(), 0
        async with asyncio.TaskGroup() as group:
            while (passed := time.monotonic() - began) < seconds:
                for _ in range(due := min(int(passed * per_second) - sent, 200)):
                    group.create_task(self.say())
                sent += due
                await asyncio.sleep(0.01)

    async def pause(self, seconds: float) -> None:
        """As when other programs have the CPU."""
        self.site.node.process.send_signal(signal.SIGSTOP)
        await asyncio.sleep(seconds)
        self.site.node.process.send_signal(signal.SIGCONT)

    async def watch(self, seconds: float) -> tuple[float, int]:
        """The slowest health check, and the most memory."""
        until, checks, memory = time.monotonic() + seconds, [], []
        while time.monotonic() < until:
            began = time.monotonic()
            async with self.http.get("/healthz") as response:
                self.faults += response.status != 200
            checks.append(time.monotonic() - began)
            memory.append(megabytes(self.site.node))
            await asyncio.sleep(1)
        return max(checks), max(memory)

    async def pace_of(self, work: Awaitable[object]) -> tuple[float, float]:
        """The turns meanwhile, for each second and for each second of the server's CPU time."""
        pids = [self.site.node.process.pid]
        turns, cpu = len(self.answered), cpu_seconds(pids)
        seconds = await timed(work)
        turns = len(self.answered) - turns
        return turns / seconds, turns / (cpu_seconds(pids) - cpu)


async def timed(work: Awaitable[object]) -> float:
    began = time.monotonic()
    await work
    return time.monotonic() - began
