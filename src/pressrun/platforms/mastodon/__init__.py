"""Mastodon, and the servers that speak its API."""

import re
from collections.abc import Callable, Sequence

from pressrun.core.errors import BadInput, Code
from pressrun.core.jsontypes import Json
from pressrun.core.time import HOUR, SECOND, Instant
from pressrun.net.reply import Reply
from pressrun.net.verdicts import Gone, Progress, Published, Reconnect, Rejected, Retry, Setback, Wait
from pressrun.platforms.base import Ability, Account, Field, ImageRules, MediaRules, Platform
from pressrun.platforms.connection import Connection
from pressrun.platforms.listing import Listing
from pressrun.platforms.live import Correction, Live, Shown
from pressrun.platforms.mastodon import api, options, spam_filter, statuses
from pressrun.platforms.mastodon.counts import MastodonCounts
from pressrun.platforms.mastodon.look_up import recent
from pressrun.platforms.mastodon.sign_in import SCOPES, MastodonSignIn
from pressrun.platforms.mastodon.text import from_html, length, plain, shown
from pressrun.platforms.options import WARNING, Option, audience
from pressrun.platforms.post import Attachment, Post
from pressrun.platforms.text import graphemes, link
from pressrun.platforms.tokens import TOKEN

DEFAULTS = {"max_characters": 500, "characters_reserved_per_url": 23}
POLL = 3 * SECOND
# Unused uploads are removed after a day, and older servers then post without them and say nothing.
UPLOADS_LAST = 20 * HOUR

_SERVER = re.compile(r"(https?://)?([\w.-]+(?::\d+)?)/?")


class Mastodon(Platform):
    label = "Mastodon"
    credentials = (
        Field("access_token", "Access token", f"Preferences → Development, with {', '.join(SCOPES)}"),
    )
    post_options = options.DECLARED
    media = MediaRules(
        images=4,
        image=ImageRules(
            ("image/jpeg", "image/png", "image/gif", "image/webp"), size=16_000_000, gif_pixels=1280 * 720
        ),
        alt=1500,
        video_size=103_809_024,
    )
    replies = "thread"
    counts = MastodonCounts()
    corrects = Ability("those who boosted it are told")
    withdraws = Ability("not on snac")
    sign_in = MastodonSignIn()

    def limit(self, account: Json, *, reply: bool = False, media: bool = False) -> int:
        limit: int = account.get("max_characters") or DEFAULTS["max_characters"]
        return limit

    def length(self, text: str, account: Json) -> int:
        url_length = account.get("characters_reserved_per_url") or DEFAULTS["characters_reserved_per_url"]
        return length(text, url_length)

    def options_on(self, account: Json) -> Sequence[Option]:
        return options.with_limits(account["polls"]) if "polls" in account else self.post_options

    def options_length(self, options: Json) -> int:
        return graphemes(WARNING.of(options))  # a link in it counts in full

    def option_problems(self, options: Json, account: Json) -> list[str]:
        if "poll" in options and account.get("hangs_up"):
            return ["This server runs snac, which would post this without its poll."]
        return []

    def composer_url(self, text: str, *, url: str, title: str, server: str, options: Json) -> str:
        if known := _SERVER.fullmatch(server):
            return link(f"{known[1] or 'https://'}{known[2]}/share", text=text, **audience(options))
        return link("https://share.joinmastodon.org/", text=text).replace("?", "#")

    def withdrawal_problem(self, live: Live, account: Json, now: Instant) -> str | None:
        if account.get("hangs_up"):
            return "This server runs snac, which does not let a post be deleted from here."
        return super().withdrawal_problem(live, account, now)

    def made_by(self, live: Live, account: Json) -> bool | None:
        author = statuses.author(live)
        return author.casefold() == account["name"].casefold() if author else None

    def can_look_up(self, account: Json) -> bool:
        return True

    def ready(self, post: Post) -> bool:
        return len(post.uploaded) >= len(post.media)

    async def connect(self, connection: Connection) -> Account:
        if not TOKEN.fullmatch(connection.credentials["access_token"]):
            raise BadInput("That is not an access token: it holds a space or an unusual character.")
        reply = await api.get(connection, "v1", "accounts", "verify_credentials")
        me = reply.json()
        if not reply.ok or not me.get("id"):
            raise _not_connected(connection, reply)
        await _check_scopes(connection, str(me["id"]))
        facts = await _limits(connection) | ({"hangs_up": True} if api.hangs_up(reply) else {})
        return Account(
            str(me["id"]), f"@{me.get('username', me['id'])}", facts, language=options.language_of(me)
        )

    async def prepare(self, connection: Connection, post: Post) -> Progress:
        done = post.uploaded
        if upload := post.progress.get("processing"):
            await _check_processed(connection, upload)
            processed = True
        else:
            upload, processed = await _upload(connection, post.media[len(done)])
        state = {"media": [*done, upload]} if processed else {"media": done, "processing": upload}
        return Progress(state | {"since": post.progress.get("since", connection.now())})

    async def publish(self, connection: Connection, post: Post) -> Published:
        room = self.limit(connection.account) - self.options_length(post.options)
        text = spam_filter.padded(post.text, room)
        body: Json = {"status": text, **options.fields(post.options)}
        if post.earlier:
            body["in_reply_to_id"] = post.earlier[-1].id
        if post.media:
            if connection.now() - post.progress["since"] > UPLOADS_LAST:
                raise Retry("The uploads are too old to use.", start_over=True)
            body["media_ids"] = post.progress["media"]
        headers = api.headers(connection)
        headers["Idempotency-Key"] = post.key
        reply = await connection.call("POST", "/api/v1/statuses", headers=headers, json=body)
        status = reply.json()
        if not reply.ok or not status.get("id"):
            raise _not_published(reply, post)
        await spam_filter.require_saved(connection, status, reply, was_padded=text != post.text)
        live = api.published(status, reply, options.dropped(post.options, status))
        if post.sent:  # for a key that it knows, the server answers with the earlier call's post
            live.texts = list(filter(_says(reply), post.sent))
        return live

    async def look_up(self, connection: Connection, post: Post) -> Listing:
        return await recent(connection, post)

    async def read_back(self, connection: Connection, live: Live) -> Shown | None:
        reply = await statuses.read(connection, live)
        return _as_shown(live, reply) if reply else None

    async def correct(self, connection: Connection, correction: Correction) -> Published:
        live = correction.live
        if not (current := await statuses.read(connection, live)):
            raise Gone
        if current.json().get("edited_at"):  # other words alone prove nothing: some servers render Markdown
            correction.refuse_edited(_as_shown(live, current))
        body = {"status": correction.post.text, **statuses.kept(current)}
        reply = await connection.call("PUT", statuses.path(live), headers=api.headers(connection), json=body)
        if not reply.ok or not reply.json().get("id"):
            raise api.setback(reply)
        return live.published(reply)  # snac answers with a new id, but the old one goes on working

    async def withdraw(self, connection: Connection, live: Live) -> Published:
        # Without `delete_media`, the files stay public for a day so that the post can be written again.
        address = statuses.path(live) + "?delete_media=true"
        reply = await connection.call("DELETE", address, headers=api.headers(connection))
        if reply.ok and reply.json().get("id"):
            return await self.confirm_gone(connection, live, reply)
        if reply.status != 404:
            raise api.setback(reply)
        message = "The server would not delete the post, and still shows it."
        return await self.confirm_gone(connection, live, Rejected(Code.PERMISSION_DENIED, message, reply))


