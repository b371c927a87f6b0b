"""The calendar by month, by week and as a list. The server places every post, in the workspace's zone."""

from datetime import date, timedelta
from typing import Any

from starlette.responses import Response

from pressrun.actions import moving
from pressrun.actions.caller import Caller
from pressrun.actions.views import calendar, evergreen, names
from pressrun.core.plurals import listed
from pressrun.core.wallclock import parse_zone
from pressrun.faces.periods import parse_day
from pressrun.web import cards
from pressrun.web.routes import SLOT, WORKSPACE, Routes
from pressrun.web.times import Times
from pressrun.web.visit import Visit

routes = Routes()

IN_MONTH, IN_WEEK = 3, 10  # cards shown for each day
_WEEK = timedelta(days=7)


def _monday(day: date) -> date:
    return day - timedelta(days=day.weekday())


def _shown(times: Times, channel: str, state: Any) -> calendar.Shown:
    if state == cards.IN_REVIEW:
        return calendar.Shown(times.zone, channel or None, "pending", in_review=True)
    return calendar.Shown(times.zone, channel or None, state or None)


@routes.page(f"{WORKSPACE}/calendar")
def show(visit: Visit) -> Response:
    day = parse_day(visit.query("date")) if visit.query("date") else visit.times.today
    view = visit.query("view") if visit.query("view") in _VIEWS else "month"
    together = visit.query("workspaces") == "all" and len(visit.callers) > 1
    callers = list(visit.callers.values()) if together else [visit.caller]
    channel = "" if together else visit.query("channel")  # a name means something in one workspace only
    return visit.render(
        "calendar.html",
        view=view,
        day=day,
        together=together,
        channel=channel,
        channels=names.channel_choices(visit.caller, limit=100),
        cards=cards,
        silence=None if together else evergreen.silence(visit.caller),
        may_move=any(caller.may("manage posts") for caller in callers),
        **_VIEWS[view](visit, callers, _shown(visit.times, channel, visit.query("state")), day),
    )


def _month(visit: Visit, callers: list[Caller], shown: calendar.Shown, day: date) -> dict[str, Any]:
    first = day.replace(day=1)
    following = (first + timedelta(days=31)).replace(day=1)
    count = (_monday(following - timedelta(days=1)) + _WEEK - _monday(first)).days
    return {
        "heading": f"{first:%B %Y}",
        "earlier": (first - timedelta(days=1)).replace(day=1),
        "later": following,
        "days": calendar.days(callers, shown, _monday(first), count, each=IN_MONTH),
    }


def _week(visit: Visit, callers: list[Caller], shown: calendar.Shown, day: date) -> dict[str, Any]:
    first = _monday(day)
    last = first + timedelta(days=6)
    return {
        "heading": f"{first.day} {first:%b} – {last.day} {last:%b %Y}",
        "earlier": first - _WEEK,
        "later": first + _WEEK,
        "days": calendar.days(callers, shown, first, 7, each=IN_WEEK),
    }


def _list(visit: Visit, callers: list[Caller], shown: calendar.Shown, day: date) -> dict[str, Any]:
    return {
        "heading": f"From {day.day} {day:%B %Y}",
        "earlier": day - _WEEK,
        "later": day + _WEEK,
        "page": calendar.page(callers, shown, day, visit.query("cursor")),
    }


_VIEWS = {"month": _month, "week": _week, "list": _list}


@routes.form(f"{SLOT}/move", "manage posts")
def move(visit: Visit, id: int) -> Response:
    # The calendar may be another workspace's, so the form says in which zone its days are.
    times = Times(parse_zone(visit.text("zone")).key, visit.app.clock.now())
    shown = _shown(times, visit.text("channel"), visit.text("state"))
    day, new_day = parse_day(visit.text("day")), parse_day(visit.text("new_day"))
    moved = moving.to_day(visit.caller, id, visit.number("version"), shown, day, new_day)
    posts = [(post, post["post_at"]) for post in moved["posts"] if post["post_at"]]
    late = [
        (post, at)
        for post, at in posts
        if times.moment(at).date() != new_day or post["id"] in moved["delayed"]
    ]
    on_time = [(post, at) for post, at in posts if (post, at) not in late]
    said = []
    if on_time:
        where = listed([post["channel"] for post, _ in on_time])
        said.append(f"Moved to {times.short(min(at for _, at in on_time))} on {where}.")
    for post, at in late[:1]:
        said.append(f"On {post['channel']} it goes {times.short(at)}: {post['reason']}.")
    if late[1:]:
        said.append(f"It also goes at another time on {listed([post['channel'] for post, _ in late[1:]])}.")
    if moved["left_queue"]:
        said.append("It has left the queue, and keeps this time.")
    if moved["too_late_for"]:
        said.append(f"It was too late to move it on {listed(moved['too_late_for'])}.")
    if moved["others_follow"]:
        said.append("The article’s other posts follow it.")
    elif moved["others_stay"]:
        said.append("Its other channels keep their times.")
    return visit.back(" ".join(said))
