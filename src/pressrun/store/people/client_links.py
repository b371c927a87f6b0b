"""Client links, and the tokens that open them."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import ClassVar, Literal, TypeAlias

from sqlalchemy import Connection, Table, func, insert, select

from pressrun.core.errors import NotFound
from pressrun.core.time import Instant
from pressrun.store import rows
from pressrun.store.bulk import among
from pressrun.store.schema.clients import client_links, client_tokens

Kind: TypeAlias = Literal["review", "connect", "report"]


@dataclass(frozen=True)
class ClientLink:
    table: ClassVar[Table] = client_links

    id: int
    workspace_id: int
    kind: Kind
    name: str
    month: str | None  # as 2027-03: the only one that it shows
    email: str | None  # where reminders go
    user_id: int | None  # who made it, directly or through a key
    created_by: str
    created_at: Instant
    expires_at: Instant
    used_at: Instant | None  # when something was last changed through it
    reminded_at: Instant | None
    attempts: int  # to connect an account
    channel_ids: list[int]  # those that were connected through it

    @property
    def title(self) -> str:
        return f"the {self.kind} link for “{self.name}”"


def working(link: ClientLink | None, now: Instant) -> ClientLink:
    """The refusal is the same for a link that never was, so that it tells nothing."""
    if link is None or link.expires_at <= now:
        raise NotFound("This link has expired, was revoked or is not complete. Please ask for a new one.")
    return link


def use(connection: Connection, id: int, now: Instant) -> None:
    """Under the workspace's lock, so that nothing is changed through a link once it is revoked."""
    rows.edit(connection, working(rows.get(connection, ClientLink, id), now), used_at=now)


def add_channel(connection: Connection, id: int, channel_id: int) -> ClientLink:
    link = rows.get(connection, ClientLink, id)
    assert link
    rows.edit(connection, link, channel_ids=sorted({*link.channel_ids, channel_id}))
    return link


def add_token(connection: Connection, link_id: int, digest: str) -> None:
    connection.execute(insert(client_tokens).values(link_id=link_id, digest=digest))


def by_token(connection: Connection, digest: str) -> ClientLink | None:
    id = select(client_tokens.c.link_id).filter_by(digest=digest).scalar_subquery()
    return rows.first(connection, ClientLink, client_links.c.id == id)


def made_by(
    connection: Connection, workspace_id: int, user_ids: Iterable[int], now: Instant
) -> list[ClientLink]:
    """Those that still work."""
    theirs = client_links.c.workspace_id == workspace_id, among(client_links.c.user_id, user_ids)
    return rows.every(connection, ClientLink, *theirs, client_links.c.expires_at > now)


def count_working(connection: Connection, workspace_id: int, now: Instant) -> int:
    working = client_links.c.workspace_id == workspace_id, client_links.c.expires_at > now
    return connection.scalar(select(func.count()).where(*working)) or 0


def for_review(connection: Connection, now: Instant, quiet_since: Instant) -> list[ClientLink]:
    """The working review links that have been neither made, used nor reminded of since `quiet_since`."""
    times = client_links.c.created_at, client_links.c.used_at, client_links.c.reminded_at
    quiet = (func.coalesce(time, 0) <= quiet_since for time in times)
    working = client_links.c.kind == "review", client_links.c.expires_at > now
    return rows.every(connection, ClientLink, *working, *quiet)
