"""From the composer's preview, through a second person's review, to what the networks received."""

import pytest
from playwright.sync_api import expect

from tests.browser.using import PHONE, findings, press, sees
from tests.engine import test_plain_links
from tests.media.samples import photo, upload

linked = test_plain_links.site

LONG = "Cold brew needs only time and a jar. " * 4 + "The cheapest bean won."


def test_what_is_previewed_and_approved_is_what_the_networks_receive(world, signed_in, people, linked):
    bluesky, linkedin = world.connect("bluesky"), world.connect("linkedin")
    world.configure(default_channels=["bluesky", "linkedin"], review_required=True)
    page, text = signed_in, f"{LONG} {linked.url}/brew"
    page.goto("/w/1/compose")
    page.get_by_label("Text", exact=True).fill(LONG)
    on_linkedin = page.locator(".on-linkedin")
    on_linkedin.get_by_text("…more").click()
    page.get_by_label("Text", exact=True).fill(text)
    expect(page.locator(".link-card")).to_have_count(2)
    expect(on_linkedin.get_by_text("The cheapest bean won.")).to_be_visible()
    page.get_by_label("Now", exact=True).check()
    page.get_by_role("button", name="Send for review").dblclick()
    page.wait_for_url("/slots/1")

    linked.pages["/brew"] = "<title>Swapped</title>"
    page.goto("/slots/1/review")
    page.reload()
    expect(page.locator(".link-card .name")).to_have_text(["Cold brew at home"] * 2)
    page.locator(".on-bluesky .link-card img").evaluate("image => image.decode()")
    sees(page, "The cheapest bean won.")
    page.emulate_media(color_scheme="dark")
    page.set_viewport_size(PHONE)
    assert findings(page) == []
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    page.goto("/slots/1")
    people.member("editor").press("/slots/1/review", "Approve and publish now")
    page.go_back()
    page.wait_for_load_state()
    expect(page.get_by_role("button", name="Approve and publish now")).to_have_count(0)
    world.work(), world.work("1m")

    [on_bluesky], [on_linkedin] = bluesky.posts, linkedin.posts
    assert (on_bluesky.text, on_bluesky.raw["embed"]["external"]["title"]) == (text, "Cold brew at home")
    assert on_linkedin.raw["content"]["article"]["title"] == "Cold brew at home"


def test_the_cut_and_a_warning_open_and_close_without_script(world, browser, signed_in, address):
    world.connect("mastodon"), world.connect("linkedin"), world.connect("x")
    targets = [
        {"channel": "mastodon", "options": {"warning": "Opinions", "poll": ["Light", "Dark"]}},
        {"channel": "linkedin"},
        {"channel": "x", "media": [upload(world, photo((200, 600)))], "options": {"sensitive": True}},
    ]
    slot = world.post(text=LONG, targets=targets, replies=["One more thing"], at="2027-03-02T09:00:00Z")
    state = signed_in.context.storage_state()
    with browser.new_context(base_url=address, java_script_enabled=False, storage_state=state) as context:
        page = context.new_page()
        page.goto(f"/slots/{slot['id']}")
        expect(page.locator(".on-network:visible")).to_have_count(0)
        expect(page.get_by_text("Content warning · Poll · 2 parts")).to_be_visible()
        for folded in page.locator(".folded > summary").all():
            folded.click()
        rest = page.locator(".on-linkedin").get_by_text("The cheapest bean won.")
        expect(rest).to_be_hidden()
        page.get_by_text("…more").click()
        expect(rest).to_be_visible()

        first, reply = page.locator(".on-mastodon .part").all()
        expect(first.get_by_role("list", name="Poll")).to_have_text("LightDark")
        expect(reply.get_by_role("list", name="Poll")).to_have_count(0)
        reply.get_by_text("Opinions").click()
        expect(reply.get_by_text("One more thing")).to_be_hidden()

        picture = page.locator(".on-x").get_by_alt_text("A cup")
        box = picture.bounding_box()
        assert box["width"] / box["height"] == pytest.approx(3 / 4, abs=0.01)
        expect(picture).not_to_have_css("filter", "none")
        page.locator(".on-x").get_by_text("Sensitive media").click()
        expect(picture).to_have_css("filter", "none")


def test_an_open_preview_stays_open_while_its_page_keeps_current(world, signed_in):
    world.connect("mastodon"), world.connect("bluesky")
    slot = world.post(
        targets=[{"channel": "mastodon", "options": {"warning": "Opinions"}}, {"channel": "bluesky"}]
    )
    signed_in.goto(f"/slots/{slot['id']}")
    signed_in.get_by_text("Preview", exact=True).first.click()
    world.work()
    expect(signed_in.locator(".branches").get_by_role("link", name="View")).to_have_count(2)
    expect(signed_in.locator(".on-mastodon")).to_be_visible()
    expect(signed_in.locator(".on-bluesky")).to_be_hidden()


def test_a_card_that_an_edit_renewed_is_not_approved_unseen(world, signed_in, linked, refusals):
    network, page = world.connect("bluesky"), signed_in
    slot = world.post("bluesky", text=f"{linked.url}/brew", review=True)
    page.goto("/slots/1/review")
    linked.pages["/brew"] = "<title>Mended</title>"
    world.edit(slot, text=f"Read {linked.url}/brew")
    press(page, "Approve and publish now")
    sees(page, "Read it again")
    page.goto("/slots/1/review")
    expect(page.locator(".link-card .name")).to_have_text("Mended")
    press(page, "Approve and publish now")
    page.wait_for_url("/slots/1")
    world.work()
    assert [post.raw["embed"]["external"]["title"] for post in network.posts] == ["Mended"]
