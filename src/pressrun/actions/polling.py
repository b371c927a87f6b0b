"""Looking at a feed, and sharing what is new in it."""

from __future__ import annotations

import asyncio
import hashlib
import logging
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from sqlalchemy import Connection, Row, select, update

from pressrun.actions.caller import Caller
from pressrun.actions.composer import Composer
from pressrun.actions.rehearsal import Rehearsal
from pressrun.actions.sharing import History, Origin, slot_for
from pressrun.app import App
from pressrun.core.errors import BadInput, Unavailable
from pressrun.core.jsontypes import Json
from pressrun.core.time import DAY, HOUR, MINUTE, Instant
from pressrun.platforms.reply import Reply
from pressrun.sources import feeds as reading
from pressrun.sources import pages
from pressrun.sources.feeds import Age, Entry
from pressrun.store import bulk
from pressrun.store.change import Change
from pressrun.store.records import Channel
from pressrun.store.schema.sources import feeds, seen_entries

if TYPE_CHECKING:
    from pressrun.platforms.http import Http

log = logging.getLogger(__name__)

INTERVAL = 5 * MINUTE
FAILURES_BEFORE_NOTICE = 3
ACCEPT = {"Accept": "application/atom+xml, application/rss+xml, application/xml;q=0.9, */*;q=0.8"}

_AT_ONCE = 10
_CONDITIONS = {"ETag": "If-None-Match", "Last-Modified": "If-Modified-Since"}


@dataclass
class Outcome:
    slot_ids: list[int] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    waiting: int = 0  # entries left for a later poll


async def watch(app: App, http: Http) -> None:
    """The chore: poll every feed whose turn has come."""

    async def lane(feed: Row[Any] | None) -> None:
        while feed := feed or await asyncio.to_thread(_take_turn, app):
            try:
                await poll(app, http, feed)
            except BadInput as problem:
                log.warning("Feed %s: %s", feed.id, problem.message)
            feed = None

    if first := await asyncio.to_thread(_take_turn, app):
        lanes = [lane(first), *(lane(None) for _ in range(_AT_ONCE - 1))]
        for result in await asyncio.gather(*lanes, return_exceptions=True):
            if isinstance(result, BaseException):
                raise result


def _take_turn(app: App) -> Row[Any] | None:
    """Moving a feed's next poll on keeps other workers off it, and needs no undoing after a crash."""
    while True:
        now = app.clock.now()
        due = feeds.c.next_poll_at <= now
        with app.database.read() as connection:
            feed = connection.execute(
                select(feeds).where(due).order_by(feeds.c.next_poll_at).limit(1)
            ).first()
        if feed is None:
            return None
        with app.database.write() as connection:
            turn = update(feeds).where(feeds.c.id == feed.id, due).values(next_poll_at=now + INTERVAL)
            if connection.execute(turn).rowcount:
                return feed


async def poll(app: App, http: Http, feed: Row[Any]) -> Outcome:
    """A failure is recorded on the feed, and then raised."""
    reply = None
    try:
        headers = ACCEPT | feed.validators.get("headers", {})
        trusted = await asyncio.to_thread(app.trusted_origins, feed.workspace_id)
        reply = await pages.fetch(http, app.vault.unseal(feed.url), trusted, headers)
        return await asyncio.to_thread(_take_in, app, feed, reply)
    except Unavailable:
        raise
    except Exception as error:
        if not isinstance(error, BadInput):
            log.exception("Feed %s could not be read", feed.id)
        problem = (
            error if isinstance(error, BadInput) else BadInput("It could not be read; the log says why.")
        )
        await asyncio.to_thread(_failed, app, feed, problem.message, reply.retry_at() if reply else None)
        raise problem from None


def validators_of(reply: Reply) -> Json:
    """What tells next time that nothing has changed. The digest is for sites that ignore the headers."""
    given = {ask: reply.headers.get(name, "") for name, ask in _CONDITIONS.items()}
    # A date counts whole seconds, so it would hide an entry published in the second of this reply.
    # So would WordPress's ETag, which is a digest of that date.
    if given["If-Modified-Since"] == reply.headers.get("Date"):
        given = {}
    headers = {
        ask: value for ask, value in given.items() if value and value.isascii() and value.isprintable()
    }
    return {"headers": headers, "digest": hashlib.sha256(reply.body).hexdigest()}


def remember(connection: Connection, feed: Row[Any], marks: dict[int, list[int] | None]) -> None:
    rows = [(feed.workspace_id, feed.id, mark, channels) for mark, channels in marks.items()]
    bulk.insert(connection, seen_entries, ("workspace_id", "feed_id", "mark", "channels"), rows)


def marks_of(entries: Iterable[Entry]) -> set[int]:
    return {mark for entry in entries for mark in (*entry.marks, entry.title_mark)}


def _current(change: Change, feed: Row[Any]) -> Row[Any] | None:
    """It may have been edited or removed while its site answered."""
    return change.connection.execute(select(feeds).where(feeds.c.id == feed.id)).first()


def _failed(app: App, polled: Row[Any], why: str, retry_at: Instant | None) -> None:
    with app.change("feed", polled.workspace_id) as change:
        if feed := _current(change, polled):
            failures, now = feed.failures + 1, change.now
            after = max(now + min(INTERVAL * failures, HOUR), min(retry_at or 0, now + DAY))
            values = {"failures": failures, "error": why, "polled_at": now, "next_poll_at": after}
            change.connection.execute(update(feeds).where(feeds.c.id == feed.id).values(values))
            if failures == FAILURES_BEFORE_NOTICE:
                message = f"The feed “{feed.title}” keeps failing. {why} Pressrun goes on trying."
                change.journal.notify(feed.workspace_id, "source", message)


