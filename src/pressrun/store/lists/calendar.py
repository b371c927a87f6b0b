"""Which slots have posts on a day, and what those posts are, without loading each target."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

from sqlalchemy import (
    ARRAY,
    BigInteger,
    ColumnElement,
    Select,
    bindparam,
    case,
    false,
    func,
    literal_column,
    or_,
    select,
    true,
)

from pressrun.core.machines import State
from pressrun.core.time import Instant
from pressrun.store.bulk import among
from pressrun.store.change import Change
from pressrun.store.lists import targets as target_lists
from pressrun.store.results import quarter_hour
from pressrun.store.rows import Condition
from pressrun.store.schema.publishing import channels, slots, targets, workspaces

Place = tuple[Instant, int]  # a time and a slot's id, which is the order of the calendar
Span = tuple[Place, Instant]  # the rest of a day: the place that it comes after, and its end

_AT_FIRST = 120  # targets. A day with more is read on only until it has enough slots to show.
_FOR_A_PERSON = "failed", "manual_action_required"
_MOST = bindparam("most", type_=BigInteger)
_SPAN = "since", "after", "until"
_SPANS = (
    func.unnest(*(bindparam(name, type_=ARRAY(BigInteger)) for name in _SPAN))
    .table_valued(*_SPAN, with_ordinality="number")
    .render_derived("spans")
)


class Seen(NamedTuple):
    """A slot, by those of its targets that one query came across."""

    slot_id: int
    first_at: Instant
    last_at: Instant
    rows: int  # one for each of its times, or two where only some of its targets need a person
    for_a_person: int
    is_listed: bool
    is_last: bool  # the query has read to the end of the day


class Alike(NamedTuple):
    """A slot's targets on one platform that stand alike."""

    slot_id: int
    platform: str
    parent: bool
    state: State
    error_code: str | None
    is_held_up: bool
    is_paused: bool
    is_amended: bool
    targets: int
    first_at: Instant
    last_at: Instant
    id: int  # of one of them
    channel: str  # likewise

    @property
    def standing(self) -> tuple[object, ...]:
        return self.parent, self.state, self.error_code, self.is_held_up, self.is_paused, self.is_amended

    def plus(self, other: "Alike") -> "Alike":
        """It keeps its own channel."""
        return self._replace(
            targets=self.targets + other.targets,
            first_at=min(self.first_at, other.first_at),
            last_at=max(self.last_at, other.last_at),
            id=min(self.id, other.id),
        )


class Days:
    """A month asks the same of every day, so PostgreSQL is asked about all of them in one statement.

    Of `wanted`, only the state and the channel count. With `in_review`, so does the slot's status.
    """

    def __init__(
        self, change: Change, workspace_ids: Collection[int], wanted: target_lists.Filter, in_review: bool
    ) -> None:
        self._connection = change.connection
        self._end = target_lists.end_of(change, wanted)
        self._seen = _seen(change, workspace_ids, wanted, in_review)
        self._alike = _alike(wanted)

    def slots(self, spans: Sequence[Span], least: int) -> list[tuple[list[Seen], bool]]:
        """For each span its slots in order, and whether they are all. If not, they are more than `least`."""
        found, are_all, most = [dict[int, Seen]() for _ in spans], [False] * len(spans), _AT_FIRST
        unread = {n: (after, min(until, self._end or until)) for n, (after, until) in enumerate(spans)}
        while unread:
            for number, seen in zip([*unread], self._read([*unread.values()], most), strict=True):
                after, until = unread.pop(number)
                for each in sorted(seen, key=lambda each: (each.first_at, each.slot_id)):
                    if each.is_listed:
                        found[number].setdefault(each.slot_id, each)
                are_all[number] = seen[0].is_last if seen else not after[1]
                if not are_all[number] and len(found[number]) <= least:
                    last = max(((each.last_at, each.slot_id) for each in seen), default=after)
                    is_cut = sum(each.rows for each in seen) == most  # perhaps among the slots of one instant
                    unread[number] = last if is_cut else (last[0] + 1, 0), until
            most *= 4
        return [([*each.values()], is_whole) for each, is_whole in zip(found, are_all, strict=True)]

    def _read(self, spans: Sequence[Span], most: int) -> list[list[Seen]]:
        given = [dict(zip(_SPAN, (*after, until), strict=True), most=most) for after, until in spans]
        if self._connection.dialect.name == "sqlite":
            return [[*map(Seen._make, self._connection.execute(self._seen, each).all())] for each in given]
        found, together = (
            [list[Seen]() for _ in spans],
            {name: [each[name] for each in given] for name in _SPAN},
        )
        for number, *row in self._connection.execute(self._seen, {**together, "most": most}).all():
            found[number - 1].append(Seen(*row))
        return found

    def targets(
        self, slot_ids: Collection[int], days: Mapping[Instant, Instant]
    ) -> dict[tuple[Instant, int], list[Alike]]:
        """By the day's start and the slot: the earliest first, and the article before its shares.

        `days` has the end of each day by its start.
        """
        if not slot_ids:
            return {}
        starts, merged = sorted(days), dict[tuple[Any, ...], Alike]()
        given = {"ids": slot_ids, "since": starts[0], "until": days[starts[-1]]}
        for each in map(Alike._make, self._connection.execute(self._alike, given).all()):
            if each.first_at < days[start := starts[bisect(starts, each.first_at) - 1]]:
                key = start, each.slot_id, each.platform, each.standing
                merged[key] = merged[key].plus(each) if key in merged else each
        found = defaultdict(list)
        for key, each in merged.items():
            found[key[0], each.slot_id].append(each)
        return {key: sorted(alike, key=_order) for key, alike in found.items()}


