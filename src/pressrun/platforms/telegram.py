"""Telegram, as a bot. A bot cannot read what it sent, so there is no look-up."""

import re
from typing import Any

import orjson

from pressrun.core.errors import BadInput, Code
from pressrun.core.jsontypes import Json
from pressrun.core.time import DAY, HOUR, SECOND, Instant, parse_duration
from pressrun.net.reply import Reply
from pressrun.net.verdicts import CannotTell, Gone, Published, Reconnect, Rejected, Setback
from pressrun.platforms.base import Ability, Account, Field, ImageRules, MediaRules, Platform
from pressrun.platforms.connection import Connection
from pressrun.platforms.hooks import call_hook
from pressrun.platforms.live import Correction, Live
from pressrun.platforms.options import LINK_PREVIEW, POLL, POLL_DURATION, POLL_MULTIPLE, SENSITIVE, SILENT
from pressrun.platforms.post import Attachment, Post
from pressrun.platforms.text import utf16_units

_TOKEN = re.compile(r"[0-9]+:[A-Za-z0-9_-]+")
_LINK_OR_MENTION = re.compile(r"https?://\S+|\.[a-z]{2,24}/\S*|(?<!\w)(@[A-Za-z0-9_]+)")
_PERMALINK = re.compile(r"https?://t\.me/(?:c/[0-9]+|\w{2,})(?:/[0-9]+)?/([0-9]{1,12})/?(?:[?#]|$)")
_CHAT = re.compile(r"https?://t\.me/(?:c/(?P<number>[0-9]+)|(?P<name>\w+))/")
_NO_ACCESS = re.compile(r"chat not found|rights|upgraded|CHAT_\w+", re.ASCII)
_NO_ID_YET = "0"  # of a message that Telegram has accepted, and posts once it has converted the video


