"""The backup file, the key, migrations and the move to PostgreSQL."""

import os
import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace

import pytest
from sqlalchemy import delete, exc, func, insert, inspect, select, text, update

from pressrun.actions import alerts, slots, workspaces
from pressrun.actions.clients import access, links, reviewing
from pressrun.actions.views import activity
from pressrun.app import DATABASE_FILE, KEY_FILE, App
from pressrun.core.errors import BadInput, Conflict, Unavailable
from pressrun.core.time import HOUR
from pressrun.operations import backup, rotation
from pressrun.store import chores
from pressrun.store.maintenance import copying, migrate, sealed
from pressrun.store.schema import metadata
from pressrun.store.schema.media import blob_chunks
from pressrun.store.schema.publishing import targets
from pressrun.store.vault import Vault
from tests.world import SECRET_KEY, both_databases

NEW_KEY = "another key for the tests"
SECOND_REVISION = """
import sqlalchemy as sa
from alembic import op

revision = "9999"
down_revision = "{last}"


def upgrade():
    rebuild = "always" if op.get_bind().dialect.name == "sqlite" else "auto"
    with op.batch_alter_table("slots", recreate=rebuild) as slots:
        slots.add_column(sa.Column("colour", sa.Text))
"""


def fill(world):
    world.connect("mastodon")
    alerts.add(world.owner, alerts.DestinationIn(url="https://example.com/hook", kind="webhook"))
    world.post("mastodon", text='Tab\t, "quote", back\\slash,\nnew line, \\N and ☕')
    world.connect("ghost")
    world.article("ghost")
    world.work()
    slot = world.post("mastodon", review=True)
    url = links.create(world.owner, links.LinkIn(kind="review"), "")["url"]
    reviewing.approve(access.open_link(world.app, url.removeprefix("/c/")), slot["id"], 1)
    world.work()
    with world.app.database.write() as connection:
        chunks = [{"digest": "d", "number": n, "data": os.urandom(5000)} for n in range(20)]
        connection.execute(insert(blob_chunks), chunks)
        chores.schedule(connection, chores.Key("retention"), world.clock.now() + HOUR)


def rows(app, but=()):
    with app.database.read() as connection:
        return {
            table.name: connection.execute(select(table).order_by(*table.primary_key)).all()
            for table in metadata.sorted_tables
            if table.name not in but
        }


@pytest.fixture
def upgrade(tmp_path, monkeypatch):
    """Becomes a later version, whose schema has moved on."""

    def run():
        folder = shutil.copytree(migrate._FOLDER, tmp_path / "migrations")
        (folder / "versions/9999_colour.py").write_text(SECOND_REVISION.format(last=migrate.REVISIONS[-1]))
        monkeypatch.setattr(migrate, "_FOLDER", folder)
        monkeypatch.setattr(migrate, "REVISIONS", [*migrate.REVISIONS, "9999"])

    return run


def has_colour(app):
    with app.database.read() as connection:
        return "colour" in [column["name"] for column in inspect(connection).get_columns("slots")]


@both_databases
@pytest.mark.parametrize("into", ["sqlite", "postgresql"])
def test_a_backup_restores_whole_into_either_database(world, back_up, restore, file, into):
    fill(world)
    gone = world.post("mastodon", at=None)
    slots.delete(world.owner, gone["id"])
    back_up()
    after, changed = restore(into), ("workspaces", "activity", "notices")
    assert rows(after.app, changed) == rows(world.app, changed)
    assert all(
        rows(after.app)[name] for name in ("work", "live_posts", "articles", "chores", "deleted_targets")
    )
    assert workspaces.get(after.owner)["paused"]
    assert activity.search(after.owner, q="COLD brew", action="publish_success")["items"]
    new = after.post("mastodon")
    assert new["id"] > gone["id"]
    assert new["targets"][0]["id"] > gone["targets"][0]["id"]
    log = activity.search(after.owner, limit=500)["items"]
    assert len({entry["id"] for entry in log}) == len(log)
    assert file.stat().st_mode & 0o077 == 0
    assert SECRET_KEY.encode() not in file.read_bytes()
    with pytest.raises(exc.IntegrityError), after.app.database.write() as connection:
        connection.execute(update(targets).where(targets.c.state == "published").values(state="scheduled"))


