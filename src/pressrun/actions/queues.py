"""A channel's queue: the posts that take its posting times, in their order."""

from itertools import pairwise
from typing import Annotated

from pydantic import Field

from pressrun.actions import paging
from pressrun.actions.caller import Caller
from pressrun.actions.targets import Outgoing
from pressrun.actions.views import find, target_views
from pressrun.core.errors import BadInput, Conflict
from pressrun.core.inputs import MAX_BATCH, Id, Input
from pressrun.core.timing import NEVER
from pressrun.publishing import planner
from pressrun.publishing.names import name_of
from pressrun.store import plans
from pressrun.store.change import Change
from pressrun.store.records import Slot, Target


class OrderIn(Input):
    ids: Annotated[list[Id], Field(min_length=1, max_length=MAX_BATCH, description="Targets in the queue.")]
    before: Id | None = Field(None, description="The target that they go before. By default, the first.")


def get(caller: Caller, name: str | int, *, skip: int = 0, limit: int = paging.USUAL) -> Outgoing:
    with caller.look() as change:
        ids = plans.queue(change.connection, find.named_channel(caller, change, name).id, change.now)
        return {"count": len(ids), "items": target_views(caller, change, ids[skip : skip + limit])}


def reorder(caller: Caller, name: str | int, body: OrderIn) -> Outgoing:
    """The others keep their order, and every approval stands. Saying it again changes nothing."""
    caller.require("manage posts")
    with caller.change() as change:
        channel = find.named_channel(caller, change, name)
        queue = change.load(Target, plans.queue(change.connection, channel.id, change.now))
        moved = dict.fromkeys(body.ids)
        for id in (*moved, body.before):
            if id and id not in queue:
                raise Conflict(f"The queue of {channel.name} does not have target {id}, or not any more.")
        if body.before in moved:
            raise BadInput("before: a post cannot go before itself.")
        order = [id for id in queue if id not in moved]
        place = order.index(body.before) if body.before else 0
        order[place:place] = moved
        if order != list(queue):
            change.load(Slot, [target.slot_id for target in queue.values()])
            in_time = [target for target in queue.values() if not _is_too_late(change, target)]
            planner.reorder(change, [queue[id] for id in order])
            change.run_deferred()
            _refuse_harm(change, in_time, [queue[id] for id in order[place : place + len(moved) + 1]])
            for id in moved:
                said = f"Moved to place {order.index(id) + 1:,} in the queue of {channel.name}"
                change.journal.edited(caller.workspace_id, queue[id].slot_id, said)
    return get(caller, channel.id)


def _is_too_late(change: Change, target: Target) -> bool:
    return (target.wanted_at or 0) > (change.get(Slot, target.slot_id).expires_at or NEVER)


def _refuse_harm(change: Change, in_time: list[Target], ordered: list[Target]) -> None:
    """Those that were `in_time` have to stay so, and only its article can keep a post from its place."""
    for target in in_time:
        if _is_too_late(change, target):
            raise Conflict(f"{name_of(change, target)} would then expire before its turn.", "EXPIRED")
    for target, following in pairwise(ordered):
        if (target.post_at or 0) > (following.post_at or 0):
            raise Conflict(f"{name_of(change, target)} cannot go before its article.")
