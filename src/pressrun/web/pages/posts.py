"""The list of posts, with its search and filters."""

from typing import Any

from starlette.responses import Response

from pressrun.actions.views import names, short_slots, slot_search
from pressrun.actions.views.slot_search import SlotFilter
from pressrun.faces.periods import parse_period
from pressrun.web.routes import WORKSPACE, Routes
from pressrun.web.visit import Visit

routes = Routes()

LISTED = 25
TARGETS_IN_LIST = 5  # shown for each slot


def slot_filter(visit: Visit) -> SlotFilter:
    given: Any = {name: visit.query(name) or None for name in ("q", "label", "channel", "status")}
    return SlotFilter(**given, **parse_period(visit.caller, visit.query("from"), visit.query("to")))


@routes.page(f"{WORKSPACE}/slots")
def every(visit: Visit) -> Response:
    wanted = slot_filter(visit)
    return visit.render(
        "posts/list.html",
        page=short_slots.by_time(visit.caller, TARGETS_IN_LIST, wanted, visit.query("cursor"), LISTED),
        is_search=wanted.is_search,
        labels=slot_search.labels(visit.caller),
        channels=names.channel_choices(visit.caller),
    )
