"""Moving a card of the calendar to another day."""

from datetime import date
from zoneinfo import ZoneInfo

from typing_extensions import TypedDict

from pressrun.actions import targets
from pressrun.actions.caller import Caller
from pressrun.actions.views import TargetView, target_views
from pressrun.actions.views.calendar import Shown
from pressrun.actions.views.find import matching
from pressrun.core import reasons
from pressrun.core.errors import BadInput, Conflict
from pressrun.core.machines import UNSTARTED
from pressrun.core.time import Instant, to_datetime, to_iso
from pressrun.core.wallclock import on, show
from pressrun.publishing.saving.content import future_time
from pressrun.store.records import Channel, Slot, Target


class Moved(TypedDict):
    posts: list[TargetView]
    delayed: list[int]  # those of them that a channel's rules put later
    left_queue: bool  # one of them was queued, and now has a time of its own
    too_late_for: list[str]  # the channels on which the card's post had begun to go out
    others_stay: bool  # the slot has other unsent posts, which have kept their times
    others_follow: bool  # or which have moved with their article


def to_day(
    caller: Caller, slot_id: int, version: int | None, shown: Shown, day: date, new_day: date
) -> Moved:
    """The slot's unsent posts that the calendar shows on `day`, all or none of them.

    Each keeps its time of day in its own workspace's zone, and a share that follows its article goes on so.
    The version is needed because after another move, that day may hold other posts of the same slot.
    """
    caller.require("manage posts")
    if day == new_day:
        raise BadInput("The post is on that day already. Choose another.")
    since, until = shown.span(day)
    with caller.change() as change:
        slot, zone = caller.find(change, Slot, slot_id), caller.workspace(change).zone or ZoneInfo("UTC")
        if version != slot.version:
            raise Conflict(
                "Nothing was moved: this post has changed since you opened the page. Reload it.",
                "EDIT_CONFLICT",
            )
        wanted, family = (
            matching(caller, change, state=shown.state, channel=shown.channel),
            change.family(slot.id),
        )
        unsent = {target: target.post_at for target in family if target.state in UNSTARTED and not target.out}
        of_day = [
            target
            for target in family
            if since <= (target.post_at or 0) < until and wanted.channel_id in (None, target.channel_id)
        ]
        moving = [target for target in of_day if target in unsent and wanted.state in (None, target.state)]
        if not moving:
            raise Conflict(
                "Nothing was moved: this post no longer waits to go out on that day. Reload the page."
            )
        left_queue = any(target.queued for target in moving)
        times: dict[Target, Instant | None] = {}
        for target in moving:
            local = to_datetime(target.post_at or 0, zone)
            follows = moving[0].parent and not target.parent and target.wanted_at is None
            times[target] = None if follows else on(local.date() + (new_day - day), local.time(), zone)
        for at in filter(None, times.values()):
            if at < change.now:
                raise BadInput(
                    f"{show(at, zone)} has passed. Open the post to choose another time.", "PAST_TIME"
                )
            future_time(to_iso(at), zone, change.now)
        change.edit(slot, version=slot.version + 1)  # so that an edit form which is open notices
        targets.set_times(change, slot, times)
        others = {target: at for target, at in unsent.items() if target not in times}
        have_moved = {target.post_at != at for target, at in others.items()}
        begun = change.load(Channel, [target.channel_id for target in of_day if target.out])
        return {
            "posts": target_views(caller, change, [target.id for target in moving]),
            "delayed": [target.id for target in moving if reasons.delays_of(target.reason)],
            "left_queue": left_queue,
            "too_late_for": [channel.name for channel in begun.values()],
            "others_stay": False in have_moved,
            "others_follow": True in have_moved,
        }
