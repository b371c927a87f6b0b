"""Which slots have posts on a day, and what those posts are, without loading each target."""

from collections.abc import Collection
from typing import Any, NamedTuple

from sqlalchemy import BigInteger, Select, bindparam, case, func, or_, select, true

from pressrun.core.machines import State
from pressrun.core.time import Instant
from pressrun.store.bulk import among
from pressrun.store.change import Change
from pressrun.store.lists import targets as target_lists
from pressrun.store.rows import Condition
from pressrun.store.schema.publishing import channels, slots, targets, workspaces

Place = tuple[Instant, int]  # a time and a slot's id, which is the order of the calendar

_AT_FIRST = 120  # targets. A day with more is read on only until it has enough slots to show.
_FOR_A_PERSON = "failed", "manual_action_required"
_SINCE, _UNTIL, _AFTER, _MOST = (
    bindparam(name, type_=BigInteger) for name in ("since", "until", "after", "most")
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


class Days:
    """A month asks the same of every day, so the statements are built once.

    Of `wanted`, only the state and the channel count. With `in_review`, so does the slot's status.
    """

    def __init__(
        self, change: Change, workspace_ids: Collection[int], wanted: target_lists.Filter, in_review: bool
    ) -> None:
        self._connection = change.connection
        self._end = target_lists.end_of(change, wanted)
        self._seen = _seen(change, workspace_ids, wanted, in_review)
        self._alike = _alike(wanted)

    def slots(self, after: Place, until: Instant, least: int) -> tuple[list[Seen], bool]:
        """In order, and whether they are all. If not, they are more than `least`."""
        found, until, most = dict[int, Seen](), min(until, self._end or until), _AT_FIRST
        while True:
            given = {"since": after[0], "after": after[1], "until": until, "most": most}
            seen = [Seen(*row) for row in self._connection.execute(self._seen, given).all()]
            for each in sorted(seen, key=lambda each: (each.first_at, each.slot_id)):
                if each.is_listed:
                    found.setdefault(each.slot_id, each)
            are_all = seen[0].is_last if seen else not after[1]
            if are_all or len(found) > least:
                return list(found.values()), are_all
            last = max(((each.last_at, each.slot_id) for each in seen), default=after)
            is_cut = sum(each.rows for each in seen) == most  # perhaps among the slots of one instant
            after, most = last if is_cut else (last[0] + 1, 0), most * 4

    def targets(self, slot_ids: Collection[int], since: Instant, until: Instant) -> list[Alike]:
        """The earliest first, and the article before its shares."""
        given = {"ids": slot_ids, "since": since, "until": until}
        found = (
            [Alike(*row) for row in self._connection.execute(self._alike, given).all()] if slot_ids else []
        )
        return sorted(found, key=lambda each: (each.first_at, not each.parent, each.id))


def _first_times(change: Change, workspace_ids: Collection[int], wanted: target_lists.Filter) -> Select[Any]:
    at = targets.c.post_at
    query = select(at).where(at >= _SINCE, at < _UNTIL).order_by(at).limit(_MOST)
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
    at, slot_id = targets.c.post_at, targets.c.slot_id
    for_a_person = or_(*(targets.c.state == state for state in _FOR_A_PERSON)).label("for_a_person")
    first = select(at, slot_id, for_a_person).distinct().where(*_of_all(change, workspace_ids, wanted))
    first = first.where(at.between(_SINCE, select(end.c.at).scalar_subquery()))
    first = first.where((slot_id + 0 > _AFTER) | (at + 0 > _SINCE))
    found = first.order_by(at, slot_id, for_a_person.desc()).limit(_MOST).subquery().c
    listed = ~slots.c.deleted & (slots.c.status == "pending_review") if in_review else ~slots.c.deleted
    return select(
        found.slot_id,
        func.min(found.post_at),
        func.max(found.post_at),
        func.count(),
        func.count(case((found.for_a_person, 1))),
        select(listed).where(slots.c.id == found.slot_id).scalar_subquery(),
        select(end.c.is_last).scalar_subquery(),
    ).group_by(found.slot_id)


def _alike(wanted: target_lists.Filter) -> Select[*tuple[Any, ...]]:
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
    at = targets.c.post_at
    query = select(
        *kind, func.count(), func.min(at), func.max(at), func.min(targets.c.id), func.min(channels.c.name)
    )
    # Adding 0 keeps the database on the index of the slot's targets.
    query = query.join_from(targets, channels, channels.c.id == targets.c.channel_id + 0)
    query = query.where(among(targets.c.slot_id), at + 0 >= _SINCE, at + 0 < _UNTIL)
    if wanted.channel_id:
        query = query.where(targets.c.channel_id + 0 == wanted.channel_id)
    if wanted.state:
        query = query.where(targets.c.state == wanted.state)
    return query.group_by(*kind)


def next_time(change: Change, workspace_ids: Collection[int], wanted: target_lists.Filter) -> Instant | None:
    """When the first post from `wanted.since` on goes."""
    conditions = target_lists.by_index(change, wanted, lambda own: own == workspaces.c.id)
    query = select(targets.c.post_at).where(*conditions, *target_lists.in_time(change, wanted))
    of_each = query.order_by(targets.c.post_at).limit(1).scalar_subquery()
    found: Instant | None = change.connection.scalar(
        select(func.min(of_each)).select_from(workspaces).where(among(workspaces.c.id, workspace_ids))
    )
    return found
