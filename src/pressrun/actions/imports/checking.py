"""Deciding what each row would do and trying it out, with no lock held."""

from collections.abc import Callable, Sequence
from contextlib import suppress

from typing_extensions import TypedDict

from pressrun.actions.caller import Caller
from pressrun.actions.imports.addressing import Addressing
from pressrun.actions.imports.matching import Entry, IfUnsure, Matching
from pressrun.actions.imports.steps import Step
from pressrun.actions.views import SlotView, slot_view
from pressrun.actions.views.exports import slot_id
from pressrun.core.errors import BadInput, Code, Conflict, Forbidden, TooLarge
from pressrun.core.time import MINUTE, Instant, to_iso
from pressrun.core.wallclock import parse_time
from pressrun.publishing.directory import Directory
from pressrun.publishing.names import title_of
from pressrun.publishing.saving import Prepared, Saver
from pressrun.publishing.saving.content import future_time
from pressrun.sources.spreadsheet import Spreadsheet
from pressrun.sources.spreadsheet.rows import Row, slot_in
from pressrun.store import imported, uploads
from pressrun.store.batches import KeepAlive
from pressrun.store.change import Change
from pressrun.store.imported import Imported
from pressrun.store.records import Channel, Slot

MAX_TARGETS = 50_000  # new or updated in one import
MAX_NAMED = 500_000  # rows times their channels, with those imported before
PREVIEWED = 20

_TOLD_EVERY = 500  # rows


class RowPreview(TypedDict):
    sheet: str
    row: int
    slot: SlotView  # as it would be; a new one has ids below 0
    replaces: str | None  # the present title of the slot, if the row updates one


