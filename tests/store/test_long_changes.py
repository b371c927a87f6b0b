"""Large changes on SQLite: they let other workspaces write, and are still all or nothing."""

import os
import shutil
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest
from sqlalchemy import event, text
from sqlalchemy.exc import IntegrityError

from pressrun import service
from pressrun.actions import channels, imports, slots, workspaces
from pressrun.actions.caller import as_owner
from pressrun.actions.views import find
from pressrun.app import App
from pressrun.core.errors import BadInput, Conflict
from pressrun.core.inputs import ChannelIn, SlotIn
from pressrun.core.live_post import LivePost
from pressrun.core.settings import Settings
from pressrun.core.time import ManualClock
from pressrun.operations import backup
from pressrun.store import long_changes, search_index
from pressrun.store.records import Target
from tests.chores import do
from tests.world import SECRET_KEY, World

SLOTS, NAMES, STEP = 40, ["one", "two", "three"], 25
SMALL_STEPS = {"MANY_ROWS": 10, "STEP": STEP}


def batch(caller, last="The last", key="the key"):
    targets = [{"channel": name} for name in NAMES]
    texts = [*(f"Post {n}" for n in range(SLOTS - 1)), last]
    bodies = [SlotIn(text=text, targets=targets, scheduled_at="2027-03-02T09:00:00Z") for text in texts]
    return slots.create_many(caller, bodies, key=key)


def count(app, table):
    with app.database.read() as connection:
        return connection.scalar(text(f"SELECT count(*) FROM {table}"))


def listed(caller):
    return [len(slot["targets"]) for slot in find.slots(caller, limit=100)["items"]]


@pytest.fixture(autouse=True)
def small_steps(monkeypatch, world):
    for name, value in SMALL_STEPS.items():
        monkeypatch.setattr(long_changes, name, value)
    for name in NAMES:
        world.connect("mastodon", name)


@pytest.fixture
def other(world):
    workspaces.create(world.owner, workspaces.WorkspaceIn(name="other"))
    second = World(world.app, world.sandbox)
    second.owner = as_owner(world.app, "owner", "other")
    second.connect("mastodon", "theirs")
    return second


@pytest.fixture
def rows_written(app):
    """For each transaction that commits from now on, without the full-text index's own pages."""
    counts = []

    @event.listens_for(app.database.engine, "after_cursor_execute")
    def count_rows(connection, cursor, statement, *_):
        before = 0 if statement == "BEGIN IMMEDIATE" else connection.info.get("rows", 0)
        connection.info["rows"] = before + max(cursor.rowcount, 0)

    @event.listens_for(app.database.engine, "commit")
    def commit(connection):
        counts.append(connection.info["rows"])

    return counts


def between_steps(monkeypatch, app, act):
    """Call `act` each time that this thread's change has given up the write lock after a step."""
    thread, acting = threading.current_thread(), threading.Lock()

    def give_way(_):
        if threading.current_thread() is thread and acting.acquire(blocking=False):
            act()
            acting.release()

    monkeypatch.setattr(app.database, "give_way", give_way)


def test_a_large_batch_is_written_a_few_rows_at_a_time(world, rows_written):
    batch(world.owner)
    assert listed(world.owner) == [3] * SLOTS
    assert sum(rows_written) > 10 * STEP and max(rows_written) <= STEP + 3  # and the step's own row
    world.work(after="1d")
    assert {slot["status"] for slot in find.slots(world.owner, limit=100)["items"]} == {"published"}


@pytest.mark.parametrize(
    "act",
    [
        lambda world: slots.cancel(world.owner, 1),
        lambda world: slots.delete(world.owner, 1),
        lambda world: world.post("one", at="2027-03-01T12:00:00Z"),
        lambda world: imports.run(world.owner, b"Time,Text,Channels\n2027-03-01 12:00,Imported,one"),
        lambda world: channels.edit(world.owner, "one", ChannelIn(posting_times=["15:00"])),
        lambda world: world.configure(timezone="Asia/Tokyo"),
        lambda world: channels.remove(world.owner, "one"),
    ],
    ids=[
        "cancelling",
        "deleting",
        "a new post",
        "an import",
        "new rules",
        "a new zone",
        "removing its channel",
    ],
)
def test_a_long_queue_is_moved_a_few_rows_at_a_time(world, rows_written, act):
    world.configure(timezone="UTC")
    channels.edit(world.owner, "one", ChannelIn(posting_times=["12:00"]))
    queued = [SlotIn(text=f"Post {n}", targets=[{"channel": "one"}], scheduled_at="queue") for n in range(60)]
    last = slots.create_many(world.owner, queued)[-1]
    rows_written.clear()
    act(world)
    assert world.target(last) != last["targets"][0]
    assert sum(rows_written) > 4 * STEP and max(rows_written) <= STEP + 3


