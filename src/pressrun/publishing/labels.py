"""Labels sort slots for the people in a workspace. No network sees them, and no review covers them."""

from collections.abc import Sequence

from pressrun.store.change import Change
from pressrun.store.records import Slot


def put(change: Change, slot: Slot, labels: Sequence[str]) -> None:
    """Replace its labels, whatever its status. Its version stays, so a review that is under way holds."""
    if list(labels) != (slot.labels or []):
        change.edit(slot, labels=list(labels) or None)
        message = f"Labelled {', '.join(labels)}" if labels else "Labels removed"
        change.journal.edited(slot.workspace_id, slot.id, message)
