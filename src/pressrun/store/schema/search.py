"""What slots are found by. `store.search_index` makes these rows from the slots' own."""

from sqlalchemy import BigInteger, Column, Index, Integer, PrimaryKeyConstraint, Table, Text
from sqlalchemy.dialects.postgresql import TSVECTOR

from pressrun.store.schema.columns import flag, metadata, reference, required

# On SQLite, the FTS5 table over `slot_words`. Triggers fill it, and its own tables' names start with this.
FULL_TEXT = "slot_search"

slot_words = Table(
    "slot_words",
    metadata,
    Column("place", BigInteger().with_variant(Integer, "sqlite"), primary_key=True, autoincrement=False),
    reference("slot_id", "slots"),
    required("workspace_id", BigInteger),
    flag("deleted"),
    Column(
        "words",
        Text().with_variant(TSVECTOR(), "postgresql"),
        nullable=False,
        info={"postgresql": "tsvector"},
    ),
    Index("slot_words_by_place", "workspace_id", "deleted", "place", "slot_id"),
    Index("slot_words_by_slot", "slot_id", "place"),
    Index("slot_words_by_word", "words", postgresql_using="gin").ddl_if(dialect="postgresql"),
    info={"weight": 4},  # a row is written to the full-text index too
)

slot_labels = Table(
    "slot_labels",
    metadata,
    reference("slot_id", "slots"),
    required("label", BigInteger),  # the same number for every spelling of it
    required("workspace_id", BigInteger),
    required("name"),
    PrimaryKeyConstraint("slot_id", "label"),
    Index("slot_labels_by_label", "workspace_id", "label", "slot_id"),
    sqlite_with_rowid=False,
)
