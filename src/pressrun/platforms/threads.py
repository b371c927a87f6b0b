"""Threads."""

from contextlib import suppress
from dataclasses import replace

import orjson
import regex

from pressrun.core.jsontypes import Json
from pressrun.core.time import HOUR
from pressrun.net.reply import Reply
from pressrun.net.verdicts import Rejected, Setback, Wait
from pressrun.platforms.base import (
    WITHDRAWING,
    Ability,
    Account,
    Field,
    ImageRules,
    MediaRules,
    Scopes,
    replies_option,
)
from pressrun.platforms.connection import Connection
from pressrun.platforms.listing import Listed, Listing
from pressrun.platforms.live import Live
from pressrun.platforms.meta.containers import Containers
from pressrun.platforms.meta.counts import ThreadsCounts, scope_option
from pressrun.platforms.meta.graph import EXPIRES_AT, expect, version_option
from pressrun.platforms.meta.sign_in import ProfileSignIn
from pressrun.platforms.options import POLL, REPLIES_FROM, SENSITIVE
from pressrun.platforms.post import Post
from pressrun.platforms.text import fold, link

# A pictograph or half a flag with what modifies or joins it, or a keycap.
_EMOJI = regex.compile(
    r"[\p{Extended_Pictographic}\p{Regional_Indicator}\p{Emoji_Modifier}][\ufe0f\u200d\U000e0020-\U000e007f]*"
    r"|\ufe0f?\u20e3"
)
_LINK = regex.compile(r"https?://\S+")
_REPLY_CONTROLS = {
    "following": "accounts_you_follow",
    "followers": "followers_only",
    "mentioned": "mentioned_only",
}
_WHO_REPLIES = (
    ("everyone", "Everyone"),
    ("followers", "Your followers"),
    ("following", "People you follow"),
    ("mentioned", "People you mention"),
)


class Threads(Containers):
    label = "Threads"
    default_url = "https://graph.threads.net"
    credentials = (Field("access_token", "Access token", "A long-lived Threads token."), EXPIRES_AT)
    options = (
        version_option("v1.0"),
        replies_option("a thread"),
        scope_option("each post's counts"),
        WITHDRAWING,
    )
    post_options = (SENSITIVE, REPLIES_FROM.but(choices=_WHO_REPLIES), POLL.but(longest=25))
    media = MediaRules(
        images=20,
        image=ImageRules(size=8_000_000, side=1440, aspect=(0.1, 10)),
        video_size=1_000_000_000,
        video_seconds=(0, 300),
        fetched=True,
    )
    longest_text = 500
    replies = "thread"
    withdraws = Ability("with the option `withdrawing`; 100 a day")

    grant_prefix = "th"
    edge = "threads"
    text_field = "text"
    withdrawing_scope = "threads_delete"
    image_type = "IMAGE"
    video_type = "VIDEO"
    status_field = "status"
    reason_field = "error_message"

    def __init__(self) -> None:
        self.sign_in = ProfileSignIn(self, "https://www.threads.net", self.default_url)
        self.counts = ThreadsCounts(self)

    def host(self, connection: Connection, real: str) -> str:
        if connection.url == "https://graph.threads.com":  # the same service under its newer name
            return real.replace("threads.net", "threads.com")
        return super().host(connection, real)

    def scopes(self, options: Json) -> Scopes:
        replies = ("threads_manage_replies", "threads_read_replies")
        posts = ("threads_basic", "threads_content_publish")
        return Scopes(posts, replies, ("threads_manage_insights",), (self.withdrawing_scope,))

    def length(self, text: str, account: Json) -> int:
        """An emoji counts as its UTF-8 bytes, anything else as its code points."""
        return len(text) + sum(len(emoji.encode()) - len(emoji) for emoji in _EMOJI.findall(text))

    def problems(self, text: str, account: Json) -> list[str]:
        links = len({address.rstrip(".,;:!?)") for address in _LINK.findall(text)})
        return [f"Threads allows 5 links, and this has {links}."] if links > 5 else []

    def composer_url(self, text: str, *, url: str, title: str, server: str, options: Json) -> str:
        # Only a link that ends the text can be lifted out without leaving a hole in a sentence.
        lifted = url if url and text.endswith(url) and text.count(url) == 1 else ""
        words = text.removesuffix(lifted).rstrip()
        return link("https://www.threads.com/intent/post", text=words, url=lifted)

    def made_by(self, live: Live, account: Json) -> bool | None:
        # Another name in the address proves nothing, since an account can be renamed.
        return f"/{account['name']}/post/" in (live.url or "") or super().made_by(live, account)

    def comparable(self, text: str) -> str:
        return fold(text.replace("#", ""))  # the first hashtag becomes the topic and loses its sign

    def option_fields(self, post: Post) -> dict[str, str]:
        fields = {"reply_control": _REPLY_CONTROLS.get(REPLIES_FROM.of(post.options), "")}
        if post.media and SENSITIVE.of(post.options):
            fields["is_spoiler_media"] = "true"
        if choices := POLL.of(post.options):
            poll = {f"option_{letter}": choice for letter, choice in zip("abcd", choices, strict=False)}
            fields["poll_attachment"] = orjson.dumps(poll).decode()
        return fields

    def worth_rebuilding(self, reason: str) -> bool:
        return not reason.startswith("INVALID_")

    def path(self, connection: Connection, edge: str) -> str:
        return f"/me/{edge}"

    async def connect(self, connection: Connection) -> Account:
        me = await self.get(connection, "/me", fields="id,username")
        user, name = str(expect(me, "id")), f"@{expect(me, 'username')}"
        facts, credentials = await self.inspect(connection)
        if not facts:  # this read needs both scopes
            expect(await self.get(connection, "/me/threads_publishing_limit"), "data")
        return Account(user, name, facts, self.with_expiry(connection, credentials))

    async def refused(self, connection: Connection, post: Post, refusal: Setback, reply: Reply) -> Setback:
        verdict = await super().refused(connection, post, refusal, reply)
        if isinstance(verdict, Rejected) and await self._capped(connection, "reply_" if post.earlier else ""):
            message = f"The account has reached Threads' cap for 24 hours: {refusal.message}"
            return Wait(message, reply, until=reply.at + HOUR, whole_channel=True, notify=True)
        return verdict

    async def _capped(self, connection: Connection, kind: str) -> bool:
        """The daily cap has no documented error code."""
        with suppress(Setback, LookupError, TypeError):
            fields = f"{kind}quota_usage,{kind}config"
            reply = await self.get(connection, "/me/threads_publishing_limit", fields=fields)
            quota = expect(reply, "data")[0]
            return bool(quota[f"{kind}quota_usage"] >= quota[f"{kind}config"]["quota_total"])
        return False

    async def listed(self, connection: Connection, post: Post) -> Listing:
        path, more = ("/me/replies", "replied_to") if post.earlier else ("/me/threads", "media_type")
        return await self.recent(connection, post, path, "text", f"permalink,{more}", _describe)


def _describe(item: Json, entry: Listed) -> Listed:
    kind, parent = item.get("media_type"), (item.get("replied_to") or {}).get("id")
    return replace(entry, parent=str(parent or ""), has_media=kind != "TEXT_POST" if kind else None)


PLATFORM = Threads()
