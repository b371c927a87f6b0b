"""What a model is writing, the versions that its rewrites have replaced, and the articles it may link to."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import ClassVar

from sqlalchemy import Connection, Table, select

from pressrun.core.jsontypes import Json
from pressrun.core.time import Instant
from pressrun.store import rows
from pressrun.store.automation.topics import StoredTopic
from pressrun.store.bulk import among
from pressrun.store.records import Slot
from pressrun.store.schema.autopilot import draft_versions, draftings, topics
from pressrun.store.schema.publishing import articles

CHORE = "drafting"  # its subject is the drafting


@dataclass(frozen=True)
class Drafting:
    """It is under way while its topic names it. One that failed stays, for the steps that it finished."""

    table: ClassVar[Table] = draftings
    id: int
    workspace_id: int
    topic_id: int
    kind: str
    created_by: str
    may_review: bool  # whether that person or key may
    request: Json  # what the kind needs to know, such as the note for a rewrite
    basis: str  # a digest of all that the steps were written from
    steps: Json  # the result of each finished step, by its name
    step: str | None  # in words, the one that was begun last
    total: int | None  # how many steps there are


@dataclass(frozen=True)
class Version:
    """A draft as it was before it was replaced."""

    table: ClassVar[Table] = draft_versions
    id: int
    workspace_id: int
    slot_id: int
    replaced_by: str
    replaced_at: Instant
    note: str | None  # for the rewrite; None if an earlier version took its place
    content: Json  # "article" has its fields, and "posts" each channel's text by the channel's id


def of_topic(connection: Connection, topic_id: int) -> Drafting | None:
    return rows.first(connection, Drafting, draftings.c.topic_id == topic_id)


def topic_of(connection: Connection, slot: Slot) -> StoredTopic | None:
    """The one that the slot was drafted from."""
    return topics_of(connection, slot.workspace_id, [slot.id]).get(slot.id)


def topics_of(
    connection: Connection, workspace_id: int, slot_ids: Collection[int]
) -> dict[int | None, StoredTopic]:
    """By slot."""
    drafted = topics.c.workspace_id == workspace_id, topics.c.state == "drafted"
    found = rows.every(connection, StoredTopic, *drafted, among(topics.c.slot_id, slot_ids))
    return {topic.slot_id: topic for topic in found}


def versions(connection: Connection, slot_id: int) -> list[Version]:
    """Oldest first."""
    return rows.every(connection, Version, draft_versions.c.slot_id == slot_id)


def live_articles(connection: Connection, workspace_id: int) -> Iterator[tuple[str, str, int | None]]:
    """The address, title and blog of each that is not known to be gone."""
    query = select(articles.c.url, articles.c.title, articles.c.blog_id).filter_by(
        workspace_id=workspace_id, link="usable", withdrawn=False
    )
    yield from connection.execute(query.execution_options(yield_per=2000))
