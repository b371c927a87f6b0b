"""Instagram professional accounts, through Facebook Login or Instagram Login."""

import re
from dataclasses import replace

from pressrun.core.errors import BadInput, Code
from pressrun.core.jsontypes import Json
from pressrun.core.time import Instant
from pressrun.net.reply import word
from pressrun.net.verdicts import Published, Reconnect, Rejected
from pressrun.platforms.base import (
    WITHDRAWING,
    Ability,
    Account,
    Choice,
    Field,
    Grant,
    ImageRules,
    MediaRules,
    Scopes,
    SignIn,
    option,
    replies_option,
)
from pressrun.platforms.connection import Connection
from pressrun.platforms.listing import Listing
from pressrun.platforms.live import Live
from pressrun.platforms.meta.containers import Containers
from pressrun.platforms.meta.counts import InstagramCounts, scope_option
from pressrun.platforms.meta.errors import REBUILD
from pressrun.platforms.meta.graph import EXPIRES_AT, expect, node, version_option
from pressrun.platforms.meta.sign_in import PageSignIn, ProfileSignIn
from pressrun.platforms.post import Post
from pressrun.platforms.text import utf16_units

_HASHTAG = re.compile(r"(?<![&/])#\w+")
_MENTION = re.compile(r"(?<![\w/])@\w+")
_LINKED = "instagram_business_account"
_LINKED_FIELDS = _LINKED + "{id,username}"
_LOGIN = option(
    "login",
    "Login",
    "Facebook needs an account that is linked to a Page. Only older Meta apps can offer Instagram's own.",
    default="instagram",
    choices=("facebook", "instagram"),
    suggested="facebook",
)


def _by_facebook(options: Json) -> bool:
    return options.get("login") == "facebook"


class LinkedAccountSignIn(PageSignIn):
    page_fields = _LINKED_FIELDS
    none_shared = "Facebook shared no Page with a linked Instagram account. Link one, and select both."

    def label(self, page: Json) -> str | None:
        name = (page.get(_LINKED) or {}).get("username")
        return f"@{name}" if name else None


class EitherSignIn(SignIn):
    """Follows the channel's option `login`."""

    def __init__(self, platform: Containers) -> None:
        self._facebook = LinkedAccountSignIn(platform)
        self._instagram = ProfileSignIn(platform, "https://www.instagram.com", "https://api.instagram.com")

    def _chosen(self, connection: Connection) -> SignIn:
        return self._facebook if _by_facebook(connection.options) else self._instagram

    def authorize_url(self, connection: Connection, grant: Grant) -> str:
        return self._chosen(connection).authorize_url(connection, grant)

    async def exchange(self, connection: Connection, grant: Grant, code: str) -> list[Choice]:
        return await self._chosen(connection).exchange(connection, grant, code)


