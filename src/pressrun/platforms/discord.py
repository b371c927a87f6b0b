"""A Discord webhook. It cannot list what it sent, so there is no look-up."""

import re
from collections.abc import Sequence
from typing import Any
from urllib.parse import parse_qs, urlsplit

import orjson

from pressrun import __version__
from pressrun.core.counts import Counts
from pressrun.core.errors import BadInput
from pressrun.core.jsontypes import Json
from pressrun.core.time import HOUR, MINUTE, SECOND, parse_duration
from pressrun.net.reply import Reply
from pressrun.net.verdicts import CannotTell, Gone, Published, Reconnect, Setback, Wait
from pressrun.platforms.base import Ability, Account, Field, ImageRules, MediaRules, Platform
from pressrun.platforms.connection import Connection
from pressrun.platforms.counts import BatchCounts, CountReader, number
from pressrun.platforms.hooks import call_hook, hook_url
from pressrun.platforms.live import Correction, Live, Shown
from pressrun.platforms.options import LINK_PREVIEW, POLL, POLL_DURATION, POLL_MULTIPLE, SENSITIVE, SILENT
from pressrun.platforms.post import Post
from pressrun.platforms.text import utf16_units

_ADDRESS = re.compile(r"/api(/v[0-9]+)?/webhooks/[0-9]+/[\w-]+/?(\?|$)")
_VERSION = "/api/v10/webhooks/"  # an address without a version gets v6, whose waits are milliseconds
_ANY_VERSION = re.compile(r"/api(/v[0-9]+)?/webhooks/")
# A link, which a backslash would break; the start of a list; any other markup.
_MARKUP = re.compile(r"(https?://[^\s<]+)|^ *[0-9]+\.(?= )|^ *-|[\\*_~`|<>#\[\]]", re.MULTILINE)
_ESCAPED = re.compile(r"(https?://[^\s<]+)|\\(.)")
_UNKNOWN_MESSAGE, _TOO_MANY_EDITS = 10008, 30046
_SUPPRESS_EMBEDS, _SUPPRESS_NOTIFICATIONS = 4, 4096


def escape(text: str) -> str:
    return _MARKUP.sub(lambda found: found[1] or f"{found[0][:-1]}\\{found[0][-1]}", text)


class DiscordCounts(CountReader):
    gives = "Reactions of every kind, as likes"
    batch = 1

    async def read(self, connection: Connection, ids: Sequence[str]) -> BatchCounts:
        [id] = ids
        reply = await _ask(connection, "GET", Live(id))
        if _is_unknown(reply):
            return BatchCounts({})
        with reply.reading():
            reactions = _answered(reply).json().get("reactions")
            likes = None if reactions is None else number(sum(each["count"] for each in reactions))
        return BatchCounts({id: Counts(likes=likes)})


class Discord(Platform):
    label = "Discord"
    is_chat = True
    needs_url = False
    longest_text, longest_question = 2000, 300
    post_options = (
        SENSITIVE,
        LINK_PREVIEW,
        SILENT.but(help="Readers get no push or desktop notification."),
        POLL.but(longest=55, most=10),
        POLL_DURATION.but(span=(HOUR, 768 * HOUR), step=HOUR),
        POLL_MULTIPLE,
    )
    credentials = (Field("webhook_url", "Webhook URL", "Channel settings, Integrations, Webhooks."),)
    # Ten images have to fit one request of 25 MiB.
    media = MediaRules(images=10, image=ImageRules(size=2_500_000), alt=1024, video_size=10 * 1024**2)
    corrects = Ability("through the webhook that posted it", polls=False)
    withdraws = Ability("through the webhook that posted it")
    counts = DiscordCounts()

    def length(self, text: str, account: Json) -> int:
        return utf16_units(escape(text))

    async def connect(self, connection: Connection) -> Account:
        if not _ADDRESS.search(hook_url(connection)):
            raise BadInput("A Discord webhook URL looks like https://discord.com/api/webhooks/ID/TOKEN.")
        hook = (await _call(connection, "GET")).json()
        return Account(hook["channel_id"], hook.get("name") or "Discord", {"guild": hook.get("guild_id")})

    async def publish(self, connection: Connection, post: Post) -> Published:
        message = _new_message(post)
        body: Json = {"json": message}
        if post.media:
            hidden = {"is_spoiler": True} if SENSITIVE.of(post.options) else {}
            message["attachments"] = [
                {"id": i, "description": m.alt or None, **hidden} for i, m in enumerate(post.media)
            ]
            files = {f"files[{index}]": media for index, media in enumerate(post.media)}
            body = {"multipart": {"payload_json": orjson.dumps(message).decode(), **files}}
        # Without `wait`, Discord answers 204 even if it did not save the message.
        reply = await _call(connection, "POST", params={"wait": "true"}, **body)
        sent, guild = reply.json(), connection.account.get("guild")
        url = f"https://discord.com/channels/{guild}/{sent['channel_id']}/{sent['id']}" if guild else None
        return Published(str(sent["id"]), url, reply, {"webhook": sent.get("webhook_id")})

    async def read_back(self, connection: Connection, live: Live) -> Shown | None:
        reply = await _ask(connection, "GET", live)
        if _is_unknown(reply):
            await _require_sender(connection, live)
            return None
        message = _answered(reply).json()
        with reply.reading():
            question = message["poll"]["question"]["text"] if message.get("poll") else ""
            content = str(message.get("content") or escape(question))
        text = _ESCAPED.sub(lambda found: found[1] or found[2], content)
        return Shown(live.published(reply), text, lambda sent: escape(sent).strip() == content)

    async def correct(self, connection: Connection, correction: Correction) -> Published:
        live = correction.live
        # The files and the options stay as long as `attachments` and `flags` are left out.
        reply = await _ask(connection, "PATCH", live, json=_message(correction.post.text))
        if _is_unknown(reply):
            await _require_sender(connection, live)
            raise Gone(reply)
        return live.published(_answered(reply))

    async def withdraw(self, connection: Connection, live: Live) -> Published:
        reply = await _ask(connection, "DELETE", live)
        if _is_unknown(reply):
            await _require_sender(connection, live)
        elif reply.status != 204:
            raise _setback(reply)
        return live.published(reply)


