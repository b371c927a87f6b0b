"""A month's report, for a page and as CSV."""

from collections.abc import Iterator, Mapping
from datetime import timedelta
from typing import Any
from zoneinfo import ZoneInfo

from typing_extensions import TypedDict

from pressrun.actions import paging, workspaces
from pressrun.actions.caller import Caller
from pressrun.actions.paging import Page
from pressrun.actions.views import exports, results
from pressrun.actions.views.results import ResultsView, posts
from pressrun.actions.views.results.posts import PostResults
from pressrun.core.results import TOTALS
from pressrun.core.time import from_iso, to_datetime, to_iso
from pressrun.core.wallclock import month_span, parse_month

POSTS_AT_ONCE = 2000  # about sixty printed pages
_COLUMNS = (
    *("Row", "Time", "Title", "Channel", "Platform", "Link", "Posts", "Posts without interactions known"),
    *(name.capitalize() for name in TOTALS),
    *("Counts read", "Search clicks", "Search impressions", "Search position", "Search days known"),
    "Withdrawn posts left out",
)


class Report(TypedDict):
    workspace: str
    month: str  # as 2027-03
    first_day: str
    last_day: str
    timezone: str
    made_at: str
    results: ResultsView | None  # only in the first part
    posts: Page[PostResults]


class _Month:
    """By default, the last one that is over."""

    def __init__(self, caller: Caller, text: str | None) -> None:
        self.workspace = workspaces.get(caller)
        self.zone = ZoneInfo(self.workspace["timezone"] or "UTC")
        if not text:
            today = to_datetime(caller.app.clock.now(), self.zone).date()
            first = (today.replace(day=1) - timedelta(days=1)).replace(day=1)
        else:
            first = parse_month(text)
        self.name = f"{first:%Y-%m}"
        self.since, self.until = month_span(first, self.zone)
        self.first, self.last = first, to_datetime(self.until - 1, self.zone).date()
        self._caller = caller

    def results(self, most_articles: int | None) -> ResultsView:
        """Exact, since a client may check the totals against the posts."""
        return results.of_period(
            self._caller,
            since=self.since,
            until=self.until,
            limit=most_articles,
            most_channels=None,
            for_report=True,
            history=False,
        )

    def posts(self, cursor: str | None) -> Page[PostResults]:
        return posts.of_period(
            self._caller, since=self.since, until=self.until, cursor=cursor, limit=paging.MOST
        )


def of_month(caller: Caller, month: str | None = None, *, cursor: str | None = None) -> Report:
    """The cursor continues the list of posts."""
    period = _Month(caller, month)
    listed = period.posts(cursor)
    while listed["next_cursor"] and len(listed["items"]) < POSTS_AT_ONCE:
        more = period.posts(listed["next_cursor"])
        listed = {"items": listed["items"] + more["items"], "next_cursor": more["next_cursor"]}
    return {
        "workspace": period.workspace["name"],
        "month": period.name,
        "first_day": str(period.first),
        "last_day": str(period.last),
        "timezone": period.zone.key,
        "made_at": to_iso(caller.app.clock.now()),
        "results": None if cursor else period.results(paging.MOST),
        "posts": listed,
    }


def as_csv(caller: Caller, month: str | None = None) -> tuple[str, Iterator[bytes]]:
    """A name for the file, and its pieces: the total, then each channel, article and live post."""
    period = _Month(caller, month)

    def local(at: str | None) -> str | None:
        return at and to_datetime(from_iso(at), period.zone).isoformat(" ", "minutes")

    def row(kind: str, of: Mapping[str, Any]) -> list[object]:
        totals, search = of["totals"], of.get("search") or {}
        return [
            *(kind, local(of.get("post_at")), *map(of.get, ("title", "channel", "platform", "url"))),
            *(totals["posts"], totals["unknown"]["interactions"], *(totals[name] for name in TOTALS)),
            *(local(of.get("read_at")), *map(search.get, ("clicks", "impressions", "position", "days"))),
            of.get("withdrawn"),
        ]

    def pieces() -> Iterator[bytes]:
        view = period.results(None)
        yield exports.csv_heading(_COLUMNS)
        yield exports.csv_lines([row("total", view), *(row("channel", each) for each in view["channels"])])
        yield exports.csv_lines(row("article", each) for each in view["articles"])
        cursor: str | None = ""
        while cursor is not None:
            page = period.posts(cursor)
            yield exports.csv_lines(row("post", each) for each in page["items"])
            cursor = page["next_cursor"]

    return f"report-{period.name}", pieces()
