"""Slots with only some of their targets, so that one with thousands is as quick to show as any other."""

from typing import Any

from typing_extensions import TypedDict

from pressrun.actions.caller import Caller
from pressrun.actions.paging import Page
from pressrun.actions.views import (
    SlotView,
    appearance,
    partial_view,
    previews,
    slot_search,
    slot_view,
    slot_views,
)
from pressrun.actions.views.previews import DrawnPreview
from pressrun.actions.views.slot_search import SlotFilter
from pressrun.core.errors import UNDECIDED
from pressrun.core.machines import State
from pressrun.publishing import planner
from pressrun.store.change import Change
from pressrun.store.lists import found, slots
from pressrun.store.records import Channel, Slot, Target


class ShortSlot(SlotView):
    more: int  # targets after those shown


class Window(TypedDict):
    """A page, with the cursors of the pages on either side."""

    items: list[ShortSlot]
    later: str | None
    earlier: str | None


def _shortened(
    caller: Caller,
    change: Change,
    slot: Slot,
    most: int,
    skip: int = 0,
    first: int = 0,
    estimate: bool = False,
) -> ShortSlot:
    counts = slots.alike_targets(change.connection, slot.id)
    states: list[State] = [state for state, _, _, count in counts for _ in range(count)]
    social = sum(count for _, parent, _, count in counts if not parent)
    undecided = sum(count for state, _, code, count in counts if state == "failed" and code in UNDECIDED)

    parents = len(states) - social
    # Where some have to be left out, those that a person is looking for are not.
    ids = slots.first_targets(
        change.connection, slot.id, parents + skip + most, urgent=social > most, first=first
    )
    shown = list(change.load(Target, [*ids[:parents], *ids[parents + skip :]]).values())
    for target in shown if estimate else ():
        planner.target_changed(change, target)
    return {**partial_view(caller, change, slot, shown, states, undecided), "more": len(states) - len(ids)}


def get(caller: Caller, id: int, most: int, *, skip: int = 0, first: int = 0) -> ShortSlot:
    """With the parent and `most` other targets, among them the one whose id is `first`."""
    with caller.look() as change:
        return _shortened(caller, change, caller.find(change, Slot, id), most, skip, first)


def drawn(
    caller: Caller, id: int, most: int, *, skip: int = 0, first: int = 0
) -> tuple[ShortSlot, dict[int, appearance.Appearance]]:
    """As `get`, with each target's appearance."""
    with caller.look() as change:
        slot = caller.find(change, Slot, id)
        view = _shortened(caller, change, slot, most, skip, first)
        return view, appearance.of_view(change, slot, view)


def preview(caller: Caller, id: int, most: int, *, skip: int = 0) -> DrawnPreview:
    """As a reviewer needs to see it. Its `slot` is a short one."""
    with caller.look() as change:
        return preview_in(caller, change, caller.find(change, Slot, id), most, skip)


def previews_of(caller: Caller, ids: list[int], most: int) -> dict[int, DrawnPreview]:
    """Each is planned by itself. Those that are short as they are, which most are, are read together."""
    with caller.look() as change:
        caller.find_all(change, Slot, ids)
        short = slots.with_few_targets(change.connection, ids, most)
        change.load_families(short)
        change.load(Channel, [target.channel_id for target in change.known(Target).values()])
        found = {}
        for id in ids:
            look = change.afresh()
            if id in short:
                planner.slot_changed(look, slot := look.copy_from(change, id))
                view: ShortSlot = {**slot_view(caller, look, slot), "more": 0}
                found[id] = previews.drawn_of_view(caller, look, slot, view)
            else:
                found[id] = preview_in(caller, look, look.get(Slot, id), most, 0)
        return found


def preview_in(caller: Caller, change: Change, slot: Slot, most: int, skip: int) -> DrawnPreview:
    view = _shortened(caller, change, slot, most, skip, estimate=True)
    return previews.drawn_of_view(caller, change, slot, view)


def _listed(caller: Caller, change: Change, ids: list[int], most: int) -> list[ShortSlot]:
    """Most slots are short as they are, and those are read together."""
    short = slot_views(caller, change, slots.with_few_targets(change.connection, ids, most))
    whole: dict[int, ShortSlot] = {view["id"]: {**view, "more": 0} for view in short}
    return [
        whole.get(id) or _shortened(caller, change, slot, most) for id, slot in change.load(Slot, ids).items()
    ]


def search(caller: Caller, most: int, *, cursor: str | None, limit: int, **filters: Any) -> Page[ShortSlot]:
    """As `find.slots`."""
    with caller.look() as change:
        ids, cursor = slot_search.page(caller, change, SlotFilter(**filters), cursor, limit)
        return {"items": _listed(caller, change, ids, most), "next_cursor": cursor}


def by_time(caller: Caller, most: int, wanted: SlotFilter, cursor: str | None, limit: int) -> Window:
    """Latest first. Without a cursor, those that are nearest to now."""
    with caller.look() as change:
        searched = slot_search.to_search(caller, change, wanted)
        ids, later, earlier = found.window(change.connection, searched, cursor, limit, change.now)
        return {"items": _listed(caller, change, ids, most), "later": later, "earlier": earlier}
