"""How long the API and the pages take beside a million targets. The history can be kept for the next run."""

import hashlib
import re
import time
from contextlib import contextmanager, nullcontext
from datetime import UTC, datetime
from pathlib import Path

from bench import burst, furnishing, history, latency, rig
from pressrun.actions.clients import access, links, reviewing
from pressrun.actions.views import short_slots
from pressrun.core.time import DAY, SECOND
from pressrun.store import migrations
from pressrun.store.schema.publishing import channels
from tests.databases import Postgres

BUDGET = 100  # milliseconds
_SHORT = "Short of credits"


def _kept_name(form):
    """A history is of no use with another schema, or once its scheduled posts have fallen due."""
    sources = [*sorted(Path(migrations.__path__[0]).glob("versions/*.py")), Path(history.__file__)]
    digest = hashlib.sha256(b"".join(map(Path.read_bytes, sources))).hexdigest()[:8]
    return f"{form}-{datetime.now(UTC).date()}-{digest}"


@contextmanager
def _kept(folder, is_cluster):
    folder.mkdir(parents=True, exist_ok=True)
    if not is_cluster:
        yield rig.Installation(str(folder), "")
        return
    with Postgres(keep=folder / "postgres") as server:
        yield rig.Installation(str(folder), server.url("postgres"))


@contextmanager
def with_history(sink, form, postgres, keep=None):
    folder = keep and Path(keep) / _kept_name(form)
    is_filled = folder and (folder / "filled").exists()
    if folder and folder.exists() and not is_filled:
        raise SystemExit(f"{folder} is not completely filled. Delete it, unless a run is filling it.")
    with _kept(folder, bool(postgres)) if folder else rig.installation(postgres) as old:
        if is_filled:
            with old.app.database.write() as connection:
                connection.execute(channels.update().values(url=sink.url))
        else:
            old.connect(sink, burst.CHANNELS)
            history.fill(old)
        if folder:
            (folder / "filled").touch()
        yield old


def _client_paths(installation):
    """With 300 posts in review, of which the client has approved a third."""
    owner, now = installation.owner, installation.app.clock.now()
    made = {kind: links.create(owner, links.LinkIn(kind=kind), "")["url"] for kind in links.LASTS}
    client = access.open_link(installation.app, made["review"].rpartition("/")[2])
    missing = 300 - reviewing.overview(client)["counts"]["waiting"]  # a kept history has some already
    names = [f"channel-{number}" for number in range(100)]
    bodies = installation.bodies(missing, (now + 20 * DAY) / SECOND, names, f"For review at {now}")
    installation.schedule([body | {"review": True} for body in bodies])
    for _ in range(100):
        reviewing.approve(client, reviewing.overview(client)["first"], 1)
    post = f"{made['review']}/posts/{reviewing.overview(client)['first']}"
    return [*made.values(), post]


def _working_paths(installation):
    """The pages of what `furnishing` adds, and the previews, which are posted: each with its fields."""
    queue, article = furnishing.furnish(installation)
    waiting = short_slots.search(installation.owner, 1, status="pending_review", cursor=None, limit=25)
    ticked = "&".join(f"post={each['id']}.{each['version']}" for each in waiting["items"])
    paths = [f"/w/1/channels/{queue}/queue", f"/w/1/slots/bulk?action=approve&{ticked}"]
    paths += [f"/slots/{article}{page}" for page in ("", "/review", "/edit")]
    post = {"text": "A new post", "channel": furnishing.SHARED_ON, "when": "now", "key": "bench"}
    written = post | furnishing.ARTICLE | {"blog": "blog-0", "channel": furnishing.SHARED_ON}
    forms = {
        "/w/1/compose/preview?post": post,
        "/w/1/compose/preview?article": written | {"title": "Something new"},
        "/w/1/compose/preview?namesake": written | {"body": "Its title is taken."},
        f"/slots/{article}/preview": written,
        "/slots/290000/preview": post,
        "/slots/123456/correct/preview": {"text": "Corrected"},
    }
    return [*paths, *forms], forms


def _wide_paths(installation):
    workspace, day = furnishing.wide_month(installation)
    views = ("", "&view=week", "&view=list", "&state=scheduled", "&channel=wide-7", "&workspaces=all")
    return [f"/w/{workspace}/calendar?date={day}{view}" for view in views]


def report(installation, repeats=40, only=""):
    # A real installation would not have most of a year's log to prune at once.
    installation.environment["PRESSRUN_RETENTION_DAYS"] = "400"
    client_paths = _client_paths(installation)
    working_paths, forms = _working_paths(installation)
    previews = [path for path in working_paths if re.search("review|approve", path)]
    wide_paths = _wide_paths(installation)
    cookies = {"Cookie": f"{installation.cookies()['Cookie']}; pressrun_browser=bench"}
    with installation.serve() as server:
        page = rig.fetch(f"{server.url}/w/1/compose", None, cookies).decode()
        token = re.search('name="csrf" value="([^"]+)"', page)[1]
        forms = {path: fields | {"csrf": token} for path, fields in forms.items()}
        time.sleep(3)  # in which the chores of a start begin
        rig.wait_until(lambda: not installation.is_doing_chores(), every=0.5)
        for face, paths, headers in (
            ("API", latency.api_paths(installation), installation.headers()),
            ("Dashboard", latency.page_paths(installation) + working_paths, cookies),
            ("Client links", client_paths, {}),
            ("Wide posts", wide_paths, cookies),
            (_SHORT, previews, cookies),
        ):
            chosen = [path for path in paths if only in path]
            with furnishing.few_credits(installation) if face == _SHORT else nullcontext():
                times = latency.requests(server, chosen, headers, repeats, forms)
            for path, tail in times.items():
                print(f"    {tail:5.0f} ms {'!' if tail > BUDGET else ' '} {path[:100]}")
            over = sum(tail > BUDGET for tail in times.values())
            print(f"    {face}: {over} of {len(times)} 95th percentiles are over {BUDGET} ms", flush=True)
