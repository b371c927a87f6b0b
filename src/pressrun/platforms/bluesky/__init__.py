"""Bluesky, hosted or on a person's own PDS."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from pressrun.core.errors import BadInput
from pressrun.core.jsontypes import Json
from pressrun.core.languages import parse_language
from pressrun.net.reply import Reply
from pressrun.net.verdicts import Progress, Published, Rejected, Setback, Unknown
from pressrun.platforms.base import Ability, Account, Field, ImageRules, MediaRules, Platform
from pressrun.platforms.bluesky import api, login, options, record, richtext, uploads
from pressrun.platforms.bluesky.counts import BlueskyCounts
from pressrun.platforms.connection import Connection
from pressrun.platforms.live import Live, Shown
from pressrun.platforms.options import LANGUAGE
from pressrun.platforms.post import Post
from pressrun.platforms.text import graphemes, link

# Newer servers take twice this for a post's images; every server takes this.
IMAGE = ImageRules(("image/jpeg", "image/png", "image/webp"), size=1_000_000, side=2000)
HOSTED_VIDEO_SECONDS = (0, 10 * 60)
NOTHING_WRITTEN = ("InvalidRequest", "InvalidMimeType", "BlobTooLarge", "InvalidSize")


class Bluesky(Platform):
    label = "Bluesky"
    default_url = api.HOSTED
    credentials = (
        Field("handle", "Handle", "Such as name.bsky.social", secret=False),
        Field("app_password", "App password", "Settings → Privacy and security → App passwords"),
    )
    post_options = options.DECLARED
    media = MediaRules(images=4, image=IMAGE, card=IMAGE, alt=1000, video_size=300_000_000)
    longest_text = richtext.LIMIT
    replies = "thread"
    counts = BlueskyCounts()
    # There is no correcting: a server takes a changed record, but the app goes on showing the first.
    withdraws = Ability()

    def length(self, text: str, account: Json) -> int:
        count = graphemes(text)
        return count if count <= richtext.LIMIT else graphemes(richtext.plain(richtext.lay_out(text)))

    def video_seconds(self, server: str, options: Json) -> tuple[float, float]:
        return HOSTED_VIDEO_SECONDS if server in ("", api.HOSTED) else self.media.video_seconds

    def problems(self, text: str, account: Json) -> list[str]:
        size = len(text.encode())
        if size > richtext.BYTES:
            size = len(richtext.plain(richtext.lay_out(text)).encode())
        if size > richtext.BYTES:
            return [f"The text takes {size:,} bytes, and Bluesky allows {richtext.BYTES:,}."]
        return []

    def composer_url(self, text: str, *, url: str, title: str, server: str, options: Json) -> str:
        return link("https://bsky.app/intent/compose", text=text)

    def made_by(self, live: Live, account: Json) -> bool:
        return live.id.startswith(f"at://{account['id']}/")

    def can_look_up(self, account: Json) -> bool:
        return True

    def can_refresh(self, credentials: Json) -> bool:
        return bool(credentials.get("app_password"))

    def ready(self, post: Post) -> bool:
        return not _unresolved(post) and len(post.progress.get("blobs", ())) >= len(record.files(post))

    async def connect(self, connection: Connection) -> Account:
        account = await login.connect(connection)
        if LANGUAGE.name not in connection.options:
            account.language = await _language(
                replace(connection, credentials=account.credentials or {}), account.id
            )
        return account

    async def refresh(self, connection: Connection) -> Json:
        return await login.refresh(connection)

    async def prepare(self, connection: Connection, post: Post) -> Progress:
        state = dict(post.progress)
        if handles := _unresolved(post):
            dids = {handle: await _resolve(connection, handle) for handle in sorted(handles)}
            return Progress(state | {"mentions": state.get("mentions", {}) | dids})
        blobs = state.get("blobs", [])
        file = record.files(post)[len(blobs)]
        if job := state.pop("job", None):
            blob = await uploads.finish_video(connection, job)
        elif file.is_video and api.is_hosted(connection):
            started = await uploads.start_video(connection, file)
            if not started.get("blob"):
                return Progress(state | {"job": started["jobId"]})
            blob = started["blob"]
        else:
            blob = await uploads.upload(connection, file)
        return Progress(state | {"blobs": [*blobs, blob]})

    async def publish(self, connection: Connection, post: Post) -> Published:
        reply = await _write(connection, post)
        if live := _published(reply, post):
            return live
        setback = api.setback(reply)
        name = api.error(reply)
        refused = name in NOTHING_WRITTEN or name.startswith(api.ACCOUNT_ERRORS)
        if reply.status in (400, 409) and isinstance(setback, Rejected) and not refused:
            # InvalidSwap, or another server's word for it: an earlier attempt holds the key.
            raise Unknown(setback.message, reply)
        raise setback

    async def look_up(self, connection: Connection, post: Post) -> list[Published]:
        if not (reply := await _read(connection, _place(connection, post))):
            return []
        if live := _published(reply, post):
            return [replace(live, texts=list(filter(_says(_text(reply)), post.sent)))]
        raise api.setback(reply)

    async def read_back(self, connection: Connection, live: Live) -> Shown | None:
        if not (reply := await _read(connection, _place_of(live))):
            return None
        return Shown(live.published(reply), text := _text(reply), _says(text))

    async def withdraw(self, connection: Connection, live: Live) -> Published:
        # The reply is 200 whether or not there was such a record.
        reply = await api.call(connection, "POST", "com.atproto.repo.deleteRecord", json=_place_of(live))
        if not reply.ok:
            raise api.setback(reply)
        return await self.confirm_gone(connection, live, reply)


async def _language(connection: Connection, did: str) -> str:
    """That of the account's latest post, since an account has none of its own."""
    with suppress(Setback, BadInput, LookupError, TypeError, AttributeError):
        reply = await api.read(
            connection, "com.atproto.repo.listRecords", repo=did, collection=record.COLLECTION, limit="1"
        )
        return parse_language(reply.json()["records"][0]["value"]["langs"][0])
    return ""


