"""Who belongs to a workspace. An admin decides that and no more: an account is its user's alone."""

from collections import defaultdict
from typing import Any

from sqlalchemy import Connection, Row, delete, insert, select, update
from typing_extensions import TypedDict

from pressrun.actions import paging
from pressrun.actions.caller import Caller
from pressrun.actions.paging import Page
from pressrun.actions.people import accounts, bearer, passwords
from pressrun.actions.roles import Role
from pressrun.actions.views import iso
from pressrun.app import App
from pressrun.core.errors import Conflict, NotFound
from pressrun.core.inputs import Input, Line
from pressrun.core.time import WEEK
from pressrun.store.bulk import among
from pressrun.store.change import Change
from pressrun.store.schema.people import api_keys, members, users
from pressrun.store.schema.publishing import workspaces

INVITATION_LASTS = WEEK


class MemberIn(Input):
    email: Line
    role: Role = "writer"


class MemberView(TypedDict):
    id: int
    email: str
    role: Role
    invited_until: str | None  # null once they have joined


class InvitedMember(MemberView):
    link: str  # shown this once


class Invitation(TypedDict):
    workspace_id: int
    workspace: str
    email: str
    role: Role
    has_account: bool  # then accepting asks for its password, not for a new one


def _view(row: Row[Any]) -> MemberView:
    return {"id": row.id, "email": row.email, "role": row.role, "invited_until": iso(row.invited_until)}


def search(caller: Caller, *, cursor: str | None = None, limit: int = paging.USUAL) -> Page[MemberView]:
    """In the order they were invited. The owner is not listed."""
    caller.require("manage members")
    query = select(members).where(members.c.workspace_id == caller.workspace_id)
    with caller.app.database.read() as connection:
        rows, cursor = paging.fetch(connection, [query], [members.c.id], cursor, limit, newest_first=False)
    return {"items": [_view(row) for row in rows], "next_cursor": cursor}


def get(caller: Caller, id: int) -> MemberView:
    caller.require("manage members")
    with caller.app.database.read() as connection:
        return _view(caller.row(connection, members, id, "member"))


def grants(caller: Caller, ids: list[int]) -> dict[int, str]:
    """In words, what each of these members made that stops working when they are no longer an admin."""
    caller.require("manage members")
    invited = members.alias()
    theirs = select(members.c.id).where(
        members.c.workspace_id == caller.workspace_id, among(members.c.id, ids)
    )
    keys = theirs.add_columns(api_keys.c.name).join(
        api_keys, (api_keys.c.user_id == members.c.user_id) & (api_keys.c.workspace_id == caller.workspace_id)
    )
    invitations = theirs.add_columns(invited.c.email).join(
        invited, (invited.c.invited_by == members.c.user_id) & (invited.c.workspace_id == caller.workspace_id)
    )
    found = defaultdict(list)
    with caller.app.database.read() as connection:
        for id, name in connection.execute(keys.order_by(api_keys.c.id)):
            found[id].append(f"the key “{name}”")
        for id, email in connection.execute(
            invitations.where(invited.c.user_id.is_(None)).order_by(invited.c.id)
        ):
            found[id].append(f"the invitation of {email}")
    return {id: " and ".join(filter(None, [", ".join(each[:-1]), each[-1]])) for id, each in found.items()}


def invite(caller: Caller, body: MemberIn, base_url: str = "") -> InvitedMember:
    """Inviting someone again replaces their link."""
    caller.require("manage members")
    email, token = accounts.parse_email(body.email), bearer.new()
    same = members.c.workspace_id == caller.workspace_id, members.c.email == email
    with caller.change() as change:
        if change.connection.scalar(select(members.c.user_id).where(*same)):
            raise Conflict(f"{email} is a member already.")
        change.connection.execute(delete(members).where(*same))
        adding = insert(members).values(
            workspace_id=caller.workspace_id,
            email=email,
            role=body.role,
            invited_by=caller.user_id,
            invitation=bearer.digest(token),
            invited_until=change.now + INVITATION_LASTS,
        )
        row = change.connection.execute(adding.returning(members)).one()
        change.journal.edited(caller.workspace_id, None, f"Invited {email} as {body.role}")
    return {**_view(row), "link": bearer.link(caller.app, base_url, f"/invite/{token}")}


def set_role(caller: Caller, id: int, role: Role) -> MemberView:
    caller.require("manage members")
    with caller.change() as change:
        member = caller.row(change.connection, members, id, "member")
        changing = update(members).where(members.c.id == id).values(role=role)
        row = change.connection.execute(changing.returning(members)).one()
        if role != "admin":
            _revoke_grants(change, member)
        change.journal.edited(caller.workspace_id, None, f"Made {member.email} {role}")
    return _view(row)


def remove(caller: Caller, id: int) -> None:
    """Or withdraw an invitation."""
    caller.require("manage members")
    with caller.change() as change:
        member = caller.row(change.connection, members, id, "member")
        change.connection.execute(delete(members).where(members.c.id == id))
        _revoke_grants(change, member)
        change.journal.edited(caller.workspace_id, None, f"Removed {member.email}")


def _revoke_grants(change: Change, member: Row[Any]) -> None:
    """A former admin has seen the keys and links they made, and could come back in with them."""
    if member.user_id is None:
        return
    keys = delete(api_keys).where(
        api_keys.c.workspace_id == member.workspace_id, api_keys.c.user_id == member.user_id
    )
    for name in change.connection.scalars(keys.returning(api_keys.c.name)).all():
        change.journal.edited(member.workspace_id, None, f"Revoked the key {name}, made by {member.email}")
    theirs = members.c.workspace_id == member.workspace_id, members.c.invited_by == member.user_id
    unused = delete(members).where(*theirs, members.c.user_id.is_(None))
    for email in change.connection.scalars(unused.returning(members.c.email)).all():
        change.journal.edited(
            member.workspace_id, None, f"Withdrew the invitation of {email}, made by {member.email}"
        )


def _invitation(app: App, connection: Connection, token: str) -> Invitation:
    query = select(members, workspaces.c.name).join(workspaces)
    row = connection.execute(
        query.where(members.c.invitation == bearer.digest(token), members.c.invited_until > app.clock.now())
    ).first()
    if row is None:
        raise NotFound("This invitation has been used, was withdrawn or has expired. Ask for a new one.")
    return {
        "workspace_id": row.workspace_id,
        "workspace": row.name,
        "email": row.email,
        "role": row.role,
        "has_account": connection.scalar(select(users.c.id).where(users.c.email == row.email)) is not None,
    }


def invitation(app: App, token: str) -> Invitation:
    """What the link offers."""
    with app.database.read() as connection:
        return _invitation(app, connection, token)


def accept(app: App, token: str, password: str, client: str = "") -> str:
    """Join, and return a session's token. The link never opens an existing account: its password does."""
    offer = invitation(app, token)
    email = offer["email"]
    refusal = "The password is wrong."
    user = passwords.check(app, email, password, client, refusal=refusal) if offer["has_account"] else None
    hashed = "" if user else passwords.hashed(password)
    with app.change(email, offer["workspace_id"]) as change:
        role = _invitation(app, change.connection, token)["role"]
        user_id = user.id if user else accounts.add_user(change.connection, email, hashed)
        joining = update(members).where(members.c.invitation == bearer.digest(token))
        change.connection.execute(joining.values(user_id=user_id, invitation=None, invited_until=None))
        change.journal.edited(offer["workspace_id"], None, f"{email} joined as {role}")
        return accounts.start_session(app, change.connection, user_id)
