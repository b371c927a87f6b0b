"""API keys. Each acts in one workspace with one role, except the owner's, which acts in any."""

from dataclasses import replace
from itertools import chain, count

from pydantic import Field
from typing_extensions import TypedDict

from pressrun.actions import paging
from pressrun.actions.caller import Caller, as_owner
from pressrun.actions.paging import Page
from pressrun.app import App
from pressrun.core import bearer
from pressrun.core.errors import BadInput, Forbidden, NotFound, Unauthenticated
from pressrun.core.inputs import Input, Name
from pressrun.core.roles import Role
from pressrun.core.time import to_iso
from pressrun.store import rows, workspaces
from pressrun.store.database import Connection
from pressrun.store.people import api_keys
from pressrun.store.people.api_keys import ApiKey


class KeyIn(Input):
    name: Name = "API"
    role: Role = "admin"
    owner: bool = Field(False, description="Acts as the instance's owner, in any workspace.")


class KeyView(TypedDict):
    id: int
    name: str
    role: Role
    owner: bool
    prefix: str  # the key's first characters, to tell it by
    created_by: str
    created_at: str


class NewKey(KeyView):
    key: str  # shown this once


def _view(row: ApiKey) -> KeyView:
    return {
        "id": row.id,
        "name": row.name,
        "role": row.role,
        "owner": row.workspace_id is None,
        "prefix": row.prefix,
        "created_by": row.created_by,
        "created_at": to_iso(row.created_at),
    }


def _free_name(connection: Connection, caller: Caller, wanted: str) -> str:
    """A key's name says whose work a slot is, so no two keys that act in one workspace share a name."""
    taken = api_keys.names_in(connection, caller.workspace_id)
    names = chain([wanted], (f"{wanted} {number}" for number in count(2)))
    return next(name for name in names if name not in taken)


def create(caller: Caller, body: KeyIn) -> NewKey:
    caller.require("manage keys")
    if body.owner:
        caller.require_owner()
        if body.role != "admin":
            raise BadInput("role: an owner's key is always admin.")
    key = f"pr_{bearer.new()}"
    with caller.change() as change:
        row = rows.add(
            change.connection,
            ApiKey,
            workspace_id=None if body.owner else caller.workspace_id,
            name=_free_name(change.connection, caller, body.name),
            role=body.role,
            digest=bearer.digest(key),
            prefix=key[:9],
            user_id=caller.user_id,
            created_by=caller.name,
            created_at=change.now,
        )
        if not body.owner:
            change.journal.edited(caller.workspace_id, None, f"Made the {body.role} key {row.name}")
    return {**_view(row), "key": key}


def search(caller: Caller, *, cursor: str | None = None, limit: int = paging.USUAL) -> Page[KeyView]:
    """The workspace's keys, newest first. The owner also sees their own."""
    caller.require("manage keys")
    with caller.app.database.read() as connection:
        found, cursor = api_keys.page(
            connection, caller.workspace_id, cursor, limit, with_owners=caller.owner
        )
    return {"items": [_view(key) for key in found], "next_cursor": cursor}


def revoke(caller: Caller, id: int) -> None:
    caller.require("manage keys")
    with caller.change() as change:
        row = api_keys.by_id(change.connection, caller.workspace_id, id)
        if row is None or not (row.workspace_id or caller.owner):
            raise NotFound(f"There is no key {id}.")
        rows.remove(change.connection, row)
        if row.workspace_id:
            change.journal.edited(caller.workspace_id, None, f"Revoked the key {row.name}")


def authenticate(app: App, key: str, workspace: str | None = None) -> Caller:
    """Who this key acts as. `workspace` is a name or an id."""
    with app.database.read() as connection:
        row = api_keys.by_digest(connection, bearer.digest(key))
    if row is None:
        raise Unauthenticated("This API key is wrong or has been revoked.")
    name = f"key {row.name}"
    if row.workspace_id is None:
        return replace(as_owner(app, name, workspace), user_id=row.user_id)
    if workspace:
        with app.database.read() as connection:
            own = workspaces.name_of(connection, row.workspace_id)
        if workspace.strip().casefold() not in (str(row.workspace_id), own.casefold()):
            raise Forbidden(f"This key acts only in the workspace {own!r}.")
    return Caller(app, name, row.workspace_id, row.role, user_id=row.user_id)