@pytest.mark.parametrize("database", ["postgresql"])
@pytest.mark.parametrize("into", ["sqlite", "postgresql"])
def test_a_restore_keeps_no_id_of_a_job_that_the_backup_lacks(world, back_up, restore, into):
    def jobs(app):
        return [(row.job_id, row.job_due_at, row.served_by) for row in rows(app)["workspaces"]]

    world.connect("mastodon")
    world.post("mastodon")
    assert jobs(world.app) != [(None, None, None)]
    back_up()
    assert jobs(restore(into).app) == [(None, None, None)]


@pytest.mark.parametrize("database", ["postgresql"])
def test_a_backup_is_of_one_moment(world, back_up, file, monkeypatch):
    world.connect("mastodon")
    batches = copying._batches

    def with_a_write_between(*arguments):
        world.post("mastodon")
        return batches(*arguments)

    monkeypatch.setattr(copying, "_batches", with_a_write_between)
    back_up()
    with closing(sqlite3.connect(file)) as copy:
        assert copy.execute("SELECT count(*) FROM targets").fetchone() == (0,)


def test_a_backup_does_not_wait_for_a_writer(world, back_up, restore):
    with world.app.database.write() as connection, ThreadPoolExecutor() as pool:
        connection.execute(text("UPDATE workspaces SET name = 'uncommitted'"))
        pool.submit(back_up).result()
    assert workspaces.get(restore().owner)["name"] == "default"


def test_a_backup_replaces_only_a_backup(world, back_up, empty, file):
    back_up()
    back_up()
    with pytest.raises(Conflict, match="not a backup"):
        backup.back_up(world.app.settings, world.app.settings.data_dir / DATABASE_FILE)
    with pytest.raises(Unavailable, match="no installation"):
        backup.back_up(empty(), file)
    with pytest.raises(Unavailable, match="could not be written"):
        backup.back_up(world.app.settings, file.parent / "nowhere/file")


@pytest.mark.parametrize("key", ["", NEW_KEY])
def test_without_the_right_key_nothing_is_written(back_up, empty, file, key):
    back_up()
    settings = empty(secret_key=key)
    with pytest.raises(Unavailable, match="nothing was restored"):
        backup.restore(settings, file)
    assert not settings.data_dir.exists()


@pytest.mark.parametrize("inside", [True, False])
def test_the_key_comes_from_the_backup_or_a_file(back_up, empty, file, reopen, tmp_path, inside):
    back_up(with_key=inside)
    (tmp_path / "old.key").write_text(f"{SECRET_KEY}\r\n", "utf-8-sig")
    settings = empty(secret_key="")
    backup.restore(settings, file, None if inside else tmp_path / "old.key")
    assert {path.name for path in settings.data_dir.iterdir()} == {DATABASE_FILE, KEY_FILE}
    assert SECRET_KEY.encode() not in (settings.data_dir / DATABASE_FILE).read_bytes()
    assert workspaces.get(reopen(settings).owner)["paused"]


@both_databases
def test_a_restore_overwrites_nothing(world, back_up, file):
    back_up()
    with pytest.raises(Conflict):
        backup.restore(world.app.settings, file)


