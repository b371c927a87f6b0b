"""The tables behind publishing. For those that have a record, `store.records` says what each column means."""

from collections.abc import Iterable
from typing import Any

from sqlalchemy import (
    BigInteger,
    CheckConstraint,
    Column,
    ForeignKey,
    Index,
    Integer,
    PrimaryKeyConstraint,
    Table,
    Text,
    literal_column,
    text,
)

from pressrun.core.machines import SLOT, TARGET
from pressrun.store.schema.columns import JsonText, flag, identity, metadata, reference, required, sealed


def one_of(column: str, names: Iterable[str]) -> CheckConstraint:
    return CheckConstraint(" OR ".join(f"{column} = '{name}'" for name in names), name=f"known_{column}")


def partial(name: str, *columns: str, where: str, **options: Any) -> Index:
    return Index(name, *columns, sqlite_where=text(where), postgresql_where=text(where), **options)


# SQLite uses a partial index only for a query that repeats its condition word for word.
AT_REST = "state <> 'published' AND state <> 'publishing'"
WAITS_TO_WITHDRAW = "kind = 'withdraw' AND waits_for IS NOT NULL"

workspaces = Table(
    "workspaces",
    metadata,
    identity(),
    Column("name", Text, nullable=False, unique=True),
    Column("timezone", Text),
    flag("review_required"),
    flag("paused"),
    Column("default_channels", JsonText),
    flag("metered"),
    Column("balance", BigInteger, nullable=False, default=0),
    Column("reserved", BigInteger, nullable=False, default=0),
    Column("lost_times", JsonText),
    Column("job_id", BigInteger),
    Column("job_due_at", BigInteger),
    Column("served_by", Text),
    Column("revision", BigInteger, nullable=False, default=0),
    Column("event_webhooks", JsonText),
    CheckConstraint("reserved >= 0 AND balance >= reserved", name="no_overdraft"),
    sqlite_autoincrement=True,
)

channels = Table(
    "channels",
    metadata,
    identity(),
    reference("workspace_id", "workspaces"),
    required("name"),
    required("platform"),
    required("url"),
    required("origin"),
    flag("trusted"),
    sealed("credentials", nullable=True),
    required("options", JsonText),
    required("account", JsonText),
    required("settings", JsonText),
    Column("flagged", Text),
    flag("removed"),
    required("version", Integer),
    Column("token_expires_at", BigInteger),
    flag("token_warned"),
    Column("refreshing_until", BigInteger),
    Column("held_until", BigInteger),
    flag("paused"),
    # No target of the channel needs a worker before this. It may be too early, never too late.
    Column("wake_at", BigInteger),
    Index("channels_by_name", "workspace_id", "name"),
    partial("channels_by_wake", "wake_at", where="wake_at IS NOT NULL"),
    sqlite_autoincrement=True,
)
IS_PAUSED = workspaces.c.paused | channels.c.paused

articles = Table(
    "articles",
    metadata,
    identity(),
    reference("workspace_id", "workspaces"),
    required("address"),
    required("url"),
    required("title"),
    required("created_by"),
    required("created_at", BigInteger),
    reference("blog_id", "channels", nullable=True),
    Column("published_at", BigInteger),
    required("link"),
    flag("seen_live"),
    flag("withdrawn"),
    Column("http_status", Integer),
    Column("checked_url", Text),
    Column("checked_at", BigInteger),
    Column("asked_at", BigInteger),
    Column("imported", JsonText),
    flag("excluded"),
    Column("repeat_until", BigInteger),
    Index("articles_by_address", "workspace_id", "address", unique=True),
    sqlite_autoincrement=True,
)

slots = Table(
    "slots",
    metadata,
    identity(),
    reference("workspace_id", "workspaces"),
    required("status"),
    required("version", Integer),
    required("created_by"),
    required("created_at", BigInteger),
    Column("scheduled_at", BigInteger),
    Column("expires_at", BigInteger),
    flag("review"),
    Column("approved_at", BigInteger),
    flag("deleted"),
    Column("submitted_by", Text),
    Column("reminded_for", BigInteger),
    Column("note", Text),
    Column("source", Text),
    Column("blog_slug", Text),
    flag("slug_follows_title"),
    Column("copy_check_slug", Text),
    Column("url", Text),
    Column("article_id", BigInteger, ForeignKey("articles.id")),
    Column("live_at", BigInteger),
    Column("expected_url", Text),
    Column("expected_at", BigInteger),
    Column("text", Text),
    Column("replies", JsonText),
    Column("media", JsonText),
    Column("article_content", JsonText),
    Column("labels", JsonText),
    Column("link_cards", JsonText),
    one_of("status", SLOT.moves),
    Index("slots_by_status", "workspace_id", "status", "id"),
    partial("slots_by_source", "workspace_id", "source", where="source IS NOT NULL", unique=True),
    partial("slots_by_slug", "blog_slug", where="blog_slug IS NOT NULL", unique=True),
    partial("slots_by_article", "article_id", where="article_id IS NOT NULL"),
    sqlite_autoincrement=True,
)

