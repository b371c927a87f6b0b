"""Raising and settling the doubt whether a target has gone out. `core.doubt` says what a doubt holds."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from pressrun.core.doubt import Doubt, Extras
from pressrun.core.jsontypes import Json
from pressrun.core.live_post import LivePost
from pressrun.core.templates import URL, with_utm
from pressrun.publishing import texts
from pressrun.publishing.names import name_of
from pressrun.store.change import Change
from pressrun.store.records import Channel, Slot, Target


def raise_doubt(change: Change, target: Target, **facts: Any) -> None:
    """The part that goes next may be out. `facts` are fields of the doubt."""
    parts = [target.text, *(target.replies or ())][len(target.parts) :]
    doubt = (target.work.doubt or Doubt()).raised(*parts, **facts)
    if doubt.utm is None and any(URL in part for part in parts):
        doubt = replace(doubt, utm=dict(change.get(Channel, target.channel_id).rules.utm))
    change.edit(target.work, doubt=doubt)


def sent_texts(slot: Slot, channel: Channel, doubt: Doubt) -> list[str]:
    """The doubt's texts. Another copy will have filled in the link of a share that was still waiting here."""
    if not (doubt.other_copy and slot.article_content and slot.url):
        return list(doubt.texts)
    link = with_utm(slot.url, channel.rules.utm if doubt.utm is None else doubt.utm)
    # The unfilled ones stay, since a title may itself hold those characters.
    return list(dict.fromkeys([*(text.replace(URL, link) for text in doubt.texts), *doubt.texts]))


def before_edit(change: Change, slot: Slot, targets: Iterable[Target]) -> None:
    """Those that are in doubt remember what they are like now, since that is what may be out."""
    for target in targets:
        if not (doubt := target.work.doubt) or target.state == "published":
            continue
        channel = change.get(Channel, target.channel_id)
        extras = doubt.extras or (None if doubt.edited else _extras(slot, target, channel))
        if doubt.other_copy:
            raise_doubt(change, target, extras=extras)
        else:
            change.edit(target.work, doubt=replace(doubt, extras=extras))


def warn_of_old_extras(change: Change, target: Target, doubt: Doubt) -> None:
    """For a post that turns out to be live."""
    slot, channel = change.get(Slot, target.slot_id), change.get(Channel, target.channel_id)
    if doubt.extras and doubt.extras != _extras(slot, target, channel):
        message = (
            f"{name_of(change, target)} was already out, so it may not have the media and options that "
            "Pressrun shows. To change those, withdraw it and post again."
        )
        change.journal.notify(slot.workspace_id, "warning", message, slot.id)


def _extras(slot: Slot, target: Target, channel: Channel) -> Extras:
    return Extras(texts.media_of(slot, target, channel), texts.options_of(target, channel))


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
