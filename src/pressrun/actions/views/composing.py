"""What the composer tells a person who is still writing, apart from the preview."""

from datetime import UTC
from urllib.parse import urlsplit

from pressrun.actions.caller import Caller
from pressrun.actions.views import SlotView
from pressrun.core import permalinks
from pressrun.core.templates import slugify
from pressrun.core.time import from_iso, to_datetime
from pressrun.publishing.directory import Directory
from pressrun.store import articles, idempotency_keys
from pressrun.store.records import Slot


def saved_with(caller: Caller, key: str) -> int | None:
    """The slot that a form with this idempotency key has made, though its reply may have been lost."""
    if not key.isprintable():
        return None
    with caller.app.database.read() as connection:
        use = idempotency_keys.uses(connection, caller.workspace_id, [key]).get(key)
    return use.result[0] if use and use.result else None


def expected_address(caller: Caller, slot: SlotView) -> str | None:
    """For an article that its blog has yet to publish. It goes by the address of the blog's last one.

    None if that was made from something other than its slug and its date, such as a number or a category.
    """
    assert slot["article"]
    parent, slug = slot["targets"][0], slot["article"]["slug"]
    with caller.look() as change:
        blog = Directory(change, caller.workspace_id)[parent["channel"]]
        zone = caller.workspace(change).zone or UTC
        id = articles.last_published(change.connection, blog.id, change.now)
        last = change.get(Slot, id) if id else None
    if not (last and last.url and last.live_at and last.article_content):
        return permalinks.plain(blog.url, slug)
    topics = [*last.article_content.get("categories", ()), *last.article_content.get("tags", ())]
    if {"uncategorized", *map(slugify, topics)} & set(urlsplit(last.url).path.strip("/").split("/")[:-1]):
        return None
    at = from_iso(parent["post_at"]) if parent["post_at"] else change.now
    then, day = (to_datetime(instant, zone).date() for instant in (last.live_at, at))
    return permalinks.like(last.url, last.article_content["slug"], then, slug, day)
