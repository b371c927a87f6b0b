"""The counts of live posts, added up straight from the targets. A post belongs to the time it went out."""

from collections.abc import Iterable, Sequence
from functools import cache, reduce
from operator import add
from typing import Any, Literal, NamedTuple, TypeAlias

from sqlalchemy import (
    BigInteger,
    Column,
    ColumnElement,
    Connection,
    Select,
    Table,
    bindparam,
    cast,
    func,
    literal_column,
    select,
    text,
)
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.functions import FunctionElement

from pressrun.core.counts import METRICS
from pressrun.core.results import INTERACTIONS, TOTALS, Tally
from pressrun.core.time import MINUTE, Instant
from pressrun.store import paging
from pressrun.store.bulk import among
from pressrun.store.counts import IS_LIVE
from pressrun.store.schema.counts import counts
from pressrun.store.schema.publishing import AT_REST, slots, targets
from pressrun.store.schema.search import slot_labels

# What posts are grouped by. A subject is an instant, the id of a channel or an article, or a label's number.
Kind: TypeAlias = Literal["time", "channel", "article", "label"]
Query: TypeAlias = Select[*tuple[Any, ...]]

_ZERO: ColumnElement[int] = literal_column("0")


def during(time: Column[int]) -> tuple[ColumnElement[bool], ...]:
    """For the parameters `workspace_id`, `since` and `until`."""
    own = time.table.c.workspace_id == bindparam("workspace_id")
    return own, time >= bindparam("since"), time < bindparam("until")


_DURING = during(targets.c.post_at)
_TIMES = select(targets.c.post_at).where(*_DURING).order_by(targets.c.post_at).limit(1)


def quarter_hour(time: Column[int]) -> ColumnElement[int]:
    """The start of the one that the time is in. In every zone, a day begins on one."""
    return time - time % literal_column(str(15 * MINUTE))


def subject_of(kind: Kind, posts: Table) -> ColumnElement[int]:
    subjects: dict[Kind, ColumnElement[int]] = {
        "time": quarter_hour(posts.c.post_at),
        "channel": posts.c.channel_id,
        # With a join, a planner might start from the articles of all time.
        "article": select(slots.c.article_id).where(slots.c.id == posts.c.slot_id).scalar_subquery(),
        "label": slot_labels.c.label,
    }
    return subjects[kind]


class _ByKey(FunctionElement[bool]):
    """Joins each target to the rows whose key is its value. Given a plain =, PostgreSQL may read all rows."""

    inherit_cache = True


@compiles(_ByKey)
def _by_key(element: _ByKey, compiler: SQLCompiler, **options: Any) -> str:
    key, value = (compiler.process(clause, **options) for clause in element.clauses)
    return f"{key} = {value} + 0" if compiler.dialect.name == "sqlite" else f"{key} = ANY (ARRAY[{value}])"


def total(column: ColumnElement[Any]) -> ColumnElement[int]:
    return cast(func.coalesce(func.sum(column), _ZERO), BigInteger)


def _tally_columns() -> list[ColumnElement[int]]:
    numbers, parts = [counts.c[name] for name in METRICS], [counts.c[name] for name in INTERACTIONS]
    return [
        func.count(),
        reduce(add, map(total, parts)),
        *map(total, numbers),
        func.count(func.coalesce(*parts)),
        *map(func.count, numbers),
    ]


def tallies(rows: Iterable[Sequence[int]]) -> dict[int, Tally]:
    """Each row has a subject, and then the columns of a tally."""
    return {row[0]: Tally(row[1], row[2 : -len(TOTALS)], row[-len(TOTALS) :]) for row in rows}


@cache
def _grouped(kind: Kind) -> Query:
    subject = subject_of(kind, targets).label("subject")
    posts = targets.outerjoin(counts, _ByKey(counts.c.target_id, targets.c.id))
    if kind == "label":  # a post counts for each of its slot's
        posts = posts.join(slot_labels, _ByKey(slot_labels.c.slot_id, targets.c.slot_id))
    query = select(subject, *_tally_columns()).select_from(posts)
    query = query.where(*_DURING, IS_LIVE).group_by(literal_column("subject"))
    if kind != "article":
        return query
    # Adding the count puts this test after the grouping. Before it, each post's slot would be read twice.
    article, count, *_ = columns = query.subquery().c
    return select(*columns).where((article + count).is_not(None))


