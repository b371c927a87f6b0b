"""Takes a request to its page, after checking its session or link, workspace, role, size and CSRF token."""

import hmac
from collections.abc import Awaitable, Callable
from urllib.parse import urlencode

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import FormData
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, RedirectResponse, Response

from pressrun.actions.people import accounts
from pressrun.actions.views import names
from pressrun.app import App
from pressrun.core import errors
from pressrun.core.errors import Forbidden, NotFound, Problem, Unauthenticated, Unavailable
from pressrun.core.threads import in_thread, work_of
from pressrun.faces.http import limited, status_of
from pressrun.web import filters
from pressrun.web.routes import SLOT, WORKSPACE, Route
from pressrun.web.visit import Visit
from pressrun.wording import field_of

HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; media-src 'self'; "
        "font-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}
MOST_FIELDS = 10_000


def endpoint(app: App, route: Route) -> Callable[[Request], Awaitable[Response]]:
    async def answer(request: Request) -> Response:
        visit = Visit(app, request)
        try:
            await run_in_threadpool(_authorize, visit, route)
            if route.method == "POST":
                visit.form = await _read_form(request, route.largest)
                _check_token(visit)
            work = work_of(request.method, request.url.path)
            response = await in_thread(visit.workspace_id, work, lambda: _handle(visit, route))
        except Problem as problem:
            response = await run_in_threadpool(_refuse, visit, problem)
        finally:
            await visit.form.close()
        return _with_headers(visit, response)

    return answer


def no_such_page(app: App, request: Request) -> Response:
    visit = Visit(app, request)
    return _with_headers(visit, _refuse(visit, NotFound("There is no page at this address.")))


def _authorize(visit: Visit, route: Route) -> None:
    if route.access == "client":
        # A session is ignored, so a member who tries a link sees and does just what the client would.
        visit.open_link(visit.request.path_params["token"])
        return
    if session := visit.browser.cookie("session"):
        visit.account = accounts.signed_in(visit.app, session)
    if route.access == "anyone":
        return
    if visit.account is None:
        raise Unauthenticated("You are signed out. Sign in again in another tab, then try again here.")
    visit.callers = accounts.callers(visit.app, visit.account)
    if route.access == "user":
        return
    visit.choose_workspace(_workspace_of(visit, route.path))
    if route.access == "owner":
        visit.caller.require_owner()
    else:
        visit.caller.require(route.access)


def _workspace_of(visit: Visit, path: str) -> int | None:
    given = visit.request.path_params
    if path.startswith(WORKSPACE):
        return int(given["workspace"])
    return names.workspace_of(visit.app, "slot" if path.startswith(SLOT) else "target", given["id"])


async def _read_form(request: Request, largest: int) -> FormData:
    try:
        body = limited(request, largest, "That")
        return await body.form(max_files=1, max_fields=MOST_FIELDS, max_part_size=largest)
    except ClientDisconnect:
        raise errors.BadInput("The form did not arrive whole.") from None
    except HTTPException as error:
        raise errors.BadInput(f"The form could not be read. {error.detail}") from None


def _check_token(visit: Visit) -> None:
    if not hmac.compare_digest(visit.text("csrf").encode(), visit.csrf.encode()):
        raise Forbidden("This form is out of date, or cookies are off. Reload the page and try again.")


def _handle(visit: Visit, route: Route) -> Response:
    settled = "token" if route.access == "client" else "workspace"
    given = {name: value for name, value in visit.request.path_params.items() if name != settled}
    try:
        response = route.handler(visit, **given)
    except (Forbidden, NotFound):
        raise
    except Problem as problem:
        if route.method == "GET" and problem.code == "UNKNOWN_CHANNEL" and visit.query("channel"):
            return filters.complete_channel(visit)
        # A form that a script sent stays open with the refusal, which keeps what was typed. A form that is
        # only a button has nothing to keep, and was probably refused because its page is stale: reload that.
        if route.method == "GET" or (visit.scripted and "lone_button" not in visit.form):
            raise
        if route.page is None or "lone_button" in visit.form:
            return visit.back(visit.explain(problem), tone="bad")
        visit.problem = problem
        response = route.page(visit, **given)
        response.status_code = status_of(problem)
        return response
    if route.redirects and not isinstance(response, RedirectResponse):
        raise TypeError(f"{route.path} has to answer with a redirect, or a reload would save it again.")
    return response


def _refuse(visit: Visit, problem: Problem) -> Response:
    if visit.scripted:
        field = field_of(problem.message, visit.form.keys())
        error = {"code": problem.code, "message": visit.explain(problem), "field": field or ""}
        return JSONResponse({"error": error}, status_of(problem))
    if isinstance(problem, Unauthenticated) and visit.request.method != "POST":
        return visit.redirect(
            "/signin" if visit.here == "/" else f"/signin?{urlencode({'next': visit.here})}"
        )
    if isinstance(problem, Unavailable):
        visit.choose_workspace(None)  # a workspace's navigation would need the database
    response = visit.render("error.html", message=problem.message, status=status_of(problem))
    response.status_code = status_of(problem)
    return response


def _with_headers(visit: Visit, response: Response) -> Response:
    if visit.scripted and isinstance(response, RedirectResponse):
        response = JSONResponse({"location": response.headers["location"]})  # for the script to go to
    if visit.is_at_link:
        response.headers["Referrer-Policy"] = "no-referrer"  # even our own files' requests may be logged
    for name, value in HEADERS.items():
        response.headers.setdefault(name, value)
    visit.browser.write_cookies(response)
    return response
