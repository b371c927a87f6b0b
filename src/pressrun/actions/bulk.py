"""One action on many slots, which is shown first.

The preview and the real thing take the same steps, the first in a change that is never written. A slot that
cannot take the action is left out with its reason, and the others change together or not at all.
"""

from collections.abc import Iterator
from typing import Annotated, Literal, NotRequired, Self, TypeAlias

from pydantic import Field, model_validator
from typing_extensions import TypedDict

from pressrun.actions import labels, permissions, slots
from pressrun.actions.caller import Caller
from pressrun.actions.views import iso
from pressrun.core.errors import BadInput, Conflict, IllegalMove, Problem, TooLarge
from pressrun.core.inputs import MAX_BATCH, Id, Input, Labels, Word
from pressrun.core.plurals import listed
from pressrun.core.reasons import Delay, delays_of
from pressrun.core.steps import Step
from pressrun.core.time import Instant
from pressrun.publishing import shifting, withdrawing
from pressrun.publishing.lifecycle import Lifecycle
from pressrun.publishing.names import slot_title
from pressrun.publishing.pauses import is_paused
from pressrun.publishing.saving.content import present_posts
from pressrun.publishing.saving.copies import Copies
from pressrun.store import slots as stored
from pressrun.store.change import Change
from pressrun.store.records import Channel, Slot

Action: TypeAlias = Literal["approve", "shift", "label", "cancel", "delete"]

MOST_TARGETS = 20_000  # of all the slots together
_RULES = {Delay.CAP, Delay.GAP, Delay.QUIET}


class Seen(TypedDict):
    id: Id
    version: Id
    out: NotRequired[
        Annotated[int, Field(ge=0)]
    ]  # how many of its posts had gone out, which no version covers


class BulkIn(Input):
    ids: Annotated[list[Id], Field(min_length=1, max_length=MAX_BATCH, fail_fast=True)]
    action: Action
    by: Word | None = Field(
        None, description="To shift: such as 90m, -2h, 3d or 1w. Days and weeks keep the time of day."
    )
    add_labels: Labels = Field([], description="To label.")
    remove_labels: Labels = Field([], description="To label.")
    confirm: bool = Field(False, description="Without it, nothing changes.")
    versions: Annotated[list[Seen], Field(max_length=MAX_BATCH, fail_fast=True)] | None = Field(
        None,
        description="The preview's `versions`. A slot that is not among them, or has changed since, is left "
        "out. Confirming a shift needs them, so that a repeated request does not shift twice.",
    )

    @model_validator(mode="after")
    def _fits_the_action(self) -> Self:
        if bool(self.by) != (self.action == "shift"):
            raise ValueError("by: only a shift takes it" if self.by else "by: say how far to shift, as in 2d")
        has_labels = bool(self.add_labels or self.remove_labels)
        if has_labels != (self.action == "label"):
            raise ValueError(
                "Only the action label takes labels" if has_labels else "Name a label to add or to remove"
            )
        if self.by and self.confirm and self.versions is None:
            raise ValueError("versions: send the preview's, so that a repeated request does not shift twice")
        return self


class Changed(TypedDict):
    id: int
    title: str
    was_at: str | None  # when its first waiting post was expected to go
    at: str | None  # and when it is now
    labels: list[str]
    notes: list[str]  # what to know before confirming
    went_out: bool  # a part of it has gone out since the preview, and stays


class LeftOut(TypedDict):
    id: int
    title: str | None  # None if there is no such slot
    code: str
    message: str


class Bulk(TypedDict):
    count: int  # how many changed, or would
    items: list[Changed]
    left_out: list[LeftOut]
    versions: list[Seen]  # of the items as they were found


def act(caller: Caller, body: BulkIn) -> Bulk:
    """Without `confirm`, only shows what would change."""
    caller.require("review" if body.action == "approve" else "write")
    ids, step = list(dict.fromkeys(body.ids)), Step.parse(body.by) if body.by else None
    # No version covers labels.
    is_versioned = body.versions is not None and body.action != "label"
    seen = {each["id"]: each for each in body.versions or ()} if is_versioned else None
    with caller.look() as change:
        if stored.count_targets(change.connection, ids, MOST_TARGETS + 1) > MOST_TARGETS:
            raise TooLarge(f"At most {MOST_TARGETS:,} posts can change at once, counting each channel's.")
    with caller.change() if body.confirm else caller.look() as change:
        own = [id for id, slot in change.load(Slot, ids).items() if slot.workspace_id == caller.workspace_id]
        change.load_families(own)
        change.load(Channel, {target.channel_id for id in own for target in change.family(id)})
        before: dict[Slot, tuple[Instant | None, bool]] = {}  # `was_at` and `went_out` of those that change
        versions, left_out = list[Seen](), list[LeftOut]()
        for id in ids:
            slot = None
            try:
                slot = caller.find(change, Slot, id)
                found: Seen = {"id": id, "version": slot.version, "out": _out(change, slot, body.action)}
                went_out = seen is not None and _check_seen(found, seen.get(id), body.action)
                was_at = _first_time(change, slot)
                _apply(caller, change, slot, body, step)
                before[slot] = was_at, went_out
                versions.append(found)
            except Problem as problem:
                title = slot_title(change, slot) if slot else None
                left_out.append({"id": id, "title": title, "code": problem.code, "message": problem.message})
        change.finish()
        items = [_changed(change, slot, body.action, *was) for slot, was in before.items()]
        if body.action == "delete" and body.confirm:
            slots.discard(change, list(before))
    return {"count": len(items), "items": items, "left_out": left_out, "versions": versions}


