"""What is typed survives the page, and only a person's own press saves it."""

import re

import pytest
from playwright.sync_api import expect

from pressrun.actions import workspaces
from pressrun.actions.views import find
from tests.browser.using import follow, press, sees
from tests.web.furnished import picture
from tests.web.people import PASSWORD

pytestmark = pytest.mark.usefixtures("refusals")

LATER = "2027-03-08T12:00:00Z"


@pytest.fixture
def page(world, page):
    world.connect("mastodon")
    world.configure(default_channels=["mastodon"])
    return page


def text_of(page):
    return page.get_by_label("Text", exact=True)


def offers(page):
    return page.locator("#unsaved .title")


def write(page, words, at="/w/1/compose"):
    page.goto(at)
    text_of(page).fill(words)
    expect(page.get_by_text("kept in this browser")).to_be_visible()
    return page


def tab(page, errors):
    opened = page.context.new_page()
    opened.on("pageerror", lambda error: errors.append(error.message))
    return opened


def sign_in(page, name):
    page.goto("/signin")
    page.get_by_label("Email").fill(f"{name}@example.com")
    page.get_by_label("Password").fill(PASSWORD)
    press(page, "Sign in")
    page.wait_for_url("/w/1")


def lose_the_reply(page, path, button):
    def lose(route):
        route.fetch()
        route.abort()

    page.route(f"**{path}", lose, times=1)
    press(page, button)
    sees(page, "could not be reached")


def forget_lost_connections(errors):
    errors[:] = [error for error in errors if "net::ERR_" not in error]


def test_every_field_survives_a_lost_connection_and_a_closed_tab(world, signed_in, errors):
    blog, bluesky = world.connect("ghost", "blog"), world.connect("bluesky")
    first = tab(signed_in, errors)
    first.goto("/w/1/compose")
    first.get_by_label("Add media").set_input_files(
        {"name": "cup.png", "mimeType": "image/png", "buffer": picture()}
    )
    first.get_by_label("Alt text", exact=True).fill("A cup")
    first.context.set_offline(True)
    first.get_by_label("Title", exact=True).fill("Cold <b>brew</b>")
    first.get_by_label("Body", exact=True).fill("Steep it.")
    first.locator("[name=channel][value=bluesky]").check()
    first.locator("[data-channel=bluesky] summary").first.click()
    first.get_by_label("Text for bluesky").fill("Only here")
    first.get_by_label("Language for bluesky").fill("de")
    first.get_by_label("Now", exact=True).check()
    press(first, "Publish now")
    sees(first, "could not be reached")
    press(first, "Add to the thread")
    first.keyboard.type("And a reply")
    with first.expect_event("close"):
        first.close(run_before_unload=True)
    signed_in.context.set_offline(False)

    page = signed_in
    page.goto("/w/1/compose?kind=post")
    sees(page, "Cold <b>brew</b>")
    follow(page, "Restore")
    expect(page.get_by_label("Reply", exact=True)).to_have_value("And a reply")
    expect(page.get_by_label("Text for bluesky")).to_be_visible()
    follow(page, "Calendar")
    page.go_back()
    expect(page.get_by_label("Body", exact=True)).to_have_value("Steep it.")
    expect(offers(page)).to_have_count(0)
    assert find.slots(world.owner)["items"] == []

    page.get_by_role("button", name="Publish now").dblclick()
    page.wait_for_url("/slots/1")
    world.work()
    assert [post.text for post in blog.posts] == ["Cold <b>brew</b>"]
    assert [post.text for post in bluesky.posts] == ["Only here", "And a reply"]
    assert bluesky.posts[0].media[0]["alt"] == "A cup"
    assert "'langs': ['de']" in str(bluesky.posts[0].raw)
    page.go_back()
    expect(page.get_by_label("Body", exact=True)).to_have_value("")
    assert page.evaluate("localStorage.length") == 0


def test_two_tabs_keep_their_own_and_either_is_discarded_alone(signed_in, errors):
    one, other = write(signed_in, "One"), write(tab(signed_in, errors), "Other")
    one.reload()
    expect(text_of(one)).to_have_value("One")
    expect(offers(one)).to_have_text(["Other"])
    one.once("dialog", lambda dialog: dialog.dismiss())
    press(one, "Discard changes")
    expect(offers(other)).to_have_text(["One"])

    one.on("dialog", lambda dialog: dialog.accept())
    press(one, "Discard")
    sees(other, "No longer kept")
    text_of(other).fill("Other, still")
    press(one, "Discard changes")
    expect(text_of(one)).to_have_value("")
    expect(offers(one)).to_have_text(["Other, still"])