targets = Table(
    "targets",
    metadata,
    identity(),
    reference("workspace_id", "workspaces"),
    reference("slot_id", "slots"),
    reference("channel_id", "channels"),
    flag("parent"),
    required("key"),
    required("state"),
    Column("own", JsonText),
    Column("template", Text),
    required("text"),
    Column("replies", JsonText),
    *(Column(name, BigInteger) for name in ("wanted_at", "planned_at", "deadline", "post_at")),
    flag("queued"),
    Column("rank", BigInteger),
    Column("not_before", BigInteger),
    Column("reason", JsonText),
    flag("skipped"),
    flag("reserved"),
    flag("out"),
    Column("published_at", BigInteger),
    Column("url", Text),
    Column("error_code", Text),
    Column("error", Text),
    Column("amendment", JsonText),
    Column("correction", JsonText),
    Column("repeat", Text),
    Column("defaults", JsonText),
    one_of("state", TARGET.moves),
    Index("targets_by_slot", "slot_id", "channel_id", unique=True),
    Index("targets_by_channel", "channel_id", "post_at"),
    Index("targets_by_time", "workspace_id", "post_at"),
    partial("targets_by_state", "workspace_id", "state", "post_at", where=AT_REST),
    partial("targets_being_amended", "workspace_id", "id", where="amendment IS NOT NULL"),
    sqlite_autoincrement=True,
)

work = Table(
    "work",
    metadata,
    reference("target_id", "targets"),
    required("kind"),
    required("workspace_id", BigInteger),
    required("channel_id", BigInteger),
    Column("waits_for", Text),
    *(Column(name, BigInteger) for name in ("due_at", "claim", "sentinel_at", "first_attempt_at")),
    *(required(name, Integer) for name in ("attempts", "retries", "waits", "crashes")),
    Column("doubt", JsonText),
    Column("progress", JsonText),
    PrimaryKeyConstraint("target_id", "kind"),
    partial("work_by_due", "channel_id", "due_at", "target_id", "kind", where="waits_for IS NOT NULL"),
    partial("withdrawals_by_due", "channel_id", "due_at", "target_id", where=WAITS_TO_WITHDRAW),
    partial("one_call_per_channel", "channel_id", where="claim IS NOT NULL", unique=True),
    sqlite_with_rowid=False,
)
IS_WAITING = work.c.waits_for.is_not(None)
IS_CLAIMED = work.c.claim.is_not(None)
# Joins a target to the work of publishing it. Until it has statistics, PostgreSQL would take a plain
# comparison of the kind to be rare, and read all of the work to find those rows.
OF_TARGET = (work.c.target_id == targets.c.id) & literal_column("coalesce(work.kind = 'publish', FALSE)")

live_posts = Table(
    "live_posts",
    metadata,
    reference("target_id", "targets"),
    required("part", Integer),  # from 0, which is the first post of a thread
    required("network_id"),
    Column("url", Text),
    required("extra", JsonText),
    PrimaryKeyConstraint("target_id", "part"),
    sqlite_with_rowid=False,
)

# The log and the ledger outlive the slots they speak of, so they have no foreign keys.
activity = Table(
    "activity",
    metadata,
    identity(),
    required("workspace_id", BigInteger),
    required("at", BigInteger),
    required("action"),
    required("actor"),
    Column("slot_id", BigInteger),
    Column("target_id", BigInteger),
    Column("step", Text),
    Column("error_code", Text),
    required("message"),
    Column("response", Text),
    # A row may also hold a move of its target and one of its slot: see `store.journal`.
    flag("has_move"),
    Column("old_state", Text),
    Column("new_state", Text),
    Column("state_why", Text),
    Column("old_status", Text),
    Column("new_status", Text),
    Column("status_why", Text),
    Index("activity_by_action", "workspace_id", "action", "has_move", "at", "id"),
    Index("activity_by_slot", "slot_id"),
)

ledger = Table(
    "ledger",
    metadata,
    identity(),
    required("workspace_id", BigInteger),
    required("at", BigInteger),
    required("actor"),
    required("amount", BigInteger),  # a grant, or -1 for a published target
    Column("target_id", BigInteger, unique=True),
    Index("ledger_by_workspace", "workspace_id", "id"),
)

# What the log and the ledger still need to know of slots and targets whose rows are gone.
deleted_slots = Table(
    "deleted_slots",
    metadata,
    Column("id", BigInteger, primary_key=True, autoincrement=False),
    required("title"),
)
deleted_targets = Table(
    "deleted_targets",
    metadata,
    Column("id", BigInteger, primary_key=True, autoincrement=False),
    required("channel_id", BigInteger),
)

notices = Table(
    "notices",
    metadata,
    identity(),
    reference("workspace_id", "workspaces"),
    required("at", BigInteger),  # in the future for a manual post's reminder
    required("kind"),
    required("message"),
    required("count", Integer),
    Column("slot_id", BigInteger),
    Column("target_id", BigInteger),
    flag("alerted"),
    Index("notices_by_time", "workspace_id", "at", "id"),
    partial("notices_to_alert", "at", where="NOT alerted"),
    partial("notices_by_target", "target_id", where="target_id IS NOT NULL"),
    sqlite_autoincrement=True,
)

idempotency_keys = Table(
    "idempotency_keys",
    metadata,
    Column("workspace_id", BigInteger, primary_key=True),
    Column("key", Text, primary_key=True),
    required("request"),  # a digest
    required("result", JsonText),
    required("at", BigInteger),
)

# These two belong to the installation, not to a workspace.
workers = Table(
    "workers",
    metadata,
    Column("name", Text, primary_key=True),
    required("seen_at", BigInteger),
    Column("running_since", BigInteger),
)
instance = Table("instance", metadata, Column("name", Text, primary_key=True), sealed("value"))