def _out(change: Change, slot: Slot, action: Action) -> int:
    """A post that was handed to a person can no longer be shifted, but it can still be cancelled."""
    family = change.family(slot.id)
    return sum(each.out for each in family if action == "shift" or each.state != "manual_action_required")


def _check_seen(found: Seen, seen: Seen | None, action: Action) -> bool:
    """Returns whether a part has gone out since. The rest is still cancelled or shifted, as meant."""
    if not seen:
        raise Conflict("The preview did not show it as changing.", "NOT_SHOWN")
    if seen["version"] != found["version"]:
        raise Conflict("It has changed since you saw it, or this was done already.", "EDIT_CONFLICT")
    went_out = found["out"] > seen.get("out", found["out"])
    if went_out and action == "delete":
        raise Conflict(
            "It has gone out since you saw it, and could not be withdrawn once deleted.", "EDIT_CONFLICT"
        )
    return went_out


def _apply(caller: Caller, change: Change, slot: Slot, body: BulkIn, step: Step | None) -> None:
    """Each refusal comes before the slot's first change, since the others go on."""
    if body.action == "label":
        return labels.adjust(caller, change, slot, add=body.add_labels, remove=body.remove_labels)
    permissions.require_for_slot(caller, "edit" if step else body.action, slot, change.family(slot.id))
    if step:
        shifting.shift(change, slot, step)
    elif body.action == "approve":
        _approve(caller, change, slot)
    elif body.action == "cancel":
        slots.cancel_in(change, slot)
    else:
        slots.refuse_deleting(change, slot)
    return change.edit(slot, version=slot.version + 1)


def _approve(caller: Caller, change: Change, slot: Slot) -> None:
    if slot.status != "pending_review":
        raise IllegalMove("It does not wait for review.")
    slots.require_approvable(change, slot, None)
    copies, family = Copies(caller.app, caller.workspace_id), change.family(slot.id)
    copies.in_slot(slot, family, {}, present_posts(family))
    if copies.missing:
        raise BadInput("Its media has not been stored for review yet. Approve it on its own.")
    Lifecycle(change).approve(slot)


def _first_time(change: Change, slot: Slot) -> Instant | None:
    return min((target.post_at for target in shifting.waiting(change, slot) if target.post_at), default=None)


def _changed(change: Change, slot: Slot, action: Action, was_at: Instant | None, went_out: bool) -> Changed:
    return {
        "id": slot.id,
        "title": slot_title(change, slot),
        "was_at": iso(was_at),
        "at": None if action == "delete" else iso(_first_time(change, slot)),
        "labels": slot.labels or [],
        "notes": [] if action == "label" else list(_notes(change, slot, action)),
        "went_out": went_out,
    }


def _notes(change: Change, slot: Slot, action: Action) -> Iterator[str]:
    family = change.family(slot.id)
    if action in ("cancel", "delete"):
        if any(withdrawing.may_be_live(target, change.now) for target in family):
            yield "What is live stays" + (", and can no longer be withdrawn." if action == "delete" else ".")
        return
    if action == "shift" and any(target.out or target.state == "failed" for target in family):
        yield "Only the part that still waits is shifted."
    waiting = {target: change.get(Channel, target.channel_id) for target in shifting.waiting(change, slot)}
    paused = [target for target, channel in waiting.items() if is_paused(change, channel)]
    flagged = [target for target, channel in waiting.items() if channel.flagged]
    going = [target for target in waiting.keys() - {*paused, *flagged} if target.state == "scheduled"]
    late = [
        t for t in waiting if slot.expires_at and max(t.post_at or 0, t.planned_at or 0) > slot.expires_at
    ]
    moved = [target for target in waiting if delays_of(target.reason) & _RULES]
    if any((target.post_at or 0) <= change.now for target in going):
        yield "It starts going out at once."
    for found, words in (
        (moved, "A cap, a gap or quiet hours make it later"),
        (late, "It expires before it would go out"),
        (paused, "A pause holds it"),
        (flagged, "A lost connection holds it"),
    ):
        if found:
            yield f"{words} on {listed([waiting[target].name for target in found])}."
