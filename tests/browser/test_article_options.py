"""An article's options, from the composer to its blog."""

from playwright.sync_api import expect

from tests.browser.using import findings, press, sees

MORE = "Author, search appearance and more"


def test_the_chosen_blog_gets_the_option_that_the_reviewer_saw(world, signed_in):
    page, ghost = signed_in, world.connect("ghost")
    world.connect("wordpress")
    visibility, comments = page.get_by_label("Visibility for ghost"), page.get_by_label("Who can comment")
    page.goto("/w/1/compose")
    page.get_by_label("Title", exact=True).fill("Cold brew")
    page.locator("[name=body]").fill("Slowly.")
    page.get_by_text(MORE).click()
    page.get_by_label("Blog", exact=True).select_option("wordpress")
    expect(visibility).to_be_hidden()
    comments.select_option("Nobody")
    page.get_by_label("Blog", exact=True).select_option("ghost")
    expect(comments).to_be_hidden()
    visibility.select_option("Paying members only")
    sees(page, "Visibility: Paying members only")
    assert findings(page) == []
    page.get_by_label("Now", exact=True).check()
    page.locator("[name=review]").check()
    page.get_by_role("button", name="Send for review").dblclick()
    page.wait_for_url("/slots/1")

    page.goto("/slots/1/edit")
    expect(visibility).to_have_value("paid")
    page.goto("/slots/1/review")
    sees(page, "Visibility: Paying members only")
    press(page, "Approve and publish now")
    page.wait_for_url(lambda url: not url.endswith("/slots/1/review"))
    world.work()
    assert [(post.text, post.raw["visibility"]) for post in ghost.posts] == [("Cold brew", "paid")]
