"""LinkedIn's Posts API. `account` posts as an organization, and `member` as a person."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from itertools import takewhile
from urllib.parse import unquote
from zlib import crc32

from aiohttp import web

from pressrun.core.jsontypes import Json
from pressrun.core.time import DAY, MINUTE, SECOND, Clock, Duration, Instant
from pressrun.sandbox.network import Posted, Refusal, route, utf16_units
from pressrun.sandbox.tokens import Access, TokenNetwork

MEMBER_SCOPES = ("openid", "profile", "w_member_social")
ORGANIZATION_SCOPES = (
    "w_organization_social",
    "r_organization_social",
    "rw_organization_admin",
    "w_organization_social_feed",
    "r_organization_social_feed",
)
_POSTING_ROLES = ("ADMINISTRATOR", "CONTENT_ADMIN", "DIRECT_SPONSORED_CONTENT_POSTER")
_PART = 4 * 1024**2
# An escape, a hashtag, or plain words. Reading stops at any other reserved character.
_LITTLE_TEXT = re.compile(r"\\(?P<escaped>.)|#(?P<tag>[^\W_]+)|[^\\|{}@\[\]()<>#*_~]+", re.DOTALL)
_LONG_LINK = re.compile(r"https?://\S{18,}[\w/]")


@dataclass
class Media:
    owner: str
    type: str
    size: int = 0
    parts: dict[int, str] = field(default_factory=dict)
    polls_left: int | None = None  # None until all of it has arrived


def error(status: int, code: str, message: str) -> Refusal:
    return Refusal(status, {"status": status, "code": code, "message": message})


def read_little_text(commentary: str) -> tuple[str, str]:
    """The text as a reader sees it, and as the API gives it back."""
    seen, stored, position = [], [], 0
    while found := _LITTLE_TEXT.match(commentary, position):
        seen.append(found["escaped"] or found[0])
        stored.append(f"{{hashtag|\\#|{found['tag']}}}" if found["tag"] else found[0])
        position = found.end()
    return "".join(seen), "".join(stored)


def _commentary(written: str) -> tuple[str, str]:
    """As `read_little_text`, for a post: it has a limit, and its links come back shortened."""
    seen, stored = read_little_text(written)
    if utf16_units(seen) > 3000:
        raise error(400, "FIELD_LENGTH_TOO_LONG", "commentary exceeded the maximum allowed (3000)")
    return seen, _LONG_LINK.sub(lambda link: f"https://lnkd.in/g{crc32(link[0].encode()):x}", stored)


async def _patch(request: web.Request) -> Json:
    if request.headers.get("X-RestLi-Method") != "PARTIAL_UPDATE":
        raise error(400, "ILLEGAL_ARGUMENT", "The method is not supported on this resource")
    return dict((await request.json())["patch"])


def _check_options(body: Json) -> None:
    for_members = ["CONNECTIONS"] if ":person:" in body["author"] else []
    if body["visibility"] not in ("PUBLIC", "LOGGED_IN", *for_members):
        raise error(400, "INVALID_VALUE_FOR_FIELD", "visibility is not valid for this author")
    if (poll := body.get("content", {}).get("poll")) and not (
        0 < len(poll["question"]) <= 140
        and 2 <= len(poll["options"]) <= 4
        and all(0 < len(option["text"]) <= 30 for option in poll["options"])
        and poll["settings"]["duration"] in ("ONE_DAY", "THREE_DAYS", "SEVEN_DAYS", "FOURTEEN_DAYS")
    ):
        raise error(400, "INVALID_VALUE_FOR_FIELD", "The poll is not valid")


class LinkedIn(TokenNetwork):
    lifetime = 60 * DAY
    code_lifetime = 30 * MINUTE

    def __init__(self, clock: Clock) -> None:
        super().__init__(clock)
        self.versions = {f"2026{month:02}" for month in range(2, 12)}
        self.partner = True  # only an approved partner's app gets refresh tokens
        self.not_approved: set[str] = set()  # scopes that the app lacks; asking for one stops the sign-in
        self.daily_quota: int | None = None  # calls for each member
        self.processing_polls = 0
        self.corrupt_video = False
        self.lifecycle = "PUBLISHED"  # the state in which new posts are listed
        self.comment_delay: Duration = 0
        self.too_soon = "Unable to obtain activity for urn: '{}'"  # one of several wordings
        # Promised only for the older API. Off, it cannot hide a client's duplicates.
        self.duplicate_window: Duration = 0
        self.media: dict[str, Media] = {}
        self.listed: dict[str, Json] = {}  # by URN, as the API gives them
        self._people: dict[str, str] = {}
        self._roles: defaultdict[str, dict[str, str]] = defaultdict(dict)  # member -> organization -> role
        self._names: dict[str, str] = {}  # author -> the account in `posts`
        self._feeds: defaultdict[str, list[Json]] = defaultdict(list)
        self._comments: defaultdict[str, list[Json]] = defaultdict(list)
        self._posted: dict[str, Posted] = {}  # by URN, or by a comment's id
        self._used: Counter[tuple[str, int]] = Counter()

    def account(self, name: str) -> Json:
        """The organization `name`, run by a member of the same name."""
        self._person(name)
        urn = next(iter(self._roles[name]), None) or self.add_organization(name, name)
        options = {"post_as": "organization", "organization": urn.rpartition(":")[2]}
        return self._channel(self.grant(name, ORGANIZATION_SCOPES, renewable=self.partner), options)

    def member(self, name: str) -> Json:
        self._person(name)
        return self._channel(self.grant(name, MEMBER_SCOPES, renewable=False), {"post_as": "member"})

    def add_organization(self, member: str, name: str, role: str = "ADMINISTRATOR") -> str:
        urn = f"urn:li:organization:{self.next_id()}"
        self._roles[member][urn], self._names[urn] = role, name
        return urn

    def throttled(self, until: Instant) -> web.Response:
        refusal = error(429, "TOO_MANY_REQUESTS", "Resource level throttle limit is reached.")
        return refusal.response({"Retry-After": str(self.seconds_until(until))})

    def broken(self) -> web.Response:
        return web.json_response({"status": 500, "message": "Internal Server Error"}, status=500)

    @route("GET", "/oauth/v2/authorization", "auth")
    async def authorize(self, request: web.Request) -> web.Response:
        if self.not_approved.intersection(request.query.get("scope", "").split()):
            raise Refusal(400, {"error": "unauthorized_scope_error"})
        return self.consent(request)

    @route("POST", "/oauth/v2/accessToken", "refresh")
    async def token(self, request: web.Request) -> web.Response:
        form: Json = dict(await request.post())
        if (form.get("client_id"), form.get("client_secret")) != (self.client_id, self.client_secret):
            raise Refusal(
                401, {"error": "invalid_client", "error_description": "Client authentication failed"}
            )
        if first := form.get("grant_type") == "authorization_code":
            access = self.redeem(form)
        else:
            self.refreshes += 1
            access = self.refresh_tokens.get(form.get("refresh_token", ""))
        if not access or self.clock.now() >= access.ends - self.lifetime + 365 * DAY:
            words = "The provided authorization grant or refresh token is invalid, expired or revoked"
            raise Refusal(400, {"error": "invalid_request", "error_description": words})
        pair = self.grant(access.account, access.scopes, renewable=first and self.partner)
        scope = ",".join(access.scopes - self.withheld)
        return web.json_response({**pair, "expires_in": self.lifetime // SECOND, "scope": scope})

    @route("GET", "/v2/userinfo", "auth")
    async def userinfo(self, request: web.Request) -> web.Response:
        name = self._caller(request, "openid").account
        return web.json_response({"sub": self._people[name].rpartition(":")[2], "name": name})

    @route("GET", "/rest/organizationAcls", "auth")
    async def roles(self, request: web.Request) -> web.Response:
        roles = self._roles[self._caller(request, "rw_organization_admin").account].items()
        keys = ("organization", "organizationTarget")  # both occur
        return self._page(request, [{"role": role, keys[n % 2]: urn} for n, (urn, role) in enumerate(roles)])

    @route("GET", "/rest/organizations/{id}", "auth")
    async def organization(self, request: web.Request) -> web.Response:
        urn = f"urn:li:organization:{request.match_info['id']}"
        if self._roles[self._caller(request, "rw_organization_admin").account].get(urn) != "ADMINISTRATOR":
            raise error(403, "ACCESS_DENIED", "Viewer does not have permission to the organization")
        return web.json_response({"localizedName": self._names[urn]})

    @route("POST", "/rest/posts", "publish")
    async def create(self, request: web.Request) -> web.Response:
        body = await request.json()
        for name in ("author", "commentary", "visibility", "distribution", "lifecycleState"):
            if name not in body:
                raise error(400, "MISSING_FIELD", f"{name} is required")
        author, content, now = body["author"], body.get("content", {}), self.clock.now()
        self._acting_as(request, author)
        seen, stored = _commentary(body["commentary"])
        if body["lifecycleState"] != "PUBLISHED" or len(content) > 1:
            raise error(400, "INVALID_VALUE_FOR_FIELD", "lifecycleState or content is not valid")
        if not (seen.strip() or content):
            raise error(400, "INVALID_VALUE_BLANK_FIELD", "commentary cannot be blank")
        _check_options(body)
        seen = seen or content.get("poll", {}).get("question", "")
        files = self._files(author, content)
        since = now - self.duplicate_window
        for item in takewhile(lambda item: item["createdAt"] > since, reversed(self._feeds[author])):
            if self.duplicate_window and item["commentary"] == stored:
                raise error(422, "UNPROCESSABLE_ENTITY", f"Content is a duplicate of {item['id']}")
        urn = f"urn:li:{'ugcPost' if files else 'share'}:{7 * 10**18 + self.next_id()}"
        item = {**body, "id": urn, "commentary": stored, "createdAt": now, "lifecycleState": self.lifecycle}
        self._feeds[author].append(item)
        self.listed[urn] = item
        if self.lifecycle != "PUBLISH_FAILED":
            url = f"https://www.linkedin.com/feed/update/{urn}/"
            self._show(Posted(self._names[author], urn, seen, now, url, None, files, body))
        return web.Response(status=201, headers={"x-restli-id": urn})

    @route("GET", "/rest/posts/{urn}", "read")
    async def read(self, request: web.Request) -> web.Response:
        return web.json_response(self._post(request, "r_{}_social"))

    @route("POST", "/rest/posts/{urn}", "correct")
    async def update(self, request: web.Request) -> web.Response:
        item = self._post(request, "w_{}_social")
        seen, item["commentary"] = _commentary((await _patch(request))["$set"]["commentary"])
        self._posted[item["id"]].correct(seen)
        return web.Response(status=204)

    @route("DELETE", "/rest/posts/{urn}", "withdraw")
    async def delete(self, request: web.Request) -> web.Response:
        self._caller(request)
        if request.match_info["urn"] in self.listed:
            item = self._post(request, "w_{}_social")
            self._feeds[item["author"]].remove(self.listed.pop(item["id"]))
            for each in (item, *self._comments.pop(item["id"], ())):
                self._posted[each["id"]].withdrawn = True
        return web.Response(status=204)

    @route("GET", "/rest/posts", "look_up")
    async def feed(self, request: web.Request) -> web.Response:
        author = request.query.get("author", "")
        self._acting_as(request, author, "r_{}_social")
        if request.query.get("q") != "author" or "urn:li" in request.raw_path:
            raise error(400, "ILLEGAL_ARGUMENT", "Invalid query parameters passed to request")
        return self._page(request, self._feeds[author][::-1])

    @route("POST", "/{root:rest|v2}/socialActions/{urn}/comments", "publish")
    async def comment(self, request: web.Request) -> web.Response:
        body, urn, now = await request.json(), request.match_info["urn"], self.clock.now()
        actor, text = body["actor"], body["message"]["text"]
        self._commenting_as(request, actor)
        if urn not in self.listed or now < self.listed[urn]["createdAt"] + self.comment_delay:
            raise error(404, "NOT_FOUND", self.too_soon.format(urn))
        if not 0 < utf16_units(text) <= 1250 or "urn:li" in request.raw_path:
            raise error(400, "INVALID_VALUE_FOR_FIELD", "The comment or its address is not valid")
        id = str(7 * 10**18 + self.next_id())
        item = {**body, "id": id, "created": {"actor": actor, "time": now}}
        self._comments[urn].append(item)
        self._show(Posted(self._names[actor], id, text, now, reply_to=urn, raw=body))
        return web.json_response(item, status=201, headers={"x-restli-id": id})

    @route("GET", "/rest/socialActions/{urn}/comments", "look_up")
    async def comments(self, request: web.Request) -> web.Response:
        self._caller(request, "r_organization_social_feed")
        return self._page(request, self._comments[request.match_info["urn"]])

    @route("GET", "/rest/socialActions/{urn}/comments/{id}", "read")
    async def read_comment(self, request: web.Request) -> web.Response:
        self._caller(request, "r_organization_social_feed")
        return web.json_response(self._comment(request))

    @route("POST", "/{root:rest|v2}/socialActions/{urn}/comments/{id}", "correct")
    async def update_comment(self, request: web.Request) -> web.Response:
        item = self._own_comment(request)
        item["message"] = (await _patch(request))["message"]["$set"]
        self._posted[item["id"]].correct(item["message"]["text"])
        return web.Response(status=204)

    @route("DELETE", "/{root:rest|v2}/socialActions/{urn}/comments/{id}", "withdraw")
    async def delete_comment(self, request: web.Request) -> web.Response:
        item = self._own_comment(request)
        self._comments[request.match_info["urn"]].remove(item)
        self._posted[item["id"]].withdrawn = True
        return web.Response(status=204)

    @route("GET", "/rest/organizationalEntityShareStatistics", "read")
    async def statistics(self, request: web.Request) -> web.Response:
        name, page = (
            self._caller(request, "rw_organization_admin").account,
            request.query["organizationalEntity"],
        )
        if self._roles[name].get(page) != "ADMINISTRATOR":
            raise error(403, "ACCESS_DENIED", "Viewer does not have permission to see these statistics")
        elements = []
        for kind, listed in re.findall(
            r"(share|ugcPost)s=List\(([%\w,]+)\)", request.rel_url.raw_query_string
        ):
            for urn in map(unquote, listed.split(",")):
                post = self._posted.get(urn)
                if post and not post.withdrawn and (post.counts or self.replies_to(post)):
                    totals = {
                        "likeCount": post.counts["likes"],
                        "shareCount": post.counts["reposts"],
                        "commentCount": self.replies_to(post),
                        "impressionCount": post.counts["views"],
                        "clickCount": post.counts["clicks"],
                    }
                    elements.append({"organizationalEntity": page, kind: urn, "totalShareStatistics": totals})
        return web.json_response({"elements": elements})

    @route("POST", "/rest/{kind:images|videos}", "prepare")
    async def upload(self, request: web.Request) -> web.Response:
        body, kind = await request.json(), request.match_info["kind"][:-1]
        if request.query.get("action") == "finalizeUpload":
            return self._finalize(request, body["finalizeUploadRequest"])
        asked = body["initializeUploadRequest"]
        self._acting_as(request, asked["owner"])
        urn, size = f"urn:li:{kind}:D{self.next_id()}", asked.get("fileSizeBytes", 0)
        if kind == "video" and not 75_000 <= size <= 500 * 1024**2:
            raise error(400, "INVALID_VALUE_FOR_FIELD", "fileSizeBytes is out of range")
        self.media[urn] = Media(asked["owner"], "video/mp4" if size else "image/jpeg", size)
        address = f"{self.url}/dms-uploads/{urn}"
        if kind == "image":
            return web.json_response({"value": {"image": urn, "uploadUrl": f"{address}/0"}})
        parts = [
            {"uploadUrl": f"{address}/{first}", "firstByte": first, "lastByte": min(first + _PART, size) - 1}
            for first in range(0, size, _PART)
        ]
        return web.json_response({"value": {"video": urn, "uploadToken": "", "uploadInstructions": parts}})

    @route("PUT", "/dms-uploads/{urn}/{first}", "prepare")
    async def receive(self, request: web.Request) -> web.Response:
        media, first = self.media.get(request.match_info["urn"]), int(request.match_info["first"])
        data = await request.read()
        if not media:
            return web.Response(status=404)
        if media.type == "video/mp4":
            if "Authorization" in request.headers or len(data) != min(_PART, media.size - first):
                return web.Response(status=400)
            media.parts[first] = f"{crc32(data):x}-{first}"
            return web.Response(headers={"ETag": media.parts[first]})
        self._caller(request)
        kinds = {b"\xff\xd8\xff": "image/jpeg", b"\x89PN": "image/png", b"GIF": "image/gif"}
        if data[:3] not in kinds:
            return web.Response(status=415)
        media.type, media.size, media.polls_left = kinds[data[:3]], len(data), self.processing_polls
        return web.Response(status=201)

    @route("GET", "/rest/{kind:images|videos}/{urn}", "prepare")
    async def status(self, request: web.Request) -> web.Response:
        self._caller(request, *(["w_organization_social"] if request.match_info["kind"] == "images" else []))
        media = self.media[request.match_info["urn"]]
        if media.polls_left is None:
            return web.json_response({"status": "WAITING_UPLOAD"})
        if media.polls_left:
            media.polls_left -= 1
            return web.json_response({"status": "PROCESSING"})
        if self.corrupt_video:
            return web.json_response({"status": "PROCESSING_FAILED", "processingFailureReason": "Corrupted"})
        return web.json_response({"status": "AVAILABLE"})

    def _show(self, post: Posted) -> None:
        self.posts.append(post)
        self._posted[post.id] = post

    def _post(self, request: web.Request, scope: str) -> Json:
        self._caller(request)
        if not (item := self.listed.get(request.match_info["urn"])):
            raise error(404, "NOT_FOUND", "The post was not found")
        self._acting_as(request, item["author"], scope)
        return item

    def _comment(self, request: web.Request) -> Json:
        for item in self._comments[request.match_info["urn"]]:
            if item["id"] == request.match_info["id"]:
                return item
        raise error(404, "NOT_FOUND", "The comment was not found")

    def _own_comment(self, request: web.Request) -> Json:
        self._commenting_as(request, actor := request.query.get("actor", ""))
        if (item := self._comment(request))["actor"] != actor:
            raise error(403, "ACCESS_DENIED", "Not enough permissions to change this comment")
        return item

    def _commenting_as(self, request: web.Request, actor: str) -> None:
        self._acting_as(request, actor, "w_{}_social" + ("_feed" if request.path.startswith("/rest") else ""))

    def _finalize(self, request: web.Request, asked: Json) -> web.Response:
        media = self.media[asked["video"]]
        self._acting_as(request, media.owner)
        tags = [media.parts.get(first) for first in range(0, media.size, _PART)]
        if asked["uploadedPartIds"] != tags or media.polls_left is not None:
            raise error(400, "INVALID_VALUE_FOR_FIELD", "uploadedPartIds do not match an open upload")
        media.polls_left = self.processing_polls
        return web.Response()

    def _files(self, author: str, content: Json) -> list[Json]:
        shown = [content["media"]] if "media" in content else content.get("multiImage", {}).get("images", [])
        card = content.get("article", {})
        if "multiImage" in content and not 2 <= len(shown) <= 20:
            raise error(400, "INVALID_VALUE_FOR_FIELD", "multiImage takes 2 to 20 images")
        if card and not (card.get("source") and card.get("title")):
            raise error(400, "MISSING_FIELD", "An article needs its source and title")
        files = []
        for item in [{"id": card["thumbnail"]}] if "thumbnail" in card else shown:
            media = self.media.get(item["id"])
            if not media or media.owner != author or media.polls_left != 0:
                raise error(400, "INVALID_URN_ID", f"{item['id']} is not available")
            files.append(
                {"type": media.type, "size": media.size, "alt": item.get("altText", item.get("title", ""))}
            )
        return files

    def _caller(self, request: web.Request, *scopes: str) -> Access:
        access = self.presented(request)
        if not access:
            raise error(401, "INVALID_ACCESS_TOKEN", "Invalid access token")
        if not self.bearer(request):
            raise error(401, "REVOKED_ACCESS_TOKEN", "The token used in the request has been revoked")
        if self.clock.now() >= access.ends:
            raise error(401, "EXPIRED_ACCESS_TOKEN", "The token used in the request has expired")
        if request.path.startswith("/rest/"):
            version = request.headers.get("Linkedin-Version")
            if not version or request.headers.get("X-Restli-Protocol-Version") != "2.0.0":
                raise error(400, "VERSION_MISSING", "A version must be present")
            if version not in self.versions:
                raise error(426, "NONEXISTENT_VERSION", f"Requested version {version}01 is not active")
        self._used[today := (access.account, self.clock.now() // DAY)] += 1
        if self.daily_quota is not None and self._used[today] > self.daily_quota:
            words = "Resource level throttle MEMBER DAY limit for calls to this resource is reached."
            raise error(429, "TOO_MANY_REQUESTS", words)
        if not access.scopes.issuperset(scopes):
            raise error(403, "ACCESS_DENIED", "Not enough permissions to access this resource")
        return access

    def _acting_as(self, request: web.Request, author: str, scope: str = "w_{}_social") -> None:
        kind = "organization" if author.startswith("urn:li:organization:") else "member"
        name = self._caller(request, scope.format(kind)).account
        if author != self._people[name] and self._roles[name].get(author) not in _POSTING_ROLES:
            raise error(403, "ACCESS_DENIED", "Not enough permissions to act as this author")

    def _page(self, request: web.Request, items: list[Json]) -> web.Response:
        start, count = int(request.query.get("start", 0)), int(request.query.get("count", 10))
        if count > 100:
            raise error(400, "INVALID_VALUE_FOR_FIELD", "count is at most 100")
        following = str(request.rel_url.update_query(start=start + count))
        links = [{"rel": "next", "href": following}] if start + count < len(items) else []
        paging = {"start": start, "count": count, "links": links}
        return web.json_response({"elements": items[start : start + count], "paging": paging})

    def _person(self, name: str) -> None:
        self._names[self._people.setdefault(name, f"urn:li:person:m{self.next_id()}")] = name

    def _channel(self, pair: Json, options: Json) -> Json:
        credentials = self.credentials(pair)
        return {"platform": "linkedin", "url": self.url, "credentials": credentials, "options": options}


NETWORK = LinkedIn