def test_new_credentials_do_not_keep_the_write_lock_while_the_steps_are_stored(world, monkeypatch):
    batch(world.owner)
    stored, credentials = [], world.sandbox["mastodon"].account("one")["credentials"]
    between_steps(monkeypatch, world.app, lambda: stored.append(count(world.app, "change_steps")))
    channels.edit(world.owner, "one", ChannelIn(credentials=credentials, weekly_cap=3))
    assert stored[:3] == [1, 2, 3]


def test_a_few_posts_with_long_texts_are_written_one_at_a_time(world, rows_written):
    body = {"targets": [{"channel": "one"}], "draft": True}
    words = " ".join(map(str, range(2000)))  # all different, so that their row in the index is long too
    made = slots.create_many(world.owner, [SlotIn(text=f"{n} {words}", **body) for n in range(5)])
    assert [world.slot(slot)["text"] for slot in made] == [slot["text"] for slot in made]
    assert len(rows_written) > 20 and max(rows_written) < 10


def test_the_words_of_a_long_text_are_found_without_the_write_lock(world, monkeypatch):
    locked, words_of = [], search_index.words_of

    def noting_the_lock(text):
        locked.append(world.app.database.writer.locked())
        return words_of(text)

    monkeypatch.setattr(search_index, "words_of", noting_the_lock)
    for words in (1, 2000):
        slots.create(world.owner, SlotIn(text="Word " * words, targets=[{"channel": "one"}], draft=True))
    assert locked == [True, False]


def test_the_worker_frees_the_workspace_of_a_command_that_was_killed(world, settings):
    kill_during_a_batch(settings, "targets")
    do(world, *(chore for chore in service.CHORES if chore.kind == "long changes"))
    assert (count(world.app, "targets"), count(world.app, "long_changes")) == (3 * SLOTS, 0)


def test_another_workspace_schedules_and_sends_between_the_steps(world, other, monkeypatch):
    sent = []

    def post():
        slot = other.post("theirs", text=f"Meanwhile {len(sent)}")
        other.work()
        sent.append(other.slot(slot)["status"])

    between_steps(monkeypatch, world.app, post)
    batch(world.owner)
    assert len(sent) > 10 and set(sent) == {"published"}
    assert listed(world.owner) == [3] * SLOTS


def test_the_worker_leaves_out_a_workspace_that_a_long_change_holds(world, other, monkeypatch):
    locked = []

    def lock():
        with world.app.change("worker") as change:
            locked.append(change.lock([1, 2], wait=False))

    between_steps(monkeypatch, world.app, lock)
    batch(world.owner)
    assert locked and all(ids == {2} for ids in locked)


def test_readers_see_all_of_a_batch_or_none(world, monkeypatch):
    seen, has_looked, wait = [], threading.Semaphore(0), long_changes._wait
    monkeypatch.setattr(long_changes, "_wait", lambda *given: (has_looked.release(), wait(*given)))

    def read():
        seen.append(readers.submit(listed, world.owner))
        seen[-1].add_done_callback(lambda _: has_looked.release())
        assert has_looked.acquire(timeout=30)

    with ThreadPoolExecutor(100) as readers:
        between_steps(monkeypatch, world.app, read)
        batch(world.owner)
    assert {tuple(each.result()) for each in seen} == {(), (3,) * SLOTS}


def test_a_writer_in_another_process_waits_for_the_whole_change(world, settings, monkeypatch):
    def count_under_lock():
        with as_owner(second, "cli").change():
            return count(second, "targets")

    seen = []
    with closing(App.open(settings, world.clock)) as second, ThreadPoolExecutor(1) as thread:
        between_steps(monkeypatch, world.app, lambda: seen.append(thread.submit(count_under_lock)))
        batch(world.owner)
    assert {each.result() for each in seen} == {3 * SLOTS}


