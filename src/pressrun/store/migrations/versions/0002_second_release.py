"""From the schema of 0.1.0 to that of 0.2.0. Each function makes one change, and carries its rows over."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import sqlalchemy as sa
from alembic import context, op
from alembic.operations import BatchOperations
from sqlalchemy.dialects.postgresql import TSVECTOR

from pressrun.store import search_index
from pressrun.store.maintenance import migrate
from pressrun.store.records import Slot

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    migrate.run_steps(
        _trust_owners_destinations,
        _seal_feed_addresses,
        _add_held_entries,
        _describe_imported_rows,
        _note_submitters,
        _let_slugs_follow_titles,
        _check_for_copies,
        _note_skips,
        _reopen_topics,
        _store_what_plans_need,
        _store_reasons_as_data,
        _add_articles,
        _note_review_reminders,
        _keep_names_of_deleted_rows,
        _note_lost_times,
        _give_workspaces_jobs,
        _move_work_out,
        _type_doubts,
        _move_live_posts_out,
        _reshape_targets,
        _store_moves_as_data,
        _schedule_chores,
        _add_long_changes,
        _count_revisions,
        _call_credits_reserved,
        _follow_entries,
        _filter_feeds,
        _leave_room_for_updates,
        _add_counts,
        _add_day_sums,
        _add_search_figures,
        _plan_readings,
        _allow_withdrawing,
        _allow_correcting,
        _add_repeats,
        _draft_in_steps,
        _add_events,
        _let_channels_pause,
        _give_topics_queries,
        _give_posts_options,
        _add_labels,
        _store_link_cards,
        _index_slots_for_search,
        _add_client_links,
    )


def _add_flag(table: str, name: str) -> None:
    op.add_column(table, sa.Column(name, sa.Boolean(), nullable=False, server_default=sa.false()))


def _trust_owners_destinations() -> None:
    """Only the instance's owner could add a destination for every workspace."""
    _add_flag("destinations", "trusted")
    op.execute("UPDATE destinations SET trusted = TRUE WHERE workspace_id IS NULL")


def _seal_feed_addresses() -> None:
    """Clearing the validators has each feed read in full once more, by this release's reader."""
    op.drop_index("feeds_by_url", "feeds")
    op.create_index("feeds_by_workspace", "feeds", ["workspace_id", "id"])
    connection, vault = op.get_bind(), context.config.attributes["vault"]
    seal = sa.text("UPDATE feeds SET url = :url, validators = '{}' WHERE id = :id")
    for id, url in connection.execute(sa.text("SELECT id, url FROM feeds")).all():
        connection.execute(seal, {"id": id, "url": vault.seal(url)})


def _add_held_entries() -> None:
    op.create_table(
        "held_entries",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), primary_key=True),
        sa.Column("workspace_id", sa.BigInteger(), nullable=False),
        sa.Column("feed_id", sa.BigInteger(), nullable=False),
        sa.Column("title", sa.Text(), nullable=False),
        sa.Column("url", sa.Text()),
        sa.Column("why", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["workspace_id"], ["workspaces.id"], ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["feed_id"], ["feeds.id"], ondelete="CASCADE"),
        sqlite_autoincrement=True,
    )
    op.create_index("held_entries_by_feed", "held_entries", ["feed_id", "id"])
    op.create_index("held_entries_by_workspace", "held_entries", ["workspace_id", "id"])


def _describe_imported_rows() -> None:
    """A row's time is taken from its slot. A queued row named none: its targets have their own.

    A row was a draft if its slot was not submitted at the moment of its making.
    """
    op.add_column("imported_rows", sa.Column("time", sa.BigInteger()))
    op.add_column("imported_rows", sa.Column("details", sa.BigInteger()))
    _add_flag("imported_rows", "draft")
    op.execute(
        "UPDATE imported_rows SET time = (SELECT scheduled_at FROM slots WHERE id = imported_rows.slot_id) "
        "WHERE NOT EXISTS (SELECT 1 FROM targets WHERE slot_id = imported_rows.slot_id "
        "AND channel_id = imported_rows.channel_id AND wanted_at IS NOT NULL)"
    )
    op.execute(
        "UPDATE imported_rows SET draft = TRUE WHERE NOT EXISTS (SELECT 1 FROM slots JOIN activity "
        "ON activity.slot_id = slots.id WHERE slots.id = imported_rows.slot_id "
        "AND action = 'transition' AND activity.at = slots.created_at)"
    )


def _note_submitters() -> None:
    """The log knows who last sent each slot to review."""
    op.add_column("slots", sa.Column("submitted_by", sa.Text()))
    op.execute(
        "UPDATE slots SET submitted_by = (SELECT actor FROM activity WHERE activity.slot_id = slots.id "
        "AND action = 'transition' AND message LIKE '%→ pending_review' ORDER BY activity.id DESC LIMIT 1) "
        "WHERE review"
    )


def _let_slugs_follow_titles() -> None:
    """Nothing tells whether an existing slug was typed, so each stays as it is."""
    _add_flag("slots", "slug_follows_title")


