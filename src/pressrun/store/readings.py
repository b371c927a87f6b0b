"""When the counts of each live post are read next, and when each channel may next be asked."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import ClassVar

from sqlalchemy import Connection, Table, exists, func, select, update

from pressrun.core.time import Instant
from pressrun.store import bulk, rows
from pressrun.store.bulk import among
from pressrun.store.counts import IS_LIVE
from pressrun.store.records import Channel
from pressrun.store.schema.counts import counted_channels, readings
from pressrun.store.schema.publishing import IS_PAUSED, IS_WAITING, channels, targets, work, workspaces


@dataclass(frozen=True)
class Reading:
    table: ClassVar[Table] = readings

    target_id: int
    channel_id: int
    due_at: Instant | None  # None once the post is no longer read
    misses: int = 0  # how often in a row the network has not shown the post


@dataclass(frozen=True)
class CountedChannel:
    table: ClassVar[Table] = counted_channels

    channel_id: int
    due_at: Instant | None = None  # when its next batch may start; None while no reading is known to be due
    held_until: Instant | None = None  # the end of a rate limit that reading has met
    rests_until: Instant | None = None  # to make up for the readings that people asked for
    problem: str | None = None  # why the last reading failed


def connected_channels(connection: Connection) -> list[Channel]:
    return rows.every(connection, Channel, ~channels.c.removed, channels.c.credentials.is_not(None))


def unplanned(connection: Connection, channel_ids: Iterable[int], since: Instant, now: Instant) -> bulk.Rows:
    """The id, channel and time of each target that has gone out since then and has no row yet."""
    query = select(targets.c.id, targets.c.channel_id, targets.c.post_at).where(
        among(targets.c.channel_id, channel_ids),
        targets.c.post_at.between(since, now),
        IS_LIVE,
        ~exists().where(readings.c.target_id == targets.c.id),
    )
    return connection.execute(query).all()


def of(connection: Connection, target_ids: Iterable[int]) -> dict[int, Reading]:
    found = rows.every(connection, Reading, among(readings.c.target_id, target_ids))
    return {reading.target_id: reading for reading in found}


def add(connection: Connection, new: Sequence[Reading]) -> None:
    """Since these were found, a post may have been deleted, or planned by a worker that took over."""
    query = select(targets.c.id).where(among(targets.c.id, [each.target_id for each in new]))
    left = set(connection.scalars(query))
    rows.insert_missing(connection, readings, [vars(each) for each in new if each.target_id in left])


def move(connection: Connection, moved: Iterable[Reading]) -> None:
    values = [(each.target_id, each.due_at, each.misses) for each in moved]
    bulk.update(connection, readings, ("target_id",), ("due_at", "misses"), values)


def due_on(connection: Connection, channel_id: int, now: Instant, most: int) -> list[Reading]:
    """Those that have waited longest."""
    query = rows.selecting(Reading).where(readings.c.channel_id == channel_id, readings.c.due_at <= now)
    return [Reading(*row) for row in connection.execute(query.order_by(readings.c.due_at).limit(most))]


def without_a_turn(connection: Connection, channel_ids: Iterable[int], now: Instant) -> Sequence[int]:
    """Those of the channels that have readings due, and no time for their next batch."""
    has_turn = exists().where(
        counted_channels.c.channel_id == channels.c.id, counted_channels.c.due_at.is_not(None)
    )
    has_due = exists().where(readings.c.channel_id == channels.c.id, readings.c.due_at <= now)
    query = select(channels.c.id).where(among(channels.c.id, channel_ids), ~has_turn, has_due)
    return connection.scalars(query).all()


def channels_due(connection: Connection, now: Instant, most: int) -> list[Channel]:
    """Those whose turn has come and that could take a call, the longest waiting first."""
    query = rows.selecting(Channel).select_from(counted_channels.join(channels).join(workspaces))
    query = query.where(
        counted_channels.c.due_at <= now,
        ~IS_PAUSED,
        channels.c.flagged.is_(None),
        *(func.coalesce(table.c.held_until, 0) <= now for table in (channels, counted_channels)),
        func.coalesce(counted_channels.c.rests_until, 0) <= now,
    )
    return [
        Channel(*row) for row in connection.execute(query.order_by(counted_channels.c.due_at).limit(most))
    ]


def states(connection: Connection, channel_ids: Iterable[int]) -> dict[int, CountedChannel]:
    found = rows.every(connection, CountedChannel, among(counted_channels.c.channel_id, channel_ids))
    return {state.channel_id: state for state in found}


def set_state(connection: Connection, channel_id: int, **values: object) -> None:
    rows.upsert(connection, counted_channels, channel_id=channel_id, **values)


def hold(connection: Connection, channel_id: int, until: Instant) -> None:
    """A longer hold stays."""
    shorter = (
        counted_channels.c.channel_id == channel_id,
        func.coalesce(counted_channels.c.held_until, 0) < until,
    )
    connection.execute(update(counted_channels).where(*shorter).values(held_until=until))


def give_turns(connection: Connection, channel_ids: Sequence[int], at: Instant | None) -> None:
    rows.upsert_all(connection, counted_channels, [{"channel_id": id, "due_at": at} for id in channel_ids])


def next_other_work(connection: Connection, channel_id: int) -> Instant | None:
    """When the channel has something to do other than counting."""
    query = select(work.c.due_at).where(work.c.channel_id == channel_id, IS_WAITING, work.c.kind != "count")
    due_at: Instant | None = connection.scalar(query.order_by(work.c.due_at).limit(1))
    return due_at


def woken(connection: Connection, channel_ids: Iterable[int], now: Instant) -> set[int]:
    """Which of these channels have work due, although a call is in flight."""
    query = select(channels.c.id).where(among(channels.c.id, channel_ids), channels.c.wake_at <= now)
    return set(connection.scalars(query))


def channels_waking(connection: Connection, by: Instant) -> int:
    return connection.scalar(select(func.count()).where(channels.c.wake_at <= by)) or 0
