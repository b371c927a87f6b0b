"""The log and the notices, as they are read. `store.journal` writes them, and says what a row holds."""

from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

from sqlalchemy import Connection, Row, Table, false, func, select, true

from pressrun.core.inputs import MAX_ID
from pressrun.core.time import Instant
from pressrun.store import paging, rows
from pressrun.store.journal import Action, Kind
from pressrun.store.lists.log_search import LogSearch, Plan, Query, Run, runs
from pressrun.store.schema.publishing import activity, notices


class Move(NamedTuple):
    """Of a target from one state to another, or of a slot from one status to another."""

    old: str
    new: str
    why: str


class Entry(NamedTuple):
    id: int
    at: Instant
    actor: str
    slot_id: int | None
    target_id: int | None
    action: Action
    move: Move | None = None  # a transition has this in place of a message
    message: str = ""
    step: str | None = None
    error_code: str | None = None
    response: str | None = None


@dataclass(frozen=True)
class Notice:
    table: ClassVar[Table] = notices

    id: int
    at: Instant
    kind: Kind
    message: str
    count: int
    slot_id: int | None


def entries(
    connection: Connection,
    workspace_id: int,
    *,
    since: Instant | None = None,
    until: Instant | None = None,
    slot_id: int | None = None,
    action: Action | None = None,
    search: LogSearch | None = None,
    cursor: str | None,
    limit: int,
) -> tuple[list[Entry], str | None]:
    """One page, newest first, and the next page's cursor. The period ends before `until`."""
    end = paging.parse_cursor(cursor, 2) if cursor else (MAX_ID, 0)
    # SQLite may start its search at either the period's end or the cursor, so the two are made to agree.
    first, last = since or 0, min((until or MAX_ID) - 1, end[0])
    every = _any_row(workspace_id, action)
    if slot_id is not None:
        matches = search.matches(connection) if search else true()
        plan = Plan([every.where(activity.c.slot_id == min(abs(slot_id), MAX_ID), matches)], [])
    else:
        kinds = _kinds_of_row(workspace_id, action, runs(connection, workspace_id, first, last))
        plan = search.plan(connection, every, kinds) if search else Plan([], list(kinds))
    horizon = plan.horizon
    queries = [query.where((activity.c.at + 0).between(horizon or first, last)) for query in plan.by_slot]
    queries += [query.where(activity.c.at.between(horizon or first, last)) for query in plan.by_kind]
    found, following = paging.fetch(connection, queries, [activity.c.at, activity.c.id], cursor, limit)
    page = [entry for row in found for entry in _entries_in(row)[::-1] if action in (None, entry.action)]
    page = [entry for entry in page if (entry.at, entry.id) < end]  # the last page may have ended in a row
    if search and search.posts.channel_id:
        page = [entry for entry in page if entry.target_id]
    if len(page) > limit:
        following = f"{page[limit].at}.{page[limit].id + 1}"
    return page[:limit], following or (f"{horizon - 1}.{MAX_ID}" if horizon else None)


def _any_row(workspace_id: int, action: Action | None) -> Query:
    """The rows that hold an entry of this action, or of any, for a query that goes by their slots."""
    row = activity.c
    # No column of the workspace's index is compared as it is, here or for the period. PostgreSQL would
    # read all of that index to combine it with the slot's.
    has_action = func.coalesce(row.has_move, false()) if action == "transition" else row.action + "" == action
    wanted = [has_action] if action else []
    return select(activity).where(row.workspace_id + 0 == workspace_id, *wanted)


def _kinds_of_row(workspace_id: int, action: Action | None, found: list[Run]) -> dict[Query, Run]:
    """The same rows in queries that each follow the workspace's index."""
    return {
        select(activity).filter_by(workspace_id=workspace_id, action=run.action, has_move=run.has_move): run
        for run in found
        if action in (None, run.action) or (run.has_move and action == "transition")
    }


def _entries_in(row: Row[Any]) -> list[Entry]:
    """In the order in which they happened. The first has the row's id, and the others the ids after it."""
    held: list[tuple[Any, ...]] = []
    if row.action != "transition":
        held.append((row.target_id, row.action, None, row.message, row.step, row.error_code, row.response))
    if row.new_state:
        move = row.target_id, "transition", Move(row.old_state, row.new_state, row.state_why)
        held.insert(0 if row.action == "publish_attempt" else 1, move)
    if row.new_status:
        held.append((None, "transition", Move(row.old_status, row.new_status, row.status_why)))
    return [Entry(id, row.at, row.actor, row.slot_id, *rest) for id, rest in enumerate(held, row.id)]


def notices_until(
    connection: Connection, workspace_id: int, now: Instant, *, cursor: str | None, limit: int
) -> tuple[list[Notice], str | None]:
    """One page, newest first, and the next page's cursor. A reminder whose time has not come is left out."""
    due = notices.c.workspace_id == workspace_id, notices.c.at <= now
    return rows.page(connection, Notice, *due, cursor=cursor, limit=limit, by=("at", "id"))
