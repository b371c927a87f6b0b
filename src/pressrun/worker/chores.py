"""Chores: periodic work that is not on a post. All share one way to be due, taken and backed off.

Taking a chore sets its due time as if the run had failed already. That keeps other workers off it, and
after a crash nothing has to be undone. A chore can therefore run twice, and must be safe to repeat.
"""

from __future__ import annotations

import asyncio
import logging
import secrets
from collections import Counter
from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, NamedTuple

from pressrun.app import App
from pressrun.core.errors import Unavailable
from pressrun.core.time import DAY, HOUR, MINUTE, Duration, Instant
from pressrun.store import chores
from pressrun.store.chores import Key, State
from pressrun.store.database import Connection

if TYPE_CHECKING:
    from pressrun.net.http import Http

log = logging.getLogger(__name__)

LOOK_EVERY = 2.0  # seconds


class Run(NamedTuple):
    app: App
    http: Http
    subject: int


class Result(NamedTuple):
    failed: bool = False
    # After a success, the time of the next run. After a failure, the time that a server asked us to wait for.
    at: Instant | None = None


@dataclass(frozen=True)
class Chore:
    kind: str
    do: Callable[[Run], Awaitable[Result | None]]  # returning nothing is a success, and raising a failure
    _: KW_ONLY
    every: Duration | None = None  # without this or `when`, it ends with a success or with its back-off
    when: Callable[[Connection, Instant], bool] | None = None  # it is due whenever this finds work
    back_off: Sequence[Duration] = (MINUTE, 10 * MINUTE, HOUR)  # the wait after each failure in a row
    # It runs for each subject that `store.chores.schedule` was given, in place of once for the installation.
    has_subjects: bool = False
    at_once: int = 20  # runs at a time, for each worker
    of_one_workspace: int = 10  # runs at a time, so that its slow sites leave room for the others
    pauses: bool = False  # it waits while its workspace is paused

    def retry_at(self, state: State, now: Instant) -> Instant:
        return now + self.back_off[min(state.failures, len(self.back_off) - 1)]

    def record(self, connection: Connection, state: State, now: Instant, result: Result) -> None:
        """Set the next run, given the state as this transaction has locked it."""
        if not (self.every or self.when) and (not result.failed or state.failures >= len(self.back_off)):
            chores.stop(connection, state.kind, state.subject)
        elif result.failed:
            asked = min(result.at or 0, now + DAY)
            chores.move(connection, state, max(self.retry_at(state, now), asked), state.failures + 1)
        else:
            chores.move(connection, state, result.at or (now + self.every if self.every else 0), 0)


def in_a_thread(work: Callable[[App], None]) -> Callable[[Run], Awaitable[None]]:
    """For a chore that needs no network."""
    return lambda run: asyncio.to_thread(work, run.app)


class Chores:
    """Does the chores that are due, each as a task of this process."""

    def __init__(self, app: App, http: Http, kinds: Iterable[Chore]) -> None:
        self._app = app
        self._http = http
        self._kinds = {chore.kind: chore for chore in kinds}
        self._tasks: dict[asyncio.Task[None], Key] = {}
        self._begun = False

    async def run(self, *, once: bool = False) -> None:
        """Until it is cancelled, which cancels its runs. With `once`, until nothing is due or in progress."""
        try:
            while True:
                self._tasks = {task: key for task, key in self._tasks.items() if not task.done()}
                try:
                    if not self._begun:
                        await asyncio.to_thread(self._begin)
                    busy = await self._hand_out()
                except Exception as error:
                    if once:
                        raise
                    _log(error, "Handing out chores")
                    busy = False
                if once and not busy:
                    return
                await self._rest(busy)
        finally:
            for task in self._tasks:
                task.cancel()
            await asyncio.gather(*self._tasks, return_exceptions=True)

    def _begin(self) -> None:
        """The installation's own chores run whenever a worker starts, since its settings may be new."""
        with self._app.database.write() as connection:
            for chore in self._kinds.values():
                if not chore.has_subjects:
                    chores.schedule(connection, Key(chore.kind), 0)
        self._begun = True

    async def _hand_out(self) -> bool:
        """Returns whether any chore is in progress."""
        for key in await asyncio.to_thread(self._due, list(self._tasks.values())):
            self._start(key)
        return bool(self._tasks)

    async def _rest(self, busy: bool) -> None:
        if busy:
            await asyncio.wait(self._tasks, timeout=LOOK_EVERY, return_when=asyncio.FIRST_COMPLETED)
        else:
            await asyncio.sleep(LOOK_EVERY)

    def _due(self, in_progress: list[Key], workers: int = 1) -> list[Key]:
        """Those that are due, as far as the limits leave room for them."""
        found, now = [], self._app.clock.now()
        with self._app.database.read() as connection:
            for kind in chores.kinds_due(connection, tuple(self._kinds), now):
                chore = self._kinds[kind]
                if chore.when and not chore.when(connection, now):
                    continue
                busy = [key for key in in_progress if key.kind == chore.kind]
                most = chore.at_once * workers
                while len(busy) < most and (key := _next_due(connection, chore, now, busy)):
                    busy.append(key)
                    found.append(key)
        return found

    def _start(self, key: Key) -> asyncio.Task[None]:
        task = asyncio.create_task(self._do(key))
        self._tasks[task] = key
        return task

    async def _do(self, key: Key) -> None:
        chore, run = self._kinds[key.kind], secrets.randbits(62)
        name = f"The chore {key.kind} {key.subject or ''}".strip()
        try:
            if not await asyncio.to_thread(self._take, chore, key, run):
                return
            try:
                result = await chore.do(Run(self._app, self._http, key.subject)) or Result()
            except Unavailable:  # which is no failure of the chore's own
                raise
            except Exception as error:
                _log(error, name)
                result = Result(failed=True)
            await asyncio.to_thread(self._record, chore, key, run, result)
        except Exception as error:
            _log(error, name)
            await asyncio.sleep(LOOK_EVERY)  # it may still be due, and would be handed out again at once

    def _take(self, chore: Chore, key: Key, run: int) -> bool:
        with self._app.database.write() as connection:
            state, now = chores.state(connection, key.kind, key.subject, lock=True), self._app.clock.now()
            if state is None or state.due_at > now:
                return False
            chores.move(connection, state, chore.retry_at(state, now), state.failures, run)
            return True

    def _record(self, chore: Chore, key: Key, run: int, result: Result) -> None:
        """Unless it was scheduled anew, taken by another or recorded by the chore itself meanwhile."""
        with self._app.database.write() as connection:
            state = chores.state(connection, key.kind, key.subject, lock=True)
            if state and state.run == run:
                chore.record(connection, state, self._app.clock.now(), result)


def _next_due(connection: Connection, chore: Chore, now: Instant, busy: list[Key]) -> Key | None:
    counts = Counter(key.workspace_id for key in busy)
    return chores.first_due(
        connection,
        chore.kind,
        now,
        not_subjects=[key.subject for key in busy],
        not_workspaces=[id for id, count in counts.items() if id and count >= chore.of_one_workspace],
        unless_paused=chore.pauses,
    )


def _log(error: Exception, what: str) -> None:
    if isinstance(error, Unavailable):
        log.warning("%s", error.message)
    else:
        log.error("%s failed", what, exc_info=error)
