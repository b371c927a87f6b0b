"""A period's tallies, at the same speed whatever the workspace's size.

A period with few posts is added up when it is asked for. For one with many, a chore keeps each day's sums
(`automation/day_sums.py`). So publishing, counting and withdrawing do no work for results, and the sums
can always be made again. A thousand channels have too many days' sums to add up at once, so theirs are also
kept for longer runs of days, of which any period takes about a dozen.
"""

from dataclasses import dataclass
from datetime import date, time
from typing import ClassVar, get_args
from zoneinfo import ZoneInfo

from sqlalchemy import Connection, FromClause, Table, bindparam, delete, func, select, union_all

from pressrun.core.results import TOTALS, Tally, together
from pressrun.core.time import DAY, Instant, to_datetime
from pressrun.core.wallclock import on
from pressrun.store import bulk, results, rows
from pressrun.store.database import Database
from pressrun.store.results import Kind, Query
from pressrun.store.schema.results import TALLY, day_sums, summed_workspaces

MANY_POSTS = 3000  # as many as can be added up in a few hundredths of a second
RECENT = 35 * DAY  # counts are read for 30 days, so older days seldom change
RUNS = (1, 4, 16, 64)  # in days; a run begins on a day whose ordinal its length divides

_COLUMNS = ("subject", "workspace_id", "kind", "day", *TALLY)
_DURING = (
    day_sums.c.workspace_id == bindparam("workspace_id"),
    day_sums.c.day >= bindparam("since"),
    day_sums.c.day < bindparam("until"),
)


@dataclass(frozen=True)
class Summed:
    """The workspace has sums for all its days in this zone."""

    table: ClassVar[Table] = summed_workspaces
    workspace_id: int
    zone: str
    all_at: Instant
    recent_at: Instant


def summed(connection: Connection, workspace_id: int) -> Summed | None:
    return rows.first(connection, Summed, summed_workspaces.c.workspace_id == workspace_id)


def mark(connection: Connection, state: Summed) -> None:
    rows.upsert(connection, summed_workspaces, **vars(state))


def _added(sums: FromClause) -> Query:
    query = select(sums.c.subject, *(results.total(sums.c[name]) for name in TALLY))
    return query.group_by(sums.c.subject)


def _kind_of_run(days: int) -> str:
    return "channel" if days == 1 else f"channel, {days} days"


def _runs_of(days: int) -> Query:
    return select(day_sums).where(
        day_sums.c.workspace_id == bindparam("workspace_id"),
        day_sums.c.kind == _kind_of_run(days),
        day_sums.c.day.in_(bindparam(f"runs_of_{days}", expanding=True)),
    )


_OF_DAYS = _added(day_sums).where(*_DURING, day_sums.c.kind == bindparam("kind"))
_OF_RUNS = _added(union_all(*map(_runs_of, RUNS)).subquery())
_IS_CHOSEN = bulk.among(day_sums.c.subject)
_CHOSEN_OF_RUNS = _added(union_all(*(_runs_of(days).where(_IS_CHOSEN) for days in RUNS)).subquery())


def _runs(since: Instant, until: Instant, zone: ZoneInfo) -> dict[str, list[Instant]]:
    """When each of the fewest runs that make up the period begins, by their length."""
    day, end = (to_datetime(at, zone).toordinal() for at in (since, until))
    found = {f"runs_of_{days}": list[Instant]() for days in RUNS}
    while day < end:
        days = max(days for days in RUNS if day % days == 0 and day + days <= end)
        found[f"runs_of_{days}"].append(start_of(day, zone))
        day += days
    return found


def start_of(ordinal: int, zone: ZoneInfo) -> Instant:
    return on(date.fromordinal(ordinal), time(), zone)


