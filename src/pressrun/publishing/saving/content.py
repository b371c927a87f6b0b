"""From what a person sent to the fields of a slot, and to the channels that it should have."""

from collections.abc import Collection, Sequence
from typing import Any, TypeAlias
from zoneinfo import ZoneInfo

from pressrun.core.errors import BadInput, Conflict
from pressrun.core.inputs import ArticleIn, ContentIn, MediaIn, SlotIn, TargetIn
from pressrun.core.jsontypes import Json
from pressrun.core.time import DAY, MINUTE, Instant
from pressrun.core.wallclock import parse_time, show
from pressrun.platforms.options import audience
from pressrun.platforms.options import read as read_options
from pressrun.publishing.directory import Directory
from pressrun.publishing.saving import sites
from pressrun.publishing.saving.slugs import Slugs
from pressrun.store.change import Change
from pressrun.store.records import Channel, Slot, Target

# The channels of a slot, by id, each with what was given for it alone.
Posts: TypeAlias = dict[int, Json | None]

# The fields that count as given when a slot is created. In an edit, only those that were sent do.
EVERYTHING = frozenset(SlotIn.model_fields)

FURTHEST = 3660 * DAY
# Once an article is live, only what its social posts are made from can change here.
FOR_SHARING = frozenset({"title", "excerpt", "tags", "image"})


def differing(slot: Slot, fields: Json) -> Json:
    return {name: value for name, value in fields.items() if getattr(slot, name) != value}


def words_of(body: ContentIn, given: Collection[str]) -> Json:
    fields = {"text": body.text, "replies": body.replies, "media": _references(body.media)}
    return {name: value or None for name, value in fields.items() if name in given}


def _references(media: Sequence[Any]) -> list[Json]:
    return [item.model_dump(exclude_defaults=True) for item in media if isinstance(item, MediaIn)]


def means_queue(time: str | None) -> bool:
    return (time or "").lower() == "queue"


def times_of(slot: Slot, body: SlotIn, given: Collection[str], zone: ZoneInfo | None, now: Instant) -> Json:
    """A slot that is queued gets its time later, from its channels."""
    times = {"scheduled_at": body.scheduled_at, "expires_at": body.expires_at}
    if means_queue(body.scheduled_at):
        del times["scheduled_at"]
    fields = {
        name: future_time(text, zone, now, getattr(slot, name)) if text else None
        for name, text in times.items()
        if name in given
    }
    starts, ends = fields.get("scheduled_at", slot.scheduled_at), fields.get("expires_at", slot.expires_at)
    if starts and ends and ends < starts:
        raise BadInput("expires_at is before scheduled_at.")
    return fields


def future_time(text: str, zone: ZoneInfo | None, now: Instant, unchanged: Instant | None = None) -> Instant:
    at = now if text.lower() == "now" else parse_time(text, zone)
    if at < now - MINUTE and at != unchanged:
        raise BadInput(f'{show(at, zone)} is in the past. Give a later time, or "now".', "PAST_TIME")
    if at > now + FURTHEST:
        raise BadInput(f"{show(at, zone)} is over ten years away.")
    return at


def blog_of(
    change: Change, directory: Directory, body: SlotIn, given: Collection[str], family: list[Target]
) -> Channel | None:
    """The blog that the slot's article should go to, if any."""
    current = change.get(Channel, family[0].channel_id) if family and family[0].parent else None
    blog = current
    if "article" in given:
        if body.article and body.article.channel:
            blog = directory[body.article.channel]
        elif given is EVERYTHING or not body.article or (body.article.url and not _is_site(current)):
            blog = current if body.article and family and family[0].state == "published" else None
    if blog and not blog.adapter.is_blog:
        raise BadInput(f"article.channel: {blog.name} is not a blog.")
    if current and blog is not current and (family[0].out or family[0].work.doubt):
        raise Conflict(f"The article is or may be live on {current.name}, so its blog cannot change.")
    return blog


def _is_site(blog: Channel | None) -> bool:
    return bool(blog and blog.adapter.is_site)


def sent_of(article: ArticleIn) -> Json:
    """The fields of its content that were given, as a slot stores them."""
    sent = article.model_dump(exclude={"channel", "url", "image"}, exclude_unset=True)
    if "image" in article.model_fields_set:
        sent["image"] = next(iter(_references([article.image])), None)
    return sent


