"""Writing and changing slots in the browser loses nobody's work."""

from playwright.sync_api import expect

from pressrun.actions.views import find
from tests.browser.using import follow, press, sees

LATER = "2027-03-08T12:00:00Z"


def test_a_new_article_with_a_used_title_leaves_the_earlier_one_alone(world, signed_in):
    world.connect("ghost", "blog")
    first = world.article("blog", title="Weekly roundup", at=LATER)
    signed_in.goto("/w/1/compose")
    signed_in.get_by_label("Title", exact=True).fill("Weekly roundup")
    sees(signed_in, "so this one gets weekly-roundup-2")
    press(signed_in, "Save as a draft")
    sees(signed_in, "Saved as a draft.")
    second, earlier = find.slots(world.owner)["items"]
    assert (second["article"]["slug"], earlier) == ("weekly-roundup-2", first)


def test_a_post_sent_again_after_a_lost_reply_goes_out_once(world, signed_in, errors):
    page, network = signed_in, world.connect("mastodon")
    world.configure(default_channels=["mastodon"])

    def lose_the_reply(route):
        route.fetch()
        route.fulfill(json={}, status=504)

    def write():
        page.goto("/w/1/compose")
        page.locator("textarea[name=text]").fill("Hello")
        page.get_by_text("Now", exact=True).click()

    write()
    page.route("**/compose", lose_the_reply, times=1)
    press(page, "Publish now")
    sees(page, "The server answered 504")
    page.goto("/w/1")  # a reload would restore the form, which knows that it was saved
    write()
    press(page, "Publish now")
    expect(page.locator("[data-refusal]")).to_have_text(
        "The same was saved in the last 10 minutes, as post 1."
    )
    world.work()
    assert len(network.posts) == 1
    errors.clear()  # the browser logs both refusals


def test_retitling_a_draft_changes_a_slug_that_nobody_typed(world, signed_in):
    world.connect("ghost", "blog")
    slot = world.article("blog", title="WIP do not publish", at=None)
    signed_in.goto(f"/slots/{slot['id']}/edit")
    signed_in.get_by_label("Title", exact=True).fill("Cold brew")
    press(signed_in, "Save as a draft")
    sees(signed_in, "Saved as a draft.")
    assert world.slot(slot)["article"]["slug"] == "cold-brew"


def test_a_manual_post_is_edited_skipped_and_brought_back(world, signed_in):
    world.manual("x")
    slot = world.post("x")
    world.work("1h")
    signed_in.goto(f"/slots/{slot['id']}")
    follow(signed_in.get_by_role("main"), "Edit")
    signed_in.locator("textarea[name=text]").fill("Better")
    press(signed_in, "Save changes")
    sees(signed_in, "Saved.")
    assert (world.target(slot)["text"], world.states(slot)) == ("Better", {"x": "manual_action_required"})
    press(signed_in, "Skip")
    press(signed_in, "Skip it")
    press(signed_in, "Back to draft")
    sees(signed_in, "It is a draft again.")
    assert world.states(slot) == {"x": "pending"}


def test_a_writer_has_no_button_that_alters_approved_work(world, page, people, address):
    world.connect("mastodon")
    slot, cookies = world.post("mastodon", at=LATER), people.member("writer").client.cookies
    page.context.add_cookies(
        [{"name": "pressrun_session", "value": cookies["pressrun_session"], "url": address}]
    )
    page.goto(f"/slots/{slot['id']}")
    sees(page, "Scheduled")
    buttons = page.get_by_role("main").locator(".buttons :is(a, button):visible")
    expect(buttons).to_have_text(["Duplicate", "Add a label"])
    page.goto(f"/slots/{slot['id']}/edit")
    sees(page, "Only an editor")
