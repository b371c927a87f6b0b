"""The rows that planning reads."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, func, or_, select, text

from pressrun.core.repeats import Repeat
from pressrun.core.time import Instant
from pressrun.store.bulk import Packed, among
from pressrun.store.schema.publishing import (
    AT_REST,
    IS_WAITING,
    OF_TARGET,
    slots,
    targets,
    work,
)

_IN_PERIOD = among(targets.c.channel_id), targets.c.post_at.between(bindparam("since"), bindparam("until"))
_OUT = Packed(
    select(targets.c.id, targets.c.channel_id, targets.c.post_at, targets.c.planned_at, work.c.due_at)
    .add_columns(targets.c.repeat)
    .join_from(targets, work, OF_TARGET)
    .where(*_IN_PERIOD)
    .where(or_(targets.c.out, targets.c.state == "publishing"))
)
_WHICH = select(targets.c.post_at, targets.c.id, targets.c.channel_id)
_EXPECTED = Packed(
    _WHICH.where(*_IN_PERIOD, or_(targets.c.state == "pending", targets.c.state == "waiting_on_parent"))
)
_SCHEDULED = Packed(
    _WHICH.join_from(work, targets, OF_TARGET)
    .where(among(work.c.channel_id), IS_WAITING)
    .where(work.c.waits_for == "send", targets.c.planned_at <= bindparam("until"))
)
_PARENTS = Packed(select(targets.c.id).where(among(targets.c.slot_id), targets.c.parent))
_WAITING = or_(*(targets.c.state == state for state in ("scheduled", "pending", "waiting_on_parent")))
_NEIGHBOURS = Packed(
    select(
        *(targets.c[name] for name in ("id", "channel_id", "rank", "post_at", "planned_at")),
        *(work.c.due_at, targets.c.wanted_at, targets.c.queued, targets.c.out),
        *(slots.c.scheduled_at, slots.c.expires_at, slots.c.article_content.is_not(None)),
    )
    .join_from(targets, slots)
    .join_from(targets, work, OF_TARGET)
    .where(among(targets.c.channel_id), targets.c.post_at >= bindparam("since"))
    .where(or_(_WAITING, targets.c.out, targets.c.state == "publishing"))
    .add_columns(targets.c.repeat)
)
_LAST_RANKS = (
    select(targets.c.channel_id, func.max(targets.c.rank))
    .where(among(targets.c.channel_id), targets.c.post_at > bindparam("since"), _WAITING)
    .group_by(targets.c.channel_id)
)
_IN_QUEUE = (
    targets.c.channel_id == bindparam("channel"),
    targets.c.post_at > bindparam("now"),
    targets.c.queued,
    _WAITING,
)
_QUEUE = (
    select(targets.c.id)
    .where(*_IN_QUEUE, targets.c.wanted_at > bindparam("now"), ~targets.c.out)
    .order_by(targets.c.post_at, targets.c.rank)
)
_QUEUE_END = (
    select(targets.c.wanted_at)
    .where(*_IN_QUEUE)
    .order_by(targets.c.post_at.desc(), targets.c.wanted_at.desc())
    .limit(1)
)


class Neighbour(NamedTuple):
    """A post near those that are being planned, with a few facts of its slot."""

    id: int
    channel_id: int
    rank: int | None
    post_at: Instant
    planned_at: Instant | None
    due_at: Instant | None
    wanted_at: Instant | None
    queued: bool
    out: bool
    scheduled_at: Instant | None
    expires_at: Instant | None
    is_share: bool  # of an article
    repeat: Repeat | None


class Out(NamedTuple):
    """A post that is out, may be, or is on its way."""

    id: int
    channel_id: int
    post_at: Instant
    planned_at: Instant | None
    due_at: Instant | None
    repeat: Repeat | None


def out(connection: Connection, channel_ids: Collection[int], since: Instant, until: Instant) -> list[Out]:
    return [Out(*row) for row in _OUT(connection, ids=channel_ids, since=since, until=until)]


def waiting(
    connection: Connection, channel_ids: Collection[int], since: Instant, until: Instant
) -> dict[int, list[int]]:
    """The scheduled posts that are planned for `until` or earlier, and others expected in the period.

    They are given by channel, in the order of their times.
    """
    expected, found = _EXPECTED(connection, ids=channel_ids, since=since, until=until), defaultdict(list)
    rows = (*expected, *_SCHEDULED(connection, ids=channel_ids, until=until))
    for _, id, channel_id in sorted(rows, key=lambda row: (row[0] or 0, row[1])):
        found[channel_id].append(id)
    return found


def last_ranks(connection: Connection, channel_ids: Iterable[int], since: Instant) -> dict[int, int]:
    """The highest rank on each of the channels on which any post waits for a time after `since`."""
    rows = connection.execute(_LAST_RANKS, {"ids": channel_ids, "since": since}).all()
    return {id: rank or 0 for id, rank in rows}


def neighbours(
    connection: Connection, channel_ids: Collection[int], since: Instant
) -> defaultdict[int, list[Neighbour]]:
    """By channel."""
    found = defaultdict(list)
    for row in _NEIGHBOURS(connection, ids=channel_ids, since=since) if channel_ids else ():
        found[row[1]].append(Neighbour(*row))
    return found


def queue(connection: Connection, channel_id: int, now: Instant) -> list[int]:
    """The channel's queued posts whose posting times have yet to come, in their order."""
    return list(connection.scalars(_QUEUE, {"channel": channel_id, "now": now}))


def queue_end(connection: Connection, channel_id: int, now: Instant) -> Instant | None:
    """The posting time of the channel's last queued post."""
    end: Instant | None = connection.scalar(_QUEUE_END, {"channel": channel_id, "now": now})
    return end


def parents(connection: Connection, slot_ids: Iterable[int]) -> list[int]:
    return [row[0] for row in _PARENTS(connection, ids=slot_ids)]


def channels_with_overdue_posts(connection: Connection, workspace_id: int, now: Instant) -> list[int]:
    query = (
        select(targets.c.channel_id).distinct().where(targets.c.workspace_id == workspace_id, text(AT_REST))
    )
    return list(connection.scalars(query.where(targets.c.state == "scheduled", targets.c.post_at < now)))
