"""One transaction's work on slots and targets, and the one function that moves a state.

A change first locks its workspaces (on SQLite, the write lock is that lock). Whatever it then reads
stays true until it commits, which is what makes caps, credits and statuses hold across workers. It
collects its writes and makes them in a few statements, however many rows it touched.
"""

from collections import defaultdict
from operator import attrgetter
from typing import Any, Protocol, TypeAlias, TypeVar

from sqlalchemy import Connection, delete, select

from pressrun.core.errors import Conflict
from pressrun.core.live_post import LivePost
from pressrun.core.machines import SLOT, TARGET, State, Status, status_of
from pressrun.core.time import Instant
from pressrun.store import bulk, long_changes, search_index
from pressrun.store.bulk import Packed, among
from pressrun.store.journal import Journal
from pressrun.store.kept import Kept
from pressrun.store.reading import Reading
from pressrun.store.records import COLUMNS, Article, Record, Slot, Target, Work
from pressrun.store.schema.publishing import (
    channels,
    deleted_targets,
    live_posts,
    targets,
)

# The state that a row has to be in, if it has one, and its new values.
_Write: TypeAlias = tuple[str | None, dict[str, Any]]
_Updates: TypeAlias = dict[type[Record], defaultdict[tuple[int, tuple[str, ...]], list[tuple[Any, ...]]]]

_WAKES = Packed(
    select(channels.c.id, channels.c.workspace_id, channels.c.wake_at).where(among(channels.c.id))
)
_LIVE_POST = tuple(live_posts.c.keys())
_KEY: dict[type[Record], tuple[str, ...]] = dict.fromkeys(COLUMNS, ("id",)) | {Work: ("target_id", "kind")}
_STATE: dict[type[Record], str] = {Slot: "status", Target: "state"}
_WAITS_FOR = {"scheduled": "send", "verifying": "look_up"}  # by the target's state


class Deferred(Protocol):
    """Work that a change collects as it goes, and does once for all of it."""

    def __init__(self, change: "Change") -> None: ...

    def run(self) -> None: ...


_D = TypeVar("_D", bound=Deferred)