def _take_in(app: App, polled: Row[Any], reply: Reply) -> Outcome:
    values: Json = {"failures": 0, "error": None}
    entries: list[Entry] = []
    if not (reply.status == 304 and polled.validators.get("headers")):
        pages.expect_ok(reply)
        values["validators"] = validators_of(reply)
        if values["validators"]["digest"] != polled.validators.get("digest"):
            read = reading.read(reply)
            entries, values["title"] = read.entries, read.title
    marks, outcome = marks_of(entries), Outcome()
    # The feed acts for the admin who added it, whoever asks for this poll.
    caller = Caller(app, f"feed {polled.id}", polled.workspace_id, "editor")
    with caller.change() as change:
        if (feed := _current(change, polled)) is None:
            return outcome
        if entries:
            outcome = _Intake(caller, change, feed, marks).take(entries)
        if outcome.waiting:
            values["validators"] = {}
        else:
            values["restored"] = False
        if problems := outcome.problems:
            more = [f"And {len(problems) - 10:,} more."] if len(problems) > 10 else []
            message = " ".join([f"From the feed “{feed.title}”:", *problems[:10], *more])
            change.journal.notify(feed.workspace_id, "source", message)
        values |= {"polled_at": change.now, "next_poll_at": change.now + INTERVAL}
        change.connection.execute(update(feeds).where(feeds.c.id == feed.id).values(values))
    return outcome


class _Intake:
    """One poll's decisions. They are made under the workspace's lock, so two polls never both share."""

    def __init__(self, caller: Caller, change: Change, feed: Row[Any], marks: set[int]) -> None:
        self._caller, self._change, self._feed = caller, change, feed
        self._history = History(change, feed.workspace_id)
        self._composer = Composer(caller, change)
        self._outcome = Outcome()
        self._seen: set[int] = set()
        self._shared: dict[int, set[int]] = {}  # by mark: the channels that any feed has shared it on
        query = select(seen_entries).where(
            seen_entries.c.workspace_id == feed.workspace_id, bulk.among(seen_entries.c.mark, marks)
        )
        for row in change.connection.execute(query).all():
            if row.feed_id == feed.id:
                self._seen.add(row.mark)
            if row.channels:
                self._shared.setdefault(row.mark, set()).update(row.channels)

    def take(self, entries: list[Entry]) -> Outcome:
        decided: dict[int, list[int] | None] = {}
        waiting = set()
        for entry, age in reading.unseen(entries, self._seen, self._feed.archive_until, self._change.now):
            if age is Age.ARCHIVE or entry.marks & decided.keys():
                continue
            if (channel_ids := self._decide(entry, age)) is None:
                waiting.add(entry)
            else:
                decided |= dict.fromkeys(entry.marks, channel_ids or None)
        settled = marks_of(entry for entry in entries if entry not in waiting) - self._seen
        remember(self._change.connection, self._feed, {mark: decided.get(mark) for mark in settled})
        self._outcome.waiting = len(waiting)
        return self._outcome

    def _decide(self, entry: Entry, age: Age) -> list[int] | None:
        """The ids of the channels that it is shared on now, or None if it has to wait."""
        if not entry.url:
            return self._tell(entry, "was not shared: it has no link.")
        earlier = self._history.targets_at([entry.url] if entry.own_address else [])
        if any(target.parent for target in earlier):
            return []
        if (origin := self._history.origin(entry.url, entry.title, entry.date)) is not Origin.ELSEWHERE:
            return [] if origin is Origin.OURS else None
        channels = [c for c in self._change.load(Channel, self._feed.channels).values() if not c.removed]
        if not channels:
            return self._tell(entry, "was not shared: the feed's channels have been removed.")
        taken = {target.channel_id for target in earlier}
        taken = taken.union(*(self._shared.get(mark, ()) for mark in entry.marks))
        if not (channels := [channel for channel in channels if channel.id not in taken]):
            return []
        if age is Age.LIKELY_ARCHIVE:
            return self._tell(
                entry, f"looks like archive and was not shared. If it is new, share {entry.url}"
            )
        if self._feed.restored:
            return self._share(entry, channels, hold="may have been shared before the backup was restored")
        return self._share(entry, channels, hold="is dated over a week ago" if age is Age.STALE else "")

    def _share(self, entry: Entry, channels: list[Channel], *, hold: str) -> list[int]:
        """`hold` is a reason for review."""
        try:
            article, rehearsal = entry.article(), Rehearsal(self._caller, self._change)
            refused = rehearsal.problems(rehearsal.create(slot_for(article, channels)))
        except BadInput as problem:
            return self._tell(entry, f"was not shared: {problem.message}")
        for name, why in refused.items():
            self._tell(entry, f"was not shared on {name}: {why}")
        if channels := [channel for channel in channels if channel.name not in refused]:
            body = slot_for(article, channels, review=bool(hold))
            self._composer.expect([body])
            self._outcome.slot_ids.append(self._composer.create(body, review=self._feed.review).id)
            if hold:
                self._tell(entry, f"{hold}, so it waits for review.")
        return [channel.id for channel in channels]

    def _tell(self, entry: Entry, what: str) -> list[int]:
        self._outcome.problems.append(f"“{pages.tidy(entry.title or entry.url or entry.guid, 80)}” {what}")
        return []
