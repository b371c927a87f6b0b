"""Each target's words: from the slot and the channel's template to what the network is sent."""

import re
from dataclasses import dataclass, field
from functools import lru_cache

from pressrun.core import links, mentions, templates
from pressrun.core.jsontypes import Json
from pressrun.platforms import options
from pressrun.platforms.base import Platform
from pressrun.platforms.post import ArticleContent
from pressrun.publishing import addresses
from pressrun.store.change import Change
from pressrun.store.records import Channel, Slot, Target

_ARTICLE_FIELDS = frozenset(ArticleContent.__dataclass_fields__) - {"url", "image"}
_UTM_TAG = re.compile(r"[?&]utm_\w+=[^&#\s]*")


def media_of(slot: Slot, target: Target, channel: Channel) -> list[Json]:
    """The references of what is attached to the target's first post."""
    if target.parent:
        return []
    media: list[Json] = (target.own or {}).get("media", slot.media) or []
    if (
        not media
        and channel.adapter.media.required
        and slot.article_content
        and slot.article_content.get("image")
    ):
        return [slot.article_content["image"]]
    return media


def options_of(target: Target, channel: Channel, number: int = 0) -> Json:
    """The options that apply to one of the target's parts."""
    return options.of_part(channel.adapter.post_options, target.options, number)


def article_fields(article: Json) -> Json:
    """The arguments for an `ArticleContent` that are plain text."""
    return {name: value for name, value in article.items() if name in _ARTICLE_FIELDS}


def article_url(change: Change, slot: Slot) -> str:
    return addresses.of_slot(change, slot).url


def render(slot: Slot, target: Target, channel: Channel, url: str, *, final: bool = False) -> list[str]:
    """The first post and its replies. Unless `final`, `{url}` stays until the article is live."""
    own, article = target.own or {}, slot.article_content
    if target.parent and article:
        return [article["title"] or url]
    written = [
        own.get("text") or slot.text or target.template or "",
        *(own.get("replies", slot.replies) or ()),
    ]
    if not article:
        return [links.tagged(text.strip(), channel.rules.utm) for text in written]
    link = templates.with_utm(url, channel.rules.utm)
    words = article["title"], article.get("excerpt", ""), tuple(article.get("tags", ()))
    shown = {"url": link if final or slot.url else templates.URL}
    has_media = bool(media_of(slot, target, channel))

    def part(number: int, template: str) -> str:
        applying = options_of(target, channel, number)
        limit, taken = (
            limit_of(channel, number, has_media, applying),
            channel.adapter.options_length(applying),
        )
        room = _Room.on(channel, limit and limit - taken, link)
        return templates.fill(template, _fitted(template, *words, room) | shown)

    return [part(number, template) for number, template in enumerate(written)]


@dataclass(frozen=True)
class _Room:
    """The room in a post with a link. Two are equal if the same words fit them, whatever their UTM tags."""

    adapter: Platform
    limit: int | None
    link_lengths: tuple[int, int]  # in characters, and as the network counts it
    link: str = field(compare=False)
    account: Json = field(compare=False)

    @classmethod
    def on(cls, channel: Channel, limit: int | None, link: str) -> "_Room":
        lengths = len(link), channel.adapter.length(link, channel.account)
        return cls(channel.adapter, limit, lengths, link, channel.account)

    def fits(self, text: str) -> bool:
        return self.limit is None or self.adapter.length(text, self.account) <= self.limit


@lru_cache(256)
def _fitted(template: str, title: str, excerpt: str, tags: tuple[str, ...], room: _Room) -> dict[str, str]:
    """Remembered, since it can take milliseconds, and a worker renders all of an article's shares at once."""
    fields = {
        "title": mentions.inert(title),
        "excerpt": mentions.inert(excerpt),
        "hashtags": templates.hashtags(tags),
        "url": room.link,
    }
    return templates.fit(template, fields, room.fits)


def shortened_before_link(words: str, channel: Channel, url: str) -> str:
    """As much of the words as fits into a first post that ends with this address."""
    room = _Room.on(channel, limit_of(channel, 0, False), templates.with_utm(url, channel.rules.utm))
    return templates.fit("{title} {url}", {"title": words, "url": room.link}, room.fits)["title"]


def length_of(channel: Channel, text: str, part_options: Json) -> int:
    return channel.adapter.length(text, channel.account) + channel.adapter.options_length(part_options)


def question_limit(channel: Channel, part_options: Json) -> int | None:
    """Set if the part is a poll, and its network takes less text for that."""
    return channel.adapter.longest_question if options.POLL.of(part_options) else None


def limit_of(channel: Channel, number: int, has_media: bool, part_options: Json | None = None) -> int | None:
    if part_options and (limit := question_limit(channel, part_options)):
        return limit
    return channel.adapter.limit(channel.account, reply=number > 0, media=has_media and not number)


def changed_words(target: Target, parts: list[str]) -> Json:
    """The fields that give the target these parts, leaving its live ones alone. Empty if it has them."""
    stored = [target.text, *(target.replies or ())]
    live = len(target.parts or ())
    parts = stored[:live] + parts[live:]
    return {} if parts == stored else {"text": parts[0], "replies": parts[1:] or None}


def differ_only_in_tags(one: str, other: str) -> bool:
    """A channel's UTM tags may have changed, which is no reason to touch a live post."""
    return _UTM_TAG.sub("", one) == _UTM_TAG.sub("", other)


def refresh(change: Change, slot: Slot, target: Target, channel: Channel, url: str) -> bool:
    """Store the target's words as they are now. True if they changed."""
    if words := changed_words(target, render(slot, target, channel, url)):
        change.edit(target, **words)
    return bool(words)


def composer_url(slot: Slot, target: Target, channel: Channel, text: str) -> str | None:
    link = templates.with_utm(slot.url, channel.rules.utm) if slot.url else ""
    title = slot.article_content["title"] if slot.article_content else ""
    chosen = channel.options | {options.VISIBILITY.name: options.VISIBILITY.of(target.options)}
    return channel.adapter.composer_url(text, url=link, title=title, server=channel.url, options=chosen)


def reply_composer_urls(slot: Slot, target: Target, channel: Channel) -> list[str]:
    """One for each reply, or none: no composer link leads to a comment, and not every network has one."""
    replies = target.replies if channel.adapter.replies == "thread" else None
    return [url for text in replies or () if (url := composer_url(slot, target, channel, text))]
