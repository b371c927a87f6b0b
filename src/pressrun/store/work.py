"""Finding the work that is due, and the work that is claimed.

Of the work that is due on a channel, withdrawing goes first and counting last. The rest goes by its due time.
During a pause of the workspace or the channel, only withdrawals and look-ups go on.
"""

from collections.abc import Container, Iterable, Sequence
from typing import NamedTuple

from sqlalchemy import (
    BigInteger,
    ColumnElement,
    Connection,
    ScalarSelect,
    Text,
    TextClause,
    bindparam,
    case,
    cast,
    func,
    or_,
    select,
    text,
)

from pressrun.core.time import Instant
from pressrun.store import bulk
from pressrun.store.bulk import Packed, among
from pressrun.store.schema.publishing import (
    IS_CLAIMED,
    IS_PAUSED,
    IS_WAITING,
    OF_TARGET,
    WAITS_TO_WITHDRAW,
    channels,
    targets,
    work,
    workspaces,
)


def _earliest(*conditions: ColumnElement[bool] | TextClause) -> ScalarSelect[str]:
    """The channel's earliest such work, as one text because a subquery gives one value."""
    return (
        select(cast(work.c.due_at, Text) + " " + cast(work.c.target_id, Text) + " " + work.c.kind)
        .where(work.c.channel_id == channels.c.id, *conditions)
        .order_by(work.c.due_at, work.c.target_id, work.c.kind)
        .limit(1)
        .correlate(channels, workspaces)
        .scalar_subquery()
    )


_IS_DUE = work.c.due_at <= bindparam("at", type_=BigInteger)
_MAY_GO = IS_WAITING & or_(~IS_PAUSED, work.c.waits_for == "look_up", work.c.kind == "withdraw")
# Withdrawals have an index of their own, which is nearly always empty, so asking for them costs little.
_FIRST = func.coalesce(_earliest(text(WAITS_TO_WITHDRAW), _IS_DUE), _earliest(_MAY_GO))
_AHEAD_OF_COUNTING = Packed(
    select(channels.c.id, _earliest(_MAY_GO, _IS_DUE, work.c.kind != "count"))
    .join_from(channels, workspaces)
    .where(among(channels.c.id))
)
# Not NOT EXISTS: PostgreSQL expects no claims between bursts, and would join every channel to every claim.
_IDLE = channels.c.id.not_in(select(work.c.channel_id).where(IS_CLAIMED))
_AWAKE = Packed(
    select(channels.c.wake_at, channels.c.id, channels.c.workspace_id, channels.c.origin).where(
        channels.c.wake_at <= bindparam("now"), _IDLE
    )
)
_FIRSTS = Packed(
    select(
        channels.c.id, channels.c.version, channels.c.held_until, case((channels.c.flagged.is_(None), _FIRST))
    )
    .join_from(channels, workspaces)
    .where(among(channels.c.id), _IDLE)
)
_CLAIMED = Packed(select(work.c.target_id, work.c.kind, work.c.workspace_id, work.c.due_at).where(IS_CLAIMED))
_NEXT_WAKE = select(func.min(channels.c.wake_at)).where(channels.c.wake_at > bindparam("now"))


class First(NamedTuple):
    """The work that an idle channel does next."""

    channel_id: int
    channel_version: int
    work_id: tuple[int, str]
    ready_at: Instant | None  # None if the channel has no work that it could do

    def is_ready(self, at: Instant) -> bool:
        return self.ready_at is not None and self.ready_at <= at


class Claimed(NamedTuple):
    work_id: tuple[int, str]
    workspace_id: int
    due_at: Instant | None


def awake(connection: Connection, now: Instant, workspace_ids: Container[int] | None = None) -> bulk.Rows:
    """The wake time, id, workspace and origin of each idle channel that may have work due."""
    rows = _AWAKE(connection, now=now)
    # Filtered here, because PostgreSQL would go through the whole list of workspaces for each channel.
    return rows if workspace_ids is None else [row for row in rows if row[2] in workspace_ids]


def firsts(connection: Connection, channel_ids: Iterable[int], at: Instant) -> list[First]:
    """What each channel does at that time or, if nothing is due by then, next."""
    found, rows = [], _FIRSTS(connection, ids=channel_ids, at=at)
    counting = [id for id, _, _, first in rows if first and first.endswith(" count")]
    ahead = (
        {row[0]: row[1] for row in _AHEAD_OF_COUNTING(connection, ids=counting, at=at)} if counting else {}
    )
    for id, version, held_until, earliest in rows:
        if first := ahead.get(id) or earliest:
            due_at, target_id, kind = first.split()
            found.append(First(id, version, (int(target_id), kind), max(int(due_at), held_until or 0)))
        else:
            found.append(First(id, version, (0, ""), None))
    return found


def ready_times(connection: Connection, by: Instant) -> list[Instant]:
    """From when each idle channel that was awake `by` then could have had a call."""
    found = firsts(connection, [row[1] for row in awake(connection, by)], by)
    return [first.ready_at for first in found if first.ready_at is not None]


def next_wake(connection: Connection, now: Instant) -> Instant | None:
    at: Instant | None = connection.scalar(_NEXT_WAKE, {"now": now})
    return at


def due_by(
    connection: Connection, channel_ids: Iterable[int], at: Instant, most: int
) -> list[tuple[int, str]]:
    """The target and the kind of these channels' work that is due by then."""
    due = among(work.c.channel_id, channel_ids), IS_WAITING, work.c.due_at <= at
    rows = connection.execute(select(work.c.target_id, work.c.kind).where(*due).limit(most))
    return [(id, kind) for id, kind in rows]


def sleep(connection: Connection, until: Sequence[tuple[int, Instant | None]]) -> None:
    """Leave each of these channels alone until its time, or with None until new work wakes it."""
    bulk.update(connection, channels, ("id",), ("wake_at",), until)


def claimed(connection: Connection) -> list[Claimed]:
    return [Claimed((id, kind), *rest) for id, kind, *rest in _CLAIMED(connection)]


def claimed_after_crashes(connection: Connection, crashes: int) -> int:
    return connection.scalar(select(func.count()).where(IS_CLAIMED, work.c.crashes >= crashes)) or 0


def past_deadline(connection: Connection, channel_id: int, now: Instant, most: int) -> Sequence[int]:
    """The channel's scheduled targets that it is too late for."""
    query = select(targets.c.id).join_from(work, targets, OF_TARGET).where(work.c.channel_id == channel_id)
    query = query.where(IS_WAITING, work.c.waits_for == "send", targets.c.deadline < now)
    return connection.scalars(query.limit(most)).all()
