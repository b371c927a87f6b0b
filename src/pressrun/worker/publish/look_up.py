"""Deciding whether a post in doubt is among those that its account lists. One rule serves every platform.

A listed post is adopted only if nothing about it differs, and no other target owns it or could. The post
counts as absent only if every listed post that might be it is explained by another target. Whatever lies
between the two goes to a person, whose answer may then say which post it is.
"""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from enum import Enum, auto

from pressrun.app import App
from pressrun.core.doubt import Doubt
from pressrun.core.templates import URL, address_key
from pressrun.core.time import Instant
from pressrun.net.reply import Reply
from pressrun.net.verdicts import CannotTell, Published, Rejected, Setback
from pressrun.platforms.listing import Likeness, Listed, Listing
from pressrun.platforms.post import Post
from pressrun.store import account_posts
from pressrun.store.database import Connection
from pressrun.store.records import Channel
from pressrun.worker.attempt import Attempt
from pressrun.worker.publish import posts, rivals
from pressrun.worker.publish.call_times import ROUGH_SLACK, CallTimes
from pressrun.worker.publish.rivals import Rival
from pressrun.worker.reports import Claim


class Whose(Enum):
    """What a listed post turns out to be."""

    OURS = auto()
    A_RIVALS = auto()
    CONTESTED = auto()  # it fits our target and another one
    UNEXPLAINED = auto()  # it may be ours although something differs, and it fits no other target


class Absent(Setback):
    """The look-up did not find the post. That is believed only once it has `settled`."""

    def __init__(self, settled: bool) -> None:
        super().__init__("Not on the network" if settled else "Not on the network so far")
        self.settled = settled


def owned(connection: Connection, channel: Channel, post: Post) -> set[str]:
    """The ids and the addresses of the posts that are known to be another target's, or another part's."""
    known = account_posts.live(connection, account_posts.channels_of(connection, channel), _horizon(post))
    return known | {part.id for part in post.earlier}


def owned_now(app: App, channel: Channel, post: Post) -> set[str]:
    """`owned`, for a caller that is in no transaction."""
    with app.database.read() as connection:
        return owned(connection, channel, post)


def _horizon(post: Post) -> Instant:
    """The targets that went out before this cannot own any post that a look-up of this one lists."""
    return post.first_attempt_at - 2 * ROUGH_SLACK


