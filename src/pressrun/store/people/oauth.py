"""What connecting a channel by OAuth needs: the apps, and the sign-ins that are under way."""

from dataclasses import dataclass, field
from typing import ClassVar

from sqlalchemy import Connection, Table, delete, or_, update

from pressrun.core.time import Instant
from pressrun.store import rows
from pressrun.store.schema.people import oauth_apps, sign_ins


@dataclass(frozen=True)
class OAuthApp:
    table: ClassVar[Table] = oauth_apps

    workspace_id: int | None  # None if it is the whole instance's
    platform: str
    url: str
    trusted: bool
    client_id: str
    client_secret: str = field(repr=False)  # sealed


@dataclass(frozen=True)
class SignIn:
    table: ClassVar[Table] = sign_ins

    id: int
    workspace_id: int
    expires_at: Instant
    details: str = field(repr=False)  # sealed


def apps_for(connection: Connection, workspace_id: int) -> list[OAuthApp]:
    """The workspace's own, then the instance's."""
    whose = or_(oauth_apps.c.workspace_id == workspace_id, oauth_apps.c.workspace_id.is_(None))
    return sorted(rows.every(connection, OAuthApp, whose), key=lambda app: app.workspace_id is None)


def remove_app(connection: Connection, workspace_id: int | None, platform: str) -> bool:
    removing = delete(oauth_apps).filter_by(workspace_id=workspace_id, platform=platform)
    return bool(connection.execute(removing).rowcount)


def forget_expired(connection: Connection, now: Instant) -> None:
    connection.execute(delete(sign_ins).where(sign_ins.c.expires_at <= now))


def answered(connection: Connection, workspace_id: int, now: Instant) -> list[SignIn]:
    current = sign_ins.c.workspace_id == workspace_id, sign_ins.c.expires_at > now
    return rows.every(connection, SignIn, *current, sign_ins.c.state.is_(None))


def use_state(connection: Connection, digest: str, now: Instant, keep_until: Instant) -> SignIn | None:
    """The sign-in that has this `state`, to the first who asks."""
    using = update(sign_ins).where(sign_ins.c.state == digest, sign_ins.c.expires_at > now)
    using = using.values(state=None, expires_at=keep_until)
    row = connection.execute(using.returning(*rows.selecting(SignIn).selected_columns)).first()
    return None if row is None else SignIn(*row)
