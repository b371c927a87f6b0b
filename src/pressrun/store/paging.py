"""Lists that stay quick at any size: each page starts from the last row of the one before."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, Select, tuple_

from pressrun.core.errors import BadInput

MOST = 500
NOT_A_CURSOR = "That cursor is not one this list gave out."


def parse_cursor(cursor: str, length: int) -> tuple[int, ...]:
    if not re.fullmatch(r"\.".join(["[0-9]{1,16}"] * length), cursor):
        raise BadInput(NOT_A_CURSOR)
    return tuple(map(int, cursor.split(".")))


def check_limit(limit: int) -> None:
    if not 1 <= limit <= MOST:
        raise BadInput(f"limit has to be from 1 to {MOST}.")


def fetch(
    connection: Connection,
    queries: Iterable[Select[*tuple[Any, ...]]],
    order: Sequence[ColumnElement[Any]],
    cursor: str | None,
    limit: int,
    *,
    newest_first: bool = True,
) -> tuple[list[Row[Any]], str | None]:
    """One page of the queries' rows together. Several queries let each of them follow an index.

    `order` is whole-number columns that the queries select, the last of them unique.
    """
    check_limit(limit)
    after: list[ColumnElement[bool]] = []
    if cursor:
        here, last = tuple_(*order), parse_cursor(cursor, len(order))
        after.append(here < last if newest_first else here > last)

    def position(row: Row[Any]) -> tuple[int, ...]:
        return tuple(row._mapping[column] for column in order)

    sorting = [column.desc() if newest_first else column for column in order]
    found = (connection.execute(query.where(*after).order_by(*sorting).limit(limit + 1)) for query in queries)
    distinct = {position(row): row for result in found for row in result.all()}
    rows = sorted(distinct.values(), key=position, reverse=newest_first)
    return rows[:limit], ".".join(map(str, position(rows[limit - 1]))) if len(rows) > limit else None
