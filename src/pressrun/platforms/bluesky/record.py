"""A post as Bluesky stores it, and the key it is stored under."""

import hashlib

from pressrun.core.jsontypes import Json
from pressrun.core.time import Instant, to_iso
from pressrun.net.verdicts import Published
from pressrun.platforms.bluesky import options, richtext
from pressrun.platforms.options import LINK_PREVIEW
from pressrun.platforms.post import ArticleContent, Attachment, Post

COLLECTION = "app.bsky.feed.post"
_DIGITS = "234567abcdefghijklmnopqrstuvwxyz"


def tid(microseconds: int, clock_id: int) -> str:
    number = (microseconds % 2**53) << 10 | clock_id
    return "".join(_DIGITS[number >> shift & 31] for shift in range(60, -1, -5))


def record_key(key: str) -> str:
    """The same for every attempt, which is why a post cannot be stored twice. Never change this.

    It has to be a time and a clock id. Many keys share a millisecond, so 42 bits of their random
    part choose the clock id and set the time back by up to 72 minutes.
    """
    chance = int.from_bytes(hashlib.sha256(key[12:].encode()).digest()[:6])
    return tid(int(key[:12], 16) * 1000 - (chance >> 16), chance & 1023)


def card(post: Post) -> ArticleContent | None:
    """The article to show as a link card: the one this part links to, unless media takes its place."""
    article = post.article
    linked = article and article.url and article.url.partition("?")[0] in post.text
    return article if linked and not post.media and LINK_PREVIEW.of(post.options) else None


def files(post: Post) -> list[Attachment]:
    """What has to be uploaded; `progress["blobs"]` follows this order."""
    article = card(post)
    return [article.image] if article and article.image else list(post.media)


def build(post: Post, now: Instant) -> Json:
    pieces = richtext.lay_out(post.text, post.article.url if post.article else "")
    record: Json = {"$type": COLLECTION, "text": richtext.plain(pieces), "createdAt": to_iso(now)}
    record |= options.fields(post.options)
    if facets := richtext.facets(pieces, post.progress.get("mentions", {})):
        record["facets"] = facets
    if embed := _embed(post, post.progress.get("blobs", [])):
        record["embed"] = embed
    if post.earlier:
        record["reply"] = {"root": _reference(post.earlier[0]), "parent": _reference(post.earlier[-1])}
    return record


def _embed(post: Post, blobs: list[Json]) -> Json | None:
    if article := card(post):
        external: Json = {"uri": article.url, "title": article.title, "description": article.excerpt}
        if article.image:
            external["thumb"] = blobs[0]
        return {"$type": "app.bsky.embed.external", "external": external}
    if not post.media:
        return None
    if post.media[0].is_video:
        return {"$type": "app.bsky.embed.video", "video": blobs[0], **_described(post.media[0])}
    images = [{"image": blob, **_described(file)} for file, blob in zip(post.media, blobs, strict=True)]
    return {"$type": "app.bsky.embed.images", "images": images}


def _described(file: Attachment) -> Json:
    shape = (
        {"aspectRatio": {"width": file.width, "height": file.height}} if file.width and file.height else {}
    )
    return {"alt": file.alt, **shape}


def _reference(part: Published) -> Json:
    return {"uri": part.id, "cid": part.extra["cid"]}
