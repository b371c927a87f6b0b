"""Whole journeys through the dashboard, and every page's accessibility."""

import os
import re

import pytest
from playwright.sync_api import expect

from pressrun.actions.people import accounts
from pressrun.actions.views import find
from pressrun.sandbox import Fault
from tests.browser.using import DESKTOP, PHONE, aside, findings, follow, press, sees
from tests.web.furnished import furnish, pages_of, picture


def test_from_the_first_run_to_a_published_article(world, page):
    ghost, mastodon = world.sandbox["ghost"], world.sandbox["mastodon"]
    page.goto(accounts.first_run_link(world.app))
    expect(page.get_by_label("Time zone")).to_have_value("Europe/Berlin")
    page.get_by_label("Email").fill("owner@example.com")
    page.get_by_label("Password").fill("a long enough password")
    sees(page, "Welcome to Pressrun")
    press(page, "Create account")

    # A blog by its key, a network by signing in, and one to post to by hand.
    follow(page, "Ghost")
    blog = ghost.account("blog")
    page.get_by_label("Site address").fill(blog["url"])
    page.get_by_label("Admin API key").fill(blog["credentials"]["admin_api_key"])
    press(page, "Test and connect")
    sees(page, "where should alerts go?")
    page.goto("/w/1/channels/new/mastodon")
    page.get_by_label("Server").fill(mastodon.url)
    press(page, "Continue to Mastodon")
    sees(page, "mastodon is connected")
    page.goto("/w/1/channels/2")
    page.get_by_label("After the article is live").fill("+2h")
    page.get_by_text("When the network does not answer").click()
    page.get_by_label("Retry after").fill("")
    press(page, "Save")
    sees(page, "follow the new rules")
    page.goto("/w/1/channels/new/x")
    follow(page, "Post by hand")
    press(page, "Save channel")

    follow(page, "New post")
    page.get_by_label("Title", exact=True).fill("Cold brew at home")
    page.get_by_label("Body", exact=True).fill("| Cup | Grind |\n|--:|---|\n| sour | **finer** |")
    for label in ("Cover image", "Add an image"):
        page.get_by_label(label).set_input_files(
            {"name": "cup.png", "mimeType": "image/png", "buffer": picture()}
        )
        expect(page.locator(".sending")).to_have_count(0)
    page.get_by_label("Alt text").fill("A cup")
    for name in ("mastodon", "x"):
        page.locator(f"[name=channel][value={name}]").check()
    page.locator("[data-channel=x] summary").click()
    page.get_by_label("Text for x").fill("Q&A: {url}")
    page.get_by_label("Date and time").fill("2027-03-02T10:00")
    page.get_by_label("Ask for a review first").check()
    expect(page.locator("[data-preview=mastodon]")).to_contain_text("Tomorrow, 12:00 · 2h after the article")
    expect(page.locator("#preview .prose img")).to_have_count(2)
    sees(page, "/ 500")
    press(page, "Send for review")
    sees(page, "Awaiting review")

    page.goto("/")
    follow(page.get_by_role("main"), "Review")
    expect(page.locator("[data-preview=x]")).to_contain_text(re.compile("Q&A:.*Cold brew at home", re.S))
    press(page, "Approve")
    sees(page, "Approved.")

    page.goto("/w/1/calendar")
    entry = page.locator(".entry", has=page.get_by_role("img", name="Ghost"))
    entry.drag_to(page.locator("[data-day='2027-03-04']"))
    sees(page, "Moved to Thu 4 Mar, 10:00")
    expect(page.locator("[data-day='2027-03-04'] .entry").get_by_role("img")).to_have_count(3)

    # Home notices the failure by itself.
    page.goto("/")
    mastodon.fail("publish", Fault.ERROR)
    for wait in ("3d", "2h", "5m"):
        world.work(wait)
    sees(page, "Gave up after 1 attempt:")
    press(page, "Retry")
    sees(page, "The post on mastodon will be tried again")
    world.work()

    follow(page, "Post it")
    press(page, "Copy text")
    sees(page, "Copied")
    assert page.evaluate("navigator.clipboard.readText()") == f"Q&A: {ghost.posts[0].url}"
    press(page, "Mark done")
    sees(page, "Is it live on x?")
    press(page, "Yes, it is live")
    sees(page, "Nothing to post now")

    assert {target["state"] for target in find.slot(world.owner, 1)["targets"]} == {"published"}
    assert (len(ghost.posts), len(mastodon.posts)) == (1, 1)


