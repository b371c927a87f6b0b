"""Each button of the composer works, or says why it does not."""

import pytest
from playwright.sync_api import expect

from pressrun.actions.views import find
from pressrun.core.time import HOUR
from tests.browser.using import follow, press, sees
from tests.web.furnished import picture

pytestmark = pytest.mark.usefixtures("refusals")

BAD = {"name": "notes.png", "mimeType": "image/png", "buffer": b"not a picture"}


def photo(name):
    return {"name": name, "mimeType": "image/png", "buffer": picture()}


@pytest.fixture
def composer(world, signed_in):
    world.connect("mastodon")
    world.configure(default_channels=["mastodon"])
    signed_in.goto("/w/1/compose")
    signed_in.get_by_label("Text", exact=True).fill("Hello")
    return signed_in


def schedule_during_upload(page, file):
    """Returns once the button has been pressed and the upload, held back until then, has been let go."""
    page.get_by_label("Date and time").fill("2027-03-02T10:00")
    held = []
    page.route("**/w/1/media", lambda route: held.append(route))
    with page.expect_request("**/w/1/media"):
        page.get_by_label("Add media").set_input_files(file)
    press(page, "Schedule")
    sees(page, "as soon as the upload is done")
    held[0].continue_()


def test_publish_now_ignores_a_half_typed_date(world, composer):
    composer.get_by_label("Date and time").press_sequentially("03")
    composer.get_by_label("Now", exact=True).check()
    press(composer, "Publish now")
    composer.wait_for_url("/slots/1")
    world.work()
    assert [post.text for post in world.sandbox["mastodon"].posts] == ["Hello"]


def test_scheduling_during_an_upload_waits_for_it(world, composer):
    schedule_during_upload(composer, photo("cup.png"))
    composer.wait_for_url("/slots/1")
    slot = find.slot(world.owner, 1)
    assert (slot["status"], len(slot["media"])) == ("scheduled", 1)


def test_a_post_is_not_scheduled_without_the_file_that_it_waited_for(world, composer):
    schedule_during_upload(composer, BAD)
    sees(composer, "Nothing was saved")
    assert find.slots(world.owner)["items"] == []


def test_good_files_after_a_bad_one_are_kept(world, composer):
    composer.get_by_label("Add media").set_input_files([photo("a.png"), BAD, photo("b.png")])
    expect(composer.get_by_label("Alt text")).to_have_count(2)
    expect(composer.get_by_role("alert")).to_contain_text("notes.png: The file is not")


def test_a_new_post_for_today_starts_at_a_time_to_come(world, signed_in):
    page = signed_in
    world.connect("mastodon")
    world.configure(default_channels=["mastodon"])
    world.clock.advance(4 * HOUR)
    page.goto("/w/1/calendar")
    page.locator("[data-day='2027-03-01']").hover()
    follow(page, "New post for Today")
    expect(page.get_by_label("Date and time")).to_have_value("2027-03-01T15:00")
    page.get_by_label("Text", exact=True).fill("Hello")
    press(page, "Schedule")
    sees(page, "Scheduled.")


def test_a_drafts_post_is_not_offered_to_be_sent_now(world, signed_in):
    world.connect("mastodon")
    world.post("mastodon", at="2027-03-02 10:00", draft=True)
    signed_in.goto("/slots/1")
    press(signed_in, "Reschedule")
    sees(signed_in, "goes out only once the whole post is scheduled")
    expect(signed_in.get_by_text("Send it now")).to_have_count(0)
