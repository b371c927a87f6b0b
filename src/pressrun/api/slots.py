"""Slots, and previews of them."""

from typing import Annotated

from fastapi import Request
from pydantic import Field

from pressrun.actions import bulk, counts, duplicates, paging, slots
from pressrun.actions.paging import Page
from pressrun.actions.views import SlotView, find, previews
from pressrun.actions.views.previews import SlotPreview, TextPreview
from pressrun.api import routing
from pressrun.api.filters import SlotFilters
from pressrun.api.routing import Acting, Cursor, Id, IdempotencyKey, Limit
from pressrun.core import inputs
from pressrun.core.inputs import MAX_BATCH, Input, Name, SlotIn, Text

router = routing.router("Slots")


class BatchIn(Input):
    items: Annotated[list[SlotIn], Field(max_length=MAX_BATCH, fail_fast=True)]


class ApprovalIn(Input):
    version: inputs.Id | None = Field(None, description="Refuse if the slot has changed since.")


class PreviewIn(Input):
    channel: Name
    text: Text


@router.get("/slots")
def search(
    caller: Acting, filters: SlotFilters, cursor: Cursor = None, limit: Limit = paging.USUAL
) -> Page[SlotView]:
    """Newest first. With any filter besides `status`, in order of time, the latest first."""
    return find.slots(caller, cursor=cursor, limit=limit, **filters)


@router.post("/slots", status_code=201)
def create(caller: Acting, body: SlotIn, key: IdempotencyKey = None) -> SlotView:
    return slots.create(caller, body, key=key, new=bool(key))


@router.post("/slots/batch", status_code=201)
def create_many(caller: Acting, body: BatchIn, key: IdempotencyKey = None) -> Page[SlotView]:
    """All or nothing."""
    return paging.whole(slots.create_many(caller, body.items, key=key))


@router.post("/slots/bulk")
def act_on_many(caller: Acting, body: bulk.BulkIn) -> bulk.Bulk:
    """Approve, shift, label, cancel or delete many. Without `confirm`, only shows what would change."""
    return bulk.act(caller, body)


@router.post("/slots/preview")
def preview_new(caller: Acting, body: SlotIn) -> SlotPreview:
    """What creating this slot would post, where and when. Nothing is saved."""
    return previews.slot(caller, body)


@router.get("/slots/{id}")
def get(caller: Acting, id: Id) -> SlotView:
    return find.slot(caller, id)


@router.patch("/slots/{id}")
def edit(caller: Acting, id: Id, body: SlotIn) -> SlotView:
    """What is left out stays as it is."""
    return slots.edit(caller, id, body)


@router.delete("/slots/{id}", status_code=204)
def delete(caller: Acting, id: Id) -> None:
    """Live posts stay on their networks, so withdraw the slot first to take them down. The log stays."""
    slots.delete(caller, id)


@router.get("/slots/{id}/preview")
def preview_stored(caller: Acting, id: Id) -> SlotPreview:
    """The texts that approval would freeze, and their times."""
    return previews.stored(caller, id)


@router.post("/slots/{id}/duplicate", status_code=201)
def duplicate(
    request: Request,
    caller: Acting,
    id: Id,
    body: duplicates.DuplicateIn | None = None,
    key: IdempotencyKey = None,
) -> SlotView:
    """A new draft with its words, media, options and labels, here or in another workspace."""
    body = body or inputs.parse(duplicates.DuplicateIn, {})
    into = routing.authenticate(request, body.workspace)
    return duplicates.duplicate(
        caller, id, into, body.channels, key=key, new=bool(key), without_options=body.without_options
    )


@router.post("/slots/{id}/submit")
def submit(caller: Acting, id: Id) -> SlotView:
    return slots.submit(caller, id)


@router.post("/slots/{id}/approve")
def approve(caller: Acting, id: Id, body: ApprovalIn | None = None) -> SlotView:
    return slots.approve(caller, id, version=body.version if body else None)


@router.post("/slots/{id}/reject")
def reject(caller: Acting, id: Id, body: slots.RejectionIn | None = None) -> SlotView:
    return slots.reject(caller, id, body.note if body else "")


@router.post("/slots/{id}/cancel")
def cancel(caller: Acting, id: Id) -> SlotView:
    return slots.cancel(caller, id)


@router.post("/slots/{id}/redraft")
def redraft(caller: Acting, id: Id) -> SlotView:
    return slots.redraft(caller, id)


@router.post("/slots/{id}/retry")
def retry(caller: Acting, id: Id) -> SlotView:
    """Send again what failed, except the targets that may be live."""
    return slots.retry(caller, id)


@router.post("/slots/{id}/counts")
def read_counts(caller: Acting, id: Id) -> counts.CountedSlotView:
    """Ask the networks for the counts of its live posts now. `unread` says where that failed, and why."""
    return counts.read(caller, id)


@router.post("/preview")
def preview_text(caller: Acting, body: PreviewIn) -> TextPreview:
    """A text's length by the network's own count, and why it would be refused."""
    return previews.text(caller, body.channel, body.text)
