"""Users: the first run, signing in and out, passwords, and the workspaces each may act in."""

import hmac
import re
from typing import TypeAlias

from pressrun.actions.caller import Caller
from pressrun.actions.people import passwords
from pressrun.app import App
from pressrun.core import bearer
from pressrun.core.errors import BadInput, NotFound, Unauthenticated
from pressrun.core.time import DAY
from pressrun.store import rows, workspaces
from pressrun.store.database import Connection
from pressrun.store.people import members, users

SESSION_LASTS = 30 * DAY

User: TypeAlias = users.User  # for the faces, which do not import the store


def parse_email(text: str) -> str:
    """Nothing is mailed to it; it is the name a person signs in with."""
    email = text.strip().lower()
    if len(email) > 254 or not email.isprintable() or not re.fullmatch(r"[^@ ]+@[^@ ]+", email):
        raise BadInput("email: that is not an email address.")
    return email


def has_owner(app: App) -> bool:
    with app.database.read() as connection:
        return users.owner(connection) is not None


def _first_run_token(app: App) -> str:
    # Derived from the secret key, so every process of the installation prints the same link.
    return app.vault.sign("first run", "")[:32]


def first_run_link(app: App, base_url: str = "") -> str | None:
    """Where the owner's account is made. It works until there is one."""
    return None if has_owner(app) else bearer.link(app.settings, base_url, f"/setup/{_first_run_token(app)}")


def check_first_run(app: App, token: str) -> None:
    if has_owner(app):
        raise NotFound("This link has been used. Sign in instead.")
    if not hmac.compare_digest(bearer.digest(token), bearer.digest(_first_run_token(app))):
        raise NotFound("This is not the link that `pressrun serve` printed when it started.")


def create_owner(app: App, token: str, email: str, password: str) -> str:
    """Use the first-run link. Returns a session's token."""
    check_first_run(app, token)
    email, hashed = parse_email(email), passwords.hashed(password)
    with app.database.write() as connection:
        return start_session(app, connection, users.add(connection, email, hashed, owner=True).id)


def start_session(app: App, connection: Connection, user_id: int) -> str:
    token, now = bearer.new(), app.clock.now()
    users.start_session(connection, user_id, bearer.digest(token), now, now + SESSION_LASTS)
    return token


def sign_in(app: App, email: str, password: str, client: str = "") -> str:
    """A session's token. `client` is the visitor's network address, by which guesses are throttled."""
    refusal = "The email address or the password is wrong."
    user = passwords.check(app, parse_email(email), password, client, refusal=refusal)
    with app.database.write() as connection:
        # A reset that came during the check must not leave a session behind.
        if users.lock_password(connection, user.id) != user.password:
            raise Unauthenticated("The password has just been changed.")
        return start_session(app, connection, user.id)


def signed_in(app: App, token: str) -> User | None:
    with app.database.read() as connection:
        return users.of_session(connection, bearer.digest(token), app.clock.now())


def sign_out(app: App, token: str) -> None:
    with app.database.write() as connection:
        users.end_session(connection, bearer.digest(token))


def change_password(app: App, user: User, current: str, new: str, client: str = "") -> str:
    """Ends every session of the user, and returns the token of a new one."""
    passwords.check(app, user.email, current, client, refusal="The current password is wrong.")
    hashed = passwords.hashed(new)
    with app.database.write() as connection:
        return start_session(app, connection, _set_password(connection, user.email, hashed))


def reset_password(app: App, email: str, password: str) -> None:
    """For the command line only. Ends every session of the user, and lifts the throttle."""
    email, hashed = parse_email(email), passwords.hashed(password)
    with app.database.write() as connection:
        _set_password(connection, email, hashed)


def _set_password(connection: Connection, email: str, hashed: str) -> int:
    if (id := users.set_password(connection, email, hashed)) is None:
        raise NotFound(f"Nobody signs in as {email}.")
    return id


def every(app: App) -> list[User]:
    """For the command line only."""
    with app.database.read() as connection:
        return rows.every(connection, User)


def callers(app: App, user: User) -> dict[str, Caller]:
    """The user in each of their workspaces, by its name, oldest first. The owner is admin everywhere."""
    with app.database.read() as connection:
        if user.owner:
            names = workspaces.names(connection).items()
            return {name: Caller(app, user.email, id, "admin", True, user.id) for id, name in names}
        roles = members.roles_of(connection, user.id)
    return {name: Caller(app, user.email, id, role, user_id=user.id) for id, name, role in roles}
