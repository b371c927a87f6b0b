"""The pages for feeds, spreadsheets and the autopilot."""

import json

import pytest

from pressrun.actions import autopilot, feeds
from pressrun.actions.views import find
from tests.web.furnished import QUERIES, own_site


@pytest.fixture(autouse=True)
def mastodon(world, owner):
    return world.connect("mastodon")


def test_a_feed_from_watching_to_removing(world, owner):
    site = own_site(world)
    site.publish("Old")
    assert "at least one channel" in owner.press("/w/1/feeds/new", "Watch it", url=site.feed)
    assert "Brew notes" in owner.press("/w/1/feeds/new", "Watch it", url=site.feed, channel="mastodon")
    for typed, kept in (("True", True), ("", None)):
        owner.press("/w/1/feeds/1", "Save", review=typed)
        owner.press("/w/1/feeds/1", "Save")
        assert feeds.get(world.owner, 1)["review"] is kept
    world.clock.advance(60_000)
    site.publish("New")
    assert "Found 1 new article" in owner.press("/w/1/feeds", "Check now")
    assert "No feed is watched" in owner.press("/w/1/feeds/1", "Remove it")


def test_a_pasted_address_is_read_first_and_shared_once(world, owner):
    site = own_site(world)
    site.pages["/tea"] = "<title>Tea &amp; toast</title>"
    typed = {"url": f"{site.url}/tea", "channel": "mastodon"}
    page = owner.press("/w/1/feeds", "Share", typed)
    assert page.path == "/slots/1/review" and "Tea & toast" in page
    assert f'href="{site.url}/tea"' in page.html
    assert "has a post already" in owner.press("/w/1/feeds", "Share", typed)


def send(owner, text, **typed):
    page = owner.press(
        "/w/1/import", "Check the file", typed, channel="mastodon", files={"file": ("a.csv", text)}
    )
    return [json.loads(line) for line in page.html.splitlines()]


def test_an_import_asks_for_the_date_order_previews_and_reports_progress(world, owner):
    rows = "Text,Time\nOne,03/04/2027 10:00\nTwo,05/04/2027 10:00\n"
    assert "Which comes first" in send(owner, rows)[-1]["html"]
    preview = send(owner, rows, date_order="dmy")[-1]["html"]
    assert "Sat 3 Apr, 10:00" in preview and "Import 2 rows" in preview
    assert find.slots(world.owner)["items"] == []

    events = send(owner, rows, date_order="dmy", intent="import")
    assert {"stage": "saving", "done": 2, "rows": 2} in events
    assert "Imported 2 rows" in events[-1]["html"]
    assert "Nothing new" in send(owner, rows, date_order="dmy")[-1]["html"]


def test_a_bad_row_is_named_and_nothing_is_imported(world, owner):
    shown = send(owner, "Text,Time\nFine,2027-04-01 10:00\nOld,2020-01-01 10:00\n", intent="import")[-1][
        "html"
    ]
    assert " 3</td>" in shown and "in the past" in shown and 'value="import"' not in shown
    assert send(owner, "")[-1]["error"]
    assert find.slots(world.owner)["items"] == []


def test_topics_are_read_dismissed_and_drafted(world, owner):
    world.connect("ghost", "blog", posting_times=["daily 09:00"])
    export = {"file": ("Queries.csv", QUERIES + b"moka pot grind,9,3900,0.2%,14.6\n")}
    page = owner.press("/w/1/autopilot", "Find topics", files=export)
    assert "french press ratio" in page and "Impressions 8,100" in page and "within reach" in page
    page = owner.press(page, "Dismiss")
    assert "french press ratio" not in page
    assert "french press ratio" in owner.open("/w/1/autopilot?state=dismissed")
    assert "moka pot grind" in owner.press(page, "Draft").text.lower()
    assert "/slots/1" in owner.open("/w/1/autopilot?state=drafted").attributes("href")


def test_the_autopilots_key_is_kept_until_it_is_forgotten(world, owner):
    world.connect("ghost", "blog", posting_times=["daily 09:00"])
    path, model = "/w/1/autopilot/settings", {"model_url": own_site(world).url, "model": "small"}
    owner.press(path, "Save", model, model_key="s3cret", enabled="on", per_week="3", channel="mastodon")
    saved = autopilot.settings.get(world.owner)
    assert (saved["enabled"], saved["review"], saved["per_week"], saved["channels"]) == (
        True,
        True,
        3,
        ["mastodon"],
    )
    assert "s3cret" not in owner.open(path).html
    owner.press(path, "Save")
    assert autopilot.settings.get(world.owner)["has_model_key"]
    owner.press(path, "Save", forget_model_key="on")
    assert not autopilot.settings.get(world.owner)["has_model_key"]
