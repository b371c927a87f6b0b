"""From what a person sent to the fields of a slot."""

from collections.abc import Collection, Sequence
from typing import Any
from zoneinfo import ZoneInfo

from pressrun.actions.slugs import Slugs
from pressrun.core.errors import BadInput, Conflict
from pressrun.core.inputs import ArticleIn, MediaIn, SlotIn, TargetIn
from pressrun.core.jsontypes import Json
from pressrun.core.templates import address_key
from pressrun.core.time import DAY, MINUTE, Instant
from pressrun.core.wallclock import parse_time, show
from pressrun.store.records import Slot

FURTHEST = 3660 * DAY
# Once an article is live, only what its social posts are made from can change here.
_FOR_SHARING = frozenset({"title", "excerpt", "tags", "image"})


def references(media: Sequence[Any]) -> list[Json]:
    return [item.model_dump(exclude_defaults=True) for item in media if isinstance(item, MediaIn)]


def own_of(target: TargetIn) -> Json | None:
    media = None if target.media is None else references(target.media)
    own = {"text": target.text or None, "replies": target.replies, "media": media}
    return {name: value for name, value in own.items() if value is not None} or None


def future_time(text: str, zone: ZoneInfo | None, now: Instant, unchanged: Instant | None = None) -> Instant:
    at = now if text.lower() == "now" else parse_time(text, zone)
    if at < now - MINUTE and at != unchanged:
        raise BadInput(f'{show(at, zone)} is in the past. Give a later time, or "now".', "PAST_TIME")
    if at > now + FURTHEST:
        raise BadInput(f"{show(at, zone)} is over ten years away.")
    return at


def plain_fields(body: SlotIn, given: Collection[str]) -> Json:
    fields = {
        "text": body.text or None,
        "replies": body.replies or None,
        "media": references(body.media) or None,
    }
    return {name: value for name, value in fields.items() if name in given}


def article_fields(
    slot: Slot, article: ArticleIn | None, blog_id: int | None, slugs: Slugs, *, whole: bool
) -> Json:
    """Unless the article is `whole`, what it leaves out stays as it is."""
    if article is None:
        fields: Json = dict.fromkeys(("article", "blog_slug", "url", "address"))
    else:
        stored = {} if whole else slot.article or {}
        stored = stored | {"slug": ""} if slot.slug_follows_title else stored
        sent = article.model_dump(exclude={"channel", "url", "image"}, exclude_unset=True)
        if "image" in article.model_fields_set:
            sent["image"] = next(iter(references([article.image])), None)
        merged = {name: value for name, value in (stored | sent).items() if value}
        if not merged.setdefault("title", "") and blog_id is not None:
            raise BadInput("article.title: the article needs a title.")
        fields = {"article": merged, **_whereabouts(slot, merged, article.url, blog_id, slugs)}
    if slot.live_at:
        old, new = slot.article or {}, fields["article"] or {}
        if fields["blog_slug"] != slot.blog_slug or any(
            old.get(name) != new.get(name) for name in (old | new).keys() - _FOR_SHARING
        ):
            raise Conflict(f"The article is live at {slot.url}. Edit it on the blog.", "ALREADY_LIVE")
    return fields


def _whereabouts(slot: Slot, article: Json, url: str | None, blog_id: int | None, slugs: Slugs) -> Json:
    if blog_id is None:
        url = url or (None if slot.blog_slug else slot.url)
        if url is None:
            raise BadInput("article: give the channel of its blog, or its url if it is live already.")
        return {"blog_slug": None, "slug_follows_title": False, "url": url, "address": address_key(url)}
    if url and not (slot.live_at and url == slot.url):
        raise BadInput("article: give either the channel of its blog or its url, not both.")
    typed = article.get("slug", "")
    article["slug"] = slugs.choose(slot, blog_id, article, typed)
    live = {} if slot.live_at else {"url": None, "address": None}
    return {"blog_slug": f"{blog_id}/{article['slug']}", "slug_follows_title": not typed, **live}
