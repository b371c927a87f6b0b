"""Counts across the whole installation, for its metrics."""

from collections.abc import Iterable
from typing import NamedTuple

from sqlalchemy import Connection, func, or_, select, text

from pressrun.core.time import Instant
from pressrun.store.bulk import Packed
from pressrun.store.schema.alerts import destinations
from pressrun.store.schema.publishing import (
    AT_REST,
    IS_CLAIMED,
    IS_PAUSED,
    IS_WAITING,
    activity,
    channels,
    targets,
    work,
    workspaces,
)

# Naming every workspace lets a query follow the indexes, which all start with it.
_EVERY = select(workspaces.c.id)


class Totals(NamedTuple):
    in_flight: int
    paused_workspaces: int
    failing_destinations: int


class OfChannel(NamedTuple):
    platform: str
    paused: bool
    flagged: bool
    due: int


class Outcome(NamedTuple):
    platform: str
    action: str
    error_code: str | None
    late: int | None  # from the planned time


def totals(connection: Connection) -> Totals:
    failing = or_(destinations.c.error.is_not(None), destinations.c.disabled)
    conditions = IS_CLAIMED, workspaces.c.paused.is_(True), failing
    return Totals(*(connection.scalar(select(func.count()).where(each)) or 0 for each in conditions))


def in_state(connection: Connection, state: str) -> int:
    """For any state but `publishing` and `published`."""
    resting = targets.c.workspace_id.in_(_EVERY), text(AT_REST)
    return connection.scalar(select(func.count()).where(*resting, targets.c.state == state)) or 0


def by_channel(connection: Connection, now: Instant) -> list[OfChannel]:
    due = select(func.count()).where(work.c.channel_id == channels.c.id, IS_WAITING, work.c.due_at <= now)
    query = select(channels.c.platform, IS_PAUSED, channels.c.flagged.is_not(None), due.scalar_subquery())
    query = query.join_from(channels, workspaces).where(~channels.c.removed)
    return [OfChannel(*row) for row in Packed(query)(connection)]


def outcomes(connection: Connection, actions: Iterable[str], since: Instant) -> list[Outcome]:
    """The log's entries of these kinds that a worker's attempt made."""
    entry = activity.c
    query = select(channels.c.platform, entry.action, entry.error_code, entry.at - targets.c.planned_at)
    query = query.join_from(activity, targets, targets.c.id == entry.target_id).join(channels)
    query = query.where(entry.workspace_id.in_(_EVERY), entry.action.in_(list(actions)), entry.at > since)
    query = query.where(entry.has_move.in_([True, False]))  # the index has this before the time
    return [Outcome(*row) for row in Packed(query.where(entry.step.is_not(None)))(connection)]
