"""The link cards that Pressrun builds for a plain post, where its network makes none by itself.

The page is read when the post goes out. But it can change after approval, and nothing may go out that the
reviewer did not see, so a slot that goes to review stores its cards first, and only those are sent.
"""

from __future__ import annotations

import asyncio
from collections.abc import Iterable
from contextlib import suppress
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from pressrun.app import App
from pressrun.core.errors import BadInput
from pressrun.core.jsontypes import Json
from pressrun.core.links import first_link
from pressrun.core.templates import address_key
from pressrun.media import files, library
from pressrun.net.reply import Reply
from pressrun.platforms.options import LINK_PREVIEW, POLL
from pressrun.publishing import texts
from pressrun.sources import pages
from pressrun.store.records import Channel, Slot, Target

if TYPE_CHECKING:
    from pressrun.net.http import Http

LONGEST_WAIT = 10  # seconds, for a page and its picture together, since a person waits for the save


def are_built(channel: Channel) -> bool:
    """For a post by hand, the network's own composer makes them."""
    return bool(channel.adapter.media.card) and not channel.rules.manual


def is_wanted(slot: Slot, target: Target, channel: Channel, number: int) -> bool:
    """Whether that part of the target, the first being 0, has room for a card that Pressrun builds."""
    if not are_built(channel):
        return False
    if channel.adapter.replies == "comment" if number else texts.media_of(slot, target, channel):
        return False
    options = texts.options_of(target, channel, number)
    return bool(LINK_PREVIEW.of(options) and not POLL.of(options))


def link_of(slot: Slot, target: Target, channel: Channel, number: int) -> str:
    """The link from whose page that part's card is made. Empty if there is none."""
    if slot.article_content or not is_wanted(slot, target, channel, number):
        return ""
    return first_link([target.text, *(target.replies or ())][number])


async def _fetch(app: App, http: Http, workspace_id: int, address: str) -> Reply:
    reply = await pages.fetch(http, address, await asyncio.to_thread(app.trusted_origins, workspace_id))
    pages.expect_ok(reply)
    return reply


async def read(app: App, http: Http, workspace_id: int, link: str) -> Json | None:
    """None for a page without a title. Raises `BadInput` if it cannot be fetched."""
    page = await asyncio.to_thread(pages.read, await _fetch(app, http, workspace_id, link))
    image = {"url": page.image} if page.image else None
    return {"url": link, "title": page.title, "excerpt": page.excerpt, "image": image} if page.title else None


def store(app: App, workspace_id: int, link: str) -> Json | None:
    """With its picture as an upload. Nobody chose either, so a post goes without whichever cannot be had."""

    async def fetch(http: Http) -> tuple[Json | None, bytes]:
        card, picture = None, b""
        with suppress(BadInput, TimeoutError):
            async with asyncio.timeout(LONGEST_WAIT):
                card = await read(app, http, workspace_id, link)
                if card and card["image"]:
                    picture = (await _fetch(app, http, workspace_id, card["image"]["url"])).body
        return card, picture

    card, picture = app.online(fetch)
    return card and card | {"image": _uploaded(app, workspace_id, link, picture)}


def _uploaded(app: App, workspace_id: int, link: str, picture: bytes) -> Json | None:
    with suppress(BadInput):
        if files.type_of(picture[: files.HEAD]).startswith("image/"):
            with library.new_upload(app, "") as draft:
                draft.write_bytes(picture)
                name = f"Link card of {urlsplit(link).hostname}"
                return {"id": library.add(app, workspace_id, draft, name, "").id}
    return None


def key_of(link: str) -> str:
    """The same for every channel's link to one page, whatever their UTM tags."""
    try:
        return address_key(link)
    except ValueError:  # it only begins like an address
        return link


def find(cards: Iterable[Json] | None, link: str) -> Json | None:
    key = key_of(link)
    return next((card for card in cards or () if key_of(card["url"]) == key), None)
