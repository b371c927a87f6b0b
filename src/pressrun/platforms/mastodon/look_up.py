"""Listing the account's posts for a look-up, since not every server honours an idempotency key."""

import re
from collections.abc import Callable, Sequence

from pressrun.core.jsontypes import Json
from pressrun.core.time import Instant, from_iso
from pressrun.net.reply import Reply, word
from pressrun.net.verdicts import CannotTell
from pressrun.platforms.connection import Connection
from pressrun.platforms.listing import Listed, Listing
from pressrun.platforms.mastodon import api, options, text
from pressrun.platforms.post import Post
from pressrun.platforms.text import fold

PAGE = 40
_WORD = re.compile(r"[^\W_]+")


async def recent(connection: Connection, post: Post) -> Listing:
    listed: list[Listed] = []
    seen: set[str] = set()
    path = ("v1", "accounts", connection.account["id"], "statuses")
    first = reply = await api.get(connection, *path, exclude_reblogs="true", limit=PAGE)
    while True:
        page, start = _statuses(reply), post.listed_from(reply)
        unseen = [(created, status) for created, status in page if status["id"] not in seen]
        for created, status in unseen:
            seen.add(status["id"])
            if created >= start and not status.get("reblog"):
                says = await _says(connection, status, post.sent)
                with reply.reading():
                    listed.append(_listed(status, created, says, reply))
        if not unseen and len(page) >= PAGE:
            beyond = CannotTell("The server does not list the account's posts far enough back.", reply)
            return Listing(listed[::-1], first, otherwise=beyond)
        if not unseen or page[-1][0] < start:
            return Listing(listed[::-1], first, otherwise=_hidden(post, first))
        reply = await api.get(connection, *path, exclude_reblogs="true", limit=PAGE, max_id=page[-1][1]["id"])


def _hidden(post: Post, reply: Reply) -> CannotTell | None:
    if api.hangs_up(reply) and options.VISIBILITY.of(post.options) == "private":
        return CannotTell("This server runs snac, which does not list posts for followers only.", reply)
    return None


def _statuses(reply: Reply) -> list[tuple[Instant, Json]]:
    listed = reply.parsed()
    if not reply.ok or not isinstance(listed, list):
        raise api.setback(reply)
    with reply.reading():
        return [(from_iso(status["created_at"]), status | {"id": word(status["id"])}) for status in listed]


def _listed(status: Json, created: Instant, says: Callable[[str], bool], reply: Reply) -> Listed:
    media = [str(each.get("id")) for each in status.get("media_attachments") or ()]
    return Listed(
        api.published(status, reply),
        created,
        says,
        parent=str(status.get("in_reply_to_id") or ""),
        # Mastodon shows an upload under its number. Other servers rename it, and then the ids say nothing.
        uploads=frozenset(id for id in media if id.isdecimal()),
        has_media=bool(media),
        options=options.shown(status, is_snac=api.hangs_up(reply)),
    )


async def _says(connection: Connection, status: Json, sent: Sequence[str]) -> Callable[[str], bool]:
    """A test of whether the status was written with a given text."""
    html = await _first_version(connection, status) if status.get("edited_at") else status.get("content")
    displayed, source, no_source = text.from_html(html or ""), status.get("text"), False

    def says(version: str) -> bool:
        shown = text.shown(version)
        if no_source:
            return _words(displayed) == _words(shown)
        return displayed == shown or (bool(source) and fold(str(source)) == fold(version))

    # Some servers read Markdown. They either list the source or give it on request, which is worth
    # one of the account's limited calls only where every displayed word is one of ours.
    if not source and not any(map(says, sent)) and any(_words(displayed) <= _words(each) for each in sent):
        reply = await api.get(connection, "v1", "statuses", status["id"], "source")
        source, no_source = reply.json().get("text"), reply.status == 404
        if not no_source and (not reply.ok or source is None):
            raise api.setback(reply)
    return says


async def _first_version(connection: Connection, status: Json) -> str:
    reply = await api.get(connection, "v1", "statuses", status["id"], "history")
    match reply.parsed():
        case [{"content": str(html)}, *_] if reply.ok:
            return html
        case _ if reply.status == 404:
            return str(status.get("content") or "")
    raise api.setback(reply)


def _words(written: str) -> set[str]:
    return set(_WORD.findall(fold(written).lower()))
