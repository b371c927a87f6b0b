"""API keys. Each acts in one workspace with one role, except the owner's, which acts in any."""

from dataclasses import replace
from itertools import chain, count
from typing import Any

from pydantic import Field
from sqlalchemy import ColumnElement, Connection, Row, delete, insert, or_, select
from typing_extensions import TypedDict

from pressrun.actions import paging
from pressrun.actions.caller import Caller, as_owner
from pressrun.actions.paging import Page
from pressrun.actions.people import bearer
from pressrun.actions.roles import Role
from pressrun.app import App
from pressrun.core.errors import BadInput, Forbidden, NotFound, Unauthenticated
from pressrun.core.inputs import MAX_ID, Input, Name
from pressrun.core.time import to_iso
from pressrun.store.schema.people import api_keys
from pressrun.store.schema.publishing import workspaces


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


def _view(row: Row[Any]) -> KeyView:
    return {
        "id": row.id,
        "name": row.name,
        "role": row.role,
        "owner": row.workspace_id is None,
        "prefix": row.prefix,
        "created_by": row.created_by,
        "created_at": to_iso(row.created_at),
    }


def _managed_by(caller: Caller) -> ColumnElement[bool]:
    caller.require("manage keys")
    own = api_keys.c.workspace_id == caller.workspace_id
    return or_(own, api_keys.c.workspace_id.is_(None)) if caller.owner else own


def _free_name(connection: Connection, caller: Caller, wanted: str) -> str:
    """A key's name says whose work a slot is, so no two keys that act in one workspace share a name."""
    acting_here = or_(api_keys.c.workspace_id == caller.workspace_id, api_keys.c.workspace_id.is_(None))
    taken = set(connection.scalars(select(api_keys.c.name).where(acting_here)))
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
        adding = insert(api_keys).values(
            workspace_id=None if body.owner else caller.workspace_id,
            name=_free_name(change.connection, caller, body.name),
            role=body.role,
            digest=bearer.digest(key),
            prefix=key[:9],
            user_id=caller.user_id,
            created_by=caller.name,
            created_at=change.now,
        )
        row = change.connection.execute(adding.returning(api_keys)).one()
        if not body.owner:
            change.journal.edited(caller.workspace_id, None, f"Made the {body.role} key {row.name}")
    return {**_view(row), "key": key}


def create_for_owner(app: App, name: str = "owner") -> NewKey:
    """For whoever can open the database anyway."""
    return create(as_owner(app, "command line"), KeyIn(name=name, owner=True))


def search(caller: Caller, *, cursor: str | None = None, limit: int = paging.USUAL) -> Page[KeyView]:
    """The workspace's keys, newest first. The owner also sees their own."""
    query = select(api_keys).where(_managed_by(caller))
    with caller.app.database.read() as connection:
        rows, cursor = paging.fetch(connection, [query], [api_keys.c.id], cursor, limit)
    return {"items": [_view(row) for row in rows], "next_cursor": cursor}


def revoke(caller: Caller, id: int) -> None:
    removing = delete(api_keys).where(_managed_by(caller), api_keys.c.id == max(0, min(id, MAX_ID)))
    with caller.change() as change:
        row = change.connection.execute(removing.returning(api_keys)).first()
        if row is None:
            raise NotFound(f"There is no key {id}.")
        if row.workspace_id:
            change.journal.edited(caller.workspace_id, None, f"Revoked the key {row.name}")


def authenticate(app: App, key: str, workspace: str | None = None) -> Caller:
    """Who this key acts as. `workspace` is a name or an id."""
    query = select(api_keys, workspaces.c.name.label("workspace")).outerjoin(workspaces)
    with app.database.read() as connection:
        row = connection.execute(query.where(api_keys.c.digest == bearer.digest(key))).first()
    if row is None:
        raise Unauthenticated("This API key is wrong or has been revoked.")
    name = f"key {row.name}"
    if row.workspace_id is None:
        return replace(as_owner(app, name, workspace), user_id=row.user_id)
    if workspace and workspace.strip().casefold() not in (str(row.workspace_id), row.workspace.casefold()):
        raise Forbidden(f"This key acts only in the workspace {row.workspace!r}.")
    return Caller(app, name, row.workspace_id, row.role, user_id=row.user_id)
