"""Copying every row between SQLite and PostgreSQL, either way.

The tables are read from the SQLite side's own catalogue, so that any revision of the schema can be copied.
"""

from collections.abc import Iterator, Sequence
from typing import Any

from sqlalchemy import Connection, LargeBinary, MetaData, Table, text

from pressrun.store.schema.search import FULL_TEXT

_NOT_COPIED = "alembic_version", FULL_TEXT


def copy(source: Connection, destination: Connection) -> int:
    """The destination has the same tables, empty. Returns the number of rows."""
    to_sqlite, catalogue, count = destination.dialect.name == "sqlite", MetaData(), 0
    catalogue.reflect(
        destination if to_sqlite else source, only=lambda name, _: not name.startswith(_NOT_COPIED)
    )
    for table in catalogue.sorted_tables:
        name, columns = f'"{table.name}"', ", ".join(f'"{column.name}"' for column in table.columns)
        for rows in _batches(source, table, f"SELECT {columns} FROM {name}"):
            count += len(rows)
            if to_sqlite:
                marks = ", ".join("?" * len(table.columns))
                destination.exec_driver_sql(f"INSERT INTO {name} ({columns}) VALUES ({marks})", rows)
            else:
                _copy_in(destination, f"COPY {name} ({columns}) FROM STDIN", rows)
        if table.autoincrement_column is not None:
            _set_last_id(destination, table, _last_id(source, table))
    return count


def _batches(source: Connection, table: Table, query: str) -> Iterator[list[tuple[Any, ...]]]:
    size = 8 if any(isinstance(column.type, LargeBinary) for column in table.columns) else 500
    for rows in source.execute(text(query).execution_options(yield_per=size)).partitions(size):
        yield [tuple(row) for row in rows]


def _copy_in(destination: Connection, statement: str, rows: Sequence[tuple[Any, ...]]) -> None:
    import psycopg
    from sqlalchemy import exc

    raw: Any = destination.connection.driver_connection
    try:
        with raw.cursor() as cursor, cursor.copy(statement) as stream:
            for row in rows:
                # PostgreSQL's text cannot hold a NUL.
                stream.write_row(
                    [cell.replace("\0", "\ufffd") if type(cell) is str else cell for cell in row]
                )
    except psycopg.OperationalError as error:
        raise exc.OperationalError(None, None, error) from error


def _last_id(connection: Connection, table: Table) -> int:
    """The highest id ever given out. Its row may be gone, while the ledger still speaks of it."""
    key = table.primary_key.columns[0].name
    counter = (
        "SELECT seq FROM sqlite_sequence WHERE name = :table"
        if connection.dialect.name == "sqlite"
        else "SELECT pg_sequence_last_value(CAST(pg_get_serial_sequence(:table, :key) AS regclass))"
    )
    given = connection.scalar(text(counter), {"table": table.name, "key": key})
    return max(given or 0, connection.scalar(text(f'SELECT max("{key}") FROM "{table.name}"')) or 0)


def _set_last_id(connection: Connection, table: Table, last: int) -> None:
    if not last:
        return
    values = {"table": table.name, "key": table.primary_key.columns[0].name, "last": last}
    if connection.dialect.name == "sqlite":
        connection.execute(text("DELETE FROM sqlite_sequence WHERE name = :table"), values)
        connection.execute(text("INSERT INTO sqlite_sequence VALUES (:table, :last)"), values)
    else:
        connection.execute(text("SELECT setval(pg_get_serial_sequence(:table, :key), :last)"), values)
