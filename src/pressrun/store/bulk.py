"""Many rows in one statement.

The rows travel as one JSON value, either way. The SQL then stays the same for any number of them, and the
database does all its work in one call, without the interpreter's lock.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Any

import orjson
from sqlalchemy import (
    Boolean,
    ColumnElement,
    Connection,
    Dialect,
    Select,
    Table,
    Text,
    TextClause,
    TypeDecorator,
    bindparam,
    func,
    text,
)
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.functions import FunctionElement
from sqlalchemy.types import NullType

from pressrun.store import long_changes
from pressrun.store.schema.columns import JsonText

Rows = Sequence[Sequence[Any]]
Names = tuple[str, ...]
Positions = tuple[int, ...]

CHARACTERS_PER_ROW = 500  # as much text as takes as long to write as a row does
_POSTGRESQL: dict[type, str] = {Text: "text", JsonText: "text", Boolean: "boolean"}


class _Ids(TypeDecorator[Iterable[int]]):
    impl = NullType  # PostgreSQL would parse a text again for each row that it tests
    cache_ok = True

    def process_bind_param(self, value: Iterable[int] | None, dialect: Dialect) -> str:
        listed = orjson.dumps(list(value or ())).decode()
        return listed if dialect.name == "sqlite" else f"{{{listed[1:-1]}}}"


class _Among(FunctionElement[bool]):
    inherit_cache = True


@compiles(_Among)
def _among(element: _Among, compiler: SQLCompiler, **options: Any) -> str:
    column, ids = (compiler.process(clause, **options) for clause in element.clauses)
    if compiler.dialect.name == "sqlite":
        return f"{column} IN (SELECT value FROM json_each({ids}))"
    return f"{column} = ANY (CAST({ids} AS bigint[]))"


def among(column: ColumnElement[Any], ids: Iterable[int] | None = None) -> ColumnElement[bool]:
    """`column IN ids`, for any number of ids. Without them, they are the statement's parameter `ids`."""
    listed = bindparam("ids", type_=_Ids()) if ids is None else bindparam(None, list(ids), type_=_Ids())
    return _Among(column, listed)


class Packed:
    """A query for many rows, in no order. SQLite's driver would take the interpreter's lock for each."""

    def __init__(self, query: Select[*tuple[Any, ...]]) -> None:
        rows = func.json_group_array(func.json_array(*map(_as_json, query.selected_columns)))
        self._query = query
        self._packed = query.with_only_columns(rows, maintain_column_froms=True)

    def __call__(self, connection: Connection, **parameters: Any) -> Rows:
        if connection.dialect.name != "sqlite":
            return connection.execute(self._query, parameters).all()
        rows: Rows = orjson.loads(connection.execute(self._packed, parameters).scalar_one())
        return rows


def _as_json(column: ColumnElement[Any]) -> ColumnElement[Any]:
    if isinstance(column.type, Boolean):
        return func.json(func.iif(column, text("'true'"), text("'false'")))
    return func.json(column) if isinstance(column.type, JsonText) else column


def _source(dialect: str) -> str:
    if dialect == "sqlite":
        return "json_each(:rows) AS r"
    return "jsonb_array_elements(CAST(:rows AS jsonb)) AS r (value)"


def _cells(dialect: str, table: Table, columns: Names, varying: Positions) -> list[str]:
    """Each column's value in SQL: from its row, or from a parameter if all the rows share it."""
    if dialect == "sqlite":
        own = {position: f"json_extract(r.value, '$[{index}]')" for index, position in enumerate(varying)}
    else:
        own = {position: f"r.value ->> {index}" for index, position in enumerate(varying)}
    cells = [own.get(position, f":c{position}") for position in range(len(columns))]
    if dialect == "sqlite":
        return cells
    kinds = [
        table.c[name].info.get("postgresql") or _POSTGRESQL.get(type(table.c[name].type), "bigint")
        for name in columns
    ]
    return [f"CAST({cell} AS {kind})" for cell, kind in zip(cells, kinds, strict=True)]


