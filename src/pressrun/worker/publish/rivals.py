"""The other targets on an account that could own a post which a look-up has found."""

from dataclasses import dataclass

from pressrun.core.doubt import Doubt
from pressrun.core.time import Instant
from pressrun.net.reply import Reply
from pressrun.platforms.listing import Likeness, Listed, Listing, Sought
from pressrun.publishing import texts
from pressrun.store import account_posts
from pressrun.store.change import Change
from pressrun.store.records import Channel, Slot, Target
from pressrun.worker.publish import posts
from pressrun.worker.publish.call_times import ROUGH_SLACK, SLACK
from pressrun.worker.reports import Claim


@dataclass(eq=False)
class Rival:
    sought: Sought
    # When its post would have been made, by the network's clock.
    start: Instant
    end: Instant
    rough: bool  # `start` may be off by ROUGH_SLACK
    called: bool  # a call of its own is behind its doubt
    equal: bool  # it would make the same post as ours, on the same channel
    can_swap: bool  # if we take its post, its own look-up will make up for that

    def likeness(self, listed: Listed) -> Likeness:
        earliest = self.start - (ROUGH_SLACK if self.rough else SLACK)
        return self.sought.likeness(listed) if earliest <= listed.at <= self.end + SLACK else Likeness.NONE


def sought_of(slot: Slot, target: Target, channel: Channel) -> Sought:
    post, adapter = posts.bare(slot, target, channel), channel.adapter
    has_media = not target.parts and bool(texts.media_of(slot, target, channel))
    is_edited = target.work.doubt and target.work.doubt.edited
    options = {option.name: option.of(post.options) for option in adapter.post_options}
    return Sought.of(
        post,
        adapter.uploads(post),
        {} if is_edited else options,
        comments=adapter.replies == "comment",
        has_media=None if is_edited else has_media,
    )


def load(change: Change, ours: Claim, listing: Listing, since: Instant) -> list[Rival]:
    """The account's other targets that may have gone out after `since`, and whose post is not known."""
    channel_ids = account_posts.channels_of(change.connection, ours.channel)
    ids = account_posts.unsettled(change.connection, channel_ids, since, ours.target, change.now)
    others = change.load(Target, ids).values()
    slots = change.load(Slot, [target.slot_id for target in others])
    our_content = _content(ours.slot, ours.target, ours.channel)
    addresses = {each.post.url for each in listing.posts if each.post.url}
    rivals = []
    for target in others:
        doubt, slot = target.work.doubt or Doubt(), slots[target.slot_id]
        channel = change.get(Channel, target.channel_id)
        confirmed_there = target.state == "published" and target.url in addresses
        if confirmed_there or not (target.out or doubt.other_copy):
            continue
        called = bool(target.work.sentinel_at) or not doubt.other_copy
        equal = _content(slot, target, channel) == our_content
        # A person who was asked about it would take our post for theirs, and so would a container that
        # says it was published, unless ours says so too.
        looks_again = target.state == "verifying" and (not target.work.progress or bool(listing.published))
        rough = doubt.earliest.rough if doubt.earliest else called
        start, end = _span(target, listing.reply)
        can_swap = equal and (looks_again or not called)
        rivals.append(Rival(sought_of(slot, target, channel), start, end, rough, called, equal, can_swap))
    return rivals


def _content(slot: Slot, target: Target, channel: Channel) -> tuple[object, ...]:
    sought = sought_of(slot, target, channel)
    media = texts.media_of(slot, target, channel)
    return channel.id, sought.texts, sought.parent, sought.card, media, target.options


def _span(target: Target, reply: Reply) -> tuple[Instant, Instant]:
    """From when to when the target's post would have been made, by the network's clock."""
    work, doubt, end = target.work, target.work.doubt or Doubt(), reply.network_time(reply.at)
    start = doubt.earliest.at if doubt.earliest else reply.earliest(work.first_attempt_at or 0)
    if work.sentinel_at:  # its call is on its way
        return start, end
    if doubt.gaps:
        return start, reply.network_time(doubt.gaps[-1][1])
    return start, doubt.call.window[1] if doubt.call and doubt.call.window else end
