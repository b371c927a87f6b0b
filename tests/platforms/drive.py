"""Drives an adapter as the engine does, without a database."""

import secrets

from PIL import Image

from pressrun import platforms
from pressrun.platforms.connection import Connection
from pressrun.platforms.listing import Likeness, Listing, Sought
from pressrun.platforms.post import Attachment, Post


async def connect(http, channel):
    """`channel` is what `Network.account` returns."""
    platform = platforms.get(channel["platform"])
    options = {option.name: option.default for option in platform.options} | channel.get("options", {})
    connection = Connection(http, channel.get("url", ""), dict(channel["credentials"]), options)
    account = await platform.connect(connection)
    connection.credentials = account.credentials or connection.credentials
    connection.account = {"id": account.id, "name": account.name, **account.facts}
    return platform, connection


def new_post(connection, text, **fields):
    now = connection.now()
    return Post(f"{now:012x}{secrets.token_hex(10)}", text, sent=[text], first_attempt_at=now, **fields)


async def prepare(platform, connection, post):
    while not platform.ready(post):
        post.progress = (await platform.prepare(connection, post)).state


async def send(platform, connection, post):
    await prepare(platform, connection, post)
    return await platform.publish(connection, post)


async def look_up(platform, connection, post):
    """The posts that agree with this one in all that the network shows."""
    seen = await platform.look_up(connection, post)
    if not isinstance(seen, Listing):
        return seen
    comments, has_media = platform.replies == "comment", bool(post.media)
    options = {option.name: option.of(post.options) for option in platform.post_options}
    sought = Sought.of(post, platform.uploads(post), options, comments=comments, has_media=has_media)
    recent = [
        each for each in seen.posts if each.at >= post.earliest(seen.reply) and seen.published is not False
    ]
    found = [each for each in recent if sought.likeness(each) >= Likeness.ALL]
    for outcome in [each.processing for each in found] or [seen.otherwise]:
        if outcome:
            raise outcome
    return [each.post for each in found]


def picture(folder, alt="A cup", size=(800, 600), url=""):
    path = folder / f"{secrets.token_hex(4)}.jpg"
    Image.new("RGB", size, "teal").save(path)
    return Attachment(path, "image/jpeg", path.stat().st_size, *size, alt=alt, name=path.name, url=url)
