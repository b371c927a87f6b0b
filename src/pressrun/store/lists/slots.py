"""A workspace's slots, and what is shown of one that has too many targets to load."""

from collections.abc import Collection
from typing import Literal, NamedTuple

from sqlalchemy import Connection, exists, func, select

from pressrun.core.machines import SLOT, State, Status
from pressrun.store import paging, rows
from pressrun.store.bulk import among
from pressrun.store.schema.publishing import deleted_slots, slots, targets


class Alike(NamedTuple):
    """How many of a slot's targets are alike in these."""

    state: State
    parent: bool
    error_code: str | None
    targets: int


def page(
    connection: Connection, workspace_id: int, status: Status | None, cursor: str | None, limit: int
) -> tuple[list[int], str | None]:
    """Newest first."""
    query = select(slots.c.id).where(slots.c.workspace_id == workspace_id, ~slots.c.deleted)
    # The index has the status before the id, so each status is asked for by itself.
    queries = [query.where(slots.c.status == each) for each in ([status] if status else SLOT.moves)]
    found, cursor = paging.fetch(connection, queries, [slots.c.id], cursor, limit)
    return [row.id for row in found], cursor


def page_to_export(
    connection: Connection, workspace_id: int, status: Status | None, cursor: str | None
) -> tuple[list[int], str | None]:
    """One page, oldest first. A slot with a post left to make by hand counts as still publishing."""
    query = select(slots.c.id).where(slots.c.workspace_id == workspace_id, ~slots.c.deleted)
    stored = {each: query.where(slots.c.status == each) for each in SLOT.moves}  # an index serves each
    left_to_post = exists().where(
        targets.c.slot_id == slots.c.id, targets.c.state == "manual_action_required"
    )
    if status == "published":
        queries = [stored["published"].where(~left_to_post)]
    elif status == "publishing":
        queries = [stored["publishing"], stored["published"].where(left_to_post)]
    else:
        queries = [stored[status]] if status else list(stored.values())
    found, cursor = paging.fetch(connection, queries, [slots.c.id], cursor, paging.MOST, newest_first=False)
    return [row.id for row in found], cursor


def with_few_targets(connection: Connection, slot_ids: Collection[int], most: int) -> list[int]:
    further = select(targets.c.slot_id).where(targets.c.slot_id == slots.c.id).offset(most).limit(1)
    query = select(slots.c.id).where(among(slots.c.id, slot_ids), further.scalar_subquery().is_(None))
    return list(connection.scalars(query))


def alike_targets(connection: Connection, slot_id: int) -> list[Alike]:
    kind = targets.c.state, targets.c.parent, targets.c.error_code
    query = select(*kind, func.count()).where(targets.c.slot_id == slot_id).group_by(*kind)
    return [Alike(*row) for row in connection.execute(query).all()]


def first_targets(connection: Connection, slot_id: int, limit: int, *, urgent: bool, first: int) -> list[int]:
    """The parent, then the rest by id. With `urgent`, the id `first` and those that need a person lead."""
    needs_a_person = targets.c.state.in_(["failed", "manual_action_required"]) | targets.c.amendment.is_not(
        None
    )
    leading = [(targets.c.id == first).desc(), needs_a_person.desc()] if urgent else []
    query = (
        select(targets.c.id)
        .filter_by(slot_id=slot_id)
        .order_by(targets.c.parent.desc(), *leading, targets.c.id)
    )
    return list(connection.scalars(query.limit(limit)).all())


def workspace_of(connection: Connection, kind: Literal["slot", "target"], id: int) -> int | None:
    table = slots if kind == "slot" else targets
    found: int | None = connection.scalar(select(table.c.workspace_id).where(rows.has_id(table, id)))
    return found


def titles_of_erased(connection: Connection, ids: Collection[int]) -> dict[int, str]:
    return dict(connection.execute(select(deleted_slots).where(among(deleted_slots.c.id, ids))).all())
