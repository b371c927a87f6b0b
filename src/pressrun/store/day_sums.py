"""Each day's tallies, stored so that results come at the same speed whatever the workspace's size.

A chore keeps them for workspaces with many posts (`automation/day_sums.py`), and can always make them again.
A thousand channels have too many days' sums for a long period, so theirs are also kept for runs of days, of
which any period takes about a dozen. `store/periods.py` reads them.
"""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, time
from typing import ClassVar, get_args
from zoneinfo import ZoneInfo

from sqlalchemy import Connection, FromClause, Table, bindparam, delete, select, update

from pressrun.core.results import Tally, together
from pressrun.core.time import DAY, Instant, to_datetime
from pressrun.core.wallclock import on
from pressrun.store import bulk, long_changes, results, rows
from pressrun.store.database import Database, hold_still
from pressrun.store.results import Kind, Query
from pressrun.store.schema.results import TALLY, day_sums, summed_workspaces, unsummed

MANY_POSTS = 3000  # as many as can be added up in a few hundredths of a second
RECENT = 35 * DAY  # counts are read for 30 days, so older days seldom change
RUNS = (1, 4, 16, 64)  # in days; a run begins on a day whose ordinal its length divides

_COLUMNS = ("subject", "workspace_id", "kind", "day", *TALLY)
_DURING, _UNSUMMED = results.during(day_sums.c.day), results.during(unsummed.c.post_at)


@dataclass(frozen=True)
class Summed:
    """How far a workspace's sums are. Both times are 0 until it has them for all its days in this zone."""

    table: ClassVar[Table] = summed_workspaces
    workspace_id: int
    zone: str
    all_at: Instant = 0
    recent_at: Instant = 0
    renewal: int = 0


class Superseded(Exception):
    """Another worker has begun to renew the sums, and this one's might be older than those that it stores."""


def summed(connection: Connection, workspace_id: int) -> Summed | None:
    return rows.first(connection, Summed, summed_workspaces.c.workspace_id == workspace_id)


def begin(connection: Connection, workspace_id: int, zone: ZoneInfo) -> Summed:
    """From now on, only the renewal with the returned state can write."""
    own = summed_workspaces.c.workspace_id == workspace_id
    renewal = secrets.randbits(62)
    connection.execute(update(summed_workspaces).where(own).values(renewal=renewal))  # which locks the row
    if not (state := summed(connection, workspace_id)) or state.zone != zone.key:
        state = Summed(workspace_id, zone.key, renewal=renewal)
        rows.upsert(connection, summed_workspaces, **vars(state))
    return state


def store(connection: Connection, state: Summed) -> None:
    """Raises unless its renewal is the latest, which it then stays until the transaction ends."""
    own = update(summed_workspaces).filter_by(workspace_id=state.workspace_id, renewal=state.renewal)
    if not connection.execute(own.values(all_at=state.all_at, recent_at=state.recent_at)).rowcount:
        raise Superseded


def outdated_days(connection: Connection, zone: ZoneInfo, **period: int) -> set[int]:
    """The ordinals of those that `store.unsummed` has marked."""
    marks = select(unsummed.c.post_at).where(*_UNSUMMED, unsummed.c.posts.is_(None)).distinct()
    return {to_datetime(at, zone).toordinal() for at in connection.scalars(marks, period)}


def forget_unneeded(connection: Connection) -> None:
    """A workspace without sums has no use for what they lack."""
    has_sums = unsummed.c.workspace_id.in_(select(summed_workspaces.c.workspace_id))
    connection.execute(delete(unsummed).where(~has_sums))


def added(sums: FromClause) -> Query:
    query = select(sums.c.subject, *(results.total(sums.c[name]) for name in TALLY))
    return query.group_by(sums.c.subject)


OF_DAYS = added(day_sums).where(*_DURING, day_sums.c.kind == bindparam("kind"))


def kind_of_run(days: int) -> str:
    return "channel" if days == 1 else f"channel, {days} days"


def start_of(ordinal: int, zone: ZoneInfo) -> Instant:
    return on(date.fromordinal(ordinal), time(), zone)


def renew_next_day(database: Database, state: Summed, after: Instant, last: Instant) -> int:
    """Add up the first day from `after` on that has posts, or else that of `last`. Returns its ordinal."""
    workspace_id, zone = state.workspace_id, ZoneInfo(state.zone)
    with long_changes.read(database, [workspace_id]) as connection:
        hold_still(connection)  # so that the sums take in exactly these unsummed rows
        first = results.first_time(connection, workspace_id=workspace_id, since=after, until=last)
        day = to_datetime(first or last, zone).toordinal()
        since = start_of(day, zone)
        bounds = {"workspace_id": workspace_id, "since": since, "until": start_of(day + 1, zone)}
        new: dict[str, dict[int, Tally]] = {k: results.by(connection, k, **bounds) for k in get_args(Kind)}
        old = bounds | {"since": after}
        taken_in = connection.scalars(select(unsummed.c.id).where(*_UNSUMMED), old).all()
    new["time"] = {since: together(new["time"].values())}
    _replace(database, state, old, since, new, taken_in)
    return day


def renew_run(
    database: Database, state: Summed, after: Instant, since: Instant, until: Instant, days: int
) -> None:
    """Add up a run of so many days from the next shorter runs. Those between `after` and it have no posts."""
    bounds = {"workspace_id": state.workspace_id, "since": since, "until": until}
    shorter = kind_of_run(RUNS[RUNS.index(days) - 1])
    with database.read() as connection:
        new = results.tallies(connection.execute(OF_DAYS, {**bounds, "kind": shorter}))
    _replace(database, state, bounds | {"since": after}, since, {kind_of_run(days): new})


def _replace(
    database: Database,
    state: Summed,
    old: dict[str, int],
    day: Instant,
    new: dict[str, dict[int, Tally]],
    taken_in: Sequence[int] = (),
) -> None:
    """Most sums come out as they were, and then nothing is written that a post would wait for."""
    wanted = [
        (subject, state.workspace_id, kind, day, *tally.columns())
        for kind, tallies in new.items()
        for subject, tally in tallies.items()
    ]
    outdated = *_DURING, day_sums.c.kind.in_(new)
    with database.read() as connection:
        stored = connection.execute(select(*day_sums.c[_COLUMNS]).where(*outdated), old).all()
    if taken_in or set(map(tuple, stored)) != set(wanted):
        with database.write() as connection:
            store(connection, state)
            connection.execute(delete(day_sums).where(*outdated), old)
            bulk.insert(connection, day_sums, _COLUMNS, wanted)
            connection.execute(delete(unsummed).where(bulk.among(unsummed.c.id, taken_in)))
