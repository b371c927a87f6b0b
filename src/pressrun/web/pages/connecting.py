"""Connecting and reconnecting a channel: with credentials, by signing in to its network, or by hand."""

from contextlib import suppress
from urllib.parse import urlencode

from starlette.responses import Response

from pressrun import platforms
from pressrun.actions import alerts, channels, oauth_apps, signin
from pressrun.actions.oauth_apps import AppIn, AppView
from pressrun.actions.people import accounts
from pressrun.actions.signin import SignInIn, SignInView
from pressrun.actions.views import find, names
from pressrun.actions.views.channels import ChannelView
from pressrun.core.errors import BadInput, NotFound
from pressrun.core.inputs import ChannelIn, parse, with_scheme
from pressrun.core.jsontypes import Json
from pressrun.web.pages import clients
from pressrun.web.pages.channels import edited, typed_options
from pressrun.web.routes import WORKSPACE, Routes
from pressrun.web.visit import Visit

routes = Routes()

# With ?reconnect=ID these pages act on that channel. With ?failed=ID the form holds that sign-in's values.
CONNECT = f"{WORKSPACE}/channels/new/{{platform}}"
SIGN_IN = f"{WORKSPACE}/sign-ins/{{id:int}}"


@routes.page(f"{WORKSPACE}/channels/new", "manage channels")
def choose_platform(visit: Visit) -> Response:
    return visit.render("channels/platforms.html", names=platforms.OFFERED)


def _reconnecting(visit: Visit, platform: str) -> ChannelView | None:
    id = visit.query_number("reconnect")
    channel = find.channel(visit.caller, id) if id else None
    if platform not in platforms.OFFERED or (channel and channel["platform"] != platform):
        raise NotFound("There is no such platform or channel.")
    return channel


def _app_in_use(visit: Visit, platform: str) -> AppView | None:
    return next((app for app in oauth_apps.every(visit.caller) if app["platform"] == platform), None)


def _show_failed(visit: Visit, id: int) -> None:
    with suppress(NotFound):  # It has expired, so the form starts afresh.
        error, given = signin.get(visit.caller, id)["error"], signin.started_with(visit.caller, id)
        typed = {f"option:{name}": value for name, value in (given.options or {}).items()}
        typed |= {"name": given.name, "url": given.url}
        if error:
            visit.show_refused(BadInput(error), {name: value or "" for name, value in typed.items()})


def _form_of_failed(attempt: SignInView) -> str:
    query = {"way": "signin", "reconnect": attempt["channel_id"], "failed": attempt["id"]}
    query = {name: value for name, value in query.items() if value}
    return f"/w/{attempt['workspace_id']}/channels/new/{attempt['platform']}?{urlencode(query)}"


@routes.page(CONNECT, "manage channels")
def connect_page(visit: Visit, platform: str) -> Response:
    channel = _reconnecting(visit, platform)
    if visit.query_number("failed") and not visit.problem:
        _show_failed(visit, visit.query_number("failed"))
    return visit.render(
        "channels/connect.html",
        name=platform,
        channel=channel,
        edited=channel and edited(channel),
        app=_app_in_use(visit, platform),
        redirect_uri=signin.redirect_uri(visit.app, visit.browser.origin),
    )


@routes.form(CONNECT, "manage channels")
def connect(visit: Visit, platform: str) -> Response:
    channel, adapter, way = _reconnecting(visit, platform), platforms.get(platform), visit.text("way")
    if channel:
        visit.refuse_if_changed(lambda: edited(find.channel(visit.caller, channel["id"])))
    fields: Json = {"platform": platform, "options": typed_options(visit, platform)}
    if "url" in visit.form:
        fields["url"] = with_scheme(url) if (url := visit.filled("url")) else None
    if name := visit.text("name").strip():
        fields["name"] = name
    if way == "signin":
        return _sign_in(visit, fields | {"reconnect": channel and channel["name"]})
    fields["mode"] = "manual" if way == "manual" else "auto"
    if way != "manual":
        fields["credentials"] = {f.name: visit.text(f"credential:{f.name}") for f in adapter.credentials}
    if channel:
        return _connected(visit, channels.edit(visit.caller, channel["id"], parse(ChannelIn, fields)))
    return _connected(visit, channels.create(visit.caller, parse(ChannelIn, {"name": platform} | fields)))


