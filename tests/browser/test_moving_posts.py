"""Moving posts in the calendar, and what the pages say about their times."""

import pytest
from playwright.sync_api import expect

from pressrun.core.time import DAY, to_iso
from tests.browser.using import PHONE, follow, press, sees

pytestmark = pytest.mark.usefixtures("signed_in")


def on_day(page, day):
    return page.locator(f"[data-day='2027-03-{day:02}'] .entry")


def drag(page, day, new_day):
    on_day(page, day).first.drag_to(page.locator(f"[data-day='2027-03-{new_day:02}']"))


def test_a_card_is_dragged_and_moved_by_keyboard_and_goes_out_once_on_its_new_day(page, world, refusals):
    networks = [world.connect("mastodon"), world.connect("bluesky")]
    slot = world.post("mastodon", "bluesky", at="2027-03-02T10:00:00Z")
    page.goto("/w/1/calendar")
    other = page.context.new_page()
    other.goto("/w/1/calendar")
    drag(page, 2, 5)
    sees(page, "Moved to Fri 5 Mar, 11:00 on mastodon and bluesky.")
    expect(on_day(page, 5).get_by_role("img")).to_have_count(2)
    assert world.slot(slot)["scheduled_at"] == "2027-03-05T10:00:00Z"
    drag(other, 2, 9)
    sees(other, "Nothing was moved")

    page.get_by_role("link", name="Hello").focus()
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.get_by_label("New day")).to_be_focused()
    page.keyboard.press("Enter")
    sees(page, "The post is on that day already")
    page.get_by_label("New day").fill("2027-03-03")
    page.get_by_role("button", name="Move it").dblclick()
    sees(page, "Moved to Wed 3 Mar, 11:00")
    expect(on_day(page, 3).get_by_role("link")).to_be_focused()

    page.reload()
    on_day(page, 3).click()
    page.wait_for_url(f"**/slots/{slot['id']}")
    page.go_back()
    expect(on_day(page, 3)).to_have_count(1)
    world.work("2d")
    assert [network.posts for network in networks] == [[], []]
    world.work("1h"), world.work("7d")
    assert [[to_iso(post.at) for post in each.posts] for each in networks] == [["2027-03-03T10:00:00Z"]] * 2


def test_an_editor_moves_what_a_writer_can_only_see(page, world, people, browser, address, refusals):
    network = world.connect("mastodon")
    world.post("mastodon", at="2027-03-02T10:00:00Z")
    cookie = {"name": "pressrun_session", "url": address}
    with browser.new_context(base_url=address) as context:
        for role, own in (("editor", page.context), ("writer", context)):
            own.add_cookies([cookie | {"value": people.member(role).client.cookies["pressrun_session"]}])
        writer = context.new_page()
        writer.goto("/w/1/calendar"), page.goto("/w/1/calendar")
        expect(on_day(writer, 2).get_by_role("button")).to_have_count(0)
        drag(writer, 2, 9)
        on_day(page, 2).click()
        page.wait_for_url("**/slots/1")
        page.go_back()
        drag(page, 2, 4)
        sees(page, "Moved to Thu 4 Mar")
        writer.reload()
        expect(on_day(writer, 4)).to_have_count(1)
    world.work("3d1h")
    assert [to_iso(post.at) for post in network.posts] == ["2027-03-04T10:00:00Z"]


def test_a_drop_before_the_article_is_refused_and_one_on_a_full_week_says_why(page, world, refusals):
    world.connect("ghost", "blog"), world.connect("mastodon", weekly_cap=1)
    slot = world.article("blog", "mastodon", at="2027-03-05T10:00:00Z")
    page.goto("/w/1/calendar?channel=mastodon")
    drag(page, 5, 3)
    sees(page, "The post cannot go before its article")
    assert world.target(slot, "mastodon")["post_at"] == "2027-03-05T10:00:00Z"

    world.post("mastodon", at="2027-03-16T10:00:00Z")
    drag(page, 5, 15)
    sees(page, "waits for an opening under the weekly cap")
    assert world.target(slot, "mastodon")["post_at"] == "2027-03-23T10:00:00Z"


def test_a_phone_opens_a_full_month_at_today(page, world):
    world.connect("mastodon")
    for day in range(2, 16):
        world.post("mastodon", text=f"Post {day}", at=f"2027-03-{day:02} 18:00", review=True)
    world.clock.advance(13 * DAY)
    page.set_viewport_size(PHONE)
    page.goto("/w/1/calendar")
    expect(page.get_by_role("group", name="Today").get_by_text("Awaiting review")).to_be_in_viewport()
    expect(page.get_by_role("link", name="Post 13")).to_be_hidden()
    follow(page, "Show the days before today")
    sees(page, "Post 13")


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
