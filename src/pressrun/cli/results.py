"""pressrun results"""

import click

from pressrun.actions.caller import Caller
from pressrun.actions.views import results as periods
from pressrun.actions.views.results import ResultsView, posts
from pressrun.actions.views.results.posts import OneArticle
from pressrun.actions.views.results.search import SearchView
from pressrun.cli import options, output
from pressrun.cli.options import acting
from pressrun.cli.times import Times
from pressrun.core.errors import BadInput
from pressrun.core.plurals import counted
from pressrun.core.results import TOTALS, Totals
from pressrun.faces.periods import parse_period

_NUMBERS = [name.capitalize() for name in TOTALS]
_UNKNOWN = "?"


@click.command()
@options.period
@click.option("--article", type=int, metavar="ID", help="This article's posts and search figures.")
@options.paged
@acting
def results(
    caller: Caller, since: str | None, until: str | None, article: int | None, limit: int, cursor: str | None
) -> None:
    """Show what the posts of a period achieved; by default, of the last 30 days. A ? means unknown."""
    if article is None:
        view = periods.of_period(caller, **parse_period(caller, since, until), cursor=cursor, limit=limit)
        if not output.as_json(view):
            _show_period(Times(caller), view)
    elif since or until:
        raise BadInput("An article's results are those of all time. Leave out --from and --to.")
    elif not output.as_json(one := posts.of_article(caller, article, cursor=cursor, limit=limit)):
        _show_article(Times(caller), one)


def _numbers(totals: Totals) -> list[str]:
    return [_UNKNOWN if (number := totals.get(name)) is None else f"{number:,}" for name in TOTALS]


def _search(view: SearchView | None) -> list[object]:
    return [f"{view['clicks']:,}", view["position"], view["days"]] if view else [_UNKNOWN, _UNKNOWN, 0]


def _show_totals(totals: Totals) -> None:
    def line(name: str, number: str) -> str:
        left_out = totals["unknown"][name] if number != _UNKNOWN else 0
        return number + f" (unknown for {counted(left_out, 'post')})" * bool(left_out)

    lines = {name.capitalize(): line(name, each) for name, each in zip(TOTALS, _numbers(totals), strict=True)}
    output.fields({"Live posts": f"{totals['posts']:,}", **(lines if totals["posts"] else {})})


def _show_period(times: Times, view: ResultsView) -> None:
    output.say(f"{view['first_day']} to {view['last_day']} ({view['timezone']})", bold=True)
    _show_totals(view["totals"])
    if view["withdrawn"]:
        output.say(f"This leaves out {counted(view['withdrawn'], 'withdrawn post')}.")
    if view["summed_at"]:
        output.say(f"These were added up at {times.full(view['summed_at'])}.")
    if channels := view["channels"]:
        output.say()
        rows = ([each["channel"], each["totals"]["posts"], *_numbers(each["totals"])] for each in channels)
        output.table(["Channel", "Posts", *_NUMBERS], rows)
    if others := view["channel_count"] - len(channels):
        output.say(f"And {counted(others, 'more channel')}.", dim=True)
    if labels := view["labels"]:
        output.say()
        rows = ([each["label"], each["totals"]["posts"], *_numbers(each["totals"])] for each in labels)
        output.table(["Label", "Posts", *_NUMBERS], rows)
    if articles := view["articles"]:
        output.say()
        output.table(
            ["Article", "Title", "Posts", "Interactions", "Search clicks", "Position", "Days known"],
            (
                [a["id"], a["title"], a["totals"]["posts"], _numbers(a["totals"])[0], *_search(a["search"])]
                for a in articles
            ),
        )
    output.more(view)


def _show_article(times: Times, view: OneArticle) -> None:
    output.say(view["title"], bold=True)
    output.say(view["url"])
    _show_totals(view["totals"])
    compared = {
        "Before": view["search_before"],
        "After": view["search_after"],
        "Latest": view["search_latest"],
    }
    output.fields({"Shared on": view["compared_at"]})
    output.say()
    output.table(
        ["Search", "From", "To", "Clicks", "Position", "Days known"],
        ([name, s and s["first_day"], s and s["last_day"], *_search(s)] for name, s in compared.items()),
    )
    output.say()
    output.listing(
        view["posts"],
        [times.header(), "Channel", *_NUMBERS, "Link"],
        lambda post: [times.short(post["post_at"]), post["channel"], *_numbers(post["totals"]), post["url"]],
        empty="None of its posts is live.",
    )
