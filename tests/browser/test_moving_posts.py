"""Dragging posts in the calendar, and what the pages say about their times."""

import pytest
from playwright.sync_api import expect

from tests.browser.using import press, sees

pytestmark = pytest.mark.usefixtures("signed_in")


def drag(page, network, day):
    entry = page.locator(".entry", has=page.get_by_role("img", name=network))
    entry.drag_to(page.locator(f"[data-day='{day}']"))


def test_the_slots_time_follows_its_dragged_posts(page, world):
    world.connect("mastodon"), world.connect("bluesky")
    slot = world.post("mastodon", "bluesky", at="2027-03-02T10:00:00Z")
    page.goto("/w/1/calendar")
    for count, network in enumerate(("Mastodon", "Bluesky"), 1):
        drag(page, network, "2027-03-05")
        expect(page.locator("[data-day='2027-03-05'] .entry")).to_have_count(count)
    assert world.slot(slot)["scheduled_at"] == "2027-03-05T10:00:00Z"


def test_a_drop_before_the_article_is_refused_and_one_on_a_full_week_says_why(page, world, refusals):
    world.connect("ghost", "blog"), world.connect("mastodon", weekly_cap=1)
    slot = world.article("blog", "mastodon", at="2027-03-05T10:00:00Z")
    page.goto("/w/1/calendar")
    drag(page, "Mastodon", "2027-03-03")
    sees(page, "The post cannot go before its article")
    assert world.target(slot, "mastodon")["post_at"] == "2027-03-05T10:00:00Z"

    world.post("mastodon", at="2027-03-16T10:00:00Z")
    drag(page, "Mastodon", "2027-03-15")
    sees(page, "waits for an opening under the weekly cap")
    assert world.target(slot, "mastodon")["post_at"] == "2027-03-23T10:00:00Z"


def test_a_channels_page_says_which_posts_its_new_rules_reach(page, world):
    world.connect("ghost", "blog"), world.connect("mastodon")
    plain, reviewed = (
        world.article("blog", "mastodon", title=title, at="2027-03-05T10:00:00Z", review=title == "B")
        for title in "AB"
    )
    page.goto("/w/1/channels")
    page.get_by_role("link", name="mastodon").first.click()
    page.get_by_label("Template for articles").fill("New: {title} {url}")
    press(page, "Save")
    sees(page, "Reviewed and approved text stays as it is.")
    assert [world.target(slot, "mastodon")["text"] for slot in (plain, reviewed)] == [
        "New: A {url}",
        "B {url}",
    ]


def test_a_post_that_a_pause_held_says_so_and_so_does_its_log(page, world):
    world.connect("mastodon")
    world.configure(paused=True)
    slot = world.post("mastodon")
    world.work("40m")
    world.configure(paused=False)
    world.work()
    page.goto(f"/slots/{slot['id']}")
    sees(page, "10:40 · held by a pause")
    page.goto("/w/1/activity")
    sees(page, "held by a pause")
