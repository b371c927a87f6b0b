"""Discord's webhooks. An account is a channel."""

import json
import re

from aiohttp import web

from pressrun.core.jsontypes import Json
from pressrun.core.time import SECOND, Clock, Instant
from pressrun.sandbox.network import Handler, Network, Posted, Refusal, route

GUILD = "900000000000000000"
_PATH = r"/{api:api(?:/v\d+)?}/webhooks/{id:\d+}/{token}"
_SUPPRESS_EMBEDS, _SUPPRESS_NOTIFICATIONS = 4, 4096
_LITERAL = re.compile(r"(https?://[^\s<]+)|\\([^\w\s]|_)")  # a link is taken as it stands


def _error(status: int, code: int, message: str) -> Refusal:
    return Refusal(status, {"code": code, "message": message})


def _poll(poll: Json) -> Json:
    answers, hours = [each["poll_media"]["text"] for each in poll["answers"]], poll.get("duration", 24)
    if not (
        0 < len(poll["question"]["text"]) <= 300
        and 0 < len(answers) <= 10
        and all(0 < len(answer) <= 55 for answer in answers)
        and isinstance(hours, int)
        and 1 <= hours <= 768
    ):
        raise _error(400, 50035, "Invalid Form Body")
    return {"answers": answers, "duration": hours, "allow_multiselect": poll.get("allow_multiselect", False)}


def _read(message: Json, *, has_media: bool) -> tuple[str, Json]:
    """A message's text as a reader sees it, with whom it pings and whether it holds markup."""
    content = message.get("content", "")
    if not content.strip() and not has_media:
        raise _error(400, 50006, "Cannot send an empty message")
    if len(content) > 2000:
        raise _error(400, 50035, "Invalid Form Body")
    muted = message.get("allowed_mentions") == {"parse": []}
    return _LITERAL.sub(lambda found: found[1] or found[2], content), {
        "pings": [] if muted else re.findall(r"@everyone|@here|<@[!&]?\d+>", content),
        "markup": bool(re.search(r"(?m)[*_~`|\[<]|^ *([>#-]|\d+\.) ", _LITERAL.sub("x", content))),
    }


@web.middleware
async def _old_versions(request: web.Request, handler: Handler) -> web.Response:
    """An address without a version gets v6. Before v8, the body of a 429 counts in milliseconds."""
    response = await handler(request)
    version = int(request.match_info.get("api", "").partition("/v")[2] or 6)
    if response.status != 429 or version >= 8:
        return response
    body = json.loads(response.text or "")
    response.text = json.dumps(body | {"retry_after": round(body["retry_after"] * 1000)})
    return response


