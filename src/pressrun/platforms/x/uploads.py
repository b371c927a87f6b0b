"""Media for X, one call at a time.

Progress holds the finished ids in `media`, the one under way in `upload`, and in `expires` the
moment at which X forgets the first of them.
"""

from contextlib import suppress

from pressrun.core.errors import Code
from pressrun.core.jsontypes import Json
from pressrun.core.time import MINUTE, SECOND
from pressrun.net.forms import Form, Upload
from pressrun.net.reply import Reply
from pressrun.net.verdicts import Rejected, Wait
from pressrun.platforms.connection import Connection
from pressrun.platforms.options import SENSITIVE
from pressrun.platforms.post import Attachment, Post
from pressrun.platforms.x import api

CHUNK = 4 * 1024 * 1024
_PATH = "/2/media/upload"


def expired(connection: Connection, post: Post) -> bool:
    return "expires" in post.progress and connection.now() >= post.progress["expires"]


async def advance(connection: Connection, post: Post) -> Json:
    if expired(connection, post):
        return {}
    done = post.uploaded
    file = post.media[len(done)]
    metadata: Json = {"alt_text": {"text": file.alt}} if file.alt else {}
    if SENSITIVE.of(post.options):
        metadata["sensitive_media_warning"] = {"other": True}
    if upload := post.progress.get("upload"):
        upload = await _continue(connection, file, upload, metadata)
    else:
        upload = await _begin(connection, file)
    state = {"media": done, "expires": post.progress.get("expires", upload["expires"])}
    if upload["processed"] and (upload.get("described") or not metadata):
        return {**state, "media": [*done, upload["id"]]}
    return {**state, "upload": upload}


async def _begin(connection: Connection, file: Attachment) -> Json:
    if file.is_video:
        body = {"media_type": file.type, "total_bytes": file.size, "media_category": "tweet_video"}
        reply = await api.call(connection, "POST", f"{_PATH}/initialize", json=body)
    else:
        form: Form = {"media": file, "media_category": "tweet_image"}
        reply = await api.call(connection, "POST", _PATH, multipart=form, upload=file.size)
    data = api.created(reply)
    expires = reply.at + data.get("expires_after_secs", 86_400) * SECOND - MINUTE
    return {"id": data["id"], "expires": expires, "chunks": 0, "processed": not file.is_video}


async def _continue(connection: Connection, file: Attachment, upload: Json, metadata: Json) -> Json:
    id, index = upload["id"], upload["chunks"]
    if upload["processed"]:
        body = {"id": id, "metadata": metadata}
        api.created(await api.call(connection, "POST", "/2/media/metadata", json=body))
        return {**upload, "described": True}
    if index * CHUNK < file.size:
        chunk = await file.read(index * CHUNK, CHUNK)
        form: Form = {"media": Upload(chunk), "segment_index": str(index)}
        await api.call(connection, "POST", f"{_PATH}/{id}/append", multipart=form, upload=len(chunk))
        return {**upload, "chunks": index + 1}
    if not upload.get("finalized"):
        reply = await _finalize(connection, id)
        return {**upload, "finalized": True, "processed": _processed(reply)}
    reply = await _status(connection, id)
    if not _processed(reply):
        seconds = api.created(reply)["processing_info"].get("check_after_secs") or 5
        raise Wait("X is still processing the video.", reply, until=reply.at + seconds * SECOND)
    return {**upload, "processed": True}


async def _finalize(connection: Connection, id: str) -> Reply:
    try:
        return await api.call(connection, "POST", f"{_PATH}/{id}/finalize")
    except Rejected:
        # An earlier call whose reply was lost may have done it already.
        with suppress(Rejected):
            reply = await _status(connection, id)
            if "processing_info" in api.created(reply):
                return reply
        raise


async def _status(connection: Connection, id: str) -> Reply:
    return await api.call(connection, "GET", _PATH, params={"command": "STATUS", "media_id": id})


def _processed(reply: Reply) -> bool:
    info = api.created(reply).get("processing_info") or {"state": "succeeded"}
    if info.get("state") == "failed":
        words = info.get("error", {}).get("message", "it gave no reason")
        raise Rejected(Code.CONTENT_REJECTED, f"X could not process the video: {words}", reply)
    return bool(info.get("state") == "succeeded")
