"""Search figures as every face shows them."""

from collections.abc import Sequence
from datetime import date
from functools import lru_cache

from typing_extensions import TypedDict

from pressrun.core.search_figures import Figure, added

_written = lru_cache(maxsize=1024)(date.isoformat)  # every article's figures have the same days


class SearchView(TypedDict):
    first_day: str
    last_day: str
    days: int  # those that the figures cover, which are fewer where some are unknown
    clicks: int
    impressions: int
    position: float | None  # the average; 1 is the top


def search_view(figure: Figure) -> SearchView:
    return {
        "first_day": _written(figure.first),
        "last_day": _written(figure.last),
        "days": figure.days,
        "clicks": figure.clicks,
        "impressions": figure.impressions,
        "position": figure.position,
    }


def search_total(figures: Sequence[Figure]) -> SearchView | None:
    """For figures that share no day."""
    if not figures:
        return None
    return {**search_view(added(figures)), "days": sum(each.days for each in figures)}