def _check_for_copies() -> None:
    """Only for the files that are published from now on."""
    op.add_column("slots", sa.Column("copy_check_slug", sa.Text(), nullable=True))


def _note_skips() -> None:
    """A slot whose every post was skipped could be left as published. It was cancelled."""
    _add_flag("targets", "skipped")
    if op.get_bind().dialect.name == "postgresql":  # every migration ends by making the triggers anew
        op.execute("DROP TRIGGER IF EXISTS illegal_slot_move ON slots")
    op.execute(
        "UPDATE slots SET status = 'cancelled' WHERE status = 'published' AND NOT EXISTS "
        "(SELECT 1 FROM targets WHERE slot_id = slots.id AND state <> 'cancelled')"
    )
    op.execute(
        "UPDATE targets SET skipped = TRUE WHERE state = 'cancelled' AND NOT parent "
        "AND slot_id IN (SELECT id FROM slots WHERE status <> 'cancelled')"
    )


def _reopen_topics() -> None:
    """Those whose draft was deleted."""
    op.execute(
        "UPDATE topics SET state = 'open', slot_id = NULL WHERE state = 'drafted' "
        "AND NOT EXISTS (SELECT 1 FROM slots WHERE slots.id = topics.slot_id)"
    )


def _store_what_plans_need() -> None:
    """Nothing says which posts 0.1.0 took from a queue, so they keep their times.

    Ranking the scheduled posts by those times keeps them, and puts every later post behind them.
    """
    _add_flag("targets", "queued")
    op.add_column("targets", sa.Column("rank", sa.BigInteger()))
    op.add_column("targets", sa.Column("not_before", sa.BigInteger()))
    op.add_column("workers", sa.Column("running_since", sa.BigInteger()))
    op.execute("UPDATE targets SET not_before = due_at WHERE state = 'scheduled' AND error IS NOT NULL")
    op.execute("UPDATE targets SET rank = planned_at WHERE state = 'scheduled'")


def _store_reasons_as_data() -> None:
    """Through a table of translations, so that the targets are read twice however many reasons there are."""
    written = op.get_bind().scalars(sa.text("SELECT DISTINCT reason FROM targets WHERE reason IS NOT NULL"))
    rows = [{"words": words, "data": json.dumps(_reason_in(words))} for words in written.all()]
    columns = sa.Column("words", sa.Text(), primary_key=True), sa.Column("data", sa.Text())
    op.bulk_insert(op.create_table("translations", *columns), rows)
    op.execute(
        "UPDATE targets SET reason = (SELECT data FROM translations WHERE words = targets.reason) "
        "WHERE reason IS NOT NULL"
    )
    op.drop_table("translations")


def _reason_in(words: str) -> dict[str, object]:
    first, reason = words.partition(";")[0], dict[str, object](basis="own" if "own" in words else "slot")
    if "article" in first:
        rule = f"next day {first[3:8]}" if "the day after" in first else first.partition(" after")[0]
        reason = {"basis": "release", "release": "now" if "live" in first else rule}
    signs = {"cap": "weekly cap", "gap": "distance", "quiet": "quiet hours"}
    if delays := [delay for delay, sign in signs.items() if sign in words]:
        reason["delays"] = delays
    return reason


def _add_articles() -> None:
    """One for each address. The slot that last published there describes it, or else the first one."""
    op.create_table(
        "articles",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), primary_key=True),
        sa.Column("workspace_id", sa.BigInteger(), nullable=False),
        *(sa.Column(name, sa.Text(), nullable=False) for name in ("address", "url", "title", "created_by")),
        sa.Column("created_at", sa.BigInteger(), nullable=False),
        *(sa.Column(name, sa.BigInteger()) for name in ("blog_id", "published_at", "checked_at", "asked_at")),
        sa.Column("link", sa.Text(), nullable=False),
        sa.Column("seen_live", sa.Boolean(), nullable=False),
        sa.Column("http_status", sa.Integer()),
        sa.Column("checked_url", sa.Text()),
        sa.ForeignKeyConstraint(["workspace_id"], ["workspaces.id"], ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["blog_id"], ["channels.id"], ondelete="CASCADE"),
        sqlite_autoincrement=True,
    )
    title = "json_extract(article, '$.title')"
    if op.get_bind().dialect.name == "postgresql":
        title = "CAST(article AS json) ->> 'title'"
    op.execute(
        "INSERT INTO articles (workspace_id, address, url, title, created_by, created_at, blog_id, "
        f"published_at, link, seen_live) SELECT workspace_id, address, url, coalesce({title}, ''), "
        "created_by, coalesce(live_at, created_at), "
        "(SELECT channel_id FROM targets WHERE slot_id = slots.id AND parent), "
        "live_at, 'usable', FALSE FROM slots WHERE id IN "
        "(SELECT coalesce(max(CASE WHEN live_at IS NOT NULL THEN id END), min(id)) FROM slots "
        "WHERE address IS NOT NULL GROUP BY workspace_id, address) ORDER BY id"
    )
    op.create_index("articles_by_address", "articles", ["workspace_id", "address"], unique=True)
    op.drop_index("slots_by_address", "slots")
    op.execute("ALTER TABLE slots ADD COLUMN article_id BIGINT REFERENCES articles (id)")
    op.execute(
        "UPDATE slots SET article_id = articles.id FROM articles "
        "WHERE articles.workspace_id = slots.workspace_id AND articles.address = slots.address"
    )
    op.execute("ALTER TABLE slots DROP COLUMN address")
    op.execute("ALTER TABLE slots RENAME COLUMN article TO article_content")
    has_one = sa.text("article_id IS NOT NULL")
    op.create_index(
        "slots_by_article", "slots", ["article_id"], sqlite_where=has_one, postgresql_where=has_one
    )


