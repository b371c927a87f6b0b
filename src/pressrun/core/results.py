"""Adding up counts. A total is None when no post gave that number, and says how many posts it leaves out."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, cast

from typing_extensions import TypedDict

from pressrun.core.counts import METRICS, Counts

INTERACTIONS = ("likes", "reposts", "replies", "quotes")
TOTALS = ("interactions", *METRICS)


class Totals(TypedDict):
    posts: int
    interactions: int | None  # likes, reposts, replies and quotes together
    likes: int | None
    reposts: int | None
    replies: int | None
    quotes: int | None
    views: int | None
    clicks: int | None
    unknown: dict[str, int]  # for each total, how many of the posts it leaves out


class Tally(NamedTuple):
    """The counts of some live posts. Both sequences are in the order of `TOTALS`."""

    posts: int = 0
    sums: Sequence[int] = (0,) * len(TOTALS)
    known: Sequence[int] = (0,) * len(TOTALS)  # how many posts went into each sum

    @property
    def interactions(self) -> int | None:
        return self.sums[0] if self.known[0] else None

    def columns(self) -> tuple[int, ...]:
        """In the order in which it is stored."""
        return self.posts, *self.sums, *self.known

    def view(self) -> Totals:
        each = list(zip(TOTALS, self.sums, self.known, strict=True))
        sums = {name: total if known else None for name, total, known in each}
        unknown = {name: self.posts - known for name, _, known in each}
        return cast(Totals, {"posts": self.posts, **sums, "unknown": unknown})


def together(tallies: Iterable[Tally]) -> Tally:
    if len(every := list(tallies)) == 1:
        return every[0]
    posts, sums, known = zip(Tally(), *every, strict=True)
    return Tally(sum(posts), [*map(sum, zip(*sums, strict=True))], [*map(sum, zip(*known, strict=True))])


def tally_of(counts: Counts | None) -> Tally:
    """Of one post."""
    counts = counts or Counts()
    parts = [number for name in INTERACTIONS if (number := getattr(counts, name)) is not None]
    numbers = [sum(parts) if parts else None, *counts]
    return Tally(1, [number or 0 for number in numbers], [int(number is not None) for number in numbers])
