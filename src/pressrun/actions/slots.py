"""What a person can do with a slot."""

from collections.abc import Callable, Sequence
from typing import Annotated

from pydantic import Field

from pressrun.actions import labels, permissions
from pressrun.actions.caller import Caller
from pressrun.actions.views import SlotView, amendment_view, slot_view, slot_views
from pressrun.core.errors import UNDECIDED, BadInput, Conflict, IllegalMove, NotFound
from pressrun.core.inputs import MAX_BATCH, Input, SlotIn, Text, parse
from pressrun.core.machines import SLOT, TARGET, UNSTARTED, Status, is_over
from pressrun.publishing import amendments, idempotency, planner, saving, withdrawing
from pressrun.publishing.accounts import refuse_repeated_accounts
from pressrun.publishing.lifecycle import Lifecycle, has_expired, refuse_in_flight
from pressrun.publishing.names import slot_title
from pressrun.publishing.saving import Request, Saver
from pressrun.publishing.saving.copies import Copies
from pressrun.store import corrections, counts, long_changes
from pressrun.store.automation import topics
from pressrun.store.change import Change
from pressrun.store.erasing import erase
from pressrun.store.records import Channel, Slot, Target

MAX_TARGETS = 50_000  # in one batch


class RejectionIn(Input):
    note: Annotated[Text, Field(max_length=2000)] = ""


def create(caller: Caller, body: SlotIn, *, key: str | None = None, new: bool = False) -> SlotView:
    """A repeat of a recent slot is refused, unless it is meant as `new`.

    A request with an earlier one's idempotency `key` gets that one's slot.
    """
    change, [id] = _create(caller, [Request(body)], key, list, may_repeat=new)
    if not (slot := change.known(Slot).get(id)) or slot.deleted:
        raise NotFound(f"This request made slot {id}, which has been deleted since.", "DELETED")
    return slot_view(caller, change, slot)


def create_many(caller: Caller, bodies: Sequence[SlotIn], *, key: str | None = None) -> list[SlotView]:
    """All or nothing."""
    if len(bodies) > MAX_BATCH or sum(len(body.targets) for body in bodies) > MAX_TARGETS:
        raise BadInput(f"A batch holds at most {MAX_BATCH:,} slots and {MAX_TARGETS:,} targets.")
    requests = [Request(body, label=f"items.{position}") for position, body in enumerate(bodies)]
    change, ids = _create(caller, requests, key, _as_list, may_repeat=bool(key))
    return slot_views(caller, change, [id for id in ids if id in change.known(Slot)])


def _as_list(bodies: list[str]) -> list[str]:
    """The pieces of `repr(bodies)`, of which the stored keys hold a digest."""
    return ["[", *(f", {body!r}" if position else repr(body) for position, body in enumerate(bodies)), "]"]


def _create(
    caller: Caller,
    requests: list[Request],
    key: str | None,
    spell: Callable[[list[str]], list[str]],
    *,
    may_repeat: bool,
) -> tuple[Change, list[int]]:
    """`spell` gives the pieces of the text by which a request with the same key is known to be the same.

    Returns the slots' ids, and a change that has loaded them, so that the reply is made with no lock held.
    """
    workspace_id = caller.workspace_id
    bodies = [each.body.model_dump_json() for each in requests if each.body]
    whole, digests = idempotency.digest(*spell(bodies)), [idempotency.digest(body) for body in bodies]
    with caller.look() as change:
        is_done = idempotency.result_of(change, workspace_id, key, whole) is not None
    prepared = saving.prepare(caller.app, permissions.author(caller), [] if is_done else requests)

    def make() -> list[int]:
        recent, saver = idempotency.RecentSlots(change, workspace_id, digests), Saver(change, prepared)
        for position, request in enumerate([] if may_repeat else requests):
            with request.named_in_errors():
                recent.refuse_repeat(position)
        saver.expect(requests)
        ids = [saver.save(request).id for request in requests]
        recent.note(ids)
        return ids

    with caller.change() as change:
        ids = idempotency.once(change, workspace_id, key, whole, make)
        change.load_families(change.load(Slot, ids))
        change.load(Channel, [target.channel_id for target in change.known(Target).values()])
        counts.load(change, change.known(Target).values())
    return change, ids


