"""Telegram's Bot API. An account is a public channel with a bot of its own."""

import json
import re
import secrets

from aiohttp import web

from pressrun.core.jsontypes import Json
from pressrun.core.time import HOUR, SECOND, Clock, Instant
from pressrun.sandbox.network import Network, Posted, Refusal, route, utf16_units

_NOT_TEXT = {"media", "caption_entities", "reply_parameters", "has_spoiler", "disable_notification"}
_VIDEO_FACTS = ("width", "height", "duration", "supports_streaming")


def _error(status: int, description: str, **parameters: int) -> Refusal:
    body = {"ok": False, "error_code": status, "description": description}
    return Refusal(status, body | ({"parameters": parameters} if parameters else {}))


def _read(content: Json, *, is_caption: bool) -> tuple[str, Json]:
    """A message's text, with whom it pings and whether it is read as markup."""
    text = content.get("caption" if is_caption else "text", "")
    if not is_caption and not text.strip():
        raise _error(400, "Bad Request: message text is empty")
    if utf16_units(text) > (1024 if is_caption else 4096):
        raise _error(400, "Bad Request: message is too long")
    entities = content.get("caption_entities" if is_caption else "entities", ())
    code = {(entity["offset"], entity["length"]) for entity in entities if entity["type"] == "code"}
    mentions = re.finditer(r"(?<![\w/])@\w{2,}", text)
    pings = [m[0] for m in mentions if (utf16_units(text[: m.start()]), utf16_units(m[0])) not in code]
    raw = {"pings": pings, "markup": "parse_mode" in content}
    if not is_caption and "link_preview_options" in content:
        raw["link_preview_options"] = content["link_preview_options"]
    return text, raw


def _poll(fields: Json) -> tuple[str, Json]:
    """The question, and the rest of the poll."""
    question, options = fields.get("question", ""), [each["text"] for each in fields.get("options", ())]
    if not 0 < len(question) <= 300:
        raise _error(400, "Bad Request: poll question length must not exceed 300")
    if not 1 <= len(options) <= 12 or not all(0 < len(option) <= 100 for option in options):
        raise _error(400, "Bad Request: the poll's options are not valid")
    if not 5 <= fields.get("open_period", 5) <= 2_628_000:
        raise _error(400, "Bad Request: the poll's open period is not valid")
    poll = {name: fields.get(name) for name in ("open_period", "allows_multiple_answers")}
    return question, {"poll": {"options": options, **poll}}


