"""Duplicating a post, in its own workspace or into another of the person's."""

import secrets

from starlette.responses import Response

from pressrun.actions import duplicates
from pressrun.actions.caller import Caller
from pressrun.actions.views import names, short_slots
from pressrun.core.errors import NotFound
from pressrun.web.routes import SLOT, Routes
from pressrun.web.visit import Visit

routes = Routes()


def _destination(visit: Visit) -> Caller:
    wanted = visit.query_number("into") or visit.caller.workspace_id
    if into := next((each for each in visit.callers.values() if each.workspace_id == wanted), None):
        return into
    raise NotFound("You do not belong to that workspace.")


@routes.page(f"{SLOT}/duplicate")
def choose(visit: Visit, id: int) -> Response:
    into = _destination(visit)
    ticked = duplicates.suggested_channels(visit.caller, id, into)
    return visit.render(
        "slots/duplicate.html",
        slot=short_slots.get(visit.caller, id, 0),
        into=into.workspace_id,
        ticked=ticked,
        platform_options=duplicates.platform_options(visit.caller, id),
        choices=names.channel_choices(into, including=ticked, limit=200),
        key=secrets.token_urlsafe(16),
    )


@routes.form(f"{SLOT}/duplicate")
def duplicate(visit: Visit, id: int) -> Response:
    copy = duplicates.duplicate(
        visit.caller,
        id,
        _destination(visit),
        visit.texts("channel"),
        key=visit.text("key"),
        new=True,
        without_options="without_options" in visit.form,
    )
    return visit.redirect(f"/slots/{copy['id']}/edit", "This is the copy. It is a draft.")
