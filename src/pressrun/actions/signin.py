"""Connecting a channel by OAuth: `start`, the network's consent page, `finish`, and `choose` if need be."""

import hashlib
from base64 import urlsafe_b64encode
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from typing import TypeVar

from pydantic import Field
from typing_extensions import TypedDict

from pressrun import platforms
from pressrun.actions import channels, connecting, oauth_apps
from pressrun.actions.caller import Caller
from pressrun.actions.views.channels import ChannelView
from pressrun.app import App
from pressrun.core import bearer
from pressrun.core.errors import BadInput, Conflict, Forbidden, NotFound
from pressrun.core.inputs import ChannelIn, Name, parse
from pressrun.core.jsontypes import Json
from pressrun.core.rules import DEFAULTS, parse_rules
from pressrun.core.time import MINUTE, to_iso
from pressrun.core.wallclock import need_zone
from pressrun.net import guard
from pressrun.net.redact import redact
from pressrun.net.verdicts import Setback
from pressrun.platforms.base import Grant
from pressrun.platforms.connection import Connection
from pressrun.publishing.directory import Directory
from pressrun.store import rows
from pressrun.store.change import Change
from pressrun.store.people import oauth
from pressrun.store.people.oauth import SignIn

CALLBACK = "/connect/callback"
LASTS = 15 * MINUTE  # to consent, and as long again to choose

_T = TypeVar("_T")


class SignInIn(ChannelIn):
    """The channel to be, without credentials. With no name, it takes the account's."""

    reconnect: Name | None = Field(None, description="An existing channel, in place of name and platform.")


class Started(TypedDict):
    id: int
    url: str  # for the account's holder to open
    expires_at: str


class ChoiceView(TypedDict):
    choice: int
    label: str
    channel: str | None  # the one it became


class SignInView(TypedDict):
    id: int
    workspace_id: int
    platform: str
    reconnect: bool
    channel_id: int | None  # the one to reconnect
    link_id: int | None  # the client link through which it was started
    choices: list[ChoiceView]  # empty until the network has answered
    error: str | None


@dataclass
class _Attempt:
    """What is kept, sealed, between the steps."""

    actor: str
    platform: str
    url: str  # the one address that the app's secret goes to; empty for the platform's own
    trusted: bool
    options: Json
    fields: Json = field(default_factory=dict)  # of a ChannelIn
    channel_id: int | None = None  # when reconnecting
    grant: Json = field(default_factory=dict)
    choices: list[Json] = field(default_factory=list)
    error: str | None = None
    link_id: int | None = None


def redirect_uri(app: App, base_url: str) -> str:
    """What the app has to list on the network's developer site."""
    return bearer.link(app.settings, base_url, CALLBACK)


def start(caller: Caller, body: SignInIn, base_url: str) -> Started:
    caller.require("manage channels")
    app, attempt = caller.app, _plan(caller, body)
    flow, back = oauth_apps.flow_of(attempt.platform), redirect_uri(app, base_url)
    if not flow.registers:
        client = _use_app(caller, attempt)
    elif attempt.url:
        client = _call(app, attempt, lambda connection: flow.register(connection, back))
    else:
        raise BadInput("url: give the address of the account's server.")
    state, verifier = bearer.new(), bearer.new()
    challenge = urlsafe_b64encode(hashlib.sha256(verifier.encode()).digest()).decode().rstrip("=")
    grant = Grant(*client, back, state, verifier, challenge)
    attempt.grant = asdict(grant)

    async def consent_page(connection: Connection) -> str:
        return flow.authorize_url(connection, grant)

    url = _call(app, attempt, consent_page)
    with caller.change() as change:
        oauth.forget_expired(change.connection, change.now)
        row = rows.add(
            change.connection,
            SignIn,
            workspace_id=caller.workspace_id,
            state=bearer.digest(state),
            expires_at=change.now + LASTS,
            details=app.vault.seal(attempt),
        )
    return {"id": row.id, "url": url, "expires_at": to_iso(row.expires_at)}


