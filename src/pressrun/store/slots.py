"""What saving a slot needs to know of the other slots, and the ids for new ones."""

from collections.abc import Collection
from typing import Any

from sqlalchemy import ColumnElement, Connection, func, literal_column, select, update

from pressrun.core.time import Instant
from pressrun.store import bulk, long_changes
from pressrun.store.records import Slot, Target
from pressrun.store.rows import Condition
from pressrun.store.schema.publishing import slots, targets


def reserve_ids(connection: Connection, kind: type[Slot | Target], count: int) -> list[int]:
    return bulk.reserve_ids(connection, kind.table, count)


def count_targets(connection: Connection, slot_ids: Collection[int], most: int) -> int:
    found = select(targets.c.id).where(bulk.among(targets.c.slot_id, slot_ids)).limit(most).subquery()
    return connection.scalar(select(func.count()).select_from(found)) or 0


def id_from_source(connection: Connection, workspace_id: int, source: str) -> int | None:
    return _id(connection, source=source, workspace_id=workspace_id)


def id_with_slug(connection: Connection, blog_slug: str) -> int | None:
    return _id(connection, blog_slug=blog_slug)


def _id(connection: Connection, **columns: object) -> int | None:
    id: int | None = connection.scalar(select(slots.c.id).filter_by(**columns))
    return id


def _slug_starts(workspace_id: int, start: str) -> Condition:
    """Put so that the database walks the index of slugs, and not all of the workspace's slots."""
    is_own = slots.c.workspace_id + 0 == workspace_id
    return is_own & (slots.c.blog_slug > "") & slots.c.blog_slug.startswith(start, autoescape=True)


def slugs_starting(
    connection: Connection, workspace_id: int, start: str, *, apart_from: int
) -> dict[str, int]:
    """Each `blog_slug` that starts so, with its slot's id."""
    query = select(slots.c.blog_slug, slots.c.id).where(
        _slug_starts(workspace_id, start), slots.c.id != apart_from
    )
    return dict(connection.execute(query).all())


def article_title(connection: Connection) -> ColumnElement[Any]:
    if connection.dialect.name == "sqlite":
        return func.json_extract(slots.c.article_content, literal_column("'$.title'"))
    return literal_column("slots.article_content::json ->> 'title'")


def ids_titled(connection: Connection, workspace_id: int, blog_id: int, title: str) -> list[int]:
    query = select(slots.c.id).where(
        _slug_starts(workspace_id, f"{blog_id}/"), article_title(connection) == title
    )
    return list(connection.scalars(query))


def ids_linking_to(connection: Connection, workspace_id: int, part: str) -> list[int]:
    """The slots that have `part` in their url."""
    query = select(slots.c.id).filter_by(workspace_id=workspace_id)
    return list(connection.scalars(query.where(slots.c.url.contains(part, autoescape=True))))


def contents_by_source(connection: Connection, workspace_id: int, start: str) -> dict[str, Any]:
    """The article content, if any, of each slot whose source starts so. The newest comes first."""
    query = select(slots.c.source, slots.c.article_content).filter_by(workspace_id=workspace_id)
    query = query.where(slots.c.source.startswith(start)).order_by(slots.c.id.desc())
    return dict(connection.execute(query).all())


def ids_by_source(connection: Connection, workspace_id: int, start: str) -> dict[str, int]:
    """Each source that starts so, with its slot's id. The newest comes first."""
    query = select(slots.c.source, slots.c.id).filter_by(workspace_id=workspace_id)
    query = query.where(slots.c.source.startswith(start, autoescape=True)).order_by(slots.c.id.desc())
    return dict(connection.execute(query).all())


def ids_sharing(
    connection: Connection, workspace_id: int, start: str, since: Instant, most: int
) -> list[int]:
    """The newest slots made `since` that share an address which starts so, and do not publish it."""
    query = select(slots.c.id).filter_by(workspace_id=workspace_id, blog_slug=None)
    query = query.where(slots.c.url.startswith(start, autoescape=True), slots.c.created_at >= since)
    return list(connection.scalars(query.order_by(slots.c.id.desc()).limit(most)))


def take_slug_from_deleted(connection: Connection, blog_slug: str) -> None:
    """This is written before the change's records, so that one of those can have the slug."""
    holder = update(slots).filter_by(blog_slug=blog_slug, deleted=True)
    with long_changes.final_writes(connection):
        connection.execute(holder.values(blog_slug=None))


def forget_source(connection: Connection, workspace_id: int, source: str) -> None:
    """This is written before the change's records, so that one of those can have the source."""
    holder = update(slots).filter_by(workspace_id=workspace_id, source=source)
    with long_changes.final_writes(connection):
        connection.execute(holder.values(source=None))
