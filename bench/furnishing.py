"""What a history lacks, and some pages need: a blog, a queue, uploads, wide posts, and too few credits."""

import io
from contextlib import contextmanager
from datetime import timedelta

from PIL import Image
from sqlalchemy import select, update

from bench import rig
from pressrun.actions import channels, credits, media, slots, workspaces
from pressrun.actions.caller import as_owner
from pressrun.core.inputs import ChannelIn, SlotIn
from pressrun.core.time import DAY, to_datetime, to_iso
from pressrun.store.schema import publishing

ARTICLE = {
    "channel": "blog-0",
    "title": "Cold brew",
    "body": "Some **words** about coffee, twenty times over.\n\n" * 350,
}
SHARED_ON = [f"channel-{number}" for number in range(4)]
_MANY = 60  # more than any page lists
_WIDE = 1000  # channels


def _channel_id(installation, name):
    with installation.app.database.read() as connection:
        return connection.scalar(select(publishing.channels.c.id).filter_by(name=name))


def furnish(installation):
    """Once, since a history may be kept. Returns the ids of the queue's channel and of the article."""
    if not _channel_id(installation, "blog-0"):
        _add(installation)
    with installation.app.database.read() as connection:
        slug = f"{_channel_id(installation, 'blog-0')}/cold-brew"
        article = connection.scalar(select(publishing.slots.c.id).filter_by(blog_slug=slug))
    return _channel_id(installation, "queued"), article


def _sink(installation):
    with installation.app.database.read() as connection:
        return rig.Sink(connection.scalar(select(publishing.channels.c.url).filter_by(name=SHARED_ON[0])))


def wide_month(installation):
    """A workspace with 90 posts in 30 days, each on 1,000 channels. Returns its id and first day."""
    app = installation.app
    first = (to_datetime(app.clock.now()) + timedelta(days=32)).replace(day=1, hour=9, minute=0, second=0)
    if not _channel_id(installation, "wide-0"):
        workspaces.create(installation.owner, workspaces.WorkspaceIn(name="wide", timezone="UTC"))
        owner = as_owner(app, "bench", "wide")
        targets = [
            {"channel": name} for name in installation.connect(_sink(installation), _WIDE, "wide", owner)
        ]
        for number in range(90):
            at = first + timedelta(days=number // 3, hours=number % 3)
            slots.create(
                owner, SlotIn(text=f"Wide post {number}", targets=targets, scheduled_at=at.isoformat())
            )
    return as_owner(app, "bench", "wide").workspace_id, first.date()


@contextmanager
def few_credits(installation):
    """Far fewer than the history has scheduled posts."""
    own = update(publishing.workspaces).filter_by(id=installation.owner.workspace_id)
    balance = credits.get(installation.owner)["balance"]
    with installation.app.database.write() as connection:
        connection.execute(own.values(balance=1000))
    try:
        yield
    finally:
        with installation.app.database.write() as connection:
            connection.execute(own.values(balance=balance))


def _add(installation):
    owner, app = installation.owner, installation.app
    installation.connect(_sink(installation), 1, "blog")
    with app.database.write() as connection:  # the sink cannot play a blog, and nothing is sent to this one
        connection.execute(update(publishing.channels).filter_by(name="blog-0").values(platform="ghost"))
    channels.create(owner, ChannelIn(name="by-hand", platform="x", mode="manual"))
    channels.create(owner, ChannelIn(name="queued", platform="x", mode="manual", posting_times=["09:00"]))
    for name, when in (("by-hand", "now"), ("queued", "queue")):
        bodies = installation.bodies(_MANY, 0, [name], f"Post for {name}")
        installation.schedule([body | {"scheduled_at": when} for body in bodies])
    targets = [{"channel": name} for name in SHARED_ON]
    at = to_iso(app.clock.now() + 25 * DAY)  # after those that the client approves
    slots.create(owner, SlotIn(article=ARTICLE, targets=targets, scheduled_at=at, review=True))
    for number in range(_MANY):
        file = io.BytesIO()
        Image.new("RGB", (64, 48), (number, 0, 0)).save(file, "PNG")
        media.upload(owner, io.BytesIO(file.getvalue()), name=f"{number}.png")
