"""How long single things take: a lone post, a request, a command."""

import statistics
import subprocess
import time
from functools import partial
from pathlib import Path
from urllib.parse import urlencode

from bench import history, rig
from pressrun.actions import workspaces
from pressrun.actions.caller import as_owner
from pressrun.core.time import DAY, to_iso


def timed(work):
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def lateness(sink, installation, count=40):
    """Milliseconds from each post's time until the network has it, with the worker otherwise idle."""
    with installation.serve():
        dues = [round(time.time() + 2 + number * 0.317, 3) for number in range(count)]
        for due in dues:
            installation.schedule(installation.bodies(1, due))
        time.sleep(dues[-1] + 0.5 - time.time())
    return [(at - due) * 1000 for (at, _, _), due in zip(sink.drain(), dues, strict=True)]


def idle(installation, seconds=30):
    """Seconds until it answers, megabytes resident, and the share of a core."""
    began = time.perf_counter()
    with installation.serve() as server:
        started = time.perf_counter() - began
        time.sleep(2)
        before = rig.cpu_seconds(server)
        time.sleep(seconds)
        resident = int(Path(f"/proc/{server.pid}/statm").read_text().split()[1]) * 4096 / 1e6
        return started, resident, (rig.cpu_seconds(server) - before) / seconds


def beside_trouble(sink, other_sink, installation, words):
    """Milliseconds by which another workspace's single post is late, half a second into 10,000 posts."""
    workspaces.create(installation.owner, workspaces.WorkspaceIn(name="small"))
    small = as_owner(installation.app, "bench", "small")
    names = installation.connect(other_sink, 1, "single", small)
    with installation.serve():
        due = round(time.time() + 8)
        installation.schedule(installation.bodies(10_000, due, text=words))
        installation.schedule(installation.bodies(1, due + 0.5, names, "Single"), small)
        time.sleep(due + 3 - time.time())
    [arrived] = [at for at, _, body in other_sink.drain() if "Single" in body]
    sink.drain()
    return (arrived - due - 0.5) * 1000


def after_a_death(sink, installation):
    """Seconds from a worker's death until another has sent the next post of the workspace that it served."""
    with installation.worker() as doomed:
        installation.schedule(installation.bodies(1, time.time() + 3, installation.names[:1], "stall"))
        rig.wait_until(sink.count)
        with installation.serve():
            doomed.kill()
            died = time.time()
            installation.schedule(installation.bodies(1, died + 0.1, installation.names[1:], "Next"))
            rig.wait_until(lambda: sink.count() > 1)
    return next(at for at, _, body in sink.drain() if "Next" in body) - died


def scheduling(installation, count=10_000):
    """Targets a second through slots/batch."""
    bodies, headers = installation.bodies(count, time.time() + 86_400), installation.headers()
    with installation.serve() as server:
        batches = [{"items": bodies[start : start + 1000]} for start in range(0, count, 1000)]
        return count / timed(
            lambda: [rig.fetch(f"{server.url}/content/slots/batch", batch, headers) for batch in batches]
        )


def requests(server, paths, headers, repeats=40, forms=None):
    """The 95th percentile of each path, in milliseconds. One that has fields in `forms` is posted."""
    found = {}
    for path in paths:
        form = (forms or {}).get(path)
        sent = headers | ({"Content-Type": "application/x-www-form-urlencoded"} if form else {})
        ask = partial(rig.fetch, server.url + path, form and urlencode(form, doseq=True).encode(), sent)
        times = [timed(ask) for _ in range(repeats + 1)]
        found[path] = statistics.quantiles(times[1:], n=20)[-1] * 1000
    return found


