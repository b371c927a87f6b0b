"""Moving all that a slot has yet to send by the same step."""

from pressrun.core.errors import BadInput, IllegalMove
from pressrun.core.machines import UNSTARTED
from pressrun.core.steps import Step
from pressrun.core.time import Instant
from pressrun.core.wallclock import show
from pressrun.publishing import planner, withdrawing
from pressrun.publishing.lifecycle import Lifecycle, refuse_in_flight
from pressrun.publishing.saving.content import FURTHEST
from pressrun.store.change import Change
from pressrun.store.records import Slot, Target, Workspace


def waiting(change: Change, slot: Slot) -> list[Target]:
    """The rest of a thread that has begun has no time of its own."""
    return [target for target in change.family(slot.id) if target.state in UNSTARTED and not target.out]


def shift(change: Change, slot: Slot, step: Step) -> None:
    """A refusal comes before any change. The approval stands, and a queued post leaves its queue."""
    refuse_in_flight(change.family(slot.id))
    withdrawing.refuse_withdrawn(change, slot)
    if not (targets := waiting(change, slot)):
        raise IllegalMove("Nothing of it waits for its time.")
    if any(target.parent and target.state == "failed" for target in change.family(slot.id)):
        raise IllegalMove("Its article has failed, so its posts have no time.")
    times = _own_times(change, slot, targets)
    if not times:
        raise BadInput("It has no time yet.")
    zone = change.get(Workspace, slot.workspace_id).zone
    times = {record: step.after(at, zone) for record, at in times.items()}
    earliest, latest = min(times.values()), max(times.values())
    if earliest <= change.now:
        raise BadInput(f"That would be {show(earliest, zone)}, which is in the past.", "PAST_TIME")
    if latest > change.now + FURTHEST:
        raise BadInput(f"That would be {show(latest, zone)}, which is over ten years away.")
    if slot.expires_at and latest > slot.expires_at:
        raise BadInput(f"That would be after it expires, on {show(slot.expires_at, zone)}.", "EXPIRED")

    life = Lifecycle(change)
    change.journal.edited(slot.workspace_id, slot.id, f"Shifted {step}")
    change.edit(slot, scheduled_at=times.get(slot, slot.scheduled_at))
    for target in targets:
        life.unschedule(target, "shifted")
        planner.set_time(change, target, times.get(target))
    life.release_all(slot)


def _own_times(change: Change, slot: Slot, targets: list[Target]) -> dict[Slot | Target, Instant]:
    """The times from which all the others follow.

    Once something has gone out, or a blog sets the article's time, the slot's own time is no longer one.
    """
    has_begun = any(t.out or t.state not in (*UNSTARTED, "cancelled") for t in change.family(slot.id))
    is_sharing = slot.url and slot.approved_at and (slot.scheduled_at or 0) <= change.now
    times: dict[Slot | Target, Instant | None]
    if has_begun or is_sharing or slot.expected_url:
        times = {target: target.wanted_at or target.post_at for target in targets}
    else:
        times = {target: target.wanted_at for target in targets}
        times[slot] = slot.scheduled_at
    return {record: at for record, at in times.items() if at}
