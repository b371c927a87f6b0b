"""The slots that match a search, in the order of their times.

No one index serves every search, and a planner cannot know where in time a word is common. So the nearest
rows are read first, which answers a search for what is common there. Only if they do not fill the page is
the rest read, starting from the status or from the words, whichever has fewer. PostgreSQL reads
and sorts all that the words give, so a sample first tells it how far it is likely to have to go, and
which words are too common to be worth looking up.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, NamedTuple

from sqlalchemy import (
    BigInteger,
    ColumnElement,
    Connection,
    Select,
    and_,
    bindparam,
    cast,
    column,
    func,
    literal,
    select,
    table,
    text,
    true,
    union_all,
)
from sqlalchemy.dialects.postgresql import TSQUERY

from pressrun.core.errors import BadInput
from pressrun.core.machines import Status
from pressrun.core.time import SECOND, Instant
from pressrun.core.words import Term
from pressrun.store import paging, search_index
from pressrun.store.bulk import among
from pressrun.store.results import Query
from pressrun.store.rows import Condition
from pressrun.store.schema.publishing import slots
from pressrun.store.schema.search import FULL_TEXT, slot_labels, slot_words
from pressrun.store.search_index import Key

NEAREST = 300  # rows, each of which may hold the words of a long article
MOST_LABELS = 1000  # that are offered to choose from

_FEW = 3000  # rows, which can be read and sorted in a few milliseconds
_END = 2**63 - 1
_EARLIER, _LATER = "e", "l"
_TIME = func.coalesce(slots.c.scheduled_at, slots.c.created_at)  # as `search_index.place_of` has it
_row, _label = slot_words.c, slot_labels.c
_OWN_LABELS = _label.workspace_id == bindparam("workspace_id")
_full_text = table(FULL_TEXT, column("rowid"), column(FULL_TEXT))
_MOST_STARTS, _MOST_COMPLETIONS = 4, 300
# It steps from one key to the next. No key has a space, so with one added it sorts right after itself.
_COMPLETIONS = text(
    f"WITH RECURSIVE steps (key) AS (SELECT :start UNION ALL SELECT (SELECT term FROM {FULL_TEXT}_keys "
    "WHERE term >= key || ' ' ORDER BY term LIMIT 1) FROM steps WHERE key < :end) "
    "SELECT key FROM steps WHERE key > :start AND key < :end LIMIT :most"
)
_SAMPLED, _BY_CHANCE = 64, 2  # rows, and how many of them may match although few others do
_COMMON = 3 / 4  # of the sample. Testing rows for such a key is quicker than reading its part of the index.
_OWN = "FROM slot_words WHERE workspace_id = :workspace AND deleted = FALSE"
_SAMPLE = text(
    f"SELECT (SELECT min(place) {_OWN} AND place >= point) "
    f"FROM (SELECT min(place), max(place) {_OWN} AND place BETWEEN :low AND :high) AS ends, "
    f"generate_series(min, max, (max - min) / {_SAMPLED} + 1) AS point"
).columns(column("place"))


@dataclass(frozen=True)
class Search:
    """What is left out does not matter."""

    workspace_id: int
    terms: Sequence[Term] | None = None  # with none in it, nothing matches
    label: str | None = None
    channel_id: int | None = None
    status: Status | None = None
    since: Instant | None = None
    until: Instant | None = None  # exclusive
    named: Sequence[int] = ()  # slots that count as having the terms

    @property
    def keys(self) -> list[Key]:
        own = self.workspace_id
        keys = [search_index.word_key(own, term) for term in self.terms or ()]
        keys += [search_index.label_key(own, self.label)] if self.label else []
        return keys + ([search_index.channel_key(own, self.channel_id)] if self.channel_id else [])


class Found(NamedTuple):
    place: int
    slot_id: int


class _Sample(NamedTuple):
    end_of_many: int | None = None  # a place up to which many rows match, unless few do anywhere
    common: Sequence[Key] = ()


class Window(NamedTuple):
    """A page's ids, latest first, and the cursors of the pages on either side."""

    ids: list[int]
    later: str | None
    earlier: str | None


def _parse(cursor: str, sides: str) -> tuple[int, bool]:
    """A cursor is a place, after a letter that says whether its page is the earlier side of it."""
    if not (re.fullmatch(f"[{sides}][0-9]{{1,19}}", cursor) and int(cursor[1:]) < _END):
        raise BadInput(paging.NOT_A_CURSOR)
    return int(cursor[1:]), cursor[0] == _EARLIER


