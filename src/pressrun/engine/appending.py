"""Planning new posts on a crowded channel without planning all its other posts again.

New posts come last, so they often cannot move any other. They then need only the times that are taken around
them. Without this, each batch of a large import would hold the lock for longer than the one before.
"""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from pressrun.core.machines import APPROVED
from pressrun.core.plan import ON_TIME
from pressrun.core.time import WEEK, Instant
from pressrun.store import plans
from pressrun.store.change import Change
from pressrun.store.plans import Neighbour, Out
from pressrun.store.records import Channel, Slot, Target

CROWDED = 15  # waiting posts. With fewer, planning them all costs no more than finding out whether to


class Surroundings(NamedTuple):
    """What a plan of only the new posts has to know of the others."""

    taken: list[Out]
    wanted: set[Instant]  # the times that those asked for, which the queue leaves to them
    queue_end: Instant  # the posting time of the last queued post
    last_rank: int


def surroundings(change: Change, touched: Mapping[Channel, Collection[Target]]) -> dict[int, Surroundings]:
    """By channel, for those whose `touched` posts are all new and can move no other."""
    # Another post that this change has read may have edits that a query would not see.
    new = {channel.id: posts for channel, posts in touched.items() if all(_is_new(change, t) for t in posts)}
    for target in change.known(Target).values() if new else ():
        if target not in new.get(target.channel_id, ()):
            new.pop(target.channel_id, None)
    found = {}
    for id, waiting, last_rank in plans.crowding(change.connection, new, change.now - WEEK) if new else ():
        if waiting > CROWDED and (
            around := _around(change, change.get(Channel, id), new[id], last_rank or 0)
        ):
            found[id] = around
    return found


def _is_new(change: Change, target: Target) -> bool:
    is_unplanned = (
        change.is_new(target) and target.post_at is None and target.state in ("pending", "scheduled")
    )
    # An article that is still to be published ties its posts' times to its own.
    return is_unplanned and not change.get(Slot, target.slot_id).blog_slug


def _around(
    change: Change, channel: Channel, posts: Collection[Target], last_rank: int
) -> Surroundings | None:
    slots = {target: change.get(Slot, target.slot_id) for target in posts}
    times = {target: at for target, slot in slots.items() if (at := target.wanted_at or slot.scheduled_at)}
    queued = {target.queued for target in times}
    if len(queued) != 1:
        return None
    for_queue = queued.pop()
    start = plans.queue_end(change.connection, channel.id, change.now) if for_queue else min(times.values())
    if start is None or (for_queue and start - channel.rules.reach <= change.now):
        return None
    # A share's release rule can name a time of day, so its time is only known to be still to come.
    start = (
        change.now
        if not for_queue and any(slot.article for slot in slots.values())
        else max(start, change.now)
    )
    takes_times = not for_queue and any(slots[target].status in APPROVED for target in times)
    others = []
    for other in plans.neighbours(change.connection, channel.id, start - channel.rules.reach):
        is_draft = other.status not in APPROVED
        if other.out and 0 <= other.post_at - (other.planned_at or 0) < ON_TIME:
            others.append(other._replace(post_at=other.planned_at or other.post_at))
            continue
        # Posts that are late or on their way have a say, and so has the time that a share wanted.
        is_late = other.out or other.post_at < change.now
        if is_late or (other.is_share and for_queue) or other.post_at > (other.expires_at or other.post_at):
            return None
        if other.queued or is_draft:
            if takes_times:  # these make way for a post with a time of its own
                return None
            if other.queued and for_queue:
                others.append(other)
        elif other.state == "scheduled" and other.planned_at == other.post_at:
            others.append(other)
        else:
            return None
    return Surroundings(
        [Out(other.id, channel.id, other.post_at, other.post_at, None) for other in others],
        {at for other in others for at in _times_of(other)},
        start if for_queue else 0,
        last_rank,
    )


def _times_of(other: Neighbour) -> tuple[Instant, ...]:
    wanted = other.wanted_at or other.scheduled_at or other.post_at
    return (wanted,) if other.queued else (wanted, other.post_at)
