"""What the posts of a period achieved: by day, article, channel and label."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import date, time, timedelta
from zoneinfo import ZoneInfo

from typing_extensions import TypedDict

from pressrun.actions.caller import Caller
from pressrun.actions.views import iso
from pressrun.actions.views.results.search import SearchView, search_total, search_view
from pressrun.core import search_figures as searching
from pressrun.core.errors import BadInput
from pressrun.core.results import Tally, Totals, together
from pressrun.core.time import Instant, to_datetime
from pressrun.core.wallclock import on
from pressrun.publishing.counted import why_not_counted
from pressrun.store import paging, results, search_figures
from pressrun.store.change import Change
from pressrun.store.lists.found import label_names
from pressrun.store.periods import Period
from pressrun.store.records import Article, Channel

USUAL_DAYS, MOST_DAYS = 30, 366
USUAL = 20  # articles
MOST_CHANNELS = 100
MOST_LABELS = 20
MOST_LINKS = 20  # for each article


class DayResults(TypedDict):
    date: str
    totals: Totals  # of the posts that went out that day


class ChannelResults(TypedDict):
    channel: str
    platform: str
    totals: Totals
    not_counted: str | None  # why its counts are not read


class LabelResults(TypedDict):
    label: str
    totals: Totals


class LiveLink(TypedDict):
    channel: str
    platform: str
    url: str


class ArticleResults(TypedDict):
    id: int
    title: str
    url: str
    totals: Totals
    links: list[LiveLink]  # its first 20 in the period
    search: SearchView | None  # for the days of the period that are known
    search_history: list[SearchView]  # the days and the exports' periods that end in the period


class ResultsView(TypedDict):
    first_day: str
    last_day: str
    timezone: str
    summed_at: str | None  # in a period of over 3,000 posts, later changes are missing
    totals: Totals
    withdrawn: int  # posts of the period, which no total includes
    days: list[DayResults]
    channels: list[ChannelResults]  # the 100 with the most interactions
    channel_count: int
    labels: list[LabelResults]  # the 20 with the most interactions; a post counts for each that it has
    articles: list[ArticleResults]  # most interactions first
    article_count: int
    next_cursor: str | None  # for more articles


class Days:
    """A period, widened to whole days in the workspace's zone. By default it is the last 30."""

    def __init__(self, caller: Caller, change: Change, since: Instant | None, until: Instant | None) -> None:
        self.zone = zone = caller.workspace(change).zone or ZoneInfo("UTC")
        self.last = to_datetime(change.now if until is None else until - 1, zone).date()
        usual = self.last - timedelta(days=USUAL_DAYS - 1)
        self.first = usual if since is None else to_datetime(since, zone).date()
        if self.first > self.last:
            raise BadInput(f"The period ends on {self.last}, before it begins on {self.first}.")
        if (count := (self.last - self.first).days + 1) > MOST_DAYS:
            raise BadInput(f"The period has {count:,} days. Results are shown for up to {MOST_DAYS} at once.")
        self.dates = [self.first + timedelta(days=number) for number in range(count)]
        # Later days have no live posts, but may have very many scheduled ones to look through.
        end = min(self.last, to_datetime(change.now, zone).date()) + timedelta(days=1)
        self.since, self.until = on(self.first, time(), zone), on(end, time(), zone)
        self.bounds = {"workspace_id": caller.workspace_id, "since": self.since, "until": self.until}


def of_period(
    caller: Caller,
    *,
    since: Instant | None = None,
    until: Instant | None = None,
    cursor: str | None = None,
    limit: int = USUAL,
    most_channels: int = MOST_CHANNELS,
    history: bool = True,
) -> ResultsView:
    """A post counts on the day it went out, with all that it has achieved since.

    Without `history`, each article's `search_history` is left empty.
    """
    paging.check_limit(limit)
    skip = paging.parse_cursor(cursor, 1)[0] if cursor else 0
    with caller.look() as change:
        days = Days(caller, change, since, until)
        period = Period(change, days.bounds, days.zone, exact=False)
        view = _view(change, days, period, most_channels, limit, skip, history)
        view["labels"] = _labels(caller, change, period.best("label", MOST_LABELS)[0])
        links = _links(change, days, [article["id"] for article in view["articles"]])
        for article in view["articles"]:
            article["links"] = links[article["id"]]
        return view