def page(
    connection: Connection, search: Search, cursor: str | None, limit: int, *, latest_first: bool = True
) -> tuple[list[int], str | None]:
    """The ids of one page, and the next page's cursor."""
    paging.check_limit(limit)
    side = _EARLIER if latest_first else _LATER
    edge = _parse(cursor, side)[0] if cursor else _END * latest_first
    [found] = beside(connection, search, edge, limit + 1, earlier=[latest_first])
    following = f"{side}{found[limit - 1].place + (not latest_first)}" if len(found) > limit else None
    return [each.slot_id for each in found[:limit]], following


def window(connection: Connection, search: Search, cursor: str | None, limit: int, now: Instant) -> Window:
    """Without a cursor, or if its page has become empty, the slots on both sides of that point."""
    edge, is_earlier = _parse(cursor, _EARLIER + _LATER) if cursor else (search_index.place(now), False)
    before, after = beside(connection, search, edge, limit + 1, earlier=[True, False])
    if cursor and (before if is_earlier else after):
        down, up = (limit, 0) if is_earlier else (0, limit)
    else:
        up = min(len(after), max(limit - limit // 2, limit - len(before)))
        down = limit - up
    shown = [*reversed(after[:up]), *before[:down]]
    return Window(
        [each.slot_id for each in shown],
        f"{_LATER}{shown[0].place + 1}" if len(after) > up else None,
        f"{_EARLIER}{shown[-1].place}" if len(before) > down else None,
    )


def beside(
    connection: Connection, search: Search, edge: int, limit: int, *, earlier: Sequence[bool]
) -> list[list[Found]]:
    """For each of `earlier`, those before the place `edge`, or else from it on. The nearest comes first."""
    if search.terms == []:
        return [[] for _ in earlier]
    sides = [_Side(connection, search, edge, limit, each) for each in earlier]
    for side in sides:
        side.read_without_words()
    _read_by_words(connection, search, [side for side in sides if side.is_open])
    if search.named:
        for side in sides:
            without_terms = _Side(connection, replace(search, terms=None), edge, limit, side.earlier)
            without_terms.read_among(search.named)
            side.found += without_terms.found
    return [sorted(set(side.found), reverse=side.earlier)[:limit] for side in sides]


def has_keys(connection: Connection, keys: Sequence[Key]) -> Condition:
    """A test of one row of `slot_words`, which uses no index."""
    if connection.dialect.name == "sqlite":
        return and_(true(), *(func.instr(_row.words, key.text) > 0 for key in keys))
    return func.ts_match_vq(_row.words, _tsquery(keys)) if keys else true()


def _tsquery(keys: Sequence[Key]) -> ColumnElement[Any]:
    return cast(" & ".join(f"'{key.text}'" + ("" if key.is_whole else ":*") for key in keys), TSQUERY)


def _any_completion(connection: Connection, key: Key) -> str:
    """SQLite reads every row of a beginning before it gives the first, but skips through whole keys."""
    bounds = {"start": key.text, "end": f"{key.text}\U0010ffff", "most": _MOST_COMPLETIONS + 1}
    whole = [key.text] if key.is_whole else connection.scalars(_COMPLETIONS, bounds).all()
    if len(whole) > _MOST_COMPLETIONS:
        return f'"{key.text}"*'
    return " OR ".join(f'"{each}"' for each in whole or [key.text])


def _hidden(value: ColumnElement[Any]) -> ColumnElement[Any]:
    """From PostgreSQL's planner, which then takes it to be rare."""
    return select(value).scalar_subquery()


def _with_keys(
    connection: Connection, keys: Sequence[Key], common: Sequence[Key], *, hide: bool = False
) -> Select[int, int]:
    """The rows that the full-text index gives.

    Of many beginnings it is asked for the longest, and for `common` keys only if there are no others.
    """
    rare = [key for key in keys if key not in common] or keys
    starts = sorted((key for key in rare if not key.is_whole), key=lambda key: -len(key.text))
    asked = [key for key in rare if key.is_whole] + starts[:_MOST_STARTS]
    others = has_keys(connection, [key for key in keys if key not in asked])
    if connection.dialect.name != "sqlite":
        words = _hidden(_tsquery(asked)) if hide else _tsquery(asked)
        return select(_row.place, _row.slot_id).where(_row.words.bool_op("@@")(words), others)
    query = " AND ".join(f"({_any_completion(connection, key)})" for key in asked)
    rows = select(_full_text.c.rowid, _row.slot_id).where(_row.place == _full_text.c.rowid + 0)
    return rows.where(_full_text.c[FULL_TEXT].match(query), others)


def few_with_keys(connection: Connection, search: Search, most: int) -> list[int] | None:
    """The slots' ids, with deleted ones. None if there are more than `most`."""
    every = _Side(connection, search, _END, most, earlier=True)
    common = every.sample().common
    if common == search.keys and every.has_many_near():
        return None
    ids = [
        id for _, id in connection.execute(_with_keys(connection, search.keys, common).limit(most + 1)).all()
    ]
    return ids if len(ids) <= most else None


class _Side:
    """The places on one side of an edge. Reading takes the nearest away, until it has found `limit`."""

    def __init__(self, connection: Connection, search: Search, edge: int, limit: int, earlier: bool) -> None:
        self._connection, self._search, self._limit, self.earlier = connection, search, limit, earlier
        self._keys, self.found = search.keys, list[Found]()
        low = search_index.place(search.since or 0)
        high = search_index.place(search.until + SECOND - 1) if search.until else _END
        self._low, self._high = (low, min(high, edge) - 1) if earlier else (max(low, edge), high - 1)

    @property
    def is_open(self) -> bool:
        return self._low <= self._high and len(self.found) < self._limit

    def take(self, last: int | None = None) -> tuple[int, int]:
        """The ends of the places up to `last`, or of all, which from now on count as read."""
        low, high = self._low, self._high
        if self.earlier:
            low = low if last is None else last
            self._high = low - 1
        else:
            high = high if last is None else last
            self._low = high + 1
        return low, high

    def _sorted(self, query: Query, place: ColumnElement[int]) -> Query:
        return query.order_by(place.desc() if self.earlier else place)

    def _has_status(self, slot_id: ColumnElement[int]) -> Condition:
        # With a join, a planner might start from all the slots in that status.
        status = select(slots.c.status).where(slots.c.id == slot_id).scalar_subquery()
        return status == self._search.status if self._search.status else true()

    def missing(self, rows: Query, order: ColumnElement[int], *, sort_first: bool = False) -> Query:
        """The nearest of the rows that have the status, as many as the page lacks."""
        if sort_first and self._search.status:
            # Otherwise PostgreSQL looks up every row's status before it sorts.
            rows = select(self._sorted(rows, order).offset(0).subquery())
            order = rows.selected_columns[0]
        rows = rows.where(self._has_status(rows.selected_columns[1]))
        return self._sorted(rows, order).limit(self._limit - len(self.found))

    def read(self, rows: Query, order: ColumnElement[int]) -> None:
        self.found += map(Found._make, self._connection.execute(self.missing(rows, order)).all())

    def _between(self, low: int, high: int) -> Query:
        own = _row.workspace_id == self._search.workspace_id, _row.deleted == literal(False)
        return select(_row.place, _row.slot_id).where(*own, _row.place.between(low, high))

    def _unread(self) -> Query:
        return self._sorted(self._between(self._low, self._high), _row.place)

    def read_without_words(self) -> None:
        """As far as that is quicker than with the index of the words."""
        self._read_up_to(self._connection.scalar(self._unread().offset(NEAREST).limit(1)))
        if self.is_open and self._search.status not in (None, "published"):  # most slots are published
            self._go_by_status()
        if self.is_open and not self._keys:
            self._read_up_to(None)

    def _read_up_to(self, last: int | None) -> None:
        self.read(self._between(*self.take(last)).where(has_keys(self._connection, self._keys)), _row.place)

    def _go_by_status(self) -> None:
        during = _TIME.between(search_index.time_of(self._low), search_index.time_of(self._high) + SECOND)
        own = {"workspace_id": self._search.workspace_id, "status": self._search.status}
        in_status = select(slots.c.id).filter_by(**own).where(during)
        if len(ids := self._connection.scalars(in_status.limit(_FEW + 1)).all()) <= _FEW:
            self.read_among(ids)
            return
        # Many of one status, such as the scheduled, mostly fill one stretch of time.
        ends = in_status.with_only_columns(func.min(_TIME), func.max(_TIME))
        first, last = self._connection.execute(ends).one()
        self._low = max(self._low, search_index.place(first or 0))
        self._high = min(self._high, search_index.place((last or 0) + SECOND))

    def read_among(self, ids: Sequence[int]) -> None:
        query = select(_row.place, _row.slot_id).where(among(_row.slot_id, ids), ~_row.deleted)
        query = query.where(has_keys(self._connection, self._keys), (_row.place + 0).between(*self.take()))
        self.read(query, _row.place + 0)

    def sample(self) -> _Sample:
        """SQLite needs none, as it stops reading the index once it has enough."""
        if self._connection.dialect.name == "sqlite":
            return _Sample()
        tests = self._has_status(_row.slot_id), *(has_keys(self._connection, [key]) for key in self._keys)
        query = self._sorted(select(_row.place, *tests).where(_row.place.in_(_SAMPLE)), _row.place + 0)
        given = {"workspace": self._search.workspace_id, "low": self._low, "high": self._high}
        rows = self._connection.execute(query, given).all()
        matching = [place for place, *passed in rows if all(passed)]
        common = [
            key for n, key in enumerate(self._keys, 2) if sum(row[n] for row in rows) > _COMMON * len(rows)
        ]
        return _Sample(next(iter(matching[_BY_CHANCE:]), None), common)

    def has_many_near(self) -> bool:
        """Whether more than `limit` have the keys among twice as many of the nearest rows."""
        has_them = has_keys(self._connection, self._keys).label("has_them")
        near = self._unread().with_only_columns(has_them).limit(2 * self._limit).subquery()
        return bool(self._connection.scalar(select(near).where(near.c.has_them).offset(self._limit).limit(1)))


def _read_by_words(connection: Connection, search: Search, sides: list[_Side]) -> None:
    if connection.dialect.name == "sqlite":  # whose index has the order
        for side in sides:
            rows = _with_keys(connection, search.keys, ()).where(~_row.deleted)
            place = rows.selected_columns[0]
            side.read(rows.where(place.between(*side.take())), place)
        return
    samples = {side: side.sample() for side in sides}
    common = [key for key in search.keys if all(key in each.common for each in samples.values())]
    ends = {side: each.end_of_many for side, each in samples.items()}
    while ends:
        _read_at_once(connection, search.keys, common, ends)
        ends = {side: None for side in ends if side.is_open}


def _read_at_once(
    connection: Connection, keys: Sequence[Key], common: Sequence[Key], ends: dict[_Side, int | None]
) -> None:
    """Each side up to its end. PostgreSQL reads all of a word's index however few places it is asked for."""
    parts = {side: side.take(last) for side, last in ends.items()}
    places = [place for part in parts.values() for place in part]
    bounds = [literal(place, BigInteger) for place in (min(places), max(places))]
    # Where many rows match, only those are read that the indexes of words and places both give.
    hide = any(ends.values())
    rows = _with_keys(connection, keys, common, hide=hide).where(~_row.deleted)
    matching = rows.where(_row.place.between(*(map(_hidden, bounds) if hide else bounds))).cte()
    # Adding 0 keeps it from reading every row in search of the order.
    every = select((matching.c.place + 0).label("place"), matching.c.slot_id)
    place = every.selected_columns[0]
    queries = [
        side.missing(every.where(place.between(*part)), place, sort_first=True)
        for side, part in parts.items()
    ]
    found = [*map(Found._make, connection.execute(union_all(*queries)).all())]
    for side, (low, high) in parts.items():
        side.found += [each for each in found if low <= each.place <= high]


def _spelling(label: ColumnElement[int]) -> ColumnElement[str]:
    """A label is spelled as its newest slot has it."""
    named = select(_label.name).where(_OWN_LABELS, _label.label == label)
    return named.order_by(_label.slot_id.desc()).limit(1).scalar_subquery()


@cache
def _every_label() -> Select[str]:
    """It steps from one label to the next in the index, and so reads two rows for each."""
    lowest = select(func.min(_label.label).label("label")).where(_OWN_LABELS)
    steps = lowest.cte(recursive=True)
    following = lowest.where(_label.label > steps.c.label).scalar_subquery()
    steps = steps.union_all(select(following).where(steps.c.label.is_not(None)))
    return (
        select(_spelling(steps.c.label))
        .select_from(steps)
        .where(steps.c.label.is_not(None))
        .limit(MOST_LABELS)
    )


def labels(connection: Connection, workspace_id: int) -> list[str]:
    return list(connection.scalars(_every_label(), {"workspace_id": workspace_id}))


@cache
def _spellings(count: int) -> Query:
    return select(*(_spelling(bindparam(f"label_{n}")) for n in range(count)))


def label_names(connection: Connection, workspace_id: int, numbers: Iterable[int]) -> Sequence[str | None]:
    """For a few labels. One that no slot has is None."""
    given = {f"label_{n}": number for n, number in enumerate(numbers)}
    return (
        connection.execute(_spellings(len(given)), {**given, "workspace_id": workspace_id}).one()
        if given
        else ()
    )
