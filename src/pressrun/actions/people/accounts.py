"""Users: the first run, signing in and out, passwords, and the workspaces each may act in."""

import hmac
import re
from dataclasses import dataclass

from sqlalchemy import Connection, delete, insert, literal, select, update
from sqlalchemy.exc import IntegrityError

from pressrun.actions.caller import Caller
from pressrun.actions.people import bearer, passwords
from pressrun.app import App
from pressrun.core.errors import BadInput, Conflict, NotFound, Unauthenticated
from pressrun.core.time import DAY
from pressrun.store.schema.people import guesses, members, sessions, users
from pressrun.store.schema.publishing import workspaces

SESSION_LASTS = 30 * DAY


@dataclass(frozen=True)
class User:
    id: int
    email: str
    owner: bool


def parse_email(text: str) -> str:
    """Nothing is mailed to it; it is the name a person signs in with."""
    email = text.strip().lower()
    if len(email) > 254 or not email.isprintable() or not re.fullmatch(r"[^@ ]+@[^@ ]+", email):
        raise BadInput("email: that is not an email address.")
    return email


def has_owner(app: App) -> bool:
    with app.database.read() as connection:
        return connection.scalar(select(users.c.id).where(users.c.owner)) is not None


def _first_run_token(app: App) -> str:
    # Derived from the secret key, so every process of the installation prints the same link.
    return app.vault.sign("first run", "")[:32]


def first_run_link(app: App, base_url: str = "") -> str | None:
    """Where the owner's account is made. It works until there is one."""
    return None if has_owner(app) else bearer.link(app, base_url, f"/setup/{_first_run_token(app)}")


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
        return start_session(app, connection, add_user(connection, email, hashed, owner=True))


def add_user(connection: Connection, email: str, hashed: str, *, owner: bool = False) -> int:
    adding = insert(users).values(email=email, password=hashed, owner=owner).returning(users.c.id)
    try:
        return int(connection.execute(adding).scalar_one())
    except IntegrityError:
        raise Conflict("That account exists already. Sign in instead.") from None


def start_session(app: App, connection: Connection, user_id: int) -> str:
    token, now = bearer.new(), app.clock.now()
    connection.execute(delete(sessions).where(sessions.c.user_id == user_id, sessions.c.expires_at <= now))
    connection.execute(
        insert(sessions).values(digest=bearer.digest(token), user_id=user_id, expires_at=now + SESSION_LASTS)
    )
    return token


def sign_in(app: App, email: str, password: str, client: str = "") -> str:
    """A session's token. `client` is the visitor's network address, by which guesses are throttled."""
    refusal = "The email address or the password is wrong."
    user = passwords.check(app, parse_email(email), password, client, refusal=refusal)
    with app.database.write() as connection:
        # A reset that came during the check must not leave a session behind.
        stored = select(users.c.password).where(users.c.id == user.id).with_for_update()
        if connection.scalar(stored) != user.password:
            raise Unauthenticated("The password has just been changed.")
        return start_session(app, connection, user.id)


def signed_in(app: App, token: str) -> User | None:
    query = select(users.c.id, users.c.email, users.c.owner).join_from(sessions, users)
    query = query.where(sessions.c.digest == bearer.digest(token), sessions.c.expires_at > app.clock.now())
    with app.database.read() as connection:
        row = connection.execute(query).first()
    return User(*row) if row else None


def sign_out(app: App, token: str) -> None:
    with app.database.write() as connection:
        connection.execute(delete(sessions).where(sessions.c.digest == bearer.digest(token)))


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
    setting = update(users).where(users.c.email == email).values(password=hashed)
    id: int | None = connection.scalar(setting.returning(users.c.id))
    if id is None:
        raise NotFound(f"Nobody signs in as {email}.")
    connection.execute(delete(sessions).where(sessions.c.user_id == id))
    connection.execute(delete(guesses).where(guesses.c.email == email))
    return id


def every(app: App) -> list[User]:
    """For the command line only."""
    with app.database.read() as connection:
        rows = connection.execute(select(users.c.id, users.c.email, users.c.owner).order_by(users.c.id))
        return [User(*row) for row in rows]


def callers(app: App, user: User) -> dict[str, Caller]:
    """The user in each of their workspaces, by its name, oldest first. The owner is admin everywhere."""
    query = select(workspaces.c.id, workspaces.c.name).order_by(workspaces.c.id)
    if user.owner:
        roles = query.add_columns(literal("admin"))
    else:
        roles = query.add_columns(members.c.role).join(members).where(members.c.user_id == user.id)
    with app.database.read() as connection:
        rows = connection.execute(roles).all()
    return {name: Caller(app, user.email, id, role, user.owner, user.id) for id, name, role in rows}
