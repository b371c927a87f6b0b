"""The migrations arrive at the declared schema, and what a release stored opens whole."""

import json
import os
import re
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import inspect, select, text

from pressrun.app import DATABASE_FILE, App
from pressrun.core.settings import Settings
from pressrun.core.time import ManualClock
from pressrun.store.database import Database
from pressrun.store.schema import metadata
from pressrun.store.schema.search import FULL_TEXT
from tests.store.sample import shown
from tests.store.upgrading import DATA, IN_USE, installed
from tests.world import SECRET_KEY, World, both_databases

REWORDED = {"Waiting for review": "Awaiting review"}  # a slot's summary, as the changelog says
RELEASES = sorted(file.parent for file in DATA.glob("*/shown.json"))


@both_databases
def test_the_migrations_arrive_at_the_declared_schema(app):
    def is_declared(_, name, *more):
        """PgQueuer has tables of its own, and each database has its own full-text index."""
        full_text = (FULL_TEXT, "slot_words_by_word") if app.database.sqlite else ()
        return not (name or "").startswith(("pgqueuer", *full_text))

    ours = {"include_object": is_declared}
    with app.database.read() as connection:
        assert compare_metadata(MigrationContext.configure(connection, opts=ours), metadata) == []
        for table in metadata.tables.values():
            declared = {check.name for check in table.constraints if hasattr(check, "sqltext")}
            assert {
                check["name"] for check in inspect(connection).get_check_constraints(table.name)
            } == declared


def definitions(connection):
    """What Alembic does not compare: each index with its condition, and which tables never reuse an id."""
    queries = {
        "sqlite": "SELECT name, iif(type = 'index', sql, instr(sql, 'AUTOINCREMENT') > 0) FROM sqlite_master "
        "WHERE sql IS NOT NULL AND type <> 'trigger' AND name <> 'alembic_version' "
        f"AND name NOT LIKE '{FULL_TEXT}%'",
        "postgresql": "SELECT indexname, indexdef FROM pg_indexes "
        "WHERE schemaname = 'public' AND tablename !~ '^(pgqueuer|alembic)'",
    }
    return dict(connection.execute(text(queries[connection.dialect.name])).all())


@both_databases
def test_the_migrations_keep_partial_indexes_and_autoincrement(request, database, app, tmp_path):
    location = request.getfixturevalue("postgres").create() if database == "postgresql" else tmp_path / "a.db"
    with closing(Database(location)) as plain, plain.write() as declared, app.database.read() as migrated:
        metadata.create_all(declared)
        assert definitions(migrated) == definitions(declared)
        assert "WHERE" in definitions(migrated)["one_call_per_channel"]


@both_databases
def test_the_id_of_a_target_that_was_deleted_before_the_upgrade_is_not_used_again(
    request, database, sandbox, clock, tmp_path
):
    sample = shutil.copytree(IN_USE, tmp_path / "sample")
    with closing(sqlite3.connect(sample / DATABASE_FILE)) as old, old:
        [(deleted,)] = old.execute(
            "DELETE FROM targets WHERE id = (SELECT max(id) FROM targets) RETURNING id"
        )
    settings = Settings(tmp_path / "data", installed(request, sample, tmp_path / "data"), SECRET_KEY)
    with closing(App.open(settings, clock)) as app:
        assert World(app, sandbox).post("later")["targets"][0]["id"] > deleted


def holds(now, then):
    """Whether all that was shown then is shown now. A later release may show more."""
    if isinstance(then, dict):
        return all(
            set(value) <= set(now[name]) if name == "actions" else holds(now[name], value)
            for name, value in then.items()
        )
    if isinstance(then, list):
        return len(now) == len(then) and all(map(holds, now, then))
    return now == REWORDED.get(then, then)


@both_databases
@pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)
def test_a_releases_sample_database_opens_whole(request, database, release, tmp_path):
    folder, stored = tmp_path / "data", json.loads((release / "shown.json").read_text())
    url = installed(request, release, folder)
    with closing(sqlite3.connect(f"{(release / DATABASE_FILE).as_uri()}?immutable=1", uri=True)) as old:
        counts = {
            name: old.execute(f"SELECT count(*) FROM {name}").fetchone()[0] for name in stored["tables"]
        }
    app = App.open(Settings(folder, url, stored["secret_key"]), ManualClock(stored["at"]))
    try:
        assert holds(json.loads(json.dumps(shown(app))), stored["shown"])
        with app.database.read() as connection:
            for name, count in counts.items():
                rows = connection.execute(select(metadata.tables[name])).all()
                assert len(rows) == count
                for column in (column for column in metadata.tables[name].c if column.info.get("sealed")):
                    assert all(app.vault.unseal(row._mapping[column]) for row in rows if row._mapping[column])
    finally:
        app.close()


@both_databases
def test_a_command_that_migrates_shows_each_step_and_only_once(request, database, tmp_path):
    folder, release = tmp_path / "data", RELEASES[0]
    ours = {
        "PRESSRUN_DATA_DIR": str(folder),
        "PRESSRUN_DATABASE_URL": installed(request, release, folder),
        "PRESSRUN_SECRET_KEY": json.loads((release / "shown.json").read_text())["secret_key"],
    }

    def run():
        command = [Path(sys.executable).with_name("pressrun"), "channel", "list", "--json"]
        return subprocess.run(command, env=os.environ | ours, capture_output=True, text=True, check=True)

    first = run()
    steps = re.findall(r"step (\d+) of (\d+): [a-z]", first.stderr)
    assert steps
    assert steps == [(str(number + 1), str(len(steps))) for number in range(len(steps))]
    assert first.stderr.startswith("Backing up")
    assert first.stderr.endswith("The database is migrated.\n")
    assert json.loads(first.stdout)
    assert run().stderr == ""


def test_making_a_new_database_shows_no_steps(tmp_path, caplog):
    App.open(Settings(tmp_path)).close()
    assert [record for record in caplog.records if record.name.startswith("pressrun")] == []
