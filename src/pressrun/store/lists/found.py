"""The slots that match a search, in the order of their times.

No one index serves every search, and a planner cannot know where in time a word is common. So the nearest
rows are read first, which answers a search for what is common there. Only if they do not fill the page is
the rest read, starting from the status or from the words, whichever has fewer. PostgreSQL reads
and sorts all that the words give, so a sample first tells it how far it is likely to have to go.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple, TypeAlias

from sqlalchemy import (
    BigInteger,
    ColumnElement,
    Connection,
    Select,
    and_,
    cast,
    column,
    func,
    literal,
    select,
    table,
    text,
    true,
)
from sqlalchemy.dialects.postgresql import TSQUERY

from pressrun.core.errors import BadInput
from pressrun.core.machines import Status
from pressrun.core.time import SECOND, Instant
from pressrun.core.words import Term
from pressrun.store import paging, search_index
from pressrun.store.bulk import among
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
_row = slot_words.c
_full_text = table(FULL_TEXT, column("rowid"), column(FULL_TEXT))
_MOST_STARTS, _MOST_COMPLETIONS = 4, 300
# It steps from one key to the next. No key has a space, so with one added it sorts right after itself.
_COMPLETIONS = text(
    f"WITH RECURSIVE steps (key) AS (SELECT :start UNION ALL SELECT (SELECT term FROM {FULL_TEXT}_keys "
    "WHERE term >= key || ' ' ORDER BY term LIMIT 1) FROM steps WHERE key < :end) "
    "SELECT key FROM steps WHERE key > :start AND key < :end LIMIT :most"
)
_SAMPLED, _BY_CHANCE = 64, 2  # rows, and how many of them may match although few others do
_SAMPLE = text(
    "SELECT (SELECT min(place) FROM slot_words WHERE workspace_id = :workspace AND deleted = FALSE "
    "AND place >= point) FROM generate_series(CAST(:first AS bigint), :last, :step) AS point"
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


_Way: TypeAlias = Callable[[int, int, int], list[Found]]  # from, to, and how many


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
    found = beside(connection, search, edge, limit + 1, earlier=latest_first)
    following = f"{side}{found[limit - 1].place + (not latest_first)}" if len(found) > limit else None
    return [each.slot_id for each in found[:limit]], following


def window(connection: Connection, search: Search, cursor: str | None, limit: int, now: Instant) -> Window:
    """Without a cursor, or if its page has become empty, the slots on both sides of that point."""
    edge, is_earlier = _parse(cursor, _EARLIER + _LATER) if cursor else (search_index.place(now), False)
    before = beside(connection, search, edge, limit + 1, earlier=True)
    after = beside(connection, search, edge, limit + 1, earlier=False)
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


def beside(connection: Connection, search: Search, edge: int, limit: int, *, earlier: bool) -> list[Found]:
    """Those before the place `edge`, or else from it on. The nearest comes first."""
    if search.terms == []:
        return []
    low = search_index.place(search.since or 0)
    high = search_index.place(search.until + SECOND - 1) if search.until else _END
    low, high = (low, min(high, edge) - 1) if earlier else (max(low, edge), high - 1)
    reader = _Reader(connection, search, earlier)
    found = reader.in_two(
        low, high, reader.end_of_nearest(low, high), limit, reader.by_place, reader.by_fewest
    )
    if search.named:
        without_terms = _Reader(connection, replace(search, terms=None), earlier)
        found += without_terms.by_ids(search.named, low, high, limit)
    return sorted(set(found), reverse=earlier)[:limit]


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


def _with_keys(connection: Connection, keys: Sequence[Key], *, hide: bool = False) -> Select[int, int]:
    """The rows that the full-text index gives. Of many beginnings, it is asked for the longest."""
    wholes = [key for key in keys if key.is_whole]
    starts = sorted((key for key in keys if not key.is_whole), key=lambda key: -len(key.text))
    asked, others = wholes + starts[:_MOST_STARTS], has_keys(connection, starts[_MOST_STARTS:])
    if connection.dialect.name != "sqlite":
        words = _hidden(_tsquery(asked)) if hide else _tsquery(asked)
        return select(_row.place, _row.slot_id).where(_row.words.bool_op("@@")(words), others)
    query = " AND ".join(f"({_any_completion(connection, key)})" for key in asked)
    rows = select(_full_text.c.rowid, _row.slot_id).where(_row.place == _full_text.c.rowid + 0)
    return rows.where(_full_text.c[FULL_TEXT].match(query), others)


def few_with_keys(connection: Connection, keys: Sequence[Key], most: int) -> list[int] | None:
    """The slots' ids, with deleted ones. None if there are more than `most`."""
    ids = [id for _, id in connection.execute(_with_keys(connection, keys).limit(most + 1)).all()]
    return ids if len(ids) <= most else None


