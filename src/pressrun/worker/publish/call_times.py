"""When a post in doubt can have been made, and from when its absence is believed.

Our clock may be stepped at any moment, so neither answer rests on it alone. The process that made the call
measures the time since then with its steady clock. Any other process goes by the network's clock.
Each time is reckoned once, as a look-up begins, and a look-up during which the clock steps is repeated.
"""

from dataclasses import replace

from pressrun.core.doubt import Doubt, Earliest
from pressrun.core.rules import Rules
from pressrun.core.time import DAY, SECOND, Clock, Duration, Instant
from pressrun.net.reply import Reply
from pressrun.net.verdicts import Retry
from pressrun.platforms.post import Post
from pressrun.worker.reports import SEND_WITHIN

# A post that seems older than a call by no more than this may still be that call's.
SLACK = 30 * SECOND  # the server that stamps a post is not the one that tells the time
ROUGH_SLACK = DAY  # where our clock may have stepped unseen, it can be off by a whole time zone

_SAME_TIME = 2 * SECOND  # networks tell the time in whole seconds
_DRIFT = SECOND // 4  # less than this is no step: a cluster's clock keeps following its database's


class CallTimes:
    """The times behind one target's doubt, as one look-up sees them."""

    def __init__(self, clock: Clock, doubt: Doubt, rules: Rules, post: Post) -> None:
        self.doubt = doubt  # with what `learn` has added
        self._time_to_appear = rules.timeout + rules.settle
        self._clock, self._began, self._began_mark = clock, clock.now(), clock.mark()

        own_call = None if doubt.other_copy else doubt.call
        self._is_own_call = own_call is not None
        self._elapsed = clock.since(own_call.mark) if own_call else None
        self._rough = doubt.earliest.rough if doubt.earliest else self._is_own_call and self._elapsed is None
        self._called_at, first_attempt_at = doubt.call.at if doubt.call else 0, post.first_attempt_at
        if self._elapsed is not None:
            # If the clock has stepped back since, the call was earlier by its present reckoning.
            self._called_at = min(self._called_at, self._began - self._elapsed - _DRIFT)
            first_attempt_at = min(first_attempt_at, self._called_at)

        # The post, with the times that tell an adapter how much of the account to list.
        self.post = replace(
            post,
            first_attempt_at=first_attempt_at,
            since=doubt.earliest.at if doubt.earliest else None,
            slack=ROUGH_SLACK if self._rough else SLACK,
            # An upload of ours would prove a post to be ours at any time.
            until=None if post.progress else max((end for _, end in doubt.gaps), default=None),
        )

    @property
    def settled(self) -> bool:
        """Whether the network had had its time to show the post when this look-up began."""
        return self._began >= self.doubt.settles_at

    def learn(self, reply: Reply | None) -> None:
        """The times by the network's clock, if `reply` tells it, and a `settles_at` that no step affects."""
        if reply:
            self._require_no_step(reply)
            self.doubt = replace(self.doubt, earliest=Earliest(self.post.earliest(reply), self._rough))
        if not (call := self.doubt.call):
            return
        window, settles_at = call.window, call.settles_at
        if reply and not window:
            start = reply.earliest(self._called_at)
            ago = self._elapsed if self._is_own_call else reply.at - self._called_at
            if ago is None:
                # Nothing tells how old the sentinel is, so a frozen worker may yet make the call.
                ago = -SEND_WITHIN
                # Our clock may have stepped back unseen since the call, but no call came before the first.
                start = min(start, self.post.earliest(reply))
            window = start, reply.network_time(reply.at) - ago + self._time_to_appear
        if self._elapsed is not None:
            settles_at = self._began - self._elapsed + self._time_to_appear
        elif self._is_own_call and reply and window:
            settles_at = reply.at + window[1] - reply.network_time(reply.at)
        if abs(settles_at - call.settles_at) <= _SAME_TIME:
            settles_at = call.settles_at
        self.doubt = replace(self.doubt, call=replace(call, window=window, settles_at=settles_at))

    def _require_no_step(self, reply: Reply) -> None:
        """After a step, the adapter may have listed too little, and no time here agrees with the reply's."""
        now, passed = self._clock.now(), self._clock.since(self._began_mark) or 0
        steady = abs(now - self._began - passed) <= _DRIFT
        if not (steady and self._began - _DRIFT <= reply.at <= now + _DRIFT):
            raise Retry("This machine's clock was set while the network was being asked", reply)

    def is_during_the_call(self, made_at: Instant) -> bool:
        """Whether a post was made between the latest call and the end of its time to appear."""
        if not (self.doubt.call and self.doubt.call.window):
            return False
        start, end = self.doubt.call.window
        # The start rests on our clock, so an unseen step back puts it too late. The end is the network's.
        return start - (ROUGH_SLACK if self._rough else 0) <= made_at <= end

    def is_in_time(self, made_at: Instant, reply: Reply) -> bool:
        """Whether a post that agrees in all else is taken for the call's, allowing for a small step."""
        return self.is_possible(made_at, reply, SLACK if self._rough else 0)

    def is_possible(self, made_at: Instant, reply: Reply, slack: Duration = 0) -> bool:
        """Whether a post was made since the first attempt, and while whoever may have sent it was running."""
        return made_at >= self.post.earliest(reply) - slack and self.had_a_sender(made_at, reply, slack)

    def had_a_sender(self, made_at: Instant, reply: Reply, slack: Duration) -> bool:
        """If only another copy can have sent the post, whether it may have been running at that time."""
        return not self.doubt.gaps or any(
            reply.earliest(start) - slack <= made_at <= reply.network_time(end) + SECOND
            for start, end in self.doubt.gaps
        )