class Discord(Network):
    middlewares = (_old_versions,)

    def __init__(self, clock: Clock) -> None:
        super().__init__(clock)
        self._channels: dict[str, str] = {}
        self._messages: dict[tuple[str, str, str], Posted] = {}  # by webhook, channel and id
        self._contents: dict[str, str] = {}  # as written, by id

    def account(self, name: str) -> Json:
        """Each call makes a new webhook."""
        self._channels.setdefault(name, self._snowflake())
        address = f"{self.url}/api/webhooks/{self._snowflake()}/{self.issue(name)}"
        return {"platform": "discord", "credentials": {"webhook_url": address}}

    def throttled(self, until: Instant) -> web.Response:
        seconds = (until - self.clock.now()) / SECOND
        body = {"message": "You are being rate limited.", "retry_after": seconds, "global": False}
        return web.json_response(body, status=429, headers={"Retry-After": str(int(seconds))})

    @route("GET", _PATH, "auth")
    async def describe(self, request: web.Request) -> web.Response:
        name = self._name(request)
        hook = {**request.match_info, "name": name, "channel_id": self._channels[name], "guild_id": GUILD}
        return web.json_response(hook)

    @route("POST", _PATH, "publish")
    async def execute(self, request: web.Request) -> web.Response:
        name, form = self._name(request), await request.post()
        message = json.loads(str(form["payload_json"])) if form else await request.json()
        alts = {
            f"files[{item['id']}]": item.get("description") or "" for item in message.get("attachments", ())
        }
        media: list[Json] = [
            {"type": file.content_type, "size": file.file.seek(0, 2), "alt": alts.get(field, "")}
            for field, file in form.items()
            if isinstance(file, web.FileField)
        ]
        text, raw = _read(message, has_media=bool(media) or "poll" in message)
        if poll := message.get("poll"):
            text, raw["poll"] = text or poll["question"]["text"], _poll(poll)
        if flags := message.get("flags"):
            raw["flags"] = flags & (_SUPPRESS_EMBEDS | _SUPPRESS_NOTIFICATIONS)
        if spoilers := sum(item.get("is_spoiler", False) for item in message.get("attachments", ())):
            raw["spoilers"] = spoilers
        if len(media) > 10 or any(len(alt) > 1024 for alt in alts.values()):
            raise _error(400, 50035, "Invalid Form Body")
        if any(item["size"] > 10 * 1024**2 for item in media):
            raise _error(413, 40005, "Request entity too large")

        identifier, (hook, channel) = self._snowflake(), self._place(request)
        url = f"https://discord.com/channels/{GUILD}/{channel}/{identifier}"
        post = Posted(name, identifier, text, self.clock.now(), url, media=media, raw=raw)
        self.posts.append(post)
        self._messages[hook, channel, identifier] = post
        self._contents[identifier] = message.get("content", "").strip()
        if request.query.get("wait") != "true":
            return web.Response(status=204)
        return self._shown(request, post)

    @route("GET", _PATH + "/messages/{message}", "read")
    async def show(self, request: web.Request) -> web.Response:
        return self._shown(request, self._message(request))

    @route("PATCH", _PATH + "/messages/{message}", "correct")
    async def edit(self, request: web.Request) -> web.Response:
        post, message = self._message(request), await request.json()
        media = post.media[: len(message.get("attachments", post.media))]  # it lists the files to keep
        if "poll" in post.raw:
            raise _error(400, 520003, "Cannot edit a poll message")
        text, raw = _read(message, has_media=bool(media))
        post.raw |= raw
        if "flags" in message:  # only this one can change
            post.raw["flags"] = (
                post.raw.get("flags", 0) & ~_SUPPRESS_EMBEDS | message["flags"] & _SUPPRESS_EMBEDS
            )
        post.media, self._contents[post.id] = media, message.get("content", "").strip()
        post.correct(text)
        return self._shown(request, post)

    @route("DELETE", _PATH + "/messages/{message}", "withdraw")
    async def delete(self, request: web.Request) -> web.Response:
        self._message(request).withdrawn = True
        return web.Response(status=204)

    def _name(self, request: web.Request) -> str:
        if not (name := self.tokens.get(request.match_info["token"])):
            raise _error(404, 10015, "Unknown Webhook")
        return name

    def _place(self, request: web.Request) -> tuple[str, str]:
        return request.match_info["id"], request.query.get("thread_id", self._channels[self._name(request)])

    def _message(self, request: web.Request) -> Posted:
        post = self._messages.get((*self._place(request), request.match_info["message"]))
        if not post or post.withdrawn:
            raise _error(404, 10008, "Unknown Message")
        return post

    def _shown(self, request: web.Request, post: Posted) -> web.Response:
        hook, channel = self._place(request)
        message = {
            "id": post.id,
            "channel_id": channel,
            "webhook_id": hook,
            "content": self._contents[post.id],
            "poll": {"question": {"text": post.text}} if "poll" in post.raw else None,
        }
        likes = post.counts["likes"]
        shares = {"👍": likes - likes // 2, "🎉": likes // 2}
        reactions = [{"emoji": {"name": emoji}, "count": count} for emoji, count in shares.items() if count]
        return web.json_response(message | ({"reactions": reactions} if reactions else {}))

    def _snowflake(self) -> str:
        return str(10**18 + self.next_id())


NETWORK = Discord