def _parameters(rows: Rows, first: int) -> tuple[Positions, dict[str, Any]]:
    """Most columns are the same in every row of a batch, and are sent once. The `first` always vary."""
    columns, varying, parameters = list(zip(*rows, strict=True)), [], {}
    for position, values in enumerate(columns):
        if (
            position < first
            or not isinstance(values[0], str | int | None)
            or values.count(values[0]) < len(values)
        ):
            varying.append(position)
        else:
            parameters[f"c{position}"] = values[0]
    parameters["rows"] = orjson.dumps(list(zip(*(columns[n] for n in varying), strict=True))).decode()
    return tuple(varying), parameters


def _pieces(table: Table, rows: Rows, first: int) -> Iterator[tuple[Positions, dict[str, Any], int, int]]:
    """The parameters of statements that each weigh a step at most, with their weights and numbers of rows."""
    if 0 < len(rows) <= long_changes.STEP:
        varying, parameters = _parameters(rows, first)
        shared = sum(
            len(value) for name, value in parameters.items() if name != "rows" and type(value) is str
        )
        weight = len(rows) + (len(parameters["rows"]) + shared * len(rows)) // CHARACTERS_PER_ROW
        weight *= table.info.get("weight", 1)
        if weight <= long_changes.STEP or len(rows) == 1:
            yield varying, parameters, weight, len(rows)
            return
    if rows:
        yield from _pieces(table, rows[: len(rows) // 2], first)
        yield from _pieces(table, rows[len(rows) // 2 :], first)


@lru_cache(maxsize=256)
def _insert(dialect: str, table: Table, columns: Names, varying: Positions, id_step: int) -> TextClause:
    names = ", ".join(f'"{name}"' for name in columns)
    cells = ", ".join(_cells(dialect, table, columns, varying))
    if id_step and dialect == "sqlite":
        names += ", id"
        cells += f", (SELECT coalesce(max(id), 0) FROM {table.name}) + {id_step} * (r.key + 1)"
    return text(f"INSERT INTO {table.name} ({names}) SELECT {cells} FROM {_source(dialect)}")


@lru_cache(maxsize=256)
def _update(dialect: str, table: Table, match: Names, columns: Names, varying: Positions) -> TextClause:
    cells = _cells(dialect, table, match + columns, varying)
    pairs = [f'"{name}" = {cell}' for name, cell in zip(match + columns, cells, strict=True)]
    guard = " AND ".join(f"{table.name}.{pair}" for pair in pairs[: len(match)])
    return text(
        f"UPDATE {table.name} SET {', '.join(pairs[len(match) :])} FROM {_source(dialect)} WHERE {guard}"
    )


def insert(connection: Connection, table: Table, columns: Names, rows: Rows, *, id_step: int = 0) -> None:
    """For columns of text, JSON, whole numbers and flags.

    With `id_step`, the new ids lie that far apart. On PostgreSQL the table's sequence has to step as far.
    """
    for varying, parameters, weight, _ in _pieces(table, rows, 1):
        statement = _insert(connection.dialect.name, table, columns, varying, id_step)
        connection.execute(statement, parameters, execution_options={"weight": weight})


def update(connection: Connection, table: Table, match: Names, columns: Names, rows: Rows) -> int:
    """Each row has the values to `match`, then the new values of `columns`. Returns how many matched.

    Among a change's final writes all have to match, which is checked when they are run.
    """
    matched = 0
    for varying, parameters, weight, count in _pieces(table, rows, len(match)):
        statement = _update(connection.dialect.name, table, match, columns, varying)
        options = {"weight": weight, "matches": count}
        matched += connection.execute(statement, parameters, execution_options=options).rowcount
    return len(rows) if long_changes.is_postponing(connection) else matched


def reserve_ids(connection: Connection, table: Table, count: int) -> list[int]:
    """Ids for rows that this write transaction will insert."""
    if connection.dialect.name != "sqlite":
        query = text(f"SELECT nextval('{table.name}_id_seq') FROM generate_series(1, :count)")
        return list(connection.scalars(query, {"count": count}))
    counter = {"name": table.name, "count": count}
    advance = text("UPDATE sqlite_sequence SET seq = seq + :count WHERE name = :name RETURNING seq")
    with long_changes.harmless(connection):
        if (last := connection.scalar(advance, counter)) is None:
            connection.execute(text("INSERT INTO sqlite_sequence VALUES (:name, :count)"), counter)
            last = count
    return list(range(last - count + 1, last + 1))
