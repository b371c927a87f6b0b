"""Which slots have posts on a day, and what those posts are, without loading each target."""

from collections.abc import Collection
from typing import Any, NamedTuple

from sqlalchemy import BigInteger, Select, bindparam, case, func, select, true, tuple_

from pressrun.core.machines import State
from pressrun.core.time import Instant
from pressrun.store.bulk import among
from pressrun.store.change import Change
from pressrun.store.lists import targets as target_lists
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
    targets: int
    for_a_person: int
    is_listed: bool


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
        self._seen = _seen(_first(change, workspace_ids, wanted), in_review)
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
            are_all = sum(each.targets for each in seen) < most
            if are_all or len(found) > least:
                return list(found.values()), are_all
            after, most = max((each.last_at, each.slot_id) for each in seen), most * 4

    def targets(self, slot_ids: Collection[int], since: Instant, until: Instant) -> list[Alike]:
        """The earliest first, and the article before its shares."""
        given = {"ids": slot_ids, "since": since, "until": until}
        found = (
            [Alike(*row) for row in self._connection.execute(self._alike, given).all()] if slot_ids else []
        )
        return sorted(found, key=lambda each: (each.first_at, not each.parent, each.id))


def _first(
    change: Change, workspace_ids: Collection[int], wanted: target_lists.Filter
) -> Select[Any, Any, Any]:
    order = targets.c.post_at, targets.c.slot_id
    query = select(*order, targets.c.state).order_by(*order).limit(_MOST)
    query = query.where(targets.c.post_at >= _SINCE, targets.c.post_at < _UNTIL)
    query = query.where(tuple_(targets.c.post_at + 0, targets.c.slot_id) > tuple_(_SINCE, _AFTER))
    if len(workspace_ids) == 1:
        return query.where(*target_lists.by_index(change, wanted))
    if change.connection.dialect.name == "sqlite":
        return query.where(*target_lists.by_index(change, wanted, lambda own: among(own, workspace_ids)))
    # SQLite stops reading a workspace once its rows come too late. PostgreSQL has to be told to.
    of_each = query.where(
        *target_lists.by_index(change, wanted, lambda own: own == workspaces.c.id)
    ).lateral()
    together = select(*of_each.c).join_from(workspaces, of_each, true())
    together = together.where(among(workspaces.c.id, workspace_ids))
    return together.order_by(of_each.c.post_at, of_each.c.slot_id).limit(_MOST)


def _seen(first: Select[Any, Any, Any], in_review: bool) -> Select[*tuple[Any, ...]]:
    found = first.subquery().c
    listed = ~slots.c.deleted & (slots.c.status == "pending_review") if in_review else ~slots.c.deleted
    return select(
        found.slot_id,
        func.min(found.post_at),
        func.max(found.post_at),
        func.count(),
        func.count(case(*((found.state == state, 1) for state in _FOR_A_PERSON))),
        select(listed).where(slots.c.id == found.slot_id).scalar_subquery(),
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