class LookUp:
    """One look-up of a claimed target."""

    def __init__(self, app: App, claim: Claim, doubt: Doubt) -> None:
        self._app, self._claim = app, claim
        bare = posts.bare(claim.slot, claim.target, claim.channel)
        if doubt.extras:  # a network may leave a post out of its list for the options that it was sent with
            bare.options = doubt.extras.options
        self.times = CallTimes(app.clock, doubt, claim.channel.rules, bare)
        self.post = self.times.post
        self._sought = rivals.sought_of(claim.slot, claim.target, claim.channel)
        self._confirmation = doubt.confirmation

    async def find(self, attempt: Attempt) -> Published | None:
        """The post, or None if the network does not show it. Raises CannotTell where it might."""
        seen = await self._ask(attempt)
        if not isinstance(seen, Listing):  # the network was asked by a key, which leaves nothing to judge
            self.times.learn(None)
            return seen[0] if seen else None
        self.times.learn(seen.reply)
        if found := await asyncio.to_thread(self._search, seen):
            if found.processing:
                raise found.processing
            at = seen.reply.our_time(found.at) if self.times.doubt.other_copy else None
            return replace(found.post, at=at, texts=list(filter(found.says, self.post.sent)))
        if seen.otherwise:
            raise seen.otherwise
        if self._lacks_its_link():
            raise CannotTell("Its article's address is not known, so neither are its words.", seen.reply)
        return None

    def _lacks_its_link(self) -> bool:
        """A share that is withdrawn after a restore may be looked up before its article is found."""
        slot = self._claim.slot
        is_waiting = self.times.doubt.is_restored and bool(slot.article_content) and not slot.url
        return is_waiting and any(URL in text for text in self.post.sent)

    async def _ask(self, attempt: Attempt) -> Listing | Sequence[Published]:
        channel = self._claim.channel
        try:
            return await attempt.call("look_up", channel.adapter.look_up, self.post)
        except (CannotTell, Rejected):
            # Mere downtime is no reason to stop a post whose account turns out not to be readable.
            if self.times.doubt.is_mere_downtime and channel.adapter.can_look_up(channel.account):
                return []
            raise

    def _search(self, listing: Listing) -> Listed | None:
        candidates = self._unowned([each for each in listing.posts if self._might_be_ours(each, listing)])
        if not candidates:
            return None
        with self._app.look() as change:
            others = rivals.load(change, self._claim, listing, _horizon(self.post))
        contested: list[Listed] = []
        unexplained: list[Listed] = []
        candidates = self._unowned(candidates)  # again, since a rival may have been settled meanwhile
        named = [each for each in candidates if self._is_named(each)]
        for listed in sorted(candidates, key=self._is_named, reverse=True):
            match self._whose(listed, others, listing):
                case Whose.OURS:
                    return listed
                case Whose.CONTESTED:
                    contested.append(listed)
                case Whose.UNEXPLAINED:
                    unexplained.append(listed)

        if named:
            return named[0]

        # Until it has settled, our post may yet appear, or the other target may find its own.
        if not (self.times.settled and (possible := contested + unexplained)):
            return None
        if self._confirmation and not self._confirmation.url and len(possible) == 1:
            return possible[0]  # a person says that ours is out, and no other post can be it
        if listing.published and len(contested) == 1 and not unexplained:
            return contested[0]  # the network says that ours is out, and no other post can be it
        post = possible[0].post
        name = f"The post at {post.url}" if post.url else f"The post {post.id}"
        otherwise = ", or another that reads the same" if contested else ""
        raise CannotTell(f"{name} may be this one{otherwise}", listing.reply, shown=post)

    def _is_named(self, listed: Listed) -> bool:
        """Whether it is the post at the address that a person confirmed."""
        given, url = self._confirmation and self._confirmation.url, listed.post.url
        return bool(given and url and not listed.parent and address_key(given) == address_key(url))

    def _might_be_ours(self, listed: Listed, listing: Listing) -> bool:
        likeness = self._sought.likeness(listed)
        if likeness == Likeness.SURE:
            return True
        if likeness > Likeness.NONE or self._is_named(listed):
            return self.times.is_possible(listed.at, listing.reply, self.post.slack)
        # The network may have rewritten the words in a way that no adapter foresaw.
        return (
            listed.parent == self._sought.parent
            and listing.published is not False
            and self.times.is_during_the_call(listed.at)
            and self.times.had_a_sender(listed.at, listing.reply, self.post.slack)
        )

    def _whose(self, listed: Listed, others: list[Rival], listing: Listing) -> Whose:
        """A rival that is taken to own the post is removed from `others`: it explains no second one."""
        likeness = self._sought.likeness(listed)
        if likeness == Likeness.SURE:
            return Whose.OURS
        fitting = [rival for rival in others if rival.likeness(listed) >= Likeness.ALL]
        if any(rival.likeness(listed) == Likeness.SURE for rival in fitting):
            return Whose.A_RIVALS
        if likeness < Likeness.ALL or listing.published is False:
            return Whose.A_RIVALS if fitting else Whose.UNEXPLAINED

        # From here on, nothing that the network shows tells the post from ours.
        if owner := self._likelier_owner(listed, fitting, listing.reply):
            others.remove(owner)
            return Whose.A_RIVALS
        if not all(rival.can_swap for rival in fitting):
            return Whose.CONTESTED
        in_time = self.times.is_in_time(listed.at, listing.reply)
        return Whose.OURS if in_time and self._is_recognisable() else Whose.UNEXPLAINED

    def _is_recognisable(self) -> bool:
        """Whether agreeing with a listed post is proof enough, given that pictures cannot be compared."""
        if self._sought.has_media and self.times.doubt.is_mere_downtime:
            return False  # nothing says that it was sent, so the same words may be under another picture
        return any(self.post.sent) or bool(self.post.progress)

    def _likelier_owner(self, listed: Listed, fitting: list[Rival], reply: Reply) -> Rival | None:
        """A rival whose call fits the post, where only downtime or a wrong clock could make it ours."""
        too_old = listed.at < self.post.earliest(reply)
        for rival in fitting:
            in_its_time = rival.called and rival.start <= listed.at
            if in_its_time and (self.times.doubt.is_mere_downtime or (too_old and rival.equal)):
                return rival
        return None

    def _unowned(self, listed: list[Listed]) -> list[Listed]:
        taken = owned_now(self._app, self._claim.channel, self.post) if listed else set()
        # A comment has the address of the post above it, so only its id counts.
        return [
            each
            for each in listed
            if taken.isdisjoint({each.post.id, *each.versions})
            and (each.parent or each.post.url not in taken)
        ]
