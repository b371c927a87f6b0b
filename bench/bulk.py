"""How late another workspace's posts go while one workspace does the largest work that the limits allow.

Each kind fills the installation, and returns the work to measure. That is given a function to call the API.
"""

import io
import json
import os
import re
import subprocess
import time
from datetime import UTC, datetime, timedelta

from PIL import Image

from bench import rig
from pressrun.actions import workspaces
from pressrun.actions.caller import as_owner
from pressrun.core.time import ManualClock, to_iso

CHANNELS = 50
DAY = 86_400
EVERY = 0.1  # seconds between two of the other workspace's posts
LONGEST = 180  # seconds for which they last


def _fifty_thousand(installation, sink):
    targets = [{"channel": name} for name in installation.connect(sink, CHANNELS)]
    return [body | {"targets": targets} for body in installation.bodies(1000, time.time() + DAY)]


def _a_long_queue(installation, sink):
    installation.connect(sink, 1, posting_times=["09:00", "13:00", "17:00"])
    installation.schedule([body | {"scheduled_at": "queue"} for body in installation.bodies(10_000, 0)])


def _a_backlog(installation, sink, **settings):
    """10,000 posts that fell due ten minutes ago, while their workspace was paused."""
    installation.connect(sink, CHANNELS, **settings)
    workspaces.edit(installation.owner, workspaces.WorkspaceIn(paused=True))
    app, due = installation.app, time.time() - 600
    real, app.clock = app.clock, ManualClock(to_iso(round((due - 60) * 1000)))
    installation.schedule(installation.bodies(10_000, due))
    app.clock = real


def an_import(installation, sink):
    """an import of 50,000 rows"""
    names = installation.connect(sink, CHANNELS)
    start = datetime.now(UTC).replace(tzinfo=None, microsecond=0) + timedelta(days=9)
    rows = (
        f"{start + timedelta(minutes=7 * n)},Post number {n},{names[n % CHANNELS]}" for n in range(50_000)
    )
    sheet = "\n".join(["Time,Text,Channels", *rows]).encode()
    return lambda call: call("POST", "imports", sheet, "text/csv")


def a_batch(installation, sink):
    """a batch of 1,000 slots on 50 channels"""
    items = _fifty_thousand(installation, sink)
    return lambda call: call("POST", "slots/batch", {"items": items})


def long_texts(installation, sink):
    """a batch of drafts with 24 million characters"""
    installation.connect(sink, 1)
    items = installation.bodies(350, time.time() + DAY, text="Many words. " * 5800)
    return lambda call: call("POST", "slots/batch", {"items": [item | {"draft": True} for item in items]})


def a_wide_slot(installation, sink):
    """a slot on 5,000 channels, made, edited and deleted"""
    targets = [{"channel": name} for name in installation.connect(sink, 5000)]

    def work(call):
        body = installation.bodies(1, time.time() + DAY)[0] | {"targets": targets}
        slot = f"slots/{json.loads(call('POST', 'slots', body))['id']}"
        call("PATCH", slot, {"text": "Other words"})
        call("DELETE", slot)

    return work


def many_at_once(installation, sink):
    """1,000 slots on 20 channels: approved, shifted, labelled, cancelled and deleted"""
    targets = [{"channel": name} for name in installation.connect(sink, 20)]
    bodies = installation.bodies(1000, time.time() + DAY)
    installation.schedule([body | {"targets": targets, "review": True} for body in bodies])
    steps = {"approve": {}, "shift": {"by": "1d"}, "label": {"add_labels": ["a"]}, "cancel": {}, "delete": {}}

    def work(call):
        for action, fields in steps.items():
            body = {"ids": [*range(1, 1001)], "action": action, **fields}
            seen = json.loads(call("POST", "slots/bulk", body))
            done = call("POST", "slots/bulk", body | {"confirm": True, "versions": seen["versions"]})
            assert json.loads(done)["count"] == 1000

    return work


