"""Asking a network about a post in doubt, and judging what it shows. One rule serves every platform.

A listed post is adopted only if nothing about it differs, and no other target owns it or could. The post
counts as absent only if every listed post that might be it is explained by another target.
"""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass

from pressrun.app import App
from pressrun.core.doubt import Doubt, is_of_another_copy
from pressrun.core.time import DAY, SECOND, Duration, Instant
from pressrun.engine import posts, texts
from pressrun.engine.claims import Claim
from pressrun.platforms.listing import Likeness, Listed, Listing, Sought
from pressrun.platforms.reply import Reply
from pressrun.platforms.verdicts import CannotTell, Published, Setback
from pressrun.store import account_posts
from pressrun.store.records import Channel, Slot, Target

# A post with the same words that seems older than the call by no more than this may still be the call's.
_SLACK = 30 * SECOND  # the server that stamps a post is not the one that tells the time
_ROUGH_SLACK = DAY  # where our clock may have stepped unseen, it can be off by a whole time zone
_SAME_TIME = 2 * SECOND  # networks tell the time in whole seconds


def sought_of(slot: Slot, target: Target, channel: Channel) -> Sought:
    post, adapter = posts.bare(slot, target, channel), channel.adapter
    has_media = not target.parts and bool(texts.media_of(slot, target, channel))
    return Sought.of(
        post,
        adapter.uploads(post),
        channel.options,
        comments=adapter.replies == "comment",
        has_media=None if (target.doubt or {}).get("edited") else has_media,
    )


@dataclass
class _Rival:
    """Another target that may have a post on the account, made between these times by the network's clock."""

    sought: Sought
    start: Instant
    end: Instant
    interchangeable: bool  # its post would be the same as ours in every way, and no call of its own made it


