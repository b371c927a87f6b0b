"""Who may use the installation: API keys, members and passwords."""

import sys

import click

from pressrun.actions.caller import Caller
from pressrun.actions.people import accounts, keys, members
from pressrun.cli import options, output
from pressrun.cli.options import acting
from pressrun.cli.times import Times
from pressrun.core.errors import BadInput, NotFound
from pressrun.core.inputs import parse
from pressrun.core.roles import ROLES, Role

LOCAL = "http://127.0.0.1:8000"  # where `serve` listens by default


@click.group()
def key() -> None:
    """Keys for the API."""


@key.command("create")
@click.option("--name", help="What the activity log calls it.")
@click.option("--role", type=click.Choice(ROLES), help="Limit it to one workspace, with this role.")
@acting
def create_key(caller: Caller, name: str | None, role: Role | None) -> None:
    """Print a new key, which is never shown again.

    It is an owner's key, good in every workspace, unless you give --role or --workspace.
    """
    owner = not (role or click.get_current_context().meta.get("workspace"))
    fields = {"name": name or ("owner" if owner else "API"), "role": role or "admin", "owner": owner}
    made = keys.create(caller, parse(keys.KeyIn, fields))
    output.done(made, made["key"])


@key.command("list")
@options.paged
@acting
def list_keys(caller: Caller, limit: int, cursor: str | None) -> None:
    """List the workspace's keys and the owner's."""
    times = Times(caller)
    output.listing(
        keys.search(caller, limit=limit, cursor=cursor),
        ["Id", "Name", "Role", "Starts with", times.header("Made")],
        lambda k: [
            k["id"],
            k["name"],
            "owner" if k["owner"] else k["role"],
            k["prefix"],
            times.short(k["created_at"]),
        ],
        empty="No keys.",
    )


@key.command()
@options.id_argument
@acting
def revoke(caller: Caller, id: int) -> None:
    """Stop a key from working."""
    keys.revoke(caller, id)
    output.removed(id, f"Revoked key {id}.")


@click.group()
def member() -> None:
    """The people of a workspace: admins, editors, who may approve, and writers, who may not."""


@member.command("list")
@options.paged
@acting
def list_members(caller: Caller, limit: int, cursor: str | None) -> None:
    """List members and open invitations."""
    times = Times(caller)
    output.listing(
        members.search(caller, limit=limit, cursor=cursor),
        ["Id", "Email", "Role", times.header("Invited until")],
        lambda m: [m["id"], m["email"], m["role"], times.short(m["invited_until"])],
        empty=f"No members yet. Invite one: {output.command('member invite EMAIL')}",
    )


@member.command()
@click.argument("email")
@click.option("--role", type=click.Choice(ROLES), default="writer", show_default=True)
@acting
def invite(caller: Caller, email: str, role: Role) -> None:
    """Make an invitation link, for you to pass on."""
    invited = members.invite(caller, parse(members.MemberIn, {"email": email, "role": role}), LOCAL)
    until = Times(caller).full(invited["invited_until"])
    output.done(
        invited, f"Send this link to {invited['email']}. It works once, until {until}.\n{invited['link']}"
    )
    warn_if_local(caller)


def warn_if_local(caller: Caller) -> None:
    if not caller.app.settings.base_url:
        output.warn(f"The link assumes {LOCAL}. Set PRESSRUN_BASE_URL to the address that people use.")


@member.command("set")
@options.id_argument
@click.option("--role", type=click.Choice(ROLES), required=True)
@options.yes
@acting
def set_member(caller: Caller, id: int, role: Role, yes: bool) -> None:
    """Change a member's role. A former admin's keys and invitations are revoked."""
    if role != "admin" and (made := members.grants(caller, [id]).get(id)):
        output.confirm(f"This revokes {made}. Go ahead?", yes)
    view = members.set_role(caller, id, role)
    output.done(view, f"{view['email']} is now {role}.")


@member.command()
@options.id_argument
@options.yes
@acting
def remove(caller: Caller, id: int, yes: bool) -> None:
    """Remove a member with the keys and invitations they made, or withdraw an invitation."""
    made = members.grants(caller, [id]).get(id)
    output.confirm(f"Remove {members.get(caller, id)['email']}{f', and revoke {made}' if made else ''}?", yes)
    members.remove(caller, id)
    output.removed(id, f"Removed member {id}.")


@click.group()
def password() -> None:
    """Passwords for the dashboard."""


@password.command()
@click.argument("email", required=False)
@acting
def reset(caller: Caller, email: str | None) -> None:
    """Set a new password, by default the owner's, and sign them out everywhere.

    Without a terminal, the password is the first line of standard input.
    """
    wanted = email and accounts.parse_email(email)
    user = next((u for u in accounts.every(caller.app) if (u.email == wanted if wanted else u.owner)), None)
    if user is None:
        first_run = "There is no owner yet. `pressrun serve` prints the link that makes one."
        raise NotFound(f"Nobody signs in as {wanted}." if wanted else first_run)
    if output.interactive():
        question = output.plain(f"New password for {user.email}")
        new = click.prompt(question, hide_input=True, confirmation_prompt=True, err=True)
    elif not (new := sys.stdin.readline().rstrip("\r\n")):
        raise BadInput("Give the new password on standard input, or run this on a terminal.")
    accounts.reset_password(caller.app, user.email, new)
    output.done({"email": user.email}, f"{user.email} has a new password, and is signed out everywhere.")
