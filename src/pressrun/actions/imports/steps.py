"""What an import does to one slot. Each step is taken twice: first as a preview, and then to be saved."""

from dataclasses import dataclass, field

from pressrun.actions.imports.matching import Entry
from pressrun.actions.views.exports import FROM_EXPORT
from pressrun.core.errors import BadInput, Conflict
from pressrun.core.inputs import ArticleIn, SlotIn, TargetIn
from pressrun.core.jsontypes import Json
from pressrun.core.wallclock import parse_time
from pressrun.publishing import after_restore
from pressrun.publishing.names import title_of
from pressrun.publishing.saving import Request, Saver
from pressrun.store.change import Change
from pressrun.store.imported import Imported
from pressrun.store.records import Channel, Slot, Target


@dataclass(slots=True)
class Step:
    entry: Entry
    body: SlotIn
    own_times: dict[str, str]  # by the channel's name in lower case
    channel_ids: list[int]  # those under which the row is recorded
    replaces: list[Imported] = field(default_factory=list)  # earlier versions of the row, all in one slot
    version: int = 0  # of that slot, as it was previewed
    may_be_redone: bool = False  # the row may have been imported in a time that a restore has lost

    def request(self, change: Change) -> Request:
        if self.replaces:
            return self._update(change)
        values = self.entry.row.values
        source = FROM_EXPORT + values["id"] if "id" in values else None
        own_times = {name: parse_time(at, None) for name, at in self.own_times.items()}
        return Request(self.body, source=source, own_times=own_times)

    def save(self, saver: Saver, change: Change) -> Slot:
        request = self.request(change)
        earlier = change.get(Slot, request.slot_id) if request.slot_id else None
        was = earlier and (earlier.text or title_of(earlier))
        slot = saver.save(request)
        if earlier and slot.version != self.version:
            # The words may have been edited in Pressrun, and so be in no file. The log keeps them.
            change.journal.edited(slot.workspace_id, slot.id, f"Updated by an import. It said: {was}")
        if self.may_be_redone:
            after_restore.doubt_if_redone(change, slot)
        return slot

    def records(self, slot: Slot) -> list[Imported]:
        row = self.entry.row
        assert row.mark is not None
        return [
            Imported(slot.id, row.mark, id, self.entry.time, row.details, row.is_draft)
            for id in self.channel_ids
        ]

    def _update(self, change: Change) -> Request:
        id = self.replaces[0].slot_id
        slot = change.load(Slot, [id]).get(id)
        if slot is None or slot.deleted or slot.version != self.version:
            raise Conflict(f"Slot {id}, which this row updates, has just been changed by someone else.")
        live = [target for target in change.family(id) if target.state != "cancelled"]
        if self.own_times != _own_times(change, live, self.own_times):
            raise BadInput(f"Per channel: an import does not move a post of slot {id}. Move it in Pressrun.")
        return Request(SlotIn(**self._changes(change, slot, live), labels=self.body.labels), id)

    def _changes(self, change: Change, slot: Slot, live: list[Target]) -> Json:
        """The slot keeps any channels that the row lacks."""
        body, to = self.body, self.entry.to
        named = {channel.id for channel in to.channels} if to.blog else set(self.channel_ids)
        others = [target for target in live if not target.parent and target.channel_id not in named]
        kept = [TargetIn(channel=change.get(Channel, t.channel_id).name, **t.own or {}) for t in others]
        skipped = {change.get(Channel, t.channel_id).name for t in change.family(slot.id) if t not in live}
        targets = [target for target in body.targets if target.channel not in skipped]
        was_draft = self.replaces[0].draft
        if not to.blog and any(target.state not in ("published", "withdrawn") for target in others):
            if body.article or body.draft != was_draft or body.review > slot.review or self.sets_time(slot):
                raise BadInput(
                    f"This row changes slot {slot.id}, which also goes to {kept[0].channel}. "
                    "Import it for all of that slot's channels, or edit the slot in Pressrun."
                )
            return {"targets": kept + [_as_own_words(target, body) for target in targets]}
        changes = {name: getattr(body, name) for name in ("text", "replies", "media", "expires_at", "review")}
        changes |= {"targets": kept + targets, "draft": body.draft}
        # An edit keeps the fields of an article that it leaves out, so all are given.
        changes["article"] = body.article and ArticleIn(**dict(body.article))
        if self.sets_time(slot):
            changes["scheduled_at"] = body.scheduled_at
        return changes

    def sets_time(self, slot: Slot) -> bool:
        """A slot stays where a person moved it, unless its row names another time or is no longer a draft."""
        row, earlier = self.entry.row, self.replaces[0]
        is_rewritten = earlier.mark not in (row.mark, row.mark_without_media)
        is_submitted = slot.status == "draft" and earlier.draft and not row.is_draft
        return is_submitted or (is_rewritten and earlier.time != self.entry.time)


def _as_own_words(target: TargetIn, body: SlotIn) -> TargetIn:
    """For a change on only some of a slot's channels."""
    shared = {
        name: getattr(body, name) for name in ("text", "replies", "media") if getattr(target, name) is None
    }
    return target.model_copy(update=shared)


def _own_times(change: Change, targets: list[Target], given: dict[str, str]) -> dict[str, str]:
    """Those of the `given` times that the targets have already."""
    wanted = {change.get(Channel, target.channel_id).name.casefold(): target.wanted_at for target in targets}
    return {name: at for name, at in given.items() if parse_time(at, None) == wanted.get(name)}
