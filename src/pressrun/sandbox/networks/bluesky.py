"""A Bluesky PDS, with the hosted video service at the same address."""

import hashlib
import secrets
from base64 import b32encode, urlsafe_b64encode
from collections import Counter
from dataclasses import dataclass
from itertools import islice

import orjson
import regex
from aiohttp import web

from pressrun.core.jsontypes import Json
from pressrun.core.time import DAY, HOUR, SECOND, Clock, Duration, Instant, from_iso
from pressrun.sandbox.network import Network, Posted, Refusal, route, token_in

POSTS = "app.bsky.feed.post"
GATES = "app.bsky.feed.threadgate"
UPLOAD = "com.atproto.repo.uploadBlob"
LANGUAGE = regex.compile(r"[a-z]{2,3}(-[A-Za-z0-9]{2,8})*")
TID = regex.compile(r"[2-7a-j][2-7a-z]{12}")


@dataclass
class Token:
    did: str
    scope: str
    expires: Instant


def refusal(status: int, error: str, message: str) -> Refusal:
    return Refusal(status, {"error": error, "message": message})


def require(condition: object, message: str) -> None:
    if not condition:
        raise refusal(400, "InvalidRequest", f"Invalid {POSTS} record: {message}")


def cid(digest: bytes) -> str:
    return "bafkrei" + b32encode(digest).decode().lower().rstrip("=")


def as_read(record: Json) -> str:
    """The text with each link's label replaced by where it leads."""
    written: bytes = record["text"].encode()
    end = len(written)
    for facet in sorted(record.get("facets", []), key=lambda facet: -facet["index"]["byteStart"]):
        start, stop = facet["index"]["byteStart"], facet["index"]["byteEnd"]
        require(0 <= start < stop <= end, "facets overlap or pass the end of the text")
        end, feature = start, facet["features"][0]
        if feature["$type"] == "app.bsky.richtext.facet#link":
            written = written[:start] + feature["uri"].encode() + written[stop:]
    return written.decode()


