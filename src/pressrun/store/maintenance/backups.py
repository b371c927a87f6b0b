"""The backup file: a SQLite database with every row as of one moment, and a table that describes it."""

import os
import sqlite3
import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from sqlalchemy import Connection, inspect

from pressrun.core.errors import BadInput, Conflict, Unavailable
from pressrun.core.time import Instant
from pressrun.store.database import Database, hold_still
from pressrun.store.maintenance import copying, migrate
from pressrun.store.vault import sync_folder

_LABEL = "CREATE TABLE backup (taken_at INTEGER NOT NULL, secret_key TEXT)"


@dataclass
class Label:
    taken_at: Instant
    secret_key: str | None = field(repr=False)
    key_check: str | None  # a sealed value, by which a key can be tried


@contextmanager
def draft_beside(path: Path) -> Iterator[Path]:
    """A private, empty file on the same disk, which is removed unless it was put in place."""
    try:
        with tempfile.TemporaryDirectory(prefix=f".{path.name}.", dir=path.parent) as folder:
            draft = Path(folder, "draft.db")
            draft.touch(mode=0o600)
            yield draft
    except (OSError, sqlite3.OperationalError) as error:
        raise Unavailable(f"{path} could not be written: {getattr(error, 'strerror', error)}.") from None


def put_in_place(draft: Path, path: Path) -> None:
    with draft.open("rb+") as file:
        os.fsync(file.fileno())
    draft.replace(path)
    sync_folder(path.parent)


def write(database: Database, path: Path, now: Instant, secret_key: str | None = None) -> None:
    """Blocks no writer. `now` is read beforehand, so that whatever the file lacks happened after it."""
    with draft_beside(path) as draft:
        if database.sqlite:
            with closing(sqlite3.connect(database.location, timeout=30)) as source:
                source.execute("VACUUM INTO ?", [str(draft)])
        else:
            _download(database, draft)
        with closing(sqlite3.connect(draft)) as file, file:
            file.execute("PRAGMA journal_mode = DELETE")  # one file, readable from a read-only disk
            file.execute(_LABEL)
            file.execute("INSERT INTO backup VALUES (?, ?)", [now, secret_key])
        put_in_place(draft, path)


def _download(database: Database, draft: Path) -> None:
    with closing(Database(draft)) as file, database.read() as source:
        hold_still(source)
        migrate.allow_idling(source)
        with file.write() as destination:
            migrate.upgrade(destination, migrate.revision(source))
            copying.copy(source, destination)


def upload(source: Database, url: str, before_commit: Callable[[], object] = lambda: None) -> int:
    """To an empty PostgreSQL database, in one transaction, so that no worker sees a part. Counts the rows."""
    with closing(Database(url)) as database, database.write() as destination, source.read() as connection:
        migrate.lock_schema(destination)
        refuse_used(destination)
        migrate.upgrade(destination)
        rows = copying.copy(connection, destination)
        destination.exec_driver_sql("ANALYZE")
        before_commit()
    return rows


def refuse_used(connection: Connection) -> None:
    if inspect(connection).get_table_names():
        raise Conflict("That PostgreSQL database has tables already. Create an empty one, and name that.")


def remove_label(database: Database) -> None:
    """Turn the copy of a backup into an ordinary database."""
    with database.write() as connection:
        connection.exec_driver_sql("PRAGMA secure_delete = ON")  # the label may hold the key
        connection.exec_driver_sql("DROP TABLE backup")


def _read_only(path: Path) -> "closing[sqlite3.Connection]":
    return closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro&immutable=1", uri=True))


def is_backup(path: Path) -> bool:
    with suppress(sqlite3.Error), _read_only(path) as file:
        return bool(file.execute("SELECT taken_at FROM backup").fetchone())
    return False


def label(path: Path) -> Label:
    """Reads the whole file, and refuses one that is damaged, foreign or from a newer version."""
    try:
        with _read_only(path) as file:
            [(taken_at, secret_key)] = file.execute("SELECT taken_at, secret_key FROM backup")
            [(revision,)] = file.execute("SELECT version_num FROM alembic_version")
            migrate.refuse_newer(revision, "backup")
            [(verdict,)] = file.execute("PRAGMA integrity_check(1)")
            [(check,)] = file.execute("SELECT max(value) FROM instance WHERE name = 'key_check'")
    except (sqlite3.Error, ValueError) as error:
        raise BadInput(
            f"{path} is not a whole file from `pressrun backup` ({error}). If it is packed, unpack it first."
        ) from None
    if verdict != "ok":
        raise BadInput(f"{path} is damaged: {' '.join(verdict.split())}.")
    return Label(taken_at, secret_key, check)