def _as_shown(live: Live, reply: Reply) -> Shown:
    return Shown(live.published(reply), plain(_html(reply)), _says(reply))


def _html(status: Reply) -> str:
    return str(status.json().get("content") or "")


def _says(status: Reply) -> Callable[[str], bool]:
    return lambda text: shown(text) == from_html(_html(status))


def _not_connected(connection: Connection, reply: Reply) -> BadInput | Setback:
    setback = api.setback(reply)
    if reply.status in (401, 422):
        return Reconnect(
            f"The access token was refused ({setback}). It works only on the server that made it.", reply
        )
    if reply.status == 403:
        return BadInput(f"The account is locked, or the token lacks the scope read:accounts ({setback}).")
    if reply.status == 429 or reply.status >= 500:
        return setback
    return BadInput(
        f"{connection.url} does not answer as a Mastodon server does (HTTP {reply.status}). "
        "Give the server's address alone, such as https://mastodon.social."
    )


async def _check_scopes(connection: Connection, account: str) -> None:
    # Servers before 4.3 do not name a token's scopes; there only reading can be tried.
    granted = (await api.get(connection, "v1", "apps", "verify_credentials")).json().get("scopes")
    if isinstance(granted, list):
        needed = SCOPES[1:]  # the first, or `profile` in its place, has just worked
        missing = [scope for scope in needed if scope not in granted and scope.split(":")[0] not in granted]
    else:
        reply = await api.get(connection, "v1", "accounts", account, "statuses", limit=1)
        missing = ["read:statuses"] if reply.status == 403 else []
    if missing:
        raise BadInput(f"The token lacks {', '.join(missing)}. Make one with {', '.join(SCOPES)}.")


async def _limits(connection: Connection) -> Json:
    for version in ("v2", "v1"):
        reply = await api.get(connection, version, "instance")
        if reply.status in (429, 502, 503, 504):
            raise api.setback(reply)
        match reply.json():
            case {"configuration": {"statuses": dict(stated)} as configuration}:
                limits = {name: stated[name] for name in DEFAULTS if isinstance(stated.get(name), int)}
                return limits | options.stated_limits(configuration.get("polls"))
            case {"max_toot_chars": int(limit)}:
                return {"max_characters": limit}
    return {}


async def _upload(connection: Connection, file: Attachment) -> tuple[str, bool]:
    """The upload's id, and whether it can be used yet."""
    reply = await connection.call(
        "POST",
        "/api/v2/media",
        headers=api.headers(connection),
        multipart={"description": file.alt, "file": file} if file.alt else {"file": file},
        upload=file.size,
    )
    if not reply.ok or not reply.json().get("id"):
        raise api.setback(reply)
    return str(reply.json()["id"]), reply.status != 202


async def _check_processed(connection: Connection, upload: str) -> None:
    reply = await api.get(connection, "v1", "media", upload)
    if reply.status == 206:
        raise Wait("The server is still processing the upload.", reply, until=connection.now() + POLL)
    if reply.status == 404:
        raise Retry("The server no longer has the upload.", reply, start_over=True)
    if not reply.ok or "id" not in reply.json():
        raise api.setback(reply)


def _not_published(reply: Reply, post: Post) -> Setback:
    setback, said = api.setback(reply), api.words(reply)
    if reply.status == 422 and post.media:
        if "finished processing" in said:
            return Retry(setback.message, reply)
        # The sentence is translated, but in any language it lists the uploads that are gone.
        if set(post.progress["media"]) & set(re.findall(r"\w+", said)):
            return Retry(setback.message, reply, start_over=True)
    if reply.status == 404 and said:
        gone = "This post, or the one it replies to," if post.earlier else "This post"
        return Rejected(Code.CONTENT_REJECTED, f"{gone} went out and has been deleted ({setback}).", reply)
    return setback


PLATFORM = Mastodon()
