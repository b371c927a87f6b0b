"""Deleting a slot's rows for good."""

from sqlalchemy import delete

from pressrun.store import bulk, long_changes
from pressrun.store.change import Change
from pressrun.store.records import Slot
from pressrun.store.schema.publishing import deleted_slots, deleted_targets, slots
from pressrun.store.schema.search import slot_words


def erase(change: Change, slot: Slot, title: str) -> None:
    """Its title and its targets' channels are kept, because its log stays."""
    channels = [(target.id, target.channel_id) for target in change.family(slot.id)]
    with long_changes.final_writes(change.connection):
        change.flush()
        bulk.insert(change.connection, deleted_slots, ("id", "title"), [(slot.id, title)])
        bulk.insert(change.connection, deleted_targets, ("id", "channel_id"), channels)
        # Its targets, their work and its words for search go with it.
        weight = 2 * len(channels) + slot_words.info["weight"]
        change.connection.execute(delete(slots).filter_by(id=slot.id), execution_options={"weight": weight})
    change.forget(slot)