class Instagram(Containers):
    label = "Instagram"
    default_url = "https://graph.instagram.com"
    credentials = (
        Field(
            "access_token",
            "Access token",
            "A long-lived one: the linked Page's, or one from Instagram Login.",
        ),
        EXPIRES_AT,
    )
    options = (
        version_option("v26.0"),
        _LOGIN,
        replies_option("comments under it"),
        scope_option("views and shares, besides likes and comments"),
        replace(WITHDRAWING, help=f"{WITHDRAWING.help} It works only with Facebook Login."),
    )
    media = MediaRules(
        images=10,
        image=ImageRules(("image/jpeg",), size=8_000_000, side=1800, aspect=(0.8, 1.91)),
        alt_on=("image",),
        video_size=300_000_000,
        video_seconds=(3, 900),
        required=True,
        fetched=True,
    )
    longest_text = 2200
    replies = "comment"
    withdraws = Ability("with Facebook Login, and the option `withdrawing`")

    grant_prefix = "ig"
    edge = "media"
    text_field = "caption"
    withdrawing_scope = "instagram_manage_contents"
    image_type = ""  # an image is what a container with no type holds
    video_type = "REELS"
    status_field = "status_code"
    reason_field = "status"

    def __init__(self) -> None:
        self.sign_in = EitherSignIn(self)
        self.counts = InstagramCounts(self)

    def scopes(self, options: Json) -> Scopes:
        if _by_facebook(options):
            posts: tuple[str, ...] = ("instagram_basic", "instagram_content_publish", "pages_read_engagement")
            replies, counts = ("instagram_manage_comments",), ("instagram_manage_insights",)
            return Scopes(posts, replies, counts, (self.withdrawing_scope,))
        posts = ("instagram_business_basic", "instagram_business_content_publish")
        return Scopes(posts, ("instagram_business_manage_comments",), ("instagram_business_manage_insights",))

    def root(self, connection: Connection) -> str:
        if _by_facebook(connection.options):
            return f"{self.host(connection, 'https://graph.facebook.com')}/{self.version(connection)}"
        return super().root(connection)

    def length(self, text: str, account: Json) -> int:
        return utf16_units(text)

    def problems(self, text: str, account: Json) -> list[str]:
        return [
            f"Instagram allows {most} {what}, and this has {count}."
            for what, pattern, most in (("hashtags", _HASHTAG, 30), ("mentions", _MENTION, 20))
            if (count := len(pattern.findall(text))) > most
        ]

    def withdrawal_problem(self, live: Live, account: Json, now: Instant) -> str | None:
        if "app_scoped_id" in account:  # which only Instagram Login gives
            return "Instagram lets a post be deleted from here only with Facebook Login."
        return super().withdrawal_problem(live, account, now)

    def text_field_of(self, live: Live) -> str:
        return "text" if live.under else self.text_field

    def worth_rebuilding(self, reason: str) -> bool:
        subcode = re.search(r"[0-9]{7}", reason)
        return subcode is None or int(subcode[0]) in REBUILD

    def can_refresh(self, credentials: Json) -> bool:
        return "page" not in credentials and super().can_refresh(credentials)

    async def connect(self, connection: Connection) -> Account:
        by_facebook = _by_facebook(connection.options)
        try:
            account = await (self._linked_account if by_facebook else self._own_account)(connection)
        except Reconnect as refusal:
            # Each host refuses the other's tokens as if they were mistyped.
            login, other = ("Facebook", "Instagram") if by_facebook else ("Instagram", "Facebook")
            hint = f"The option Login is set to {login}. For a token from {other}, set it to {other.lower()}."
            raise Reconnect(f"{refusal.message}. {hint}", refusal.reply) from None
        # A pasted token's scopes may be unknown, but this read needs the one for publishing.
        try:
            expect(await self.get(connection, node(account.id, "content_publishing_limit")), "data")
        except Rejected as refusal:
            scope = self.scopes(connection.options).posts[1]
            message = f"{refusal.message}. It takes a professional account and the scope {scope}."
            raise Rejected(Code.PERMISSION_DENIED, message, refusal.reply) from None
        return account

    async def _own_account(self, connection: Connection) -> Account:
        me = await self.get(connection, "/me", fields="id,user_id,username")
        user = str(expect(me, "user_id"))
        facts: Json = {"app_scoped_id": me.json().get("id")}
        if granted := connection.credentials.get("scope"):
            facts["scopes"] = granted.split(",")
        credentials = self.with_expiry(connection, connection.credentials)
        return Account(user, f"@{expect(me, 'username')}", facts, credentials)

    async def _linked_account(self, connection: Connection) -> Account:
        me = await self.own_page(connection, _LINKED_FIELDS)
        page, linked = str(expect(me, "id")), me.json().get(_LINKED)
        if not linked:
            raise BadInput(
                "That Page has no linked Instagram account. Link a professional one in its settings."
            )
        with me.reading():
            user, name = word(linked["id"]), f"@{word(linked['username'])}"
        facts, credentials = await self.inspect(connection)
        return Account(user, name, facts, credentials | {"page": page})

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
