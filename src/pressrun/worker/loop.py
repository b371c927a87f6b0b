"""The worker's loop: take a cycle, start what it claimed, and rest until something is due or reported."""

import asyncio
import logging
import os
import secrets
import socket
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from time import monotonic
from typing import Any, TypeVar

from pressrun.app import App
from pressrun.core import threads
from pressrun.core.errors import Unavailable
from pressrun.core.time import SECOND
from pressrun.net.http import Http
from pressrun.worker import link_check, read_ahead, serving, upkeep
from pressrun.worker.cycle import Cycle, Cycles
from pressrun.worker.in_hand import InHand

log = logging.getLogger(__name__)
_T = TypeVar("_T")

_BURST = 250  # claims in hand

# All in seconds.
UPKEEP_EVERY = 10.0
STUCK_AFTER = 10.0  # in one use of the store; the worker's heartbeats would go on, so nobody else can tell
_RECOVER_EVERY = 1.0  # and release workspaces
_RECOVER_WHILE_BUSY_EVERY = 4.0  # for a thousand workspaces, that holds up the results of calls
_WHEN_CONTENDED = 0.01
_WHEN_UNAVAILABLE = 0.5


class Worker:
    def __init__(self, app: App, http: Http, *, alone: bool, starting: bool = False) -> None:
        """`alone`: no other worker can exist, so it serves every workspace, and not only its `deliveries`.

        `starting`: its process has only just started, so posts may have fallen due while none ran.
        """
        self.name = f"{socket.gethostname()}:{os.getpid()}:{secrets.token_hex(2)}"
        self.deliveries = serving.Deliveries()
        self._app = app
        self._http = http
        self._alone = alone
        self._cycles = Cycles(app)
        # A thread of its own, so that no slow job elsewhere can delay a due post.
        self._thread = ThreadPoolExecutor(1, "pressrun-store")
        self._woken = asyncio.Event()
        self._upkeep_at = self._recovered_at = 0.0
        self._seen_at = 0 if starting else app.clock.now()  # at the last upkeep
        self._in_hand = InHand(app, http, self.wake)
        self._link_checks: set[asyncio.Task[None]] = set()  # until a cycle has begun after their end

    def wake(self) -> None:
        self._woken.set()

    def stop(self) -> None:
        """Claim no more. `run` returns once the calls in flight are recorded."""
        self._in_hand.stopping = self.deliveries.closed = True
        self.wake()

    async def run(self, *, once: bool = False) -> None:
        """With `once`, returns when nothing is due."""
        in_hand = self._in_hand
        while not in_hand.stopping or in_hand.claims or self._link_checks:
            self._woken.clear()
            self._link_checks = {check for check in self._link_checks if not check.done()}
            try:
                away = upkeep.was_away(self._app, self._seen_at)
                more = (away or monotonic() >= self._upkeep_at) and await self._upkeep()
                await self._take_and_release()
                cycle = await self._take_cycle()
                idle = not (more or cycle.contended or cycle.more or in_hand.claims or self._link_checks)
                if idle and (in_hand.stopping or (once and not await self._expects_a_job())):
                    break
            except Unavailable as error:
                if once and not in_hand.claims:
                    raise
                log.warning("%s. Holding %d results.", error.message.rstrip("."), len(in_hand.reports))
                await asyncio.sleep(_WHEN_UNAVAILABLE)
                continue
            if cycle.contended:
                await asyncio.sleep(_WHEN_CONTENDED)
            elif not cycle.more:
                await self._rest(cycle, _WHEN_CONTENDED if once and idle else self._upkeep_at - monotonic())
        with suppress(Unavailable):
            await self._release(everything=True)
            await self._in_thread(upkeep.sign_off, self._app, self.name)

    async def _in_thread(self, work: Callable[..., _T], *arguments: Any) -> _T:
        loop = asyncio.get_running_loop()
        watchdog = loop.call_later(STUCK_AFTER, self._give_back_workspaces)
        try:
            return await loop.run_in_executor(self._thread, work, *arguments)
        finally:
            watchdog.cancel()
            self.deliveries.stuck = False

    def _give_back_workspaces(self) -> None:
        log.warning("The worker has waited %.0f s for the database.", STUCK_AFTER)
        self.deliveries.stuck = True
        self.deliveries.give_back()

    async def _rest(self, cycle: Cycle, seconds: float) -> None:
        if self.deliveries.served:
            seconds = min(seconds, self._recover_at() - monotonic())
        if self.deliveries.untaken:  # their workspaces are locked
            seconds = min(seconds, _WHEN_CONTENDED)
        if cycle.next_wake is not None:
            seconds = min(seconds, (cycle.next_wake - self._app.clock.now()) / SECOND)
        timer = asyncio.get_running_loop().call_later(max(seconds, 0), self.wake)
        await self._woken.wait()
        timer.cancel()

    def _recover_at(self) -> float:
        can_wait = self._in_hand.claims and not self._in_hand.stopping
        return self._recovered_at + (_RECOVER_WHILE_BUSY_EVERY if can_wait else _RECOVER_EVERY)

    def _served(self) -> serving.Served:
        return None if self._alone else dict(self.deliveries.served)

    async def _upkeep(self) -> bool:
        """Returns whether it has more to do after the next cycle."""
        app, began, more = self._app, monotonic(), False
        run = partial(upkeep.run, app, self.name, self._in_hand.work_ids(), self._seen_at, alone=self._alone)
        with _surviving("Upkeep"):
            more = await self._in_thread(run)
        self._upkeep_at, self._seen_at = began + (0 if more else UPKEEP_EVERY), app.clock.now()
        return more

    async def _take_and_release(self) -> None:
        """Take the workspaces that were delivered, with the claims that they hold, and release idle ones."""
        deliveries, delivered = self.deliveries, dict(self.deliveries.untaken)
        if delivered:
            answers = dict.fromkeys(delivered, False)  # after an error, the sweep replaces the jobs
            with _surviving("Taking workspaces"):
                answers = await self._in_thread(serving.take, self._app, self.name, delivered)
            deliveries.settle(answers)
        due = monotonic() >= self._recover_at()
        if deliveries.served and (delivered or due):
            with _surviving("Recovering claims"):
                await self._in_thread(upkeep.recover, self._app, self._in_hand.work_ids(), self._served())
        if due:
            await self._release(everything=self._in_hand.stopping)
            self._recovered_at = monotonic()

    async def _release(self, *, everything: bool) -> None:
        if served := self._served():
            busy = {claim.work.workspace_id for claim in self._in_hand.claims}
            with _surviving("Releasing workspaces"):
                release = partial(serving.release, self._app, served, busy, everything=everything)
                self.deliveries.finish(await self._in_thread(release))

    async def _expects_a_job(self) -> bool:
        return not self._alone and await self._in_thread(serving.any_unserved, self._app)

    async def _take_cycle(self) -> Cycle:
        in_hand = self._in_hand
        busy = None if in_hand.stopping else in_hand.busy()
        cycle = await self._in_thread(self._cycles.take, list(in_hand.reports), busy, self._served())
        in_hand.apply(cycle)
        threads.set_switching(in_burst=len(in_hand.claims) >= _BURST)
        if cycle.soon_due and cycle.next_wake:
            in_hand.spawn(read_ahead.connect(self._app, self._http, cycle.soon_due, cycle.next_wake))
        for slot in cycle.unchecked:
            check = asyncio.create_task(link_check.fetch(self._app, self._http, slot))
            self._link_checks.add(check)
            check.add_done_callback(lambda _: self.wake())
        return cycle


@contextmanager
def _surviving(step: str) -> Iterator[None]:
    """An error of our own in this step must not stop the sending. An absent database is waited for."""
    try:
        yield
    except Unavailable:
        raise
    except Exception:
        log.exception("%s failed", step)
