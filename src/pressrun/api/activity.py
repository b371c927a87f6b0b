"""The log, and the notices."""

from pressrun.actions import paging
from pressrun.actions.paging import Page
from pressrun.actions.views import activity
from pressrun.actions.views.activity import Entry, Notice
from pressrun.api import routing
from pressrun.api.filters import LogFilters
from pressrun.api.routing import Acting, Cursor, Limit

router = routing.router("Activity")


@router.get("/activity")
def search(
    caller: Acting, filters: LogFilters, cursor: Cursor = None, limit: Limit = paging.USUAL
) -> Page[Entry]:
    """Newest first. With `q` or `channel`, a page may be short or empty although a `next_cursor` follows."""
    return activity.search(caller, cursor=cursor, limit=limit, **filters)


@router.get("/notices")
def notices(caller: Acting, cursor: Cursor = None, limit: Limit = paging.USUAL) -> Page[Notice]:
    """What needed a person, newest first."""
    return activity.notices(caller, cursor=cursor, limit=limit)
