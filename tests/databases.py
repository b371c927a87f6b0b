"""A real PostgreSQL in a temporary folder, for the length of the test run."""

import itertools
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import psycopg
import pytest

from tests.servers.fixtures import free_port, missing


def programs():
    """The folder with initdb, which Debian keeps off the PATH."""
    found = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    return found and Path(found).resolve().parent


class Postgres:
    def __init__(self, *settings, keep=None):
        """With a folder to `keep`, the data stays there, and what is there is used again."""
        self.folder, self._is_kept = Path(keep or tempfile.mkdtemp(prefix="pressrun-pg-")), bool(keep)
        self.folder.mkdir(exist_ok=True)
        self.port = free_port()
        self._settings = [
            "listen_addresses=127.0.0.1",
            f"port={self.port}",
            "unix_socket_directories=",
            *settings,
        ]
        self._names = itertools.count(1)
        # PostgreSQL refuses to run as root.
        self._user = "postgres" if os.geteuid() == 0 else None
        if self._user:
            shutil.chown(self.folder, self._user)

    def __enter__(self):
        if not (self.folder / "data").exists():
            self._run("initdb", "-U", "postgres", "-A", "trust", "-E", "UTF8", "--locale=C", "--no-sync")
        self.control("start")
        return self

    def __exit__(self, *_):
        self.control("stop", "fast" if self._is_kept else "immediate")
        if not self._is_kept:
            shutil.rmtree(self.folder)

    def _run(self, program, *arguments):
        command = [programs() / program, "-D", self.folder / "data", *arguments]
        subprocess.run(command, user=self._user, cwd=self.folder, check=True, stdout=subprocess.DEVNULL)

    def control(self, verb, mode="fast"):
        """start, stop or restart."""
        options = " ".join(f"-c {setting}" for setting in self._settings)
        self._run("pg_ctl", verb, "-w", "-m", mode, "-l", self.folder / "log", "-o", options)

    def url(self, name):
        return f"postgresql://postgres@127.0.0.1:{self.port}/{name}"

    def create(self, template="template0"):
        """A new database's address."""
        name = f"pressrun_{next(self._names)}"
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name} TEMPLATE {template.rpartition('/')[2]}")
        return self.url(name)

    def drop(self, url):
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(f"DROP DATABASE {url.rpartition('/')[2]} (FORCE)")


@pytest.fixture(scope="session")
def postgres():
    if not programs():
        missing("PostgreSQL is not installed: apt-get install postgresql")
    with Postgres("fsync=off") as server:
        yield server
