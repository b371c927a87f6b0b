"""Instagram professional accounts, through Instagram Login."""

import re
from dataclasses import replace

from pressrun.core.errors import Code
from pressrun.core.jsontypes import Json
from pressrun.platforms.base import Account, Field, ImageRules, MediaRules
from pressrun.platforms.connection import Connection
from pressrun.platforms.listing import Listing
from pressrun.platforms.meta.containers import Containers
from pressrun.platforms.meta.errors import REBUILD
from pressrun.platforms.meta.graph import EXPIRES_AT, expect, node, version_option
from pressrun.platforms.meta.sign_in import ProfileSignIn
from pressrun.platforms.post import Post
from pressrun.platforms.text import utf16_units
from pressrun.platforms.verdicts import Published, Rejected

_HASHTAG = re.compile(r"(?<![&/])#\w+")
_MENTION = re.compile(r"(?<![\w/])@\w+")


class Instagram(Containers):
    label = "Instagram"
    default_url = "https://graph.instagram.com"
    credentials = (
        Field("access_token", "Access token", "A long-lived token from Instagram Login."),
        EXPIRES_AT,
    )
    options = (version_option("v26.0"),)
    media = MediaRules(
        images=10,
        image=ImageRules(("image/jpeg",), size=8_000_000, side=1800, aspect=(0.8, 1.91)),
        video_size=300_000_000,
        video_seconds=(3, 900),
        required=True,
        fetched=True,
    )
    replies = "comment"

    scopes = ("instagram_business_basic", "instagram_business_content_publish")
    reply_scopes = ("instagram_business_manage_comments",)
    grant_prefix = "ig"
    edge = "media"
    text_field = "caption"
    image_type = ""  # an image is what a container with no type holds
    video_type = "REELS"
    status_field = "status_code"
    reason_field = "status"

    def __init__(self) -> None:
        self.sign_in = ProfileSignIn(self, "https://www.instagram.com", "https://api.instagram.com")

    def limit(self, account: Json, *, reply: bool = False, media: bool = False) -> int:
        return 2200

    def length(self, text: str, account: Json) -> int:
        return utf16_units(text)

    def problems(self, text: str, account: Json, *, reply: bool = False) -> list[str]:
        return super().problems(text, account, reply=reply) + [
            f"Instagram allows {most} {what}, and this has {count}."
            for what, pattern, most in (("hashtags", _HASHTAG, 30), ("mentions", _MENTION, 20))
            if (count := len(pattern.findall(text))) > most
        ]

    def worth_rebuilding(self, reason: str) -> bool:
        subcode = re.search(r"[0-9]{7}", reason)
        return subcode is None or int(subcode[0]) in REBUILD

    async def connect(self, connection: Connection) -> Account:
        me = await self.get(connection, "/me", fields="id,user_id,username")
        user = str(expect(me, "user_id"))
        # Instagram does not list a pasted token's scopes, but this read needs the one for publishing.
        try:
            expect(await self.get(connection, node(user, "content_publishing_limit")), "data")
        except Rejected as refusal:
            message = f"{refusal.message}. It takes a professional account and the scope {self.scopes[1]}."
            raise Rejected(Code.PERMISSION_DENIED, message, refusal.reply) from None
        facts: Json = {"app_scoped_id": me.json().get("id")}
        if granted := connection.credentials.get("scope"):
            facts["scopes"] = granted.split(",")
        credentials = self.with_expiry(connection, connection.credentials)
        return Account(user, f"@{expect(me, 'username')}", facts, credentials)

    def ready(self, post: Post) -> bool:
        return bool(post.earlier) or super().ready(post)

    async def publish(self, connection: Connection, post: Post) -> Published:
        if post.earlier:
            return await self.comment(connection, post)
        published = await super().publish(connection, post)
        if len(_HASHTAG.findall(post.text)) > 5:
            return replace(published, warning="Instagram may ignore hashtags after the fifth.")
        return published

    async def find(self, connection: Connection, post: Post) -> Listing:
        if post.earlier:
            return await self.comments(connection, post, "text")
        return await super().find(connection, post)

    async def listed(self, connection: Connection, post: Post) -> Listing:
        path = self.path(connection, "media")
        return await self.recent(connection, post, path, "caption", "permalink", lambda _, entry: entry)


PLATFORM = Instagram()
