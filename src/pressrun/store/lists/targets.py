"""A workspace's targets in the order of their times. A draft that has no time is in no list."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Column, ColumnElement, ScalarSelect, Select, func, literal_column, or_, select

from pressrun.core.errors import Code
from pressrun.core.machines import State
from pressrun.core.time import Instant
from pressrun.store import paging
from pressrun.store.bulk import among
from pressrun.store.change import Change
from pressrun.store.rows import Condition
from pressrun.store.schema.publishing import AT_REST, IS_CLAIMED, channels, slots, targets, work

_ORDER = targets.c.post_at, targets.c.id


@dataclass(frozen=True)
class Filter:
    """What is left as None does not matter."""

    workspace_id: int
    state: State | None = None
    channel_id: int | None = None
    codes: Collection[Code] | None = None
    since: Instant | None = None
    until: Instant | None = None  # exclusive
    ids: Collection[int] | None = None
    flagged: bool | None = None  # its channel has to be reconnected
    unpaused: bool = False  # its channel is not paused by itself
    unexpired: bool = False  # its slot's `expires_at` has not passed
    before_deadline: bool = False
    unblocked: bool = False  # its slot has not failed


def first(change: Change, wanted: Filter, limit: int) -> dict[int, Instant]:
    """The earliest, each id with its time."""
    return dict(change.connection.execute(_query(change, wanted).order_by(*_ORDER).limit(limit)).all())


def page(
    change: Change, wanted: Filter, cursor: str | None, limit: int, *, newest_first: bool
) -> tuple[list[int], str | None]:
    queries = [_query(change, wanted)]
    rows, cursor = paging.fetch(change.connection, queries, _ORDER, cursor, limit, newest_first=newest_first)
    return [row.id for row in rows], cursor


def count(change: Change, wanted: Filter) -> int:
    return change.connection.scalar(select(func.count()).select_from(_query(change, wanted).subquery())) or 0


def _of_slot(column: Column[Any]) -> ScalarSelect[Any]:
    # With a join, the database might start from the slots, and so lose the order of the targets' index.
    return select(column).where(slots.c.id == targets.c.slot_id).scalar_subquery()


def _query(change: Change, wanted: Filter) -> Select[int, Any]:
    query = select(targets.c.id, targets.c.post_at).where(*in_time(change, wanted), *by_index(change, wanted))
    query = query.where(~_of_slot(slots.c.deleted))
    if wanted.codes is not None:
        query = query.where(targets.c.error_code.in_(sorted(wanted.codes)))
    if wanted.ids is not None:
        query = query.where(among(targets.c.id, wanted.ids))
    if wanted.flagged is not None:
        why = select(channels.c.flagged).where(channels.c.id == targets.c.channel_id).scalar_subquery()
        query = query.where(why.is_not(None) if wanted.flagged else why.is_(None))
    if wanted.unpaused:
        paused = select(channels.c.paused).where(channels.c.id == targets.c.channel_id).scalar_subquery()
        query = query.where(~paused)
    if wanted.unexpired:
        expiry = _of_slot(slots.c.expires_at)
        query = query.where(or_(expiry.is_(None), expiry > change.now))
    if wanted.before_deadline:
        query = query.where(targets.c.deadline >= change.now)
    if wanted.unblocked:
        query = query.where(_of_slot(slots.c.status) != "failed")
    return query


def by_index(
    change: Change, wanted: Filter, is_own: Callable[[ColumnElement[int]], Condition] | None = None
) -> list[Condition]:
    """The conditions that choose the index: the channel's, the workspace's, or the one of resting states.

    `is_own` tests a workspace's id, where that is not simply the filter's.
    """
    state, conditions = wanted.state, list[Condition]()
    if wanted.channel_id:
        conditions.append(targets.c.channel_id == wanted.channel_id)
    # For the common states the channel's index is best, and naming the workspace would offer another.
    if not wanted.channel_id or state not in (None, "scheduled", "published"):
        # The few in flight are found by their ids. Adding 0 keeps the database off the workspace's index.
        own = targets.c.workspace_id + 0 if state == "publishing" else targets.c.workspace_id
        conditions.append(is_own(own) if is_own else own == wanted.workspace_id)
    if state == "publishing":
        in_flight = change.connection.scalars(select(work.c.target_id).where(IS_CLAIMED))
        conditions.append(among(targets.c.id, in_flight))
    elif state and state != "published":
        conditions.append(literal_column(AT_REST))
    return [*conditions, targets.c.state == state] if state else conditions


def end_of(change: Change, wanted: Filter) -> Instant | None:
    """Nothing is published in the future, so the scheduled rows need not be walked past."""
    if wanted.state == "published":
        return min(wanted.until or change.now + 1, change.now + 1)
    return wanted.until


def in_time(change: Change, wanted: Filter) -> list[Condition]:
    start, end = targets.c.post_at >= (wanted.since or 0), end_of(change, wanted)
    return [start] if end is None else [start, targets.c.post_at < end]
