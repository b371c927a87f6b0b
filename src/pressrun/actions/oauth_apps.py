"""The apps, made on a network's developer site, through which people sign in to it."""

from typing import Any

from pydantic import Field
from sqlalchemy import ColumnElement, Row, delete, insert, or_, select
from typing_extensions import TypedDict

from pressrun import platforms
from pressrun.actions.caller import Caller
from pressrun.core.errors import BadInput, NotFound
from pressrun.core.inputs import Address, Input, Name, Secret
from pressrun.platforms.base import SignIn
from pressrun.store.schema.people import oauth_apps


class AppIn(Input):
    platform: Name
    client_id: Secret
    client_secret: Secret = ""
    url: Address | None = Field(None, description="In place of the platform's own API address.")
    instance: bool = Field(False, description="For every workspace without its own. Takes the owner.")


class AppView(TypedDict):
    platform: str
    client_id: str
    url: str | None
    instance: bool


def flow_of(platform: str) -> SignIn:
    adapter = platforms.get(platform)
    if adapter.sign_in is None:
        raise BadInput(f"{adapter.label} has no sign-in. Add the channel with its credentials.")
    return adapter.sign_in


def _view(row: Row[Any]) -> AppView:
    return {
        "platform": row.platform,
        "client_id": row.client_id,
        "url": row.url or None,
        "instance": row.workspace_id is None,
    }


def _scope(caller: Caller, instance: bool) -> ColumnElement[bool]:
    caller.require("manage channels")
    if instance:
        caller.require_owner()
    return oauth_apps.c.workspace_id == (None if instance else caller.workspace_id)


def _usable(caller: Caller) -> list[Row[Any]]:
    """The workspace's own come first."""
    whose = or_(_scope(caller, False), oauth_apps.c.workspace_id.is_(None))
    query = select(oauth_apps).where(whose).order_by(oauth_apps.c.workspace_id.is_(None), oauth_apps.c.id)
    with caller.app.database.read() as connection:
        return list(connection.execute(query))


def every(caller: Caller) -> list[AppView]:
    return [_view(row) for row in _usable(caller)]


def in_use(caller: Caller, platform: str) -> Row[Any] | None:
    return next((row for row in _usable(caller) if row.platform == platform), None)


def save(caller: Caller, body: AppIn) -> AppView:
    """Replaces the platform's earlier app. Channels connected through that one stay as they are."""
    scope, platform = _scope(caller, body.instance), body.platform.lower()
    if flow_of(platform).registers:
        raise BadInput(f"{platforms.get(platform).label} needs no app: each server issues one by itself.")
    if not body.client_id:
        raise BadInput("client_id: cannot be empty.")
    adding = insert(oauth_apps).values(
        workspace_id=None if body.instance else caller.workspace_id,
        platform=platform,
        url=(body.url or "").rstrip("/"),
        trusted=caller.owner,
        client_id=body.client_id,
        client_secret=caller.app.vault.seal(body.client_secret),
    )
    with caller.change() as change:
        change.connection.execute(delete(oauth_apps).where(scope, oauth_apps.c.platform == platform))
        return _view(change.connection.execute(adding.returning(oauth_apps)).one())


def remove(caller: Caller, platform: str, *, instance: bool = False) -> None:
    scope, platform = _scope(caller, instance), platform.lower()
    removing = delete(oauth_apps).where(scope, oauth_apps.c.platform == platform)
    with caller.change() as change:
        if platform not in platforms.NAMES or not change.connection.execute(removing).rowcount:
            raise NotFound(f"The {'instance' if instance else 'workspace'} has no app for {platform!r}.")
