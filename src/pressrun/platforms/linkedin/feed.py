"""Listing an organization's posts and comments, for a look-up."""

from functools import partial

from pressrun.core.jsontypes import Json
from pressrun.core.time import MINUTE
from pressrun.net.reply import Reply, word
from pressrun.net.verdicts import Published, Wait
from pressrun.platforms.connection import Connection
from pressrun.platforms.linkedin import api, little_text
from pressrun.platforms.linkedin.content import words_of
from pressrun.platforms.listing import Listed, Listing
from pressrun.platforms.post import Post


async def posts(connection: Connection, post: Post) -> Listing:
    listed: list[Listed] = []
    replies, author = [], connection.account["id"]
    async for items, reply in api.pages(
        connection, "/rest/posts", q="author", author=author, sortBy="CREATED", viewContext="AUTHOR"
    ):
        replies.append(reply)
        with reply.reading():
            recent = [item for item in items if item["createdAt"] >= post.listed_from(reply)]
            shown = [item for item in recent if item["lifecycleState"] not in ("DRAFT", "PUBLISH_FAILED")]
            listed += [_post(item, reply) for item in shown]
        if len(recent) < len(items):
            break
    return Listing(listed[::-1], replies[0])


async def comments(connection: Connection, post: Post) -> Listing:
    listed: list[Listed] = []
    replies, parent = [], post.earlier[0].id
    async for items, reply in api.pages(connection, api.comments_path(connection, parent)):
        replies.append(reply)
        with reply.reading():
            listed += [
                Listed(
                    Published(word(item["id"]), api.permalink(parent), reply),
                    int(item["created"]["time"]),
                    partial(little_text.same, str(item["message"]["text"])),
                    parent,
                )
                for item in items
                if item.get("actor") == connection.account["id"]
            ]
    return Listing(sorted(listed, key=lambda comment: (comment.at, comment.post.id)), replies[0])


def _post(item: Json, reply: Reply) -> Listed:
    urn, content = word(item["id"]), item.get("content") or {}
    card = content.get("article") or {}
    shown = [content.get("media") or {}, *(content.get("multiImage") or {}).get("images", ())]
    media = {each["id"] for each in shown if each.get("id")}
    processing = Wait("LinkedIn has the post and is still processing it.", reply, until=reply.at + MINUTE)
    return Listed(
        Published(urn, api.permalink(urn), reply),
        item["createdAt"],
        partial(little_text.same, words_of(item)),
        uploads=frozenset(filter(None, [*media, card.get("thumbnail")])),
        has_media=bool(media),
        # The text's links come back shortened, so only the card tells "New: {url}" from "New: {url}".
        card=frozenset(filter(None, [card.get("source"), card.get("title")])),
        options={"visibility": item["visibility"].lower()} if item.get("visibility") else {},
        processing=None if item["lifecycleState"] == "PUBLISHED" else processing,
    )