class Telegram(Platform):
    label = "Telegram"
    is_chat = True
    default_url = "https://api.telegram.org"
    credentials = (
        Field("bot_token", "Bot token", "From @BotFather."),
        Field("chat_id", "Chat", "The @name of a public channel, or a chat's number.", secret=False),
    )
    media = MediaRules(
        images=10, image=ImageRules(side=2560, aspect=(0.05, 20)), video_size=50_000_000, alt_on=()
    )
    post_options = (
        SENSITIVE,
        LINK_PREVIEW,
        SILENT,
        POLL.but(longest=100, most=12),
        POLL_DURATION.but(span=(5 * SECOND, 30 * DAY), step=SECOND),
        POLL_MULTIPLE,
    )
    longest_question = 300
    replies = "thread"
    corrects = Ability(polls=False)
    withdraws = Ability(within=48 * HOUR)

    def limit(self, account: Json, *, reply: bool = False, media: bool = False) -> int:
        return 1024 if media else 4096

    def length(self, text: str, account: Json) -> int:
        return utf16_units(text)

    def problems(self, text: str, account: Json) -> list[str]:
        many = sum(1 for name in _LINK_OR_MENTION.findall(text) if name) > 100
        return ["Telegram can keep no more than 100 @names in a message from pinging."] if many else []

    def post_id(self, url: str) -> str | None:
        found = _PERMALINK.match(url)
        return found[1] if found else None

    def correction_problem(self, live: Live, account: Json, now: Instant) -> str | None:
        return _unnumbered(live) or super().correction_problem(live, account, now)

    def withdrawal_problem(self, live: Live, account: Json, now: Instant) -> str | None:
        if live.files > 1 and "album" not in live.extra:  # to guess their ids could delete other messages
            return "Each image of an album is a message, and only the first of these is known."
        return _unnumbered(live) or super().withdrawal_problem(live, account, now)

    def made_by(self, live: Live, account: Json) -> bool | None:
        chat = _CHAT.match(live.url or "")
        return f"-100{chat['number']}" == account["id"] if chat and chat["number"] else None

    async def connect(self, connection: Connection) -> Account:
        typed = str(connection.credentials.get("chat_id", "")).strip().removeprefix("https://t.me/")
        chat_id = typed if typed.lstrip("-").isdigit() else "@" + typed.removeprefix("@")
        bot, _ = await _call(connection, "getMe", "id")
        chat, _ = await _call(connection, "getChat", "id", json={"chat_id": chat_id})
        who = {"chat_id": chat["id"], "user_id": bot["id"]}
        member, _ = await _call(connection, "getChatMember", "status", json=who)
        if chat.get("type") == "channel" and not member.get("can_post_messages"):
            raise BadInput("Make the bot an administrator of the channel, with the right to post messages.")
        if member["status"] in ("left", "kicked") or member.get("can_send_messages") is False:
            raise BadInput("Add the bot to the group, and allow it to send messages.")
        return Account(str(chat["id"]), str(chat.get("title") or chat.get("username") or chat["id"]))

    async def publish(self, connection: Connection, post: Post) -> Published:
        fields: Json = {"chat_id": connection.account["id"]}
        warning = None
        if post.earlier and post.earlier[-1].id == _NO_ID_YET:
            warning = (
                "Telegram was still converting the video, so the next part went out as a post of its own."
            )
        elif post.earlier:
            fields["reply_parameters"] = {"message_id": int(post.earlier[-1].id)}
        if SILENT.of(post.options):
            fields["disable_notification"] = True
        method, content = _content(post)
        fields |= content
        body = {"multipart": _form(fields)} if post.media else {"json": fields}
        message, reply = await _call(connection, method, "message_id", **body)
        extra = {}
        if method == "sendMediaGroup":
            with reply.reading():
                extra["album"] = [int(each["message_id"]) for each in reply.json()["result"][1:]]
        return Published(str(message["message_id"]), _permalink(message), reply, extra, warning)

    async def correct(self, connection: Connection, correction: Correction) -> Published:
        live, post = correction.live, correction.post
        fields = {"chat_id": await _chat_of(connection, live), "message_id": int(live.id)}
        fields |= _caption(post) if live.files else _text(post)
        reply = await _ask(connection, "editMessageCaption" if live.files else "editMessageText", json=fields)
        if _says(reply, "message to edit not found"):
            raise Gone(reply)
        if not _is_done(reply) and not _says(reply, "message is not modified"):
            raise _setback(reply)
        return live.published(reply)

    async def withdraw(self, connection: Connection, live: Live) -> Published:
        chat = await _chat_of(connection, live)
        # One by one, because `deleteMessages` passes over what it cannot delete and says nothing.
        for number in (*live.extra.get("album", ()), int(live.id)):
            reply = await _ask(connection, "deleteMessage", json={"chat_id": chat, "message_id": number})
            if not _is_done(reply) and not _says(reply, "message to delete not found"):
                raise _setback(reply)
        return live.published(reply)


def _unnumbered(live: Live) -> str | None:
    return (
        "Telegram gave the post no id, as it was still converting the video."
        if live.id == _NO_ID_YET
        else None
    )


async def _chat_of(connection: Connection, live: Live) -> str:
    """The channel's chat, if the post is there. Each chat counts from 1, so in another its id is taken."""
    id, linked = str(connection.account["id"]), _CHAT.match(live.url or "")
    if linked and linked["name"]:
        chat, reply = await _call(connection, "getChat", "id", json={"chat_id": id})
        names = [chat.get("username"), *(chat.get("active_usernames") or ())]
        if linked["name"].lower() not in (str(name).lower() for name in names):
            raise CannotTell(
                f"The post is in @{linked['name']}, and this channel's chat is not so named.", reply
            )
    return id


def _content(post: Post) -> tuple[str, Json]:
    """The method that sends the post, and its fields."""
    if POLL.of(post.options):
        return "sendPoll", _poll(post)
    if not post.media:
        return "sendMessage", _text(post)
    hidden: Json = {"has_spoiler": True} if SENSITIVE.of(post.options) else {}
    if post.media[0].is_video:
        return "sendVideo", _caption(post) | hidden | _video(post.media[0])
    if len(post.media) == 1:
        return "sendPhoto", _caption(post) | hidden | {"photo": post.media[0]}
    files = {f"file{index}": media for index, media in enumerate(post.media)}
    album = [{"type": "photo", "media": f"attach://{name}", **hidden} for name in files]
    return "sendMediaGroup", {**files, "media": [album[0] | _caption(post), *album[1:]]}


