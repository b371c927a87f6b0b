"""PgQueuer decides which worker serves which workspace."""

import asyncio
import signal
import threading
from contextlib import closing
from dataclasses import replace
from unittest.mock import Mock

import psycopg
import pytest
from pgqueuer import AsyncpgDriver, Queries

from pressrun.actions import workspaces
from pressrun.actions.caller import as_owner
from pressrun.app import App
from pressrun.core.time import DAY, HOUR, SECOND, to_iso
from pressrun.store.queue_connection import QueueConnection
from pressrun.worker import cluster, loop, serving
from pressrun.worker.cycle import Cycles
from pressrun.worker.loop import Worker
from tests.databases import Postgres
from tests.processes.helpers import Gate, command, holders, published, texts
from tests.processes.launcher import until
from tests.world import World


@pytest.fixture
def database():
    return "postgresql"


@pytest.fixture
def sql(settings):
    with psycopg.connect(settings.database_url, autocommit=True) as connection:
        yield lambda statement: (result := connection.execute(statement)).description and result.fetchall()


def queued(sql):
    return sql("SELECT id FROM pgqueuer WHERE entrypoint = 'pressrun_serve' ORDER BY id")


def client(world, name):
    """Another workspace, with a Slack channel of its name."""
    workspaces.create(world.owner, workspaces.WorkspaceIn(name=name))
    other = World(world.app, world.sandbox)
    other.owner = as_owner(world.app, "owner", name)
    other.connect("slack", name, timeout="5m")
    return other


def in_(world, duration):
    return to_iso(world.clock.now() + duration)


async def test_with_the_manager_stopped_a_worker_sends_nothing(world, http, monkeypatch):
    network = await asyncio.to_thread(world.connect, "slack")
    monkeypatch.setattr(loop, "UPKEEP_EVERY", 0.01)
    cycles, take = [], Cycles.take
    monkeypatch.setattr(Cycles, "take", lambda *arguments: cycles.append(1) or take(*arguments))
    worker = Worker(world.app, http, alone=False)
    managers = cluster.Managers(world.app, worker, lambda _: None)
    await managers.start()
    running = asyncio.create_task(worker.run())
    await asyncio.to_thread(lambda: published(world, world.post("slack", text="First")))

    await managers.stop()
    second = await asyncio.to_thread(world.post, "slack", text="Second")
    before = len(cycles)
    await asyncio.to_thread(until, lambda: len(cycles) > before + 20)
    worker.stop()
    await running

    assert (texts(network), world.target(second)["state"]) == (["First"], "scheduled")
    async with cluster.runner(world.app, http) as successor:
        await successor.run(once=True)
    assert texts(network) == ["First", "Second"]


async def test_a_worker_that_froze_while_it_checked_the_queue_keeps_no_other_from_starting(world, http):
    network = await asyncio.to_thread(world.connect, "slack")
    await asyncio.to_thread(world.post, "slack", text="First")
    frozen = QueueConnection(world.app.database, on_loss=lambda: None)
    await frozen.open()
    async with Queries(AsyncpgDriver(frozen)).schema_lock(), cluster.runner(world.app, http) as worker:
        await worker.run(once=True)
    frozen.close()
    assert texts(network) == ["First"]


def test_two_workers_serve_different_workspaces_at_the_same_moment(world, start):
    bakery, dentist = client(world, "bakery"), client(world, "dentist")
    gate, first = Gate(world.sandbox["slack"], 2), start()
    bread = bakery.post("bakery")
    until(lambda: holders(world.app) == {"bakery": first.pid} and texts(world.sandbox["slack"]))
    second = start()
    until(lambda: second.ready)
    first.send(signal.SIGSTOP)  # only so that the second is the one to pick the next job
    teeth = dentist.post("dentist")
    gate.wait()
    first.send(signal.SIGCONT)

    assert holders(world.app) == {"bakery": first.pid, "dentist": second.pid}
    gate.open()
    published(bakery, bread), published(dentist, teeth)
    until(lambda: holders(world.app) == {})


def test_a_worker_serves_other_workspaces_while_one_is_locked(world, start):
    bakery, dentist = client(world, "bakery"), client(world, "dentist")
    worker = start()
    until(lambda: worker.ready)
    worker.send(signal.SIGSTOP)  # so that it gets both jobs only once the lock is held
    held_up, free = bakery.post("bakery"), dentist.post("dentist")

    with psycopg.connect(world.app.settings.database_url) as locking:
        locking.execute("SELECT 1 FROM workspaces WHERE name = 'bakery' FOR NO KEY UPDATE")
        worker.send(signal.SIGCONT)
        published(dentist, free)

    published(bakery, held_up)


def test_a_dead_workers_post_is_taken_up_once_its_job_is_delivered_again(world, start, sql):
    network = world.connect("mastodon")
    slot, dead = world.post("mastodon"), start(dies="after the call")
    assert dead.wait() == -signal.SIGKILL
    survivor = start(silence=HOUR)
    other = client(world, "bakery")
    published(other, other.post("bakery"))
    assert (world.target(slot)["state"], holders(world.app)["default"]) == ("publishing", dead.pid)

    sql("UPDATE pgqueuer SET heartbeat = now() - interval '2 hours'")

    published(world, slot)
    assert (texts(network), survivor.exit_code) == (["Hello"], None)


