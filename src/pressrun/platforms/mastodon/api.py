"""Calls to a Mastodon server, and what its refusals mean."""

from typing import Any
from urllib.parse import quote

from pressrun.core.jsontypes import Json
from pressrun.core.time import from_iso
from pressrun.net.reply import Reply
from pressrun.net.verdicts import Published, Reconnect, Setback
from pressrun.platforms.connection import Connection
from pressrun.platforms.tokens import bearer


def hangs_up(reply: Reply) -> bool:
    """snac hangs up after each reply without saying so, which would put the next post in doubt."""
    return reply.headers.get("X-Creator", "").startswith("snac")


def headers(connection: Connection) -> dict[str, str]:
    token = connection.credentials.get("access_token")
    sent = bearer(token) if token else {}
    if not connection.account or "hangs_up" in connection.account:
        sent["Connection"] = "close"
    return sent


async def get(connection: Connection, *path: str, **params: Any) -> Reply:
    address = "/api/" + "/".join(quote(segment, safe="") for segment in path)
    return await connection.call("GET", address, headers=headers(connection), params=params)


def words(reply: Reply) -> str:
    body = reply.json()
    return str(body.get("error_description") or body.get("error") or "")


def setback(reply: Reply) -> Setback:
    said = words(reply)
    if reply.status == 422 and "authenticated user" in said:
        return Reconnect(f"The token belongs to an app, not to an account: {said}", reply)
    try:
        reset = from_iso(reply.headers.get("X-RateLimit-Reset", ""))
    except ValueError:
        reset = None
    return reply.setback(said, reset=reset)


def published(status: Json, reply: Reply, warning: str | None = None) -> Published:
    return Published(str(status["id"]), status.get("url") or status.get("uri"), reply, warning=warning)