def searches(then):
    """Words that every post has, that few or none have, and that only old ones have; and the filters."""
    common, usual, rare = (history.VOCABULARY[rank] for rank in (0, 200, 20_000))
    words = ["ordinary", "ord", common, usual, rare, f"{common} {rare}", "formerly", "123456", "123"]
    words += ["cafe", "喫茶", "nowhere", "formerly nowhere", "ordinary post number 7"]
    filters = [{"label": "Paid"}, {"label": "Campaign 3"}, {"channel": "channel-7"}, {"to": then}]
    filters += [{"q": "formerly", "status": status} for status in ("published", "scheduled", "failed")]
    filters += [{"q": "formerly", "label": "Paid", "channel": "channel-7"}, {"q": rare, "from": then}]
    return [*map(urlencode, [*({"q": each} for each in words), *filters])]


LOG_SEARCHES = [
    *(f"q={words}" for words in ("ordinary", "formerly", "123456", "busy", "nowhere")),
    *("channel=channel-7", "channel=channel-7&q=formerly", "channel=channel-7&action=retry"),
]


def api_paths(installation):
    then = installation.app.clock.now() - 200 * DAY
    window = f"from={to_iso(then)}&to={to_iso(then + 30 * DAY)}"
    lists = {
        "slots": ["", "status=published", "status=failed", "cursor=100000", *searches(to_iso(then))],
        "targets": [
            "",
            window,
            "state=scheduled",
            "state=published",
            "state=publishing",
            "code=DEAD_LETTER",
            "channel=channel-7",
            "channel=channel-7&state=scheduled",
        ],
        "activity": [
            "",
            window,
            "slot=123456",
            "action=publish_failed",
            "action=publish_success",
            *LOG_SEARCHES,
        ],
        "channels": [""],
        "results": ["", window, "from=200d", "from=364d"],
        "results/posts": ["", window],
        "results/articles/1234": [""],
    }
    details = ["slots/123456", "targets/654321", "channels/channel-7", "credits", "notices"]
    paths = [f"{name}?{query}".rstrip("?") for name, queries in lists.items() for query in queries]
    return [f"/content/{path}" for path in paths + details] + ["/healthz"]


def page_paths(installation):
    then = to_iso(installation.app.clock.now() - 200 * DAY)[:10]
    calendars = ["", f"date={then}", "view=week", "view=list", "channel=channel-7", "state=failed"]
    lists = "slots review manual failed failed/replay channels activity notices credits compose settings"
    paths = ["", *(f"/calendar?{query}" for query in calendars), *(f"/{name}" for name in lists.split())]
    lists = "articles autopilot autopilot/settings feeds feeds/new import channels/new resume workspaces"
    paths += [f"/{name}" for name in lists.split()]
    paths += [f"/settings/{name}" for name in ("account", "alerts", "keys", "links", "members")]
    paths += [
        "/articles?q=nowhere",
        "/articles/1234",
        "/compose/channels?q=channel-9",
        "/channels/new/mastodon",
    ]
    paths += [
        "/results/report",
        "/results",
        "/results?from=200d",
        "/results?from=364d",
        "/results/articles/1234",
    ]
    paths += [f"/slots?{query}" for query in ("status=scheduled", "status=failed", *searches(then))]
    paths += [f"/activity?{query}" for query in ("slot=123456", *LOG_SEARCHES)]
    ticked = "&".join(f"post={id}.1" for id in range(290_000, 290_025))
    actions = ("cancel", "delete", "label&add_labels=New", "shift&number=1&unit=d")
    paths += [f"/slots/bulk?action={each}&{ticked}" for each in actions]
    paths += ["/calendar?workspaces=all", "/channels/7", "/channels/7/resume", "/compose/uploads"]
    of_a_post = [f"/slots/123456{page}" for page in ("", "/duplicate", "/correct", "/withdraw")]
    of_a_post += ["/slots/290000", "/slots/290000/edit", "/targets/654321/withdraw"]
    return [f"/w/1{path}" for path in paths] + of_a_post


def command(installation, *arguments):
    """Median seconds."""

    def run():
        subprocess.run(
            [rig.PRESSRUN, *arguments], env=installation.environment, check=True, capture_output=True
        )

    return statistics.median(timed(run) for _ in range(7))
