"""An article's address, and until its blog has published it, the one that it will probably get."""

from datetime import UTC, date
from functools import partial
from typing import NamedTuple

from pressrun.core import permalinks
from pressrun.core.time import Instant, to_datetime
from pressrun.store import articles
from pressrun.store.change import Change
from pressrun.store.records import Channel, Slot, Workspace


class Address(NamedTuple):
    url: str
    is_guess: bool = False  # no earlier address of the blog shows how it makes them


def of_slot(change: Change, slot: Slot) -> Address:
    if not slot.article_content or slot.url or slot.expected_url:
        return likely(change, slot, None, None)
    parent = change.family(slot.id)[0]
    return likely(change, slot, change.get(Channel, parent.channel_id), parent.post_at)


def likely(change: Change, slot: Slot, blog: Channel | None, at: Instant | None) -> Address:
    """For a slot that may not be stored yet, whose article goes to this blog at this time."""
    if slot.url or not (slot.article_content and blog):
        return Address(slot.url or slot.expected_url or "")
    if url := slot.article_content.get("url"):
        return Address(url)
    slug, earlier = slot.article_content["slug"], _earlier(change, blog)
    url = earlier and permalinks.like(earlier, slug, _day(change, blog, at or change.now))
    return Address(url) if url else Address(permalinks.plain(blog.url, slug), is_guess=True)


def _earlier(change: Change, blog: Channel) -> permalinks.Example | None:
    """The last article that Pressrun published there, or else the blog's latest when it was connected."""
    last_published = partial(articles.last_published, change.connection, blog.id, change.now)
    slot_id = change.once(("last published", blog.id), last_published)
    last = change.get(Slot, slot_id) if slot_id else None
    if last and last.url and last.live_at and (article := last.article_content):
        topics = [*article.get("categories", ()), *article.get("tags", ())]
        return permalinks.Example(last.url, article["slug"], _day(change, blog, last.live_at), topics)
    if seen := blog.account.get("latest_article"):
        return permalinks.Example(seen["url"], seen["slug"], date.fromisoformat(seen["day"]), seen["topics"])
    return None


def _day(change: Change, blog: Channel, at: Instant) -> date:
    return to_datetime(at, change.get(Workspace, blog.workspace_id).zone or UTC).date()
