"""Why a network would refuse a post. It is asked when the post is scheduled, and again before it is sent."""

from collections.abc import Sequence
from urllib.parse import urlsplit

from pressrun.core.errors import BadInput
from pressrun.core.jsontypes import Json
from pressrun.core.settings import Settings
from pressrun.core.templates import BRIEF_MARK
from pressrun.net import guard
from pressrun.platforms import options
from pressrun.platforms.base import Platform
from pressrun.platforms.post import ArticleContent
from pressrun.publishing import texts
from pressrun.store.change import Change
from pressrun.store.records import Channel, Slot, Target
from pressrun.store.uploads import Upload, by_id

_LOCAL = (".local", ".localhost", ".internal", ".lan", ".home.arpa")


def problems(
    change: Change, settings: Settings, slot: Slot, target: Target, parts: Sequence[str]
) -> list[str]:
    """`parts` are the target's texts with the link filled in."""
    channel = change.get(Channel, target.channel_id)
    if target.parent and slot.article_content:
        cover = uploads(change, slot.workspace_id, list(filter(None, [slot.article_content.get("image")])))
        if cover and cover[0].type.startswith("video/"):
            return [f"{cover[0].name} is a video, and an article takes only images."]
        return [] if channel.adapter.is_site else _article_problems(slot.article_content, channel)
    attached = texts.media_of(slot, target, channel)
    found = text_problems(channel, parts, bool(attached), target.options)
    found += _unused_options(channel, target)
    if not channel.rules.manual:
        found += _media_problems(channel, attached, uploads(change, slot.workspace_id, attached), settings)
    return found


def text_problems(channel: Channel, parts: Sequence[str], has_media: bool, chosen: Json) -> list[str]:
    """`chosen` are the target's options."""
    adapter, found = channel.adapter, []
    sends_replies = len(parts) > 1 and not channel.rules.manual
    if sends_replies and (problem := adapter.replies_problem(channel.options, channel.account)):
        return [problem]
    for number, text in enumerate(parts):
        name = f"Reply {number}" if number else "The text"
        applying = options.of_part(adapter.post_options, chosen, number)
        limit = texts.limit_of(channel, number, has_media, applying)
        if not text and (number or not has_media):
            found.append(f"{name} is empty.")
        elif not text and options.WARNING.of(applying):  # the network would post the warning as the text
            found.append("The text is empty, and a content warning needs one.")
        elif limit is not None and (length := texts.length_of(channel, text, applying)) > limit:
            together = " with its content warning" if adapter.options_length(applying) else ""
            together += " for a poll's question" if texts.question_limit(channel, applying) else ""
            found.append(
                f"{name} is too long{together}: {adapter.label} counts {length:,} and allows {limit:,}."
            )
        elif text:
            found += adapter.problems(text, channel.account)
    return found + _option_problems(channel, chosen, has_media) if chosen else found


def _option_problems(channel: Channel, chosen: Json, has_media: bool) -> list[str]:
    adapter, declared = channel.adapter, channel.adapter.options_on(channel.account)
    first = options.of_part(declared, chosen, 0)
    found = [
        option.problem(first[option.name], adapter.label, has_media=has_media)
        for option in declared
        if option.name in first
    ]
    return [*filter(None, found), *adapter.option_problems(first, channel.account)]


def default_problems(channel: Channel) -> list[str]:
    """Why the channel's defaults would have its posts refused."""
    adapter, defaults = channel.adapter, channel.defaults or {}
    found = [
        option.problem(defaults[option.name], adapter.label, has_media=False)
        for option in adapter.options_on(channel.account)
        if option.name in defaults
    ]
    if (limit := adapter.limit(channel.account)) and adapter.options_length(defaults) >= limit:
        found.append(
            f"The content warning leaves no room for a text, since {adapter.label} allows {limit:,}."
        )
    return [*filter(None, found)]


def _unused_options(channel: Channel, target: Target) -> list[str]:
    """An option that was given would be dropped if the one that it belongs to is missing."""
    labels = {option.name: option.label for option in channel.adapter.post_options}
    return [
        f"“{option.label}” is set, but “{labels[option.needs]}” is not."
        for option in channel.adapter.post_options
        if option.needs and option.name in target.own_options and not target.options.get(option.needs)
    ]


def uploads(change: Change, workspace_id: int, references: Sequence[Json]) -> list[Upload]:
    """Refuses an upload that the workspace does not have."""
    ids = {reference["id"] for reference in references if "id" in reference}
    found = by_id(change.connection, workspace_id, ids)
    if missing := ids - found.keys():
        raise BadInput(f"There is no upload with the id {min(missing)}.")
    return list(found.values())


def _article_problems(article: Json, channel: Channel) -> list[str]:
    from pressrun.core.markdown import findings

    if not article.get("body", "").strip():
        return ["The article has no body."]
    if BRIEF_MARK in article["body"]:
        return [f"The body is still a brief. Write the article, and remove the line {BRIEF_MARK!r}."]
    refused = channel.adapter.article_problems(
        ArticleContent(**texts.article_fields(article)), channel.account
    )
    return [*findings(article["body"]).problems, *refused]


def _media_problems(
    channel: Channel, attached: Sequence[Json], known: Sequence[Upload], settings: Settings
) -> list[str]:
    label, rules = channel.adapter.label, channel.adapter.media
    if not attached:
        return [f"{label} needs an image or a video."] if rules.required else []
    # A webhook's receiver or a stand-in for the network may well reach a private address.
    nearby = channel.url or not channel.adapter.default_url
    if rules.fetched and not (settings.base_url if nearby else _is_public(settings.base_url)):
        return [needs_base_url(channel.adapter)]
    if not rules.images:
        return [f"{label} takes no media. Give this channel none."]
    found = []
    if len(attached) > rules.images:
        found.append(f"{label} takes at most {rules.images} images in a post.")
    alts = [reference.get("alt", "") for reference in attached] + [upload.alt for upload in known]
    if max(map(len, alts)) > rules.alt:
        found.append(f"{label} takes alt text of at most {rules.alt:,} characters.")
    for video in (upload for upload in known if upload.type.startswith("video/")):
        if problem := video_problem(channel, video.name, video.size, video.seconds):
            found.append(problem)
        elif len(attached) > 1:
            found.append(VIDEO_ALONE)
    return found


VIDEO_ALONE = "A video has to be a post's only attachment."


def video_problem(channel: Channel, name: str, size: int, seconds: float) -> str | None:
    label, rules = channel.adapter.label, channel.adapter.media
    shortest, longest = channel.adapter.video_seconds(channel.url, channel.options)
    if not rules.video_size:
        return f"{label} takes no video."
    if size > rules.video_size:
        return f"{name} is over {label}'s limit of {rules.video_size // 1_000_000} MB."
    if size < rules.least_video_size:
        return f"{name} is under {label}'s minimum of {rules.least_video_size // 1000} KB."
    if not shortest <= seconds <= longest:
        return f"{name} lasts {seconds:g} s; {label} takes {shortest:g} to {longest:g} s."
    return None


def needs_base_url(adapter: Platform) -> str:
    return (
        f"{adapter.label} fetches media from this server, so PRESSRUN_BASE_URL has to be its public address."
    )


def _is_public(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    if ":" in host or host.replace(".", "").isdigit():
        return guard.is_public(host)
    return "." in host and not host.endswith(_LOCAL)
