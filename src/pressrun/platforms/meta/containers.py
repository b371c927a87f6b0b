"""Instagram's and Threads' way to publish: build a container, wait for it, publish it.

The container's id is stored first, so it serves as the idempotency key that these APIs lack.
"""

from abc import abstractmethod

from pressrun.core.errors import Code
from pressrun.core.jsontypes import Json
from pressrun.core.time import DAY, HOUR, SECOND, to_iso
from pressrun.net.reply import Reply
from pressrun.net.verdicts import (
    CannotTell,
    Progress,
    Published,
    Reconnect,
    Rejected,
    Retry,
    Setback,
    Unknown,
    Wait,
)
from pressrun.platforms.connection import Connection
from pressrun.platforms.listing import Listing
from pressrun.platforms.meta.errors import NOT_READY, error_of
from pressrun.platforms.meta.graph import VISIBLE_WITHIN, Graph, by_account, expect, node, poll
from pressrun.platforms.post import Attachment, Post

LIFETIME = DAY


def token_of(reply: Reply) -> Json:
    token = str(expect(reply, "access_token"))
    seconds = int(reply.json().get("expires_in") or 60 * DAY // SECOND)
    return {"access_token": token, "expires_at": to_iso(reply.at + seconds * SECOND)}


class Containers(Graph):
    refresh_idle = True
    refresh_ahead = 30 * DAY  # half a token's life, so that weeks of downtime do not end it

    grant_prefix: str
    edge: str  # makes containers and lists posts; with "_publish" it publishes
    image_type: str
    video_type: str
    status_field: str
    reason_field: str

    @abstractmethod
    def worth_rebuilding(self, reason: str) -> bool:
        """Whether a container that failed for this reason might succeed if made again."""

    @abstractmethod
    async def listed(self, connection: Connection, post: Post) -> Listing:
        """The account's recent posts."""

    def option_fields(self, post: Post) -> dict[str, str]:
        """What the post's options add to its container."""
        return {}

    def path(self, connection: Connection, edge: str) -> str:
        return node(connection.account["id"], edge)

    def can_refresh(self, credentials: Json) -> bool:
        return bool(credentials.get("access_token"))

    def with_expiry(self, connection: Connection, credentials: Json) -> Json:
        """A pasted token of unknown age is refreshed as soon as Meta allows it: once it is a day old."""
        assumed = to_iso(connection.now() + self.refresh_ahead + DAY + HOUR)
        return {**credentials, "expires_at": credentials.get("expires_at") or assumed}

    async def refresh(self, connection: Connection) -> Json:
        params = {"grant_type": f"{self.grant_prefix}_refresh_token", "access_token": self.token(connection)}
        try:
            return token_of(await connection.call("GET", "/refresh_access_token", params=params))
        except Rejected as refusal:
            raise Reconnect(refusal.message, refusal.reply) from None

    def ready(self, post: Post) -> bool:
        return "finished_at" in post.progress

    async def prepare(self, connection: Connection, post: Post) -> Progress:
        state = post.progress
        if "container" in state:
            await self._require_finished(connection, state["container"], state)
            return Progress({**state, "finished_at": connection.now()})

        children = state.get("children", [])
        if len(post.media) < 2:
            form = self._item(post.media[0]) if post.media else {"media_type": "TEXT"}
        elif len(children) < len(post.media):
            item = {**self._item(post.media[len(children)]), "is_carousel_item": "true"}
            child = await self._create(connection, item)
            return Progress({"children": [*children, child], "made_at": connection.now()})
        else:
            for child in children:
                await self._require_finished(connection, child, state)
            form = {"media_type": "CAROUSEL", "children": ",".join(children)}
        form |= {self.text_field: post.text, "reply_to_id": post.earlier[-1].id if post.earlier else ""}
        form |= self.option_fields(post)
        return Progress({"container": await self._create(connection, form), "made_at": connection.now()})

    def _item(self, media: Attachment) -> dict[str, str]:
        if media.is_video:
            alt = media.alt if self.video_type != "REELS" else ""  # a reel takes none
            return {"media_type": self.video_type, "video_url": media.url, "alt_text": alt}
        return {"media_type": self.image_type, "image_url": media.url, "alt_text": media.alt}

    async def _create(self, connection: Connection, form: dict[str, str]) -> str:
        return str(expect(await self.send(connection, self.path(connection, self.edge), form), "id"))

    async def _status(self, connection: Connection, container: str) -> tuple[str | None, Reply]:
        """None if Meta denies knowing the container, as it has done for valid ones."""
        reply = await self.get(connection, node(container), fields=f"{self.status_field},{self.reason_field}")
        if error_of(reply).get("code") in (24, 100):
            return None, reply
        return str(expect(reply, self.status_field)), reply

    async def _require_finished(self, connection: Connection, container: str, state: Json) -> None:
        status, reply = await self._status(connection, container)
        if status in ("FINISHED", "PUBLISHED"):
            return
        if status == "IN_PROGRESS" or (status is None and reply.at < state["made_at"] + VISIBLE_WITHIN):
            raise poll(f"{self.label} is still processing the post", reply, state["made_at"])
        reason = str(reply.json().get(self.reason_field) or status or "it is gone")
        message = f"{self.label} could not process the post: {reason}"
        if status == "ERROR" and not self.worth_rebuilding(reason):
            raise Rejected(Code.CONTENT_REJECTED, message, reply)
        raise Retry(message, reply, start_over=True)

    async def publish(self, connection: Connection, post: Post) -> Published:
        form = {"creation_id": post.progress["container"]}
        reply = await self.send(connection, self.path(connection, f"{self.edge}_publish"), form)
        try:
            media = str(expect(reply, "id", publishing=True))
        except (Retry, Rejected, Wait) as refusal:
            raise await self.refused(connection, post, refusal, reply) from None
        return Published(
            media, await self.field(connection, media, "permalink"), reply, by_account(connection)
        )

    async def refused(self, connection: Connection, post: Post, refusal: Setback, reply: Reply) -> Setback:
        """Meta has published what it said it refused, so the container has the last word."""
        try:
            status, _ = await self._status(connection, post.progress["container"])
        except Setback:
            return Unknown(refusal.message, reply)
        if status == "PUBLISHED":
            return Unknown(refusal.message, reply)
        if status == "EXPIRED":
            return Retry(refusal.message, reply, start_over=True)
        if error_of(reply).get("error_subcode") in NOT_READY:
            finished_at = post.progress["finished_at"]
            if status != "ERROR" and reply.at < finished_at + VISIBLE_WITHIN:
                return poll(refusal.message, reply, finished_at)
            return Retry(refusal.message, reply, start_over=True)
        return Unknown(refusal.message, reply) if status in (None, "IN_PROGRESS") else refusal

    async def find(self, connection: Connection, post: Post) -> Listing:
        if not (container := post.progress.get("container")):
            return await self.listed(connection, post)
        status, reply = await self._status(connection, container)
        listing = await self.listed(connection, post)
        if status in ("PUBLISHED", "FINISHED", "ERROR", "EXPIRED"):
            listing.published = status == "PUBLISHED"
        if status == "PUBLISHED" and reply.at >= post.first_attempt_at + VISIBLE_WITHIN:
            message = f"{self.label} says that it is published, but does not list it"
            listing.otherwise = CannotTell(message, reply)
        elif status in ("PUBLISHED", "IN_PROGRESS"):
            message = f"{self.label} has the post, but it has not been found among the account's posts yet"
            listing.otherwise = poll(message, reply, post.first_attempt_at)
        elif status is None and reply.at < post.progress["made_at"] + LIFETIME:
            listing.otherwise = Retry(f"{self.label} would not say what became of the post", reply)
        return listing
