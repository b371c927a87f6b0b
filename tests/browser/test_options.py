"""Options, from the channel's page and the composer, through review, to what the networks received."""

import pytest
from playwright.sync_api import expect

from pressrun.actions import slots
from pressrun.actions.views import find
from tests.browser.using import press, sees

pytestmark = pytest.mark.usefixtures("refusals")


def test_options_go_from_the_composer_through_a_review_to_each_network(world, signed_in):
    page, mastodon, bluesky = signed_in, world.connect("mastodon", "Café: toots"), world.connect("bluesky")
    world.configure(default_channels=["Café: toots", "bluesky"])

    def field(label, channel="Café: toots"):
        return page.get_by_label(f"{label} for {channel}", exact=True)

    page.goto("/w/1/channels/1")
    page.get_by_label("Content warning").fill("Politics")
    page.get_by_label("Visibility").select_option("Followers only")
    sees(page, "Defaults for posts")
    with page.expect_navigation():
        press(page, "Save")

    page.goto("/w/1/compose")
    page.get_by_label("Text", exact=True).fill("Tee oder Kaffee?")
    for summary in page.get_by_text("Customise").all():
        summary.click()
    expect(field("Visibility")).to_contain_text("Default: Followers only")
    field("Content warning").fill("<b>Essen</b>")
    field("Poll").fill("Tee | Milch\nKaffee\n")
    field("Language").fill("Elvish")
    field("Who can reply", "bluesky").select_option("Nobody")
    page.get_by_label("Now", exact=True).check()
    page.get_by_label("Ask for a review first").check()
    page.locator("[data-primary]").click()
    expect(page.locator("[data-refusal]").first).to_contain_text("'Elvish' is not a language")
    field("Language").fill("German")
    expect(page.locator("#preview")).to_contain_text("<b>Essen</b>")
    expect(page.locator("#preview")).to_contain_text("German")

    page.reload()
    expect(field("Poll")).to_have_value("Tee | Milch\nKaffee\n")
    expect(field("Who can reply", "bluesky")).to_have_value("nobody")
    expect(field("Poll")).to_be_visible()
    sees(page, "Kaffee")
    page.locator("[data-primary]").dblclick()
    page.wait_for_url("/slots/1")
    page.locator("details.folded", has_text="Followers only · Content warning").locator("> summary").click()
    sees(page, "<b>Essen</b>")
    [slot] = find.slots(world.owner)["items"]

    # Someone else does away with the warning while the reviewer is looking at it.
    page.get_by_role("main").get_by_role("link", name="Review", exact=True).click()
    sees(page, "Kaffee")
    other = page.context.new_page()
    other.goto("/slots/1/edit")
    other.get_by_label("Content warning for Café: toots").fill("")
    other.get_by_label("Leave out the default content warning").check()
    other.locator("[data-primary]").click()
    other.wait_for_url("/slots/1")
    with page.expect_response("**/approve"):
        (approve := page.get_by_role("button", name="Approve").first).click()
    assert world.slot(slot)["status"] == "pending_review"

    # Saving the form as it is changes nothing.
    version = world.slot(slot)["version"]
    other.go_back()
    other.reload()
    expect(other.get_by_label("Leave out the default content warning")).to_be_checked()
    other.locator("[data-primary]").click()
    other.wait_for_url("/slots/1")
    assert world.slot(slot)["version"] == version
    page.reload()
    with page.expect_navigation():
        approve.click()
    world.work()
    [toot], [skeet] = mastodon.posts, bluesky.posts
    assert [toot.raw.get(name) for name in ("spoiler_text", "visibility", "language")] == [
        None,
        "private",
        "de",
    ]
    assert toot.raw["poll"]["options"] == ["Tee | Milch", "Kaffee"]
    assert (skeet.raw["langs"], bluesky.gates[skeet.id]["allow"]) == (["en"], [])


def test_a_writers_stale_form_does_not_undo_the_audience_that_an_editor_chose(
    world, signed_in, people, address
):
    page, network = signed_in, world.connect("mastodon")
    writer = people.member("writer")
    with page.context.browser.new_context(base_url=address) as context:
        session = writer.client.cookies["pressrun_session"]
        context.add_cookies([{"name": "pressrun_session", "value": session, "url": address}])
        theirs = context.new_page()
        theirs.goto("/w/1/compose")
        theirs.get_by_label("Text", exact=True).fill("For a few")
        theirs.get_by_role("checkbox", name="mastodon").first.check()
        theirs.get_by_label("Now", exact=True).check()
        theirs.locator("[data-primary]").click()
        theirs.wait_for_url("/slots/1")
        theirs.goto("/slots/1/edit")

        def choose(audience):
            page.goto("/slots/1/edit")
            if not (field := page.get_by_label("Visibility for mastodon")).is_visible():
                page.get_by_text("Customise").click()
            field.select_option(audience)
            page.locator("[data-primary]").click()
            page.wait_for_url("/slots/1")
            return world.target({"id": 1})["options"].get("visibility")

        audiences = ["Unlisted", "Default: Public", "Followers only"]
        assert [*map(choose, audiences)] == ["unlisted", None, "private"]
        theirs.get_by_label("Text", exact=True).fill("For a few only")
        theirs.locator("[data-primary]").click()
        sees(theirs, "This has changed since you opened it")
    slots.approve(world.owner, 1)
    world.work()
    assert [(post.text, post.raw["visibility"]) for post in network.posts] == [("For a few", "private")]
