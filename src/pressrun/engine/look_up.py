"""Asking a network about a post in doubt, and judging what it shows. One rule serves every platform.

A listed post is adopted only if nothing about it differs, and no other target owns it or could. The post
counts as absent only if every listed post that might be it is explained by another target.
"""

import asyncio
from collections.abc import Sequence

from pressrun.app import App
from pressrun.core.doubt import Doubt, is_mere_downtime, is_of_another_copy
from pressrun.core.time import SECOND, Duration, Instant
from pressrun.engine import posts, rivals
from pressrun.engine.claims import Claim
from pressrun.engine.rivals import ROUGH_SLACK, SLACK, Rival
from pressrun.platforms.listing import Likeness, Listed, Listing, Sought
from pressrun.platforms.reply import Reply
from pressrun.platforms.verdicts import CannotTell, Published
from pressrun.store import account_posts

_SAME_TIME = 2 * SECOND  # networks tell the time in whole seconds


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
        post.since, post.slack = doubt.get("since"), ROUGH_SLACK if self._rough else SLACK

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
        sought = rivals.sought_of(claim.slot, claim.target, claim.channel)
        possible = self._unowned([each for each in listing.posts if self._might_be_it(each, sought, listing)])
        if not possible:
            return self._conclude(listing, [], [])
        with self._app.look() as change:
            others = rivals.load(change, claim, listing, self._recently)
        contested: list[Listed] = []
        unexplained: list[Listed] = []
        for listed in self._unowned(possible):  # again, since a rival may have been settled meanwhile
            ours = sought.likeness(listed)
            if ours == Likeness.SURE:
                return _live(listed)
            fitting = [rival for rival in others if rival.likeness(listed) >= Likeness.ALL]
            if any(rival.likeness(listed) == Likeness.SURE for rival in fitting):
                continue
            if ours < Likeness.ALL or listing.published is False:
                if not fitting:
                    unexplained.append(listed)
            elif owner := self._likelier_owner(listed, fitting, listing.reply):
                others.remove(owner)  # it explains one post, and no more
            elif not all(rival.can_swap for rival in fitting):
                contested.append(listed)
            elif self._may_adopt(listed, listing.reply):
                return _live(listed)
            else:
                unexplained.append(listed)
        return self._conclude(listing, contested, unexplained)

    def _likelier_owner(self, listed: Listed, fitting: list[Rival], reply: Reply) -> Rival | None:
        """A rival whose call fits the post, where only downtime or a wrong clock could make it ours."""
        too_old = listed.at < self.post.earliest(reply)
        for rival in fitting:
            in_its_time = rival.called and rival.start <= listed.at
            if in_its_time and (is_mere_downtime(self._doubt) or (too_old and rival.equal)):
                return rival
        return None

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
        if listing.otherwise:
            raise listing.otherwise
        return None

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
        return self.post.first_attempt_at - 2 * ROUGH_SLACK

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


def _live(listed: Listed) -> Published:
    if listed.processing:
        raise listed.processing
    return listed.post
