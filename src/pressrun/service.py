"""The long-running processes: `serve` and `worker`."""

import asyncio
import gc
import logging
import os
import signal
import sys
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from typing import Any

from pressrun.actions.people import accounts
from pressrun.alerts import client_reminders, delivery, events
from pressrun.app import App
from pressrun.automation import (
    day_sums,
    polling,
    repeats,
    retention,
    reviews,
    search_figures,
)
from pressrun.automation.autopilot import drafting, judging, runs
from pressrun.automation.autopilot.updates import adding
from pressrun.core import threads
from pressrun.core.time import HOUR, MINUTE, SECOND
from pressrun.media import library
from pressrun.store import long_changes
from pressrun.worker import tokens, upkeep
from pressrun.worker.chores import Chore, Chores, in_a_thread
from pressrun.worker.counts import batches
from pressrun.worker.loop import Worker

log = logging.getLogger(__name__)

Welcome = Callable[[Any, int], str]  # given the site and its port, what to print once it is served


# What the workers do beside sending.
CHORES = [
    tokens.CHORE,
    polling.CHORE,
    repeats.CHORE,
    runs.CHORE,
    judging.CHORE,
    drafting.CHORE,
    adding.CHORE,
    *delivery.CHORES,
    *events.CHORES,
    upkeep.PLANNING,
    *batches.CHORES,
    # A command that was killed halfway through a large change would otherwise keep its workspace.
    Chore(
        "long changes",
        in_a_thread(lambda app: long_changes.conclude_abandoned(app.database)),
        when=lambda connection, _: long_changes.any_abandoned(connection),
    ),
    day_sums.CHORE,
    search_figures.CHORE,
    Chore("reviews", in_a_thread(reviews.remind), every=MINUTE),
    client_reminders.CHORE,
    Chore("files", in_a_thread(library.prune), every=HOUR),
    Chore("retention", retention.prune, every=HOUR),
]


def run(main: Coroutine[Any, Any, None]) -> None:
    """Run a process's main coroutine, set up for thousands of calls in flight."""
    # A burst makes many short-lived objects, and the default thresholds would rescan them all the time. But a
    # collection stops every thread, so none may have more than two lots of them to go through.
    gc.set_threshold(threads.COLLECT_AFTER, 0, 1000)
    threads.set_switching()
    if sys.platform == "win32":
        asyncio.run(_with_full_collections(main))
        return
    import fcntl
    import resource

    import uvloop

    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
        # Once there are threads, Linux stalls for milliseconds each time the table of sockets doubles.
        os.close(fcntl.fcntl(sys.stdout, fcntl.F_DUPFD, min(most - 1, 4095)))
    uvloop.run(_with_full_collections(main))


def on_signal(stop: Callable[[], object]) -> None:
    loop = asyncio.get_running_loop()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: loop.call_soon_threadsafe(stop))


@asynccontextmanager
async def _runner(app: App) -> AsyncIterator[tuple[Worker, Chores]]:
    async with app.http() as http:
        if app.settings.cluster:
            from pressrun.worker import chore_jobs, cluster

            jobs = chore_jobs.ChoreJobs(app, http, CHORES)
            chores: Chores = jobs
            runner = cluster.runner(app, http, jobs.register)
        else:
            from pressrun.worker import embedded

            chores, runner = Chores(app, http, CHORES), embedded.runner(app, http)
        async with runner as worker, _beside(_prune_cache(app)):
            yield worker, chores


@asynccontextmanager
async def _beside(work: Coroutine[Any, Any, None]) -> AsyncIterator[asyncio.Task[None]]:
    """Runs until the block is left."""
    task = asyncio.create_task(work)
    try:
        yield task
    finally:
        task.cancel()
        await asyncio.wait([task])


async def _with_full_collections(main: Coroutine[Any, Any, None]) -> None:
    """They are made between requests. During bulk work, one would go through all of its objects."""

    async def collect() -> None:
        while True:
            await asyncio.sleep(MINUTE / SECOND)
            if gc.get_count()[2] and threads.are_idle():
                gc.collect()

    async with _beside(collect()):
        await main


async def _prune_cache(app: App) -> None:
    """Each machine has a cache of its own, so this is not a chore, which only one worker would do."""
    while True:
        try:
            await asyncio.to_thread(library.cache(app).prune)
        except OSError as error:
            log.warning("The media cache could not be pruned: %s", error.strerror)
        await asyncio.sleep(HOUR / SECOND)


@asynccontextmanager
async def working(app: App) -> AsyncIterator[asyncio.Task[None]]:
    """A worker and its chores. Leaving waits until the calls in flight are recorded."""
    async with _runner(app) as (worker, chores):
        gc.collect()
        gc.freeze()  # what start-up made stays, and need never be scanned again
        sending = asyncio.create_task(worker.run())
        doing = asyncio.create_task(chores.run())
        try:
            yield sending
        finally:
            worker.stop()
            doing.cancel()
            await asyncio.wait([doing])
            await sending


async def work(app: App) -> None:
    """Until SIGTERM or SIGINT."""
    stopped = asyncio.Event()
    on_signal(stopped.set)
    async with working(app) as sending:
        sending.add_done_callback(lambda _: stopped.set())
        await stopped.wait()


async def work_once(app: App) -> None:
    """Send what is due, for cron. The chores run in between, since they make posts and tell of them."""
    stopped = asyncio.Event()
    async with _runner(app) as (worker, chores):

        def stop() -> None:
            stopped.set()
            worker.stop()

        on_signal(stop)
        for _ in range(2):
            await worker.run(once=True)
            async with _beside(chores.run(once=True)) as doing:
                # A model may write for minutes, and no other worker can start while this one runs.
                while not stopped.is_set() and (await asyncio.wait([doing], timeout=1))[1]:
                    await worker.run(once=True)
                if doing.done():
                    doing.result()


async def serve(app: App, host: str, port: int, *, worker: bool, welcome: Welcome | None = None) -> None:
    """The dashboard, the API and a worker, until SIGTERM or SIGINT, or until the worker dies."""
    stopped = asyncio.Event()
    on_signal(stopped.set)
    from pressrun import api, mcp, web
    from pressrun.api.server import Server, listen

    with listen(host, port) as listener:
        site = api.create(app)
        web.mount(site, app)
        mcp.mount(site)
        port = listener.getsockname()[1]
        greeting = welcome(site, port) if welcome else _welcome(app, host, port)
        server = Server(site)
        async with AsyncExitStack() as stack:
            if worker:
                sending = await stack.enter_async_context(working(app))
                sending.add_done_callback(lambda _: stopped.set())
            serving = asyncio.create_task(server.serve([listener]))
            serving.add_done_callback(lambda _: stopped.set())
            print(greeting, flush=True)
            await stopped.wait()
            server.stop()
        await serving


def _welcome(app: App, host: str, port: int) -> str:
    name = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    local = f"[{name}]:{port}" if ":" in name else f"{name}:{port}"
    lines = [f"Pressrun is running at http://{local}"]
    if link := accounts.first_run_link(app, f"http://{local}"):
        lines += ["", "Open this link to set up your account. It works once:", f"  {link}"]
        if not app.settings.base_url:
            lines += ["", "If this is a remote server, first run this on your own computer:"]
            lines += [f"  ssh -L {port}:{local} USER@SERVER"]
    return "\n".join(lines)
