"""Forgetting old rows. Each function does one small batch, and says whether more is left."""

from collections.abc import Callable

from sqlalchemy import Connection, Table, delete, select, tuple_, update

from pressrun import platforms
from pressrun.core.time import DAY, Instant, to_datetime
from pressrun.store import unsummed
from pressrun.store.automation import alerts
from pressrun.store.database import Database
from pressrun.store.rows import Condition, upsert
from pressrun.store.schema.alerts import deliveries
from pressrun.store.schema.clients import client_links
from pressrun.store.schema.counts import counts
from pressrun.store.schema.publishing import activity, channels, idempotency_keys, instance, notices, targets
from pressrun.store.schema.results import search_figures
from pressrun.store.vault import Vault

BATCH = 500
_SEARCH_FIGURES_LAST = 500 * DAY  # a little longer than Search Console's own 16 months
_EVENTS_LAST = 7 * DAY  # at least, however short the retention is
_BOOKMARK = "replies_pruned_to"


def forget_replies(database: Database, vault: Vault, before: Instant, now: Instant) -> bool:
    """Walks the log by id from a bookmark, since an index on its time would cost every post a write."""
    with database.read() as connection:
        bookmark = connection.scalar(select(instance.c.value).where(instance.c.name == _BOOKMARK))
        first = last = vault.unseal(bookmark) if bookmark else 0
        following = select(activity.c.id, activity.c.at).where(activity.c.id > first).order_by(activity.c.id)
        rows = connection.execute(following.limit(BATCH)).all()
    for id, at in rows:
        if before <= at < now + DAY:  # a row from a clock that was far ahead must not stop this
            break
        last = id
    if last == first:
        return False
    with database.write() as connection:
        passed = activity.c.id.between(first + 1, last), activity.c.response.is_not(None)
        connection.execute(update(activity).where(*passed).values(response=None))
        upsert(connection, instance, name=_BOOKMARK, value=vault.seal(last))
    return True


def delete_old_rows(database: Database, before: Instant, now: Instant) -> bool:
    """Idempotency keys, expired client links, and the notices and deliveries that have no alert left to send.

    A lifecycle event that has still not arrived is given up.
    """
    is_over = deliveries.c.failures.is_(None) | (deliveries.c.joined_at < now - _EVENTS_LAST)
    return (
        _delete(database, idempotency_keys, idempotency_keys.c.at < before)
        or _delete(database, client_links, client_links.c.expires_at < before)
        or _delete(database, notices, notices.c.at < before, notices.c.alerted)
        or _delete(database, deliveries, deliveries.c.joined_at < before, ~alerts.WAITING, is_over)
    )


def forget_counts(database: Database, now: Instant) -> bool:
    """Those that a network's terms let us keep for only so long."""
    with database.read() as connection:
        in_use = connection.scalars(select(channels.c.platform).distinct()).all()
    for name in in_use:
        if (reader := platforms.get(name).counts) and reader.kept_for:
            before = now - reader.kept_for
            old = select(targets.c.id).where(
                targets.c.channel_id.in_(select(channels.c.id).where(channels.c.platform == name)),
                targets.c.post_at < before,
            )
            expired = counts.c.target_id.in_(old), counts.c.read_at < before
            if _delete(database, counts, *expired, also=unsummed.mark_stored):
                return True
    return False


def forget_search_figures(database: Database, now: Instant) -> bool:
    oldest = to_datetime(now - _SEARCH_FIGURES_LAST).date()
    return _delete(database, search_figures, search_figures.c.last_day < str(oldest))


def _delete(
    database: Database,
    table: Table,
    *old: Condition,
    also: Callable[[Connection, list[int]], None] | None = None,
) -> bool:
    """`also` is given the rows' ids, in the transaction that deletes them."""
    with database.read() as connection:
        found = connection.execute(select(*table.primary_key).where(*old).limit(BATCH)).all()
    if found:
        with database.write() as connection:
            connection.execute(delete(table).where(tuple_(*table.primary_key).in_(found), *old))
            if also:
                also(connection, [key for key, *_ in found])
    return len(found) == BATCH
