"""A client on a phone, with nothing but a link."""

import io
from dataclasses import replace

import pytest
from playwright.sync_api import expect

from pressrun.actions import media, oauth_apps
from pressrun.actions.views import find
from tests.browser.using import PHONE, aside, follow, press, sees
from tests.web.furnished import picture
from tests.web.test_client_links import link

pytestmark = pytest.mark.usefixtures("refusals")


@pytest.fixture
def referrers(site):
    """As they arrive. A network's redirect passes on the one that the network got."""
    seen = set()

    @site.middleware("http")
    async def note(request, answer):
        seen.add(request.headers.get("referer", ""))
        return await answer(request)

    yield
    assert seen and [each for each in seen if "/c/" in each] == []


def test_a_month_is_reviewed_one_post_after_another(world, signed_in, people, referrers):
    page, network = signed_in, world.connect("mastodon")
    upload = aside(media.upload, world.owner, io.BytesIO(picture()), alt="A teal wall")
    files = [{"id": upload["id"]}]
    first, second, third = (
        world.post("mastodon", text=text, at=f"2027-03-0{day} 09:00Z", review=True, media=files)
        for day, text in ((2, "Monday's roast"), (3, "Tuesday's roast"), (4, "Wednesday's roast"))
    )
    page.goto("/w/1/settings/links")
    page.get_by_label("Name").fill("Acme")
    page.get_by_label("Month").select_option("2027-03")
    page.get_by_role("button", name="Make link").dblclick()
    sees(page, "It is not shown again")
    home = page.locator("[data-copy]").get_attribute("data-copy")
    page.reload()
    expect(page.locator("[data-copy]")).to_have_count(0)
    expect(page.get_by_role("button", name="Revoke", exact=True)).to_have_count(1)

    page.context.clear_cookies()
    page.set_viewport_size(PHONE)
    page.goto(home)
    sees(page, "Posts for March 2027")
    follow(page, "Start: 3 posts to review")
    sees(page, "Alt text: A teal wall")
    expect(page.get_by_role("img", name="A teal wall").first).to_have_js_property("naturalWidth", 64)
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    page.get_by_role("button", name="Approve").dblclick()
    sees(page, "Post 2 of 3")
    page.go_back()
    page.reload()
    sees(page, "This post is approved")
    follow(page, "Next post")

    sees(page, "Tuesday's roast")
    world.edit(second, text="Tuesday's blend")
    press(page, "Approve")
    sees(page, "changed after you opened it")
    sees(page, "Tuesday's blend")
    page.get_by_label("Comment for the team").fill("Not this week")
    press(page, "Send comment")

    sees(page, "Post 3 of 3")
    aside(people.visitor().press, f"{home}/posts/{third['id']}", "Approve")
    press(page, "Approve")
    sees(page, "That post was approved already")
    sees(page, "That is all for now")
    for _ in range(4):
        world.work("1d")
    assert [post.text for post in network.posts] == ["Monday's roast", "Wednesday's roast"]
    assert [world.slot(each)["status"] for each in (first, second)] == ["published", "pending_review"]


def test_accounts_are_connected_days_later_and_the_report_shows_their_posts(app, world, page, referrers):
    app.settings = replace(app.settings, private_hosts=frozenset({"127.0.0.1"}))
    mastodon, facebook = world.sandbox["mastodon"], world.sandbox["facebook"]
    client = {"client_id": facebook.client_id, "client_secret": facebook.client_secret, "url": facebook.url}
    oauth_apps.save(world.owner, oauth_apps.AppIn(platform="facebook", **client))
    facebook.pages = {"Bakery": ["CREATE_CONTENT"], "Roastery": ["CREATE_CONTENT"]}
    home = link(world.owner, "connect", name="Acme")
    world.work("6d")
    page.set_viewport_size(PHONE)
    page.goto(home)
    sees(page, "Connecting posts nothing")
    follow(page, "Mastodon")
    page.get_by_label("Server").fill(mastodon.url)
    page.get_by_role("button", name="Continue to Mastodon").dblclick()
    sees(page, "Your Mastodon account is connected")
    page.go_back()
    page.goto(home)
    follow(page, "Facebook")
    press(page, "Continue to Facebook")
    sees(page, "Choose an account")
    page.reload()
    press(page.get_by_role("listitem").filter(has_text="Roastery"), "Connect")
    sees(page, "Connected as Roastery")
    follow(page, "All accounts")
    sees(page, "Has accounts that are not connected")

    names = [channel["name"] for channel in find.channels(world.owner)["items"]]
    assert len(names) == len(world.notices("client")) == 2
    world.post(*names, text="We are open")
    world.work()
    assert [post.text for post in (*mastodon.posts, *facebook.posts)] == ["We are open"] * 2
    page.goto(link(world.owner, "report", month="2027-03"))
    sees(page, "We are open")
    with page.expect_download() as download:
        follow(page, "Export CSV")
    assert "We are open" in download.value.path().read_text()
