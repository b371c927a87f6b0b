"""How late another workspace's posts go while one workspace does the largest work that the limits allow."""

import re
import time
from datetime import UTC, datetime, timedelta

from bench import rig
from pressrun.actions import workspaces
from pressrun.actions.caller import as_owner

CHANNELS = 50
EVERY = 0.2  # seconds between two of the other workspace's posts
LONGEST = 180  # seconds for which they last


def an_import(installation, server):
    """50,000 rows"""
    start, names = (
        datetime.now(UTC).replace(tzinfo=None, microsecond=0) + timedelta(days=9),
        installation.names,
    )
    rows = (
        f"{start + timedelta(minutes=7 * n)},Post number {n},{names[n % CHANNELS]}" for n in range(50_000)
    )
    sheet, headers = "\n".join(["Time,Text,Channels", *rows]).encode(), installation.headers()
    return lambda: rig.fetch(f"{server.url}/content/imports", sheet, headers | {"Content-Type": "text/csv"})


def a_batch(installation, server):
    """1,000 slots on 50 channels each"""
    targets, headers = [{"channel": name} for name in installation.names], installation.headers()
    items = [body | {"targets": targets} for body in installation.bodies(1000, time.time() + 86_400)]
    return lambda: rig.fetch(f"{server.url}/content/slots/batch", {"items": items}, headers)


def lateness(sink, installation, prepare):
    """The seconds that the work took, and the milliseconds by which each post due meanwhile was late."""
    installation.connect(sink, CHANNELS)
    workspaces.create(installation.owner, workspaces.WorkspaceIn(name="small"))
    small = as_owner(installation.app, "bench", "small")
    names = installation.connect(sink, 8, "single", small)
    with installation.serve() as server:
        work, first = prepare(installation, server), time.time() + 3
        dues = [round(first + number * EVERY, 3) for number in range(int(LONGEST / EVERY))]
        installation.schedule(
            [installation.bodies(1, due, [names[n % 8]], f"Due{n}")[0] for n, due in enumerate(dues)], small
        )
        time.sleep(max(0, first + 1 - time.time()))
        began = time.time()
        work()
        ended = time.time()
        rig.wait_until(lambda: sink.count() > (ended + 1 - first) / EVERY)
    arrivals = ((dues[int(re.search(r"Due([0-9]+)", body)[1])], at) for at, _, body in sink.drain())
    return ended - began, [(at - due) * 1000 for due, at in arrivals if began <= due <= ended]
