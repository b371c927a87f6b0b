"""Slots, targets and channels, one at a time or by the page."""

from typing import Any

from pressrun.actions import paging
from pressrun.actions.caller import Caller
from pressrun.actions.paging import Page
from pressrun.actions.views import (
    SlotView,
    TargetView,
    slot_search,
    slot_view,
    slot_views,
    target_view,
    target_views,
)
from pressrun.actions.views.channels import ChannelView, channel_views
from pressrun.actions.views.slot_search import SlotFilter
from pressrun.core.errors import UNDECIDED, BadInput, Code, NotFound
from pressrun.core.inputs import check_choice
from pressrun.core.machines import TARGET, State
from pressrun.core.time import Instant
from pressrun.publishing.directory import Directory
from pressrun.store import channels as channel_rows
from pressrun.store.change import Change
from pressrun.store.lists import targets as target_lists
from pressrun.store.lists.targets import Filter
from pressrun.store.records import Channel, Slot, Target


def slot(caller: Caller, id: int) -> SlotView:
    with caller.look() as change:
        return slot_view(caller, change, caller.find(change, Slot, id))


def slots(
    caller: Caller, *, cursor: str | None = None, limit: int = paging.USUAL, **filters: Any
) -> Page[SlotView]:
    """By the fields of `SlotFilter`, in the order of `slot_search.page`."""
    with caller.look() as change:
        ids, cursor = slot_search.page(caller, change, SlotFilter(**filters), cursor, limit)
        return {"items": slot_views(caller, change, ids), "next_cursor": cursor}


def target(caller: Caller, id: int) -> TargetView:
    with caller.look() as change:
        return target_view(caller, change, caller.find(change, Target, id))


def targets(
    caller: Caller,
    *,
    cursor: str | None = None,
    limit: int = paging.USUAL,
    newest_first: bool = False,
    **filters: Any,
) -> Page[TargetView]:
    """In the order of `post_at`, by the filters of `matching`."""
    with caller.look() as change:
        wanted = matching(caller, change, **filters)
        ids, cursor = target_lists.page(change, wanted, cursor, limit, newest_first=newest_first)
        return {"items": target_views(caller, change, ids), "next_cursor": cursor}


def channel(caller: Caller, name: str | int) -> ChannelView:
    with caller.look() as change:
        return channel_views(change, [named_channel(caller, change, name).id])[0]


def channels(
    caller: Caller, *, containing: str = "", cursor: str | None = None, limit: int = paging.USUAL
) -> Page[ChannelView]:
    """In the order they were added. `containing` is a part of the name."""
    with caller.look() as change:
        ids, cursor = channel_rows.page(change.connection, caller.workspace_id, containing, cursor, limit)
        return {"items": channel_views(change, ids), "next_cursor": cursor}


def named_channel(caller: Caller, change: Change, name: str | int) -> Channel:
    """By name, or else by id."""
    if isinstance(name, int):
        return caller.find(change, Channel, name)
    try:
        return Directory(change, caller.workspace_id)[name]
    except BadInput as error:
        if name.isascii() and name.isdecimal() and len(name) < 16:
            return caller.find(change, Channel, int(name))
        raise NotFound(error.message) from None


def matching(
    caller: Caller,
    change: Change,
    *,
    state: State | None = None,
    channel: str | None = None,
    code: Code | None = None,
    undecided: bool = False,
    since: Instant | None = None,
    until: Instant | None = None,
) -> Filter:
    """`undecided` keeps only the failed targets that may be live."""
    check_choice(state, TARGET.moves, "state")
    codes = {code} if code else None
    if undecided:
        codes = (codes or set(Code)) & UNDECIDED
    channel_id = Directory(change, caller.workspace_id)[channel].id if channel else None
    state = state or (None if codes is None else "failed")
    return Filter(caller.workspace_id, state, channel_id, codes, since, until)
