"""The pages that a client link opens. Opening one changes nothing: only its forms do."""

from contextlib import suppress

from starlette.responses import Response

from pressrun import platforms
from pressrun.actions import signin
from pressrun.actions.clients import access, connecting, reports, reviewing
from pressrun.actions.signin import SignInView
from pressrun.core.errors import BadInput, Conflict, NotFound
from pressrun.core.inputs import with_scheme
from pressrun.faces.http import csv_download
from pressrun.web.pages import results, slots, uploads
from pressrun.web.routes import CLIENT, Routes
from pressrun.web.visit import Visit

routes = Routes()

POST = f"{CLIENT}/posts/{{id:int}}"
CONNECT = f"{CLIENT}/connect/{{platform}}"  # with ?reconnect=ID, for that channel
SIGN_IN = f"{CLIENT}/sign-ins/{{id:int}}"
KEPT = 4 * signin.LASTS  # by the browser, so that a client who was too slow at a network finds the way back


@routes.page(CLIENT, "client")
def start(visit: Visit) -> Response:
    client = visit.client
    if client.link.kind == "review":
        skip = visit.query_number("skip")
        return visit.render("clients/posts.html", posts=reviewing.overview(client, skip=skip), skip=skip)
    if client.link.kind == "connect":
        return visit.render("clients/accounts.html", offer=connecting.overview(client))
    report = reports.of_month(client, visit.query("month"), cursor=visit.query("cursor"))
    return visit.render("clients/report.html", report=report, **results.months_beside(visit, report))


@routes.page(f"{CLIENT}/report.csv", "client")
def export_report(visit: Visit) -> Response:
    return csv_download(*reports.as_csv(visit.client, visit.query("month")))


# Reviewing.


@routes.page(POST, "client")
def post(visit: Visit, id: int) -> Response:
    skip = visit.query_number("skip")
    shown = reviewing.post(visit.client, id, slots.TARGETS_ON_PAGE, skip=skip)
    is_due = slots.is_due(visit, shown["preview"]["slot"])
    return visit.render("clients/post.html", post=shown, is_due=is_due, further=skip + slots.TARGETS_ON_PAGE)


@routes.form(POST, "client")
def answer(visit: Visit, id: int) -> Response:
    """One form has both buttons, so that approving does not lose a comment that was typed."""
    client, approves, said = visit.client, "approve" in visit.form, ""
    client.require("review")
    if (version := visit.number("version")) is None:
        raise BadInput("Read the post first.")
    if visit.filled("comment") or not approves:
        reviewing.comment(client, id, version, visit.text("comment"))
        said = "Your comment is with the team."
    if approves:
        try:
            is_new = reviewing.approve(client, id, version)
        except Conflict as problem:
            return visit.redirect(f"{visit.client_home}/posts/{id}", f"{problem.message} {said}", "bad")
        said = f"{'Approved.' if is_new else 'That post was approved already.'} {said}"
    following = reviewing.next_waiting(client, id)
    return visit.redirect(visit.client_home + (f"/posts/{following}" if following else ""), said.strip())


@routes.page(f"{POST}/media/{{upload:int}}", "client")
def file(visit: Visit, id: int, upload: int) -> Response:
    return uploads.sent(reviewing.file(visit.client, id, upload))


# Connecting.


@routes.page(CONNECT, "client")
def connect_page(visit: Visit, platform: str) -> Response:
    lost = connecting.check(visit.client, platform, visit.query_number("reconnect"))
    return visit.render("clients/connect.html", name=platform, lost=lost)


@routes.form(CONNECT, "client")
def connect(visit: Visit, platform: str) -> Response:
    visit.client.require("connect")
    given = connecting.Given(
        visit.filled("name"),
        with_scheme(url) if (url := visit.filled("url")) else None,
        {each.name: visit.text(f"credential:{each.name}") for each in platforms.get(platform).credentials},
        {"post_as": post_as} if (post_as := visit.filled("post_as")) else {},
    )
    reconnect = visit.query_number("reconnect")
    consent_page = connecting.connect(visit.client, platform, reconnect, given, visit.browser.origin)
    if not consent_page:
        return _connected(visit, platform)
    # The network must not learn the token, so the browser keeps it for the way back.
    visit.browser.keep("link", visit.request.path_params["token"], KEPT)
    return visit.show_once(f"{visit.client_home}/leaving", {"url": consent_page, "name": platform})


def _connected(visit: Visit, platform: str) -> Response:
    return visit.redirect(visit.client_home, f"Your {platforms.get(platform).label} account is connected.")


@routes.page(f"{CLIENT}/leaving", "client")
def leaving(visit: Visit) -> Response:
    visit.client.require("connect")
    if consent_page := visit.take_secret():
        return visit.render("channels/leaving.html", **consent_page)
    return visit.redirect(visit.client_home)


def back_too_late(visit: Visit, problem: NotFound) -> Response:
    """A client is led to their link, where they can start again. Anyone else gets the refusal."""
    if visit.account or not (token := visit.browser.cookie("link")):
        raise problem
    visit.open_link(token)
    return visit.redirect(visit.client_home, problem.message, "bad")


def back_from_network(visit: Visit, attempt: SignInView) -> Response:
    """A network's app may return the client to another browser, which does not know the link."""
    with suppress(NotFound):
        if access.open_link(visit.app, token := visit.browser.cookie("link")).link.id == attempt["link_id"]:
            visit.open_link(token)
            visit.browser.forget("link")
    if not visit.client_home:
        return visit.render("clients/returned.html", attempt=attempt, waits=signin.waits_for_choice(attempt))
    if attempt["error"] or signin.waits_for_choice(attempt):
        return visit.redirect(f"{visit.client_home}/sign-ins/{attempt['id']}")
    return _connected(visit, attempt["platform"])


@routes.page(SIGN_IN, "client")
def choices(visit: Visit, id: int) -> Response:
    return visit.render("clients/choices.html", attempt=connecting.sign_in(visit.client, id))


@routes.form(SIGN_IN, "client")
def choose(visit: Visit, id: int) -> Response:
    name = connecting.choose(visit.client, id, visit.number("choice") or 0, visit.filled("name"))
    if signin.waits_for_choice(connecting.sign_in(visit.client, id)):
        return visit.back(f"{name} is connected.")
    return visit.redirect(visit.client_home, f"{name} is connected.")
