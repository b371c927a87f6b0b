"""Labelling a slot."""

from collections.abc import Sequence

from pressrun.actions.caller import Caller
from pressrun.actions.views import SlotView, slot_view
from pressrun.core.inputs import parse_labels
from pressrun.publishing import labels
from pressrun.store.change import Change
from pressrun.store.records import Slot


def put(caller: Caller, id: int, wanted: Sequence[str]) -> SlotView:
    """Replace the slot's labels."""
    with caller.change() as change:
        slot = caller.find(change, Slot, id)
        adjust(caller, change, slot, add=wanted, remove=slot.labels or ())
        return slot_view(caller, change, slot)


def revise(caller: Caller, id: int, had: Sequence[str], wanted: Sequence[str]) -> None:
    """Make the change from `had` to `wanted`, so that what someone else changed meanwhile stays."""
    with caller.change() as change:
        added, removed = ([each for each in a if each not in b] for a, b in ((wanted, had), (had, wanted)))
        adjust(caller, change, caller.find(change, Slot, id), add=added, remove=removed)


def adjust(
    caller: Caller, change: Change, slot: Slot, *, add: Sequence[str] = (), remove: Sequence[str] = ()
) -> None:
    """Labels that differ only in case are the same label."""
    caller.require("write")
    unwanted = {label.casefold() for label in remove}
    kept = [label for label in slot.labels or () if label.casefold() not in unwanted]
    labels.put(change, slot, parse_labels([*kept, *add]))