def a_queue(installation, sink):
    """a queue of 10,000: reordering, cancelling its head, new rules, a new zone, removing its channel"""
    _a_long_queue(installation, sink)

    def work(call):
        call("POST", "channels/channel-0/queue", {"ids": [10_000]})
        call("POST", "slots/1/cancel")
        call("PATCH", "channels/channel-0", {"posting_times": ["10:00", "15:00"]})
        call("PATCH", "workspace", {"timezone": "Europe/Berlin"})
        call("DELETE", "channels/channel-0")

    return work


def resuming(installation, sink):
    """resuming with 10,000 overdue posts"""
    _a_backlog(installation, sink)
    return lambda call: call("PATCH", "workspace", {"paused": False})


def a_missed_backlog(installation, sink):
    """10,000 posts missed, and replayed"""
    _a_backlog(installation, sink)

    def work(call):
        for name in installation.names:
            call("PATCH", f"channels/{name}", {"max_late": "1m"})
        rig.wait_until(lambda: b'"items":[]' in call("GET", "targets?state=scheduled&limit=1"), every=0.5)
        call("POST", "targets/replay", {"confirm": True})

    return work


def exports(installation, sink):
    """exporting 50,000 posts and their log, and a backup"""
    installation.schedule(_fifty_thousand(installation, sink))
    backup = [rig.PRESSRUN, "backup", installation.app.settings.data_dir / "copy.db"]

    def work(call):
        call("GET", "exports/slots")
        call("GET", "exports/activity")
        subprocess.run(backup, env=installation.environment, check=True, capture_output=True)

    return work


def an_upload(installation, sink):
    """uploading an image of 90 MB"""
    file = io.BytesIO()
    Image.frombytes("RGB", (6000, 5000), os.urandom(90_000_000)).save(file, "PNG", compress_level=0)
    head = b'--edge\r\nContent-Disposition: form-data; name="file"; filename="noise.png"\r\n\r\n'
    form = head + file.getvalue() + b"\r\n--edge--\r\n"
    return lambda call: call("POST", "media", form, "multipart/form-data; boundary=edge")


KINDS = (
    an_import,
    a_batch,
    long_texts,
    a_wide_slot,
    many_at_once,
    a_queue,
    resuming,
    a_missed_backlog,
    exports,
    an_upload,
)


def lateness(sink, installation, kind):
    """The seconds that the work took, and the milliseconds by which each post due meanwhile was late."""
    arrivals = {}

    def has_sent_up_to(instant):
        arrivals.update((int(n), at) for at, _, body in sink.drain() for n in re.findall(r"Due(\d+)", body))
        return all(number in arrivals for number, due in enumerate(dues) if due <= instant)

    with installation.serve() as server:
        work, headers = kind(installation, sink), installation.headers()
        workspaces.create(installation.owner, workspaces.WorkspaceIn(name="small"))
        small = as_owner(installation.app, "bench", "small")
        names, first = installation.connect(sink, 8, "single", small), time.time() + 3
        dues = [round(first + number * EVERY, 3) for number in range(int(LONGEST / EVERY))]
        installation.schedule(
            [installation.bodies(1, due, [names[n % 8]], f"Due{n}")[0] for n, due in enumerate(dues)], small
        )

        def call(method, path, body=None, media_type="application/json"):
            url = f"{server.url}/content/{path}"
            return rig.fetch(url, body, headers | {"Content-Type": media_type}, method)

        rig.wait_until(lambda: has_sent_up_to(max(dues[0], time.time() - 1)), every=0.5)
        began = time.time()
        work(call)
        ended = time.time()
        # What the work leaves behind, such as garbage, can make posts late just after it.
        rig.wait_until(lambda: has_sent_up_to(ended + 1), every=0.5)
    sink.drain()
    late = [(at - dues[n]) * 1000 for n, at in arrivals.items() if began <= dues[n] <= ended + 1]
    return ended - began, late
