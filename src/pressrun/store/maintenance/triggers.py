"""The rules that the database keeps by itself, generated from the state machines."""

from collections.abc import Iterator

from pressrun.core.machines import SLOT, TARGET, Machine
from pressrun.store.schema.search import FULL_TEXT


def _illegal(machine: Machine, column: str) -> str:
    # Not `NOT IN`, for which SQLite would build a table anew at every row.
    cases = " ".join(
        f"WHEN '{old}' THEN " + " AND ".join(f"NEW.{column} <> '{new}'" for new in (old, *news))
        for old, news in machine.moves.items()
    )
    return f"CASE OLD.{column} {cases} END"


_UNREVIEWED = "NEW.approved_at IS NULL OR (OLD.status = 'draft' AND (OLD.review OR NEW.review))"
_SLOT_UNAPPROVED = "EXISTS (SELECT 1 FROM slots WHERE id = NEW.slot_id AND approved_at IS NULL)"

# name: (event, table, when it is refused, a further condition that needs a query)
_RULES = {
    "illegal_slot_move": ("UPDATE OF status", "slots", _illegal(SLOT, "status"), "TRUE"),
    "illegal_target_move": ("UPDATE OF state", "targets", _illegal(TARGET, "state"), "TRUE"),
    "slot_skips_review": (
        "UPDATE OF status",
        "slots",
        f"NEW.status = 'scheduled' AND OLD.status <> 'scheduled' AND ({_UNREVIEWED})",
        "TRUE",
    ),
    "target_skips_review": (
        "UPDATE OF state",
        "targets",
        "OLD.state = 'pending' AND NEW.state NOT IN ('pending', 'cancelled')",
        _SLOT_UNAPPROVED,
    ),
    "ledger_row_changed": ("UPDATE", "ledger", "TRUE", "TRUE"),
    "ledger_row_deleted": ("DELETE", "ledger", "TRUE", "TRUE"),
}

_INDEX = f"INSERT INTO {FULL_TEXT} (rowid, words) VALUES (NEW.place, NEW.words);"
_UNINDEX = f"INSERT INTO {FULL_TEXT} ({FULL_TEXT}, rowid, words) VALUES ('delete', OLD.place, OLD.words);"
# SQLite's full-text index does not follow its table by itself.
_INDEXING = {"insert": _INDEX, "delete": _UNINDEX, "update": _UNINDEX + _INDEX}


def statements(dialect: str) -> Iterator[str]:
    """SQL that replaces every trigger. It follows each migration, as SQLite's rebuilds drop them."""
    for event, steps in _INDEXING.items() if dialect == "sqlite" else ():
        yield f"DROP TRIGGER IF EXISTS index_words_on_{event}"
        yield f"CREATE TRIGGER index_words_on_{event} AFTER {event} ON slot_words BEGIN {steps} END"
    for name, (event, table, when, further) in _RULES.items():
        # For a BEFORE trigger, PostgreSQL would first lock each row, even where the condition is false.
        head = f"TRIGGER {name} AFTER {event} ON {table} FOR EACH ROW WHEN"
        refusal = f"'{name.replace('_', ' ')}'"
        if dialect == "sqlite":
            yield f"DROP TRIGGER IF EXISTS {name}"
            yield f"CREATE {head} ({when}) AND {further} BEGIN SELECT RAISE(ABORT, {refusal}); END"
        else:
            yield (
                f"CREATE OR REPLACE FUNCTION {name}() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN "
                f"IF {further} THEN RAISE EXCEPTION {refusal} USING ERRCODE = 'check_violation'; END IF; "
                "RETURN NEW; END $$"
            )
            yield f"CREATE OR REPLACE {head} ({when}) EXECUTE FUNCTION {name}()"
