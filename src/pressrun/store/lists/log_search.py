"""Searching the log by words and by channel.

Every post would pay for an index on those, so there is none. The rows of a few matching slots are found by
their slot. Any others are found by reading back through each kind of row, and one page reads only so far.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any, NamedTuple, TypeAlias

from sqlalchemy import (
    Boolean,
    ColumnElement,
    Connection,
    Select,
    Text,
    and_,
    bindparam,
    false,
    func,
    select,
    text,
    true,
)

from pressrun.core.time import Instant
from pressrun.store.bulk import among
from pressrun.store.journal import ACTIONS
from pressrun.store.lists import found
from pressrun.store.rows import Condition
from pressrun.store.schema.publishing import activity, deleted_slots, deleted_targets, targets
from pressrun.store.schema.search import slot_words
from pressrun.store.search_index import word_key
from pressrun.store.searching import contains

READ = 2000  # rows of one kind, for one page
FEW_SLOTS, FEW_ROWS = 2000, 12_000
# Most of the log is these. Beyond the newest, they are found by their slots alone.
ROUTINE = ("publish_attempt", "publish_success")

Query: TypeAlias = Select[*tuple[Any, ...]]

_row = activity.c


class Run(NamedTuple):
    """A workspace's rows of one kind, which its index has in the order of time."""

    action: str
    has_move: bool
    horizon: Instant | None  # where one page stops reading, unless it gets to the start of the period


_EACH_KIND = ", ".join(f"('{action}', TRUE), ('{action}', FALSE)" for action in ACTIONS)
_KINDS = (
    text(f"SELECT column1 AS action, column2 AS has_move FROM (VALUES {_EACH_KIND}) AS each_kind")
    .columns(action=Text, has_move=Boolean)
    .subquery()
)
_TIMES = (
    select(_row.at)
    .filter_by(workspace_id=bindparam("workspace_id"), action=_KINDS.c.action, has_move=_KINDS.c.has_move)
    .where(_row.at.between(bindparam("first"), bindparam("last")))
    .order_by(_row.at.desc())
    .limit(1)
)
_RUNS = select(_KINDS, _TIMES.offset(bindparam("read")).scalar_subquery()).where(
    _TIMES.scalar_subquery().is_not(None)
)


def runs(connection: Connection, workspace_id: int, first: Instant, last: Instant) -> list[Run]:
    """Those that have a row in the period."""
    given = {"workspace_id": workspace_id, "first": first, "last": last, "read": READ}
    return [Run(*row) for row in connection.execute(_RUNS, given).all()]


class Plan(NamedTuple):
    by_slot: list[Query]
    by_kind: list[Query]
    horizon: Instant | None = None  # what is older is left for the next page


@dataclass(frozen=True)
class LogSearch:
    posts: found.Search  # its words and its channel
    words: Sequence[str]  # see `core.words.as_typed`

    def matches(self, connection: Connection) -> Condition:
        """A test of one row."""
        channel = self._on_channel() if self.posts.channel_id else true()
        return channel & (self._has_words() | self._slot_has_words(connection) if self.words else true())

    def _on_channel(self) -> Condition:
        ids = (select(t.c.channel_id).where(t.c.id == _row.target_id) for t in (targets, deleted_targets))
        return func.coalesce(*(id.scalar_subquery() for id in ids)) == self.posts.channel_id

    def _has_words(self) -> Condition:
        title = select(deleted_slots.c.title).where(deleted_slots.c.id == _row.slot_id).scalar_subquery()
        move = _row["new_state", "state_why", "new_status", "status_why"]
        own = *_row["message", "actor", "error_code", "response"], *move
        parts: list[ColumnElement[str]] = [func.coalesce(part, "") for part in (*own, title)]
        whole = reduce(lambda start, part: start + " " + part, parts)
        return and_(*(contains(whole, word) for word in self.words))

    def _slot_has_words(self, connection: Connection) -> Condition:
        if not (keys := [word_key(self.posts.workspace_id, term) for term in self.posts.terms or ()]):
            return false()
        # With EXISTS, PostgreSQL may first test every slot.
        test = select(found.has_keys(connection, keys)).where(slot_words.c.slot_id == _row.slot_id)
        return test.scalar_subquery()

    def plan(self, connection: Connection, every: Query, kinds: dict[Query, Run]) -> Plan:
        """`every` selects the rows in question with no index, and `kinds` select them by their actions."""
        matches, ids = self.matches(connection), self._few_slots(connection)
        by_slot = [every.where(among(_row.slot_id, ids), matches)] if ids else []
        by_kind, horizons = [], []
        for query, run in kinds.items():
            if ids is not None and run.action in ROUTINE:
                query = query.where(_row.at >= (_time_after_reading(connection, query) or 0))
            elif run.horizon:
                horizons.append(run.horizon)
            by_kind.append(query.where(matches))
        return Plan(by_slot, by_kind, max(horizons, default=None))

    def _few_slots(self, connection: Connection) -> list[int] | None:
        """Those that match, unless they or their rows are too many to read."""
        if self.posts.terms == []:
            return []
        ids = found.few_with_keys(connection, self.posts, FEW_SLOTS)
        beyond = select(_row.slot_id).where(among(_row.slot_id, ids or ())).offset(FEW_ROWS).limit(1)
        return None if ids and connection.scalar(beyond) else ids


def _time_after_reading(connection: Connection, query: Query) -> Instant | None:
    """None if the query has fewer rows than one page reads."""
    last = query.with_only_columns(_row.at).order_by(_row.at.desc()).offset(READ).limit(1)
    at: Instant | None = connection.scalar(last)
    return at
