"""A channel's queue, and moving a post in it."""

from starlette.responses import Response

from pressrun.actions import queues
from pressrun.actions.queues import OrderIn
from pressrun.actions.views import find
from pressrun.core.inputs import parse
from pressrun.web.routes import WORKSPACE, Routes
from pressrun.web.visit import Visit

routes = Routes()

QUEUE = f"{WORKSPACE}/channels/{{id:int}}/queue"
LISTED = 50


@routes.page(QUEUE)
def show(visit: Visit, id: int) -> Response:
    """The post before the page's first and the one after its last are read too, for those two to pass."""
    skip = visit.query_number("skip")
    start = max(skip - 1, 0)
    queue = queues.get(visit.caller, id, skip=start, limit=LISTED + 2)
    return visit.render(
        "channels/queue.html",
        channel=find.channel(visit.caller, id),
        count=queue["count"],
        places=dict(enumerate(queue["items"], start)),
        skip=skip,
        listed=LISTED,
    )


@routes.form(QUEUE, "manage posts")
def move(visit: Visit, id: int) -> Response:
    order = parse(OrderIn, {"ids": [visit.number("post")], "before": visit.number("before")})
    queues.reorder(visit.caller, id, order)
    return visit.back("Moved.")
