"""X, through API v2."""

import re

from pressrun.core.errors import BadInput
from pressrun.core.jsontypes import Json
from pressrun.core.time import MINUTE, Instant
from pressrun.net.verdicts import Progress, Published, Rejected, Retry
from pressrun.platforms import tokens
from pressrun.platforms.base import Ability, Account, ImageRules, MediaRules, Platform, option
from pressrun.platforms.connection import Connection
from pressrun.platforms.listing import Listing
from pressrun.platforms.live import Correction, Live, Shown
from pressrun.platforms.post import Post
from pressrun.platforms.text import link
from pressrun.platforms.x import api, auth, counting, timeline, uploads, versions
from pressrun.platforms.x import options as chosen
from pressrun.platforms.x.counts import COUNTS_OPTION, XCounts

_FORBIDDEN = re.compile("[\ufffe\ufeff\uffff]")
_PERMALINK = re.compile(r"https?://(?:\w+\.)?(?:x|twitter)\.com/\w+(?:/web)?/status/([0-9]{1,19})(?:[/?#]|$)")
_CASHTAG = re.compile(r"(?<!\S)\$[A-Za-z]{1,6}(?:[._][A-Za-z]{1,2})?(?!\w)")
_LONGER_VIDEOS = "In seconds. Raise it if X lets this account post longer ones."


class X(Platform):
    label = "X"
    default_url = api.HOST
    credentials = tokens.FIELDS
    options = (option("video_seconds", "Longest video", _LONGER_VIDEOS, default="140"), COUNTS_OPTION)
    post_options = chosen.DECLARED
    media = MediaRules(
        images=4,
        image=ImageRules(types=("image/jpeg", "image/png", "image/webp")),
        video_size=512_000_000,
        video_seconds=(0.5, 140),
    )
    replies = "thread"
    counts = XCounts()
    corrects = Ability(
        "with Premium, five times; the post gets a new address", within=30 * MINUTE, polls=False
    )
    withdraws = Ability()
    sign_in = auth.XSignIn()
    single_use_refresh = True

    def limit(self, account: Json, *, reply: bool = False, media: bool = False) -> int:
        return 25_000 if account.get("premium") else 280

    def length(self, text: str, account: Json) -> int:
        return counting.length(text)

    def video_seconds(self, server: str, options: Json) -> tuple[float, float]:
        shortest, longest = self.media.video_seconds
        typed = str(options.get("video_seconds") or longest).strip()
        if not re.fullmatch("[1-9][0-9]{0,4}", typed):
            raise BadInput(f"The option video_seconds is a number of seconds, such as 1200, not {typed!r}.")
        return shortest, int(typed)

    def problems(self, text: str, account: Json) -> list[str]:
        problems = []
        if found := _FORBIDDEN.search(text):
            problems.append(f"X refuses the invisible character U+{ord(found[0]):04X}.")
        # The composer on X's own site has no such rule, so a manual channel is spared.
        if account and len(cashtags := _CASHTAG.findall(text)) > 1:
            problems.append(f"X's API takes one cashtag in a post, and this has {len(cashtags)}.")
        return problems

    def composer_url(self, text: str, *, url: str, title: str, server: str, options: Json) -> str:
        # X appends `url` after a space. A link anywhere else stays in the text, where it was put.
        if url and text.endswith(f" {url}"):
            return link("https://x.com/intent/tweet", text=text.removesuffix(f" {url}"), url=url)
        return link("https://x.com/intent/tweet", text=text)

    def post_id(self, url: str) -> str | None:
        found = _PERMALINK.match(url)
        return found[1] if found else None

    def correction_problem(self, live: Live, account: Json, now: Instant) -> str | None:
        if account and not account.get("premium"):
            return "X lets only Premium accounts edit a post."
        return super().correction_problem(live, account, now)

    def can_look_up(self, account: Json) -> bool:
        return True

    def can_refresh(self, credentials: Json) -> bool:
        return bool(credentials.get("refresh_token") and credentials.get("client_id"))

    def ready(self, post: Post) -> bool:
        return len(post.uploaded) >= len(post.media)

    async def connect(self, connection: Connection) -> Account:
        tokens.check_pasted(connection.credentials, needed_to_refresh=["client_id"])
        self.video_seconds(connection.url, connection.options)
        return await auth.identify(connection)

    async def refresh(self, connection: Connection) -> Json:
        return await auth.refresh(connection)

    async def prepare(self, connection: Connection, post: Post) -> Progress:
        return Progress(await uploads.advance(connection, post))

    async def publish(self, connection: Connection, post: Post) -> Published:
        body = ({"text": post.text} if post.text else {}) | chosen.fields(post.options)
        if post.media:
            if uploads.expired(connection, post):
                raise Retry("X no longer holds the uploaded media.", start_over=True)
            body["media"] = {"media_ids": post.uploaded}
        if post.earlier:
            body["reply"] = {"in_reply_to_tweet_id": post.earlier[-1].id}
        reply = await api.call(connection, "POST", "/2/tweets", json=body)
        id = api.created(reply)["id"]
        return Published(id, api.permalink(connection, id), reply)

    async def look_up(self, connection: Connection, post: Post) -> Listing:
        return await timeline.recent(connection, post)

    async def read_back(self, connection: Connection, live: Live) -> Shown | None:
        return await versions.read(connection, live)

    async def correct(self, connection: Connection, correction: Correction) -> Published:
        return await versions.edit(connection, correction)

    async def withdraw(self, connection: Connection, live: Live) -> Published:
        try:
            reply = await api.call(connection, "DELETE", f"/2/tweets/{live.id}")
        except Rejected as refusal:  # X does not say how it answers for a post that is gone already
            return await self.confirm_gone(connection, live, refusal)
        deleted = reply.json().get("data") == {"deleted": True}
        return await self.confirm_gone(connection, live, reply if deleted else api.setback(reply))


PLATFORM = X()
