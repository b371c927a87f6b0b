"""Connections and transactions, alike on SQLite and PostgreSQL."""

import sqlite3
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any
from weakref import WeakSet

from sqlalchemy import URL, Connection, Engine, create_engine, event, exc, text
from sqlalchemy.engine import ExceptionContext

from pressrun.core.errors import Unavailable
from pressrun.core.time import Clock

# Code outside the store takes `Connection` from here, and only passes one on.
__all__ = ["Connection", "Database", "hold_still"]

_SQLITE = (
    "PRAGMA synchronous = FULL",
    "PRAGMA foreign_keys = ON",
    "PRAGMA cache_size = -16000",
    "PRAGMA temp_store = MEMORY",
    "PRAGMA wal_autocheckpoint = 4000",
    "PRAGMA journal_size_limit = 67108864",
)
_POSTGRESQL = (
    # A frozen process must not keep its workspace locked. This rules out psycopg's pipeline mode, in which a
    # session never counts as idle.
    "SET idle_in_transaction_session_timeout = '12s'",
    # Every query has an index. A plan made while the tables were small would go on scanning them.
    "SET enable_seqscan = off",
    "SET jit = off",
    # Starting more processes takes longer than our queries do, and fails where shared memory is short.
    "SET max_parallel_workers_per_gather = 0",
)
_LONGEST_REST = 0.05  # seconds
_LOCK_TIMEOUT = 30  # seconds, on SQLite
_READ_ONLY = "25006"  # PostgreSQL's code for a write to a standby, or to a database set to be read-only


class Database:
    def __init__(self, location: Path | str) -> None:
        """`location` is a SQLite file or a postgresql:// address."""
        self.location = location
        self.sqlite = isinstance(location, Path)
        self.engine = _sqlite(location) if isinstance(location, Path) else _postgresql(location)
        # Called after a transaction that gave a target a due time, to wake this process's worker.
        self.after_due: Callable[[], object] = lambda: None
        # SQLite's own wait for the write lock polls; this one hands over at once.
        self.writer = threading.Lock()
        setup = _SQLITE if self.sqlite else _POSTGRESQL

        @event.listens_for(self.engine, "connect")
        def configure(connection: Any, _: object) -> None:
            for statement in setup:
                connection.execute(statement)
            connection.commit()

    @contextmanager
    def read(self) -> Iterator[Connection]:
        with self._connect("BEGIN") as connection:
            yield connection

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """A transaction that commits unless it raises. Never nest two, nor call a network inside one."""
        with self.writer if self.sqlite else nullcontext(), self._connect("BEGIN IMMEDIATE") as connection:
            yield connection
            connection.commit()

    @contextmanager
    def write_step(self) -> Iterator[Connection]:
        """One of many write transactions in a row."""
        began = time.monotonic()
        with self.write() as connection:
            yield connection
        self.give_way(began)

    def give_way(self, began: float) -> None:
        """Leave SQLite's write lock free for a while after a transaction that `began` then.

        A process that waits for the lock sleeps between tries, about as long as it has waited so far.
        """
        if self.sqlite:
            free_until = time.monotonic() + min(time.monotonic() - began, _LONGEST_REST)
            # Otherwise the log would grow until some commit, perhaps the worker's, had to copy all of it.
            with self._connect("PRAGMA wal_checkpoint(PASSIVE)"):
                pass
            time.sleep(max(0, free_until - time.monotonic()))

    @contextmanager
    def _connect(self, begin: str) -> Iterator[Connection]:
        try:
            with self.engine.connect() as connection:
                if self.sqlite:
                    connection.exec_driver_sql(begin)
                yield connection
        except exc.DBAPIError as error:
            if isinstance(error, exc.OperationalError) or error.connection_invalidated:
                cause = str(error.orig).partition("\n")[0]
                raise Unavailable(f"The database is not available: {cause}") from error
            raise
        except exc.TimeoutError as error:
            raise Unavailable("The database is not available: every connection is busy.") from error

    def set_clock(self, clock: Clock) -> None:
        """In a cluster every process keeps the database's time, so their own clocks do not matter."""
        if not self.sqlite:
            with self.read() as connection:
                query = text("SELECT floor(extract(epoch FROM clock_timestamp()) * 1000)")
                clock.follow(lambda: int(connection.scalar(query)))

    def close(self) -> None:
        self.engine.dispose()


def hold_still(connection: Connection) -> None:
    """Let all queries of a read transaction see one moment, as they do on SQLite. It has to come first."""
    if connection.dialect.name != "sqlite":
        connection.execute(text("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY"))


class _SqliteConnection(sqlite3.Connection):
    """Knows its cursors, so that the pool can close them.

    A half-read result outlives COMMIT and ROLLBACK, and holds its connection to the database as it was
    then. The connection's next user would read old rows, and could not write.
    """

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._cursors: WeakSet[sqlite3.Cursor] = WeakSet()

    def cursor(self, *arguments: Any, **options: Any) -> Any:
        cursor = super().cursor(*arguments, **options)
        self._cursors.add(cursor)
        return cursor

    def close_cursors(self) -> None:
        for cursor in list(self._cursors):
            cursor.close()


def _use_write_ahead_log(connection: sqlite3.Connection, _: object) -> None:
    """If several processes switch a new file at one moment, SQLite refuses all but one without waiting."""
    until = time.monotonic() + _LOCK_TIMEOUT
    while True:
        try:
            connection.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > until:
                raise
            time.sleep(0.01)


def _sqlite(path: Path) -> Engine:
    engine = create_engine(
        URL.create("sqlite", database=str(path)),
        connect_args={"timeout": _LOCK_TIMEOUT, "isolation_level": None, "factory": _SqliteConnection},
        max_overflow=-1,
        hide_parameters=True,
    )
    event.listen(engine, "connect", _use_write_ahead_log)
    # The pool resets every connection that comes back to it.
    event.listen(engine, "reset", lambda connection, *_: connection.close_cursors())
    return engine


def _postgresql(url: str) -> Engine:
    try:
        engine = create_engine(
            "postgresql+psycopg://" + url.partition("://")[2],
            connect_args={
                "connect_timeout": 10,
                "tcp_user_timeout": 20_000,
                "keepalives_idle": 10,
                "prepare_threshold": 1,
            },
            pool_pre_ping=True,
            pool_use_lifo=True,  # the connection used last has its statements prepared
            hide_parameters=True,
        )
    except ImportError:
        raise Unavailable('PostgreSQL needs the postgres extra: pip install ".[postgres]"') from None
    except (exc.ArgumentError, ValueError):
        raise Unavailable(
            "PRESSRUN_DATABASE_URL is not an address like postgresql://user@host/name."
        ) from None

    @event.listens_for(engine, "handle_error")
    def leave_read_only_server(context: ExceptionContext) -> None:
        # It counts as a lost connection, because after a failover only a new one reaches the primary.
        if getattr(context.original_exception, "sqlstate", None) == _READ_ONLY:
            context.is_disconnect = True

    return engine