class Check:
    def __init__(self, caller: Caller, change: Change, sheet: Spreadsheet, prepared: Prepared) -> None:
        self.steps: list[list[Step]] = []  # for each row that adds or updates something
        self.updated = 0  # how many of those rows update a slot
        self.skipped = 0
        self._new: list[RowPreview] = []
        self._updates: list[RowPreview] = []
        self._targets = 0
        self._caller = caller
        self._sheet, self._notes = sheet, sheet.notes
        self._change, self._saver = change, Saver(change, prepared)
        self._keep_alive = KeepAlive(self._change.connection)
        self._workspace = caller.workspace(self._change)

    @property
    def preview(self) -> list[RowPreview]:
        """The first rows. Those that update a slot come first, since they overwrite something."""
        return (self._updates + self._new)[:PREVIEWED]

    def run(
        self, chosen: Sequence[str], if_unsure: IfUnsure | None, tell: Callable[[int, int], object]
    ) -> None:
        """`tell` hears how many rows are done, and how many there are."""
        entries = self._entries(chosen)
        matching = Matching(self._change, self._workspace.id, entries, self._notes, if_unsure)
        for done, entry in enumerate(entries):
            self._keep_alive()
            if done % _TOLD_EVERY == 0:
                tell(done, len(entries))
            with entry.row.checking():
                self._take(entry, matching)
            if self._targets > MAX_TARGETS:
                raise TooLarge(f"One import makes at most {MAX_TARGETS:,} posts. Split the file.")
        tell(len(entries), len(entries))

    def _entries(self, chosen: Sequence[str]) -> list[Entry]:
        change, entries, named = self._change, [], 0
        defaults = [
            c for c in change.load(Channel, self._workspace.default_channels or ()).values() if not c.removed
        ]
        addressing = Addressing(Directory(change, self._workspace.id), chosen, defaults, self._sheet)
        exported_here: dict[str, Row | None] = dict.fromkeys(self._own_slots())
        for row in self._sheet.rows:
            self._keep_alive()
            with row.checking():
                if (id := row.values.get("id", "")) not in exported_here:
                    entries.append(Entry(row, addressing.of(row), self._time_of(row)))
                    named += len(entries[-1].to.channels)
                elif first := exported_here[id]:
                    raise BadInput(
                        f"Slot ID: row {first.number} has the same. Empty it to make this a new slot."
                    )
                else:
                    exported_here[id] = row
                    self.skipped += 1
                    self._notes.add("Left as they are here, since their slots exist", row)
            if named > MAX_NAMED:
                raise TooLarge(f"The file's rows come to more than {MAX_NAMED:,} posts. Split the file.")
        return entries

    def _own_slots(self) -> set[str]:
        """The Slot IDs of those of this workspace's slots that the file may name."""
        rows = self._sheet.rows
        ids = [int(row.values["id"][1:].partition("-")[0]) for row in rows if row.mark and "id" in row.values]
        found = imported.creation_times(self._change.connection, self._workspace.id, ids)
        return {slot_id(id, created_at) for id, created_at in found.items()}

    def _time_of(self, row: Row) -> Instant | None:
        if (at := row.times.get("time", "queue")) not in ("now", "queue"):
            with suppress(BadInput):  # said when the row's time is checked
                return parse_time(at, self._workspace.zone)
        return None

    def _take(self, entry: Entry, matching: Matching) -> None:
        row, match = entry.row, matching.match(entry)
        steps = [self._step(entry, [each.channel_id for each in old], old) for old in match.replaces.values()]
        if match.new_on:
            steps.append(self._step(entry, match.new_on, []))
        if not steps:
            self.skipped += 1
            return
        for step in steps:
            self._try(step)
        if not row.problems:
            self.steps.append(steps)
            self.updated += bool(match.replaces)
            if row.draft_because:
                self._notes.add(f"Kept as drafts, because {row.draft_because}", row)

    def _step(self, entry: Entry, channel_ids: list[int], replaces: list[Imported]) -> Step:
        blog, channels = entry.to
        platforms = {channel.name: channel.platform for channel in filter(None, [*channels, blog])}
        body, own_times = slot_in(entry.row, blog.name if blog else None, platforms, self._upload)
        if channel_ids != entry.channel_ids:
            left_out = {channel.name for channel in channels if channel.id not in channel_ids}
            body.targets = [target for target in body.targets if target.channel not in left_out]
            channels = [channel for channel in channels if channel.id in channel_ids]
        self._targets += len(channels) + bool(blog)
        step = Step(entry, body, own_times, channel_ids, replaces)
        if not replaces or step.sets_time(self._change.get(Slot, replaces[0].slot_id)):
            self._set_time(step, [blog] if blog else channels)
        else:
            step.own_times = {
                name: to_iso(parse_time(at, self._workspace.zone)) for name, at in own_times.items()
            }
        return step

    def _upload(self, digest: str) -> int:
        if found := uploads.by_digest(self._change.connection, self._workspace.id, digest):
            return found[0].id
        raise BadInput("It has an image or a video that this workspace lacks. Upload the same file first.")

    def _set_time(self, step: Step, queued_on: list[Channel]) -> None:
        row, body, at = step.entry.row, step.body, step.entry.time
        exported, past = "id" in row.values, at is not None and at < self._change.now - MINUTE
        over = (row.is_draft and (past or row.status != "draft")) or (
            exported and (past or "time" not in row.times)
        )
        unread = "time" not in row.times and row.values.keys() & {"time", "date"}
        if body.scheduled_at and not (over or unread):
            with row.checking():
                body.scheduled_at = self._checked_time(row, body.scheduled_at, queued_on)
            with row.checking("own"):
                step.own_times = {name: self._exact(at) for name, at in step.own_times.items()}
        # What is over was sent from elsewhere, or never will be.
        # A row with a bad time goes on only to be checked.
        if over or row.problems:
            body.scheduled_at, body.expires_at, body.draft, step.own_times = None, None, True, {}
            if not row.problems and (row.status != "draft" or "time" in row.times):
                self._notes.add("Kept as drafts without a time, since theirs is over", row)

    def _exact(self, at: str) -> str:
        return to_iso(future_time(at, self._workspace.zone, self._change.now))

    def _checked_time(self, row: Row, at: str, queued_on: list[Channel]) -> str:
        if at != "queue":
            return at if at == "now" else self._exact(at)
        if lacking := [channel.name for channel in queued_on if not channel.rules.posting_times]:
            raise BadInput(
                f"A blank time takes the next posting time, and there are none for {', '.join(lacking)}. "
                "Set posting times there, or give the row a time.",
                "NO_POSTING_TIMES",
            )
        self._notes.add("Queued for the next free posting times", row)
        return at

    def _try(self, step: Step) -> None:
        row, replaces = step.entry.row, None
        if step.replaces:
            earlier = self._change.get(Slot, step.replaces[0].slot_id)
            step.version, replaces = earlier.version, title_of(earlier)
        try:
            checked = self._saver.preview(step.request(self._change))
        except (Conflict, Forbidden) as problem:
            raise BadInput(problem.message, problem.code) from None
        if not step.body.draft or row.problems:
            for name, why in checked.problems().items():
                row.problems.append(BadInput(f"{name}: {why}", Code.PREFLIGHT_FAILED.value))
        if row.problems:
            return
        if step.replaces:
            self._notes.add("Updating unsent posts that were imported before", row)
        if checked.slot.status == "pending_review":
            self._notes.add("Held for review", row)
        if len(previews := self._updates if step.replaces else self._new) < PREVIEWED:
            view = slot_view(self._caller, self._change, checked.slot)
            previews.append({"sheet": row.sheet, "row": row.number, "slot": view, "replaces": replaces})
