"""A Mastodon server."""

import hashlib
import secrets
import struct
from base64 import urlsafe_b64encode
from bisect import bisect_left
from collections import defaultdict
from dataclasses import dataclass
from html import escape
from urllib.parse import urlencode

import orjson
import regex
from aiohttp import web

from pressrun.core.jsontypes import Json
from pressrun.core.time import DAY, HOUR, SECOND, Clock, Instant, to_datetime
from pressrun.sandbox.network import Network, Posted, Refusal, route, token_in

ENTITY = regex.compile(
    r"(?P<url>(?<![A-Za-z0-9@$#])https?://(?:[\w-]+\.)+\p{L}{2,}(?::\d+)?(?:[/?](?:[^\s<>]*[\w/=#&-])?)?)"
    r"|(?<![\w/=])@(?P<user>\w+)(?:@[\w.-]{0,252}\w(?![\w-]))?"
    r"|(?<![\w/)])#(?P<tag>\w*\p{L}\w*)"
)
IMAGES = ("image/jpeg", "image/png", "image/gif", "image/webp")


@dataclass
class Upload:
    account: str
    facts: Json
    at: Instant
    polls_left: int
    attached: bool = False


def refusal(status: int, error: str, **more: str) -> Refusal:
    return Refusal(status, {"error": error, **more})


def stamp(instant: Instant, precision: str = "milliseconds") -> str:
    return to_datetime(instant).isoformat(timespec=precision).replace("+00:00", "Z")


def count(text: str) -> int:
    def countable(entity: regex.Match[str]) -> str:
        if entity["url"] and len(entity[0]) <= 4096:
            return "x" * 23
        return f"@{entity['user']}" if entity["user"] else entity[0]

    return len(regex.findall(r"\X", ENTITY.sub(countable, text)))


def render(text: str) -> str:
    html, end = "", 0
    for entity in ENTITY.finditer(text):
        html += escape(text[end : entity.start()])
        end = entity.end()
        if entity["url"]:
            scheme, _, rest = entity[0].partition("//")
            html += (
                f'<a href="{escape(entity[0])}" rel="nofollow noopener"><span class="invisible">{scheme}//'
                f'</span><span class="ellipsis">{escape(rest[:30])}</span>'
                f'<span class="invisible">{escape(rest[30:])}</span></a>'
            )
        else:
            sign, name = entity[0][0], entity["user"] or entity["tag"]
            html += f'<a href="/{name}" class="mention">{sign}<span>{name}</span></a>'
    paragraphs = regex.split(r"\n{2,}", (html + escape(text[end:])).replace("\r\n", "\n"))
    return "".join(f"<p>{paragraph}</p>" for paragraph in paragraphs if paragraph).replace("\n", "<br />")


