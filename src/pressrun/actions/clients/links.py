"""Making, listing and revoking client links."""

import re
from typing import Annotated

from pydantic import Field
from typing_extensions import TypedDict

from pressrun.actions import paging
from pressrun.actions.caller import Caller
from pressrun.actions.paging import Page
from pressrun.actions.views import iso
from pressrun.core import bearer
from pressrun.core.errors import BadInput, Conflict
from pressrun.core.inputs import Input, Name, Word
from pressrun.core.time import DAY, MINUTE, WEEK, Duration, Instant, parse_duration, to_iso
from pressrun.core.wallclock import parse_month
from pressrun.store import rows
from pressrun.store.people import client_links
from pressrun.store.people.client_links import ClientLink, Kind

MOST = 200  # that work at one time, in a workspace
LASTS: dict[Kind, Duration] = {"review": 45 * DAY, "connect": WEEK, "report": 90 * DAY}

# One plain address, since a comma or a space would name more recipients. Apprise mails only to ASCII ones.
_EMAIL = re.compile(r"[\w+'-]+(\.[\w+'-]+)*@([\w-]+\.)+[\w-]{2,}", re.ASCII)


class LinkIn(Input):
    kind: Kind
    name: Annotated[Name, Field(description="Whom it is for. The log names them so.")] = "Client"
    month: Word | None = Field(None, description="As 2027-03. A review or report link then shows no other.")
    expires_in: Word | None = Field(
        None, description="By default 45d to review and 90d for reports. To connect, 7d at most."
    )
    email: Word | None = Field(None, description="Where a review link's reminders go.")


class LinkView(TypedDict):
    id: int
    kind: Kind
    name: str
    month: str | None
    email: str | None
    created_by: str
    created_at: str
    expires_at: str
    expired: bool
    used_at: str | None  # when something was last changed through it; opening it leaves no trace
    reminded_at: str | None


class NewLink(LinkView):
    url: str  # shown this once


def _view(link: ClientLink, now: Instant) -> LinkView:
    return {
        "id": link.id,
        "kind": link.kind,
        "name": link.name,
        "month": link.month,
        "email": link.email,
        "created_by": link.created_by,
        "created_at": to_iso(link.created_at),
        "expires_at": to_iso(link.expires_at),
        "expired": link.expires_at <= now,
        "used_at": iso(link.used_at),
        "reminded_at": iso(link.reminded_at),
    }


def _lasts(body: LinkIn) -> Duration:
    lasts = parse_duration(body.expires_in) if body.expires_in else LASTS[body.kind]
    if lasts < MINUTE:
        raise BadInput("expires_in: a link lasts at least a minute.")
    if body.kind == "connect" and lasts > WEEK:
        raise BadInput("expires_in: a link for connecting accounts lasts 7 days at most.")
    return lasts


def _month(body: LinkIn) -> str | None:
    if body.month and body.kind == "connect":
        raise BadInput("month: a link for connecting accounts has none.")
    return f"{parse_month(body.month):%Y-%m}" if body.month else None


def _email(caller: Caller, body: LinkIn) -> str | None:
    if not body.email:
        return None
    if body.kind != "review":
        raise BadInput("email: only a review link sends reminders.")
    if not _EMAIL.fullmatch(body.email):
        raise BadInput("email: give one address with no accents, such as name@example.com.")
    if not caller.app.settings.sends_mail:
        raise BadInput(
            "email: this server sends no mail until `PRESSRUN_MAIL_URL` and `PRESSRUN_BASE_URL` are set. "
            "Leave it out, and the reminders come to your team."
        )
    return body.email


def create(caller: Caller, body: LinkIn, base_url: str) -> NewLink:
    caller.require("manage client links")
    lasts, month, email, token = _lasts(body), _month(body), _email(caller, body), bearer.new()
    with caller.change() as change:
        if client_links.count_working(change.connection, caller.workspace_id, change.now) >= MOST:
            raise Conflict(f"A workspace has at most {MOST} client links that work. Revoke one first.")
        link = rows.add(
            change.connection,
            ClientLink,
            workspace_id=caller.workspace_id,
            kind=body.kind,
            name=body.name,
            month=month,
            email=email,
            user_id=caller.user_id,
            created_by=caller.name,
            created_at=change.now,
            expires_at=change.now + lasts,
            attempts=0,
            channel_ids=[],
        )
        client_links.add_token(change.connection, link.id, bearer.digest(token))
        change.journal.edited(caller.workspace_id, None, f"Made {link.title}")
    return {**_view(link, change.now), "url": bearer.client_link(caller.app.settings, base_url, token)}


def search(caller: Caller, *, cursor: str | None = None, limit: int = paging.USUAL) -> Page[LinkView]:
    """Newest first. One that has expired is listed until retention deletes it."""
    caller.require("manage client links")
    with caller.look() as change:
        found, cursor = rows.page_in(change.connection, ClientLink, caller.workspace_id, cursor, limit)
        return {"items": [_view(link, change.now) for link in found], "next_cursor": cursor}


def revoke(caller: Caller, id: int) -> None:
    """What was approved, said or connected through it stays."""
    caller.require("manage client links")
    with caller.change() as change:
        link = caller.own(change.connection, ClientLink, id, "link")
        rows.remove(change.connection, link)
        change.journal.edited(caller.workspace_id, None, f"Revoked {link.title}")
