"""The rows by which slots are listed and searched. They are written in the change that alters the slot.

They hold what people wrote and chose, and no status, so that publishing never touches them. Both databases
get the same keys, made here, and use their own full-text index only to look those up.
"""

import hashlib
import re
from bisect import bisect
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

from sqlalchemy import Connection, delete

from pressrun.core.jsontypes import Json
from pressrun.core.time import SECOND, Instant
from pressrun.core.words import Term, words_of
from pressrun.platforms.options import POLL, WARNING
from pressrun.store import bulk, long_changes
from pressrun.store.records import Slot
from pressrun.store.schema.search import slot_labels, slot_words

# The fields that the rows are made from. Only a target has `own`.
INDEXED = frozenset(
    {"text", "replies", "media", "article_content", "url", "labels", "deleted", "scheduled_at", "own"}
)

_IDS = 2**31
_LAST_SECOND = 2**32 - 1
_MOST_BYTES = 800_000  # of one slot's keys, as PostgreSQL takes a megabyte
_PLACEHOLDER = re.compile(r"\{[a-z_]+\}")
_ARTICLE = ("title", "slug", "excerpt", "author", "tags", "categories", "body")
# No word has these, and neither database takes them for the end of one.
_WORD, _LABEL, _CHANNEL, _END = "·", "§", "¶", "¦"


class Key(NamedTuple):
    """What a slot has to have: a key that is `text`, or that begins with it."""

    text: str
    is_whole: bool = True


def place(at: Instant, slot_id: int = 0) -> int:
    """One number that orders slots by their second, and then by id. SQLite's index is kept in that order."""
    return min(max(at // SECOND, 0), _LAST_SECOND) * _IDS + slot_id % _IDS


def time_of(place: int) -> Instant:
    return place // _IDS * SECOND


def place_of(slot: Slot) -> int:
    return place(slot.scheduled_at or slot.created_at, slot.id)


def label_number(label: str) -> int:
    return int.from_bytes(hashlib.sha256(" ".join(label.split()).casefold().encode()).digest()[:6])


def word_key(workspace_id: int, term: Term) -> Key:
    """Each key starts with its workspace, so that a search reads nothing of any other."""
    return Key(f"{workspace_id}{_WORD}{term.start}{_END * term.is_whole}", term.is_whole)


def label_key(workspace_id: int, label: str) -> Key:
    return Key(f"{workspace_id}{_LABEL}{label_number(label)}{_END}")


def channel_key(workspace_id: int, channel_id: int) -> Key:
    return Key(f"{workspace_id}{_CHANNEL}{channel_id}{_END}")


def is_outdated(slot: Slot, fields: Mapping[str, Any]) -> bool:
    """Whether the slot needs new rows once it has these fields."""
    same = {"url"} if slot.blog_slug else set()  # see `_texts`
    if fields.get("scheduled_at", slot.scheduled_at) == slot.scheduled_at:
        same.add("scheduled_at")
    return not INDEXED.isdisjoint(fields.keys() - same)


def _texts(slot: Slot, owns: Iterable[Json | None]) -> Iterator[str]:
    article = slot.article_content or {}
    yield from slot.labels or ()
    for post in ({"text": slot.text, "replies": slot.replies, "media": slot.media}, *filter(None, owns)):
        for text in (post.get("text") or "", *(post.get("replies") or ())):
            yield _PLACEHOLDER.sub(" ", text) if article else text
        yield from (item.get("alt", "") for item in post.get("media") or ())
        options = post.get("options") or {}
        yield from (WARNING.of(options), *POLL.of(options))
    if slot.url and not slot.blog_slug:  # a blog gives its address only as it publishes
        yield slot.url
    for value in filter(None, map(article.get, _ARTICLE)):
        yield from value if isinstance(value, list) else [value]


def _keys(slot: Slot, posts: Mapping[int, Json | None]) -> str:
    own = slot.workspace_id
    keys = [label_key(own, label).text for label in slot.labels or ()]
    keys += [channel_key(own, id).text for id in posts]
    keys += [f"{own}{_WORD}{word}{_END}" for word in words_of("\n".join(_texts(slot, posts.values())))]
    fitting = bisect(list(accumulate(len(key.encode()) + 4 for key in keys)), _MOST_BYTES)
    # This is how PostgreSQL spells a tsvector, so the rows are the same in both databases.
    return " ".join(f"'{key}'" for key in sorted(keys[:fitting]))


def weight_of(slots: Iterable[tuple[Slot, Mapping[int, Json | None]]]) -> int:
    """How many plain rows take about as long as finding the words of these slots."""
    characters = sum(len(text) for slot, posts in slots for text in _texts(slot, posts.values()))
    return characters // bulk.CHARACTERS_PER_ROW


class Rows:
    """Making them takes longer than writing them, so it comes first."""

    def __init__(self, slots: Iterable[tuple[Slot, Mapping[int, Json | None]]]) -> None:
        """Each slot comes with its channels' ids, and what was given for each of them alone."""
        self._words: list[tuple[Any, ...]] = []
        self._labels: list[tuple[Any, ...]] = []
        for slot, posts in slots:
            self._words.append((place_of(slot), slot.id, slot.workspace_id, slot.deleted, _keys(slot, posts)))
            for label in () if slot.deleted else slot.labels or ():
                self._labels.append((slot.id, label_number(label), slot.workspace_id, label))
        self._words.sort()  # FTS5 starts a new segment whenever the order is broken

    def insert(self, connection: Connection) -> None:
        for table, rows in ((slot_words, self._words), (slot_labels, self._labels)):
            bulk.insert(connection, table, tuple(table.c.keys()), rows)


def remove(connection: Connection, slot_ids: Sequence[int]) -> None:
    weight = slot_words.info["weight"]
    most = long_changes.STEP // weight // 2
    for ids in (slot_ids[start : start + most] for start in range(0, len(slot_ids), most)):
        for table in (slot_words, slot_labels):
            removing = delete(table).where(bulk.among(table.c.slot_id, ids))
            connection.execute(removing, execution_options={"weight": len(ids) * weight})
