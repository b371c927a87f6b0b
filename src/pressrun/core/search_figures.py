"""How a page did in search. The API gives a figure for each day, and an export one for its whole period."""

from collections.abc import Iterable, Sequence
from datetime import date, timedelta
from itertools import pairwise
from typing import NamedTuple

COMPARED_DAYS = 28


class Figure(NamedTuple):
    first: date
    last: date
    clicks: int
    impressions: int
    position: float | None  # the average; there is none without impressions

    @property
    def days(self) -> int:
        return (self.last - self.first).days + 1


def added(figures: Sequence[Figure]) -> Figure:
    """Positions weigh by their impressions, as in Search Console's own averages."""
    firsts, lasts, clicks, each_shown, positions = zip(*figures, strict=True)
    impressions = sum(each_shown)
    weighted = sum(
        [position * shown for position, shown in zip(positions, each_shown, strict=True) if position]
    )
    position = round(weighted / impressions, 2) if impressions else None
    return Figure(min(firsts), max(lasts), sum(clicks), impressions, position)


def _apart(figures: Iterable[Figure], enough: int | None = None) -> list[Figure]:
    """Each figure that shares no day with one taken before it, until they cover `enough` days."""
    taken, covered = [], set[int]()
    for figure in figures:
        if enough and len(covered) >= enough:
            break
        if covered.isdisjoint(days := range(figure.first.toordinal(), figure.last.toordinal() + 1)):
            taken.append(figure)
            covered.update(days)
    return taken


def within(figures: Iterable[Figure], first: date, last: date) -> list[Figure]:
    """Figures that lie wholly in the period and count no day twice. An export's cannot be split by day."""
    inside = sorted((each for each in figures if first <= each.first and each.last <= last), reverse=True)
    if all(earlier.last < later.first for later, earlier in pairwise(inside)):
        return inside
    choices = (_apart(sorted(inside, key=lambda each: each.days, reverse=way)) for way in (False, True))
    return max(choices, key=lambda choice: sum(each.days for each in choice))


def before(figures: Iterable[Figure], day: date) -> list[Figure]:
    """The nearest ones that end before the day."""
    earlier = (each for each in figures if each.last < day)
    return _apart(sorted(earlier, key=lambda each: (day - each.last, each.days)), COMPARED_DAYS)


def after(figures: Iterable[Figure], day: date) -> list[Figure]:
    """The nearest ones that begin on the day or later."""
    return _apart(sorted(each for each in figures if each.first >= day), COMPARED_DAYS)


def latest(figures: Sequence[Figure]) -> list[Figure]:
    return before(figures, max(each.last for each in figures) + timedelta(days=1)) if figures else []
