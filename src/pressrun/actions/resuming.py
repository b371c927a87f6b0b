"""Pausing a channel, and what a person is shown and asked before a workspace or a channel sends again."""

from dataclasses import replace
from typing import Literal, TypeAlias

from pressrun.actions.caller import Caller
from pressrun.actions.targets import SHOWN, Outgoing
from pressrun.actions.views import find, target_views
from pressrun.actions.views.channels import ChannelView, channel_views
from pressrun.core.doubt import Consent
from pressrun.core.errors import Code
from pressrun.core.reasons import Delay
from pressrun.publishing import planner
from pressrun.publishing.doubts import raise_doubt
from pressrun.store import in_doubt
from pressrun.store.change import Change
from pressrun.store.lists import targets
from pressrun.store.records import Target

# For the unchecked posts: send each at its time, or ask a person about each at its time.
Answer: TypeAlias = Literal["send", "ask"]


class Backlog(Outgoing):
    """What goes out at once on resuming, and what may follow."""

    missed: int  # have failed for being too late, as a long pause makes them, and take a replay
    being_looked_up: int  # each goes too if it is not on its network, unless it was due before a restore
    unchecked: Outgoing  # restored from a backup for networks that cannot be asked whether they have them


def backlog(caller: Caller, channel: str | int | None = None) -> Backlog:
    """Of the workspace without its paused channels, or of one channel."""
    with caller.look() as change:
        channel_id = find.named_channel(caller, change, channel).id if channel else None
        resumed = targets.Filter(caller.workspace_id, channel_id=channel_id, unpaused=not channel)
        going = replace(resumed, state="scheduled", until=change.now + 1, flagged=False, before_deadline=True)
        if channel and caller.workspace(change).paused:
            going = replace(going, ids=())
        ids = [] if channel else in_doubt.unchecked(change, caller.workspace_id)
        return {
            "count": targets.count(change, going),
            "items": target_views(caller, change, targets.first(change, going, SHOWN)),
            "missed": targets.count(change, replace(resumed, state="failed", codes=[Code.MISSED])),
            "being_looked_up": targets.count(change, replace(resumed, state="verifying")),
            "unchecked": {"count": len(ids), "items": target_views(caller, change, ids[:SHOWN])},
        }


def send_unchecked(change: Change, workspace_id: int) -> None:
    for target in change.load(Target, in_doubt.unchecked(change, workspace_id)).values():
        raise_doubt(change, target, consent=Consent.GIVEN)
        change.journal.log("verify", target, "A person said that it had not gone out before the restore")


def set_paused(caller: Caller, name: str | int, paused: bool) -> ChannelView:
    """A paused channel holds its posts as a paused workspace does. Saying it again changes nothing."""
    caller.require("pause")
    with caller.change() as change:
        channel = find.named_channel(caller, change, name)
        if channel.paused != paused:
            change.edit(channel, paused=paused, version=channel.version + 1)
            if not paused:
                change.wake(channel.id, change.now)
                planner.fell_behind(change, [channel.id], Delay.PAUSE)
            said = f"{'Paused' if paused else 'Resumed'} the channel {channel.name}"
            change.journal.edited(caller.workspace_id, None, said)
        return channel_views(change, [channel.id])[0]
