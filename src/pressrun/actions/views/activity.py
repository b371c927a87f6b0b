"""The log of everything that happened, and the notices of what needs a person."""

from typing_extensions import TypedDict

from pressrun.actions import paging
from pressrun.actions.caller import Caller
from pressrun.actions.paging import Page
from pressrun.actions.views import names, slot_search
from pressrun.actions.views.slot_search import SlotFilter
from pressrun.core.inputs import check_choice
from pressrun.core.time import Instant, to_iso
from pressrun.core.words import as_typed
from pressrun.store import log
from pressrun.store.journal import ACTIONS, Action, Kind
from pressrun.store.lists.log_search import LogSearch

# The faces need these to read the log, and do not import the store.
__all__ = ["ACTIONS", "Action"]


class Move(TypedDict):
    old: str
    new: str
    why: str


class Entry(TypedDict):
    id: int
    at: str
    action: Action
    actor: str
    slot_id: int | None
    target_id: int | None
    step: str | None
    error_code: str | None
    message: str
    move: Move | None  # of a transition: the target's states, or without a target the slot's statuses
    response: str | None
    title: str | None  # the slot's
    slot_deleted: bool
    channel: str | None  # the target's
    platform: str | None


class Notice(TypedDict):
    id: int
    at: str
    kind: Kind
    message: str
    count: int
    slot_id: int | None
    slot_deleted: bool


def search(
    caller: Caller,
    *,
    since: Instant | None = None,
    until: Instant | None = None,
    slot: int | None = None,
    action: Action | None = None,
    channel: str | None = None,
    q: str | None = None,
    cursor: str | None = None,
    limit: int = paging.USUAL,
) -> Page[Entry]:
    """Newest first, from `since` to before `until`. `q` finds an entry by its own words, or its slot's."""
    check_choice(action, ACTIONS, "action")
    with caller.look() as change:
        posts = slot_search.to_search(caller, change, SlotFilter(q=q, channel=channel))
        found, cursor = log.entries(
            change.connection,
            caller.workspace_id,
            since=since,
            until=until,
            slot_id=slot,
            action=action,
            search=LogSearch(posts, as_typed(q or "")) if posts.keys or posts.terms == [] else None,
            cursor=cursor,
            limit=limit,
        )
    titles = names.titles_of(caller.app, {entry.slot_id for entry in found if entry.slot_id})
    channels = names.channels_of(caller, {entry.target_id for entry in found if entry.target_id})

    def view(entry: log.Entry) -> Entry:
        title, channel, move = titles.get(entry.slot_id or 0), channels.get(entry.target_id or 0), entry.move
        return {
            "id": entry.id,
            "at": to_iso(entry.at),
            "action": entry.action,
            "actor": entry.actor,
            "slot_id": entry.slot_id,
            "target_id": entry.target_id,
            "step": entry.step,
            "error_code": entry.error_code,
            "message": describe_move(*move) if move else entry.message,
            "move": {"old": move.old, "new": move.new, "why": move.why} if move else None,
            "response": entry.response,
            "title": title.words if title else None,
            "slot_deleted": _is_deleted(entry.slot_id, title),
            "channel": channel["name"] if channel else None,
            "platform": channel["platform"] if channel else None,
        }

    return {"items": [view(entry) for entry in found], "next_cursor": cursor}


def describe_move(old: str, new: str, why: str) -> str:
    if why == "manual_action_required":  # a slot counts as published although one of its posts is not live
        why = "but a person has yet to post by hand"
    return f"{old} → {new}: {why}" if why else f"{old} → {new}"


def notices(caller: Caller, *, cursor: str | None = None, limit: int = paging.USUAL) -> Page[Notice]:
    """Newest first."""
    with caller.look() as change:
        found, cursor = log.notices_until(
            change.connection, caller.workspace_id, change.now, cursor=cursor, limit=limit
        )
    titles = names.titles_of(caller.app, {notice.slot_id for notice in found if notice.slot_id})
    items = [
        Notice(
            id=notice.id,
            at=to_iso(notice.at),
            kind=notice.kind,
            message=notice.message,
            count=notice.count,
            slot_id=notice.slot_id,
            slot_deleted=_is_deleted(notice.slot_id, titles.get(notice.slot_id or 0)),
        )
        for notice in found
    ]
    return {"items": items, "next_cursor": cursor}


def _is_deleted(slot_id: int | None, title: names.Title | None) -> bool:
    """A slot that 0.1.0 deleted left no title behind."""
    return title.deleted if title else slot_id is not None