def test_a_failed_save_loses_nothing_typed(world, signed_in, errors):
    page = signed_in
    world.connect("bluesky")
    slot = world.post("bluesky", at="2027-03-02 10:00")
    page.goto("/slots/1/edit")
    text = page.get_by_label("Text", exact=True)
    text.fill("Mine")
    press(page, "Add to the thread")
    page.keyboard.type("And more")
    page.get_by_label("Date and time").press("Enter")

    page.context.set_offline(True)
    press(page, "Save changes")
    expect(page.get_by_role("alert")).to_contain_text("could not be reached")
    page.context.set_offline(False)
    assert world.edit(slot, text="Theirs")["replies"] == []
    press(page, "Save changes")
    sees(page, "This has changed since")
    expect(text).to_have_value("Mine")

    page.get_by_label("Replace the saved version with this one").check()
    press(page, "Save changes")
    page.wait_for_url("/slots/1")
    assert (world.slot(slot)["text"], world.slot(slot)["replies"]) == ("Mine", ["And more"])
    # The browser itself logs each request that fails.
    errors[:] = [error for error in errors if not re.search("ERR_INTERNET_DISCONNECTED|status of 409", error)]


def test_a_spreadsheet_is_imported_after_its_question_is_answered(world, signed_in):
    page = signed_in
    for number in range(32):
        world.connect("discord", f"chat-{number:02}")
    page.goto("/w/1/import")
    page.get_by_label("Find another channel").fill("31")
    page.get_by_label("chat-31").check()
    rows = b"Text,Time\nOne,03/04/2027 10:00\n"
    page.get_by_label("CSV or xlsx file").set_input_files(
        {"name": "a.csv", "mimeType": "text/csv", "buffer": rows}
    )
    sees(page, "Which comes first")
    page.get_by_label("The day").click()
    sees(page, "Sat 3 Apr, 10:00")
    press(page, "Import 1 row")
    sees(page, "Imported 1 row")
    assert [target["channel"] for target in find.slot(world.owner, 1)["targets"]] == ["chat-31"]


def test_a_post_is_rescheduled_by_keyboard_on_a_phone(world, signed_in):
    page = signed_in
    world.connect("bluesky")
    slot = world.post("bluesky", at="2027-03-02 10:00")
    page.set_viewport_size(PHONE)
    page.goto("/")
    for role, name in [("button", "Menu"), ("link", "Calendar"), ("link", "Hello"), ("button", "Reschedule")]:
        page.get_by_role(role, name=name).first.press("Enter")
    expect(page.get_by_label("New time")).to_be_focused()
    page.get_by_label("New time").fill("2027-03-05T08:15")
    page.keyboard.press("Enter")
    sees(page, "Moved to Fri 5 Mar, 08:15")
    assert world.target(slot)["due_at"] == "2027-03-05T07:15:00Z"


@pytest.mark.parametrize(("theme", "size"), [("light", DESKTOP), ("dark", PHONE)])
def test_every_page_is_accessible_and_fits_the_screen(world, site, signed_in, theme, size):
    page = signed_in
    aside(furnish, world, "A" * 90)
    page.emulate_media(color_scheme=theme)
    page.set_viewport_size(size)
    found = []
    for path in [*pages_of(site), "/signin"]:
        page.goto(path)
        found += findings(page)
        if page.evaluate("document.documentElement.scrollWidth > innerWidth"):
            found.append((path, "is wider than the screen"))
        for tab in page.locator(".tabs > [aria-current]").all():
            if (box := tab.bounding_box())["x"] + box["width"] > size["width"]:
                found.append((path, "hides its current tab"))
    assert not found, "\n".join(map(str, found))

    page.evaluate("document.querySelector('label').remove()")
    assert [name for _, name, _ in findings(page)] == ["label"]


def test_a_corrected_spreadsheet_is_checked_again(world, signed_in, tmp_path):
    page, file = signed_in, tmp_path / "plan.csv"

    def choose():
        with page.expect_file_chooser() as chooser:
            page.get_by_label("CSV or xlsx file").click()
        chooser.value.set_files(file)

    world.manual("x")
    page.goto("/w/1/import")
    file.write_text("Text,Time,Channels\nOne,2027-04-03 10:00,twiter\n")
    choose()
    sees(page, "no channel called")
    file.write_text("Text,Time,Channels\nOne,2027-04-03 10:00,x\n")
    os.utime(file, (0, file.stat().st_mtime + 60))
    press(page, "Check the file")
    sees(page, "The file has changed")
    choose()
    sees(page, "Import 1 row")
