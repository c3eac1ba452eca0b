"""Running all of an agent's tests, a few at a time."""

import asyncio
from collections.abc import Callable

from builder import limits
from builder.spec.agent import AgentSpec
from builder.spec.tests import Test
from builder.testing import REPORT_SECONDS, Result
from runtime import outbound
from runtime.engine.program import Program
from runtime.evaluation.rehearsal import Rehearsal, blank_inputs
from runtime.turns import database

Report = Callable[[list[Result]], object]


def run(workspace_id: int, agent_id: int, spec: AgentSpec, report: Report) -> list[Result]:
    """`report` gets the results so far, now and then, on the database thread."""
    return outbound.run(run_all(workspace_id, agent_id, Program(spec, 0, 0), report))


async def run_all(workspace_id: int, agent_id: int, program: Program, report: Report) -> list[Result]:
    blank, seats = await database.run(blank_inputs, workspace_id, agent_id, program), asyncio.Semaphore(4)

    async def run_one(test: Test) -> Result:
        async with seats:
            rehearsal = Rehearsal(test, program, blank)
            try:
                return await asyncio.wait_for(rehearsal.run(), limits.TEST_SECONDS)
            except TimeoutError:
                return rehearsal.result([f"It took over {limits.TEST_SECONDS} s."])

    tasks = [asyncio.create_task(run_one(test)) for test in program.spec.tests]
    while tasks and (await asyncio.wait(tasks, timeout=REPORT_SECONDS))[1]:
        await database.run(report, [task.result() for task in tasks if task.done()])
    return [task.result() for task in tasks]