def article_of(
    change: Change,
    slot: Slot,
    article: ArticleIn | None,
    blog: Channel | None,
    slugs: Slugs,
    *,
    whole: bool,
    may_number: bool,
) -> Json:
    """Unless the article is `whole`, what it leaves out stays as it is."""
    if slot.expected_url and (blog or not article or article.url not in (None, slot.url)):
        raise Conflict("article: its blog has yet to publish it, and will give it its address then.")
    if article is None:
        fields: Json = dict.fromkeys(("article_content", "blog_slug", "url"))
    else:
        stored = {} if whole else slot.article_content or {}
        stored = stored | {"slug": ""} if slot.slug_follows_title else stored
        merged = {name: value for name, value in (stored | sent_of(article)).items() if value}
        merged.setdefault("title", "")
        if blog and blog.adapter.is_site:
            whereabouts = sites.whereabouts(change, slot, merged, article, blog, slugs)
        else:
            merged.pop("url", None)  # it was on a site before
            whereabouts = _whereabouts(slot, merged, article.url, blog, slugs, may_number)
        fields = {"article_content": merged, **whereabouts}
    if slot.live_at:
        old, new = slot.article_content or {}, fields["article_content"] or {}
        if fields["blog_slug"] != slot.blog_slug or any(
            old.get(name) != new.get(name) for name in (old | new).keys() - FOR_SHARING
        ):
            raise Conflict(
                f"The article is live at {slot.url}. To change it there, correct it.", "ALREADY_LIVE"
            )
    return fields


def _whereabouts(
    slot: Slot, article: Json, url: str | None, blog: Channel | None, slugs: Slugs, may_number: bool
) -> Json:
    if blog is None:
        url = url or (None if slot.blog_slug else slot.url)
        if url is None and not slot.expected_url:
            raise BadInput("article: give the channel of its blog, or its url if it is live already.")
        return {"blog_slug": None, "slug_follows_title": False, "url": url}
    if not article["title"]:
        raise BadInput("article.title: the article needs a title.")
    if url and not (slot.live_at and url == slot.url):
        raise BadInput("article: give either the channel of its blog or its url, not both.")
    typed = article.get("slug", "")
    article["slug"] = slugs.choose(slot, blog.id, article, typed, may_number=may_number)
    live = {} if slot.live_at else {"url": None}
    return {"blog_slug": f"{blog.id}/{article['slug']}", "slug_follows_title": not typed, **live}


def present_posts(family: list[Target]) -> Posts:
    return {target.channel_id: target.own for target in family if target.state != "cancelled"}


def posts_of(
    directory: Directory, body: SlotIn, given: Collection[str], family: list[Target], blog: Channel | None
) -> Posts:
    options = {target.channel_id: target.own_options for target in family}
    if given is EVERYTHING:
        options = {id: audience(each) for id, each in options.items()}
    wanted: Posts = {blog.id: _of_blog(options.get(blog.id))} if blog else {}
    if "targets" not in given:
        return wanted | present_posts([target for target in family if not target.parent])
    directory.load(target.channel for target in body.targets)
    named = set()
    for target in body.targets:
        channel = directory[target.channel]
        if channel.id in named:
            raise BadInput(f"targets: {channel.name} is named twice.")
        named.add(channel.id)
        own = own_of(target, channel, options.get(channel.id, {}))
        if channel.adapter.is_blog and channel is not blog:
            raise BadInput(f"targets: {channel.name} is a blog. Name it as the article's channel.")
        if channel is blog and target.options is not None:
            _refuse_new_options(blog, family, own)
        wanted[channel.id] = own
    if given is EVERYTHING:  # a file that is published again knows nothing of what was skipped here
        skipped = {target.channel_id for target in family if target.skipped}
        wanted = {id: own for id, own in wanted.items() if id not in skipped}
    return wanted | {target.channel_id: target.own for target in family if target.state == "published"}


def _refuse_new_options(blog: Channel, family: list[Target], own: Json | None) -> None:
    """Nobody may be left to think that a live article is now for members only."""
    if any(target.parent and target.state == "published" and target.own != own for target in family):
        raise Conflict(f"The article is live, so change its options in {blog.adapter.label}.", "ALREADY_LIVE")


def own_of(target: TargetIn, channel: Channel, options: Json) -> Json | None:
    """The `options` that it had stay unless it names any, so that no warning is lost by an oversight.

    A narrow audience stays until it names the visibility itself, since what was seen cannot be taken back.
    """
    if target.options is not None:
        options = options_on(channel, audience(options) | target.options)
    if channel.adapter.is_blog:
        return _of_blog(options)
    media = None if target.media is None else _references(target.media)
    own = {"text": target.text or None, "replies": target.replies, "media": media, "options": options or None}
    return {name: value for name, value in own.items() if value is not None} or None


def _of_blog(options: Json | None) -> Json | None:
    """All else is the article's."""
    return {"options": options} if options else None


def options_on(channel: Channel, given: Json) -> Json:
    try:
        return read_options(channel.adapter.post_options, given, channel.adapter.label)
    except BadInput as problem:
        raise BadInput(f"{channel.name}: {problem.message}") from None