@pytest.mark.parametrize(
    "spoil", [lambda data: b"", lambda data: data[: len(data) // 2], lambda data: data[1:]]
)
def test_a_damaged_file_is_refused(back_up, empty, file, spoil):
    back_up()
    file.write_bytes(spoil(file.read_bytes()))
    with pytest.raises(BadInput):
        backup.restore(empty(), file)


@both_databases
def test_a_later_version_restores_an_earlier_backup(world, back_up, restore, upgrade, database):
    fill(world)
    upgrade()
    back_up()
    after = restore(database)
    assert has_colour(after.app)
    assert rows(after.app)["targets"] == rows(world.app)["targets"]


@both_databases
def test_a_migration_is_preceded_by_a_backup_and_loses_nothing(world, reopen, upgrade, empty):
    fill(world)
    before, revision = rows(world.app), migrate.REVISIONS[-1]
    upgrade()
    after = reopen(world.app.settings)
    assert has_colour(after.app)
    assert rows(after.app) == before
    with after.app.database.write() as connection:
        connection.execute(delete(metadata.tables["slots"]))
        assert connection.scalar(select(func.count()).select_from(targets)) == 0
    kept = world.app.settings.data_dir / f"backups/schema-{revision}.db"
    backup.restore(empty(), kept)
    assert rows(reopen(empty()).app)["targets"] == before["targets"]


def test_without_its_backup_there_is_no_migration(world, upgrade):
    upgrade()
    (world.app.settings.data_dir / "backups").touch()
    with pytest.raises(Unavailable, match="could not be written"):
        App.open(world.app.settings)
    assert not has_colour(world.app)


@both_databases
def test_a_database_or_backup_from_a_newer_version_is_refused(world, back_up, file, empty):
    back_up()
    with closing(sqlite3.connect(file)) as copy, copy:
        copy.execute("UPDATE alembic_version SET version_num = '9999'")
    with world.app.database.write() as connection:
        connection.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(Unavailable, match="database is from a newer"):
        App.open(world.app.settings)
    with pytest.raises(Unavailable, match="backup is from a newer"):
        backup.restore(empty(), file)


def test_a_move_is_whole_and_the_old_folder_no_longer_opens(world, postgres, reopen):
    fill(world)
    sent = len(world.sandbox["mastodon"].posts)
    waiting = world.post("mastodon", text="Later")
    before, old = rows(world.app), world.app.settings
    new = replace(old, database_url=postgres.create())
    with pytest.raises(Conflict, match="is running"):
        backup.move(new)
    world.app.close()
    assert backup.move(new)["rows"] == sum(map(len, before.values()))
    after = reopen(new)
    assert rows(after.app) == before
    after.post("mastodon", text="New")
    after.work()
    assert after.target(waiting)["state"] == "published"
    assert len(world.sandbox["mastodon"].posts) == sent + 2
    with pytest.raises(Unavailable, match="has moved"):
        App.open(old)
    with pytest.raises(Unavailable, match="has moved"):
        backup.move(replace(old, database_url=postgres.create()))


def test_a_move_that_fails_changes_neither_side(world, postgres, monkeypatch, reopen):
    fill(world)
    world.app.close()
    new = replace(world.app.settings, database_url=postgres.create())
    with monkeypatch.context() as broken, pytest.raises(ZeroDivisionError):
        broken.setattr(copying, "_set_last_id", lambda *_: 1 / 0)
        backup.move(new)
    reopen(world.app.settings).app.close()
    assert backup.move(new)["rows"]


def secrets(app, key):
    with app.database.read() as connection:
        stored = list(sealed.values(connection))
    app.close()
    return [Vault(key).unseal(value) for value in stored]


@both_databases
def test_rotating_a_key_from_the_environment(world, reopen):
    fill(world)
    before, settings = secrets(world.app, SECRET_KEY), world.app.settings
    with pytest.raises(BadInput, match="NEW,OLD"):
        rotation.rotate(settings)
    assert rotation.rotate(replace(settings, secret_key=f"{NEW_KEY},{SECRET_KEY}"))["values"] == 4
    assert secrets(world.app, NEW_KEY) == before
    with pytest.raises(Unavailable):
        App.open(settings)


@pytest.mark.parametrize("crash_at", [0, 1, 2, None])
def test_rotating_a_key_file_survives_a_crash_at_any_step(world, monkeypatch, crash_at):
    fill(world)
    settings = replace(world.app.settings, secret_key="")
    file, write, steps = settings.data_dir / KEY_FILE, rotation.replace_private, iter(range(3))
    file.write_text(SECRET_KEY)
    with pytest.raises(Conflict, match="is running"):
        rotation.rotate(settings)
    before = secrets(world.app, SECRET_KEY)
    if crash_at is not None:
        with monkeypatch.context() as broken, pytest.raises(ZeroDivisionError):
            broken.setattr(
                rotation, "replace_private", lambda *a: 1 / 0 if next(steps) == crash_at else write(*a)
            )
            rotation.rotate(settings)
        assert secrets(world.app, file.read_text()) == before
    kept = rotation.rotate(settings)["old_key_file"]
    assert secrets(world.app, file.read_text()) == before
    assert SECRET_KEY not in file.read_text()
    assert any(SECRET_KEY in path.read_text() for path in settings.data_dir.glob("secret.key.until-*"))
    assert kept.startswith(f"{file}.until-")


def test_a_backup_does_not_take_the_place_of_the_databases_log(app):
    with pytest.raises(Conflict, match="the database uses"):
        backup.back_up(app.settings, app.settings.data_dir / "pressrun.db-wal")