def exact(change: Change, days: Days, most: int | None) -> ResultsView:
    """With so many channels and articles, and without `labels`, `links` and `search_history`.

    The change's transaction has to `hold_still`.
    """
    return _view(change, days, Period(change, days.bounds, days.zone, exact=True), most, most, 0, False)


def _view(
    change: Change,
    days: Days,
    period: Period,
    most_channels: int | None,
    limit: int | None,
    skip: int,
    history: bool,
) -> ResultsView:
    by_day = _by_day(days, period.by_time())
    by_channel, channel_count = period.best("channel", most_channels)
    by_article, article_count = period.best("article", limit, skip)
    return {
        "first_day": str(days.first),
        "last_day": str(days.last),
        "timezone": days.zone.key,
        "summed_at": iso(period.summed_at),
        "totals": together(by_day.values()).view(),
        "withdrawn": results.count_withdrawn(change.connection, **days.bounds),
        "days": [{"date": str(day), "totals": tally.view()} for day, tally in by_day.items()],
        "channels": _channels(change, by_channel),
        "channel_count": channel_count,
        "labels": [],
        "articles": _articles(change, days, by_article, history),
        "article_count": article_count,
        "next_cursor": str(skip + limit) if limit and skip + limit < article_count else None,
    }


def name_of(channel: Channel) -> str:
    """A removed channel's name may have gone to a new one."""
    return f"{channel.name} (removed)" if channel.removed else channel.name


def _by_day(days: Days, by_time: dict[Instant, Tally]) -> dict[date, Tally]:
    found = defaultdict(list)
    for at, tally in by_time.items():
        found[to_datetime(at, days.zone).date()].append(tally)
    return {day: together(found[day]) for day in days.dates}


def _channels(change: Change, tallies: dict[int, Tally]) -> list[ChannelResults]:
    return [
        {
            "channel": name_of(channel),
            "platform": channel.platform,
            "totals": tallies[id].view(),
            "not_counted": why_not_counted(channel),
        }
        for id, channel in change.load(Channel, tallies).items()
    ]


def _labels(caller: Caller, change: Change, tallies: dict[int, Tally]) -> list[LabelResults]:
    """Stored sums may still have a label that has been taken off since."""
    named = zip(label_names(change.connection, caller.workspace_id, tallies), tallies.values(), strict=True)
    return [{"label": name, "totals": tally.view()} for name, tally in named if name]


def _links(change: Change, days: Days, article_ids: Iterable[int]) -> dict[int, list[LiveLink]]:
    found = results.live_links(change.connection, article_ids, days.since, days.until, MOST_LINKS)
    channels, links = change.load(Channel, [id for _, id, _ in found]), defaultdict[int, list[LiveLink]](list)
    for article_id, id, url in found:
        links[article_id].append(
            {"channel": name_of(channels[id]), "platform": channels[id].platform, "url": url}
        )
    return links


def _articles(change: Change, days: Days, tallies: dict[int, Tally], history: bool) -> list[ArticleResults]:
    figures = search_figures.of(change.connection, tallies, days.first, days.last)
    return [
        {
            "id": id,
            "title": article.title or article.url,
            "url": article.url,
            "totals": tallies[id].view(),
            "links": [],
            "search": search_total(searching.within(figures[id], days.first, days.last)),
            "search_history": [*map(search_view, figures[id])] if history else [],
        }
        for id, article in change.load(Article, tallies).items()
    ]
