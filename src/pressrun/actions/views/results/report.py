"""A month's report, for a page and as CSV."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import timedelta
from tempfile import TemporaryFile
from typing import Any
from zoneinfo import ZoneInfo

from typing_extensions import TypedDict

from pressrun.actions import paging, workspaces
from pressrun.actions.caller import Caller
from pressrun.actions.paging import Page
from pressrun.actions.views import exports, results
from pressrun.actions.views.results import Days, ResultsView, posts
from pressrun.actions.views.results.posts import PostResults
from pressrun.core.results import TOTALS
from pressrun.core.time import from_iso, to_datetime, to_iso
from pressrun.core.wallclock import month_span, parse_month
from pressrun.store.change import Change
from pressrun.store.database import hold_still
from pressrun.store.results import has_more_live_than

FIRST_ROWS = 50  # of articles and of channels, and of posts too if they do not all fit on one page
_PIECE = 2**18  # bytes of the CSV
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
        self._caller = caller

    @contextmanager
    def look(self) -> Iterator[tuple[Change, Days]]:
        """At one moment, since a client may check the totals against the posts."""
        with self._caller.look() as change:
            hold_still(change.connection)
            yield change, Days(self._caller, change, self.since, self.until)


def of_month(caller: Caller, month: str | None = None, *, cursor: str | None = None) -> Report:
    """The cursor continues the list of posts."""
    period = _Month(caller, month)
    with period.look() as (change, days):
        is_cut = not cursor and has_more_live_than(change.connection, paging.MOST, **days.bounds)
        return {
            "workspace": period.workspace["name"],
            "month": period.name,
            "first_day": str(days.first),
            "last_day": str(days.last),
            "timezone": days.zone.key,
            "made_at": to_iso(change.now),
            "results": None if cursor else results.exact(change, days, FIRST_ROWS),
            "posts": posts.during(change, days, cursor, FIRST_ROWS if is_cut else paging.MOST),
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

    def lines(change: Change, days: Days) -> Iterator[bytes]:
        view = results.exact(change, days, None)
        yield exports.csv_heading(_COLUMNS)
        yield exports.csv_lines([row("total", view), *(row("channel", each) for each in view["channels"])])
        yield exports.csv_lines(row("article", each) for each in view["articles"])
        cursor: str | None = ""
        while cursor is not None:
            page = posts.during(change.afresh(), days, cursor, paging.MOST)
            yield exports.csv_lines(row("post", each) for each in page["items"])
            cursor = page["next_cursor"]

    def pieces() -> Iterator[bytes]:
        """Through a file, so that a slow download keeps no transaction open."""
        with TemporaryFile() as file:
            with period.look() as (change, days):
                file.writelines(lines(change, days))
            file.seek(0)
            while piece := file.read(_PIECE):
                yield piece

    return f"report-{period.name}", pieces()
