"""What has happened to live posts since their day's sums were made. With it, those sums give exact totals.

Counts change all the time, so each reading stores what the post has gained. Anything else is rare, and only
marks the post's day as outdated. A row is written with its change, and deleted with the sums that take it in.

A post that goes out on time writes nothing. For that, a day's sums count only if they were made well after
it ended.
"""

from collections.abc import Iterable, Mapping
from operator import sub

from sqlalchemy import Connection, insert, select

from pressrun.core.counts import Counts
from pressrun.core.results import tally_of
from pressrun.core.time import HOUR, MINUTE
from pressrun.store import bulk, long_changes
from pressrun.store.change import Change
from pressrun.store.records import Target
from pressrun.store.schema.publishing import targets
from pressrun.store.schema.results import TALLY, unsummed

_LATE = 10 * MINUTE  # a change this long after a post's time marks its day
SETTLED = HOUR  # by then, every change that did not has committed

_MARK = ("post_at", "workspace_id")
_GAIN = (*_MARK, "channel_id", "slot_id", *TALLY)


def add_gains(connection: Connection, counts: Mapping[Target, tuple[Counts | None, Counts]]) -> None:
    """Given the counts that each live post had before, and those that it has now."""
    rows = []
    for target, (before, now) in counts.items():
        if before != now:
            old, new = (tally_of(each).columns() for each in (before, now))
            rows.append(
                (target.post_at, target.workspace_id, target.channel_id, target.slot_id, *map(sub, new, old))
            )
    bulk.insert(connection, unsummed, _GAIN, rows)


def mark(change: Change, posts: Iterable[Target]) -> None:
    """These become live, cease to be, or get another article. Their times are read as the change ends."""
    change.deferred(_Marks).posts += posts


class _Marks:
    def __init__(self, change: Change) -> None:
        self.posts: list[Target] = []
        self._change = change

    def run(self) -> None:
        connection, late = self._change.connection, self._change.now - _LATE
        if rows := {(t.post_at, t.workspace_id) for t in self.posts if t.out and (t.post_at or late) < late}:
            with long_changes.final_writes(connection):
                bulk.insert(connection, unsummed, _MARK, list(rows))


def mark_stored(connection: Connection, target_ids: Iterable[int]) -> None:
    """The same, for a transaction that is not a change."""
    posts = select(*targets.c[_MARK]).where(bulk.among(targets.c.id, target_ids))
    connection.execute(insert(unsummed).from_select(_MARK, posts))