class Period:
    """Whole days of a workspace, in that zone."""

    def __init__(
        self, connection: Connection, workspace_id: int, since: Instant, until: Instant, zone: ZoneInfo | None
    ) -> None:
        """Without a zone, the stored sums are not used."""
        self._connection = connection
        self.bounds = {"workspace_id": workspace_id, "since": since, "until": until}
        self._runs: dict[str, list[Instant]] = {}
        self.summed_at: Instant | None = None  # what has changed since then is missing
        if not (zone and (state := summed(connection, workspace_id)) and state.zone == zone.key):
            return
        if results.has_more_than(connection, MANY_POSTS, **self.bounds):
            self._runs = _runs(since, until, zone)
            self.summed_at = state.recent_at if since >= state.recent_at - RECENT else state.all_at

    def _grouped(self, kind: Kind) -> Query:
        if self.summed_at is None:
            return results.grouped(kind)
        return _OF_RUNS if kind == "channel" else _OF_DAYS

    def _rows(self, query: Query, kind: Kind, **more: object) -> bulk.Rows:
        return self._connection.execute(query, {**self.bounds, **self._runs, "kind": kind, **more}).all()

    def by(self, kind: Kind) -> dict[int, Tally]:
        return results.tallies(self._rows(self._grouped(kind), kind))

    def best(self, kind: Kind, limit: int | None, skip: int = 0) -> tuple[dict[int, Tally], int]:
        """The subjects with the most interactions first, and how many there are in all."""
        query = self._grouped(kind)
        subject, posts, interactions, *_ = columns = query.selected_columns
        known, tie = columns[2 + len(TOTALS)], subject.desc() if kind == "article" else subject
        query = query.order_by(interactions.desc(), (known > 0).desc(), posts.desc(), tie)
        query = query.offset(skip).limit(limit)
        if self.summed_at is None:
            found = self._rows(query.add_columns(func.count().over()), kind)
            return results.tallies(row[:-1] for row in found), found[0][-1] if found else 0
        # Ranking takes three of the fifteen sums, so the others are added up only for those that are shown.
        ranking = query.with_only_columns(subject, func.count().over(), maintain_column_froms=True)
        ranked = self._rows(ranking, kind)
        ids = [id for id, _ in ranked]
        chosen = _CHOSEN_OF_RUNS if kind == "channel" else _OF_DAYS.where(_IS_CHOSEN)
        tallies = results.tallies(self._rows(chosen, kind, ids=ids))
        # On PostgreSQL the sums may be replaced between the two queries.
        return {id: tallies[id] for id in ids if id in tallies}, ranked[0][1] if ranked else 0


def renew_day(database: Database, workspace_id: int, after: Instant, since: Instant, until: Instant) -> None:
    """Add up the day from `since` to `until`. The days between `after` and it have no posts."""
    with database.read() as connection:
        period = Period(connection, workspace_id, since, until, None)
        new: dict[str, dict[int, Tally]] = {kind: period.by(kind) for kind in get_args(Kind)}
    new["time"] = {since: together(new["time"].values())}
    _replace(database, period.bounds | {"since": after}, since, new)


def renew_run(
    database: Database, workspace_id: int, after: Instant, since: Instant, until: Instant, days: int
) -> None:
    """The same for a run of so many days, which is added up from the next shorter runs."""
    bounds = {"workspace_id": workspace_id, "since": since, "until": until}
    shorter = _kind_of_run(RUNS[RUNS.index(days) - 1])
    with database.read() as connection:
        new = results.tallies(connection.execute(_OF_DAYS, {**bounds, "kind": shorter}))
    _replace(database, bounds | {"since": after}, since, {_kind_of_run(days): new})


def _replace(database: Database, old: dict[str, int], day: Instant, new: dict[str, dict[int, Tally]]) -> None:
    """Most sums come out as they were, and then nothing is written that a post would wait for."""
    added = [
        (subject, old["workspace_id"], kind, day, tally.posts, *tally.sums, *tally.known)
        for kind, tallies in new.items()
        for subject, tally in tallies.items()
    ]
    outdated = *_DURING, day_sums.c.kind.in_(new)
    with database.read() as connection:
        stored = connection.execute(select(*day_sums.c[_COLUMNS]).where(*outdated), old).all()
    if set(map(tuple, stored)) != set(added):
        with database.write() as connection:
            connection.execute(delete(day_sums).where(*outdated), old)
            bulk.insert(connection, day_sums, _COLUMNS, added)
