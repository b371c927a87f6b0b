"""The reading half of a change. Each row becomes one object, so each part sees the others' edits."""

from collections.abc import Callable, Collection, Hashable, Iterable
from copy import copy
from operator import attrgetter, itemgetter
from typing import Any, TypeVar

from sqlalchemy import Connection, select

from pressrun.core.counts import Counted
from pressrun.core.errors import Unavailable
from pressrun.core.live_post import LivePost
from pressrun.store import bulk, long_changes
from pressrun.store.bulk import Packed, among
from pressrun.store.kept import Kept
from pressrun.store.records import COLUMNS, Article, Channel, Record, Slot, Target, Work, Workspace
from pressrun.store.rows import selecting
from pressrun.store.schema.publishing import (
    OF_TARGET,
    live_posts,
    slots,
    targets,
    work,
    workspaces,
)

_T = TypeVar("_T")
_R = TypeVar("_R", Workspace, Channel, Article, Slot, Target)

_BY_ID: dict[type[Record], Packed] = {
    kind: Packed(selecting(kind).where(among(kind.table.c.id)))
    for kind in (Workspace, Channel, Article, Slot)
}
_TARGETS = (
    selecting(Target).add_columns(*selecting(Work).selected_columns).join_from(targets, work, OF_TARGET)
)
_TARGETS_BY_ID = Packed(_TARGETS.where(among(targets.c.id)))
_TARGET_WIDTH = len(COLUMNS[Target])
_WORK = Packed(selecting(Work).where(among(work.c.target_id)))
_LIVE_POSTS = Packed(select(live_posts).where(among(live_posts.c.target_id)))
_WORKSPACES = selecting(Workspace).where(among(workspaces.c.id))
_LOCK = _WORKSPACES.order_by(workspaces.c.id).with_for_update(key_share=True)
_LOCK_IF_FREE = _WORKSPACES.with_for_update(key_share=True, skip_locked=True)
_OF_SLOTS = Packed(_TARGETS.where(among(targets.c.slot_id)))
_STATES = Packed(
    select(slots.c.id, slots.c.workspace_id, slots.c.status, targets.c.id, targets.c.state, targets.c.parent)
    .join_from(slots, targets)
    .where(among(slots.c.id))
)


