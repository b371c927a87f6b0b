"""Telling a file's new rows from those imported before, and from changed versions of those.

A row is known on each channel by its mark. One with an unknown mark is the changed version of an earlier row
if that had the same time and channel, and is no longer in the file.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

from pressrun.actions.imports.addressing import Addressed
from pressrun.core.doubt import is_of_another_copy
from pressrun.core.errors import BadInput
from pressrun.core.machines import UNSTARTED
from pressrun.core.time import Instant
from pressrun.sources.spreadsheet_rows import Notes, Row
from pressrun.store import imported
from pressrun.store.change import Change
from pressrun.store.imported import WHOLE, Imported
from pressrun.store.records import Slot, Target

_Key: TypeAlias = tuple[int | None, int]  # a mark or a time, and a channel's id


@dataclass(eq=False, slots=True)
class Entry:
    """A row, with what the workspace makes of it."""

    row: Row
    to: Addressed
    time: Instant | None  # the one that it names

    @property
    def channel_ids(self) -> list[int]:
        """Those under which the row is recorded. An article is one thing, wherever it is shared."""
        if "id" in self.row.values:
            return [WHOLE]
        return [self.to.blog.id] if self.to.blog else [channel.id for channel in self.to.channels] or [WHOLE]


@dataclass(slots=True)
class Match:
    new_on: list[int]  # channel ids
    replaces: dict[int, list[Imported]]  # by slot id


class Matching:
    def __init__(self, change: Change, workspace_id: int, entries: Sequence[Entry], notes: Notes) -> None:
        self._change, self._notes = change, notes
        self._first: dict[_Key, Entry] = {}  # by mark
        with_media: dict[_Key, _Key] = {}  # by the mark that a row would have without them
        for entry in entries:
            for id in entry.channel_ids:
                self._first.setdefault((entry.row.mark, id), entry)
                with_media.setdefault((entry.row.mark_without_media, id), (entry.row.mark, id))
        times = {entry.time for entry in entries} - {None}
        self._known: dict[_Key, Imported] = {}  # by mark
        absent = []
        for each in imported.every(change.connection, workspace_id):
            if (each.mark, each.channel_id) in self._first:
                self._known[each.mark, each.channel_id] = each
            elif each.details is None and (key := with_media.get((each.mark, each.channel_id))):
                self._known.setdefault(key, each)
            elif each.time in times and each.channel_id != WHOLE:
                absent.append(each)
        self._unknown = Counter(  # by time
            (entry.time, key[1]) for key, entry in self._first.items() if key not in self._known
        )
        absent = [each for each in absent if (each.time, each.channel_id) in self._unknown]
        changed = [each for key, each in self._known.items() if _differs(self._first[key].row, each)]
        change.load_families(change.load(Slot, {each.slot_id for each in absent + changed}))
        self._absent: dict[_Key, list[Imported]] = {}  # by time, the oldest last
        for each in sorted(absent, reverse=True):
            # The time of a cancelled slot is free for another post.
            if change.get(Slot, each.slot_id).status != "cancelled" or self._target(each):
                self._absent.setdefault((each.time, each.channel_id), []).append(each)

    def match(self, entry: Entry) -> Match:
        row, match = entry.row, Match([], {})
        if row.mark is None:  # it has an error, and goes on only to be checked
            return Match(entry.channel_ids, {})
        for id in entry.channel_ids:
            known = self._known.get((row.mark, id))
            if (first := self._first[row.mark, id]) is not entry:
                if "id" in row.values:
                    raise BadInput(
                        f"Slot ID: row {first.row.number} has the same. Empty it to make this a new slot."
                    )
                if not known:
                    self._notes.add("Left out, for repeating an earlier row", row)
            elif known and not _differs(row, known):
                if "id" in row.values:
                    self._notes.add("Left as they are here, since their slots exist", row)
            elif not (earlier := known or self._absent_at(entry.time, id)):
                match.new_on.append(id)
            elif not (target := self._target(earlier)):
                self._notes.add("Changed, but left out where the post was cancelled or skipped", row)
            elif _is_unsent(target):
                match.replaces.setdefault(earlier.slot_id, []).append(earlier)
            elif not (known and row.is_draft):
                self._notes.add("Changed, but left out where the post has gone out or was tried", row)
        return match

    def _absent_at(self, time: Instant | None, channel_id: int) -> Imported | None:
        absent = self._absent.get((time, channel_id), [])
        if len(absent) > self._unknown[time, channel_id]:
            raise BadInput(
                "Several posts were imported for this time and channel, and it is not clear which one "
                "this row replaces. Keep the others in the file, or give the row another time."
            )
        return absent.pop() if absent else None

    def _target(self, earlier: Imported) -> Target | None:
        """The post that an earlier row made, unless a person has cancelled it."""
        family = self._change.family(earlier.slot_id)
        found = (target for target in family if target.channel_id == earlier.channel_id)
        return next((target for target in found if target.out or target.state != "cancelled"), None)


def _differs(row: Row, earlier: Imported) -> bool:
    """Whether a row that is known has changed."""
    if earlier.channel_id == WHOLE:
        return False
    return (row.mark, row.is_draft) != (earlier.mark, earlier.draft) or earlier.details not in (
        None,
        row.details,
    )


def _is_unsent(target: Target) -> bool:
    waiting = target.state in UNSTARTED or target.state == "manual_action_required"
    tried = target.parts or (target.doubt and (target.out or not is_of_another_copy(target.doubt)))
    return waiting and not tried
