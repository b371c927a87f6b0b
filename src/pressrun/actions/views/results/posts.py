"""Live posts with their links and counts: those of a period, and those of one article."""

from zoneinfo import ZoneInfo

from typing_extensions import TypedDict

from pressrun.actions import paging
from pressrun.actions.caller import Caller
from pressrun.actions.paging import Page
from pressrun.actions.views import iso
from pressrun.actions.views.results import Days, name_of
from pressrun.actions.views.results.search import SearchView, search_total, search_view
from pressrun.core import search_figures as searching
from pressrun.core.results import Tally, Totals, tally_of
from pressrun.core.time import Instant, to_datetime
from pressrun.publishing.counted import why_not_counted
from pressrun.publishing.names import title_of
from pressrun.store import counts, results, search_figures
from pressrun.store.change import Change
from pressrun.store.records import Article, Channel, Slot


class PostResults(TypedDict):
    id: int  # the target's
    slot_id: int | None  # None once the slot is deleted
    article_id: int | None
    title: str
    channel: str
    platform: str
    post_at: str | None
    url: str | None
    totals: Totals
    read_at: str | None
    not_counted: str | None  # why its channel's counts are not read


class OneArticle(TypedDict):
    id: int
    title: str
    url: str
    withdrawn: bool
    totals: Totals  # of all its live posts
    posts: Page[PostResults]  # oldest first
    shared_on: list[str]  # the days on which its slots began to go out
    compared_at: str | None  # the last of those days that has search figures after it, or else the last
    search_before: SearchView | None  # for about four weeks before that day
    search_after: SearchView | None  # and from that day on
    search_latest: SearchView | None
    search_history: list[SearchView]  # days, and exports' periods, which may overlap


def of_period(
    caller: Caller,
    *,
    since: Instant | None = None,
    until: Instant | None = None,
    cursor: str | None = None,
    limit: int = paging.USUAL,
) -> Page[PostResults]:
    """Oldest first."""
    with caller.look() as change:
        return during(change, Days(caller, change, since, until), cursor, limit)


def during(change: Change, days: Days, cursor: str | None, limit: int) -> Page[PostResults]:
    return _page(change, *results.live_during(change.connection, cursor, limit, **days.bounds))


def of_article(
    caller: Caller, id: int, *, cursor: str | None = None, limit: int = paging.USUAL
) -> OneArticle:
    with caller.look() as change:
        connection, zone = change.connection, caller.workspace(change).zone or ZoneInfo("UTC")
        article = caller.own(connection, Article, id, "article")
        shared = sorted({to_datetime(at, zone).date() for at in results.share_times(connection, id)})
        figures = search_figures.of(connection, [id])[id]
        day = max(shared, key=lambda day: (bool(searching.after(figures, day)), day), default=None)
        return {
            "id": id,
            "title": article.title or article.url,
            "url": article.url,
            "withdrawn": article.withdrawn,
            "totals": results.of_articles(connection, [id]).get(id, Tally()).view(),
            "posts": _page(change, *results.live_of_article(connection, id, cursor, limit)),
            "shared_on": [*map(str, shared)],
            "compared_at": str(day) if day else None,
            "search_before": search_total(searching.before(figures, day)) if day else None,
            "search_after": search_total(searching.after(figures, day)) if day else None,
            "search_latest": search_total(searching.latest(figures)),
            "search_history": [*map(search_view, figures)],
        }


def _page(change: Change, targets: list[results.Live], cursor: str | None) -> Page[PostResults]:
    counted = counts.of(change.connection, [target.id for target in targets])
    slots = change.load(Slot, [target.slot_id for target in targets])
    channels = change.load(Channel, [target.channel_id for target in targets])
    not_counted = {id: why_not_counted(channel) for id, channel in channels.items()}

    def view(target: results.Live) -> PostResults:
        slot, channel, read = slots[target.slot_id], channels[target.channel_id], counted.get(target.id)
        return {
            "id": target.id,
            "slot_id": None if slot.deleted else slot.id,
            "article_id": slot.article_id,
            "title": title_of(slot, target.text),
            "channel": name_of(channel),
            "platform": channel.platform,
            "post_at": iso(target.post_at),
            "url": target.url,
            "totals": tally_of(read and read.counts).view(),
            "read_at": iso(read and read.read_at),
            "not_counted": not_counted[channel.id],
        }

    return {"items": [*map(view, targets)], "next_cursor": cursor}
