"""Reading a live status, and what an edit has to send again."""

import re
from urllib.parse import quote, urlsplit

from pressrun.core.errors import Code
from pressrun.core.jsontypes import Json
from pressrun.core.time import MINUTE, SECOND, from_iso
from pressrun.net.reply import Reply, word
from pressrun.net.verdicts import OtherAccount, Rejected
from pressrun.platforms.connection import Connection
from pressrun.platforms.live import Live
from pressrun.platforms.mastodon import api

SHORTEST_POLL = 5 * MINUTE
_AUTHOR = re.compile(r"https?://[^/]+/(@[^/@]+)/")


def path(live: Live) -> str:
    return f"/api/v1/statuses/{quote(live.id, safe='')}"


def author(live: Live) -> str | None:
    """The @name in the post's address. Some servers put none there."""
    found = _AUTHOR.match(live.url or "")
    return found[1] if found else None


async def read(connection: Connection, live: Live) -> Reply | None:
    """A reply that holds the status, or None if it is gone."""
    reply = await api.get(connection, "v1", "statuses", live.id)
    if reply.ok and reply.json().get("id"):
        return reply
    if reply.status not in (404, 410):
        raise api.setback(reply)
    # A proxy answers 404 too while the server is away, and so does a server that never had the post.
    me = await api.get(connection, "v1", "accounts", "verify_credentials")
    if not me.ok or not me.json().get("id"):
        raise api.setback(me)
    hosts = {urlsplit(address).netloc for address in (live.url, me.json().get("url")) if address}
    if len(hosts) > 1:
        raise OtherAccount(reply)
    return None


def kept(reply: Reply) -> Json:
    """The fields that an edit removes from a status unless it sends them again."""
    status = reply.json()
    with reply.reading():
        fields = {
            "media_ids": [word(each["id"]) for each in status.get("media_attachments") or ()],
            "spoiler_text": status.get("spoiler_text") or "",
            "sensitive": bool(status.get("sensitive")),
        }
        fields |= {"language": status["language"]} if status.get("language") else {}
        return fields | ({"poll": _poll(status["poll"], reply)} if status.get("poll") else {})


def _poll(poll: Json, reply: Reply) -> Json:
    """Sending a poll again restarts its clock, so it is given the time that it has left."""
    left = from_iso(poll["expires_at"]) - reply.network_time(reply.at) if poll.get("expires_at") else 0
    if left < SHORTEST_POLL:
        raise Rejected(Code.CONTENT_REJECTED, "An edit would remove the post's poll, or prolong it.", reply)
    return {
        "options": [option["title"] for option in poll["options"]],
        "multiple": bool(poll.get("multiple")),
        "hide_totals": any(option.get("votes_count") is None for option in poll["options"]),
        "expires_in": left // SECOND,
    }