def _note_review_reminders() -> None:
    op.add_column("slots", sa.Column("reminded_for", sa.BigInteger()))


def _keep_names_of_deleted_rows() -> None:
    """The title of a slot that is gone already survives only where a notice quotes it."""
    slots = op.create_table(
        "deleted_slots",
        sa.Column("id", sa.BigInteger(), primary_key=True, autoincrement=False),
        sa.Column("title", sa.Text(), nullable=False),
    )
    op.create_table(
        "deleted_targets",
        sa.Column("id", sa.BigInteger(), primary_key=True, autoincrement=False),
        sa.Column("channel_id", sa.BigInteger(), nullable=False),
    )
    notices = sa.text(
        "SELECT slot_id, message FROM notices WHERE slot_id IS NOT NULL "
        "AND NOT EXISTS (SELECT 1 FROM slots WHERE slots.id = notices.slot_id) ORDER BY id"
    )
    titles = {
        id: quoted[1]
        for id, message in op.get_bind().execute(notices).all()
        if (quoted := re.match("“(.{1,80}?)” (?:on |waits for review)", message))
    }
    op.bulk_insert(slots, [{"id": id, "title": title} for id, title in titles.items()])


def _note_lost_times() -> None:
    op.add_column("workspaces", sa.Column("lost_times", sa.Text()))


def _give_workspaces_jobs() -> None:
    """The first worker enqueues them. The jobs of 0.1.0 only woke a worker, and none would take them now."""
    for name, kind in (
        ("job_id", sa.BigInteger()),
        ("job_due_at", sa.BigInteger()),
        ("served_by", sa.Text()),
    ):
        op.add_column("workspaces", sa.Column(name, kind))
    if sa.inspect(op.get_bind()).has_table("pgqueuer"):
        op.execute("DELETE FROM pgqueuer WHERE entrypoint = 'pressrun_wake'")


