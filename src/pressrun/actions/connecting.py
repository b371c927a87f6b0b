"""Testing a channel's credentials against its network."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from pressrun.app import App
from pressrun.core.errors import BadInput
from pressrun.core.jsontypes import Json
from pressrun.core.time import to_iso
from pressrun.net import guard
from pressrun.net.redact import redact
from pressrun.net.verdicts import Reconnect, Setback
from pressrun.platforms import options
from pressrun.platforms.base import Account, Field, Platform
from pressrun.publishing.connections import connection_to, credentials_of
from pressrun.store.records import Channel
from pressrun.worker import tokens

if TYPE_CHECKING:
    from pressrun.net.http import Http


def filled(fields: tuple[Field, ...], given: Json, what: str, *, complete: bool) -> Json:
    """The given values with the defaults. With `complete`, every required one has to be there."""
    values = {field.name: field.default for field in fields} | {
        name: value for name, value in given.items() if value
    }
    for field in fields:
        if field.choices and (value := values[field.name]) not in field.choices:
            raise BadInput(f"{what}: {field.name} is one of {', '.join(field.choices)}, not {value!r}.")
    if complete and (
        missing := [field.name for field in fields if field.required and not values[field.name]]
    ):
        raise BadInput(f"{what}: {' and '.join(missing)} {'are' if missing[1:] else 'is'} missing.")
    return {name: value for name, value in values.items() if value or what == "options"}


def options_of(adapter: Platform, stored: Json, given: Json, *, complete: bool) -> Json:
    """A channel's settings, and its defaults for posts. It names a default only if it has one of its own."""
    for_posts = [option for option in adapter.post_options if not option.per_post]
    refuse_unknown([*adapter.options, *for_posts], given, "options")
    values = stored | given
    typed = {option.name: values.pop(option.name, None) or None for option in for_posts}
    defaults = options.read(for_posts, typed, adapter.label)
    kept = {
        option.name: options.written(value)
        for option in for_posts
        if (value := option.of(defaults)) != option.default
        or option.name == "visibility"  # as 0.1.0 shows it
    }
    return filled(adapter.options, values, "options", complete=complete) | kept


def complete(channel: Channel, credentials: Json) -> Json:
    """The credentials with their defaults, if they and the channel have all that connecting takes."""
    adapter = channel.adapter
    if adapter.credentials and not credentials:
        raise BadInput(f"credentials: {adapter.label} needs them, unless the channel's mode is manual.")
    if adapter.needs_url and not (channel.url or adapter.default_url):
        raise BadInput(f"url: {adapter.label} needs the address of its site or server.")
    return filled(adapter.credentials, credentials, "credentials", complete=True)


def refuse_unknown(fields: Sequence[Field | options.Option], given: Json, what: str) -> None:
    known = [field.name for field in fields]
    if unknown := given.keys() - set(known):
        raise BadInput(
            f"{what}: there is no {min(unknown)!r}. This platform has: {', '.join(known) or 'none'}."
        )


def origin_of(channel: Channel, credentials: Json) -> str:
    address = channel.url or channel.adapter.default_url
    if not channel.adapter.needs_url:
        address = credentials.get("webhook_url", "")
    return guard.origin(address) if address else ""


def connect(app: App, channel: Channel, credentials: Json) -> Account:
    """Test credentials that are not stored yet."""
    try:
        to_iso(tokens.expiry(credentials) or 0)
    except (ValueError, OverflowError):
        raise BadInput("credentials: expires_at has to be a time like 2027-03-01T09:00:00Z.") from None
    try:
        return app.online(lambda http: channel.adapter.connect(connection_to(channel, credentials, http)))
    except Setback as setback:
        raise failure(channel, setback, credentials) from None


def failure(channel: Channel, setback: Setback, credentials: Json) -> BadInput:
    what = "refused the credentials" if isinstance(setback, Reconnect) else "could not be connected"
    return BadInput(
        f"{channel.adapter.label} {what}. {redact(setback.message, credentials)}", "CONNECTION_FAILED"
    )


async def test_stored(app: App, http: Http, channel: Channel) -> tuple[Channel, Account]:
    """Test the stored credentials, with one refresh if they are refused. Raises a Setback."""

    async def ask() -> Account:
        return await channel.adapter.test(connection_to(channel, credentials_of(app, channel), http))

    try:
        return channel, await ask()
    except Reconnect:
        if not channel.adapter.can_refresh(credentials_of(app, channel)):
            raise
    channel = await tokens.refresh(app, http, channel)
    return channel, await ask()
