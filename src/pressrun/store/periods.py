"""A period's tallies: from its posts if they are few, and otherwise from the day sums where they serve."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import groupby
from operator import add
from typing import Any, TypeAlias
from zoneinfo import ZoneInfo

from sqlalchemy import bindparam, func, literal_column, select, union_all

from pressrun.core.inputs import MAX_ID
from pressrun.core.results import TOTALS, Tally, together
from pressrun.core.time import Instant, to_datetime
from pressrun.store import bulk, day_sums, results
from pressrun.store.change import Change
from pressrun.store.day_sums import OF_DAYS, RECENT, RUNS, added, kind_of_run, start_of
from pressrun.store.results import Kind, Query
from pressrun.store.schema.results import TALLY, unsummed
from pressrun.store.schema.results import day_sums as sums
from pressrun.store.unsummed import SETTLED

_Bounds: TypeAlias = dict[str, int]


def _runs_of(days: int) -> Query:
    return select(sums).where(
        sums.c.workspace_id == bindparam("workspace_id"),
        sums.c.kind == kind_of_run(days),
        sums.c.day.in_(bindparam(f"runs_of_{days}", expanding=True)),
    )


_IS_CHOSEN = bulk.among(sums.c.subject)
_OF_RUNS = added(union_all(*map(_runs_of, RUNS)).subquery())
_CHOSEN_OF_RUNS = added(union_all(*(_runs_of(days).where(_IS_CHOSEN) for days in RUNS)).subquery())
# Adding 0 keeps PostgreSQL from going through the period once for each subject.
_CHOSEN_OF_DAYS = OF_DAYS.where(bulk.among(sums.c.subject + 0))


def _with_runs(bounds: _Bounds, zone: ZoneInfo, lengths: Sequence[int]) -> dict[str, Any]:
    """Adds when each of the fewest runs that make up the period begins, by their length."""
    day, end = (to_datetime(bounds[name], zone).toordinal() for name in ("since", "until"))
    found = {f"runs_of_{days}": list[Instant]() for days in RUNS}
    while day < end:
        days = max(days for days in lengths if day % days == 0 and day + days <= end)
        found[f"runs_of_{days}"].append(start_of(day, zone))
        day += days
    return {**bounds, **found}


@cache
def _gains(kind: Kind) -> Query:
    subject = results.subject_of(kind, unsummed).label("subject")
    query = select(subject, *(results.total(unsummed.c[name]) for name in TALLY))
    columns = (
        query.where(*results.during(unsummed.c.post_at)).group_by(literal_column("subject")).subquery().c
    )
    return select(*columns).where(columns.subject.is_not(None))


@cache
def _ranking(query: Query, *, newest_first: bool) -> bulk.Packed:
    """The first `most`, in the order of `_ranked`.

    Each has the subject, its posts, their interactions, for how many those are known, and how many subjects
    there are in all.
    """
    columns = query.selected_columns
    few = query.with_only_columns(*columns[:3], columns[2 + len(TOTALS)], maintain_column_froms=True)
    id, posts, total, known = few.subquery().c
    order = total.desc(), known == 0, posts.desc(), id.desc() if newest_first else id
    first = select(id, posts, total, known, func.count().over()).order_by(*order).limit(bindparam("most"))
    return bulk.Packed(select(first.subquery()))


def _merged(parts: Iterable[dict[int, Tally]]) -> dict[int, Tally]:
    found = defaultdict(list)
    for part in parts:
        for subject, tally in part.items():
            found[subject].append(tally)
    return {subject: together(each) for subject, each in found.items()}


class Period:
    """Whole days of a workspace, in that zone."""

    def __init__(self, change: Change, bounds: _Bounds, zone: ZoneInfo, *, exact: bool) -> None:
        """An `exact` period has no labels, and its transaction has to `hold_still`."""
        self._connection, self._exact = change.connection, exact
        self._from_sums, self._from_posts = list[dict[str, Any]](), [bounds]
        self.summed_at: Instant | None = None  # what has changed since then is missing
        state = day_sums.summed(self._connection, bounds["workspace_id"])
        if not (state and state.zone == zone.key and 0 < state.recent_at <= change.now):
            return
        if not results.has_more_than(self._connection, day_sums.MANY_POSTS, **bounds):
            return
        if exact:
            self._divide(bounds, zone, state.recent_at - SETTLED)
        else:
            self._from_sums, self._from_posts = [_with_runs(bounds, zone, RUNS)], []
            self.summed_at = state.recent_at if bounds["since"] >= state.recent_at - RECENT else state.all_at

    def _divide(self, bounds: _Bounds, zone: ZoneInfo, settled_until: Instant) -> None:
        """Into the days whose sums lack nothing but gains, and the others."""
        outdated, self._from_posts = day_sums.outdated_days(self._connection, zone, **bounds), []
        first, end, unsettled = (
            to_datetime(at, zone).toordinal() for at in (bounds["since"], bounds["until"], settled_until)
        )
        for is_summed, stretch in groupby(
            range(first, end), lambda day: day < unsettled and day not in outdated
        ):
            ordinals = list(stretch)
            ends = {"since": start_of(ordinals[0], zone), "until": start_of(ordinals[-1] + 1, zone)}
            if is_summed:
                # Longer runs are renewed after their days, so it is not known which gains they have taken in.
                self._from_sums.append(_with_runs(bounds | ends, zone, [1]))
            else:
                self._from_posts.append(bounds | ends)

    def _sums(self, query: Query, kind: Kind, **more: object) -> list[dict[int, Tally]]:
        given = {"kind": kind, **more}
        return [results.tallies(self._connection.execute(query, each | given)) for each in self._from_sums]

    def _rest(self, kind: Kind) -> list[dict[int, Tally]]:
        """What has to be added to the sums."""
        gains = (self._connection.execute(_gains(kind), each) for each in self._from_sums if self._exact)
        posts = (results.by(self._connection, kind, **each) for each in self._from_posts)
        return [*map(results.tallies, gains), *posts]

    def by_time(self) -> dict[Instant, Tally]:
        return _merged([*self._sums(OF_DAYS, "time"), *self._rest("time")])

    def best(self, kind: Kind, limit: int | None, skip: int = 0) -> tuple[dict[int, Tally], int]:
        """The subjects with the most interactions first, and how many there are in all."""
        in_runs, newest_first, rest = kind == "channel", kind == "article", self._rest(kind)
        # Ranking takes three of the fifteen sums, so the others are added up only for those that are shown.
        ranking = _ranking(_OF_RUNS if in_runs else OF_DAYS, newest_first=newest_first)
        # Where parts have yet to be added together, any subject may turn out to be among the best.
        most = skip + limit if limit and len(self._from_sums) == 1 and not any(rest) else MAX_ID
        summed = [
            row for each in self._from_sums for row in ranking(self._connection, **each, kind=kind, most=most)
        ]
        others = [(id, t.posts, t.sums[0], t.known[0]) for part in rest for id, t in part.items()]
        ranked = _ranked([*(row[:-1] for row in summed), *others], newest_first=newest_first)
        count = max(len(ranked), summed[0][-1] if summed else 0)
        ids = ranked[skip:][:limit]
        stored = self._sums(_CHOSEN_OF_RUNS if in_runs else _CHOSEN_OF_DAYS, kind, ids=ids)
        tallies = _merged([*stored, *({id: part[id] for id in ids if id in part} for part in rest)])
        # Unless the transaction holds still, the sums may be replaced between the two queries.
        return {id: tallies[id] for id in ids if id in tallies}, count


def _ranked(rows: bulk.Rows, *, newest_first: bool) -> list[int]:
    """A subject may have several rows."""
    found: dict[int, Sequence[int]] = {}
    for row in rows:
        id = row[0]
        found[id] = (id, *map(add, row[1:], found[id][1:])) if id in found else row
    tie = -1 if newest_first else 1
    places = sorted([(-total, not known, -posts, tie * id) for id, posts, total, known in found.values()])
    return [tie * place[-1] for place in places]
