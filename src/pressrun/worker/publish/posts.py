"""From a target to the `Post` that its adapter is handed."""

from __future__ import annotations

import asyncio
import hashlib
import logging
from dataclasses import replace
from typing import TYPE_CHECKING

from pressrun.app import App
from pressrun.core.errors import BadInput, Code, TooLarge
from pressrun.core.jsontypes import Json
from pressrun.core.templates import with_utm
from pressrun.net.verdicts import Published, Rejected, Setback
from pressrun.platforms.post import ArticleContent, Post
from pressrun.publishing import doubts, link_cards, preflight, texts
from pressrun.store.records import Channel, Slot, Target

if TYPE_CHECKING:
    from pressrun.net.http import Http

log = logging.getLogger(__name__)


def bare(slot: Slot, target: Target, channel: Channel) -> Post:
    """The target's next part, without its files."""
    post = Post(target.key, target.part_text, progress=target.work.progress or {})
    post.options = texts.options_of(target, channel, len(target.parts))
    if slot.article_content:
        link = with_utm(slot.url, channel.rules.utm) if slot.url and not target.parent else ""
        fields = texts.article_fields(slot.article_content)
        post.article = ArticleContent(url=link, copy_check_slug=slot.copy_check_slug or "", **fields)
    if target.parts:
        post.key = (
            target.key[:12] + hashlib.sha256(f"{target.key}{len(target.parts)}".encode()).hexdigest()[:20]
        )
        post.earlier = [Published(part.id, part.url, extra=part.extra) for part in target.parts]
    if target.work.doubt:
        post.sent = list(dict.fromkeys([*doubts.sent_texts(slot, channel, target.work.doubt), post.text]))
        post.first_attempt_at = target.work.first_attempt_at or slot.created_at
    return post


def link_for_card(slot: Slot, target: Target, channel: Channel) -> str:
    """The link in a plain post's next part, where its network shows a card only if we build one."""
    link = link_cards.link_of(slot, target, channel, len(target.parts))
    return "" if link and slot.review and not link_cards.find(slot.link_cards, link) else link


async def _card(app: App, http: Http, slot: Slot, target: Target, link: str) -> Json | None:
    """None if the page cannot be read, since a post without a card is better than no post."""
    if slot.review:
        return link_cards.find(slot.link_cards, link)
    try:
        return await link_cards.read(app, http, target.workspace_id, link)
    except BadInput as problem:
        log.warning("Target %s goes without a card: %s", target.id, problem.message)
        return None


async def whole(app: App, http: Http, slot: Slot, target: Target, channel: Channel) -> Post:
    """The next part with its images and video, fitted to the network."""
    from pressrun.worker.attachments import attach

    post, rules = bare(slot, target, channel), channel.adapter.media
    cover = slot.article_content.get("image") if slot.article_content else None
    if (link := link_for_card(slot, target, channel)) and (
        card := await _card(app, http, slot, target, link)
    ):
        post.article, cover = ArticleContent(card["title"], link, card["excerpt"]), card["image"]
    if target.parts:
        return post
    references = texts.media_of(slot, target, channel)
    post.media = [await attach(app, http, channel, reference, rules.image) for reference in references]
    if len(post.media) > 1 and any(attachment.is_video for attachment in post.media):
        raise Rejected(Code.CONTENT_REJECTED, preflight.VIDEO_ALONE)  # what an address holds shows only now
    if not post.article:
        return post
    if target.parent and slot.article_content:
        from pressrun.core.markdown import to_html, uploaded_images

        try:
            html = await asyncio.to_thread(to_html, slot.article_content.get("body", ""))
        except TooLarge as problem:  # it was scheduled by a release without these limits
            raise Rejected(Code.PREFLIGHT_FAILED, problem.message) from None
        images = {
            f"media:{id}": await attach(app, http, channel, {"id": id}, rules.image)
            for id in uploaded_images(html)
        }
        image = await attach(app, http, channel, cover, rules.image) if cover else None
        post.article = replace(post.article, html=html, images=images, image=image)
    elif cover and rules.card and link_cards.is_wanted(slot, target, channel, 0):
        try:
            image = await attach(app, http, channel, cover, rules.card)
            post.article = replace(post.article, image=None if image.is_video else image)
        except Setback as setback:  # a card without its picture is better than no post
            log.warning("Target %s goes without its card's image: %s", target.id, setback.message)
    return post
