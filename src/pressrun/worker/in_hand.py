"""The claims that a worker has in hand, each from the cycle that made it to the one that records its outcome.

Their attempts run side by side, and what they report waits here for the next cycle. Only the event loop
uses this.
"""

import asyncio
from collections import Counter
from collections.abc import Callable, Coroutine
from typing import Any

from pressrun.app import App
from pressrun.net.http import Http
from pressrun.net.verdicts import Wait
from pressrun.worker import counts
from pressrun.worker.attempt import Attempt
from pressrun.worker.cycle import Busy, Cycle, Report
from pressrun.worker.kinds import KINDS
from pressrun.worker.reports import Checkpoint, Claim, Outcome

_STARTED_AT_ONCE = 40


class InHand:
    def __init__(self, app: App, http: Http, wake: Callable[[], None]) -> None:
        """`wake` asks for a cycle."""
        self.claims: set[Claim] = set()
        self.reports: list[Report] = []  # each stays until a cycle has committed it
        self.stopping = False
        self._app, self._http, self._wake = app, http, wake
        self._hosts: Counter[str] = Counter()
        self._workspaces: Counter[int] = Counter()
        self._saving: dict[Report, asyncio.Future[None]] = {}
        # The event loop does not keep a task alive.
        self._attempts: dict[Claim, asyncio.Task[None]] = {}
        self._tasks: set[asyncio.Task[None]] = set()

    def busy(self) -> Busy:
        return +self._hosts, +self._workspaces  # copies, without the zeros

    def work_ids(self) -> set[tuple[int, str]]:
        return {claim.work.id for claim in self.claims}

    def apply(self, cycle: Cycle) -> None:
        """After its commit: answer the reports that it dealt with, and start an attempt for each claim."""
        self.reports = [report for report in self.reports if report not in cycle.answers]
        for report, answer in cycle.answers.items():
            if isinstance(report, Outcome):
                self.claims.remove(report.claim)
            elif answer:
                self._saving.pop(report).set_exception(answer)
            else:
                self._saving.pop(report).set_result(None)
        for claim in cycle.claims:
            self.claims.add(claim)
            self._weigh(claim.channel.origin, claim, 1)
        if cycle.claims:
            self.spawn(self._start(cycle.claims))

    def _weigh(self, origin: str, claim: Claim, calls: int) -> None:
        if claim.work.kind != counts.KIND:  # or a host's slow counts could use up the calls of its posts
            self._hosts[origin] += calls
            self._workspaces[claim.work.workspace_id] += calls

    def spawn(self, work: Coroutine[Any, Any, None]) -> None:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def _start(self, claims: list[Claim]) -> None:
        """A few in each pass of the event loop, so that the first calls leave before the last are built."""
        for start in range(0, len(claims), _STARTED_AT_ONCE):
            for claim in claims[start : start + _STARTED_AT_ONCE]:
                self._attempts[claim] = asyncio.create_task(self._attempt(claim))
            await asyncio.sleep(0)

    async def _attempt(self, claim: Claim) -> None:
        origin, outcome = claim.channel.origin, None  # a refresh replaces the claim's channel
        try:
            outcome = await Attempt(self._app, self._http, claim, self._save).run(KINDS[claim.work.kind].run)
        finally:
            del self._attempts[claim]
            self._weigh(origin, claim, -1)
            if outcome:
                self.reports.append(outcome)
            else:
                self.claims.remove(claim)
            self._wake()

    async def _save(self, checkpoint: Checkpoint) -> None:
        saved = self._saving[checkpoint] = asyncio.get_running_loop().create_future()
        self.reports.append(checkpoint)
        self._wake()
        await saved
        if self.stopping and not checkpoint.sentinel:
            raise Wait("The worker is stopping", until=self._app.clock.now())
