"""The rows that planning reads."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, func, or_, select, text

from pressrun.core.time import SECOND, Instant
from pressrun.store.bulk import Packed, among
from pressrun.store.schema.publishing import AT_REST, AWAITING_WORKER, channels, targets, workers

SILENT_AFTER = 45 * SECOND  # a worker that has not been seen for this long is not running

_IN_PERIOD = among(targets.c.channel_id), targets.c.post_at.between(bindparam("since"), bindparam("until"))
_OUT = Packed(
    select(targets.c.id, targets.c.channel_id, targets.c.post_at, targets.c.planned_at, targets.c.due_at)
    .where(*_IN_PERIOD)
    .where(or_(targets.c.out, targets.c.state == "publishing"))
)
_EXPECTED = Packed(
    select(targets.c.id).where(
        *_IN_PERIOD, or_(targets.c.state == "pending", targets.c.state == "waiting_on_parent")
    )
)
_SCHEDULED = Packed(
    select(targets.c.id)
    .where(among(targets.c.channel_id), text(AWAITING_WORKER))
    .where(targets.c.state == "scheduled", targets.c.planned_at <= bindparam("until"))
)
_PARENTS = Packed(select(targets.c.id).where(among(targets.c.slot_id), targets.c.parent))


class Out(NamedTuple):
    """A post that is out, may be, or is on its way."""

    id: int
    channel_id: int
    post_at: Instant
    planned_at: Instant | None
    due_at: Instant | None


def out(connection: Connection, channel_ids: Collection[int], since: Instant, until: Instant) -> list[Out]:
    return [Out(*row) for row in _OUT(connection, ids=channel_ids, since=since, until=until)]


def waiting(
    connection: Connection, channel_ids: Collection[int], since: Instant, until: Instant
) -> list[int]:
    """The scheduled posts that are planned for `until` or earlier, and others expected in the period."""
    expected = _EXPECTED(connection, ids=channel_ids, since=since, until=until)
    return [row[0] for row in (*expected, *_SCHEDULED(connection, ids=channel_ids, until=until))]


def parents(connection: Connection, slot_ids: Iterable[int]) -> list[int]:
    return [row[0] for row in _PARENTS(connection, ids=slot_ids)]


def channels_of(connection: Connection, workspace_id: int) -> list[int]:
    query = select(channels.c.id).where(channels.c.workspace_id == workspace_id, ~channels.c.removed)
    return list(connection.scalars(query))


def channels_with_overdue_posts(connection: Connection, workspace_id: int, now: Instant) -> list[int]:
    query = (
        select(targets.c.channel_id).distinct().where(targets.c.workspace_id == workspace_id, text(AT_REST))
    )
    return list(connection.scalars(query.where(targets.c.state == "scheduled", targets.c.post_at < now)))


def running_since(connection: Connection, now: Instant) -> Instant | None:
    """Since when the oldest worker that is still alive has run without a break."""
    since: Instant | None = connection.scalar(
        select(func.min(workers.c.running_since)).where(workers.c.seen_at > now - SILENT_AFTER)
    )
    return since
