"""What a reviewer sees before approving."""

from dataclasses import replace

import pytest
from playwright.sync_api import expect

from pressrun.actions import credits, slots
from pressrun.core.errors import Conflict
from tests.browser.using import follow, press, sees
from tests.media.samples import photo, upload


def shown_aspect(picture):
    picture.scroll_into_view_if_needed()
    picture.evaluate("image => image.decode()")
    box = picture.bounding_box()
    return box["width"] / box["height"]


def test_a_reviewer_sees_whole_pictures_with_their_alt_text_and_every_reply(world, signed_in):
    world.connect("ghost", "blog"), world.connect("mastodon")
    tall, cover = upload(world, photo((200, 600)), alt="A tall jug"), upload(world, alt="")
    article = {"image": {"id": cover, "alt": "Two cups"}}
    slot = world.article(
        "blog", "mastodon", article=article, media=[tall], replies=["One more thing"], review=True
    )
    signed_in.goto(f"/slots/{slot['id']}/review")
    for words in ("Alt text: A tall jug", "Alt text: Two cups", "One more thing"):
        sees(signed_in, words)
    assert shown_aspect(signed_in.get_by_alt_text("A tall jug")) == pytest.approx(1 / 2, abs=0.01)
    assert shown_aspect(signed_in.get_by_alt_text("uncropped")) == pytest.approx(200 / 600, abs=0.01)
    assert shown_aspect(signed_in.get_by_alt_text("Two cups")) == pytest.approx(400 / 300, abs=0.01)
    press(signed_in, "Approve and publish now")
    signed_in.wait_for_url(f"**/slots/{slot['id']}")
    assert world.slot(slot)["status"] == "scheduled"


def test_an_expired_slot_says_so_and_cannot_be_approved(world, signed_in):
    world.connect("mastodon")
    slot = world.post("mastodon", review=True, expires_at="2027-03-01T10:00:00Z")
    world.work("2h")
    signed_in.goto(f"/slots/{slot['id']}")
    follow(signed_in.get_by_role("main"), "Review")
    sees(signed_in, "nothing more can go out")
    expect(signed_in.get_by_role("button", name="Approve")).to_have_count(0)
    expect(signed_in.get_by_text("as soon as it is approved")).to_have_count(0)
    with pytest.raises(Conflict, match="expired"):
        slots.approve(world.owner, slot["id"])


def test_the_composer_says_that_a_post_would_be_too_late_or_lack_a_credit(world, signed_in):
    world.connect("ghost", "blog"), world.connect("mastodon", release="+3h"), world.manual("x")
    credits.grant(world.owner, credits.CreditsIn(amount=2))
    world.post("mastodon", "x", at="2027-03-02T09:00:00Z")
    times = {"at": "2027-03-03T09:00:00Z", "expires_at": "2027-03-03T10:00:00Z"}
    slot = world.article("blog", "mastodon", "x", draft=True, **times)
    signed_in.goto(f"/slots/{slot['id']}/edit")
    sees(signed_in, "Nothing will go out on mastodon: its time there is after")
    sees(signed_in, "this needs 2, the workspace has 2, and scheduled posts need 1")


def test_a_rejection_reaches_whoever_submitted_the_slot_with_its_line_breaks(
    world, signed_in, people, address
):
    world.connect("mastodon")
    writer = people.member("writer")
    slot = world.post("mastodon", at=None, caller=replace(world.owner, name="owner@example.com"))
    slots.submit(replace(world.caller("writer"), name="writer@example.com"), slot["id"])
    world.edit(slot, text="Hello, corrected")
    for place in ("/w/1", "/w/1/review", f"/slots/{slot['id']}/review"):
        signed_in.goto(place)
        sees(signed_in, "by writer@example.com")
    press(signed_in, "Reject")
    signed_in.get_by_label("What should change?").fill("Shorter.\nAnd warmer.")
    press(signed_in, "Reject with this note")
    sees(signed_in, "Sent back with your note.")
    signed_in.goto("/w/1")
    expect(signed_in.get_by_text("And warmer.")).to_have_count(0)

    session = {"name": "pressrun_session", "value": writer.client.cookies["pressrun_session"], "url": address}
    signed_in.context.add_cookies([session])
    for place in ("/w/1", f"/slots/{slot['id']}"):
        signed_in.goto(place)
        assert "Shorter.\nAnd warmer." in signed_in.get_by_role("main").inner_text()
    assert world.slot(slot)["note"] == "Shorter.\nAnd warmer."
