"""One claimed target's way to its network: the steps of the pipeline that wait on the outside world."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from time import monotonic
from typing import TypeVar

from sqlalchemy import select

from pressrun.app import App
from pressrun.core.errors import Code, Unavailable
from pressrun.core.time import HOUR, SECOND
from pressrun.engine import posts, tokens
from pressrun.engine.claims import Claim, needs_link_check
from pressrun.engine.outcomes import SEND_WITHIN, Absent, Checkpoint, ClaimLost, Outcome
from pressrun.engine.redact import redact, redact_reply
from pressrun.platforms.http import Http
from pressrun.platforms.post import Post
from pressrun.platforms.verdicts import (
    CannotTell,
    Duplicate,
    Published,
    Reconnect,
    Rejected,
    Retry,
    Setback,
    Unknown,
    Wait,
)
from pressrun.store.bulk import among
from pressrun.store.schema.publishing import channels, targets

log = logging.getLogger(__name__)
_T = TypeVar("_T")

MOST_STEPS = 2000  # of preparation; a video's chunks are the longest honest run


class Attempt:
    def __init__(
        self, app: App, http: Http, claim: Claim, save: Callable[[Checkpoint], Awaitable[None]]
    ) -> None:
        """`save` returns once a checkpoint is durable, or raises ClaimLost or Wait."""
        self._app = app
        self._claim = claim
        self._save = save
        self._connection = tokens.connection_to(claim.channel, claim.credentials, http)
        self._secrets = [claim.credentials]
        self._step = "guards"
        self._refreshed = False
        self._called = False  # a publishing call may have left
        self._sealed = claim.taken if claim.post else None

    async def run(self) -> Outcome | None:
        """None if the claim was lost before anything was sent."""
        verdict: Published | Setback
        try:
            verdict = await (self._publish(self._claim.post) if self._claim.post else self._all_steps())
        except Setback as setback:
            verdict = setback
        except ClaimLost:
            return None
        except Unavailable as error:
            verdict = Wait(error.message, until=self._app.clock.now() + 2 * SECOND)
        except Exception as error:
            log.exception("Target %s raised in the step %s", self._claim.target.id, self._step)
            verdict = Unknown(f"Pressrun met an error of its own ({type(error).__name__})")
        finally:
            self._connection.before_write = None  # a cycle would leave every attempt to the collector
        message = verdict.message if isinstance(verdict, Setback) else verdict.warning or ""
        message, response = (
            message and redact(message, *self._secrets),
            redact_reply(verdict.reply, *self._secrets),
        )
        return Outcome(self._claim, self._step, verdict, message, response)

    async def _all_steps(self) -> Published:
        claim = self._claim
        if tokens.is_expiring(claim.channel, claim.credentials, self._app.clock.now()):
            await self._refresh_ahead()
        if claim.target.doubt and (found := await self._look_first()):
            return found
        if needs_link_check(claim, self._app.clock.now()):
            await self._check_link()
        self._step = "media"
        post = await posts.whole(self._app, self._connection.http, claim.slot, claim.target, claim.channel)
        await self._prepare(post)
        return await self._publish(post)

    # Token.

    async def _refresh_ahead(self) -> None:
        try:
            await self._refresh()
        except Setback:
            if (tokens.expiry(self._claim.credentials) or 0) <= self._app.clock.now():
                raise

    async def _refresh(self) -> None:
        claim, self._step, self._refreshed = self._claim, "token", True
        claim.channel = await tokens.refresh(self._app, self._connection.http, claim.channel)
        claim.credentials = tokens.credentials_of(self._app, claim.channel)
        self._secrets.append(claim.credentials)
        self._connection = tokens.connection_to(claim.channel, claim.credentials, self._connection.http)

    async def _call(self, step: str, call: Callable[..., Awaitable[_T]], post: Post) -> _T:
        """One of the adapter's steps, repeated after one refresh if the token is refused."""
        while True:
            self._step = step
            self._connection.before_write = self._seal if step == "publish" else None
            try:
                return await call(self._connection, post)
            except Reconnect:
                if self._refreshed or not self._claim.channel.adapter.can_refresh(self._claim.credentials):
                    raise
                await self._refresh()

    # Look-up.

    async def _look_first(self) -> Published | None:
        """The post, if it is out. Returns None only where it may be sent again."""
        claim, target = self._claim, self._claim.target
        doubt, began = target.doubt or {}, self._app.clock.now()
        post = posts.bare(claim.slot, target, claim.channel)
        try:
            candidates = await self._call("look_up", claim.channel.adapter.look_up, post)
            if candidates and doubt.get("restored") and not (post.text or post.progress):
                raise CannotTell("It has no words by which to tell it from the account's other posts")
        except (CannotTell, Rejected) as setback:
            # The person's answer stands until the next call leaves, through any wait or retry.
            answered = isinstance(setback, CannotTell) and doubt.get("answered")
            if target.state == "verifying" or not (answered or doubt.get("waived")):
                raise
            if not doubt.get("waived"):
                return None
            note, stale = "A person said to send it again", True
        else:
            owned = await asyncio.to_thread(self._owned, post) if candidates else set()
            if found := next((candidate for candidate in candidates if candidate.id not in owned), None):
                return found
            settled = began >= doubt["settles_at"]
            if target.state == "verifying" or not settled:
                raise Absent(settled)
            note, stale = "Not on the network, so it is sent again", doubt.get("edited", False)
        cleared = {"sent": doubt["sent"], "settles_at": 0, "answered": doubt.get("waived", False)}
        progress = None if stale else target.progress
        await self._save(
            Checkpoint(claim, {"doubt": cleared, "progress": progress, "out": bool(target.parts)}, note)
        )
        target.progress = progress
        return None

    def _owned(self, post: Post) -> set[str]:
        """The account's recent posts that belong to a target, on any of its channels."""
        channel = self._claim.channel
        with self._app.database.read() as connection:
            alike = select(channels.c.id, channels.c.account).where(channels.c.origin == channel.origin)
            ids = [
                id
                for id, account in connection.execute(alike)
                if account.get("id") == channel.account.get("id")
            ]
            recent = select(targets.c.parts).where(
                among(targets.c.channel_id, ids),
                targets.c.post_at > post.first_attempt_at - HOUR,
                targets.c.out,
            )
            owned = {part["id"] for parts in connection.scalars(recent) for part in parts or ()}
        return owned | {part.id for part in post.earlier}

    # The link, the preparation and the call.

    async def _check_link(self) -> None:
        self._step = "guards"
        url, timeout = self._claim.slot.url or "", min(self._connection.timeout, 10 * SECOND)
        try:
            reply = await self._connection.http.fetch(
                url,
                timeout=timeout,
                trusted=await asyncio.to_thread(self._app.trusted_origins, self._claim.slot.workspace_id),
            )
        except Setback:
            return
        if reply.status in (404, 410):
            raise Rejected(Code.ARTICLE_GONE, f"The article at {url} answers {reply.status}")

    async def _prepare(self, post: Post) -> None:
        adapter = self._claim.channel.adapter
        for _ in range(MOST_STEPS):
            if adapter.ready(post):
                return
            post.progress = (await self._call("prepare", adapter.prepare, post)).state
            await self._save(Checkpoint(self._claim, {"progress": post.progress, "waits": 0, "crashes": 0}))
        raise Retry("Preparing the post did not come to an end", start_over=True)

    async def _publish(self, post: Post) -> Published:
        try:
            return await self._call("publish", self._claim.channel.adapter.publish, post)
        except Duplicate as refusal:
            if not post.sent:  # no earlier call of this target can have made the other post
                raise
            if refusal.twin is None:
                message = f"An earlier attempt may have gone out after all. {refusal.message}"
                raise Rejected(Code.PUBLISH_INTERRUPTED, message, refusal.reply) from None
            if refusal.twin.id in await asyncio.to_thread(self._owned, post):
                raise
            return refusal.twin
        except Setback as setback:
            status = setback.reply.status if setback.reply else 0
            if status < 500 or self._step != "publish" or not self._called:
                raise
            # Whatever a server's error says, a gateway can send it after the post was stored.
            unknown = Unknown(setback.message, setback.reply)
            unknown.until = setback.until if isinstance(setback, Wait) else None
            raise unknown from None

    async def _seal(self) -> None:
        """Just before the call: the sentinel must be durable, and so recent that the claim holds."""
        while self._sealed is None or monotonic() - self._sealed > SEND_WITHIN / SECOND:
            asked = monotonic()
            await self._save(Checkpoint(self._claim, {}, seal=True))
            self._sealed = asked
        self._called = True