def test_a_kept_edit_alters_nothing_and_does_not_replace_a_later_save_unasked(world, signed_in):
    slot = world.post("mastodon", text="As scheduled", at=LATER)
    page = write(signed_in, "Mine", "/slots/1/edit")
    page.keyboard.press("Control+s")
    page.goto("/w/1")
    assert world.slot(slot) == slot

    world.edit(slot, text="Theirs", replies=["Their reply"])
    page.goto("/slots/1/edit")
    expect(text_of(page)).to_have_value("Theirs")
    follow(page, "Restore")
    sees(page, "has changed since you typed this")
    page.reload()
    press(page, "Save changes")
    sees(page, "This has changed since")
    assert world.slot(slot)["text"] == "Theirs"
    page.get_by_label("Replace the saved version with this one").check()
    press(page, "Save changes")
    page.wait_for_url("/slots/1")
    world.work("8d")
    assert [post.text for post in world.sandbox["mastodon"].posts] == ["Mine", "Their reply"]


def test_the_words_for_a_post_that_has_gone_out_meanwhile_can_still_be_copied(world, signed_in):
    world.post("mastodon", at=LATER)
    page = write(signed_in, "Too late", "/slots/1/edit")
    world.work("8d")
    page.goto("/w/1/compose")
    press(page, "Copy the words")
    assert page.evaluate("navigator.clipboard.readText()") == "Too late"
    follow(page, "Restore")
    sees(page, "It cannot be edited")
    assert page.evaluate("localStorage.length") == 1


def test_a_save_whose_reply_was_lost_makes_no_second_post(world, signed_in, errors):
    page = write(signed_in, "Hello")
    page.get_by_label("Date and time").fill("2027-03-02T10:00")
    lose_the_reply(page, "/compose", "Schedule")
    world.work("1h")  # by when the same words would be taken for a new post
    page.reload()
    sees(page, "This was saved already")
    text_of(page).fill("Hello again")
    press(page, "Schedule")
    sees(page, "saved before your latest changes")
    press(page, "Edit that post with what is typed here")
    lose_the_reply(page, "/edit", "Save changes")
    page.reload()
    expect(text_of(page)).to_have_value("Hello again")
    expect(page.locator("[data-conflict]")).to_be_hidden()
    assert page.evaluate("localStorage.length") == 0

    text_of(page).fill("Hello at last")
    lose_the_reply(page, "/edit", "Save changes")
    press(page, "Save changes")
    sees(page, "Your changes were saved already")
    assert page.evaluate("localStorage.length") == 0
    world.work("1d")
    assert [post.text for post in world.sandbox["mastodon"].posts] == ["Hello at last"]
    forget_lost_connections(errors)


def test_a_copy_is_for_its_person_and_workspace_and_outlasts_a_session_but_not_signing_out(
    world, signed_in, people, errors
):
    people.member("editor")
    workspaces.create(world.owner, workspaces.WorkspaceIn(name="other"))
    page = write(signed_in, "Private")
    page.goto("/w/2/compose")
    expect(offers(page)).to_have_count(0)
    page.go_back()
    page.context.clear_cookies(name="pressrun_session")
    press(page, "Save as a draft")
    sees(page, "You are signed out")
    page.reload()
    sign_in(page, "editor")
    page.goto("/w/1/compose")
    expect(offers(page)).to_have_count(0)
    press(page, "Sign out")
    page.wait_for_url("/signin")

    sign_in(page, "owner")
    page.goto("/w/1/compose")
    expect(offers(page)).to_have_text(["Private"])
    asked = []
    page.once("dialog", lambda dialog: (asked.append(dialog.message), dialog.dismiss()))
    press(page, "Sign out")
    page.reload()
    expect(offers(page)).to_have_text(["Private"])
    page.goto("/w/9")  # a page without the navigation
    page.once("dialog", lambda dialog: dialog.accept())
    press(page, "Sign out")
    page.wait_for_url("/signin")
    assert "Private" in asked[0] and page.evaluate("localStorage.length") == 0
    errors[:] = [error for error in errors if not re.search("status of 40[14]", error)]


def test_a_browser_whose_storage_is_full_says_so_and_asks_before_leaving(signed_in):
    page = signed_in
    page.goto("/w/1/compose")
    page.evaluate(
        """() => {
            for (let size = 2 ** 22; size > 8; size /= 2)
                try { localStorage.setItem(size, "x".repeat(size)) } catch {}
        }"""
    )
    text_of(page).press_sequentially("Hello")
    sees(page, "This browser cannot keep it")
    with page.expect_event("dialog") as asked:
        page.close(run_before_unload=True)
    assert asked.value.type == "beforeunload"
    asked.value.accept()