def _sign_in(visit: Visit, fields: Json) -> Response:
    client = {name: visit.text(name).strip() for name in ("client_id", "client_secret")}
    # The form shows the id of the app in use, but not its secret. If neither is changed, that app stays.
    in_use = _app_in_use(visit, fields["platform"])
    if client["client_secret"] or client["client_id"] not in ("", in_use and in_use["client_id"]):
        app = parse(AppIn, {"platform": fields["platform"], "url": fields.get("url"), **client})
        oauth_apps.save(visit.caller, app)
    started = signin.start(visit.caller, parse(SignInIn, fields), visit.browser.origin)
    return visit.show_once(
        f"{visit.base}/sign-ins/leaving", {"url": started["url"], "name": fields["platform"]}
    )


@routes.page(f"{WORKSPACE}/sign-ins/leaving", "manage channels")
def leaving(visit: Visit) -> Response:
    """The content security policy lets no form lead to another site, so a page does."""
    if consent_page := visit.take_secret():
        return visit.render("channels/leaving.html", **consent_page)
    return visit.redirect(f"{visit.base}/channels")


def _connected_message(channel: ChannelView) -> str:
    if channel["mode"] == "manual":
        return f"{channel['name']} is saved. You post there by hand."
    said = f"{channel['name']} is connected."
    if others := channel["same_account_as"]:
        said += f" This workspace has the same account already, as {', '.join(others)}."
    return said


def _connected(visit: Visit, channel: ChannelView) -> Response:
    said = _connected_message(channel)
    if not names.channel_choices(visit.caller, limit=1)["more"] and not alerts.covered(visit.caller):
        return visit.redirect(f"{visit.base}/settings/alerts", f"{said} Last step: where should alerts go?")
    return visit.redirect(f"{visit.base}/channels", said)


@routes.page(signin.CALLBACK, "anyone")
def callback(visit: Visit) -> Response:
    """The account's holder may be a client with no login here."""
    error = visit.query("error_description") or visit.query("error")
    try:
        attempt = signin.finish(visit.app, visit.query("state"), visit.query("code"), error)
    except NotFound as problem:
        return clients.back_too_late(visit, problem)
    if attempt["link_id"]:
        return clients.back_from_network(visit, attempt)
    made = [choice["channel"] for choice in attempt["choices"] if choice["channel"]]
    if visit.account:
        visit.callers = accounts.callers(visit.app, visit.account)
        visit.choose_workspace(attempt["workspace_id"])
    if not (visit.in_workspace and visit.caller.may("manage channels")):
        return visit.render("channels/thanks.html", attempt=attempt, made=made, form=_form_of_failed(attempt))
    if attempt["error"]:
        return visit.redirect(_form_of_failed(attempt))
    if made:
        return _connected(visit, find.channel(visit.caller, made[0]))
    return visit.redirect(f"{visit.base}/sign-ins/{attempt['id']}")


@routes.page(SIGN_IN, "manage channels")
def choices(visit: Visit, id: int) -> Response:
    return visit.render("channels/choices.html", attempt=signin.get(visit.caller, id))


@routes.form(SIGN_IN, "manage channels")
def choose(visit: Visit, id: int) -> Response:
    channel = signin.choose(visit.caller, id, visit.number("choice") or 0, visit.filled("name"))
    if not signin.waits_for_choice(signin.get(visit.caller, id)):
        return _connected(visit, channel)
    return visit.back(_connected_message(channel))