class Mastodon(Network):
    def __init__(self, clock: Clock) -> None:
        super().__init__(clock)
        self.honours_keys = True  # False: `Idempotency-Key` is ignored, as on many look-alike servers
        self.describes_itself = True  # False: no instance call, and no list of a token's scopes
        self.reads_markdown = False
        self.trims_text = True  # False: white space around a text is stored and counted
        self.deletes = True  # False: deleting answers 404 and the post stays, as on snac
        self.reads_batches = True  # False: as before 4.3, which also has no quotes
        self.calls_left = 299  # of the rate limit, as the reply to a reading states it
        self.banned: list[str] = []  # the spam filter discards a post that holds one of these
        self.max_characters = 500
        self.image_polls = 0  # an upload is ready at this poll; 0 is at once
        self.video_polls = 2
        self.scopes: dict[str, list[str]] = {}  # by token; one that is not here has `read` and `write`
        self.uploads: dict[str, Upload] = {}
        self._account_ids: dict[str, str] = {}
        self._statuses: dict[str, Posted] = {}
        self._timelines: defaultdict[str, list[Posted]] = defaultdict(list)  # by account id, oldest first
        self._edited_at: dict[str, Instant] = {}
        self._keys: dict[tuple[str, str], tuple[str, Instant]] = {}
        self._apps: dict[str, Json] = {}
        self._codes: dict[str, Json] = {}

    def account(self, name: str) -> Json:
        self._account_ids.setdefault(name, self._new_id())
        return {"platform": "mastodon", "url": self.url, "credentials": {"access_token": self.issue(name)}}

    def edit(self, status: str, text: str) -> None:
        """As the account's owner would."""
        self._statuses[status].corrections.append(text)
        self._edited_at[status] = self.clock.now()

    def delete(self, status: str) -> None:
        """As the account's owner would. `posts` remembers that it was public."""
        post = self._statuses.pop(status)
        post.withdrawn = True
        self._timelines[self._account_ids[post.account]].remove(post)

    def throttled(self, until: Instant) -> web.Response:
        headers = {
            "X-RateLimit-Limit": "300",
            "X-RateLimit-Remaining": "0",
            "X-RateLimit-Reset": stamp(until, "microseconds"),
        }
        return web.json_response({"error": "Too many requests"}, status=429, headers=headers)

    @route("POST", "/api/v1/apps", "auth")
    async def register(self, request: web.Request) -> web.Response:
        form = await self._fields(request)
        if not form.get("client_name") or not form.get("redirect_uris"):
            raise refusal(422, "Validation failed: Application name and redirect URI can't be blank")
        app = {
            "scopes": "read",
            **form,
            "client_id": secrets.token_hex(),
            "client_secret": secrets.token_hex(),
        }
        self._apps[app["client_id"]] = app
        return web.json_response(app)

    @route("GET", "/oauth/authorize", "auth")
    async def authorize(self, request: web.Request) -> web.Response:
        asked = dict(request.query)
        app = self._apps.get(asked.get("client_id", ""))
        if not app or asked.get("redirect_uri") not in app["redirect_uris"].split():
            raise refusal(400, "invalid_client")
        if not set(asked.setdefault("scope", "read").split()) <= set(app["scopes"].split()):
            raise refusal(400, "invalid_scope")
        if asked.get("response_type") != "code" or not asked.get("state"):
            raise refusal(400, "invalid_request")
        if asked.get("code_challenge_method") != "S256":
            raise refusal(400, "invalid_code_challenge_method")
        code = secrets.token_hex()
        self._codes[code] = asked
        answer = urlencode({"code": code, "state": asked["state"]})
        return web.Response(status=302, headers={"Location": f"{asked['redirect_uri']}?{answer}"})

    @route("POST", "/oauth/token", "auth")
    async def token(self, request: web.Request) -> web.Response:
        form = await self._fields(request)
        app = self._apps.get(form.get("client_id", ""))
        if not app or app["client_secret"] != form.get("client_secret"):
            raise refusal(401, "invalid_client", error_description="Client authentication failed.")
        asked = self._codes.pop(form.get("code", ""), {})
        digest = hashlib.sha256(form.get("code_verifier", "").encode()).digest()
        form["code_challenge"] = urlsafe_b64encode(digest).decode().rstrip("=")
        if form.get("grant_type") != "authorization_code" or any(
            asked.get(name) != form.get(name) for name in ("client_id", "redirect_uri", "code_challenge")
        ):
            raise refusal(400, "invalid_grant", error_description="The authorization grant is invalid.")
        token = self.account("me")["credentials"]["access_token"]
        self.scopes[token] = asked["scope"].split()
        return web.json_response({"access_token": token, "token_type": "Bearer", "scope": asked["scope"]})

    @route("GET", "/api/v1/accounts/verify_credentials", "auth")
    async def identity(self, request: web.Request) -> web.Response:
        name = self._user(request, "read:accounts", "profile")
        return web.json_response(
            {"id": self._account_ids[name], "username": name, "acct": name, "url": f"{self.url}/@{name}"}
        )

    @route("GET", "/api/v1/apps/verify_credentials", "auth")
    async def app(self, request: web.Request) -> web.Response:
        self._user(request)
        scopes = {"scopes": self._scopes(request)} if self.describes_itself else {}
        return web.json_response({"name": "An app", **scopes})

    @route("GET", "/api/v2/instance", "read")
    async def instance(self, request: web.Request) -> web.Response:
        if not self.describes_itself:
            raise web.HTTPNotFound
        limits = {"max_characters": self.max_characters, "characters_reserved_per_url": 23}
        return web.json_response({"configuration": {"statuses": {**limits, "max_media_attachments": 4}}})

    @route("POST", "/api/v2/media", "prepare")
    async def upload(self, request: web.Request) -> web.Response:
        name, form = self._user(request, "write:media"), await request.post()
        file, alt = form.get("file"), str(form.get("description", ""))
        if not isinstance(file, web.FileField) or file.content_type not in (*IMAGES, "video/mp4"):
            raise refusal(422, "Validation failed: File content type is invalid")
        with file.file:
            width, height = struct.unpack("<6xHH", file.file.read(10).ljust(10))  # if it is a GIF
            size, is_image = file.file.seek(0, 2), file.content_type in IMAGES
        if size > (16_777_216 if is_image else 103_809_024):
            raise refusal(422, "Validation failed: File is too large")
        if file.content_type == "image/gif" and width * height > 1280 * 720:
            raise refusal(422, f"{width}x{height} GIF files are not supported")
        if len(alt) > 1500:
            raise refusal(422, "Validation failed: Description is too long (maximum is 1500 characters)")
        media_id, polls = self._new_id(), self.image_polls if is_image else self.video_polls
        facts = {"type": file.content_type, "size": size, "alt": alt}
        self.uploads[media_id] = Upload(name, facts, self.clock.now(), polls)
        return web.json_response(self._attachment(media_id), status=202 if polls else 200)

    @route("GET", "/api/v1/media/{id}", "prepare")
    async def poll(self, request: web.Request) -> web.Response:
        media_id = request.match_info["id"]
        upload = self._unused(self._user(request, "write:media"), media_id)
        if not upload:
            raise refusal(404, "Record not found")
        if not upload.facts["size"]:
            raise refusal(422, "Error processing thumbnail for uploaded media")
        upload.polls_left = max(0, upload.polls_left - 1)
        return web.json_response(self._attachment(media_id), status=206 if upload.polls_left else 200)

    @route("POST", "/api/v1/statuses", "publish")
    async def create(self, request: web.Request) -> web.Response:
        name, form = self._user(request, "write:statuses"), await self._fields(request)
        now, key = self.clock.now(), request.headers.get("Idempotency-Key", "")
        first, expires = self._keys.get((name, key), ("", 0))
        if self.honours_keys and now < expires:
            return web.json_response(self._status(self._find(first)))
        text, parent = form.get("status") or "", form.get("in_reply_to_id")
        text = text.strip() if self.trims_text else text
        if parent and parent not in self._statuses:
            raise refusal(404, "The post you are trying to reply to does not appear to exist.")
        uploads = self._attachable(name, form.get("media_ids") or [])
        self._validate(text, form, has_media=bool(uploads))
        if form.get("visibility", "public") not in ("public", "unlisted", "private", "direct"):
            raise refusal(422, "Validation failed: Visibility is not included in the list")
        status, media = self._new_id(), [upload.facts for upload in uploads]
        post = Posted(name, status, text, now, f"{self.url}/@{name}/{status}", parent, media, form)
        if any(banned in text.lower() for banned in self.banned):
            post.text = form["status"]  # only saving a status trims its text
            return web.json_response(self._status(post))
        for upload in uploads:
            upload.attached = True
        if key:
            self._keys[name, key] = (status, now + HOUR)
        self._statuses[status] = post
        self._timelines[self._account_ids[name]].append(post)
        self.posts.append(post)
        return web.json_response(self._status(post))

    @route("PUT", "/api/v1/statuses/{id}", "correct")
    async def update(self, request: web.Request) -> web.Response:
        post, form = self._own(request), await self._fields(request)
        text, attached = (form.get("status") or "").strip(), post.raw.get("media_ids") or ()
        # Whatever is not sent again is removed.
        kept = [id for id in form.get("media_ids") or () if id in attached]
        self._validate(text, form, has_media=bool(kept))
        post.media = [self.uploads[id].facts for id in kept]
        post.raw |= {name: form.get(name) for name in ("spoiler_text", "sensitive", "poll")}
        post.raw |= {"media_ids": kept, "poll_from": self.clock.now()}
        if text != post.now_says:
            self.edit(post.id, text)
        return web.json_response(self._status(post))

    @route("DELETE", "/api/v1/statuses/{id}", "withdraw")
    async def destroy(self, request: web.Request) -> web.Response:
        post = self._own(request)
        if not self.deletes:
            raise web.HTTPNotFound
        self.delete(post.id)
        return web.json_response(self._status(post) | {"text": post.now_says})

    @route("GET", "/api/v1/accounts/{id}/statuses", "look_up")
    async def timeline(self, request: web.Request) -> web.Response:
        self._user(request, "read:statuses")
        posts, before = self._timelines[request.match_info["id"]], request.query.get("max_id")
        end = bisect_left(posts, int(before), key=lambda post: int(post.id)) if before else len(posts)
        start = max(0, end - min(int(request.query.get("limit", 20)), 40))
        return web.json_response([self._status(post) for post in reversed(posts[start:end])])

    @route("GET", "/api/v1/statuses/{id}", "read")
    async def show(self, request: web.Request) -> web.Response:
        self._user(request, "read:statuses")
        status = self._counted(self._find(request.match_info["id"]))
        return web.json_response(status, headers=self._rate_limit())

    @route("GET", "/api/v1/statuses", "read")
    async def show_many(self, request: web.Request) -> web.Response:
        if not self.reads_batches:
            raise refusal(404, "Not Found")
        self._user(request, "read:statuses")
        if len(ids := request.query.getall("id[]", [])) > 20:
            raise refusal(422, "Validation failed")
        found = [self._counted(self._statuses[id]) for id in ids if id in self._statuses]
        return web.json_response(found, headers=self._rate_limit())

    def _rate_limit(self) -> dict[str, str]:
        return {"X-RateLimit-Limit": "300", "X-RateLimit-Remaining": str(self.calls_left)}

    @route("GET", "/api/v1/statuses/{id}/source", "look_up")
    async def source(self, request: web.Request) -> web.Response:
        self._user(request, "read:statuses")
        post = self._find(request.match_info["id"])
        return web.json_response({"id": post.id, "text": post.now_says, "spoiler_text": ""})

    @route("GET", "/api/v1/statuses/{id}/history", "look_up")
    async def history(self, request: web.Request) -> web.Response:
        self._user(request, "read:statuses")
        post = self._find(request.match_info["id"])
        return web.json_response([{"content": self._html(text)} for text in (post.text, *post.corrections)])

    def _new_id(self) -> str:
        return str(110_000_000_000_000_000 + self.next_id())

    async def _fields(self, request: web.Request) -> Json:
        is_json = request.content_type == "application/json"
        return dict(orjson.loads(await request.read()) if is_json else await request.post())

    def _scopes(self, request: web.Request) -> list[str]:
        return self.scopes.get(token_in(request), ["read", "write"])

    def _user(self, request: web.Request, *scopes: str) -> str:
        name = self.bearer(request)
        if name is None:
            raise refusal(401, "The access token is invalid")
        if scopes and not {*scopes, scopes[0].partition(":")[0]} & set(self._scopes(request)):
            raise refusal(403, "This action is outside the authorized scopes")
        return name

    def _find(self, status: str) -> Posted:
        if status not in self._statuses:
            raise refusal(404, "Record not found")
        return self._statuses[status]

    def _own(self, request: web.Request) -> Posted:
        name, post = self._user(request, "write:statuses"), self._find(request.match_info["id"])
        if post.account != name:
            raise refusal(404, "Record not found")
        return post

    def _validate(self, text: str, form: Json, *, has_media: bool) -> None:
        if not text and not has_media:
            raise refusal(422, "Validation failed: Text can't be blank")
        if poll := form.get("poll"):
            choices = poll["options"]
            are_fit = 2 <= len(set(choices)) == len(choices) <= 4 and max(map(len, choices)) <= 50
            if has_media or not are_fit or not 300 <= poll["expires_in"] <= 2_629_746:
                raise refusal(422, "Validation failed: Poll is invalid")
        if count(text) + len(regex.findall(r"\X", form.get("spoiler_text") or "")) > self.max_characters:
            raise refusal(422, f"Validation failed: Text character limit of {self.max_characters} exceeded")

    def _unused(self, name: str, media_id: str) -> Upload | None:
        upload = self.uploads.get(media_id)
        usable = (
            upload and upload.account == name and not upload.attached and self.clock.now() < upload.at + DAY
        )
        return upload if usable else None

    def _attachable(self, name: str, ids: list[str]) -> list[Upload]:
        if len(ids) > 4:
            raise refusal(422, "Cannot attach more than 4 files")
        if gone := [media_id for media_id in ids if not self._unused(name, media_id)]:
            raise refusal(422, f"Media {', '.join(gone)} not found or already attached to another post")
        uploads = [self.uploads[media_id] for media_id in ids]
        if len(uploads) > 1 and any(upload.facts["type"] not in IMAGES for upload in uploads):
            raise refusal(422, "Cannot attach a video to a post that already contains images")
        if any(upload.polls_left for upload in uploads):
            raise refusal(
                422, "Cannot attach files that have not finished processing. Try again in a moment!"
            )
        return uploads

    def _attachment(self, media_id: str) -> Json:
        upload = self.uploads[media_id]
        url = None if upload.polls_left else f"{self.url}/media/{media_id}"
        return {"id": media_id, "url": url, "description": upload.facts["alt"]}

    def _poll(self, post: Posted) -> Json | None:
        if not (poll := post.raw.get("poll")):
            return None
        votes = None if poll.get("hide_totals") else 0
        return {
            "expires_at": stamp(post.raw.get("poll_from", post.at) + poll["expires_in"] * SECOND),
            "multiple": bool(poll.get("multiple")),
            "options": [{"title": title, "votes_count": votes} for title in poll["options"]],
        }

    def _html(self, text: str) -> str:
        html = render(text)
        return regex.sub(r"\*\*([^*]+)\*\*", r"<strong>\1</strong>", html) if self.reads_markdown else html

    def _counted(self, post: Posted) -> Json:
        hidden = post.raw.get("visibility") == "private"  # and so are its thread's later parts
        counts = {
            "favourites_count": post.counts["likes"],
            "reblogs_count": post.counts["reposts"],
            "replies_count": post.counts["replies"] if hidden else self.replies_to(post),
        }
        return (
            self._status(post)
            | counts
            | ({"quotes_count": post.counts["quotes"]} if self.reads_batches else {})
        )

    def _status(self, post: Posted) -> Json:
        return {
            "id": post.id,
            "uri": f"{self.url}/users/{post.account}/statuses/{post.id}",
            "url": post.url,
            "created_at": stamp(post.at),
            "edited_at": stamp(self._edited_at[post.id]) if post.corrections else None,
            "in_reply_to_id": post.reply_to,
            "visibility": post.raw.get("visibility", "public"),
            "content": self._html(post.now_says),
            "spoiler_text": post.raw.get("spoiler_text") or "",
            "sensitive": bool(post.raw.get("sensitive")),
            "language": post.raw.get("language"),
            "poll": self._poll(post),
            "reblog": None,
            "media_attachments": [
                {"id": id, "description": media["alt"]}
                for id, media in zip(post.raw.get("media_ids") or (), post.media, strict=True)
            ],
        }


NETWORK = Mastodon
