"""A workspace's channels. Those that were removed are left out."""

from collections import defaultdict
from collections.abc import Collection
from typing import NamedTuple

from sqlalchemy import Connection, func, select, update

from pressrun.core.jsontypes import Json
from pressrun.core.time import WEEK, Instant
from pressrun.store import paging, rows
from pressrun.store.bulk import among
from pressrun.store.change import Change
from pressrun.store.records import COLUMNS, Channel, Slot, Target, identity_of
from pressrun.store.schema.publishing import channels, deleted_targets, targets
from pressrun.store.searching import contains


class Name(NamedTuple):
    name: str
    platform: str


class Listed(NamedTuple):
    name: str
    platform: str
    options: Json


def ids_by_name(connection: Connection, workspace_id: int) -> dict[str, int]:
    """The names are case-folded."""
    query = select(channels.c.name, channels.c.id).filter_by(workspace_id=workspace_id, removed=False)
    return {name.casefold(): id for name, id in connection.execute(query).all()}


def every(connection: Connection) -> list[Channel]:
    """Of all workspaces."""
    return rows.every(connection, Channel, ~channels.c.removed)


def trusted_origins(connection: Connection, workspace_id: int) -> frozenset[str]:
    query = select(channels.c.origin).filter_by(workspace_id=workspace_id, trusted=True, removed=False)
    return frozenset(connection.scalars(query.distinct()))


def _named(workspace_id: int, containing: str) -> list[rows.Condition]:
    own = [channels.c.workspace_id == workspace_id, ~channels.c.removed]
    return [*own, contains(channels.c.name, containing)] if containing else own


def page(
    connection: Connection, workspace_id: int, containing: str, cursor: str | None, limit: int
) -> tuple[list[int], str | None]:
    """In the order they were added. `containing` is a part of the name."""
    query = select(channels.c.id).where(*_named(workspace_id, containing))
    found, cursor = paging.fetch(connection, [query], [channels.c.id], cursor, limit, newest_first=False)
    return [row.id for row in found], cursor


def names(
    connection: Connection,
    workspace_id: int,
    platforms: Collection[str],
    *,
    containing: str = "",
    exactly: Collection[str] | None = None,
    limit: int | None = None,
) -> list[Listed]:
    """In the order of the names."""
    query = select(*channels.c[Listed._fields]).where(*_named(workspace_id, containing))
    query = query.where(channels.c.platform.in_(platforms)).order_by(channels.c.name).limit(limit)
    if exactly is not None:
        query = query.where(channels.c.name.in_(exactly))
    return [Listed(*row) for row in connection.execute(query).all()]


def names_by_target(
    connection: Connection, workspace_id: int, target_ids: Collection[int]
) -> dict[int, Name]:
    """Also for a target that was deleted, and a channel that was removed."""
    queries = [
        select(table.c.id, channels.c.name, channels.c.platform, channels.c.workspace_id)
        .join_from(table, channels, table.c.channel_id == channels.c.id)
        .where(among(table.c.id, target_ids))
        for table in (targets, deleted_targets)
    ]
    found = [row for query in queries for row in connection.execute(query).all()]
    # Compared here, or the database might go through all of the workspace's channels and their targets.
    return {id: Name(name, platform) for id, name, platform, own in found if own == workspace_id}


def names_by_account(
    connection: Connection, workspace_id: int, platforms: Collection[str]
) -> dict[tuple[str, ...], list[str]]:
    """The channels on these platforms, by their `identity`."""
    query = select(channels.c.name, channels.c.platform, channels.c.origin, channels.c.account)
    query = query.where(*_named(workspace_id, ""), channels.c.platform.in_(platforms)).order_by(channels.c.id)
    found = defaultdict(list)
    for name, platform, origin, account in connection.execute(query).all():
        if identity := identity_of(platform, origin, account):
            found[identity].append(name)
    return found


def paused_among(connection: Connection, ids: Collection[int]) -> set[int]:
    query = select(channels.c.id).where(among(channels.c.id, ids), channels.c.paused)
    return set(connection.scalars(query)) if ids else set()


def token_expiries(connection: Connection, ids: Collection[int]) -> dict[int, Instant | None]:
    query = select(channels.c.id, channels.c.token_expires_at).where(among(channels.c.id, ids))
    return dict(connection.execute(query).all())


def token_replaced(connection: Connection, channel_id: int, expires_at: Instant | None) -> None:
    fresh = {"token_expires_at": expires_at, "token_warned": False, "refreshing_until": None}
    connection.execute(update(channels).filter_by(id=channel_id).values(fresh))


def refreshing_until(connection: Connection, channel_id: int) -> Instant | None:
    """By when the refresh in progress must have ended. A time in the past marks one that never did."""
    until: Instant | None = connection.scalar(select(channels.c.refreshing_until).filter_by(id=channel_id))
    return until


def set_refreshing_until(connection: Connection, channel_id: int, until: Instant | None) -> None:
    connection.execute(update(channels).filter_by(id=channel_id).values(refreshing_until=until))


def mark_token_warned(connection: Connection, channel_id: int, expires_at: Instant | None) -> bool:
    """False if this token's end has been announced already, or the channel has another token by now."""
    unwarned = update(channels).filter_by(id=channel_id, token_expires_at=expires_at, token_warned=False)
    return bool(connection.execute(unwarned.values(token_warned=True)).rowcount)


def posts_in_last_week(connection: Connection, ids: Collection[int], now: Instant) -> dict[int, int]:
    query = select(targets.c.channel_id, func.count()).group_by(targets.c.channel_id)
    query = query.where(
        among(targets.c.channel_id, ids), targets.c.post_at.between(now - WEEK + 1, now), targets.c.out
    )
    return dict.fromkeys(ids, 0) | dict(connection.execute(query).all())


def add(connection: Connection, channel: Channel) -> int:
    """Returns the id that it is given."""
    values = {name: getattr(channel, name) for name in COLUMNS[Channel] if name != "id"}
    return rows.add(connection, Channel, **values).id


def being_amended(change: Change, channel: Channel) -> list[Target]:
    """The channel's targets with a correction or a withdrawal that is not over."""
    query = select(targets.c.id).where(
        targets.c.workspace_id == channel.workspace_id, targets.c.amendment.is_not(None)
    )
    ids = change.connection.scalars(query.where(targets.c.channel_id == channel.id)).all()
    return list(change.load(Target, ids).values())


def targets_in(change: Change, channel: Channel, states: Collection[str]) -> list[Target]:
    """In the order of their times, and with their slots loaded."""
    query = select(targets.c.id).where(targets.c.channel_id == channel.id, targets.c.state.in_(states))
    ids = change.connection.scalars(query.order_by(targets.c.post_at, targets.c.id)).all()
    found = change.load(Target, ids).values()
    change.load(Slot, [target.slot_id for target in found])
    return list(found)