def _text(post: Post) -> Json:
    """Also for an edit, which would otherwise bring the link's preview back."""
    preview = {} if LINK_PREVIEW.of(post.options) else {"link_preview_options": {"is_disabled": True}}
    return {"text": post.text, "entities": _quiet_mentions(post.text), **preview}


def _caption(post: Post) -> Json:
    return {"caption": post.text, "caption_entities": _quiet_mentions(post.text)}


def _poll(post: Post) -> Json:
    return {
        "question": post.text,
        "options": [{"text": choice} for choice in POLL.of(post.options)],
        "open_period": parse_duration(POLL_DURATION.of(post.options)) // SECOND,
        "allows_multiple_answers": POLL_MULTIPLE.of(post.options),
    }


def _video(file: Attachment) -> Json:
    """Telegram does not measure a video. Without these facts it shows a square, and does not stream."""
    size = {"width": file.width, "height": file.height}
    return {"video": file, **size, "duration": round(file.seconds), "supports_streaming": True}


def _quiet_mentions(text: str) -> list[Json]:
    """Telegram pings any @name, even in plain text, unless it is marked as code."""
    return [
        {"type": "code", "offset": utf16_units(text[: found.start()]), "length": len(found[1])}
        for found in _LINK_OR_MENTION.finditer(text)
        if found[1]
    ]


def _form(fields: Json) -> dict[str, str | Attachment]:
    return {k: v if isinstance(v, str | Attachment) else orjson.dumps(v).decode() for k, v in fields.items()}


def _permalink(message: Json) -> str | None:
    if str(message["message_id"]) == _NO_ID_YET:
        return None
    match message:
        # Only channels and supergroups have links.
        case {"chat": {"id": int(number)} as chat} if str(number).startswith("-100"):
            return f"https://t.me/{chat.get('username') or 'c/' + str(number)[4:]}/{message['message_id']}"
    return None


async def _ask(connection: Connection, method: str, **request: Any) -> Reply:
    token = str(connection.credentials.get("bot_token", "")).strip()
    if not _TOKEN.fullmatch(token):
        raise Reconnect("A bot token looks like 123456:ABC-DEF. Copy it from @BotFather.")
    return await call_hook(connection, "POST", f"{connection.url}/bot{token}/{method}", **request)


async def _call(connection: Connection, method: str, needed: str, **request: Any) -> tuple[Json, Reply]:
    """The object that the method returns, which has the field `needed`."""
    reply = await _ask(connection, method, **request)
    result = reply.json().get("result")
    result = result[0] if result and isinstance(result, list) else result
    if reply.ok and isinstance(result, dict) and result.get(needed) is not None:
        return result, reply
    raise _setback(reply)


def _is_done(reply: Reply) -> bool:
    return reply.ok and bool(reply.json().get("result"))


def _says(reply: Reply, refusal: str) -> bool:
    return reply.status == 400 and refusal in str(reply.json().get("description"))


def _setback(reply: Reply) -> Setback:
    body = reply.json()
    words, hints = str(body.get("description", "")), body.get("parameters") or {}
    if reply.status == 404:
        return Reconnect(f"Telegram does not know this bot token: {words}", reply)
    if moved := hints.get("migrate_to_chat_id"):
        return Reconnect(f"{words}. Its chat_id is now {moved}.", reply)
    if reply.status == 400 and _NO_ACCESS.search(words):
        return Rejected(Code.PERMISSION_DENIED, words, reply)
    seconds = hints.get("retry_after")
    return reply.setback(words, reset=reply.at + seconds * SECOND if seconds else None)


PLATFORM = Telegram()