def test_a_thawed_holder_cannot_harm_its_successor(world, start, sql):
    network = world.connect("x", timeout="2s", settle="0s", retry=["0s"] * 10)
    slack = world.connect("slack", timeout="5m")
    sleeper = start()
    until(lambda: sleeper.ready)  # a post that is due before then is claimed with no sentinel
    sleeper.arm("after the claim", signal.SIGSTOP)
    first = world.post("x")
    until(lambda: sleeper.sprung)
    gate, second, successor = Gate(slack), world.post("slack"), start(silence=2 * SECOND)
    gate.wait()
    published(world, first)
    before = world.target(first), world.log(second), queued(sql)

    sleeper.send(signal.SIGCONT)
    sleeper.send(signal.SIGTERM)

    assert sleeper.wait() == 0
    assert (world.target(first), world.log(second), queued(sql)) == before
    assert holders(world.app) == {"default": successor.pid}
    gate.open()
    published(world, second)
    assert (texts(network), texts(slack)) == (["Hello"], ["Hello"])


def test_a_worker_that_is_told_to_stop_hands_its_workspaces_on_at_once(world, start):
    network = world.connect("slack", timeout="5m")
    gate, slots = Gate(network), [world.post("slack", text=text) for text in ("First", "Second")]
    leaving = start(silence=DAY, upkeep=DAY)
    gate.wait()
    staying = start(silence=DAY, upkeep=DAY)
    until(lambda: staying.ready)

    leaving.send(signal.SIGTERM)
    until(lambda: leaving.stopping)
    gate.open()

    assert leaving.wait() == 0
    published(world, *slots)
    assert texts(network) == ["First", "Second"]


async def test_calls_in_flight_put_off_recovering_and_releasing_until_a_stop(app, http, monkeypatch):
    worker, second, recovered, released = Worker(app, http, alone=False), 0, [], []
    worker.deliveries.served = {1: 1}
    monkeypatch.setattr(loop, "monotonic", lambda: 100.0 + second)
    monkeypatch.setattr(loop.upkeep, "recover", lambda *_: recovered.append(second))
    monkeypatch.setattr(serving, "release", lambda *_, everything: released.append(second) or set())

    for second in range(9):
        if second == 2:
            worker._in_hand.claims.add(Mock())
        if second == 8:
            worker.stop()
        await worker._take_and_release()

    assert recovered == released == [0, 1, 5, 8]


@pytest.mark.parametrize(
    "loss",
    [
        "UPDATE workspaces SET job_id = NULL, job_due_at = NULL",  # a migration, a move or a restore
        "UPDATE workspaces SET served_by = 'gone'; DELETE FROM pgqueuer",  # a handler's error
        "UPDATE pgqueuer SET payload = '999'",  # in a reinstalled queue, another job can have its id
    ],
)
def test_a_workspace_that_has_work_and_no_job_gets_one(world, settings, sql, loss):
    network = world.connect("slack")
    slot = world.post("slack")
    sql(loss)

    assert command(settings, "worker", "--once").returncode == 0

    assert (texts(network), world.target(slot)["state"]) == (["Hello"], "published")


def test_one_run_for_cron_sends_what_is_due_everywhere_and_keeps_no_workspace(world, settings):
    clients = [client(world, f"client-{number}") for number in range(12)]
    for number, each in enumerate(clients):
        each.post(f"client-{number}"), each.post(f"client-{number}", text="Later", at=in_(world, HOUR))

    assert command(settings, "worker", "--once").returncode == 0

    assert (texts(world.sandbox["slack"]), holders(world.app)) == (["Hello"] * 12, {})


async def test_a_worker_whose_store_hangs_gives_its_workspaces_back(world, http, start, monkeypatch):
    network = await asyncio.to_thread(world.connect, "slack")
    monkeypatch.setattr(loop, "STUCK_AFTER", 0.5)
    hanging, freed, take = threading.Event(), threading.Event(), Cycles.take

    def hang(*arguments):
        if holders(world.app) and not freed.is_set():
            hanging.set()
            freed.wait()
        return take(*arguments)

    monkeypatch.setattr(Cycles, "take", hang)

    def meanwhile():
        first = world.post("slack", text="First")
        until(hanging.is_set)
        other = start(silence=DAY, upkeep=DAY)
        published(world, first)
        other.send(signal.SIGTERM), other.wait()
        freed.set()
        published(world, world.post("slack", text="Second"))

    async with cluster.runner(world.app, http) as worker:
        running = asyncio.create_task(worker.run())
        try:
            await asyncio.to_thread(meanwhile)
        finally:
            freed.set()
            worker.stop()
            await running
    assert texts(network) == ["First", "Second"]


def test_a_job_is_enqueued_only_for_work_that_is_due_before_the_stored_one(world, sql):
    world.connect("slack"), world.connect("slack", "other")
    world.post("slack", text="Tomorrow", at=in_(world, DAY))
    [first] = queued(sql)

    world.post("other", text="Next week", at=in_(world, 7 * DAY))
    assert queued(sql) == [first]
    world.post("slack", text="Soon", at=in_(world, HOUR))
    [second] = queued(sql)
    assert second != first


def test_the_queues_log_keeps_only_the_last_hour(world, sql):
    world.connect("slack")
    world.post("slack", text="Tomorrow", at=in_(world, DAY))
    sql("UPDATE pgqueuer_log SET created = now() - interval '2 hours'")
    world.post("slack", text="Soon", at=in_(world, HOUR))

    serving.sweep(world.app)

    assert sql("SELECT job_id FROM pgqueuer_log") == queued(sql)


def test_the_address_may_name_a_socket_folder_and_options_of_libpq(settings, sandbox, clock):
    server = Postgres("fsync=off")
    server._settings.append(f"unix_socket_directories={server.folder}")
    with server:
        options = f"host={server.folder}&port={server.port}&sslmode=disable&keepalives=1&gssencmode=disable"
        own = replace(settings, database_url=f"postgresql://postgres@/postgres?{options}")
        with closing(App.open(own, clock)) as app:
            world = World(app, sandbox)
            network = world.connect("slack")
            world.post("slack")

            assert command(own, "worker", "--once").returncode == 0

    assert texts(network) == ["Hello"]
