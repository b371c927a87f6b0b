"""Reading, editing and deleting a live post or comment."""

from functools import partial
from typing import Any

from pressrun.core.jsontypes import Json
from pressrun.net.reply import Reply
from pressrun.net.verdicts import CannotTell, Rejected
from pressrun.platforms.connection import Connection
from pressrun.platforms.linkedin import api, little_text
from pressrun.platforms.linkedin.content import words_of
from pressrun.platforms.live import Live, Shown


async def read(connection: Connection, live: Live) -> Shown | None:
    if not api.is_organization(connection.account):
        raise CannotTell("LinkedIn does not let an app read a member's posts.")
    try:
        reply = await api.call(connection, "GET", _path(connection, live))
    except Rejected as refusal:
        if is_missing(refusal):
            return None
        raise CannotTell(
            f"LinkedIn does not show the post to this channel. {refusal}", refusal.reply
        ) from None
    with reply.reading():
        item = reply.json()
        text = str(item["message"]["text"]) if live.under else words_of(item)
    return Shown(live.published(reply), text, partial(little_text.same, text))


def is_missing(refusal: Rejected) -> bool:
    """Whether LinkedIn itself says that there is no such post. For another account's, it answers 403."""
    return refusal.reply is not None and refusal.status == refusal.reply.json().get("status") == 404


async def edit(connection: Connection, live: Live, text: str) -> Reply:
    patch: Json = {"$set": {"commentary": little_text.escape(text)}}
    if live.under:
        patch = {"message": {"$set": {"text": text}}}
    return await _change(connection, "POST", live, restli="PARTIAL_UPDATE", json={"patch": patch})


async def delete(connection: Connection, live: Live) -> Reply:
    return await _change(connection, "DELETE", live, restli="DELETE")


async def _change(connection: Connection, method: str, live: Live, **request: Any) -> Reply:
    actor = {"actor": connection.account["id"]} if live.under else {}
    reply = await api.call(connection, method, _path(connection, live), params=actor, **request)
    if reply.status != 204 and not reply.json():
        raise api.setback(reply)
    return reply


def _path(connection: Connection, live: Live) -> str:
    parent = api.comments_path(connection, live.under) if live.under else "/rest/posts"
    return f"{parent}/{api.encoded(live.id)}"