async def _write(connection: Connection, post: Post) -> Reply:
    """Either call writes only if the key is free."""
    place, value = _place(connection, post), record.build(post, connection.now())
    if not (gate := options.gate(post.options, "at://" + "/".join(place.values()), value["createdAt"])):
        body: Json = {**place, "record": value, "swapRecord": None}
        return await api.call(connection, "POST", "com.atproto.repo.putRecord", json=body)
    # In one commit, so that the post is never open to all, and no gate outlives an attempt that failed.
    create = {"$type": "com.atproto.repo.applyWrites#create", "rkey": place["rkey"]}
    writes = [create | {"collection": each["$type"], "value": each} for each in (value, gate)]
    body = {"repo": place["repo"], "writes": writes}
    return await api.call(connection, "POST", "com.atproto.repo.applyWrites", json=body)


async def _read(connection: Connection, place: dict[str, str]) -> Reply | None:
    """A reply that holds the record, or None if there is no such record."""
    reply = await api.read(connection, "com.atproto.repo.getRecord", **place)
    if reply.status in (400, 404) and api.error(reply) == "RecordNotFound":
        return None
    if not reply.ok:
        raise api.setback(reply)
    return reply


def _text(record: Reply) -> str:
    with record.reading():
        return str(record.json()["value"]["text"])


def _says(text: str) -> Callable[[str], bool]:
    return lambda sent: text == richtext.plain(richtext.lay_out(sent))


def _place_of(live: Live) -> dict[str, str]:
    """By the post's own URI. Asked to delete that key from its own posts, another account would succeed."""
    return dict(zip(("repo", "collection", "rkey"), live.id.removeprefix("at://").split("/"), strict=True))


def _place(connection: Connection, post: Post) -> dict[str, str]:
    return {
        "repo": connection.account["id"],
        "collection": record.COLLECTION,
        "rkey": record.record_key(post.key),
    }


def _published(reply: Reply, post: Post) -> Published | None:
    match reply.json():
        case {"uri": str(uri), "cid": str(cid)} | {"results": [{"uri": str(uri), "cid": str(cid)}, *_]} if (
            reply.ok
        ):
            url = uri.replace("at://", "https://bsky.app/profile/").replace(record.COLLECTION, "post")
            strangers = ", ".join(
                f"@{name}" for name, did in post.progress.get("mentions", {}).items() if not did
            )
            warning = f"Bluesky knows no {strangers}, so that went out as plain text." if strangers else None
            return Published(uri, url, reply, {"cid": cid}, warning)
    return None


def _unresolved(post: Post) -> set[str]:
    return richtext.handles(post.text).difference(post.progress.get("mentions", ()))


async def _resolve(connection: Connection, handle: str) -> str:
    """The handle's DID; empty if nobody has it."""
    reply = await api.read(connection, "com.atproto.identity.resolveHandle", handle=handle)
    did = str(reply.json().get("did", ""))
    if reply.status != 400 and not did:
        raise api.setback(reply)
    return did


PLATFORM = Bluesky()
