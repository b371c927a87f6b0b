"""What every measurement stands on: processes, the sink, and an installation to fill."""

import json
import os
import subprocess
import sys
import tempfile
import time
import urllib.error
import urllib.request
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from sqlalchemy import func, insert, select, update

from pressrun.actions import channels, credits, slots, workspaces
from pressrun.actions.caller import as_owner
from pressrun.actions.people import accounts, keys
from pressrun.app import App
from pressrun.core.inputs import ChannelIn, SlotIn
from pressrun.core.settings import Settings
from pressrun.core.time import to_iso
from pressrun.store.schema import publishing
from pressrun.store.schema.chores import chores
from tests.servers.fixtures import free_port

PRESSRUN = Path(sys.executable).with_name("pressrun")
CREDENTIALS = {
    "mastodon": {"access_token": "a-token-to-post-with"},
    "bluesky": {"handle": "a.example", "app_password": "an-app-password"},
}


def fetch(url, body=None, headers=None, method=None):
    data = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
    headers = {"Content-Type": "application/json", **(headers or {})}
    request = urllib.request.Request(url, data, headers, method=method)
    try:
        with urllib.request.urlopen(request, timeout=180) as reply:
            return reply.read()
    except urllib.error.HTTPError as error:
        error.add_note(f"{url} answered: {error.read().decode()[-2000:]}")
        raise


def wait_until(condition, every=0.02, seconds=300):
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"Gave up waiting for {condition}")
        time.sleep(every)


def answers(url):
    try:
        return bool(fetch(url))
    except OSError:
        return False


@contextmanager
def process(*command, environment=None):
    with subprocess.Popen(
        command, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    ) as child:
        try:
            yield child
        finally:
            child.kill()


def cpu_seconds(child):
    fields = Path(f"/proc/{child.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


class Sink:
    def __init__(self, url):
        self.url = url

    def count(self):
        return json.loads(fetch(f"{self.url}/count"))["count"]

    def is_done(self):
        return json.loads(fetch(f"{self.url}/count"))["done"]

    def drain(self):
        """Every (arrival time, idempotency key, body) since the last call."""
        return json.loads(fetch(f"{self.url}/drain"))


@contextmanager
def sink():
    port = free_port()
    with process(sys.executable, "-m", "bench.sink", str(port)):
        wait_until(lambda: answers(f"http://127.0.0.1:{port}/count"))
        yield Sink(f"http://127.0.0.1:{port}")


class Installation:
    """A real data folder, and database, with credits on."""

    def __init__(self, folder, database_url):
        ours = {
            "DATA_DIR": folder,
            "DATABASE_URL": database_url,
            "SECRET_KEY": "the benchmark's key",
            "CONCURRENCY": "1112",  # one workspace gets nine tenths, which is the peer's 1,000 calls
        }
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("PRESSRUN_")}
        self.environment = inherited | {f"PRESSRUN_{name}": value for name, value in ours.items()}
        self.app = App.open(Settings.from_environment(self.environment))
        self.owner = as_owner(self.app, "bench")
        workspaces.edit(self.owner, workspaces.WorkspaceIn(timezone="UTC"))
        credits.grant(self.owner, credits.CreditsIn(amount=10_000_000))
        self.names = []

    def connect(self, sink, count, prefix="channel", caller=None, platform="mastodon", **settings):
        """One channel is connected in earnest. The others copy its row, with accounts of their own."""
        names = [f"{prefix}-{number}" for number in range(count)]
        body = ChannelIn(
            name=names[0],
            platform=platform,
            url=sink.url,
            credentials=CREDENTIALS[platform],
            **settings,
        )
        id = channels.create(caller or self.owner, body)["id"]
        table = publishing.channels
        with self.app.database.write() as connection:
            row = dict(connection.execute(select(table).where(table.c.id == id)).one()._mapping)
            del row["id"]
            if count > 1:
                copies = [
                    row | {"name": name, "account": row["account"] | {"id": name}} for name in names[1:]
                ]
                connection.execute(insert(table), copies)
        self.names = self.names or names
        return names

    def scatter(self):
        """Give each channel a workspace of its own, like the first. Returns their owners, in that order."""
        with self.app.database.write() as connection:
            row = dict(connection.execute(select(publishing.workspaces)).one()._mapping)
            del row["id"]
            making = insert(publishing.workspaces).returning(publishing.workspaces.c.id)
            ids = [connection.scalar(making.values(row | {"name": name})) for name in self.names]
            for name, id in zip(self.names, ids, strict=True):
                connection.execute(update(publishing.channels).filter_by(name=name).values(workspace_id=id))
        return [replace(self.owner, workspace_id=id) for id in ids]

    def bodies(self, count, due, names=None, text="Post number"):
        names, when = names or self.names, to_iso(round(due * 1000))
        return [
            {"text": f"{text} {n}", "targets": [{"channel": names[n % len(names)]}], "scheduled_at": when}
            for n in range(count)
        ]

    def schedule(self, bodies, caller=None):
        for start in range(0, len(bodies), 1000):
            slots.create_many(caller or self.owner, [SlotIn(**body) for body in bodies[start : start + 1000]])

    def charged(self):
        with self.app.database.read() as connection:
            return -connection.scalar(select(func.sum(publishing.workspaces.c.balance)))

    def is_doing_chores(self):
        with self.app.database.read() as connection:
            return connection.scalar(select(func.count(chores.c.run))) > 0

    def headers(self):
        made = keys.create(as_owner(self.app, "bench"), keys.KeyIn(owner=True))
        return {"Authorization": f"Bearer {made['key']}"}

    def cookies(self):
        """The owner's session."""
        account = "bench@example.com", "only for the benchmark"
        if link := accounts.first_run_link(self.app):
            accounts.create_owner(self.app, link.rpartition("/")[2], *account)
        session = accounts.sign_in(self.app, *account)
        return {"Cookie": f"pressrun_session={session}"}

    @contextmanager
    def serve(self):
        port = free_port()
        with process(PRESSRUN, "serve", "--port", str(port), environment=self.environment) as child:
            child.url = f"http://127.0.0.1:{port}"
            wait_until(lambda: answers(f"{child.url}/healthz"), every=0.01, seconds=30)
            yield child

    def worker(self):
        return process(PRESSRUN, "worker", environment=self.environment)


@contextmanager
def installation(postgres=None):
    with tempfile.TemporaryDirectory(prefix="pressrun-bench-") as folder:
        opened = Installation(folder, postgres.create() if postgres else "")
        try:
            yield opened
        finally:
            opened.app.close()
            if postgres:  # or its vacuuming would fall into the next measurement
                postgres.drop(opened.app.settings.database_url)