class Bluesky(Network):
    def __init__(self, clock: Clock) -> None:
        super().__init__(clock)
        self.logins: Counter[str] = Counter()  # by account
        self.handles: dict[str, str] = {}  # handle -> DID
        self.taken_down: set[str] = set()  # accounts
        self.unconfirmed: set[str] = set()  # accounts whose email is not confirmed
        self.blobs: dict[tuple[str, str], Json] = {}  # by DID and CID
        self.gates: dict[str, Json] = {}  # by the post's URI
        self.video_polls = 2  # a video is ready at this poll
        self.video_failures: list[str] = []  # the `failureCode` of each of the next jobs
        self.pds = ""  # where DID documents say the accounts are, if not here
        self._names: dict[str, str] = {}  # DID -> account
        self._handle_of: dict[str, str] = {}
        self._sessions: dict[str, Token] = {}
        self._records: dict[str, Json] = {}  # by URI
        self._posted: dict[str, Posted] = {}  # by URI
        self._jobs: dict[str, Json] = {}

    def account(self, name: str) -> Json:
        did = "did:plc:" + cid(hashlib.sha256(name.encode()).digest())[7:31]
        if did not in self._names:
            self._names[did] = name
            self.rename(did, regex.sub(r"[^a-z0-9]", "-", name.lower()) + ".bsky.example")
        credentials = {"handle": self._handle_of[did], "app_password": self.issue(name)}
        return {"platform": "bluesky", "url": self.url, "credentials": credentials}

    def rename(self, did: str, handle: str) -> None:
        self.handles.pop(self._handle_of.get(did, ""), None)
        self.handles[handle], self._handle_of[did] = did, handle

    def throttled(self, until: Instant) -> web.Response:
        headers = {
            "RateLimit-Limit": "5000",
            "RateLimit-Remaining": "0",
            "RateLimit-Reset": str(-(-until // SECOND)),
            "RateLimit-Policy": "5000;w=3600",
        }
        return refusal(429, "RateLimitExceeded", "Rate Limit Exceeded").response(headers)

    def broken(self) -> web.Response:
        return refusal(500, "InternalServerError", "Internal Server Error").response()

    @route("POST", "/xrpc/com.atproto.server.createSession", "auth")
    async def log_in(self, request: web.Request) -> web.Response:
        form = await request.json()
        did = self.handles.get(form["identifier"].lower(), form["identifier"])
        name = self._names.get(did)
        if name is None or self.tokens.get(form["password"]) != name:
            raise refusal(401, "AuthenticationRequired", "Invalid identifier or password")
        self._check_standing(did)
        self.logins[name] += 1
        return self._session(did)

    @route("POST", "/xrpc/com.atproto.server.refreshSession", "refresh")
    async def renew(self, request: web.Request) -> web.Response:
        token = self._token(request, "com.atproto.refresh")
        token.expires = min(token.expires, self.clock.now() + 2 * HOUR)
        return self._session(token.did)

    @route("GET", "/xrpc/com.atproto.identity.resolveHandle", "prepare")
    async def resolve(self, request: web.Request) -> web.Response:
        if request.query["handle"] not in self.handles:
            raise refusal(400, "InvalidRequest", "Unable to resolve handle")
        return web.json_response({"did": self.handles[request.query["handle"]]})

    @route("POST", f"/xrpc/{UPLOAD}", "prepare")
    async def upload(self, request: web.Request) -> web.Response:
        did = self._token(request).did
        blob = await self._blob(request, 50_000_000)
        self.blobs[did, blob["ref"]["$link"]] = blob
        return web.json_response({"blob": blob})

    @route("GET", "/xrpc/com.atproto.server.getServiceAuth", "prepare")
    async def service_token(self, request: web.Request) -> web.Response:
        did, asked = self._token(request).did, request.query
        lifetime = int(asked["exp"]) * SECOND - self.clock.now()
        if not 0 < lifetime <= HOUR:
            raise refusal(400, "BadExpiration", "The expiry must be within the next hour")
        return web.json_response({"token": self._sign(did, f"{asked['aud']} {asked['lxm']}", lifetime)})

    @route("POST", "/xrpc/app.bsky.video.uploadVideo", "prepare")
    async def upload_video(self, request: web.Request) -> web.Response:
        host = (self.pds or self.url).split("/")[2].partition(":")[0]
        did = self._token(request, f"did:web:{host} {UPLOAD}").did
        if request.query.get("did") != did or not request.query.get("name"):
            raise refusal(400, "InvalidRequest", "did and name are required")
        blob = await self._blob(request, 300_000_000)
        if self._names[did] in self.unconfirmed:
            raise refusal(401, "unconfirmed_email", "Confirm your email address to upload videos")
        job = f"{did}-{blob['ref']['$link']}"
        if job in self._jobs and not self._jobs[job]["failure"]:
            return web.json_response(self._job(job) | {"error": "already_exists"}, status=409)
        failure = self.video_failures.pop(0) if self.video_failures else ""
        self._jobs[job] = {"did": did, "blob": blob, "polls_left": self.video_polls, "failure": failure}
        return web.json_response(self._job(job))

    @route("GET", "/xrpc/app.bsky.video.getJobStatus", "prepare")
    async def job_status(self, request: web.Request) -> web.Response:
        job = request.query["jobId"]
        if job not in self._jobs:
            raise refusal(404, "NotFound", "Job not found")
        self._jobs[job]["polls_left"] -= 1
        return web.json_response({"jobStatus": self._job(job)})

    @route("POST", "/xrpc/com.atproto.repo.putRecord", "publish")
    async def put(self, request: web.Request) -> web.Response:
        return web.json_response(self._put(*await self._writing(request)))

    @route("POST", "/xrpc/com.atproto.repo.applyWrites", "publish")
    async def put_with_gate(self, request: web.Request) -> web.Response:
        did, form = await self._writing(request)
        post, gate = form["writes"]
        uri = f"at://{did}/{POSTS}/{post['rkey']}"
        is_its_gate = (gate["collection"], gate["rkey"], gate["value"]["post"]) == (GATES, post["rkey"], uri)
        require(is_its_gate, "a gate has the key and the URI of its post")
        if uri in self._records or uri in self.gates:
            return self.broken()
        written = self._put(did, post | {"record": post["value"]})
        self.gates[uri] = gate["value"]
        commit = written.pop("commit")
        results = [written, written | {"uri": uri.replace(POSTS, GATES)}]
        return web.json_response({"commit": commit, "results": results})

    def _put(self, did: str, form: Json) -> Json:
        require(form["collection"] == POSTS and TID.fullmatch(form["rkey"]), "the record key is not a TID")
        record, uri = form["record"], f"at://{did}/{POSTS}/{form['rkey']}"
        self._check(record)
        text, media = as_read(record), self._media(did, record.get("embed"))
        digest = hashlib.sha256(orjson.dumps(record, option=orjson.OPT_SORT_KEYS)).digest()
        written, held = {"uri": uri, "cid": cid(digest)}, self._records.get(uri)
        if held and held["cid"] == written["cid"]:
            return written
        if "swapRecord" in form and form["swapRecord"] != (held and held["cid"]):
            raise refusal(400, "InvalidSwap", f"Record was at {held and held['cid']}")
        self._records[uri] = written | {"value": record}
        if not held:
            parent = record["reply"]["parent"]["uri"] if "reply" in record else None
            url = f"https://bsky.app/profile/{did}/post/{form['rkey']}"
            self._posted[uri] = Posted(
                self._names[did], uri, text, self.clock.now(), url, parent, media, record
            )
            self.posts.append(self._posted[uri])
        return written | {"commit": {"cid": cid(digest[::-1]), "rev": form["rkey"]}}

    @route("POST", "/xrpc/com.atproto.repo.deleteRecord", "withdraw")
    async def delete(self, request: web.Request) -> web.Response:
        did, form = await self._writing(request)
        uri = f"at://{did}/{form['collection']}/{form['rkey']}"
        if not (held := self._records.pop(uri, None)):
            return web.json_response({})
        self._posted[uri].withdrawn = True
        return web.json_response({"commit": {"cid": held["cid"], "rev": form["rkey"]}})

    @route("GET", "/xrpc/com.atproto.repo.getRecord", "look_up")
    async def get(self, request: web.Request) -> web.Response:
        asked = request.query
        did = self.handles.get(asked["repo"], asked["repo"])
        if did not in self._names:
            raise refusal(400, "InvalidRequest", f"Could not find repo: {did}")
        uri = f"at://{did}/{asked['collection']}/{asked['rkey']}"
        if uri not in self._records:
            raise refusal(400, "RecordNotFound", f"Could not locate record: {uri}")
        return web.json_response(self._records[uri])

    @route("GET", "/xrpc/com.atproto.repo.listRecords", "read")
    async def latest(self, request: web.Request) -> web.Response:
        start = f"at://{request.query['repo']}/{request.query['collection']}/"
        own = (held for uri, held in reversed(self._records.items()) if uri.startswith(start))
        return web.json_response({"records": list(islice(own, int(request.query.get("limit", 50))))})

    async def _writing(self, request: web.Request) -> tuple[str, Json]:
        did, form = self._token(request).did, orjson.loads(await request.read())
        if self.handles.get(form["repo"], form["repo"]) != did:
            raise refusal(401, "AuthenticationRequired", "Authentication Required")
        return did, form

    @route("GET", "/xrpc/app.bsky.feed.getPosts", "read")
    async def get_posts(self, request: web.Request) -> web.Response:
        self._token(request)
        if len(uris := request.query.getall("uris", [])) > 25:
            raise refusal(400, "InvalidRequest", "uris must not have more than 25 elements")
        views = [
            {"uri": post.id, "replyCount": self.replies_to(post)}
            | {f"{name}Count": post.counts[f"{name}s"] for name in ("like", "repost", "quote")}
            for uri in uris
            if (post := self._posted.get(uri)) and not post.withdrawn
        ]
        return web.json_response({"posts": views})

    def _sign(self, did: str, scope: str, lifetime: Duration) -> str:
        now = self.clock.now()
        claims = {"scope": scope, "sub": did, "iat": now // SECOND, "exp": (now + lifetime) // SECOND}
        parts = (orjson.dumps({"alg": "HS256"}), orjson.dumps(claims), secrets.token_bytes(32))
        token = ".".join(urlsafe_b64encode(part).decode().rstrip("=") for part in parts)
        self.tokens[token], self._sessions[token] = self._names[did], Token(did, scope, now + lifetime)
        return token

    def _session(self, did: str) -> web.Response:
        service = {"id": "#atproto_pds", "serviceEndpoint": self.pds or self.url}
        return web.json_response(
            {
                "accessJwt": self._sign(did, "com.atproto.appPass", 2 * HOUR),
                "refreshJwt": self._sign(did, "com.atproto.refresh", 90 * DAY),
                "did": did,
                "handle": self._handle_of[did],
                "didDoc": {"id": did, "service": [service]},
                "active": True,
            }
        )

    def _token(self, request: web.Request, scope: str = "com.atproto.appPass") -> Token:
        if "Authorization" not in request.headers:
            raise refusal(401, "AuthMissing", "Authentication Required")
        token = self._sessions.get(token_in(request))
        if not token or token.scope != scope:
            raise refusal(400, "InvalidToken", "Token could not be verified")
        if self.bearer(request) is None:
            raise refusal(400, "ExpiredToken", "Token has been revoked")
        if self.clock.now() >= token.expires:
            raise refusal(400, "ExpiredToken", "Token has expired")
        self._check_standing(token.did)
        return token

    def _check_standing(self, did: str) -> None:
        if self._names[did] in self.taken_down:
            raise refusal(401, "AccountTakedown", "Account has been taken down")

    async def _blob(self, request: web.Request, limit: int) -> Json:
        data = await request.read()
        if len(data) > limit:
            raise refusal(413, "PayloadTooLarge", "request entity too large")
        reference = {"$link": cid(hashlib.sha256(data).digest())}
        return {"$type": "blob", "ref": reference, "mimeType": request.content_type, "size": len(data)}

    def _job(self, job: str) -> Json:
        did, blob = self._jobs[job]["did"], self._jobs[job]["blob"]
        status = {"jobId": job, "did": did}
        if self._jobs[job]["polls_left"] > 0:
            return status | {"state": "JOB_STATE_ENCODING"}
        if failure := self._jobs[job]["failure"]:
            return status | {"state": "JOB_STATE_FAILED", "failureCode": failure, "error": "The job failed"}
        if not blob["size"]:
            return status | {"state": "JOB_STATE_FAILED", "error": "Video is empty"}
        self.blobs[did, blob["ref"]["$link"]] = blob
        return status | {"state": "JOB_STATE_COMPLETED", "blob": blob}

    def _check(self, record: Json) -> None:
        require(record.get("$type") == POSTS and isinstance(record.get("text"), str), "text is required")
        size, count = len(record["text"].encode()), len(regex.findall(r"\X", record["text"]))
        require(size <= 3000, f"string too big (maximum 3000, got {size})")
        require(count <= 300, f"grapheme too big (maximum 300, got {count})")
        languages = record.get("langs", [])
        require(len(languages) <= 3 and all(map(LANGUAGE.fullmatch, languages)), "up to 3 language tags")
        try:
            from_iso(record.get("createdAt", ""))
        except ValueError:
            require(False, "createdAt must be a datetime")
        for end in ("root", "parent") if "reply" in record else ():
            require({"uri", "cid"} <= set(record["reply"].get(end, ())), f"reply.{end} needs a uri and a cid")

    def _media(self, did: str, embed: Json | None) -> list[Json]:
        match embed:
            case None:
                return []
            case {
                "$type": "app.bsky.embed.external",
                "external": {"uri": str(), "title": str(), "description": str()},
            }:
                if "thumb" in embed["external"]:
                    self._stored(did, embed["external"]["thumb"], "image/", 1_000_000)
                return []
            case {"$type": "app.bsky.embed.images", "images": list(images)}:
                require(
                    len(images) <= 4 and all("alt" in image for image in images), "up to 4 images, with alt"
                )
                return [
                    self._stored(did, i["image"], "image/", 2_000_000) | {"alt": i["alt"]} for i in images
                ]
            case {"$type": "app.bsky.embed.video", "video": dict(video)}:
                return [self._stored(did, video, "video/mp4", 300_000_000) | {"alt": embed.get("alt", "")}]
        raise refusal(400, "InvalidRequest", f"Invalid {POSTS} record: the embed is malformed")

    def _stored(self, did: str, blob: Json, kind: str, limit: int) -> Json:
        require(blob["size"] <= limit, f"blob too big (maximum {limit}, got {blob['size']})")
        if not blob["mimeType"].startswith(kind):
            raise refusal(400, "InvalidMimeType", f"Wrong type of file. It is {blob['mimeType']}")
        if self.blobs.get((did, blob["ref"]["$link"])) != blob:
            raise refusal(400, "BlobNotFound", f"Could not find blob: {blob['ref']['$link']}")
        return {"type": blob["mimeType"], "size": blob["size"]}


NETWORK = Bluesky
