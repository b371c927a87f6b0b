"""The one way to plan. Whatever changes an input of a plan says so here.

Nothing is worked out at once. Each channel that a change has touched is planned a single time, when the
change finishes or shows a post, so that a batch costs one plan and not one for each post.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from pressrun.core import reasons, timing
from pressrun.core.errors import BadInput
from pressrun.core.jsontypes import Json
from pressrun.core.plan import ON_TIME
from pressrun.core.reasons import Delay
from pressrun.core.time import Instant
from pressrun.core.wallclock import need_zone
from pressrun.publishing.replanning import Replanning
from pressrun.store import channels, plans
from pressrun.store.change import Change
from pressrun.store.records import Channel, Slot, Target, Workspace

# With these, a released post is planned from the beginning, and is no longer late.
UNPLANNED: Json = {"planned_at": None, "not_before": None, "reason": None}


def set_time(change: Change, target: Target, at: Instant | None) -> None:
    """Give the post a time of its own, or with None the slot's. Those that asked before it come first."""
    target_changed(change, target)
    if (at, False, None) != (target.wanted_at, target.queued, target.rank):
        change.edit(target, wanted_at=at, queued=False, rank=None)


def queue(change: Change, target: Target) -> None:
    """Put the post at the back of its channel's queue. Until it is planned, it has the first posting time."""
    channel = change.get(Channel, target.channel_id)
    if not channel.rules.posting_times:
        raise BadInput(f"{channel.name} has no posting times to queue for. Set some, or give a time.")
    zone = need_zone(change.get(Workspace, channel.workspace_id).zone, "A queue")
    times = timing.posting_times(max(change.now, channel.held_until or 0), channel.rules.posting_times, zone)
    target_changed(change, target)
    change.edit(target, wanted_at=next(times), queued=True, rank=None)


def reorder(change: Change, queued: Sequence[Target]) -> None:
    """Give all the posts of one channel's queue this order."""
    for target, rank in zip(queued, sorted(target.rank or 0 for target in queued), strict=True):
        if target.rank != rank:
            change.edit(target, rank=rank)
    rules_changed(change, [queued[0].channel_id])


def set_due(change: Change, target: Target, at: Instant, cause: Delay = Delay.RETRY) -> None:
    """The post goes on at `at`. Past its deadline it is due only to be told so."""
    change.edit(target.work, due_at=min(at, (target.deadline or at) + 1))
    if not target.parts:  # the rest of a thread has no time of its own
        target_changed(change, target)
        if at > change.now:
            change.edit(target, not_before=at, reason=reasons.delayed(target.reason, [cause]))


def went_out(change: Change, target: Target) -> None:
    """Call this before storing the time. A post that goes as planned moves no other, and costs nothing."""
    # The due time is no guide to a post that was held, nor to one that is being looked up.
    held_up = target.state == "verifying" or reasons.delays_of(target.reason)
    expected = target.post_at if held_up else target.work.due_at
    if expected and change.now - expected > ON_TIME and not target.parts:
        change.edit(target, reason=reasons.delayed(target.reason, [Delay.SLOW]))
        target_changed(change, target)


def target_changed(change: Change, target: Target) -> None:
    """Call this before clearing its rank, which tells the plan that the post has held a place."""
    change.deferred(Replanning).add(target)


def slot_changed(change: Change, slot: Slot) -> None:
    for target in change.family(slot.id):
        target_changed(change, target)


def rules_changed(change: Change, channel_ids: Iterable[int]) -> None:
    change.deferred(Replanning).changed.update(channel_ids)


def zone_changed(change: Change, workspace: Workspace) -> None:
    found = change.load(Channel, channels.ids_by_name(change.connection, workspace.id).values())
    rules_changed(change, (id for id, channel in found.items() if channel.rules.needs_zone))


def hold(change: Change, channel: Channel, until: Instant) -> None:
    """The network has said to send it nothing before then."""
    change.edit(channel, held_until=until)
    fell_behind(change, [channel.id])


def resumed(change: Change, workspace: Workspace) -> None:
    fell_behind(
        change, plans.channels_with_overdue_posts(change.connection, workspace.id, change.now), Delay.PAUSE
    )


def fell_behind(change: Change, channel_ids: Iterable[int], cause: Delay | None = None) -> None:
    """These channels have posts that could not go at their times. With no `cause`, no worker got to them."""
    behind = change.deferred(Replanning).behind
    for id in channel_ids:
        behind[id] = cause or behind.get(id)


def at_send(change: Change, due_now: Mapping[Target, Channel]) -> dict[Target, Instant]:
    """Check posts that are due against the clock, and against all that is or may be out.

    Returns those that cannot go yet, each with when to look at its channel again. A channel that is
    further than `ON_TIME` from its plan is planned again.
    """
    now, outlook = change.now, {}
    due_now = {
        target: channel
        for target, channel in due_now.items()
        if target.state == "scheduled" and not target.parts and now <= (target.deadline or now)
    }
    limited = {channel.id: channel.rules.reach for channel in due_now.values() if channel.rules.reach}
    out = defaultdict(list)
    if reach := max(limited.values(), default=0):
        for row in plans.out(change.connection, limited, now - reach, now + reach):
            out[row.channel_id].append(row)
    for target, channel in due_now.items():
        rules, free_at, quiet = channel.rules, now, False
        if rules.limits_timing or target.repeat:
            zone = change.get(Workspace, channel.workspace_id).zone
            others = [row for row in out[channel.id] if row.id != target.id]
            taken = [row.post_at for row in others if target.repeat or not row.repeat]
            repeats = [row.post_at for row in others if row.repeat and not target.repeat]
            timeline = timing.Timeline(replace(rules, quiet_hours=None), zone, taken, repeats)
            free_at, _ = timeline.first_free(now)
            if target.repeat == "evergreen" and rules.evergreen:
                own = replace(rules, weekly_cap=rules.evergreen.per_week, min_gap=0, quiet_hours=None)
                evergreen = [row.post_at for row in others if row.repeat == "evergreen"]
                free_at, _ = timing.Timeline(own, zone, evergreen).first_free(free_at)
            quiet = timing.Timeline(rules, zone, ()).outside_quiet_hours(now) > now
        if quiet or max(free_at - now, now - max(target.work.due_at or 0, target.post_at or 0)) > ON_TIME:
            target_changed(change, target)
            fell_behind(change, [channel.id])
        outlook[target] = free_at
    change.run_deferred()
    # Where the plan has moved a post, another may be first now.
    return {
        target: now if (target.work.due_at or now) > now else free_at
        for target, free_at in outlook.items()
        if max(free_at, target.work.due_at or now) > now
    }
