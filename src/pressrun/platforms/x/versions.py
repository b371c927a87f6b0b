"""Reading and editing a live post. Each edit makes a new version, with an id of its own."""

import re

from pressrun.core.jsontypes import Json
from pressrun.net.reply import Reply
from pressrun.net.verdicts import Gone, OtherAccount, Published, Rejected
from pressrun.platforms.connection import Connection
from pressrun.platforms.live import Correction, Live, Shown
from pressrun.platforms.x import api, options, timeline

_AUTHOR = re.compile(r"https?://[^/]+/(?!i/)([^/]+)/")


async def latest(connection: Connection, live: Live) -> tuple[Json, Reply] | None:
    """The post's newest version, or None if it is gone."""
    id = live.id
    while True:
        reply = await timeline.read(connection, "/2/tweets", {"ids": id})
        if not (found := reply.json().get("data")):
            _require_deleted(connection, live, reply)
            return None
        with reply.reading():
            tweet = found[0]
            if int(newest := timeline.history(tweet)[-1]) <= int(id):
                return tweet, reply
            id = newest


def _require_deleted(connection: Connection, live: Live, reply: Reply) -> None:
    """A 200 lists under `errors` both a deleted post and one that this account may not see."""
    with reply.reading():
        kind = reply.json()["errors"][0]["type"].rpartition("/")[2]
    if kind not in ("resource-not-found", "not-authorized-for-resource"):
        raise api.setback(reply)
    # An account can be renamed, so another name in the address only keeps "not found" from being believed.
    author = _AUTHOR.match(live.url or "")
    if kind != "resource-not-found" or (
        author and author[1].lower() != connection.account["username"].lower()
    ):
        raise OtherAccount(reply)


async def read(connection: Connection, live: Live) -> Shown | None:
    if not (found := await latest(connection, live)):
        return None
    tweet, reply = found
    with reply.reading():
        current = timeline.described(connection, tweet, reply)
        return Shown(current.post, timeline.words(tweet), current.says)


async def edit(connection: Connection, correction: Correction) -> Published:
    live, text = correction.live, correction.post.text
    if not (found := await latest(connection, live)):
        raise Gone
    tweet, reply = found
    with reply.reading():
        current = timeline.described(connection, tweet, reply)
    if current.post.id != live.id:
        if current.says(text):
            return current.post  # an earlier try did this, and its reply was lost
        correction.refuse_edited(Shown(current.post, timeline.words(tweet), current.says))
    # X takes an edit only of the newest version, so one that arrives late cannot be applied twice.
    body: Json = {"text": text, "edit_options": {"previous_post_id": current.post.id}}
    body |= options.fields(correction.post.options)
    if current.has_media:
        body["media"] = {"media_ids": timeline.media_ids(tweet)}
    if current.parent:
        body["reply"] = {"in_reply_to_tweet_id": current.parent}
    try:
        reply = await api.call(connection, "POST", "/2/tweets", json=body)
    except Rejected:
        shown = await read(connection, live)
        if shown and shown.post.id != current.post.id and shown.says(text):
            return shown.post  # an earlier try arrived just before this one
        raise
    id = api.created(reply)["id"]
    return Published(id, api.permalink(connection, id), reply)