def by(connection: Connection, kind: Kind, **period: int) -> dict[int, Tally]:
    return tallies(connection.execute(_grouped(kind), period).all())


def of_articles(connection: Connection, article_ids: Iterable[int]) -> dict[int, Tally]:
    """Over all time. An article with no live post is left out."""
    query = (
        select(slots.c.article_id, *_tally_columns())
        .select_from(slots.join(targets).outerjoin(counts))
        .where(among(slots.c.article_id, article_ids), IS_LIVE)
        .group_by(slots.c.article_id)
    )
    return tallies(connection.execute(query))


def has_more_than(connection: Connection, most: int, **period: int) -> bool:
    """Counts the targets in any state, which the index alone can do."""
    return connection.scalar(_TIMES.offset(most), period) is not None


def has_more_live_than(connection: Connection, most: int, **period: int) -> bool:
    return connection.scalar(_TIMES.where(IS_LIVE).offset(most), period) is not None


def first_time(connection: Connection, **period: int) -> Instant | None:
    """That of the period's first target, in any state."""
    first: Instant | None = connection.scalar(select(func.min(targets.c.post_at)).where(*_DURING), period)
    return first


def count_withdrawn(connection: Connection, **period: int) -> int:
    query = select(func.count()).where(*_DURING, text(AT_REST), targets.c.state == "withdrawn")
    return connection.execute(query, period).scalar_one()


class Live(NamedTuple):
    """As much of a live target as results show."""

    id: int
    post_at: Instant
    slot_id: int
    channel_id: int
    url: str | None
    text: str


_LIVE = select(*targets.c[Live._fields]).where(IS_LIVE)


def live_during(
    connection: Connection, cursor: str | None, limit: int, **period: int
) -> tuple[list[Live], str | None]:
    """One page of the period's live targets, oldest first."""
    return _page(connection, _LIVE.where(*_DURING).params(period), cursor, limit)


def live_of_article(
    connection: Connection, article_id: int, cursor: str | None, limit: int
) -> tuple[list[Live], str | None]:
    query = _LIVE.join_from(slots, targets).where(slots.c.article_id == article_id)
    return _page(connection, query, cursor, limit)


def _page(
    connection: Connection, query: Query, cursor: str | None, limit: int
) -> tuple[list[Live], str | None]:
    order = targets.c.post_at, targets.c.id
    rows, cursor = paging.fetch(connection, [query], order, cursor, limit, newest_first=False)
    return [*map(Live._make, rows)], cursor


def share_times(connection: Connection, article_id: int) -> list[Instant]:
    """When the first live post of each of the article's slots went out, oldest first."""
    query = (
        select(func.min(targets.c.post_at))
        .join_from(slots, targets)
        .where(slots.c.article_id == article_id, IS_LIVE)
        .group_by(slots.c.id)
    )
    return sorted(connection.scalars(query))


def live_links(
    connection: Connection, article_ids: Iterable[int], since: Instant, until: Instant, each: int
) -> list[tuple[int, int, str]]:
    """The article, channel and address of each article's first live posts in the period."""
    order = targets.c.post_at, targets.c.id
    place = func.row_number().over(partition_by=slots.c.article_id, order_by=order).label("place")
    # Adding 0 keeps the planner from starting with all the posts of the period.
    during = (targets.c.post_at + _ZERO).between(since, until - 1)
    links = (
        select(slots.c.article_id, targets.c.channel_id, targets.c.url, place)
        .join_from(slots, targets)
        .where(among(slots.c.article_id, article_ids), IS_LIVE, during, targets.c.url.is_not(None))
        .subquery()
    )
    query = select(*links.c[:3]).where(links.c.place <= each).order_by(links.c.place)
    return [tuple(row) for row in connection.execute(query)]
