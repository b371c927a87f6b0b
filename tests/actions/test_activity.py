"""The log names each entry's slot and channel, whatever has become of them."""

import csv
import io
import shutil
import sqlite3
from contextlib import closing

from pressrun.actions import activity, alerts, channels, exports, slots
from pressrun.actions.caller import as_owner
from pressrun.app import DATABASE_FILE, App
from pressrun.core.settings import Settings
from tests.store.sample import SECRET_KEY
from tests.store.test_migrations import RELEASES
from tests.world import both_databases


def exported(caller):
    return list(csv.DictReader(io.StringIO(b"".join(exports.activity(caller)).decode("utf-8-sig"))))


def names(entries):
    return {(entry["title"], entry["channel"]) for entry in entries}


@both_databases
def test_a_deleted_slots_entries_keep_their_title_and_channel(world):
    world.connect("mastodon")
    sent = world.post("mastodon", text="Sent")
    unsent = world.post("mastodon", text="=Unsent", at="2027-03-05T09:00:00Z")
    world.work()
    slots.delete(world.owner, sent["id"]), slots.delete(world.owner, unsent["id"])
    channels.remove(world.owner, "mastodon")
    assert names(world.log(sent)) == {("Sent", None), ("Sent", "mastodon")}
    assert names(world.log(unsent)) == {("=Unsent", None), ("=Unsent", "mastodon")}
    rows = {(row["Title"], row["Channel"]) for row in exported(world.owner) if row["Target"]}
    assert rows == {("Sent", "mastodon"), ("'=Unsent", "mastodon")}


@both_databases
def test_entries_name_a_channel_that_was_edited_out_and_a_slot_with_no_text_of_its_own(world):
    world.connect("mastodon"), world.connect("bluesky")
    own = [{"channel": "mastodon", "text": "Toot"}, {"channel": "bluesky", "text": "Skeet"}]
    slot = world.post(text=None, targets=own, at="2027-03-05T09:00:00Z")
    slots.redraft(world.owner, slot["id"])
    world.edit(slot, targets=own[:1])
    assert names(world.log(slot)) == {("Toot", None), ("Toot", "mastodon"), ("Toot", "bluesky")}


def test_a_slot_that_the_first_release_deleted_gets_its_title_from_a_notice(tmp_path):
    folder = shutil.copytree(RELEASES[0], tmp_path / "data")
    with closing(sqlite3.connect(folder / DATABASE_FILE)) as old, old:
        id, notice = old.execute("SELECT slot_id, message FROM notices WHERE kind = 'review'").fetchone()
        old.execute("DELETE FROM targets WHERE slot_id = ?", [id])
        old.execute("DELETE FROM slots WHERE id = ?", [id])
    with closing(App.open(Settings(folder, secret_key=SECRET_KEY))) as app:
        owner = as_owner(app, "owner")
        [title] = {entry["title"] for entry in activity.search(owner, slot=id)["items"]}
        assert notice == f"“{title}” waits for review."
        assert all(row["Title"] and row["Channel"] for row in exported(owner) if row["Target"])


def test_the_log_tells_of_an_alert_destination_without_its_number_or_host(world):
    added = alerts.add(world.owner, alerts.DestinationIn(url="http://127.0.0.1:9/hook"))
    alerts.remove(world.owner, added["id"])
    assert [entry["Message"] for entry in exported(world.owner)[:2]] == [
        "Removed an alert destination",
        "Added an alert destination",
    ]
