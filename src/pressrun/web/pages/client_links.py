"""The team's page of client links. `clients.py` has the pages that the links open."""

from starlette.responses import Response

from pressrun.actions.clients import links
from pressrun.actions.clients.links import LinkIn
from pressrun.core.inputs import parse
from pressrun.web.pages.people import is_local
from pressrun.web.routes import WORKSPACE, Routes
from pressrun.web.visit import Visit

routes = Routes()

LINKS = f"{WORKSPACE}/settings/links"


@routes.page(LINKS, "manage client links")
def show(visit: Visit) -> Response:
    kind = next((each for each in links.LASTS if each == visit.query("kind")), "review")
    this = visit.times.today.year * 12 + visit.times.today.month - 1
    offered = range(this, this + 7) if kind == "review" else range(this, this - 13, -1)
    return visit.render(
        "settings/links.html",
        page=links.search(visit.caller, cursor=visit.query("cursor")),
        kind=kind,
        months=[f"{number // 12}-{number % 12 + 1:02}" for number in offered],
        made=visit.take_secret(),
    )


@routes.form(LINKS, "manage client links")
def create(visit: Visit) -> Response:
    fields = {name: visit.filled(name) for name in ("month", "expires_in", "email")}
    body = parse(LinkIn, fields | {"kind": visit.text("kind"), "name": visit.text("name")})
    made = links.create(visit.caller, body, visit.browser.origin)
    shown = {"name": made["name"], "url": made["url"], "local": is_local(made["url"])}
    return visit.show_once(f"{visit.base}/settings/links", shown)


@routes.form(f"{LINKS}/{{id:int}}/revoke", "manage client links")
def revoke(visit: Visit, id: int) -> Response:
    links.revoke(visit.caller, id)
    return visit.back("The link is revoked.")
