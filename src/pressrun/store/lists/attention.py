"""What needs a person, in several workspaces at once.

Each answer is in the order of its index, by workspace first: sorting by time would read every match.
"""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from sqlalchemy import Connection, Select, Table, bindparam, func, select, text

from pressrun.core.errors import Code
from pressrun.core.machines import State, Status
from pressrun.core.time import Instant
from pressrun.store.automation.feeds import CHORE as FEED_CHORE
from pressrun.store.bulk import among
from pressrun.store.rows import Condition
from pressrun.store.schema.chores import chores
from pressrun.store.schema.corrections import proposals
from pressrun.store.schema.publishing import AT_REST, IS_WAITING, channels, slots, targets, work
from pressrun.store.schema.sources import feeds, held_entries

COUNTED = 100  # no answer is longer
_AMENDMENTS = "correct", "withdraw"


class Found(NamedTuple):
    id: int
    workspace_id: int


class FeedProblem(NamedTuple):
    feed_id: int
    workspace_id: int
    title: str  # of the feed, or of its entry
    why: str


def _first(table: Table, *conditions: Any, then: str = "id") -> Select[int, int]:
    query = select(table.c.id, table.c.workspace_id).where(among(table.c.workspace_id), *conditions)
    return query.order_by(table.c.workspace_id, table.c[then]).limit(COUNTED)


def _slots(status: Status, *conditions: Condition) -> Select[int, int]:
    return _first(slots, slots.c.status == status, *conditions)


def _targets(state: State, *conditions: Condition) -> Select[int, int]:
    return _first(targets, targets.c.state == state, text(AT_REST), *conditions, then="post_at")


def _find(
    connection: Connection, workspace_ids: Collection[int], query: Select[int, int], **given: int
) -> list[Found]:
    return [Found(*row) for row in connection.execute(query, {"ids": workspace_ids, **given}).all()]


_IN_REVIEW = _slots("pending_review")
_CORRECTIONS = _first(proposals, proposals.c.status == "pending_review")
# 0.1.0 handed manual posts over ahead of their time, and some of those may still be stored.
_BY_HAND = _targets("manual_action_required", targets.c.post_at <= bindparam("now"))
_FAILED = _targets("failed", targets.c.error_code.is_not(None))
_COUNTS = select(
    *(
        select(func.count()).select_from(query.subquery()).scalar_subquery()
        for query in (_IN_REVIEW, _CORRECTIONS, _BY_HAND, _FAILED)
    )
)


def counts(connection: Connection, workspace_id: int, now: Instant) -> Sequence[int]:
    """Of slots in review, corrections in review, posts to make by hand and failed ones. Every page asks."""
    return connection.execute(_COUNTS, {"ids": [workspace_id], "now": now}).one()


def in_review(
    connection: Connection, workspace_ids: Collection[int], due_before: Instant | None = None
) -> list[Found]:
    overdue = [] if due_before is None else [slots.c.scheduled_at < due_before]
    return _find(connection, workspace_ids, _IN_REVIEW.where(*overdue))


def corrections_in_review(connection: Connection, workspace_ids: Collection[int]) -> list[Found]:
    return _find(connection, workspace_ids, _CORRECTIONS)


def corrections_sent_back(
    connection: Connection, workspace_ids: Collection[int], authors: Collection[str]
) -> list[Found]:
    rejected = proposals.c.status == "rejected", proposals.c.created_by.in_(authors)
    return _find(connection, workspace_ids, _first(proposals, *rejected, proposals.c.slot_id.is_not(None)))


def sent_back(
    connection: Connection, workspace_ids: Collection[int], authors: Collection[str]
) -> list[Found]:
    rejected = ~slots.c.deleted, slots.c.note.is_not(None), slots.c.submitted_by.in_(authors)
    return _find(connection, workspace_ids, _slots("draft", *rejected))


def blocked(connection: Connection, workspace_ids: Collection[int]) -> list[Found]:
    """Failed slots with posts that wait for the article."""
    waiting = select(func.count()).where(
        targets.c.slot_id == slots.c.id, targets.c.state == "waiting_on_parent"
    )
    return _find(connection, workspace_ids, _slots("failed", waiting.scalar_subquery() > 0))


def to_post_by_hand(connection: Connection, workspace_ids: Collection[int], now: Instant) -> list[Found]:
    return _find(connection, workspace_ids, _BY_HAND, now=now)


def failed(connection: Connection, workspace_ids: Collection[int], codes: Collection[Code]) -> list[Found]:
    return _find(connection, workspace_ids, _FAILED.where(targets.c.error_code.in_(sorted(codes))))


def to_amend_by_hand(connection: Connection, workspace_ids: Collection[int]) -> list[Found]:
    """Posts that a person has to correct or remove: no worker will, or their channel is cut off."""
    waiting = select(func.count()).where(
        work.c.target_id == targets.c.id, work.c.kind.in_(_AMENDMENTS), IS_WAITING
    )
    flagged = select(channels.c.flagged).where(channels.c.id == targets.c.channel_id).scalar_subquery()
    by_hand = (waiting.scalar_subquery() == 0) | flagged.is_not(None)
    return _find(connection, workspace_ids, _first(targets, targets.c.amendment.is_not(None), by_hand))


def flagged_channels(connection: Connection, workspace_ids: Collection[int]) -> list[Found]:
    return _find(
        connection, workspace_ids, _first(channels, channels.c.flagged.is_not(None), ~channels.c.removed)
    )


def paused_channels(connection: Connection, workspace_ids: Collection[int]) -> list[Found]:
    return _find(connection, workspace_ids, _first(channels, channels.c.paused, ~channels.c.removed))


def failing_feeds(connection: Connection, workspace_ids: Collection[int], failures: int) -> list[FeedProblem]:
    query = select(feeds.c.id, feeds.c.workspace_id, feeds.c.title, feeds.c.error)
    query = query.join_from(feeds, chores, (chores.c.kind == FEED_CHORE) & (chores.c.subject == feeds.c.id))
    query = query.where(among(feeds.c.workspace_id, workspace_ids), chores.c.failures >= failures)
    return [FeedProblem(*row) for row in connection.execute(query.limit(COUNTED)).all()]


def held_feed_entries(connection: Connection, workspace_ids: Collection[int]) -> list[FeedProblem]:
    entry = held_entries.c
    query = select(entry.feed_id, entry.workspace_id, entry.title, entry.why).order_by(
        entry.workspace_id, entry.id
    )
    query = query.where(among(entry.workspace_id, workspace_ids))
    return [FeedProblem(*row) for row in connection.execute(query.limit(COUNTED)).all()]
