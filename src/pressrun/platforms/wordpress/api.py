"""Calls to WordPress's REST API, and what its replies mean."""

import re
import secrets
from dataclasses import replace
from html import unescape
from typing import Any

from pressrun.core.errors import Code
from pressrun.core.jsontypes import Json
from pressrun.core.time import from_iso
from pressrun.net.reply import Reply, word
from pressrun.net.verdicts import Reconnect, Rejected, Setback
from pressrun.platforms.blog.api import PAGE, all_pages, moved
from pressrun.platforms.connection import Connection
from pressrun.platforms.entry import Entry, State, listed
from pressrun.platforms.tokens import basic

# The second serves sites with plain permalinks.
ROOTS = ("/wp-json/", "/?rest_route=/")
_STATES: dict[str, State] = {"publish": "live", "future": "scheduled"}
# What counts as an edit. Not the time or the terms: plugins save drafts too, and any save may add the
# default category.
_TEXTS = ("title", "content", "excerpt")
_VALUES = ("status", "slug", "author", "featured_media")
# WordPress's field for each of an article's that a correction can change, apart from those in `seo`.
FIELDS = {
    "title": "title",
    "body": "content",
    "excerpt": "excerpt",
    "image": "featured_media",
    "tags": "tags",
    "categories": "categories",
    "author": "author",
}


async def call(
    connection: Connection,
    method: str,
    route: str,
    *,
    root: str = "",
    params: Json | None = None,
    **options: Any,
) -> Reply:
    headers = basic(*(connection.credentials.get(name, "").strip() for name in ("username", "app_password")))
    if method == "GET":
        # A cached "draft" or "not found" would be taken for the truth.
        params = {**(params or {}), "_": secrets.token_hex(6)}
    address = site(connection) + (root or connection.account.get("root", ROOTS[0])) + route
    reply = await connection.call(method, address, headers=headers, params=params, **options)
    # Once a plugin has printed a notice, PHP can no longer set the status, and a refusal arrives as a 200.
    match reply.json():
        case {"code": str(), "data": {"status": int(status)}} if reply.ok:
            return replace(reply, status=status)
    return reply


def site(connection: Connection) -> str:
    """People paste the address of the admin pages as often as the site's."""
    return re.sub(r"(?<!/)/(wp-admin(/.*)?|wp-login\.php|wp-json(/wp/v2)?)$", "", connection.url)


def item(reply: Reply) -> Json:
    """A user, term, attachment or post."""
    found = reply.json()
    if not reply.ok or not isinstance(found.get("id"), int):
        raise setback(reply)
    return found


def items(reply: Reply) -> list[Json]:
    found = reply.parsed()
    if not reply.ok or not isinstance(found, list):
        raise setback(reply)
    return found


async def every(connection: Connection, route: str, **params: str) -> list[Json]:
    async def read(page: int) -> list[Json]:
        return items(await call(connection, "GET", route, params={**params, "per_page": PAGE, "page": page}))

    return await all_pages(read)


def entry(reply: Reply, post: Json) -> Entry:
    with reply.reading():
        content = {name: post[name]["raw"] for name in _TEXTS if name in post}
        content |= {name: post.get(name) for name in _VALUES}
        date = from_iso(post["date_gmt"]) if post.get("date_gmt") else 0
        state = _STATES.get(word(post["status"]), "draft")
        slug = post["slug"] or ""  # a draft may have none
        html = content.get("content") or ""
        id, url = str(int(post["id"])), word(post["link"])
        options = {"replies_from": "everyone" if post.get("comment_status") == "open" else "nobody"}
        return Entry(id, state, slug, url, date, content, reply, html, values(post | content), options)


def values(post: Json) -> dict[str, str]:
    """The `Entry.values` of a post as it is sent."""
    texts = post | {name: unescape(post.get(name) or "") for name in ("title", "excerpt")}
    texts |= {name: listed(post.get(name, ())) for name in ("tags", "categories")}
    return {name: str(texts.get(key) or "") for name, key in FIELDS.items()}


def code(reply: Reply) -> str:
    return str(reply.json().get("code", ""))


def setback(reply: Reply) -> Setback:
    message = str(reply.json().get("message", ""))
    words = unescape(re.sub(r"<[^<>]*>", "", message)) or moved(reply)
    said = f"HTTP {reply.status}: {words[:500]}"
    # A refused login counts as none, and a visitor who asks for drafts gets a 400.
    if reply.status == 400 and b"rest_forbidden_status" in reply.body:
        return Reconnect("WordPress no longer lets this user see drafts.", reply)
    if code(reply) in ("rest_upload_sideload_error", "rest_upload_unknown_error"):
        return Rejected(Code.CONTENT_REJECTED, said, reply)
    if reply.status in (403, 406) and not code(reply):
        blocked = f"HTTP {reply.status}: a firewall in front of WordPress blocked the request."
        return Rejected(Code.PERMISSION_DENIED, blocked, reply)
    if reply.status == 404 and code(reply) in ("", "rest_no_route"):
        return Rejected(Code.PERMISSION_DENIED, "HTTP 404: WordPress's API is not at this address.", reply)
    return reply.setback(words)
