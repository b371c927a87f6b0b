"""Links for clients who have no account, and what the clients answered through them."""

from sqlalchemy import BigInteger, Column, ForeignKey, Index, Integer, Table, Text

from pressrun.store.schema.columns import JsonText, identity, metadata, reference, required

client_links = Table(
    "client_links",
    metadata,
    identity(),
    reference("workspace_id", "workspaces"),
    required("kind"),
    required("name"),
    Column("month", Text),
    Column("email", Text),
    reference("user_id", "users", nullable=True),
    required("created_by"),
    required("created_at", BigInteger),
    required("expires_at", BigInteger),
    Column("used_at", BigInteger),
    Column("reminded_at", BigInteger),
    required("attempts", Integer),
    required("channel_ids", JsonText),
    Index("client_links_by_workspace", "workspace_id", "id"),
    sqlite_autoincrement=True,
)

# A link's first token cannot be read back, so each reminder carries one of its own.
client_tokens = Table(
    "client_tokens",
    metadata,
    Column("digest", Text, primary_key=True),
    reference("link_id", "client_links"),
    Index("client_tokens_by_link", "link_id"),
)

client_answers = Table(
    "client_answers",
    metadata,
    identity(),
    reference("slot_id", "slots"),
    # An answer outlives its link, since the team may still have to act on it.
    Column("link_id", BigInteger, ForeignKey("client_links.id", ondelete="SET NULL")),
    required("author"),
    required("at", BigInteger),
    required("version", Integer),
    Column("comment", Text),
    Index("client_answers_by_slot", "slot_id"),
    Index("client_answers_by_link", "link_id"),
    sqlite_autoincrement=True,
)
