"""The record of which spreadsheet rows a workspace has imported, and as which slots."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, delete, select
from sqlalchemy.exc import IntegrityError

from pressrun.core.errors import Conflict
from pressrun.core.time import Instant
from pressrun.store import bulk
from pressrun.store.schema.publishing import slots
from pressrun.store.schema.sources import imported_rows

WHOLE = 0  # in place of a channel's id, for a row that makes one slot however its channels change


class Imported(NamedTuple):
    """One row on one channel. `store.schema.sources` says what the columns mean."""

    slot_id: int
    mark: int
    channel_id: int
    time: Instant | None
    details: int | None
    draft: bool


def every(connection: Connection, workspace_id: int) -> Iterator[Imported]:
    """All of the workspace's, in one pass.

    Asking for just a file's marks would leave the plan to PostgreSQL's statistics. Those know nothing of a
    workspace's first import, and would have each stored row compared with each mark.
    """
    query = select(*(imported_rows.c[name] for name in Imported._fields)).filter_by(workspace_id=workspace_id)
    return (Imported(*row) for row in connection.execute(query.execution_options(yield_per=2000)))


def unfinished_slots(connection: Connection, workspace_id: int) -> set[int]:
    unfinished = slots.c.status.in_(("draft", "pending_review", "scheduled", "publishing"))
    return set(connection.scalars(select(slots.c.id).where(slots.c.workspace_id == workspace_id, unfinished)))


def wordings(connection: Connection, slot_ids: Collection[int]) -> Iterator[tuple[int, str, str | None]]:
    """Each slot's id, its article's title or address, and its text."""
    query = select(slots.c.id, slots.c.article, slots.c.url, slots.c.text).where(
        bulk.among(slots.c.id, slot_ids)
    )
    for id, article, url, text in connection.execute(query.execution_options(yield_per=2000)):
        yield id, (article and article["title"]) or url or "", text


def record(
    connection: Connection, workspace_id: int, new: Sequence[Imported], old: Sequence[Imported]
) -> None:
    """Puts `new` in place of `old`. The primary key refuses a row that another import has added meanwhile."""
    if old:
        one = delete(imported_rows).filter_by(
            workspace_id=workspace_id, mark=bindparam("old_mark"), channel_id=bindparam("old_channel")
        )
        connection.execute(one, [{"old_mark": each.mark, "old_channel": each.channel_id} for each in old])
    try:
        columns = (*Imported._fields, "workspace_id")
        bulk.insert(connection, imported_rows, columns, [(*each, workspace_id) for each in new])
    except IntegrityError:
        raise Conflict("Another import has just added some of these rows.") from None