class LookUp:
    """One look-up of a claimed target. Hand `post` to the adapter, and what it saw to `judge`."""

    def __init__(self, app: App, claim: Claim) -> None:
        self._app, self._claim = app, claim
        self._doubt = doubt = claim.target.doubt or {}
        self._began = app.clock.now()
        self._own_call = bool(doubt.get("settles_at")) and not is_of_another_copy(doubt)
        self._elapsed = app.clock.since(doubt.get("mark")) if self._own_call else None
        self.learned: Doubt = {}  # to be stored with the doubt, whatever the outcome

        self.post = post = posts.bare(claim.slot, claim.target, claim.channel)
        self._called_at = doubt.get("called_at", post.first_attempt_at if self._own_call else None)
        if self._elapsed is not None and self._called_at is not None:
            # If the clock has stepped back since, the call was earlier by its present reckoning.
            self._called_at = min(self._called_at, self._began - self._elapsed)
            post.first_attempt_at = min(post.first_attempt_at, self._called_at)
        self._rough = doubt.get("rough", self._own_call and self._elapsed is None)
        post.since, post.slack = doubt.get("since"), _ROUGH_SLACK if self._rough else _SLACK

    @property
    def settled(self) -> bool:
        """Whether the network had had its time to show the post when this look-up began."""
        return self._began >= (self._doubt | self.learned)["settles_at"]

    async def judge(self, seen: Listing | Sequence[Published]) -> Published | None:
        """The post, or None if the network does not show it. Raises CannotTell where it might."""
        if isinstance(seen, Listing):
            self._keep_time(seen.reply)
            return await asyncio.to_thread(self._choose, seen)
        self._keep_time(None)
        return seen[0] if seen else None

    def is_owned(self, post: Published) -> bool:
        """Whether the post is known to be another target's, or another part's."""
        return not self._unowned([Listed(post, 0, bool)])

    # Time. Our clock may be stepped at any moment, so it is checked against one that is not.

    def _keep_time(self, reply: Reply | None) -> None:
        rules, window = self._claim.channel.rules, self._doubt.get("window")
        span = rules.timeout + rules.settle
        if reply:
            self.learned |= {"since": self.post.earliest(reply), "rough": self._rough}
        if reply and not window and self._called_at is not None:
            # Without knowing how long ago the call was, the network's time starts now.
            ago = (self._elapsed or 0) if self._own_call else reply.at - self._called_at
            window = [reply.earliest(self._called_at), reply.network_time(reply.at) - ago + span]
            self.learned["window"] = window
        if self._elapsed is not None:
            self._settle_in(span - self._elapsed, self._began)
        elif self._own_call and reply and window:
            self._settle_in(window[1] - reply.network_time(reply.at), reply.at)

    def _settle_in(self, left: Duration, now: Instant) -> None:
        if abs(now + left - self._doubt["settles_at"]) > _SAME_TIME:
            self.learned["settles_at"] = now + left

    # Whose the listed posts are.

    def _choose(self, listing: Listing) -> Published | None:
        claim = self._claim
        sought = sought_of(claim.slot, claim.target, claim.channel)
        possible = self._unowned([each for each in listing.posts if self._might_be_it(each, sought, listing)])
        rivals = self._rivals(listing, sought) if possible else []
        possible = self._unowned(possible)  # a target that was settled meanwhile is no longer a rival
        contested: list[Listed] = []
        unexplained: list[Listed] = []
        for listed in possible:
            claims = [
                (rival.sought.likeness(listed), rival.interchangeable)
                for rival in rivals
                if rival.start - _SLACK <= listed.at <= rival.end + _SLACK
            ]
            theirs = max((likeness for likeness, _ in claims), default=Likeness.NONE)
            ours = sought.likeness(listed)
            if ours == Likeness.SURE:
                return _live(listed)
            if ours == Likeness.ALL and theirs < Likeness.SURE and listing.published is not False:
                alone = all(
                    likeness < Likeness.ALL or interchangeable for likeness, interchangeable in claims
                )
                if alone and self._may_adopt(listed, listing.reply):
                    return _live(listed)
                (unexplained if alone else contested).append(listed)
            elif theirs < Likeness.ALL:
                unexplained.append(listed)
        return self._conclude(listing, contested, unexplained)

    def _conclude(
        self, listing: Listing, contested: list[Listed], unexplained: list[Listed]
    ) -> Published | None:
        # Until it has settled, the post may yet appear, or the other target may find its own.
        if self.settled and (doubtful := contested + unexplained):
            if listing.published and len(contested) == len(doubtful) == 1:
                return _live(contested[0])
            first = doubtful[0].post
            why = "or another that reads the same" if contested else "though not everything about it agrees"
            name = f"The post at {first.url}" if first.url else f"The post {first.id}"
            raise CannotTell(f"{name} may be this one, {why}", listing.reply)
        if isinstance(listing.otherwise, Setback):
            raise listing.otherwise
        return None if contested or unexplained else listing.otherwise

    def _might_be_it(self, listed: Listed, sought: Sought, listing: Listing) -> bool:
        likeness = sought.likeness(listed)
        if likeness == Likeness.SURE:
            return True
        if not self._in_a_gap(listed, listing.reply, self.post.slack):
            return False
        if likeness > Likeness.NONE:
            return listed.at >= self.post.listed_from(listing.reply)
        # The network may have rewritten the words in a way that no adapter foresaw.
        window = (self._doubt | self.learned).get("window")
        during_the_call = window is not None and window[0] <= listed.at <= window[1]
        return during_the_call and listed.parent == sought.parent and listing.published is not False

    def _may_adopt(self, listed: Listed, reply: Reply) -> bool:
        has_marks = any(self.post.sent) or bool(self.post.progress)  # otherwise any picture would do
        return has_marks and listed.at >= self.post.earliest(reply) and self._in_a_gap(listed, reply)

    def _in_a_gap(self, listed: Listed, reply: Reply, slack: Duration = 0) -> bool:
        """If only another copy can have sent the post, whether this one was made while that may have run."""
        gaps = self._doubt.get("gaps")
        return not gaps or any(
            reply.earliest(start) - slack <= listed.at <= reply.network_time(end) + SECOND
            for start, end in gaps
        )

    @property
    def _recently(self) -> Instant:
        return self.post.first_attempt_at - 2 * _ROUGH_SLACK

    def _unowned(self, listed: list[Listed]) -> list[Listed]:
        if not listed:
            return []
        with self._app.database.read() as connection:
            channel_ids = account_posts.channels_of(connection, self._claim.channel)
            owned = account_posts.live(connection, channel_ids, self._recently)
        owned |= {part.id for part in self.post.earlier}
        # A comment has the address of the post above it.
        return [
            each
            for each in listed
            if each.post.id not in owned and (each.parent or each.post.url not in owned)
        ]

    def _rivals(self, listing: Listing, our_sought: Sought) -> list[_Rival]:
        ours, addresses = self._claim, {each.post.url for each in listing.posts} - {None}
        our_media = texts.media_of(ours.slot, ours.target, ours.channel)
        with self._app.look() as change:
            channel_ids = account_posts.channels_of(change.connection, ours.channel)
            ids = account_posts.unsettled(change.connection, channel_ids, self._recently, ours.target)
            others = change.load(Target, ids).values()
            slots = change.load(Slot, [target.slot_id for target in others])
            channels = change.load(Channel, channel_ids)
        rivals = []
        for target in others:
            doubt, slot, channel = target.doubt or {}, slots[target.slot_id], channels[target.channel_id]
            confirmed_there = target.state == "published" and target.url in addresses
            if confirmed_there or not (target.out or is_of_another_copy(doubt)):
                continue
            sought = sought_of(slot, target, channel)
            same = sought == our_sought and texts.media_of(slot, target, channel) == our_media
            no_call = is_of_another_copy(doubt) and not target.publish_started_at
            interchangeable = same and no_call and channel.id == ours.channel.id
            rivals.append(_Rival(sought, *_span(target, listing.reply), interchangeable))
        return rivals


def _span(target: Target, reply: Reply) -> tuple[Instant, Instant]:
    """Between which times a post of this target can have been stamped, as far as is known."""
    doubt, now = target.doubt or {}, reply.network_time(reply.at)
    if target.publish_started_at:  # its call is on its way
        return 0, now
    if "gaps" in doubt:
        return reply.earliest(target.first_attempt_at or 0), reply.network_time(doubt["gaps"][-1][1])
    start = doubt.get("since", 0) - (_ROUGH_SLACK if doubt.get("rough") else 0)
    return start, doubt["window"][1] if "window" in doubt else now


def _live(listed: Listed) -> Published:
    if listed.processing:
        raise listed.processing
    return listed.post