def _move_work_out() -> None:
    """Every target gets the work of publishing it. What was in flight keeps its claim and its sentinel."""
    times = "due_at", "claim", "sentinel_at", "first_attempt_at"
    op.create_table(
        "work",
        sa.Column("target_id", sa.BigInteger(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        *(sa.Column(name, sa.BigInteger(), nullable=False) for name in ("workspace_id", "channel_id")),
        sa.Column("waits_for", sa.Text()),
        *(sa.Column(name, sa.BigInteger()) for name in times),
        *(
            sa.Column(name, sa.Integer(), nullable=False)
            for name in ("attempts", "retries", "waits", "crashes")
        ),
        *(sa.Column(name, sa.Text()) for name in ("doubt", "progress")),
        sa.PrimaryKeyConstraint("target_id", "kind"),
        sa.ForeignKeyConstraint(["target_id"], ["targets.id"], ondelete="CASCADE"),
        sqlite_with_rowid=False,
    )
    op.execute(
        "INSERT INTO work SELECT id, 'publish', workspace_id, channel_id, "
        "CASE state WHEN 'scheduled' THEN 'send' WHEN 'verifying' THEN 'look_up' END, "
        "due_at, claim, publish_started_at, first_attempt_at, attempts, retries, 0, 0, "
        "doubt, progress FROM targets"
    )
    op.drop_index("targets_by_due", "targets")
    op.drop_index("one_call_per_channel", "targets")
    op.execute(
        "CREATE INDEX work_by_due ON work (channel_id, due_at, target_id, kind) WHERE waits_for IS NOT NULL"
    )
    op.execute("CREATE UNIQUE INDEX one_call_per_channel ON work (channel_id) WHERE claim IS NOT NULL")


def _type_doubts() -> None:
    connection = op.get_bind()
    query = sa.text("SELECT target_id, first_attempt_at, doubt FROM work WHERE doubt IS NOT NULL")
    rows = connection.execute(query).all()
    if typed := [{"id": id, "doubt": json.dumps(typed_doubt(json.loads(old), at))} for id, at, old in rows]:
        connection.execute(sa.text("UPDATE work SET doubt = :doubt WHERE target_id = :id"), typed)


def typed_doubt(old: dict[str, object], first_attempt_at: int | None) -> dict[str, object]:
    """0.1.0 did not store the time of a call, so that of the first attempt stands for it."""
    settles_at, sent = old.get("settles_at"), old.get("sent")
    texts = sent if isinstance(sent, list) else []
    return {
        # The likeliest comes first: that of the last call, which is the last unless an edit added one since.
        "texts": texts if old.get("edited") else texts[::-1],
        "call": {"at": first_attempt_at or settles_at, "settles_at": settles_at} if settles_at else None,
        "other_copy": {"gaps": [], "restored": True} if old.get("restored") else None,
        "edited": old.get("edited", False),
        "looks": old.get("looks", 0),
        "consent": "given" if old.get("waived") else "used" if old.get("answered") else None,
    }


def _move_live_posts_out() -> None:
    op.create_table(
        "live_posts",
        sa.Column("target_id", sa.BigInteger(), nullable=False),
        sa.Column("part", sa.Integer(), nullable=False),
        sa.Column("network_id", sa.Text(), nullable=False),
        sa.Column("url", sa.Text()),
        sa.Column("extra", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("target_id", "part"),
        sa.ForeignKeyConstraint(["target_id"], ["targets.id"], ondelete="CASCADE"),
        sqlite_with_rowid=False,
    )
    if op.get_bind().dialect.name == "sqlite":
        cells = [f"json_extract(p.value, '$.{name}')" for name in ("id", "url", "extra")]
        part, parts = "p.key", "json_each(parts) AS p"
    else:
        cells = [f"p.value ->> '{name}'" for name in ("id", "url", "extra")]
        part, parts = "p.n - 1", "json_array_elements(CAST(parts AS json)) WITH ORDINALITY AS p (value, n)"
    op.execute(
        f"INSERT INTO live_posts SELECT targets.id, {part}, {cells[0]}, {cells[1]}, "
        f"coalesce({cells[2]}, '{{}}') FROM targets, {parts} WHERE parts IS NOT NULL"
    )
    op.execute('UPDATE targets SET "out" = TRUE WHERE parts IS NOT NULL AND NOT "out"')


@contextmanager
def _altering(table: str) -> Iterator[BatchOperations]:
    """SQLite rebuilds the table, and would forget the ids of deleted rows, which the log still has."""
    connection = op.get_bind()
    query = sa.text(f"SELECT seq FROM sqlite_sequence WHERE name = '{table}'")
    last_id = connection.dialect.name == "sqlite" and connection.scalar(query)
    with op.batch_alter_table(table, table_kwargs={"sqlite_autoincrement": True}) as batch:
        yield batch
    if last_id:
        op.execute(f"DELETE FROM sqlite_sequence WHERE name = '{table}'")
        op.execute(f"INSERT INTO sqlite_sequence VALUES ('{table}', {last_id})")


def _allow_withdrawn(table: BatchOperations, column: str, first_values: str) -> None:
    known = " OR ".join(
        f"{column} = '{name}'" for name in f"{first_values} failed cancelled withdrawn".split()
    )
    table.drop_constraint(f"known_{column}", type_="check")
    table.create_check_constraint(f"known_{column}", known)


def _reshape_targets() -> None:
    """All that needs the table rebuilt. A worker of 0.1.0 that is still running can then claim nothing."""
    with _altering("targets") as targets:
        unsent = "pending waiting_on_parent scheduled publishing verifying retrying manual_action_required"
        _allow_withdrawn(targets, "state", f"{unsent} published")
        for name in ("due_at", "claim", "claimed_until", "attempts", "retries", "publish_started_at"):
            targets.drop_column(name)
        for name in ("first_attempt_at", "doubt", "progress", "parts"):
            targets.drop_column(name)


def _store_moves_as_data() -> None:
    """0.1.0 logged "old → new: why". Each row stays one entry, and so keeps its id.

    This empties those messages, so a step that reads them has to come before it.
    """
    postgresql = op.get_bind().dialect.name == "postgresql"
    op.drop_index("activity_by_action", "activity")
    op.drop_index("activity_by_slot", "activity")
    _add_flag("activity", "has_move")
    find = "strpos" if postgresql else "instr"
    arrow, colon = f"{find}(message, ' → ')", f"{find}(message || ': ', ': ')"
    new = f"({arrow} + length(' → '))"
    for noun, whose in (("state", "target_id IS NOT NULL"), ("status", "target_id IS NULL")):
        for column in (f"old_{noun}", f"new_{noun}", f"{noun}_why"):
            op.add_column("activity", sa.Column(column, sa.Text()))
        op.execute(
            f"UPDATE activity SET old_{noun} = substr(message, 1, {arrow} - 1), "
            f"new_{noun} = substr(message, {new}, {colon} - {new}), "
            f"{noun}_why = substr(message, {colon} + 2), has_move = TRUE, message = '' "
            f"WHERE action = 'transition' AND {whose}"
        )
    op.create_index("activity_by_action", "activity", ["workspace_id", "action", "has_move", "at", "id"])
    op.create_index("activity_by_slot", "activity", ["slot_id"])
    if postgresql:  # a new row holds up to three entries, and each needs an id
        op.execute("ALTER SEQUENCE activity_id_seq INCREMENT BY 3")


def _schedule_chores() -> None:
    """Feeds, autopilots and deliveries keep their next time and their failures. Tokens are due now."""
    op.create_table(
        "chores",
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("subject", sa.BigInteger(), nullable=False),
        sa.Column("workspace_id", sa.BigInteger()),
        sa.Column("due_at", sa.BigInteger(), nullable=False),
        sa.Column("failures", sa.Integer(), nullable=False),
        sa.Column("run", sa.BigInteger()),
        sa.PrimaryKeyConstraint("kind", "subject"),
        sa.ForeignKeyConstraint(["workspace_id"], ["workspaces.id"], ondelete="CASCADE"),
    )
    op.create_index("chores_by_due", "chores", ["kind", "due_at"])
    for rows in (
        "'feed', id, workspace_id, next_poll_at, failures FROM feeds",
        "'autopilot', workspace_id, workspace_id, run_at, failures FROM autopilots WHERE run_at IS NOT NULL",
        "destinations.kind || '_alert', deliveries.id, workspace_id, due_at, attempts FROM deliveries "
        "JOIN destinations ON destinations.id = destination_id WHERE due_at IS NOT NULL",
        "'token', id, workspace_id, 0, 0 FROM channels WHERE token_expires_at IS NOT NULL AND NOT removed",
    ):
        op.execute(f"INSERT INTO chores (kind, subject, workspace_id, due_at, failures) SELECT {rows}")
    for table, index, columns in (
        ("feeds", "feeds_by_due", ["next_poll_at", "failures"]),
        ("autopilots", "autopilots_by_run", ["run_at", "failures"]),
        ("deliveries", "deliveries_by_due", ["due_at", "attempts"]),
    ):
        op.drop_index(index, table)
        for column in columns:
            op.drop_column(table, column)


def _add_long_changes() -> None:
    op.create_table(
        "long_changes",
        sa.Column("workspace_id", sa.BigInteger(), primary_key=True, autoincrement=False),
        sa.Column("committed", sa.Boolean(), nullable=False),
    )
    op.create_table(
        "change_steps",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), primary_key=True),
        sa.Column("workspace_id", sa.BigInteger(), nullable=False),
        sa.Column("statements", sa.Text(), nullable=False),
    )


def _count_revisions() -> None:
    op.add_column("workspaces", sa.Column("revision", sa.BigInteger(), nullable=False, server_default="0"))


def _call_credits_reserved() -> None:
    for table in ("workspaces", "targets"):
        op.execute(f"ALTER TABLE {table} RENAME COLUMN held TO reserved")


def _filter_feeds() -> None:
    for name in ("include", "exclude"):
        op.add_column("feeds", sa.Column(name, sa.Text()))


def _follow_entries() -> None:
    """Nothing says which entry an existing slot was made from, so only new ones are followed."""
    op.add_column("feeds", sa.Column("blog_id", sa.BigInteger()))
    op.add_column("slots", sa.Column("expected_url", sa.Text()))
    op.add_column("slots", sa.Column("expected_at", sa.BigInteger()))
    owners = "workspace", "feed", "slot"
    op.create_table(
        "followed_entries",
        *(sa.Column(f"{name}_id", sa.BigInteger(), nullable=False) for name in owners),
        *(sa.Column(name, sa.Text(), nullable=False) for name in ("marks", "said", "written")),
        *(sa.Column(name, sa.Text()) for name in ("stopped", "refused")),
        sa.Column("unlisted", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("slot_id"),
        *(sa.ForeignKeyConstraint([f"{name}_id"], [f"{name}s.id"], ondelete="CASCADE") for name in owners),
    )
    op.create_index("followed_entries_by_feed", "followed_entries", ["feed_id"])
    op.create_table(
        "formerly_seen_entries",
        *(sa.Column(name, sa.BigInteger(), nullable=False) for name in ("workspace_id", "feed_id", "mark")),
        sa.Column("channels", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("workspace_id", "mark", "feed_id"),
        sa.ForeignKeyConstraint(["workspace_id"], ["workspaces.id"], ondelete="CASCADE"),
    )


def _leave_room_for_updates() -> None:
    """PostgreSQL updates a row without touching its indexes only if the new version fits on the same page."""
    if op.get_bind().dialect.name == "postgresql":
        op.execute("ALTER TABLE workspaces SET (fillfactor = 20)")


def _add_counts() -> None:
    metrics = "likes", "reposts", "replies", "quotes", "views", "clicks"
    op.create_table(
        "counts",
        *(sa.Column(name, sa.BigInteger(), nullable=False) for name in ("target_id", "read_at")),
        *(sa.Column(name, sa.BigInteger()) for name in metrics),
        sa.PrimaryKeyConstraint("target_id"),
        sa.ForeignKeyConstraint(["target_id"], ["targets.id"], ondelete="CASCADE"),
        sqlite_with_rowid=False,
    )


def _allow_withdrawing() -> None:
    with _altering("slots") as slots:
        _allow_withdrawn(
            slots, "status", "draft pending_review scheduled publishing published partially_failed"
        )
    _add_flag("articles", "withdrawn")
    op.add_column("targets", sa.Column("amendment", sa.Text()))
    op.execute("CREATE INDEX targets_being_amended ON targets (workspace_id, id) WHERE amendment IS NOT NULL")
    op.execute(
        "CREATE INDEX withdrawals_by_due ON work (channel_id, due_at, target_id) "
        "WHERE kind = 'withdraw' AND waits_for IS NOT NULL"
    )


def _plan_readings() -> None:
    """A chore fills these in, for the posts of the last 30 days too."""
    op.create_table(
        "readings",
        *(sa.Column(name, sa.BigInteger(), nullable=False) for name in ("target_id", "channel_id")),
        sa.Column("due_at", sa.BigInteger()),
        sa.Column("misses", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("target_id"),
        sa.ForeignKeyConstraint(["target_id"], ["targets.id"], ondelete="CASCADE"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "counted_channels",
        sa.Column("channel_id", sa.BigInteger(), nullable=False),
        *(sa.Column(name, sa.BigInteger()) for name in ("due_at", "held_until", "rests_until")),
        sa.Column("problem", sa.Text()),
        sa.PrimaryKeyConstraint("channel_id"),
        sa.ForeignKeyConstraint(["channel_id"], ["channels.id"], ondelete="CASCADE"),
        sqlite_with_rowid=False,
    )
    op.execute("CREATE INDEX readings_by_due ON readings (channel_id, due_at) WHERE due_at IS NOT NULL")
    op.execute("CREATE INDEX counted_channels_by_due ON counted_channels (due_at) WHERE due_at IS NOT NULL")


def _allow_correcting() -> None:
    op.add_column("targets", sa.Column("correction", sa.Text()))
    op.create_table(
        "proposals",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), primary_key=True),
        *(sa.Column(name, sa.BigInteger(), nullable=False) for name in ("workspace_id", "created_at")),
        *(sa.Column(name, sa.BigInteger()) for name in ("slot_id", "topic_id", "applied_at")),
        sa.Column("slot_version", sa.Integer()),
        *(sa.Column(name, sa.Text(), nullable=False) for name in ("status", "created_by", "edit")),
        sa.Column("note", sa.Text()),
        sa.ForeignKeyConstraint(["workspace_id"], ["workspaces.id"], ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["slot_id"], ["slots.id"], ondelete="CASCADE"),
        sqlite_autoincrement=True,
    )
    op.create_index("proposals_by_topic", "proposals", ["topic_id"])
    op.create_index("proposals_by_slot", "proposals", ["slot_id", "created_by", "status"], unique=True)
    op.create_index("proposals_by_status", "proposals", ["workspace_id", "status", "id"])


def _add_day_sums() -> None:
    """They start empty, and a chore fills them."""
    totals = "interactions", "likes", "reposts", "replies", "quotes", "views", "clicks"
    tally = "posts", *totals, *(f"known_{name}" for name in totals)
    op.create_table(
        "day_sums",
        sa.Column("workspace_id", sa.BigInteger(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        *(sa.Column(name, sa.BigInteger(), nullable=False) for name in ("day", "subject", *tally)),
        sa.PrimaryKeyConstraint("workspace_id", "kind", "day", "subject"),
        sa.ForeignKeyConstraint(["workspace_id"], ["workspaces.id"], ondelete="CASCADE"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "summed_workspaces",
        sa.Column("workspace_id", sa.BigInteger(), nullable=False),
        sa.Column("zone", sa.Text(), nullable=False),
        *(sa.Column(name, sa.BigInteger(), nullable=False) for name in ("all_at", "recent_at", "renewal")),
        sa.PrimaryKeyConstraint("workspace_id"),
        sa.ForeignKeyConstraint(["workspace_id"], ["workspaces.id"], ondelete="CASCADE"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "unsummed",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), primary_key=True),
        *(sa.Column(name, sa.BigInteger(), nullable=False) for name in ("workspace_id", "post_at")),
        *(sa.Column(name, sa.BigInteger()) for name in ("channel_id", "slot_id", *tally)),
    )
    op.create_index("unsummed_by_time", "unsummed", ["workspace_id", "post_at"])


def _add_search_figures() -> None:
    """Where Search Console is connected, they are due to be read now."""
    op.create_table(
        "search_figures",
        sa.Column("article_id", sa.BigInteger(), nullable=False),
        *(sa.Column(name, sa.Text(), nullable=False) for name in ("last_day", "first_day")),
        *(sa.Column(name, sa.BigInteger(), nullable=False) for name in ("clicks", "impressions")),
        sa.Column("position", sa.BigInteger()),
        sa.PrimaryKeyConstraint("article_id", "last_day", "first_day"),
        sa.ForeignKeyConstraint(["article_id"], ["articles.id"], ondelete="CASCADE"),
        sqlite_with_rowid=False,
    )
    op.create_index("search_figures_by_age", "search_figures", ["last_day"])
    op.execute(
        "INSERT INTO chores (kind, subject, workspace_id, due_at, failures) "
        "SELECT 'search figures', workspace_id, workspace_id, 0, 0 FROM autopilots "
        "WHERE google_key IS NOT NULL"
    )


def _add_repeats() -> None:
    op.add_column("articles", sa.Column("imported", sa.Text()))
    _add_flag("articles", "excluded")
    op.add_column("articles", sa.Column("repeat_until", sa.BigInteger()))
    op.add_column("targets", sa.Column("repeat", sa.Text()))
    op.create_table(
        "repeats",
        *(sa.Column(name, sa.BigInteger(), nullable=False) for name in ("channel_id", "article_id")),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("at", sa.BigInteger(), nullable=False),
        sa.Column("target_id", sa.BigInteger()),
        sa.PrimaryKeyConstraint("channel_id", "article_id", "kind", "at"),
        sa.ForeignKeyConstraint(["channel_id"], ["channels.id"], ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["article_id"], ["articles.id"], ondelete="CASCADE"),
        sqlite_with_rowid=False,
    )


def _draft_in_steps() -> None:
    """A topic that 0.1.0 was drafting is open again, since nothing of its draft was stored."""
    op.drop_column("topics", "leased_until")
    op.add_column("topics", sa.Column("drafting_id", sa.BigInteger()))
    op.create_table(
        "draftings",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), primary_key=True),
        *(sa.Column(name, sa.BigInteger(), nullable=False) for name in ("workspace_id", "topic_id")),
        *(sa.Column(name, sa.Text(), nullable=False) for name in ("kind", "created_by")),
        sa.Column("may_review", sa.Boolean(), nullable=False),
        *(sa.Column(name, sa.Text(), nullable=False) for name in ("request", "basis", "steps")),
        sa.Column("step", sa.Text()),
        sa.Column("total", sa.Integer()),
        sa.ForeignKeyConstraint(["workspace_id"], ["workspaces.id"], ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["topic_id"], ["topics.id"], ondelete="CASCADE"),
        sqlite_autoincrement=True,
    )
    op.create_index("draftings_by_topic", "draftings", ["topic_id"], unique=True)
    op.create_table(
        "draft_versions",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), primary_key=True),
        *(sa.Column(name, sa.BigInteger(), nullable=False) for name in ("workspace_id", "slot_id")),
        sa.Column("replaced_by", sa.Text(), nullable=False),
        sa.Column("replaced_at", sa.BigInteger(), nullable=False),
        sa.Column("note", sa.Text()),
        sa.Column("content", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["workspace_id"], ["workspaces.id"], ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["slot_id"], ["slots.id"], ondelete="CASCADE"),
        sqlite_autoincrement=True,
    )
    op.create_index("draft_versions_by_slot", "draft_versions", ["slot_id"])


def _add_events() -> None:
    _add_flag("destinations", "events")
    op.add_column("workspaces", sa.Column("event_webhooks", sa.Text()))
    op.add_column("deliveries", sa.Column("failures", sa.Integer()))
    op.create_index("deliveries_by_failures", "deliveries", ["destination_id", "failures", "id", "send_by"])


def _give_posts_options() -> None:
    """A Mastodon channel's visibility was read at each send. Now a post keeps it, like its template."""
    op.add_column("targets", sa.Column("defaults", sa.Text()))
    connection = op.get_bind()
    keep = sa.text("UPDATE targets SET defaults = :defaults WHERE channel_id = :id AND state <> 'published'")
    for id, options in connection.execute(
        sa.text("SELECT id, options FROM channels WHERE platform = 'mastodon'")
    ).all():
        if (visibility := json.loads(options).get("visibility") or "public") != "public":
            connection.execute(keep, {"id": id, "defaults": json.dumps({"visibility": visibility})})


def _let_channels_pause() -> None:
    _add_flag("channels", "paused")


def _give_topics_queries() -> None:
    """0.1.0 kept only a topic's totals, so they go to its first query until the next reading."""
    op.add_column("autopilots", sa.Column("left_out_examples", sa.Text()))
    op.add_column("autopilots", sa.Column("judge", sa.Text()))
    for name in ("page_is_fixed", "own", "judged"):
        _add_flag("topics", name)
    op.add_column("topics", sa.Column("decided_by", sa.Text()))
    op.add_column("topics", sa.Column("latest_position", sa.Float()))
    op.add_column("topics", sa.Column("latest_at", sa.BigInteger()))
    connection = op.get_bind()
    stored = connection.execute(
        sa.text("SELECT id, variants, query, clicks, impressions, position FROM topics")
    )
    queries = [
        {
            "id": id,
            "queries": json.dumps([[*lead, None], *([text, 0, 0, 0, None] for text in json.loads(more))]),
        }
        for id, more, *lead in stored.all()
    ]
    op.execute("ALTER TABLE topics RENAME COLUMN variants TO queries")
    if queries:
        connection.execute(sa.text("UPDATE topics SET queries = :queries WHERE id = :id"), queries)
    for name in ("fingerprints", "clicks", "impressions", "position", "reason"):
        op.drop_column("topics", name)


def _store_link_cards() -> None:
    op.add_column("slots", sa.Column("link_cards", sa.Text()))


def _add_labels() -> None:
    op.add_column("slots", sa.Column("labels", sa.Text()))
    op.create_table(
        "slot_labels",
        *(sa.Column(name, sa.BigInteger(), nullable=False) for name in ("slot_id", "label", "workspace_id")),
        sa.Column("name", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("slot_id", "label"),
        sa.ForeignKeyConstraint(["slot_id"], ["slots.id"], ondelete="CASCADE"),
        sqlite_with_rowid=False,
    )
    op.create_index("slot_labels_by_label", "slot_labels", ["workspace_id", "label", "slot_id"])


def _index_slots_for_search() -> None:
    place = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
    op.create_table(
        "slot_words",
        sa.Column("place", place, primary_key=True, autoincrement=False),
        *(sa.Column(name, sa.BigInteger(), nullable=False) for name in ("slot_id", "workspace_id")),
        sa.Column("deleted", sa.Boolean(), nullable=False),
        sa.Column("words", sa.Text().with_variant(TSVECTOR(), "postgresql"), nullable=False),
        sa.ForeignKeyConstraint(["slot_id"], ["slots.id"], ondelete="CASCADE"),
    )
    connection, last = op.get_bind(), 0
    following = sa.text(
        "SELECT id, workspace_id, created_by, created_at, scheduled_at, deleted, blog_slug, url, text, "
        "replies, media, article_content FROM slots WHERE id > :last ORDER BY id LIMIT 200"
    )
    targets = sa.text("SELECT slot_id, channel_id, own FROM targets WHERE slot_id BETWEEN :first AND :last")
    while rows := connection.execute(following, {"last": last}).mappings().all():
        slots, last = {}, rows[-1]["id"]
        for row in rows:
            decoded = {
                name: json.loads(row[name] or "null") for name in ("replies", "media", "article_content")
            }
            slots[row["id"]] = Slot(**{**row, **decoded}), dict[int, Any]()
        for slot_id, channel_id, own in connection.execute(targets, {"first": rows[0]["id"], "last": last}):
            slots[slot_id][1][channel_id] = json.loads(own or "null")
        search_index.Rows(slots.values()).insert(connection)
    op.create_index("slot_words_by_place", "slot_words", ["workspace_id", "deleted", "place", "slot_id"])
    op.create_index("slot_words_by_slot", "slot_words", ["slot_id", "place"])
    if connection.dialect.name == "postgresql":
        op.create_index("slot_words_by_word", "slot_words", ["words"], postgresql_using="gin")
    else:
        op.execute(
            "CREATE VIRTUAL TABLE slot_search USING fts5 (words, content = slot_words, "
            "content_rowid = place, tokenize = ascii, detail = none, columnsize = 0)"
        )
        op.execute("CREATE VIRTUAL TABLE slot_search_keys USING fts5vocab (slot_search, instance)")
        op.execute("INSERT INTO slot_search (slot_search) VALUES ('rebuild')")


def _add_client_links() -> None:
    op.create_table(
        "client_links",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), primary_key=True),
        sa.Column("workspace_id", sa.BigInteger(), nullable=False),
        *(sa.Column(name, sa.Text(), nullable=False) for name in ("kind", "name", "created_by")),
        *(sa.Column(name, sa.Text()) for name in ("month", "email")),
        *(sa.Column(name, sa.BigInteger(), nullable=False) for name in ("created_at", "expires_at")),
        *(sa.Column(name, sa.BigInteger()) for name in ("user_id", "used_at", "reminded_at")),
        sa.Column("attempts", sa.Integer(), nullable=False),
        sa.Column("channel_ids", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["workspace_id"], ["workspaces.id"], ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["user_id"], ["users.id"], ondelete="CASCADE"),
        sqlite_autoincrement=True,
    )
    op.create_index("client_links_by_workspace", "client_links", ["workspace_id", "id"])
    op.create_table(
        "client_tokens",
        sa.Column("digest", sa.Text(), primary_key=True),
        sa.Column("link_id", sa.BigInteger(), nullable=False),
        sa.ForeignKeyConstraint(["link_id"], ["client_links.id"], ondelete="CASCADE"),
    )
    op.create_index("client_tokens_by_link", "client_tokens", ["link_id"])
    op.create_table(
        "client_answers",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), primary_key=True),
        *(sa.Column(name, sa.BigInteger(), nullable=False) for name in ("slot_id", "at")),
        sa.Column("link_id", sa.BigInteger()),
        sa.Column("author", sa.Text(), nullable=False),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("comment", sa.Text()),
        sa.ForeignKeyConstraint(["slot_id"], ["slots.id"], ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["link_id"], ["client_links.id"], ondelete="SET NULL"),
        sqlite_autoincrement=True,
    )
    op.create_index("client_answers_by_slot", "client_answers", ["slot_id"])
    op.create_index("client_answers_by_link", "client_answers", ["link_id"])
