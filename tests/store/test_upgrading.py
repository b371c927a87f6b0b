"""An installation that 0.1.0 was in the middle of using keeps all it knew, and goes on where it stopped."""

import shutil
import sqlite3
from contextlib import closing

import pytest
from sqlalchemy import select
from sqlalchemy.exc import DBAPIError

from pressrun.actions import autopilot, channels, feeds, imports, slots
from pressrun.actions.views import find
from pressrun.app import DATABASE_FILE, App
from pressrun.core.inputs import ChannelIn
from pressrun.core.settings import Settings
from pressrun.core.time import DAY, MINUTE
from pressrun.store.schema import metadata
from tests.sources.sites import Site
from tests.store.upgrading import IN_USE, installed
from tests.world import SECRET_KEY, World, both_databases

pytestmark = both_databases

PLAN = (IN_USE / "plan.csv").read_text()


@pytest.fixture
def sites(sandbox, clock):
    """The sample's two feeds, as 0.1.0 last saw them."""
    daily, latest = Site(sandbox), Site(sandbox)
    clock.advance(MINUTE // 2)
    daily.publish("Old", link="https://blog.example/old/", date=clock.now() - 3 * DAY)
    daily.publish("Shared", link="https://blog.example/shared/")
    date = "<pubDate>March 1, 2027 9:00 AM</pubDate>"
    latest.publish("Latest", link="https://blog.example/news#latest", guid=None, date=None, more=date)
    return daily, latest


@pytest.fixture
def world(request, database, sites, sandbox, clock, tmp_path):
    sample = shutil.copytree(IN_USE, tmp_path / "sample")
    with closing(sqlite3.connect(sample / DATABASE_FILE)) as old, old:  # the sites have other ports now
        for id, site in enumerate(sites, 1):
            old.execute(
                "UPDATE feeds SET url = ? || substr(url, instr(url, '/feed')) WHERE id = ?", [site.url, id]
            )
    url = installed(request, sample, tmp_path / "data")
    settings = Settings(tmp_path / "data", url, SECRET_KEY, private_hosts=frozenset({"127.0.0.1"}))
    with closing(App.open(settings, clock)) as app:
        yield World(app, sandbox)


def by_title(world):
    return {slot["title"]: slot for slot in find.slots(world.owner, limit=500)["items"]}


def stored(world, table, *columns):
    with world.app.database.read() as connection:
        return connection.execute(select(*(metadata.tables[table].c[name] for name in columns))).all()


def times(world):
    return {t["id"]: t["post_at"] for slot in by_title(world).values() for t in slot["targets"]}


def test_every_slot_is_found_by_its_title(world):
    for title, slot in by_title(world).items():
        assert slot["id"] in [each["id"] for each in find.slots(world.owner, q=title, limit=500)["items"]]


def test_only_the_owners_destination_may_be_private(world):
    assert dict(stored(world, "destinations", "name", "trusted")) == {"Owner's": True, "Client's": False}


def test_a_feeds_address_is_encrypted(world, sites):
    assert feeds.get(world.owner, 1)["url"] == f"{sites[0].feed}?token=a-private-token"
    assert "a-private-token" not in str(stored(world, "feeds", "url"))
    for file in world.app.settings.data_dir.glob(f"{DATABASE_FILE}*"):
        assert b"a-private-token" not in file.read_bytes()


def test_a_feed_is_read_anew_and_shares_only_what_is_new(world, sites):
    assert [row.validators for row in stored(world, "feeds", "validators")] == [{}, {}]
    sites[0].publish("New", link="https://blog.example/new/")
    assert [slot["title"] for slot in feeds.poll(world.owner, 1)["slots"]] == ["New"]


def test_a_feeds_only_entry_is_not_shared_again_because_more_of_it_is_understood(world, sites):
    assert [slot["status"] for slot in feeds.poll(world.owner, 2)["slots"]] == ["pending_review"]
    world.clock.advance(DAY)
    sites[1].entries.clear()
    sites[1].publish("Latest", link="https://blog.example/news#next", guid=None)
    assert [slot["status"] for slot in feeds.poll(world.owner, 2)["slots"]] == ["scheduled"]


def run_import(world, text):
    view = imports.run(world.owner, text.encode(), channels=["imported"])
    assert view["errors"] == []
    return view["new"], view["updated"]


def test_the_same_file_adds_no_post_and_undoes_nothing_that_a_person_did(world):
    before = {title: slot["status"] for title, slot in by_title(world).items()}
    assert run_import(world, PLAN) == (0, 1)
    after = by_title(world)
    assert {title: slot["status"] for title, slot in after.items()} == before
    # 0.1.0 did not read the Photo column.
    assert after["Queued with a photo"]["media"] == [{"url": "https://blog.example/cup.jpg"}]
    assert run_import(world, PLAN) == (0, 0)


def test_a_corrected_row_updates_its_post(world):
    before = by_title(world)
    corrected = "Time,Text\n2027-03-02 10:00,Timed well\n2027-03-03 10:00,Still a draft\n"
    assert run_import(world, corrected) == (0, 2)
    after = by_title(world)
    assert after["Timed well"]["id"] == before["Timed"]["id"]
    assert after["Still a draft"]["status"] == "scheduled"


def test_a_row_at_a_queued_rows_time_does_not_replace_it(world):
    assert by_title(world)["Queued"]["scheduled_at"] == "2027-03-01T18:00:00Z"
    assert run_import(world, "Time,Text\n2027-03-01 18:00,Another\n") == (1, 0)


def test_the_last_submitter_is_known(world):
    submitters = {title: slot["submitted_by"] for title, slot in by_title(world).items()}
    assert {title: name for title, name in submitters.items() if name} == {"Twice to review": "editor"}


def test_a_slug_stays_when_its_title_changes(world):
    edited = world.edit(by_title(world)["Released"], article={"title": "Renamed"})
    assert edited["article"]["slug"] == "released"


def test_a_slot_whose_only_post_was_skipped_is_cancelled(world):
    assert by_title(world)["All skipped"]["status"] == "cancelled"


def test_a_skip_lasts_through_redrafting_and_a_cancelled_slots_post_comes_back(world):
    found = by_title(world)
    slots.cancel(world.owner, found["One skipped"]["id"])
    for title in ("One skipped", "Cancelled"):
        slots.redraft(world.owner, found[title]["id"])
    assert world.states(found["One skipped"]) == {"later": "cancelled", "at-once": "pending"}
    assert world.states(found["Cancelled"]) == {"later": "pending"}


def test_the_database_refuses_an_illegal_move_again(world):
    with pytest.raises(DBAPIError, match="illegal slot move"), world.app.database.write() as connection:
        connection.exec_driver_sql("UPDATE slots SET status = 'published' WHERE status = 'draft'")


def test_only_the_topic_whose_draft_was_deleted_is_open_again(world):
    drafted = autopilot.topics.search(world.owner, state="drafted")["items"]
    assert [topic["query"] for topic in drafted] == ["descale moka pot"]
    assert autopilot.topics.search(world.owner, state="open")["items"][0]["query"] == "cold brew ratio"


def test_a_deleted_slot_has_the_title_that_a_notice_quoted(world):
    assert [row.title for row in stored(world, "deleted_slots", "title")] == ["Deleted"]


def test_reasons_say_what_they_said(world):
    found = by_title(world)
    titles = ("Day 2", "Too close", "At night", "Over the cap", "Queued", "Released")
    assert [target["reason"] for title in titles for target in found[title]["targets"]] == [
        "at the slot's time",
        "keeps its distance from another post",
        "moved to the end of quiet hours",
        "waits for an opening under the weekly cap",
        "at its own time",
        "at the slot's time",
        "as soon as the article is live",
        "2h after the article",
        "at 08:30 on the day after the article",
    ]


def test_planning_again_moves_no_post(world):
    before = times(world)
    for channel in find.channels(world.owner)["items"]:
        channels.edit(world.owner, channel["name"], ChannelIn(max_late="25h"))
    assert times(world) == before


def test_a_post_that_waits_for_another_attempt_goes_no_earlier(world):
    waits = stored(world, "targets", "id", "text", "not_before")
    [(id, text, not_before)] = [row for row in waits if row.not_before]
    assert (text, not_before) == ("Throttled", dict(stored(world, "work", "target_id", "due_at"))[id])


def test_stored_posts_come_before_a_new_one_that_wants_their_time(world):
    before = times(world)
    world.post("gap", text="Newcomer", at="2027-03-10 10:00")
    channels.edit(world.owner, "gap", ChannelIn(max_late="25h"))
    assert times(world).items() >= before.items()
    assert by_title(world)["Newcomer"]["targets"][0]["post_at"] == "2027-03-10T12:00:00Z"
