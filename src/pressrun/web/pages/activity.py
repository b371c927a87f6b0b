"""The workspace's log, its notices and its credits."""

import secrets
from typing import Any

from starlette.responses import Response

from pressrun.actions import credits
from pressrun.actions.credits import CreditsIn
from pressrun.actions.views import activity, names
from pressrun.core.inputs import parse
from pressrun.faces.periods import parse_period
from pressrun.web.routes import WORKSPACE, Routes
from pressrun.web.visit import Visit

routes = Routes()


def log_filters(visit: Visit) -> dict[str, Any]:
    period = parse_period(visit.caller, visit.query("from"), visit.query("to"))
    given = {name: visit.query(name) or None for name in ("q", "channel", "action")}
    return {**given, "slot": visit.query_number("slot") or None, **period}


@routes.page(f"{WORKSPACE}/activity")
def log(visit: Visit) -> Response:
    filters = log_filters(visit)
    return visit.render(
        "activity.html",
        page=activity.search(visit.caller, cursor=visit.query("cursor"), **filters),
        is_search=any(filters.values()),
        channels=names.channel_choices(visit.caller),
    )


@routes.page(f"{WORKSPACE}/notices")
def notices(visit: Visit) -> Response:
    page = activity.notices(visit.caller, cursor=visit.query("cursor"))
    return visit.render("notices.html", page=page)


@routes.page(f"{WORKSPACE}/credits")
def credits_page(visit: Visit) -> Response:
    page = credits.ledger(visit.caller, cursor=visit.query("cursor"))
    return visit.render(
        "credits.html",
        credits=credits.get(visit.caller),
        page=page,
        channels=names.channels_of(visit.caller, [e["target_id"] for e in page["items"] if e["target_id"]]),
        key=secrets.token_urlsafe(16),
    )


@routes.form(f"{WORKSPACE}/credits", "owner")
def grant(visit: Visit) -> Response:
    body = parse(CreditsIn, {"amount": visit.number("amount"), "metered": visit.text("metered") or None})
    credits.grant(visit.caller, body, key=visit.text("key"))
    return visit.back(f"Granted {body.amount:,}." if body.amount else "Saved.")