class Change(Reading):
    def __init__(self, connection: Connection, now: Instant, actor: str, kept: Kept | None = None) -> None:
        super().__init__(connection, kept)
        self.now = now
        self.journal = Journal(now, actor)
        self.is_shared = False  # it works for any workspace, so all of them wait while it lasts
        self.wakes_workers = False
        self.due_earlier: dict[int, Instant] = {}  # by workspace, where a channel now wakes sooner
        self._new: dict[Record, None] = {}  # in the order in which they were added
        self._writes: dict[Record, list[_Write]] = {}
        self._live_posts: list[tuple[Any, ...]] = []
        self._replaced_posts: dict[tuple[int, int], LivePost] = {}  # by target and part
        self._removed: dict[int, int] = {}  # each target's channel
        self._moved_slots: set[int] = set()
        self._unindexed: dict[int, bool] = {}  # the slots to index anew, each with whether it is new
        self._wakes: dict[int, Instant] = {}
        self._deferred: dict[type[Deferred], Any] = {}

    def afresh(self) -> "Change":
        """Another look, with none of this one's records or edits. What was read `once` is not read again."""
        look = Change(self.connection, self.now, "")
        look._answers = self._answers
        return look

    def add(self, record: Article | Slot | Target | Work) -> None:
        self._known[type(record)][record.id], self._new[record] = record, None
        if len(self._known[type(record)]) == long_changes.MANY_ROWS:
            long_changes.count_rows(self.connection, long_changes.MANY_ROWS)
        if isinstance(record, Slot):
            self._families[record.id], self._unindexed[record.id] = [], True
        elif isinstance(record, Target):
            record.work = Work(record.id, "publish", record.workspace_id, record.channel_id)
            self._new[record.work] = None
            self.load_families([record.slot_id])
            self._families[record.slot_id].append(record)
            self._unindexed.setdefault(record.slot_id, False)

    def add_live_post(self, target: Target, post: LivePost) -> None:
        """The target's next part is on its network."""
        self._live_posts.append((target.id, len(target.parts), post.id, post.url, post.extra))
        target.parts += (post,)
        if not target.out:
            self.edit(target, out=True)

    def replace_live_post(self, target: Target, part: int, post: LivePost) -> None:
        """A correction can give a live part another id, address or `extra`."""
        if post != target.parts[part]:
            self._replaced_posts[target.id, part] = post
            target.parts = (*target.parts[:part], post, *target.parts[part + 1 :])

    def remove(self, target: Target) -> None:
        self._families[target.slot_id].remove(target)
        target.state = "cancelled"  # so that deferred work does not count on it
        self._removed[target.id] = target.channel_id
        self._moved_slots.add(target.slot_id)
        self._unindexed.setdefault(target.slot_id, False)

    def forget(self, slot: Slot) -> None:
        """Its rows have been deleted."""
        self._unindexed.pop(slot.id, None)

    def _note_for_search(self, record: Record, fields: dict[str, Any]) -> None:
        if isinstance(record, Target):
            if "own" in fields:
                self._unindexed.setdefault(record.slot_id, False)
        elif isinstance(record, Slot) and search_index.is_outdated(record, fields):
            self._unindexed.setdefault(record.id, False)

    def edit(self, record: Record, /, **fields: Any) -> None:
        if not search_index.INDEXED.isdisjoint(fields):
            self._note_for_search(record, fields)
        if writes := self._writes.get(record):
            writes[-1][1].update(fields)
        elif record not in self._new:
            state = _STATE.get(type(record))
            self._writes[record] = [(state and getattr(record, state), fields)]
        for name, value in fields.items():
            setattr(record, name, value)

    def move(self, record: Slot | Target, to: Status | State, why: str = "", /, **fields: Any) -> None:
        """Apply a move: an update guarded by the old state, and its entry in the log."""
        column = _STATE[type(record)]
        old, fields[column] = getattr(record, column), to
        if isinstance(record, Target):
            TARGET.check(old, to)
            self.journal.moved(record.workspace_id, record.slot_id, record.id, old, to, why)
            self._moved_slots.add(record.slot_id)
            if record.work.waits_for != _WAITS_FOR.get(to):
                self.edit(record.work, waits_for=_WAITS_FOR.get(to))
        else:
            SLOT.check(old, to)
            self.journal.moved(record.workspace_id, record.id, None, old, to, why)
            self._moved_slots.add(record.id)
        if not search_index.INDEXED.isdisjoint(fields):
            self._note_for_search(record, fields)
        # Each move is an update of its own, so that the database's triggers judge it.
        if record not in self._new:
            self._writes.setdefault(record, []).append((old, fields))
        for name, value in fields.items():
            setattr(record, name, value)

    def wake(self, channel_id: int, at: Instant) -> None:
        self._wakes[channel_id] = min(at, self._wakes.get(channel_id, at))
        self.wakes_workers = True

    def deferred(self, kind: type[_D]) -> _D:
        """The change's one piece of work of that kind."""
        if kind not in self._deferred:
            self._deferred[kind] = kind(self)
        work: _D = self._deferred[kind]
        return work

    def run_deferred(self) -> None:
        """In the order in which it was first asked for."""
        while self._deferred:
            self._deferred.pop(next(iter(self._deferred))).run()

    def flush(self, *, workspaces: bool = True) -> None:
        """Write the rows changed so far, so that queries see them.

        The rows of `workspaces` are written at the end in any case. Leaving them until then saves updates.
        """
        later = (
            {} if workspaces else {w: self._writes.pop(w) for w in self._locked.values() if w in self._writes}
        )
        new, updates = defaultdict(list), self._updates()
        for record in self._new:
            new[type(record)].append(record)
        for kind, columns in COLUMNS.items():
            bulk.insert(self.connection, kind.table, columns, [*map(attrgetter(*columns), new[kind])])
            for (_, columns), rows in sorted(updates[kind].items()):
                match = _KEY[kind] + ((_STATE[kind],) if kind in _STATE else ())
                if bulk.update(self.connection, kind.table, match, columns, rows) != len(rows):
                    raise Conflict(long_changes.CHANGED_MEANWHILE)
        bulk.insert(self.connection, live_posts, _LIVE_POST, self._live_posts)
        if self._replaced_posts:
            rows = [(*key, post.id, post.url, post.extra) for key, post in self._replaced_posts.items()]
            bulk.update(self.connection, live_posts, _LIVE_POST[:2], _LIVE_POST[2:], rows)
        for record in (*self._new, *self._writes):
            if type(record) is Work and record.waits_for and record.due_at is not None:
                self.wake(record.channel_id, record.due_at)
        for written in (self._new, self._writes, self._live_posts, self._replaced_posts):
            written.clear()
        self._writes |= later.items()
        if self._removed:
            self.connection.execute(delete(targets).where(among(targets.c.id, self._removed)))
            bulk.insert(self.connection, deleted_targets, ("id", "channel_id"), list(self._removed.items()))
            self._removed.clear()
        if self._wakes:
            earlier = []
            for id, workspace_id, stored in _WAKES(self.connection, ids=self._wakes):
                if stored is None or stored > self._wakes[id]:
                    earlier.append((id, at := self._wakes[id]))
                    self.due_earlier[workspace_id] = min(at, self.due_earlier.get(workspace_id, at))
            bulk.update(self.connection, channels, ("id",), ("wake_at",), earlier)
            self._wakes.clear()

    def finish(self) -> None:
        """Make the records as they will be stored, to show them. This writes nothing."""
        self.run_deferred()
        self.load(Slot, self._moved_slots)
        self._follow()

    def write(self) -> None:
        """The end of the change. After this, its queries may not see what it wrote."""
        self.run_deferred()
        self._follow()
        for workspace in self._locked.values():
            self.edit(workspace, revision=workspace.revision + 1)
        self.load_families(self._unindexed)
        unindexed = [
            (slot, {target.channel_id: target.own for target in self._families[id]})
            for id, slot in self.load(Slot, self._unindexed).items()
        ]
        long_changes.count_rows(self.connection, search_index.weight_of(unindexed))
        index_rows = search_index.Rows(unindexed)
        with long_changes.final_writes(self.connection):
            self.flush()
            search_index.remove(self.connection, [id for id, is_new in self._unindexed.items() if not is_new])
            index_rows.insert(self.connection)
            self.journal.write(self.connection)
        self._unindexed.clear()

    def _updates(self) -> _Updates:
        """The rows of each statement. A row's second update is in a later statement than its first."""
        updates: _Updates = {kind: defaultdict(list) for kind in COLUMNS}
        for record, writes in self._writes.items():
            key, statements = record.id if isinstance(record, Work) else (record.id,), updates[type(record)]
            for number, (state, fields) in enumerate(writes):
                match = (*key, state) if state else key
                statements[number, tuple(fields)].append((*match, *fields.values()))
        return updates

    def _follow(self) -> None:
        """Let each slot's status follow its targets."""
        for slot, states in self._states_in(self._moved_slots).items():
            new = status_of(slot.status, states) if states else slot.status
            if new == "withdrawn" != slot.status and any(map(_is_stopped_but_out, self.family(slot.id))):
                new = "cancelled"
            if new != slot.status:
                # A slot can count as published while a post is left to make by hand. Its state is the reason.
                by_hand = new == "published" and ("manual_action_required", False) in states
                self.move(slot, new, "manual_action_required" if by_hand else "")
        self._moved_slots.clear()


def _is_stopped_but_out(target: Target) -> bool:
    """A slot is not withdrawn while a part of a cancelled post is live, or may be."""
    return target.state == "cancelled" and bool(target.out or target.amendment)
