"""Where a chart's marks go, in percent of its width and height. The templates draw them as SVG.

Percentages let one chart fit a phone and a printed page while its labels keep their size.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from itertools import groupby
from math import floor, log10
from typing import Any, NamedTuple

from pressrun.actions.views.results import DayResults
from pressrun.actions.views.results.search import SearchView
from pressrun.core.results import INTERACTIONS, Totals

_MEASURES = ("interactions", "posts", "views", "clicks", "likes", "reposts", "replies")
_MOST_BARS = 62  # days; a longer period has a bar for each week


class Label(NamedTuple):
    at: float
    words: str


class Part(NamedTuple):
    name: str
    top: float
    height: float


class Bar(NamedTuple):
    left: float
    width: float
    days: str  # in words
    posts: int
    value: int | None
    unknown: int  # the posts that the value leaves out
    parts: list[Part]


@dataclass
class Axes:
    levels: list[Label]
    dates: list[Label]


@dataclass
class Bars(Axes):
    measure: str
    each: str  # day or week
    bars: list[Bar]


@dataclass
class Line(Axes):
    days: list[str]  # the points of each run of days that follow one another
    periods: list[tuple[float, float, float]]  # an export's left end, right end and level
    marks: list[float]  # the days on which the article was shared


def measures(totals: Totals) -> list[str]:
    """The four totals to show first. One that is unknown gives way to one that is known."""
    return sorted(_MEASURES, key=lambda name: totals.get(name) is None)[:4]


def percent(number: float) -> str:
    return f"{round(number, 2)}%"


def day_words(day: str | date) -> str:
    day = date.fromisoformat(str(day))
    return f"{day.day} {day:%b}"


def span_words(first: str, last: str, *, year: bool = False) -> str:
    ending = f" {last[:4]}" * year
    beginning = f" {first[:4]}" * (first[:4] != last[:4] and year)
    return (f"{day_words(first)}{beginning} – " if first != last else "") + day_words(last) + ending


def _ceiling(most: float) -> int:
    """A round number at or above it, whose half is round too."""
    unit: int = 10 ** floor(log10(max(most, 2)))
    tops = (round(unit * factor) for factor in (1, 1.2, 1.6, 2, 3, 4, 6, 8, 10))
    return next(top for top in tops if top >= most and top % 2 == 0)


def _short(number: int) -> str:
    size, letter = next(
        (each for each in ((10**9, "B"), (10**6, "M"), (1000, "k")) if number >= each[0]), (1, "")
    )
    return f"{number / size:g}{letter}"


def _levels(top: int) -> list[Label]:
    return [Label(0, _short(top)), Label(50, _short(top // 2)), Label(100, "0")]


def _dates(days: Sequence[str | date]) -> list[Label]:
    """Five at most, which a phone has room for."""
    step = len(days) // 5 + 1
    return [
        Label((at + 0.5) * 100 / len(days), day_words(days[at])) for at in range(step // 2, len(days), step)
    ]


def _sum(days: Sequence[Any], name: str) -> int | None:
    known = [day["totals"][name] for day in days if day["totals"][name] is not None]
    return sum(known) if known else None


def bars(days: list[DayResults], measure: str) -> Bars:
    weekly = len(days) > _MOST_BARS
    in_week = groupby(days, lambda day: date.fromisoformat(day["date"]).isocalendar()[:2])
    groups = [[*week] for _, week in in_week] if weekly else [[day] for day in days]
    top, room, drawn = _ceiling(max(_sum(group, measure) or 0 for group in groups)), 100 / len(groups), []
    for number, group in enumerate(groups):
        level, parts = 100.0, []
        for name in INTERACTIONS if measure == "interactions" else (measure,):
            if height := (_sum(group, name) or 0) * 100 / top:
                parts.append(Part(name, level := level - height, height))
        words = span_words(group[0]["date"], group[-1]["date"])
        unknown = sum(day["totals"]["unknown"].get(measure, 0) for day in group)
        posts = _sum(group, "posts") or 0
        drawn.append(
            Bar((number + 0.16) * room, 0.68 * room, words, posts, _sum(group, measure), unknown, parts)
        )
    dates = _dates([group[0]["date"] for group in groups])
    return Bars(_levels(top), dates, measure, "week" if weekly else "day", drawn)


def search_line(history: list[SearchView], shared_on: list[str], measure: str) -> Line:
    """Clicks a day, or the position, which is better the higher it is drawn."""

    def number(day: str) -> int:
        return date.fromisoformat(day).toordinal()

    first, last = min(number(each["first_day"]) for each in history), number(history[-1]["last_day"])
    values = [each["clicks"] / each["days"] if measure == "clicks" else each["position"] for each in history]
    top, room = _ceiling(max(value or 0 for value in values)), 100 / (last - first + 1)
    runs, periods, previous = list[list[str]](), [], 0
    for each, value in zip(history, values, strict=True):
        if value is None:
            continue
        level = 100 - value * 100 / top if measure == "clicks" else value * 100 / top
        start, end = number(each["first_day"]), number(each["last_day"])
        if each["days"] > 1:
            periods.append(((start - first) * room, (end - first + 1) * room, level))
            continue
        point = f"{(start - first + 0.5) * room:.2f},{level:.2f}"
        if start != previous + 1:
            runs.append([point])  # with the point twice, a lone day shows as a dot
        runs[-1].append(point)
        previous = start
    levels = _levels(top) if measure == "clicks" else [Label(100 / top, "1"), Label(100, str(top))]
    marks = [(number(day) - first + 0.5) * room for day in shared_on if first <= number(day) <= last]
    dates = _dates([date.fromordinal(day) for day in range(first, last + 1)])
    return Line(levels, dates, [" ".join(run) for run in runs], periods, marks)


def month_words(month: str) -> str:
    return f"{date.fromisoformat(f'{month}-01'):%B %Y}"
