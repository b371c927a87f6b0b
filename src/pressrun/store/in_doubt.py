"""A workspace's posts that may have gone out."""

from sqlalchemy import Connection, func, select, text

from pressrun.store.change import Change
from pressrun.store.records import Channel
from pressrun.store.schema.publishing import AT_REST, targets


def being_looked_up(connection: Connection, workspace_id: int) -> int:
    own = targets.c.workspace_id == workspace_id, text(AT_REST)
    return connection.scalar(select(func.count()).where(*own, targets.c.state == "verifying")) or 0


def unchecked(change: Change, workspace_id: int) -> list[int]:
    """The scheduled posts from a backup that cannot be looked up and that nobody has answered for."""
    query = select(targets.c.id, targets.c.channel_id, targets.c.doubt).where(
        targets.c.workspace_id == workspace_id,
        text(AT_REST),
        targets.c.state == "scheduled",
        targets.c.doubt.is_not(None),
    )
    rows = change.connection.execute(query.order_by(targets.c.post_at, targets.c.id)).all()
    channels = change.load(Channel, {row.channel_id for row in rows}).values()
    blind = {
        each.id for each in channels if not (each.rules.manual or each.adapter.can_look_up(each.account))
    }
    return [
        id
        for id, channel, doubt in rows
        if channel in blind and doubt.get("restored") and not doubt.get("waived")
    ]


def overdue_from_backup(change: Change, workspace_id: int) -> list[int]:
    """The unsent posts from a backup whose time has come."""
    query = select(targets.c.id, targets.c.doubt).where(
        targets.c.workspace_id == workspace_id,
        text(AT_REST),
        targets.c.state.in_(["scheduled", "verifying"]),
        targets.c.planned_at <= change.now,
        targets.c.doubt.is_not(None),
    )
    return [id for id, doubt in change.connection.execute(query).all() if doubt.get("restored")]
