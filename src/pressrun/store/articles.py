"""A workspace's articles, one for each address, and the slots that publish or share them."""

from collections.abc import Collection, Iterable, Mapping

from sqlalchemy import ColumnElement, Connection, exists, select, text

from pressrun.core.machines import ENDED
from pressrun.core.templates import address_key
from pressrun.core.time import Instant
from pressrun.store import bulk, unsummed
from pressrun.store.change import Change
from pressrun.store.records import Article, Slot
from pressrun.store.schema.publishing import (
    AT_REST,
    OF_TARGET,
    articles,
    channels,
    live_posts,
    slots,
    targets,
    work,
)


def attach(change: Change, slot: Slot) -> None:
    """Point the slot at the article that has its `url`, which is added if it is new."""
    if slot.url:
        change.deferred(_Attaching).slots.append(slot)
    elif slot.article_id:
        _set_article(change, slot, None)


def _set_article(change: Change, slot: Slot, article_id: int | None) -> None:
    change.edit(slot, article_id=article_id)
    unsummed.mark(change, change.family(slot.id))


class _Attaching:
    """Finds the articles of all of a change's slots with one query."""

    def __init__(self, change: Change) -> None:
        self.slots: list[Slot] = []
        self._change = change

    def run(self) -> None:
        change = self._change
        keys = {slot: (slot.workspace_id, address_key(slot.url)) for slot in self.slots if slot.url}
        stored = select(articles.c.id).where(
            articles.c.workspace_id.in_({workspace_id for workspace_id, _ in keys.values()}),
            articles.c.address.in_({address for _, address in keys.values()}),
        )
        change.load(Article, change.connection.scalars(stored))
        # The change may also know articles that it has added and not yet written.
        known = {(each.workspace_id, each.address): each for each in change.known(Article).values()}
        missing = set(keys.values()) - known.keys()
        ids = iter(bulk.reserve_ids(change.connection, articles, len(missing)) if missing else ())
        for slot, key in keys.items():
            url, title = slot.url or "", (slot.article_content or {}).get("title", "")
            if key not in known:
                known[key] = Article(next(ids), *key, url, title, slot.created_by, change.now)
                change.add(known[key])
            article = known[key]
            if slot.article_id != article.id:
                _set_article(change, slot, article.id)
                if slot.live_at:
                    # Its blog has just published it, so what the address answered before is outdated.
                    blog_id = change.family(slot.id)[0].channel_id
                    change.edit(article, url=url, title=title, blog_id=blog_id, published_at=slot.live_at)
                    change.edit(article, link="usable", seen_live=False, checked_at=None, withdrawn=False)


def by_address(connection: Connection, workspace_id: int) -> dict[str, int]:
    """The ids of all of the workspace's articles."""
    query = select(articles.c.address, articles.c.id).filter_by(workspace_id=workspace_id)
    return dict(connection.execute(query).all())


def at_or_new(
    change: Change, workspace_id: int, urls: Mapping[str, str], created_by: str
) -> tuple[dict[str, Article], int]:
    """The articles with these urls, both by `address_key`, and how many of them had to be added."""
    ids = [id for address, id in by_address(change.connection, workspace_id).items() if address in urls]
    found = {article.address: article for article in change.load(Article, ids).values()}
    missing = [address for address in urls if address not in found]
    new_ids = bulk.reserve_ids(change.connection, articles, len(missing)) if missing else ()
    for id, address in zip(new_ids, missing, strict=True):
        found[address] = Article(id, workspace_id, address, urls[address], "", created_by, change.now)
        change.add(found[address])
    return found, len(missing)


def awaited_key(workspace_id: int, url: str) -> str:
    """The `blog_slug` of the slot that waits for a site to serve this address."""
    return f"w{workspace_id}/{address_key(url)}"


def id_at(connection: Connection, workspace_id: int, url: str) -> int | None:
    query = select(articles.c.id).filter_by(workspace_id=workspace_id, address=address_key(url))
    return connection.scalars(query).first()


def slot_ids_at(connection: Connection, workspace_id: int, urls: Iterable[str]) -> list[int]:
    """The slots that publish, share or wait for the article at one of these addresses."""
    urls = list(urls)
    waiting = select(slots.c.id).where(
        slots.c.blog_slug.in_([awaited_key(workspace_id, url) for url in urls])
    )
    query = (
        select(slots.c.id)
        .join_from(articles, slots, slots.c.article_id == articles.c.id)
        .where(articles.c.workspace_id == workspace_id, articles.c.address.in_([*map(address_key, urls)]))
    )
    return list(connection.scalars(query.union(waiting)))


def has_unsent_post(slots_column: str, value: ColumnElement[int]) -> ColumnElement[bool]:
    """For another query: whether a slot with this `id` or `article_id` has a post that may yet go out."""
    sharing, posts = slots.alias(), targets.alias()
    is_unsent = posts.c.slot_id == sharing.c.id, posts.c.state.not_in(sorted(ENDED))
    return exists().where(sharing.c[slots_column] == value, *is_unsent)


def published_on(connection: Connection, blog_id: int, ids: Collection[str] | None = None) -> dict[str, int]:
    """The slots whose articles are live on the blog, by their ids there.

    Those with one of these ids, or else those that a post has yet to link to.
    """
    is_awaited = has_unsent_post("article_id", slots.c.article_id)
    query = (
        select(live_posts.c.network_id, slots.c.id)
        .select_from(slots.join(targets).join(live_posts))
        .where(targets.c.channel_id == blog_id, targets.c.state == "published")
        .where(is_awaited if ids is None else live_posts.c.network_id.in_(ids))
    )
    return dict(connection.execute(query).all())


def last_published(connection: Connection, blog_id: int, now: Instant) -> int | None:
    """The slot of the article that went live on the blog last."""
    query = select(targets.c.slot_id).where(
        targets.c.channel_id == blog_id, targets.c.post_at <= now, targets.c.state == "published"
    )
    return connection.execute(query.order_by(targets.c.post_at.desc()).limit(1)).scalar()


def channels_due(connection: Connection, article_id: int, now: Instant) -> dict[int, Instant]:
    """The channels on which a post about the article is due, and since when."""
    query = (
        select(work.c.channel_id, work.c.due_at)
        .select_from(slots.join(targets).join(work, OF_TARGET))
        .where(slots.c.article_id == article_id, targets.c.state == "scheduled", work.c.due_at <= now)
    )
    return dict(connection.execute(query).all())


def parents_on_blogs(connection: Connection, workspace_id: int, since: Instant) -> list[int]:
    """The targets that have reached a blog without a known result, and those published there `since`."""
    parents = select(targets.c.id).where(targets.c.workspace_id == workspace_id, targets.c.parent)
    progress = select(work.c.progress).where(OF_TARGET).scalar_subquery()
    reached = targets.c.out | (progress.is_not(None) & (targets.c.state != "cancelled"))
    lately = targets.c.post_at > since, targets.c.state.in_(["publishing", "published"])
    queries = parents.where(text(AT_REST), reached), parents.where(*lately)
    return [id for query in queries for id in connection.scalars(query)]


def parents_published_as(
    connection: Connection, workspace_id: int, platforms: Iterable[str], network_id: str
) -> list[int]:
    """The targets whose post has this id, on any of the workspace's blogs of these kinds."""
    blogs = (
        select(channels.c.id).filter_by(workspace_id=workspace_id).where(channels.c.platform.in_(platforms))
    )
    query = (
        select(targets.c.id)
        .join_from(targets, live_posts)
        .where(targets.c.channel_id.in_(blogs), live_posts.c.network_id == network_id)
    )
    return list(connection.scalars(query))