def test_a_long_change_that_is_refused_leaves_nothing_and_frees_its_workspace(world):
    with pytest.raises(BadInput, match=f"items.{SLOTS - 1}"):
        batch(world.owner, last="Too long. " * 100)
    assert [count(world.app, table) for table in ("slots", "idempotency_keys", "long_changes")] == [0, 0, 0]
    assert len(batch(world.owner)) == SLOTS


def test_a_long_change_whose_new_name_is_taken_saves_nothing(world):
    workspaces.create(world.owner, workspaces.WorkspaceIn(name="other"))
    batch(world.owner)
    with pytest.raises(IntegrityError), world.owner.change() as change:
        change.edit(world.owner.workspace(change), name="other")
        for target in change.load(Target, range(1, 3 * SLOTS)).values():
            change.edit(target, text="Changed")
    assert count(world.app, "change_steps") == count(world.app, "targets WHERE text = 'Changed'") == 0
    assert world.post("one")["status"] == "scheduled"


def test_a_later_step_that_is_refused_pauses_the_workspace_and_says_so(world):
    batch(world.owner)
    with pytest.raises(Conflict, match="only a part of it was saved"), world.owner.change() as change:
        for target in change.load(Target, range(1, 3 * SLOTS + 1)).values():
            change.edit(target, text="Changed")
        change.add_live_post(target, LivePost("1", None))
        target.parts = ()  # so that the next is stored as the first part again
        change.add_live_post(target, LivePost("2", None))
    assert count(world.app, "change_steps") == count(world.app, "long_changes") == 0
    assert [notice["message"] for notice in world.notices("warning")] == [long_changes.IN_PART]
    world.work(after="1d")
    assert count(world.app, "targets WHERE state != 'scheduled'") == 0


def test_the_worker_leaves_a_long_change_to_its_living_process(world, monkeypatch):
    [chore], due = (each for each in service.CHORES if each.kind == "long changes"), set()

    def ask():
        with world.app.database.read() as connection:
            due.add(chore.when(connection, world.clock.now()))

    between_steps(monkeypatch, world.app, ask)
    batch(world.owner)
    assert due == {False}


def test_a_backup_taken_between_any_two_steps_holds_all_of_a_batch_or_none(
    world, settings, tmp_path, monkeypatch
):
    files = []

    def back_up():
        files.append(tmp_path / f"{len(files)}.db")
        backup.backups.write(world.app.database, files[-1], world.clock.now())

    between_steps(monkeypatch, world.app, back_up)
    batch(world.owner)
    found = []
    for file in (files[1], files[-5]):
        elsewhere = replace(settings, data_dir=tmp_path / "restored")
        backup.restore(elsewhere, file, clock=world.clock)
        with closing(App.open(elsewhere, world.clock)) as app:
            found.append((count(app, "targets"), count(app, "change_steps")))
        shutil.rmtree(elsewhere.data_dir)
    assert found == [(0, 0), (3 * SLOTS, 0)]


def die_during_a_batch(folder, when):
    """Run as a process of its own."""
    vars(long_changes).update(SMALL_STEPS)
    app = App.open(Settings(Path(folder), "", SECRET_KEY), ManualClock())

    def give_way(_):
        if count(app, when):
            os.kill(os.getpid(), signal.SIGKILL)

    app.database.give_way = give_way
    batch(as_owner(app, "owner"))


def kill_during_a_batch(settings, when):
    """As soon as the table `when` has a row."""
    code = f"import {__name__} as test; test.die_during_a_batch({str(settings.data_dir)!r}, {when!r})"
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    assert subprocess.run([sys.executable, "-c", code], env=environment).returncode == -signal.SIGKILL


@pytest.mark.parametrize("restarts", [True, False], ids=["at the next start", "by a running process"])
@pytest.mark.parametrize(("when", "kept"), [("change_steps", 0), ("targets", SLOTS)])
def test_a_batch_whose_process_is_killed_is_saved_whole_or_not_at_all(world, settings, when, kept, restarts):
    kill_during_a_batch(settings, when)
    assert count(world.app, "change_steps") and count(world.app, "targets") < 3 * SLOTS
    if restarts:
        App.open(settings, world.clock).close()
        assert count(world.app, "targets") == 3 * kept
    assert listed(world.owner) == [3] * kept
    # The client got no reply, and sends its request again.
    assert len(batch(world.owner)) == SLOTS and listed(world.owner) == [3] * SLOTS
    assert count(world.app, "change_steps") == count(world.app, "long_changes") == 0
