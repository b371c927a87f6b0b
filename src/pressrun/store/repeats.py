"""What is known of the articles that a channel could repeat, and of the repeats that it has made."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import ClassVar, NamedTuple

from sqlalchemy import Connection, Table, case, delete, func, select, text, update

from pressrun import platforms
from pressrun.core.machines import UNSTARTED, State
from pressrun.core.repeats import Repeat
from pressrun.core.time import Instant
from pressrun.store import rows
from pressrun.store.bulk import among
from pressrun.store.records import Article, Channel
from pressrun.store.schema.chores import chores
from pressrun.store.schema.publishing import AT_REST, articles, channels, slots, targets
from pressrun.store.schema.repeats import repeats

CHORE = "repeats"  # of one channel

# It has taken a place on its channel, or is expected to.
_HAS_PLACE = targets.c.out | targets.c.state.not_in(["cancelled", "failed"])


@dataclass(frozen=True)
class Made:
    """A repeat that was made. It outlives its slot, so that one that a person deleted is not made again."""

    table: ClassVar[Table] = repeats

    channel_id: int
    article_id: int
    kind: Repeat
    at: Instant  # the time for which it was made
    target_id: int | None  # None if the channel would have refused it


class Post(NamedTuple):
    id: int
    at: Instant | None
    state: State
    repeat: Repeat | None


@dataclass
class Candidate:
    """An article, as one channel sees it."""

    article: Article
    slot_id: int | None = None  # the latest that published or shared it anywhere, apart from repeats
    shared_at: Instant | None = None  # when such a post last went out
    expires_at: Instant | None = None  # that slot's
    withdrawn: bool = False  # all of that slot's posts are, or one on the channel is, or is about to be
    posts: list[Post] = field(default_factory=list)  # on the channel


def candidates(
    connection: Connection, workspace_id: int, channel_id: int | None, ids: Collection[int] | None
) -> dict[int, Candidate]:
    """The articles with these ids, or all of the workspace's. With no channel, they have no `posts`."""
    chosen = articles.c.workspace_id == workspace_id if ids is None else among(articles.c.id, ids)
    found = {article.id: Candidate(article) for article in rows.every(connection, Article, chosen)}
    joined = articles.join(slots).join(targets)
    is_withdrawn = (targets.c.state == "withdrawn") | targets.c.id.in_(
        _being_withdrawn(connection, workspace_id)
    )
    all_withdrawn = func.min(case((is_withdrawn, 1), else_=0))
    shares = (
        select(articles.c.id, slots.c.id, all_withdrawn, slots.c.expires_at, func.max(targets.c.post_at))
        .select_from(joined.join(channels, targets.c.channel_id == channels.c.id))
        .where(chosen, targets.c.repeat.is_(None), targets.c.state.in_(["published", "withdrawn"]))
        .where(channels.c.platform.not_in(_chats(connection, workspace_id)) | (channels.c.id == channel_id))
        .group_by(articles.c.id, slots.c.id)
        .order_by(slots.c.id)
    )
    for id, slot_id, withdrawn, expires_at, at in connection.execute(shares).all():
        if each := found.get(id):
            each.slot_id, each.expires_at, each.withdrawn = slot_id, expires_at, bool(withdrawn)
            each.shared_at = max(at or 0, each.shared_at or 0)
    posts = (
        select(
            articles.c.id, is_withdrawn, targets.c.id, targets.c.post_at, targets.c.state, targets.c.repeat
        )
        .select_from(joined)
        .where(chosen, targets.c.channel_id == channel_id, _HAS_PLACE)
    )
    for id, withdrawn, *post in connection.execute(posts).all():
        if each := found.get(id):
            each.posts.append(Post(*post))
            each.withdrawn |= bool(withdrawn)
    return found


def _chats(connection: Connection, workspace_id: int) -> list[str]:
    """The workspace's platforms that are chats. A link that was shared in one is repeated only there."""
    used = select(channels.c.platform).where(channels.c.workspace_id == workspace_id).distinct()
    return [name for name in connection.scalars(used) if platforms.get(name).is_chat]


def _being_withdrawn(connection: Connection, workspace_id: int) -> list[int]:
    query = select(targets.c.id, targets.c.amendment).filter_by(workspace_id=workspace_id)
    amended = connection.execute(query.where(text("amendment IS NOT NULL"))).all()
    return [id for id, amendment in amended if amendment["kind"] == "withdraw"]


def kept_out(connection: Connection, workspace_id: int) -> list[Article]:
    """The articles that a person has kept out of repeats, or given a last day."""
    is_barred = articles.c.excluded | articles.c.repeat_until.is_not(None)
    return rows.every(connection, Article, articles.c.workspace_id == workspace_id, is_barred)


def repeating(connection: Connection, workspace_id: int) -> list[Channel]:
    """The workspace's channels that have repeats turned on, or had until lately."""
    ids = select(chores.c.subject).filter_by(kind=CHORE, workspace_id=workspace_id)
    return rows.every(connection, Channel, channels.c.id.in_(ids), ~channels.c.removed)


def posts_since(connection: Connection, channel_id: int, since: Instant) -> list[Post]:
    query = select(targets.c.id, targets.c.post_at, targets.c.state, targets.c.repeat)
    query = query.where(targets.c.channel_id == channel_id, targets.c.post_at > since, _HAS_PLACE)
    return [Post(*row) for row in connection.execute(query).all()]


def shared_since(connection: Connection, channel_id: int, since: Instant) -> set[int]:
    """The articles that the channel has published a post of, other than a repeat."""
    query = (
        select(slots.c.article_id)
        .join_from(targets, slots)
        .where(targets.c.channel_id == channel_id, targets.c.post_at > since, targets.c.repeat.is_(None))
        .where(targets.c.state == "published", slots.c.article_id.is_not(None))
    )
    return set(connection.scalars(query))


def waiting(connection: Connection, workspace_id: int, **columns: int) -> list[int]:
    """The targets of the repeats that have not begun, by their `channel_id` or `article_id`."""
    query = (
        select(targets.c.id)
        .join_from(targets, slots)
        .where(targets.c.workspace_id == workspace_id, text(AT_REST), targets.c.state.in_(UNSTARTED))
        .where(targets.c.repeat.is_not(None))
    )
    return list(connection.scalars(query.where(*(_OWNERS[name] == id for name, id in columns.items()))))


_OWNERS = {"channel_id": targets.c.channel_id, "article_id": slots.c.article_id}


def made_on(connection: Connection, channel_id: int) -> defaultdict[int, list[Made]]:
    """By article."""
    found = defaultdict(list)
    for made in rows.every(connection, Made, repeats.c.channel_id == channel_id):
        found[made.article_id].append(made)
    return found


def forget(connection: Connection, channel_id: int, target_id: int) -> None:
    connection.execute(delete(repeats).filter_by(channel_id=channel_id, target_id=target_id))


def forget_before(connection: Connection, channel_id: int, before: Instant) -> None:
    connection.execute(delete(repeats).where(repeats.c.channel_id == channel_id, repeats.c.at < before))


def plan_soon(connection: Connection, workspace_id: int, now: Instant) -> None:
    """For each of the workspace's channels that has repeats."""
    theirs = update(chores).filter_by(kind=CHORE, workspace_id=workspace_id)
    connection.execute(theirs.values(due_at=now, run=None))
