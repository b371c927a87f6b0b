"""When a repeat may go, so that it takes nothing from new posts."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import takewhile
from typing import Literal, TypeAlias
from zoneinfo import ZoneInfo

from pressrun.core.rules import BUSY_PERIOD, Evergreen, Rules
from pressrun.core.time import DAY, HOUR, WEEK, Instant
from pressrun.core.timing import Timeline, posting_times
from pressrun.core.wallclock import need_zone

Repeat: TypeAlias = Literal["follow_up", "evergreen"]

DISTANCE = HOUR  # from any other post, unless the channel's gap is longer
PATIENCE = WEEK  # a repeat that finds no room within this of its own time is dropped
_PLANNED = 2 * WEEK  # new posts up to this far ahead can share 7 days with a repeat of the coming week
# An evergreen repeat is on the calendar for at least this long. So a person can skip it, and a backup that
# is younger than this knows every one that can have gone out.
NOTICE = 2 * DAY


def silent_until(setting: Evergreen, lost_times: list[list[Instant]] | None) -> Instant:
    """Any article may have been repeated in a time that a restore has lost, so all of them rest."""
    return max((end + setting.cooldown for start, end in lost_times or () if end - start > NOTICE), default=0)


class Room:
    """What a channel's posts, sent and expected, leave for repeats.

    Nobody knows which new posts will come, and a repeat that is out cannot give its place under the cap
    back. So repeats take half of what the busiest week of new posts leaves of the cap, past or planned.
    """

    def __init__(
        self,
        rules: Rules,
        zone: ZoneInfo | None,
        now: Instant,
        posts: Iterable[tuple[Instant, Repeat | None]],
    ) -> None:
        self._rules, self._zone, posts = rules, zone, sorted(posts, key=lambda post: post[0])
        share = None
        if cap := rules.weekly_cap:
            lately = [at for at, repeat in posts if not repeat and now - BUSY_PERIOD < at <= now + _PLANNED]
            busiest = max((bisect_left(lately, at + WEEK) - n for n, at in enumerate(lately)), default=0)
            share = max(0, min(cap, cap - busiest + 1) // 2)
        self._is_full = share == 0
        per_week = rules.evergreen and rules.evergreen.per_week
        # Where there are posting times to choose from, the week's articles are spread over them.
        spread = WEEK // (2 * per_week) if per_week and len(rules.posting_times) > 2 * per_week else 0
        self._all = Timeline(replace(rules, min_gap=max(rules.min_gap, DISTANCE)), zone, ())
        self._repeats = Timeline(replace(rules, weekly_cap=share), zone, ())
        self._evergreen = Timeline(replace(rules, weekly_cap=per_week, min_gap=spread), zone, ())
        for at, repeat in posts:
            self.take(at, repeat)

    def take(self, at: Instant, repeat: Repeat | None) -> None:
        for timeline in self._timelines(repeat):
            timeline.take(at)

    def first_free(self, at: Instant, repeat: Repeat, until: Instant) -> Instant | None:
        """`at` itself if it is free. Otherwise a later time, which for evergreen is a posting time."""
        if self._is_full or at > until:
            return None
        if repeat == "evergreen" and self._next(at, repeat) > at:
            return next(self.free_posting_times(at, until), None)
        while at <= until and (later := self._next(at, repeat)) > at:
            at = later
        return at if at <= until else None

    def free_posting_times(self, after: Instant, until: Instant) -> Iterator[Instant]:
        """For evergreen. What is taken meanwhile counts for the times that follow."""
        if self._rules.posting_times and not self._is_full:
            times = posting_times(after, self._rules.posting_times, need_zone(self._zone, "Evergreen"))
            for at in takewhile(lambda at: at <= until, times):
                if self._next(at, "evergreen") == at:
                    yield at

    def _next(self, at: Instant, repeat: Repeat) -> Instant:
        return max(timeline.first_free(at)[0] for timeline in self._timelines(repeat))

    def _timelines(self, repeat: Repeat | None) -> list[Timeline]:
        """Those on which such a post counts."""
        if repeat == "evergreen":
            return [self._all, self._repeats, self._evergreen]
        return [self._all, self._repeats] if repeat else [self._all]
