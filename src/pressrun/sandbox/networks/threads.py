"""The Threads API."""

import json
import re

import regex
from aiohttp import web

from pressrun.core.jsontypes import Json
from pressrun.sandbox.network import Handler, route
from pressrun.sandbox.networks.meta.containers import Containers
from pressrun.sandbox.networks.meta.graph import Token, V, error, form_of, insights, selected

BASIC = "threads_basic"
PUBLISH = "threads_content_publish"
REPLY = "threads_manage_replies"
READ_REPLIES = "threads_read_replies"
INSIGHTS = "threads_manage_insights"
DELETE = "threads_delete"

_REPLY_CONTROLS = (
    "everyone",
    "accounts_you_follow",
    "mentioned_only",
    "parent_post_author_only",
    "followers_only",
)
_EMOJI_PART = regex.compile(r"[\p{Emoji_Presentation}\p{Extended_Pictographic}\u200d\ufe0f\u20e3]")


@web.middleware
async def _refusals_as_500(request: web.Request, handler: Handler) -> web.Response:
    """Threads answers codes 10 and 100 with HTTP 500, although they are permanent.

    The publishing call is left to `refuse`, since a 500 there can hide a post that went live.
    """
    response = await handler(request)
    if request.path.endswith("_publish"):
        return response
    if 400 <= response.status < 500 and json.loads(response.text or "")["error"]["code"] in (10, 100):
        response.set_status(500)
    return response


def _check_options(form: dict[str, str]) -> None:
    if form.get("reply_control", "everyone") not in _REPLY_CONTROLS:
        raise error(100, f"Param reply_control must be one of {', '.join(_REPLY_CONTROLS)}")
    if "is_spoiler_media" in form and form["media_type"] == "TEXT":
        raise error(100, "Param is_spoiler_media needs an image, a video or a carousel")
    if "poll_attachment" in form:
        poll = json.loads(form["poll_attachment"])
        if form["media_type"] != "TEXT" or "link_attachment" in form:
            raise error(100, "A poll can be attached only to a text post with no other attachment")
        names = ["option_a", "option_b", "option_c", "option_d"][: max(len(poll), 2)]
        if sorted(poll) != names or not all(0 < len(text) <= 25 for text in poll.values()):
            raise error(100, "A poll has 2 to 4 options of 1 to 25 characters")


class Threads(Containers):
    platform = "threads"
    middlewares = (_refusals_as_500,)
    scopes = frozenset({BASIC, PUBLISH, REPLY, READ_REPLIES, INSIGHTS, DELETE})
    throttle_code = 4
    grant_prefix = "th"
    most_children = 20
    not_ready = not_found = (24, "The requested resource does not exist", 4279009)

    def describe(self, container: Json) -> Json:
        status = self.status(container)
        reason = container["failure"] if status == "ERROR" else None
        return {"id": container["id"], "status": status, "error_message": reason}

    def short_token(self, token: str, consent: Token) -> Json:
        return {"access_token": token, "user_id": int(self.ids[consent.account])}

    @route("GET", V + "/me", "auth")
    async def me(self, request: web.Request) -> web.Response:
        name = self.caller(request, BASIC).account
        return web.json_response(selected(request, {"id": self.ids[name], "username": name}))

    @route("GET", V + "/{owner}/threads_publishing_limit", "read")
    async def publishing_limit(self, request: web.Request) -> web.Response:
        account = self.caller(request, PUBLISH).account
        quota = self.quota(account, "threads", 250) | self.quota(account, "replies", 1000, "reply_")
        return web.json_response({"data": [quota]})

    @route("POST", V + "/{owner}/threads", "prepare")
    async def create(self, request: web.Request) -> web.Response:
        form = await form_of(request)
        account = self.caller(request, REPLY if "reply_to_id" in form else PUBLISH).account
        kind, text = form.get("media_type"), form.get("text", "")
        if kind not in ("TEXT", "IMAGE", "VIDEO", "CAROUSEL") or (kind == "TEXT" and not text):
            raise error(100, "The parameters media_type and text are required")
        if len(text) + sum(len(part.encode()) - 1 for part in _EMOJI_PART.findall(text)) > 500:
            raise error(100, "Param text must be at most 500 characters long")
        if len(set(re.findall(r"https?://\S+", f"{text} {form.get('link_attachment', '')}"))) > 5:
            raise error(100, "THREADS_API__LINK_LIMIT_EXCEEDED")
        if "reply_to_id" in form and "permalink" not in self.nodes.get(form["reply_to_id"], ("", {}))[1]:
            raise error(*self.not_found)
        _check_options(form)
        media = await self.media_of(account, form)
        image = media[0] if kind == "IMAGE" else None
        if image and not (image["type"] in ("image/jpeg", "image/png") and 0.1 <= image["aspect"] <= 10):
            raise error(100, "The image's format or aspect ratio is not supported")
        return self.store(account, form, media)

    @route("POST", V + "/{owner}/threads_publish", "publish")
    async def publish(self, request: web.Request) -> web.Response:
        account, container = await self.to_publish(request, PUBLISH)
        text, parent = container["form"].get("text", ""), container["form"].get("reply_to_id")
        edge = "replies" if parent else "threads"
        if self.capped(account, edge):
            raise error(100, "The post could not be published")
        node = {
            "id": self.new_id(),
            "text": re.sub(r"#(?=\w)", "", text, count=1),  # the first hashtag becomes the topic
            "permalink": f"{self.url}/@{account}/post/C{self.next_id():x}",
            "replied_to": parent and {"id": parent},
        }
        return self.release(account, container, edge, text, node)

    @route("DELETE", V + r"/{node:\d+}", "withdraw")
    async def delete(self, request: web.Request) -> web.Response:
        return self.take_down(self.caller(request, DELETE).account, request.match_info["node"])

    @route("GET", V + "/{owner}/threads", "look_up")
    async def threads(self, request: web.Request) -> web.Response:
        return self.page(request, self.lists[self.caller(request, BASIC).account, "threads"], links=False)

    @route("GET", V + "/{node}/insights", "read")
    async def media_insights(self, request: web.Request) -> web.Response:
        post, _ = self.shown(self.caller(request, INSIGHTS).account, request.match_info["node"])
        values = {name: post.counts[name] for name in ("views", "likes", "reposts", "quotes")}
        values["replies"] = self.replies_to(post, direct=bool(post.reply_to))
        return web.json_response(insights(request.query["metric"], values))

    @route("GET", V + "/{owner}/replies", "look_up")
    async def replies(self, request: web.Request) -> web.Response:
        account = self.caller(request, READ_REPLIES).account
        return self.page(request, self.lists[account, "replies"], links=False)


NETWORK = Threads
