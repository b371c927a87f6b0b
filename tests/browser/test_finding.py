"""Finding a post among many, and coming back to the same place."""

from playwright.sync_api import expect

from pressrun.core.time import DAY, to_iso
from tests.browser.using import follow, press, sees


def titles(page):
    return page.locator("#posts .title")


def search(page, words):
    page.get_by_role("searchbox").fill(words)
    with page.expect_navigation():
        press(page, "Find")


def test_a_post_is_labelled_found_changed_and_sent(world, signed_in):
    page, network, now = signed_in, world.connect("mastodon"), world.clock.now()
    for day in range(1, 31):
        world.post("mastodon", text=f"Café note {day}", at=to_iso(now + day * DAY), labels=["Notes"])
    page.goto("/w/1/compose?kind=post")
    page.locator("[name=text]").fill("Crème <b>brûlée</b>")
    page.locator("[name=channel][value=mastodon]").check()
    page.get_by_role("radio", name="Now").check()
    page.get_by_label("Labels", exact=True).fill("Sweet & <sour>, Paid")
    page.locator("[data-primary]").click()
    follow(page, "Sweet & <sour>")
    expect(titles(page)).to_have_text(["Crème <b>brûlée</b>"])
    follow(page, "Clear")

    search(page, "CAFE not")
    expect(titles(page)).to_have_text([f"Café note {day}" for day in range(25, 0, -1)])
    follow(page, "Later")
    latest = [f"Café note {day}" for day in range(30, 25, -1)]
    expect(titles(page)).to_have_text(latest)
    page.reload()
    sees(page, "Nearest to now")
    follow(page, "Café note 28")
    press(page, "Change labels")
    world.edit({"id": 28}, world.caller("writer"), labels=["Notes", "Theirs"])
    page.get_by_role("textbox", name="Labels").fill("Mine")
    page.get_by_role("button", name="Save", exact=True).dblclick()
    sees(page, "Labels saved")
    assert world.slot({"id": 28})["labels"] == ["Theirs", "Mine"]
    page.locator(".crumb").click()
    expect(titles(page)).to_have_text(latest)
    expect(page.locator(":target")).to_contain_text("Mine")

    follow(page, "Café note 27")
    press(page, "Delete")
    press(page, "Delete it")
    expect(titles(page)).to_have_text([title for title in latest if "27" not in title])
    follow(page, "Earlier")
    expect(titles(page).first).to_have_text("Café note 25")
    page.go_back()
    expect(page.get_by_role("searchbox")).to_have_value("CAFE not")
    search(page, "tea")
    sees(page, "No post matches")

    world.work()
    assert [post.text for post in network.posts] == ["Crème <b>brûlée</b>"]
    page.goto("/w/1/activity")
    page.get_by_label("Channel").fill("masto")
    search(page, "brulee")
    expect(page.get_by_label("Channel")).to_have_value("mastodon")
    expect(page.locator(".log")).not_to_contain_text("note")
    follow(page, "Only this post")
    sees(page, "Only the activity of “Crème <b>brûlée</b>”")