class Reading:
    def __init__(self, connection: Connection, kept: Kept | None = None) -> None:
        self.connection = connection
        self._kept = kept
        self._locked: dict[int, Workspace] = {}
        self._known: dict[type[Record], dict[Any, Any]] = {kind: {} for kind in COLUMNS}
        self._families: dict[int, list[Target]] = {}
        self.counted: dict[int, Counted | None] = {}  # by target, as far as `store.counts` has read them
        self._answers: dict[Hashable, Any] = {}

    def once(self, key: Hashable, read: Callable[[], _T]) -> _T:
        """What `read` gave when this change first asked for that key."""
        if key not in self._answers:
            self._answers[key] = read()
        answer: _T = self._answers[key]
        return answer

    def revise(self, key: Hashable, answer: object) -> None:
        """For a change whose own edits have outdated what it read `once`."""
        self._answers[key] = answer

    def lock(self, workspace_ids: Iterable[int], *, wait: bool = True) -> set[int]:
        """The workspaces now locked. Without `wait`, those that another transaction holds are left out."""
        if wanted := set(workspace_ids) - self._locked.keys():
            if (held := long_changes.held(self.connection, wanted)) and wait:
                raise Unavailable("A large change is being saved. Try again in a moment.")
            rows = self.connection.execute(_LOCK if wait else _LOCK_IF_FREE, {"ids": wanted - held}).all()
            locked = {row[0]: Workspace(*row) for row in rows}
            self._locked |= locked
            self._known[Workspace] |= locked
            if self._kept:
                self._kept.check(locked.values())
        return set(self._locked)

    def keep(self) -> None:
        """After the commit."""
        if self._kept:
            self._kept.add(self._locked, self._known, self._families)

    def _missing(self, kind: type[Record], ids: Iterable[int]) -> set[int]:
        """The ids that have to be read, once the kept rows have been taken over."""
        known = self._known[kind]
        wanted = {id for id in ids if id not in known}
        if wanted and self._kept and (kept := self._kept.rows.get(kind)):
            found = {id: row for id in wanted if (row := kept.get(id)) and row.workspace_id in self._locked}
            known |= found
            return wanted - found.keys()
        return wanted

    def load(self, kind: type[_R], ids: Iterable[int]) -> dict[int, _R]:
        known, ids = self._known[kind], list(ids)
        if wanted := self._missing(kind, ids):
            long_changes.count_rows(self.connection, len(known) + len(wanted))
            if kind is Target:
                self._add_targets(_TARGETS_BY_ID(self.connection, ids=wanted))
            else:
                known.update((row[0], kind(*row)) for row in _BY_ID[kind](self.connection, ids=wanted))
        return {id: known[id] for id in ids if id in known}

    def _add_targets(self, rows: bulk.Rows) -> None:
        """Each comes with the work of publishing it, and with its live posts."""
        known, wanted, out = self._known[Target], self._missing(Target, [row[0] for row in rows]), set()
        long_changes.count_rows(self.connection, len(known) + len(wanted))
        for row in rows:
            if row[0] in wanted:
                target = known[row[0]] = Target(*row[:_TARGET_WIDTH])
                target.work = Work(*row[_TARGET_WIDTH:])
                if target.out:
                    out.add(target.id)
        if out:
            for id, _, *post in sorted(_LIVE_POSTS(self.connection, ids=out), key=itemgetter(1)):
                known[id].parts += (LivePost(*post),)

    def load_work(self, keys: Collection[tuple[int, str]]) -> dict[tuple[int, str], Work]:
        """By target and kind. The targets are loaded too."""
        known = self._known[Work]
        for id, target in self.load(Target, [id for id, _ in keys]).items():
            known[id, "publish"] = target.work
        if wanted := {key[0] for key in keys if key not in known}:
            for row in _WORK(self.connection, ids=wanted):
                known.setdefault((row[0], row[1]), Work(*row))
        return {key: known[key] for key in keys if key in known}

    def get(self, kind: type[_R], id: int) -> _R:
        record: _R = self._known[kind].get(id) or self.load(kind, [id])[id]
        return record

    def known(self, kind: type[_R]) -> dict[int, _R]:
        return self._known[kind]

    def load_families(self, slot_ids: Iterable[int]) -> None:
        if wanted := {id for id in slot_ids if id not in self._families}:
            self._families.update((id, []) for id in wanted)
            rows = _OF_SLOTS(self.connection, ids=wanted)
            self._add_targets(rows)
            for id in sorted(row[0] for row in rows):
                target = self._known[Target][id]
                self._families[target.slot_id].append(target)

    def family(self, slot_id: int) -> list[Target]:
        """The slot's targets, the parent first."""
        if slot_id not in self._families:
            self.load_families([slot_id])
        return sorted(self._families[slot_id], key=attrgetter("parent"), reverse=True)

    def copy_from(self, other: "Reading", slot_id: int) -> Slot:
        """Take copies of a slot and its targets, channels and workspace, in place of reading them again."""
        slot = self._known[Slot][slot_id] = copy(other.get(Slot, slot_id))
        self._known[Workspace][slot.workspace_id] = copy(other.get(Workspace, slot.workspace_id))
        self._families[slot_id] = [copy(target) for target in other.family(slot_id)]
        for target in self._families[slot_id]:
            self._known[Target][target.id], target.work = target, copy(target.work)
            self._known[Channel][target.channel_id] = copy(other.get(Channel, target.channel_id))
        return slot

    def _states_in(self, slot_ids: set[int]) -> dict[Slot, set[tuple[str, bool]]]:
        """The states of each slot's targets, with whether it is the parent's. Unwritten edits count."""
        self._missing(Slot, slot_ids)
        slots, kept = self._known[Slot], self._kept.families if self._kept else {}
        found, others = dict[Slot, set[tuple[str, bool]]](), set()
        for id in slot_ids:
            if id in slots and (family := self._families.get(id, kept.get(id))) is not None:
                found[slots[id]] = {(target.state, target.parent) for target in family}
            else:
                others.add(id)
        known, unread = self._known[Target], dict[int, Slot]()
        for id, workspace_id, status, target_id, state, parent in (
            _STATES(self.connection, ids=others) if others else ()
        ):
            # A move needs no more of the slot than this.
            slot = (
                slots.get(id)
                or unread.get(id)
                or unread.setdefault(id, Slot(id, workspace_id, "", 0, status))
            )
            found.setdefault(slot, set()).add(
                (known[target_id].state if target_id in known else state, parent)
            )
        return found
