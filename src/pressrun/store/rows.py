"""Reading and writing rows as typed records: dataclasses that name their `table`, with a field per column.

A record may leave columns out. Unlike those in `store.records`, it is a copy that no `Change` tracks.
"""

from collections.abc import Sequence
from dataclasses import Field, fields
from typing import Any, ClassVar, Protocol, TypeAlias, TypeVar

from sqlalchemy import ColumnElement, Connection, Select, Table, delete, insert, select, update
from sqlalchemy.dialects import postgresql, sqlite

from pressrun.core.inputs import MAX_ID
from pressrun.store import paging

Condition: TypeAlias = ColumnElement[bool]


class _Record(Protocol):
    __dataclass_fields__: ClassVar[dict[str, Field[Any]]]
    table: ClassVar[Table]

    def __init__(self, *columns: Any) -> None: ...


R = TypeVar("R", bound=_Record)


def selecting(kind: type[_Record]) -> Select[*tuple[Any, ...]]:
    """A query whose rows are the arguments of `kind`."""
    return select(*(kind.table.c[field.name] for field in fields(kind) if field.init))


def has_id(table: Table, id: int) -> Condition:
    """For an id that a user typed, which may be too large for the database to compare."""
    return table.c.id == (id if 0 < id <= MAX_ID else 0)


def first(connection: Connection, kind: type[R], *conditions: Condition) -> R | None:
    row = connection.execute(selecting(kind).where(*conditions)).first()
    return None if row is None else kind(*row)


def get(connection: Connection, kind: type[R], id: int) -> R | None:
    return first(connection, kind, has_id(kind.table, id))


def owned(connection: Connection, kind: type[R], workspace_id: int, id: int) -> R | None:
    return first(connection, kind, has_id(kind.table, id), kind.table.c.workspace_id == workspace_id)


def every(connection: Connection, kind: type[R], *conditions: Condition) -> list[R]:
    """In the order of their primary key."""
    query = selecting(kind).where(*conditions).order_by(*kind.table.primary_key)
    return [kind(*row) for row in connection.execute(query).all()]


def page(
    connection: Connection,
    kind: type[R],
    *conditions: Condition,
    cursor: str | None,
    limit: int,
    by: tuple[str, ...] = ("id",),
    newest_first: bool = True,
) -> tuple[list[R], str | None]:
    """One page in the order of the columns `by`, and the next page's cursor."""
    queries, order = [selecting(kind).where(*conditions)], [kind.table.c[name] for name in by]
    rows, cursor = paging.fetch(connection, queries, order, cursor, limit, newest_first=newest_first)
    return [kind(*row) for row in rows], cursor


def page_in(
    connection: Connection,
    kind: type[R],
    workspace_id: int,
    cursor: str | None,
    limit: int,
    *,
    newest_first: bool = True,
) -> tuple[list[R], str | None]:
    """One page of all that a workspace has."""
    own = kind.table.c.workspace_id == workspace_id
    return page(connection, kind, own, cursor=cursor, limit=limit, newest_first=newest_first)


def add(connection: Connection, kind: type[R], /, **values: object) -> R:
    adding = insert(kind.table).values(values).returning(*selecting(kind).selected_columns)
    return kind(*connection.execute(adding).one())


def edit(connection: Connection, record: _Record, /, **values: object) -> None:
    """Changes the row, if it is still there. The record stays as it was read."""
    connection.execute(update(record.table).filter_by(**_key(record)).values(values))


def remove(connection: Connection, record: _Record) -> None:
    connection.execute(delete(record.table).filter_by(**_key(record)))


def _key(record: _Record) -> dict[str, object]:
    return {column.name: getattr(record, column.name) for column in record.table.primary_key}


def upsert(connection: Connection, table: Table, **values: object) -> None:
    upsert_all(connection, table, [values])


def upsert_all(connection: Connection, table: Table, rows: Sequence[dict[str, object]]) -> None:
    """All the rows name the same columns."""
    if not rows:
        return
    keys, statement = table.primary_key.columns.keys(), _inserting(connection, table)
    changes = {name: statement.excluded[name] for name in rows[0] if name not in keys}
    connection.execute(statement.on_conflict_do_update(index_elements=keys, set_=changes), rows)


def insert_missing(connection: Connection, table: Table, rows: Sequence[dict[str, object]]) -> None:
    """A row whose key is taken is left out."""
    if rows:
        connection.execute(_inserting(connection, table).on_conflict_do_nothing(), rows)


def _inserting(connection: Connection, table: Table) -> sqlite.Insert | postgresql.Insert:
    return sqlite.insert(table) if connection.dialect.name == "sqlite" else postgresql.insert(table)