class _Reader:
    """The ways to read the places from `low` to `high`, in one direction."""

    def __init__(self, connection: Connection, search: Search, earlier: bool) -> None:
        self._connection, self._search, self._earlier = connection, search, earlier
        self._keys, self._is_sqlite = search.keys, connection.dialect.name == "sqlite"
        self._own = _row.workspace_id == search.workspace_id, _row.deleted == literal(False)

    def _sorted(self, query: Select[int, int], place: ColumnElement[int]) -> Select[int, int]:
        return query.order_by(place.desc() if self._earlier else place)

    def _read(self, query: Select[int, int], place: ColumnElement[int], limit: int) -> list[Found]:
        return [
            Found(*row) for row in self._connection.execute(self._sorted(query, place).limit(limit)).all()
        ]

    def _has_status(self) -> Condition:
        # With a join, a planner might start from all the slots in that status.
        status = select(slots.c.status).where(slots.c.id == _row.slot_id).scalar_subquery()
        return status == self._search.status if self._search.status else true()

    def _between(self, low: int, high: int) -> Select[int, int]:
        return select(_row.place, _row.slot_id).where(*self._own, _row.place.between(low, high))

    def end_of_nearest(self, low: int, high: int) -> int | None:
        """None if there are no more rows than the nearest."""
        query = self._sorted(self._between(low, high), _row.place).offset(NEAREST).limit(1)
        place: int | None = self._connection.scalar(query)
        return place

    def by_place(self, low: int, high: int, limit: int) -> list[Found]:
        query = self._between(low, high).where(has_keys(self._connection, self._keys))
        return self._read(query.where(self._has_status()), _row.place, limit)

    def by_fewest(self, low: int, high: int, limit: int) -> list[Found]:
        if self._search.status not in (None, "published"):  # most slots are published
            in_status = self._in_status(low, high)
            if len(ids := self._connection.scalars(in_status.limit(_FEW + 1)).all()) <= _FEW:
                return self.by_ids(ids, low, high, limit)
            # Many of one status, such as the scheduled, mostly fill one stretch of time.
            ends = in_status.with_only_columns(func.min(_TIME), func.max(_TIME))
            first, last = self._connection.execute(ends).one()
            low = max(low, search_index.place(first or 0))
            high = min(high, search_index.place((last or 0) + SECOND))
        if not self._keys:
            return self.by_place(low, high, limit)
        if self._is_sqlite or (last := self._end_of_many(low, high)) is None:
            return self._by_keys(low, high, limit)
        return self.in_two(low, high, last, limit, partial(self._by_keys, intersect=True), self._by_keys)

    def in_two(
        self, low: int, high: int, last: int | None, limit: int, first: _Way, then: _Way
    ) -> list[Found]:
        """Up to the place `last` in the `first` way, and the rest only if that does not fill the page."""
        if last is None:
            return first(low, high, limit)
        near, far = ((last, high), (low, last - 1)) if self._earlier else ((low, last), (last + 1, high))
        found = first(*near, limit)
        return found + then(*far, limit - len(found)) if len(found) < limit else found

    def _end_of_many(self, low: int, high: int) -> int | None:
        """A place up to which many rows match, going by a sample. None if few do anywhere."""
        ends = self._between(low, high).with_only_columns(func.min(_row.place), func.max(_row.place))
        first, last = self._connection.execute(ends).one()
        if first is None:
            return None
        sample = {"workspace": self._search.workspace_id, "first": first, "last": last}
        sample["step"] = (last - first) // _SAMPLED + 1
        query = select(_row.place, _row.slot_id).where(_row.place.in_(_SAMPLE))
        query = query.where(has_keys(self._connection, self._keys), self._has_status())
        place: int | None = self._connection.scalar(
            self._sorted(query, _row.place + 0).offset(_BY_CHANCE).limit(1), sample
        )
        return place

    def _in_status(self, low: int, high: int) -> Select[int]:
        """The slots with the status, in the seconds of these places."""
        during = _TIME.between(search_index.time_of(low), search_index.time_of(high) + SECOND)
        own = {"workspace_id": self._search.workspace_id, "status": self._search.status}
        return select(slots.c.id).filter_by(**own).where(during)

    def by_ids(self, ids: Sequence[int], low: int, high: int, limit: int) -> list[Found]:
        query = select(_row.place, _row.slot_id).where(among(_row.slot_id, ids), ~_row.deleted)
        query = query.where(has_keys(self._connection, self._keys), self._has_status())
        return self._read(query.where((_row.place + 0).between(low, high)), _row.place + 0, limit)

    def _by_keys(self, low: int, high: int, limit: int, *, intersect: bool = False) -> list[Found]:
        """With `intersect`, PostgreSQL reads only the rows that the indexes of words and places both give."""
        query = _with_keys(self._connection, self._keys, hide=intersect).where(~_row.deleted)
        place, ends = query.selected_columns[0], [literal(end, BigInteger) for end in (low, high)]
        query = query.where(place.between(*(map(_hidden, ends) if intersect else ends)))
        # SQLite's index has the order. Adding 0 keeps PostgreSQL from reading every row in search of it.
        order = place if self._is_sqlite else place + 0
        if self._search.status and not self._is_sqlite:
            # It would look up every row's status before it sorts, and the first rows nearly always do.
            first = self._read(query, order, NEAREST + limit)
            found = self.by_ids([each.slot_id for each in first], low, high, limit)
            if len(found) == limit or len(first) < NEAREST + limit:
                return found
        return self._read(query.where(self._has_status()), order, limit)


def _spelling(workspace_id: int, label: ColumnElement[int] | int) -> Select[str]:
    """A label is spelled as its newest slot has it."""
    row = slot_labels.c
    named = select(row.name).where(row.workspace_id == workspace_id, row.label == label)
    return named.order_by(row.slot_id.desc()).limit(1)


def label_name(connection: Connection, workspace_id: int, number: int) -> str | None:
    """None if no slot has it."""
    return connection.scalar(_spelling(workspace_id, number))


def labels(connection: Connection, workspace_id: int) -> list[str]:
    """It steps from one label to the next in the index, and so reads two rows for each."""
    row = slot_labels.c
    lowest = select(func.min(row.label).label("label")).where(row.workspace_id == workspace_id)
    steps = lowest.cte(recursive=True)
    following = lowest.where(row.label > steps.c.label).scalar_subquery()
    steps = steps.union_all(select(following).where(steps.c.label.is_not(None)))
    name = _spelling(workspace_id, steps.c.label).scalar_subquery()
    query = select(name).select_from(steps).where(steps.c.label.is_not(None)).limit(MOST_LABELS)
    return list(connection.scalars(query))