def _order(alike: Alike) -> tuple[Instant, bool, int]:
    return alike.first_at, not alike.parent, alike.id


def _of_span(change: Change, name: str) -> ColumnElement[int]:
    if change.connection.dialect.name == "sqlite":
        return bindparam(name, type_=BigInteger)
    return literal_column(f"{_SPANS.name}.{name}", BigInteger)


def _first_times(change: Change, workspace_ids: Collection[int], wanted: target_lists.Filter) -> Select[Any]:
    at, since, until = targets.c.post_at, _of_span(change, "since"), _of_span(change, "until")
    query = select(at).where(at >= since, at < until).order_by(at).limit(_MOST)
    # SQLite stops reading a workspace once its rows come too late. PostgreSQL has to be told to.
    if len(workspace_ids) == 1 or change.connection.dialect.name == "sqlite":
        return query.where(*_of_all(change, workspace_ids, wanted))
    of_each = query.where(
        *target_lists.by_index(change, wanted, lambda own: own == workspaces.c.id)
    ).lateral()
    together = select(*of_each.c).join_from(workspaces, of_each, true())
    return together.where(among(workspaces.c.id, workspace_ids)).order_by(of_each.c.post_at).limit(_MOST)


def _of_all(change: Change, workspace_ids: Collection[int], wanted: target_lists.Filter) -> list[Condition]:
    if len(workspace_ids) == 1:
        return target_lists.by_index(change, wanted)
    return target_lists.by_index(change, wanted, lambda own: among(own, workspace_ids))


def _seen(
    change: Change, workspace_ids: Collection[int], wanted: target_lists.Filter, in_review: bool
) -> Select[*tuple[Any, ...]]:
    """The index alone says up to when to read. So a post on many channels is read once, and not sorted."""
    times = _first_times(change, workspace_ids, wanted).subquery()
    end = select(func.max(times.c.post_at).label("at"), (func.count() < _MOST).label("is_last")).cte()
    since, after = _of_span(change, "since"), _of_span(change, "after")
    at, slot_id = targets.c.post_at, targets.c.slot_id
    for_a_person = or_(*(targets.c.state == state for state in _FOR_A_PERSON)).label("for_a_person")
    first = select(at, slot_id, for_a_person).distinct().where(*_of_all(change, workspace_ids, wanted))
    first = first.where(at.between(since, select(end.c.at).scalar_subquery()))
    first = first.where((slot_id + 0 > after) | (at + 0 > since))
    found = first.order_by(at, slot_id, for_a_person.desc()).limit(_MOST).subquery().c
    listed = ~slots.c.deleted & (slots.c.status == "pending_review") if in_review else ~slots.c.deleted
    query = (
        select(
            found.slot_id,
            func.min(found.post_at),
            func.max(found.post_at),
            func.count(),
            func.count(case((found.for_a_person, 1))),
            select(listed).where(slots.c.id == found.slot_id).scalar_subquery(),
            select(end.c.is_last).scalar_subquery(),
        )
        .add_cte(end, nest_here=True)
        .group_by(found.slot_id)
    )
    if change.connection.dialect.name == "sqlite":
        return query
    of_each = query.lateral()
    return select(_SPANS.c.number, *of_each.c).join_from(_SPANS, of_each, true())


def _alike(wanted: target_lists.Filter) -> Select[*tuple[Any, ...]]:
    """By the quarter of an hour, so that one statement serves any days."""
    kind = (
        targets.c.slot_id,
        channels.c.platform,
        targets.c.parent,
        targets.c.state,
        targets.c.error_code,
        targets.c.error.is_not(None) | channels.c.flagged.is_not(None),
        channels.c.paused,
        targets.c.amendment.is_not(None),
    )
    at, name = targets.c.post_at, func.min(channels.c.name)
    query = select(*kind, func.count(), func.min(at), func.max(at), func.min(targets.c.id), name)
    # Adding 0 keeps the database on the index of the slot's targets.
    query = query.join_from(targets, channels, channels.c.id == targets.c.channel_id + 0)
    # PostgreSQL would take a plain range to be rare, and look up each target's channel by itself.
    during = func.coalesce((at >= bindparam("since")) & (at < bindparam("until")), false())
    query = query.where(among(targets.c.slot_id), during)
    if wanted.channel_id:
        query = query.where(targets.c.channel_id + 0 == wanted.channel_id)
    if wanted.state:
        query = query.where(targets.c.state == wanted.state)
    # Only the database knows which name comes first in its language.
    return query.group_by(*kind, quarter_hour(at)).order_by(name)


def next_time(change: Change, workspace_ids: Collection[int], wanted: target_lists.Filter) -> Instant | None:
    """When the first post from `wanted.since` on goes."""
    conditions = target_lists.by_index(change, wanted, lambda own: own == workspaces.c.id)
    query = select(targets.c.post_at).where(*conditions, *target_lists.in_time(change, wanted))
    of_each = query.order_by(targets.c.post_at).limit(1).scalar_subquery()
    found: Instant | None = change.connection.scalar(
        select(func.min(of_each)).select_from(workspaces).where(among(workspaces.c.id, workspace_ids))
    )
    return found