def save(caller: Caller, request: Request, *, key: str | None = None) -> SlotView:
    """`key` is noted with the slot, so that the caller can tell later that this took effect."""
    prepared = saving.prepare(caller.app, permissions.author(caller), [request])
    with caller.change() as change:
        slot = Saver(change, prepared).save(request)
        idempotency.once(change, caller.workspace_id, key, "", lambda: [slot.id])
        change.finish()
        return slot_view(caller, change, slot)


def _act(caller: Caller, id: int, action: str, act: Callable[[Change, Slot], object]) -> SlotView:
    with caller.change() as change:
        slot = permissions.find_slot(caller, change, id, action)
        act(change, slot)
        change.edit(slot, version=slot.version + 1)
        change.finish()
        return slot_view(caller, change, slot)


def _expect(slot: Slot, status: Status, verb: str) -> None:
    if slot.status != status:
        raise IllegalMove(f"Only a slot that is {status} can be {verb}, and this one is {slot.status}.")


def _is_over(change: Change, slot: Slot) -> bool:
    return is_over(slot.status, {target.state for target in change.family(slot.id)})


def _refuse_over(change: Change, slot: Slot) -> None:
    if _is_over(change, slot):
        raise IllegalMove("Nothing of this slot is left to send, so it cannot change any more.")


def edit(caller: Caller, id: int, body: SlotIn, *, key: str | None = None) -> SlotView:
    """What `body` leaves out stays as it is. Labels alone can change in any status."""
    if body.labels is not None and body.model_fields_set <= {"labels", "version"}:
        return labels.put(caller, id, body.labels)
    return save(caller, Request(body, id), key=key)


def submit(caller: Caller, id: int) -> SlotView:
    return save(caller, Request(None, id))


def approve(
    caller: Caller, id: int, *, version: int | None = None, before: Callable[[Change], None] | None = None
) -> SlotView:
    """With `version`, only if the slot is still the one that the reviewer read.

    `before` runs in the same change as the approval, and can refuse it.
    """
    # A slot from an earlier release may still have addresses, whose files the reviewer has not seen.
    copies = Copies(caller.app, caller.workspace_id)
    with caller.look() as change:
        slot = permissions.find_slot(caller, change, id, "approve")
        require_approvable(change, slot, version)
        copies.put_into(change, slot)
    copies.fetch()

    def act(change: Change, slot: Slot) -> None:
        require_approvable(change, slot, version)
        is_as_read = not copies.put_into(change, slot)
        if (is_as_read or version is None) and not copies.missing:
            if before:
                before(change)
            Lifecycle(change).approve(slot)

    view = _act(caller, id, "approve", act)
    if view["status"] == "pending_review":
        raise Conflict(
            "Its media has only now been stored, and shows in full. Read it again.", "EDIT_CONFLICT"
        )
    return view


def require_approvable(change: Change, slot: Slot, version: int | None) -> None:
    _expect(slot, "pending_review", "approved")
    if has_expired(slot, change.now):
        raise Conflict("It has expired, so nothing would go out. Edit it to give it more time.", "EXPIRED")
    if version is not None and version != slot.version:
        raise Conflict("The slot was changed after you opened it. Read it again.", "EDIT_CONFLICT")
    refuse_repeated_accounts(change, change.family(slot.id))


def reject(caller: Caller, id: int, note: str = "") -> SlotView:
    note = parse(RejectionIn, {"note": note.replace("\r\n", "\n")}).note.strip()

    def act(change: Change, slot: Slot) -> None:
        _expect(slot, "pending_review", "rejected")
        change.move(slot, "draft", f"rejected. {note}".strip(), note=note or "Rejected.")

    return _act(caller, id, "reject", act)


