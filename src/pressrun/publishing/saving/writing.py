"""The last step of saving: changing the rows to what is wanted, and sending the slot on its way."""

import secrets
from collections.abc import Iterator, Mapping
from typing import TypeAlias

from pressrun.core.errors import BadInput
from pressrun.core.jsontypes import Json
from pressrun.core.time import MINUTE
from pressrun.core.wallclock import show
from pressrun.publishing import doubts, labels, planner
from pressrun.publishing.corrections import pending
from pressrun.publishing.lifecycle import Lifecycle
from pressrun.publishing.saving.wanted import FAILED, Wanted
from pressrun.store.change import Change
from pressrun.store.records import Channel, Slot, Target, Workspace

NewIds: TypeAlias = Mapping[type[Slot | Target], Iterator[int]]


def write(change: Change, wanted: Wanted, ids: NewIds) -> None:
    slot, life = wanted.stored, Lifecycle(change)
    if slot.id and wanted.labels is not None:
        labels.put(change, slot, wanted.labels)
    if wanted.is_unchanged:
        return
    if not slot.id:
        slot.id, slot.created_at, slot.labels = next(ids[Slot]), change.now, wanted.labels or None
        change.add(slot)
    if wanted.is_edit:
        change.journal.edited(slot.workspace_id, slot.id, "Edited")
        doubts.before_edit(change, slot, change.family(slot.id))
    is_on_blog = slot.live_at and wanted.blog and not wanted.blog.adapter.is_site
    if is_on_blog and "article_content" in wanted.changes:
        pending.remember_article(change, change.family(slot.id)[0])
    article = slot.article_content if "article_content" in wanted.changes else None
    change.edit(slot, **wanted.changes, version=slot.version + 1)
    for stored in wanted.removed:
        life.unschedule(stored, "edited")
        change.remove(stored)
    for target in wanted.targets:
        if target.id:
            _update(life, change.get(Target, target.id), target, target in wanted.altered, article)
        else:
            target.id, target.slot_id = next(ids[Target]), slot.id
            target.key = f"{change.now:012x}{secrets.token_hex(10)}"
            change.add(target)
    _set_times(change, wanted)
    _send_on(life, wanted)


def _update(
    life: Lifecycle, stored: Target, target: Target, is_altered: bool, old_article: Json | None
) -> None:
    change = life.change
    if target.state == "cancelled":
        if stored.state != "cancelled":
            life.cancel(stored, "edited out")
            change.edit(stored, skipped=True)
    elif stored.state == "cancelled":
        life.unschedule(stored, "named again")
        change.edit(stored, skipped=False)
        planner.set_time(change, stored, None)
    elif target.state == "pending":
        life.unschedule(stored, "edited")
    fields = {name: getattr(target, name) for name in ("own", "template", "defaults", "text", "replies")}
    if fields := {name: value for name, value in fields.items() if value != getattr(stored, name)}:
        change.edit(stored, **fields)
    if is_altered:
        pending.unsent_changed(change, stored, old_article if stored.parent else None)


def _set_times(change: Change, wanted: Wanted) -> None:
    slot, is_queued = wanted.stored, wanted.is_queued
    unsent = [target for target in change.family(slot.id) if target.state == "pending"]
    if is_queued or (wanted.is_edit and "scheduled_at" in wanted.changes):
        with_article = bool(unsent) and unsent[0].parent
        for target in unsent:
            if is_queued and (target.parent or not with_article):
                planner.queue(change, target)
            else:  # once the article is live, a new time can only be meant for the posts that are left
                planner.set_time(change, target, slot.scheduled_at if slot.live_at else None)
    if is_queued and not slot.live_at:
        change.edit(slot, scheduled_at=min((t.wanted_at for t in unsent if t.wanted_at), default=None))
    if wanted.own_times:
        for target in unsent:
            if at := wanted.own_times.get(change.get(Channel, target.channel_id).name.casefold()):
                planner.set_time(change, target, at)


def _send_on(life: Lifecycle, wanted: Wanted) -> None:
    change, slot, author = life.change, wanted.stored, wanted.author
    starts_over = slot.status == "cancelled" or (slot.status in FAILED and not slot.review)
    if slot.status != "draft" and (wanted.is_draft or starts_over):
        change.move(slot, "draft", "edited", approved_at=None)
    if wanted.is_draft:
        planner.slot_changed(change, slot)
    elif slot.review and slot.status != "pending_review":
        change.edit(slot, submitted_by=author.name)
        life.submit(slot)
    elif slot.status == "draft":
        if not wanted.is_queued:
            _require_time(change, slot)
        life.submit(slot)
    else:  # it keeps its approval, or goes on waiting for one
        if not author.may_review:  # a reviewer's corrections leave it the submitter's
            change.edit(slot, submitted_by=author.name)
        life.release_all(slot)


def _require_time(change: Change, slot: Slot) -> None:
    """With no reviewer, nobody would be told that the slot goes out at once."""
    if slot.live_at or any(target.error_code for target in change.family(slot.id)):
        return  # its time has come before, and what is left is being sent again
    if slot.scheduled_at is None:
        raise BadInput('The slot has no time. Set scheduled_at to a time, "now" or "queue".')
    if slot.scheduled_at < change.now - MINUTE:
        when = show(slot.scheduled_at, change.get(Workspace, slot.workspace_id).zone)
        raise BadInput(f'Its time, {when}, has passed. Set a later one, or "now".', "PAST_TIME")
