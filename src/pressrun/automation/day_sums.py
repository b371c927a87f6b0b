"""Keeping the day sums of large workspaces up to date. `store/day_sums.py` says what they are for."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import TypeVar
from zoneinfo import ZoneInfo

from pressrun.app import App
from pressrun.core.time import DAY, MINUTE, Instant, to_datetime
from pressrun.store import day_sums, results, rows
from pressrun.store.database import Connection
from pressrun.store.day_sums import MANY_POSTS, RECENT, RUNS, Summed, Superseded, start_of
from pressrun.store.records import Workspace
from pressrun.worker.chores import Chore

_GIVE_WAY = 0.02  # seconds between two sums, in which posts can be written

_T = TypeVar("_T")


async def renew(app: App) -> None:
    for workspace in await asyncio.to_thread(_large_workspaces, app):
        with suppress(Superseded):
            await _renew_workspace(app, workspace)
    await asyncio.to_thread(_write, app, day_sums.forget_unneeded)


def _large_workspaces(app: App) -> list[Workspace]:
    """One that has sums keeps them."""
    with app.database.read() as connection:
        past = {"since": 0, "until": app.clock.now() + 1}
        return [
            workspace
            for workspace in rows.every(connection, Workspace)
            if results.has_more_than(connection, MANY_POSTS, workspace_id=workspace.id, **past)
            or day_sums.summed(connection, workspace.id)
        ]


def _write(app: App, write: Callable[[Connection], _T]) -> _T:
    with app.database.write() as connection:
        return write(connection)


async def _renew_workspace(app: App, workspace: Workspace) -> None:
    """The recent days and the outdated ones each time, and all of them once a day."""
    now, zone = app.clock.now(), workspace.zone or ZoneInfo("UTC")
    state = await asyncio.to_thread(
        _write, app, partial(day_sums.begin, workspace_id=workspace.id, zone=zone)
    )
    only_recent = 0 <= now - state.all_at < DAY
    since = start_of(to_datetime(now - RECENT, zone).toordinal(), zone) if only_recent else 0
    for day in await asyncio.to_thread(_outdated_days, app, workspace.id, zone, since):
        await _renew_days(app, state, zone, start_of(day, zone), start_of(day + 1, zone) - 1)
    await _renew_days(app, state, zone, since, now)
    ended = replace(state, all_at=state.all_at if only_recent else now, recent_at=now)
    await asyncio.to_thread(_write, app, partial(day_sums.store, state=ended))


def _outdated_days(app: App, workspace_id: int, zone: ZoneInfo, until: Instant) -> set[int]:
    with app.database.read() as connection:
        return day_sums.outdated_days(connection, zone, workspace_id=workspace_id, since=0, until=until)


async def _renew_days(app: App, state: Summed, zone: ZoneInfo, since: Instant, last: Instant) -> None:
    """Those from `since` on that have posts, up to the day of `last`, and then their runs."""
    first_day = day = await asyncio.to_thread(day_sums.renew_next_day, app.database, state, since, last)
    while (after := start_of(day + 1, zone)) <= last:
        await asyncio.sleep(_GIVE_WAY)
        day = await asyncio.to_thread(day_sums.renew_next_day, app.database, state, after, last)
    covered = range(to_datetime(since, zone).toordinal() if since else first_day, day + 1)
    for days in RUNS[1:]:
        await _renew_runs(app, state, zone, since, covered, days)


async def _renew_runs(
    app: App, state: Summed, zone: ZoneInfo, since: Instant, covered: range, days: int
) -> None:
    """Those of that length which hold one of the covered days."""
    for day in range(covered.start - covered.start % days, covered.stop, days):
        begins, ends = start_of(day, zone), start_of(day + days, zone)
        after = min(since, begins) if day <= covered.start else begins
        await asyncio.sleep(_GIVE_WAY)
        await asyncio.to_thread(day_sums.renew_run, app.database, state, after, begins, ends, days)


CHORE = Chore("day sums", lambda run: renew(run.app), every=15 * MINUTE, back_off=[15 * MINUTE])
