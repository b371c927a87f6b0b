"""Who belongs to a workspace. An admin decides that and no more: an account is its user's alone."""

from collections import defaultdict
from dataclasses import replace

from typing_extensions import TypedDict

from pressrun.actions import paging
from pressrun.actions.caller import Caller
from pressrun.actions.paging import Page
from pressrun.actions.people import accounts, passwords
from pressrun.actions.views import iso
from pressrun.app import App
from pressrun.core import bearer
from pressrun.core.errors import Conflict, NotFound
from pressrun.core.inputs import Input, Line
from pressrun.core.roles import Role
from pressrun.core.time import WEEK
from pressrun.store import rows, workspaces
from pressrun.store.change import Change
from pressrun.store.database import Connection
from pressrun.store.people import api_keys, client_links, members, users
from pressrun.store.people.members import Member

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


def _view(row: Member) -> MemberView:
    return {"id": row.id, "email": row.email, "role": row.role, "invited_until": iso(row.invited_until)}


def search(caller: Caller, *, cursor: str | None = None, limit: int = paging.USUAL) -> Page[MemberView]:
    """In the order they were invited. The owner is not listed."""
    caller.require("manage members")
    with caller.app.database.read() as connection:
        found, cursor = rows.page_in(
            connection, Member, caller.workspace_id, cursor, limit, newest_first=False
        )
    return {"items": [_view(member) for member in found], "next_cursor": cursor}


def get(caller: Caller, id: int) -> MemberView:
    caller.require("manage members")
    with caller.app.database.read() as connection:
        return _view(caller.own(connection, Member, id, "member"))


def grants(caller: Caller, ids: list[int]) -> dict[int, str]:
    """In words, what each of these members made that stops working when they are no longer an admin."""
    caller.require("manage members")
    found = defaultdict(list)
    with caller.app.database.read() as connection:
        listed = members.by_id(connection, caller.workspace_id, ids)
        of_user: dict[int | None, int] = {member.user_id: member.id for member in listed}
        user_ids = [id for id in of_user if id]
        for key in api_keys.made_by(connection, caller.workspace_id, user_ids):
            found[of_user[key.user_id]].append(f"the key “{key.name}”")
        for invited in members.invited_by(connection, caller.workspace_id, user_ids):
            found[of_user[invited.invited_by]].append(f"the invitation of {invited.email}")
        for link in client_links.made_by(connection, caller.workspace_id, user_ids, caller.app.clock.now()):
            found[of_user[link.user_id]].append(link.title)
    return {id: " and ".join(filter(None, [", ".join(each[:-1]), each[-1]])) for id, each in found.items()}


def invite(caller: Caller, body: MemberIn, base_url: str = "") -> InvitedMember:
    """Inviting someone again replaces their link."""
    caller.require("manage members")
    email, token = accounts.parse_email(body.email), bearer.new()
    with caller.change() as change:
        if earlier := members.by_email(change.connection, caller.workspace_id, email):
            if earlier.user_id:
                raise Conflict(f"{email} is a member already.")
            rows.remove(change.connection, earlier)
        row = rows.add(
            change.connection,
            Member,
            workspace_id=caller.workspace_id,
            email=email,
            role=body.role,
            invited_by=caller.user_id,
            invitation=bearer.digest(token),
            invited_until=change.now + INVITATION_LASTS,
        )
        change.journal.edited(caller.workspace_id, None, f"Invited {email} as {body.role}")
    return {**_view(row), "link": bearer.link(caller.app.settings, base_url, f"/invite/{token}")}


def set_role(caller: Caller, id: int, role: Role) -> MemberView:
    caller.require("manage members")
    with caller.change() as change:
        member = caller.own(change.connection, Member, id, "member")
        rows.edit(change.connection, member, role=role)
        if role != "admin":
            _revoke_grants(change, member)
        change.journal.edited(caller.workspace_id, None, f"Made {member.email} {role}")
    return _view(replace(member, role=role))


def remove(caller: Caller, id: int) -> None:
    """Or withdraw an invitation."""
    caller.require("manage members")
    with caller.change() as change:
        member = caller.own(change.connection, Member, id, "member")
        rows.remove(change.connection, member)
        _revoke_grants(change, member)
        change.journal.edited(caller.workspace_id, None, f"Removed {member.email}")


def _revoke_grants(change: Change, member: Member) -> None:
    """A former admin has seen the keys and links they made, and could come back in with them."""
    if member.user_id is None:
        return
    connection, workspace_id, made = change.connection, member.workspace_id, f"made by {member.email}"
    for key in api_keys.made_by(connection, workspace_id, [member.user_id]):
        rows.remove(connection, key)
        change.journal.edited(workspace_id, None, f"Revoked the key {key.name}, {made}")
    for invited in members.invited_by(connection, workspace_id, [member.user_id]):
        rows.remove(connection, invited)
        change.journal.edited(workspace_id, None, f"Withdrew the invitation of {invited.email}, {made}")
    for link in client_links.made_by(connection, workspace_id, [member.user_id], change.now):
        rows.remove(connection, link)
        change.journal.edited(workspace_id, None, f"Revoked {link.title}, {made}")


def _invited(app: App, connection: Connection, token: str) -> Member:
    if (member := members.by_invitation(connection, bearer.digest(token), app.clock.now())) is None:
        raise NotFound("This invitation has been used, was withdrawn or has expired. Ask for a new one.")
    return member


def invitation(app: App, token: str) -> Invitation:
    """What the link offers. Its maker can open it too, so it does not say whether the account exists."""
    with app.database.read() as connection:
        member = _invited(app, connection, token)
        return {
            "workspace_id": member.workspace_id,
            "workspace": workspaces.name_of(connection, member.workspace_id),
            "email": member.email,
            "role": member.role,
        }


def accept(app: App, token: str, password: str, client: str = "") -> str:
    """Join, and return a session's token. The link never opens an existing account: its password does."""
    offer = invitation(app, token)
    # This comes first, so that a password which is too short is refused alike with and without an account.
    email, hashed = offer["email"], passwords.hashed(password)
    with app.database.read() as connection:
        user = users.by_email(connection, email)
    if user:
        passwords.check(app, email, password, client, refusal="That is not the password you use here.")
    with app.change(email, offer["workspace_id"]) as change:
        member = _invited(app, change.connection, token)
        user_id = (user or users.add(change.connection, email, hashed)).id
        rows.edit(change.connection, member, user_id=user_id, invitation=None, invited_until=None)
        change.journal.edited(member.workspace_id, None, f"{email} joined as {member.role}")
        return accounts.start_session(app, change.connection, user_id)
