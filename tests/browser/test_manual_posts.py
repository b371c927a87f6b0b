"""Posting by hand, from a phone."""

from io import BytesIO

import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.browser.using import PHONE, aside, findings, follow, press, sees
from tests.media.samples import photo, upload

# Chromium on a desktop has no share sheet. This one refuses its first call, as after a slow download.
SHARE_SHEET = """
navigator.canShare = () => true;
navigator.share = async ({ files }) => {
  if (!window.shared) { window.shared = []; throw new DOMException("", "NotAllowedError"); }
  window.shared.push(...files.map((file) => [file.name, file.type, file.size > 0]));
};
"""


@pytest.fixture
def phone(signed_in):
    signed_in.set_viewport_size(PHONE)
    return signed_in


def post_with_a_photo(world, platform):
    world.manual(platform)
    id = aside(upload, world, photo(), "Cold brew.jpg", "A jar")
    return world.post(platform, text="Grind & wait\n#coffee", media=[{"id": id}])


def test_a_post_is_saved_copied_and_marked_done(world, phone):
    slot = post_with_a_photo(world, "tiktok")
    for path in (f"/slots/{slot['id']}", "/w/1/manual"):
        phone.goto(path)
        with phone.expect_download() as saved:
            follow(phone, "Save file 1")
        content = saved.value.path().read_bytes()
        assert (saved.value.suggested_filename, Image.open(BytesIO(content)).size) == (
            "Cold-brew.jpg",
            (400, 300),
        )
        assert b"PRIVATE" not in content
        for button, text in (("Copy text", "Grind & wait\n#coffee"), ("Copy alt text", "A jar")):
            press(phone, button)
            expect(phone.get_by_role("button", name=button)).to_have_count(0)
            assert phone.evaluate("navigator.clipboard.readText()") == text
        sees(phone, "Open TikTok")
        expect(phone.get_by_role("button", name="Share 1 file")).to_be_hidden()
        assert phone.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]

    press(phone, "Mark done")
    phone.get_by_label("Its address").fill("https://video.example/1")
    phone.get_by_role("button", name="Yes, it is live").dblclick()
    sees(phone, "Marked as live on tiktok")
    phone.reload()
    sees(phone, "Nothing to post now")
    assert (world.target(slot)["state"], world.target(slot)["url"]) == (
        "published",
        "https://video.example/1",
    )


def test_files_reach_the_share_sheet_also_if_they_were_slow_to_arrive(world, phone):
    post_with_a_photo(world, "instagram")
    phone.add_init_script(SHARE_SHEET)
    phone.goto("/w/1/manual")
    press(phone, "Share 1 file…")
    press(phone, "Ready: press again to share")
    sees(phone, "Share 1 file…")
    assert phone.evaluate("shared") == [["Cold-brew.jpg", "image/jpeg", True]]


def test_a_post_that_someone_else_has_made_leaves_the_page(world, people, phone):
    post_with_a_photo(world, "pinterest")
    phone.goto("/w/1/manual")
    sees(phone, "Open Pinterest")
    people.member("writer").press("/w/1/manual", "Yes, it is live")
    sees(phone, "Nothing to post now")


def test_options_are_listed_and_their_words_can_be_copied(world, phone):
    world.manual("mastodon")
    options = {"warning": "Coffee <b>talk</b>", "visibility": "unlisted", "poll": ["Tea & milk", "x" * 50]}
    world.post(text="Which?", targets=[{"channel": "mastodon", "options": options}])
    phone.goto("/w/1/manual")
    expect(phone.locator(".chosen")).to_contain_text("Unlisted")
    expect(phone.locator(".chosen li")).to_have_text(options["poll"])
    for button, text in (("Copy warning", options["warning"]), ("Copy choice 1", "Tea & milk")):
        press(phone, button)
        expect(phone.get_by_role("button", name=button)).to_have_count(0)
        assert phone.evaluate("navigator.clipboard.readText()") == text
    assert phone.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    assert findings(phone) == []
