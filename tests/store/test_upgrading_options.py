"""0.1.0 read a channel's visibility at each send. No post of a private channel goes public by upgrading."""

import shutil
import sqlite3
from contextlib import closing

from pressrun.actions import channels
from pressrun.actions.views import find
from pressrun.app import DATABASE_FILE, App
from pressrun.core.inputs import ChannelIn
from pressrun.core.settings import Settings
from tests.store.upgrading import IN_USE, installed
from tests.world import SECRET_KEY, World, both_databases


@both_databases
def test_a_private_channels_waiting_and_new_posts_are_private(request, database, sandbox, clock, tmp_path):
    sample = shutil.copytree(IN_USE, tmp_path / "sample")
    with closing(sqlite3.connect(sample / DATABASE_FILE)) as old, old:
        query = "UPDATE channels SET options = ? WHERE platform = 'mastodon' AND name <> 'gap'"
        old.execute(query, ['{"visibility":"private"}'])
    url = installed(request, sample, tmp_path / "data")
    with closing(App.open(Settings(tmp_path / "data", url, SECRET_KEY), clock)) as app:
        world = World(app, sandbox)
        channels.edit(world.owner, "mastodon", ChannelIn(min_gap="1m"))
        world.post("mastodon", at=None)
        posts = [each for slot in find.slots(world.owner, limit=500)["items"] for each in slot["targets"]]
    shown = {
        (each["channel"], each["options"].get("visibility"))
        for each in posts
        if each["platform"] == "mastodon"
    }
    private = ("mastodon", "cap", "at-once", "later", "next-day", "imported")
    assert shown == {("gap", None), *((name, "private") for name in private)}
