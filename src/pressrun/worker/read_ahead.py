"""Getting ready for the work that is about to be due, while the worker is idle.

Its rows are read and kept, its posts are rendered and its connections are opened. Nothing is claimed or sent
before its time.
"""

import asyncio
import gc
from collections import Counter

from pressrun.app import App
from pressrun.core.time import SECOND, Instant
from pressrun.net.http import Http
from pressrun.store import work as stored
from pressrun.store.change import Change
from pressrun.store.kept import Kept
from pressrun.store.records import Channel
from pressrun.worker.claims import Claimer
from pressrun.worker.serving import Served

# Reading starts this long before the work is due, and stops in time not to delay it.
_FROM, _UNTIL = 3 * SECOND // 2, SECOND // 5
_MOST_CHANNELS = 200  # in one cycle, which holds up a post that is made meanwhile
_BURST = 10  # channels that are due on one host at one instant


class ReadAhead:
    def __init__(self, claimer: Claimer, kept: Kept) -> None:
        self._claimer, self._kept = claimer, kept
        self._due_at: Instant | None = None
        self._seen: set[int] = set()  # the channels that are due then
        self._ready: list[Channel] = []

    def step(
        self, change: Change, due_at: Instant | None, served: Served
    ) -> tuple[Instant | None, list[Channel]]:
        """Read a part. Returns when to come back and, once all is read, the channels that are due then."""
        if due_at != self._due_at or not self._seen:  # the worker is idle, so kept rows have had their use
            self._due_at, self._seen, self._ready = due_at, set(), []
            self._kept.clear()
            self._claimer.rendered.clear()
        if due_at is None or due_at - change.now <= _UNTIL:
            return due_at, []
        if due_at - change.now > _FROM:
            return due_at - _FROM, []
        awake = stored.awake(change.connection, due_at, served)
        unread = [(id, workspace_id) for _, id, workspace_id, _ in awake if id not in self._seen]
        part = dict(unread[:_MOST_CHANNELS])
        self._seen.update(part)
        locked = change.lock(part.values(), wait=False)
        self._ready += self._claimer.read_ahead(change, [id for id in part if part[id] in locked], due_at)
        if len(unread) > len(part):
            return change.now, []
        ready, self._ready = self._ready, []
        return due_at, ready


async def connect(app: App, http: Http, channels: list[Channel], due_at: Instant) -> None:
    """The handshakes of a burst would otherwise come first, and make all of its posts late."""
    hosts = Counter((each.origin, each.trusted) for each in channels if not each.rules.manual)
    async with asyncio.TaskGroup() as group:
        for (origin, trusted), count in hosts.items():
            if count >= _BURST:
                most, within = min(count, app.settings.concurrency), due_at - app.clock.now()
                group.create_task(http.connect_ahead(origin, most, [origin] if trusted else [], within))
    if max(hosts.values(), default=0) >= _BURST and due_at - app.clock.now() > _UNTIL:
        gc.collect(1)  # all that was read counts toward the next collection, which would stop the burst
