"""Raising and settling the doubt whether a target has gone out. `core.doubt` says what a doubt holds."""

from typing import Any

from pressrun.core.doubt import Doubt
from pressrun.core.jsontypes import Json
from pressrun.core.live_post import LivePost
from pressrun.store.change import Change
from pressrun.store.records import Channel, Target


def raise_doubt(change: Change, target: Target, **facts: Any) -> None:
    """The part that goes next may be out. `facts` are fields of the doubt."""
    change.edit(target.work, doubt=(target.work.doubt or Doubt()).raised(target.part_text, **facts))


def shown(target: Target) -> LivePost | None:
    """The post that a failed target's error names as possibly its own."""
    return target.work.doubt.shown if target.work.doubt and target.state == "failed" else None


def content_changed(change: Change, target: Target, article: Json | None = None) -> None:
    """What was prepared for the target is stale. A draft or a container may yet have gone live.

    `article` is what a parent had so far.
    """
    channel, work = change.get(Channel, target.channel_id), target.work
    tried = work.progress and work.first_attempt_at and channel.adapter.can_look_up(channel.account)
    if work.doubt or tried:
        raise_doubt(change, target, edited=True, article=(work.doubt and work.doubt.article) or article)
    elif work.progress:
        change.edit(work, progress=None)


def settle_shares(change: Change, parent: Target) -> None:
    """If a call of ours made the article live, no other copy can have sent the posts that follow it."""
    if parent.work.other_copy:
        return
    for share in change.family(parent.slot_id)[1:]:
        if share.work.other_copy and not share.out:
            channel = change.get(Channel, share.channel_id)
            # After mere downtime the blog is not looked up first, so a network that can be asked still is.
            if share.work.other_copy.restored or not channel.adapter.can_look_up(channel.account):
                change.edit(share.work, doubt=None, first_attempt_at=None)
