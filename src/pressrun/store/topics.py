"""What becomes of an autopilot's topic when its slot is deleted."""

from sqlalchemy import Connection, update

from pressrun.store.records import Slot
from pressrun.store.schema.autopilot import topics


def forget_slot(connection: Connection, slot: Slot, *, reopen: bool) -> None:
    """The time of drafting stays, so that the draft still counts towards the weekly limit."""
    drafted = update(topics).filter_by(workspace_id=slot.workspace_id, state="drafted", slot_id=slot.id)
    connection.execute(drafted.values(slot_id=None, state="open" if reopen else "drafted"))
