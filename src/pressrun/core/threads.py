"""Running blocking work from an event loop, such that no workspace can take another's threads."""

import gc
import sys
from collections.abc import Callable
from typing import Literal, TypeAlias, TypeVar

from anyio import CapacityLimiter, to_thread
from anyio.lowlevel import RunVar

# Apart, so that a workspace's slow files do not hold up its own saves, nor those its pages.
Work: TypeAlias = Literal["read", "write", "upload", "attachment", "feed"]
# For each workspace.
THREADS: dict[Work, int] = {"read": 8, "write": 8, "upload": 4, "attachment": 2, "feed": 4}

# New objects between two garbage collections, each of which stops every thread. Those of a burst of posts are
# mostly gone by then, and cost nothing. Those of a request for bulk work stay, and make it slow.
COLLECT_AFTER = 150_000
_COLLECT_AFTER_IN_REQUESTS = 10_000

# Seconds for which a thread may keep the interpreter from one that waits. The store's thread needs it between
# statements, and asks only once the holder has gone that long without a break. An import makes a break at
# every row, so the time is short. But a burst of posts would then spend a tenth of its CPU time on switching.
_SWITCH_AFTER = 0.0001
_SWITCH_AFTER_IN_BURSTS = 0.00025

_T = TypeVar("_T")
_limiters: RunVar[dict[tuple[int | None, Work], CapacityLimiter]] = RunVar("limiters")


def work_of(method: str, path: str) -> Work:
    """The kind of work that an HTTP request asks for."""
    if method in ("GET", "HEAD"):
        return "read"
    return "upload" if path.endswith("/media") else "write"


def are_idle() -> bool:
    return not any(limiter.borrowed_tokens for limiter in _limiters.get({}).values())


def set_switching(*, in_burst: bool = False) -> None:
    sys.setswitchinterval(_SWITCH_AFTER_IN_BURSTS if in_burst and are_idle() else _SWITCH_AFTER)


async def in_thread(workspace_id: int | None, work: Work, call: Callable[[], _T]) -> _T:
    """Whoever acts in no workspace, such as a person who signs in, shares the threads of None."""
    if (limiters := _limiters.get(None)) is None:
        _limiters.set(limiters := {})
    if (workspace_id, work) not in limiters:
        limiters[workspace_id, work] = CapacityLimiter(THREADS[work])

    def run() -> _T:
        # Only now do the threads count as busy, so that nothing undoes these.
        set_switching()
        if work != "attachment":
            gc.set_threshold(_COLLECT_AFTER_IN_REQUESTS)
        return call()

    try:
        return await to_thread.run_sync(run, limiter=limiters[workspace_id, work])
    finally:
        if are_idle():
            gc.set_threshold(COLLECT_AFTER)
