"""Links for clients who have no account. The links themselves open pages of the dashboard's."""

from fastapi import Request

from pressrun.actions import paging
from pressrun.actions.clients import links
from pressrun.actions.clients.links import LinkIn, LinkView, NewLink
from pressrun.actions.paging import Page
from pressrun.actions.views import answers
from pressrun.actions.views.answers import AnswerView
from pressrun.api import routing
from pressrun.api.routing import Acting, Cursor, Id, Limit

router = routing.router("Client links")


@router.get("/links")
def list_links(caller: Acting, cursor: Cursor = None, limit: Limit = paging.USUAL) -> Page[LinkView]:
    return links.search(caller, cursor=cursor, limit=limit)


@router.post("/links", status_code=201)
def create_link(caller: Acting, body: LinkIn, request: Request) -> NewLink:
    """Pass the `url` on to the client. It is shown this once."""
    return links.create(caller, body, str(request.base_url))


@router.delete("/links/{id}", status_code=204)
def revoke_link(caller: Acting, id: Id) -> None:
    links.revoke(caller, id)


@router.get("/slots/{id}/answers")
def list_answers(caller: Acting, id: Id) -> Page[AnswerView]:
    """Clients' approvals and comments, oldest first."""
    return paging.whole(answers.of_slot(caller, id))