def _plan(caller: Caller, body: SignInIn) -> _Attempt:
    if body.credentials:
        raise BadInput("credentials: leave them out, since the sign-in fetches them.")
    url, options = (body.url or "").rstrip("/"), dict(body.options or {})
    attempt = _Attempt(caller.name, (body.platform or "").lower(), url, caller.owner and bool(url), options)
    attempt.link_id = caller.link_id
    attempt.fields = body.model_dump(exclude_unset=True, exclude={"reconnect"})
    with caller.look() as change:
        directory, zone = Directory(change, caller.workspace_id), caller.workspace(change).zone
        if body.reconnect:
            channel = directory[body.reconnect]
            attempt.platform, attempt.channel_id = channel.platform, channel.id
            attempt.options = channel.options | options
            # Only what was changed here is saved at the end, since a colleague may change the rest meanwhile.
            attempt.fields["options"] = dict(options.items() - channel.options.items())
            if not url:
                attempt.url, attempt.trusted = channel.url, channel.trusted
        elif not body.platform:
            raise BadInput("Give a platform, or a channel to reconnect.")
        elif body.name and body.name.casefold() in directory.ids:
            raise Conflict(f"A channel called {body.name!r} exists already.")
    adapter = platforms.get(attempt.platform)
    if not body.reconnect:
        options |= {option.name: options.get(option.name) or option.suggested for option in adapter.options}
    attempt.options = connecting.options_of(adapter, attempt.options, options, complete=False)
    # A mistake in the rules should show before anyone is sent to the network.
    rules = {name: value for name in DEFAULTS if (value := attempt.fields.get(name)) is not None}
    if parse_rules(rules).needs_zone:
        need_zone(zone, "A rule with a time of day")
    return attempt


def _use_app(caller: Caller, attempt: _Attempt) -> tuple[str, str]:
    """The client id and secret. The attempt takes the app's address, whatever the channel's was."""
    adapter, row = platforms.get(attempt.platform), oauth_apps.in_use(caller, attempt.platform)
    if row is None:
        raise BadInput(
            f"No {adapter.label} app is set. Make one on its developer site, then give Pressrun its client "
            "id and secret. Or add the channel with a token instead.",
            "NO_APP",
        )
    if attempt.url and attempt.url != (row.url or adapter.default_url):
        raise Forbidden(f"url: the app's secret is sent only to {row.url or adapter.default_url}.")
    attempt.url, attempt.trusted = row.url, row.trusted
    return row.client_id, caller.app.vault.unseal(row.client_secret)


def _call(app: App, attempt: _Attempt, work: Callable[[Connection], Awaitable[_T]]) -> _T:
    adapter = platforms.get(attempt.platform)
    url = attempt.url or adapter.default_url
    trusted = frozenset([guard.origin(url)] if attempt.trusted else ())
    try:
        return app.online(lambda http: work(Connection(http, url, {}, attempt.options, trusted=trusted)))
    except (Setback, BadInput) as failure:
        words = redact(failure.message, attempt.grant)
        raise BadInput(f"Signing in to {adapter.label} failed. {words}", "CONNECTION_FAILED") from None


def finish(app: App, state: str, code: str = "", error: str = "") -> SignInView:
    """The network's answer. `state` alone admits it, once, so the account's holder needs no login here.

    A single account is connected at once. Among several, an admin or the client has to `choose`. If it
    fails, the view's `error` says why.
    """
    now = app.clock.now()
    with app.database.write() as connection:
        row = oauth.use_state(connection, bearer.digest(state), now, keep_until=now + LASTS)
    if row is None:
        raise NotFound("This sign-in has been used or has expired. Start it again.")
    attempt = _Attempt(**app.vault.unseal(row.details))
    caller = Caller(app, attempt.actor, row.workspace_id, "admin", link_id=attempt.link_id)
    try:
        choices = _exchange(app, attempt, code, error)
        with _editing(caller, row.id) as stored:
            stored.grant, stored.choices = {}, choices
        if len(choices) == 1:
            choose(caller, row.id, 0)
    except (BadInput, Conflict, NotFound) as problem:
        with _editing(caller, row.id) as stored:
            stored.grant, stored.error = {}, problem.message
    return get(caller, row.id)


def _exchange(app: App, attempt: _Attempt, code: str, error: str) -> list[Json]:
    label, flow = platforms.get(attempt.platform).label, oauth_apps.flow_of(attempt.platform)
    if error or not code:
        raise BadInput(f"{label} gave no access: {error[:500] or 'it sent no code'}.", "CONNECTION_FAILED")
    choices = _call(app, attempt, lambda connection: flow.exchange(connection, Grant(**attempt.grant), code))
    if not choices:
        raise BadInput(f"{label} named no account that you may post to.", "CONNECTION_FAILED")
    return [asdict(choice) | {"channel": None} for choice in choices]