class Telegram(Network):
    def __init__(self, clock: Clock) -> None:
        super().__init__(clock)
        self.chats: dict[str, Json] = {}
        self.demoted: set[str] = set()  # channels whose bot may not post
        self.moved: dict[str, int] = {}  # chats that have a new id
        self.converts_video = False  # as in a large chat, where a video's message has no id at first
        self._messages: dict[tuple[str, int], Posted] = {}  # an album has one for each file

    def account(self, name: str) -> Json:
        number = self.next_id()
        chat = {"id": -(10**12) - number, "type": "channel", "title": name, "username": f"channel{number}"}
        token = f"{number}:{secrets.token_urlsafe(26)}"
        self.tokens[token] = name
        credentials = {"bot_token": token, "chat_id": "@" + self.chats.setdefault(name, chat)["username"]}
        return {"platform": "telegram", "url": self.url, "credentials": credentials}

    def throttled(self, until: Instant) -> web.Response:
        seconds = self.seconds_until(until)
        refusal = _error(429, f"Too Many Requests: retry after {seconds}", retry_after=seconds)
        return refusal.response({"Retry-After": str(seconds)})

    @route("POST", "/bot{token}/{method:getMe|getChat|getChatMember}", "auth")
    async def read(self, request: web.Request) -> web.Response:
        name, _ = await self._fields(request)
        member = {"status": "administrator", "can_post_messages": name not in self.demoted}
        results = {
            "getMe": {"id": 1, "username": "a_bot"},
            "getChat": self.chats[name],
            "getChatMember": member,
        }
        return web.json_response({"ok": True, "result": results[request.match_info["method"]]})

    @route("POST", "/bot{token}/{method:sendMessage|sendPhoto|sendVideo|sendMediaGroup|sendPoll}", "publish")
    async def send(self, request: web.Request) -> web.Response:
        name, fields = await self._fields(request)
        if name in self.demoted:
            raise _error(400, "Bad Request: need administrator rights in the channel chat")
        method, content = request.match_info["method"], fields
        files = [fields[kind] for kind in ("photo", "video") if kind in fields]
        if method == "sendMediaGroup":
            files = [fields[item["media"].removeprefix("attach://")] for item in fields["media"]]
            content = fields["media"][0]
            if not 2 <= len(files) <= 10:
                raise _error(400, "Bad Request: wrong number of messages in the album")
        media = [{"type": file.content_type, "size": file.file.seek(0, 2), "alt": ""} for file in files]
        if any(item["size"] > (50 if method == "sendVideo" else 10) * 1024**2 for item in media):
            raise _error(413, "Request Entity Too Large")
        if method == "sendVideo":  # Telegram does not measure a video, and shows a square if it is not told
            media[0] |= {fact: json.loads(fields.get(fact, "null")) for fact in _VIDEO_FACTS}
        text, raw = _poll(fields) if method == "sendPoll" else _read(content, is_caption=bool(files))
        if fields.get("disable_notification"):
            raw["disable_notification"] = True
        if files and (
            spoilers := sum(item.get("has_spoiler", False) for item in fields.get("media", [fields]))
        ):
            raw["spoilers"] = spoilers
        parent = fields.get("reply_parameters", {}).get("message_id")
        if parent is not None and (name, parent) not in self._messages:
            raise _error(400, "Bad Request: message to be replied not found")

        chat, date = self.chats[name], self.clock.now() // SECOND
        messages: list[Json] = [
            {"message_id": self.next_id(), "date": date, "chat": chat} for _ in files or [0]
        ]
        number = messages[0]["message_id"]
        url = f"https://t.me/{chat['username']}/{number}"
        post = Posted(name, str(number), text, self.clock.now(), url, parent and str(parent), media, raw)
        self.posts.append(post)
        self._messages |= {(name, message["message_id"]): post for message in messages}
        if method == "sendVideo" and self.converts_video:
            messages[0]["message_id"] = 0
        return web.json_response({"ok": True, "result": messages if len(messages) > 1 else messages[0]})

    @route("POST", "/bot{token}/{method:editMessageText|editMessageCaption}", "correct")
    async def edit(self, request: web.Request) -> web.Response:
        name, fields = await self._fields(request)
        if not (post := self._messages.get((name, fields["message_id"]))):
            raise _error(400, "Bad Request: message to edit not found")
        kind = "caption" if request.match_info["method"] == "editMessageCaption" else "text"
        if (kind == "caption") != bool(post.media) or "poll" in post.raw:
            raise _error(400, f"Bad Request: there is no {kind} in the message to edit")
        text, raw = _read(fields, is_caption=bool(post.media))
        if text == post.now_says:
            raise _error(400, "Bad Request: message is not modified: the new content is exactly the same")
        post.corrections.append(text)
        post.raw.pop("link_preview_options", None)  # unless the edit gives them again
        post.raw |= raw
        message = {"message_id": fields["message_id"], "chat": self.chats[name], kind: text}
        return web.json_response({"ok": True, "result": message})

    @route("POST", "/bot{token}/{method:deleteMessage}", "withdraw")
    async def delete(self, request: web.Request) -> web.Response:
        name, fields = await self._fields(request)
        if not (post := self._messages.get((name, fields["message_id"]))):
            raise _error(400, "Bad Request: message to delete not found")
        if name in self.demoted or self.clock.now() >= post.at + 48 * HOUR:
            raise _error(400, "Bad Request: message can't be deleted")
        del self._messages[name, fields["message_id"]]
        first = int(post.id)
        post.withdrawn = not any((name, first + n) in self._messages for n in range(len(post.media)))
        return web.json_response({"ok": True, "result": True})

    async def _fields(self, request: web.Request) -> tuple[str, Json]:
        if not (name := self.tokens.get(request.match_info["token"])):
            raise _error(401, "Unauthorized")
        if request.content_type == "application/json":
            fields: Json = await request.json()
        else:
            fields = dict(await request.post())
            nested = fields.keys() & _NOT_TEXT
            fields |= {field: json.loads(fields[field]) for field in nested}
        chat = self.chats[name]
        if request.match_info["method"] != "getMe":
            if str(fields.get("chat_id")) not in (str(chat["id"]), f"@{chat['username']}"):
                raise _error(400, "Bad Request: chat not found")
            if name in self.moved:
                words = "Bad Request: group chat was upgraded to a supergroup chat"
                raise _error(400, words, migrate_to_chat_id=self.moved[name])
        return name, fields


NETWORK = Telegram