def _message(text: str) -> Json:
    return {"content": escape(text), "allowed_mentions": {"parse": []}}


def _new_message(post: Post) -> Json:
    options = post.options
    message = _message("" if POLL.of(options) else post.text)
    if flags := _SUPPRESS_NOTIFICATIONS * SILENT.of(options) | _SUPPRESS_EMBEDS * (
        not LINK_PREVIEW.of(options)
    ):
        message["flags"] = flags
    if choices := POLL.of(options):
        message["poll"] = {
            "question": {"text": post.text},
            "answers": [{"poll_media": {"text": choice}} for choice in choices],
            "duration": parse_duration(POLL_DURATION.of(options)) // HOUR,
            "allow_multiselect": POLL_MULTIPLE.of(options),
        }
    return message


def _is_unknown(reply: Reply) -> bool:
    return reply.status == 404 and reply.json().get("code") == _UNKNOWN_MESSAGE


async def _require_sender(connection: Connection, live: Live) -> None:
    """A webhook knows only its own messages, and only in the channel or thread that it points at now."""
    reply = await _call(connection, "GET")
    hook = reply.json()
    place = parse_qs(urlsplit(hook_url(connection)).query).get("thread_id", [hook["channel_id"]])[0]
    if hook["id"] != live.extra.get("webhook") or (live.url and f"/{place}/" not in live.url):
        raise CannotTell(
            "The webhook does not find the post. Either it is gone, or another webhook made it.", reply
        )


async def _call(connection: Connection, method: str, **request: Any) -> Reply:
    return _answered(await _ask(connection, method, **request))


async def _ask(connection: Connection, method: str, live: Live | None = None, **request: Any) -> Reply:
    """A call to the webhook, or about one of its messages."""
    headers = {"User-Agent": f"DiscordBot (Pressrun, {__version__})"}
    address = _ANY_VERSION.sub(_VERSION, hook_url(connection), count=1)
    if live:
        parts = urlsplit(address)
        address = parts._replace(path=f"{parts.path.rstrip('/')}/messages/{live.id}").geturl()
    return await call_hook(connection, method, address, headers=headers, **request)


def _answered(reply: Reply) -> Reply:
    """The reply, if it holds a webhook or a message."""
    body = reply.json()
    if reply.ok and body.get("id") and body.get("channel_id"):
        return reply
    raise _setback(reply)


def _setback(reply: Reply) -> Setback:
    body = reply.json()
    words, seconds = str(body.get("message", "")), body.get("retry_after")
    if body.get("code") in (10015, 50027):
        return Reconnect(f"Discord does not accept this webhook: {words}", reply)
    if body.get("code") == _TOO_MANY_EDITS:  # of old messages, which does not keep new ones from going out
        return Wait(words, reply, until=reply.at + MINUTE)
    return reply.setback(words, reset=reply.at + round(seconds * SECOND) if seconds else None)


PLATFORM = Discord()