def _read(caller: Caller, id: int) -> _Attempt:
    caller.require("manage channels")
    with caller.look() as change:
        return _find(caller, change, id)[1]


def started_with(caller: Caller, id: int) -> SignInIn:
    """What was given to `start`, so that a sign-in that failed can be tried again."""
    return parse(SignInIn, _read(caller, id).fields)


def get(caller: Caller, id: int) -> SignInView:
    return _view(caller, id, _read(caller, id))


def waits_for_choice(view: SignInView) -> bool:
    unchosen = [not choice["channel"] for choice in view["choices"]]
    return any(unchosen) and (all(unchosen) or not view["reconnect"])


def to_choose(caller: Caller) -> list[SignInView]:
    """Those of the caller's client link that offer an account which is not connected."""
    with caller.look() as change:
        answered = oauth.answered(change.connection, caller.workspace_id, change.now)
    views = [_view(caller, row.id, _Attempt(**caller.app.vault.unseal(row.details))) for row in answered]
    return [view for view in views if view["link_id"] == caller.link_id and waits_for_choice(view)]


def _view(caller: Caller, id: int, attempt: _Attempt) -> SignInView:
    return {
        "id": id,
        "workspace_id": caller.workspace_id,
        "platform": attempt.platform,
        "reconnect": attempt.channel_id is not None,
        "channel_id": attempt.channel_id,
        "link_id": attempt.link_id,
        "choices": [
            {"choice": number, "label": choice["label"], "channel": choice["channel"]}
            for number, choice in enumerate(attempt.choices)
        ],
        "error": attempt.error,
    }


def choose(caller: Caller, id: int, choice: int, name: str | None = None) -> ChannelView:
    """Make one of the accounts a channel. One sign-in can give several, each of them once."""
    caller.require("manage channels")
    with _editing(caller, id) as attempt:
        if not 0 <= choice < len(attempt.choices):
            raise BadInput(f"choice: this sign-in offers no {choice}.")
        chosen = attempt.choices[choice]
        # Taken before it is used: two channels must never share a single-use refresh token.
        if (credentials := chosen.pop("credentials", None)) is None:
            raise Conflict(f"{chosen['label']} has been chosen already.")
    try:
        channel = _connect(caller, attempt, chosen | {"credentials": credentials}, name)
    except Exception:
        with _editing(caller, id) as attempt:
            attempt.choices[choice]["credentials"] = credentials
        raise
    with _editing(caller, id) as attempt:
        attempt.choices[choice]["channel"], attempt.error = channel["name"], None
    return channel


def _connect(caller: Caller, attempt: _Attempt, chosen: Json, name: str | None) -> ChannelView:
    options = attempt.fields.get("options") if attempt.channel_id else attempt.options
    fields: Json = attempt.fields | {
        "platform": attempt.platform,
        # Given even when reconnecting: the channel may have been pointed elsewhere since the start.
        "url": attempt.url or None,
        "options": (options or {}) | chosen["options"],
        "credentials": chosen["credentials"],
        "mode": "auto",
    }
    # Whether the address may be private depends on who entered it, not on who finishes the sign-in.
    caller = replace(caller, owner=attempt.trusted)
    fields["name"] = name or fields.get("name") or (None if attempt.channel_id else chosen["label"][:100])
    if attempt.channel_id:
        return channels.edit(caller, attempt.channel_id, parse(ChannelIn, fields))
    return channels.create(caller, parse(ChannelIn, fields))


def _find(caller: Caller, change: Change, id: int) -> tuple[SignIn, _Attempt]:
    """A client finds only those of their own link."""
    row = rows.owned(change.connection, SignIn, caller.workspace_id, id)
    if row and row.expires_at > change.now:
        attempt = _Attempt(**caller.app.vault.unseal(row.details))
        if caller.link_id in (None, attempt.link_id):
            return row, attempt
    raise NotFound(f"There is no sign-in {id}, or it has expired.")


@contextmanager
def _editing(caller: Caller, id: int) -> Iterator[_Attempt]:
    with caller.change() as change:
        row, attempt = _find(caller, change, id)
        yield attempt
        rows.edit(change.connection, row, details=caller.app.vault.seal(attempt))
