"""Calls to Ghost's Admin API, and what its replies mean."""

import re
from typing import Any

from pressrun.core.errors import Code
from pressrun.core.jsontypes import Json
from pressrun.core.time import MINUTE, SECOND, from_iso
from pressrun.net.reply import Reply, word
from pressrun.net.verdicts import Reconnect, Rejected, Setback
from pressrun.platforms.blog.api import PAGE, all_pages, moved
from pressrun.platforms.connection import Connection
from pressrun.platforms.entry import Entry, State, listed

KEY = re.compile(r"([\w-]+):((?:[0-9a-fA-F]{2})+)")
_ID = re.compile(r"[0-9A-Za-z]+")
_STATES: dict[str, State] = {"published": "live", "sent": "live", "scheduled": "scheduled"}
# `updated_at` alone would miss an edit made within the same second.
_CONTENT = ("updated_at", "title", "slug", "html", "custom_excerpt", "feature_image", "newsletter", "email")
# Ghost's fields for each of an article's that a correction can change.
FIELDS = {
    "title": ("title",),
    "body": ("html",),
    "excerpt": ("custom_excerpt",),
    "image": ("feature_image", "feature_image_alt"),
    "tags": ("tags",),
    "author": ("authors",),
    "meta_title": ("meta_title",),
    "meta_description": ("meta_description",),
    "canonical_url": ("canonical_url",),
}


async def call(connection: Connection, method: str, path: str, **options: Any) -> Reply:
    import jwt

    key = KEY.fullmatch(connection.credentials.get("admin_api_key", "").strip())
    if not key:
        raise Reconnect(
            "That is not an Admin API key, which has a colon in the middle. The Content API key cannot post."
        )
    now = connection.now() // SECOND
    claims = {"iat": now, "exp": now + 300, "aud": "/admin/"}
    token = jwt.encode(claims, bytes.fromhex(key[2]), "HS256", {"kid": key[1]})
    headers = {"Authorization": f"Ghost {token}", "Accept-Version": "v5.0"}
    return await connection.call(
        method, f"{site(connection)}/ghost/api/admin/{path}", headers=headers, **options
    )


def site(connection: Connection) -> str:
    """People paste the address of the admin pages as often as the site's."""
    if connection.account.get("in_ghost_folder"):
        return connection.url
    return re.sub(r"(?<!/)/ghost(/api/admin|/#.*)?$", "", connection.url)


def items(reply: Reply, kind: str) -> list[Json]:
    found = reply.json().get(kind)
    if not reply.ok or not isinstance(found, list):
        raise setback(reply)
    return found


async def every(connection: Connection, kind: str) -> list[Json]:
    async def read(page: int) -> list[Json]:
        return items(await call(connection, "GET", f"{kind}/", params={"limit": PAGE, "page": page}), kind)

    return await all_pages(read)


def entry(reply: Reply) -> Entry:
    with reply.reading():
        [post] = items(reply, "posts")
        return entry_in(reply, post)


def entry_in(reply: Reply, post: Json) -> Entry:
    with reply.reading():
        # An empty id would make the path that of Ghost's bulk routes.
        if not _ID.fullmatch(post["id"]):
            raise setback(reply)
        content = {name: post.get(name) for name in _CONTENT}
        content |= {name: [item["id"] for item in post.get(name, ())] for name in ("tags", "authors")}
        date = from_iso(post["published_at"]) if post.get("published_at") else 0
        state = _STATES.get(word(post["status"]), "draft")
        slug, url = word(post["slug"]), word(post["url"])
        html, options = post.get("html") or "", {"visibility": post.get("visibility")}
        return Entry(post["id"], state, slug, url, date, content, reply, html, values(post), options)


def values(post: Json) -> dict[str, str]:
    """The `Entry.values` of a post as it is sent, or as it comes back."""
    texts = post | {
        "tags": listed(tag["name"] for tag in post.get("tags", ())),
        "authors": listed(author["id"] for author in post.get("authors", ())),
    }
    return {name: " ".join(texts.get(key) or "" for key in keys).strip() for name, keys in FIELDS.items()}


def entry_or_none(reply: Reply) -> Entry | None:
    return None if reply.status == 404 and error(reply).get("type") == "NotFoundError" else entry(reply)


def error(reply: Reply) -> Json:
    match reply.json().get("errors"):
        case [dict() as first, *_]:
            return first
    return {}


def setback(reply: Reply) -> Setback:
    found = error(reply)
    words = " ".join(str(found[part]) for part in ("message", "context") if found.get(part)) or moved(reply)
    if found.get("code") in ("INVALID_JWT", "MISSING_ADMIN_API_KID"):
        if reply.earliest(reply.at) - reply.at > 4 * MINUTE:
            words += ". This machine's clock is minutes behind Ghost's, which makes a good key fail."
        return Reconnect(f"HTTP {reply.status}: {words}", reply)
    if found.get("code") == "UPDATE_COLLISION":
        return Rejected(Code.REMOTE_CHANGED, f"Someone is editing the article in Ghost: {words}", reply)
    if reply.status == 404 and not found:
        return Rejected(Code.PERMISSION_DENIED, "HTTP 404: Ghost's API is not at this address.", reply)
    return reply.setback(words)