def redraft(caller: Caller, id: int) -> SlotView:
    """Back to a draft, with everything in it that has not gone out."""

    def act(change: Change, slot: Slot) -> None:
        life = Lifecycle(change)
        family = change.family(slot.id)
        refuse_in_flight(family)
        withdrawing.refuse_withdrawn(change, slot)
        _refuse_over(change, slot)
        revived = {"failed", "manual_action_required", *UNSTARTED}
        if slot.status == "cancelled":
            revived.add("cancelled")
        change.move(slot, "draft", approved_at=None)
        for target in family:
            dropped = target.skipped or change.get(Channel, target.channel_id).removed
            if target.state in revived and not (dropped or withdrawing.is_final(target)):
                life.unschedule(target)
        planner.slot_changed(change, slot)

    return _act(caller, id, "redraft", act)


def _cancel_unsent(life: Lifecycle, slot: Slot, why: str) -> None:
    for target in life.change.family(slot.id):
        if TARGET.allows(target.state, "cancelled"):
            life.cancel(target, why)


def _refuse_sending(change: Change, slot: Slot) -> None:
    refuse_in_flight(target for target in change.family(slot.id) if target.state == "publishing")


def cancel(caller: Caller, id: int) -> SlotView:
    return _act(caller, id, "cancel", cancel_in)


def cancel_in(change: Change, slot: Slot) -> None:
    """A refusal comes before any change."""
    if slot.status == "cancelled":
        raise IllegalMove("It is cancelled already.")
    _refuse_over(change, slot)
    _refuse_sending(change, slot)
    SLOT.check(slot.status, "cancelled")
    _cancel_unsent(Lifecycle(change), slot, "its slot was cancelled")
    change.move(slot, "cancelled")


def retry(caller: Caller, id: int) -> SlotView:
    """Send again what failed, and nothing else. A post that may be live takes an answer of its own."""

    def act(change: Change, slot: Slot) -> None:
        failed = [target for target in change.family(slot.id) if target.state == "failed"]
        if not failed:
            raise IllegalMove("Nothing in this slot has failed.")
        if not (unsent := [target for target in failed if target.error_code not in UNDECIDED]):
            raise IllegalMove(
                "What failed in this slot may be live. Look at the account, then confirm or retry each post."
            )
        Lifecycle(change).retry(unsent, "a person retried its slot")

    return _act(caller, id, "retry", act)


def delete(caller: Caller, id: int) -> None:
    """Nothing is removed from a network, and the log stays. Tasks about its posts go with it."""
    with caller.change() as change:
        slot = permissions.find_slot(caller, change, id, "delete")
        refuse_deleting(change, slot)
        discard(change, [slot])


def refuse_deleting(change: Change, slot: Slot) -> None:
    _refuse_sending(change, slot)
    for target in change.family(slot.id):
        amendment = amendment_view(target, change.get(Channel, target.channel_id))
        if amendment and not amendment["by_hand"]:
            raise Conflict(
                "A post is being corrected or withdrawn. Delete it once that is done.", "IN_FLIGHT"
            )


def discard(change: Change, deleted: Sequence[Slot]) -> None:
    """The last step of its change, since it erases the slots of which nothing has gone out."""
    long_changes.count_rows(change.connection, 10 * len(deleted))  # each takes several statements
    for slot in deleted:
        for target in change.family(slot.id):
            amendments.end(change, target)
        if slot.status != "cancelled" and not _is_over(change, slot):
            _cancel_unsent(Lifecycle(change), slot, "its slot was deleted")
            change.move(slot, "cancelled")
        change.edit(slot, deleted=True)
        change.journal.edited(slot.workspace_id, slot.id, "Deleted")
    change.finish()
    for slot in deleted:
        family = change.family(slot.id)
        unsent = not any(target.out for target in family)
        with long_changes.final_writes(change.connection):
            corrections.forget(change.connection, slot.id)
        topics.forget_slot(change.connection, slot, reopen=unsent)
        # Its site's CI offers the file again after each deploy, and has to find that it was deleted.
        is_on_site = any(change.get(Channel, each.channel_id).adapter.is_site for each in family)
        if unsent and not is_on_site:
            erase(change, slot, slot_title(change, slot))
