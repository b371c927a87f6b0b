"""Changing many posts, duplicating one, reordering a queue and pausing a channel."""

import re

from playwright.sync_api import expect

from pressrun.actions import channels, workspaces
from pressrun.actions.caller import as_owner
from pressrun.actions.views import find
from pressrun.core.inputs import ChannelIn, parse
from tests.browser.using import aside, follow, press, sees


def texts(network):
    return [post.text for post in network.posts]


def tick(page, *titles):
    for title in titles:
        page.get_by_label(f"Select {title}", exact=True).check()


def confirm(page, words):
    page.get_by_role("button", name=words, exact=True).dblclick()


def test_shifting_labelling_cancelling_and_deleting_from_the_list(world, signed_in):
    page, mastodon = signed_in, world.connect("mastodon")
    one, two, *_ = (
        world.post("mastodon", text=text, at=f"2027-03-27 {hour}:00")
        for hour, text in enumerate(("One", "Two", "Three", "Four"), 10)
    )
    world.post("mastodon", text="Timeless", at=None)
    page.goto("/w/1/slots")
    tick(page, "One", "Two", "Timeless")
    page.reload()
    sees(page, "3 selected")
    press(page, "Shift…")
    page.get_by_label("By", exact=True).fill("2")
    sees(page, "Days and weeks keep the time of day")
    page.keyboard.press("Enter")
    sees(page, "Each moves 2 days later")
    expect(page.locator("#left-out")).to_contain_text("It has no time yet.")
    expect(page.locator("#changing")).to_contain_text(re.compile(r"27 Mar.*10:00 → .*29 Mar.*10:00"))

    world.edit(two, world.caller("editor"), text="Two, edited")
    confirm(page, "Shift 2 posts")
    sees(page, "Shifted 1 post. Left out “Two, edited”: It has changed since you saw it")
    page.go_back()
    sees(page, "Nothing to shift")
    assert world.target(one)["post_at"] == "2027-03-29T08:00:00Z"

    page.goto("/w/1/slots")
    page.get_by_label("All on this page").check()
    press(page, "Label…")
    page.get_by_label("Add", exact=True).fill("<Spring>")
    press(page.get_by_role("dialog"), "Preview")
    confirm(page, "Label 5 posts")
    sees(page, "Labelled 5 posts.")
    assert world.slot(one)["labels"] == ["<Spring>"]

    page.get_by_label("All on this page").uncheck()
    for title, action, done in (("Three", "Cancel", "Cancelled"), ("Four", "Delete", "Deleted")):
        tick(page, title)
        press(page, f"{action}…")
        sees(page, "What has not gone out")
        confirm(page, f"{action} 1 post")
        sees(page, f"{done} 1 post.")
    tick(page, "Two, edited")
    press(page, "Delete…")
    sees(page, "This cannot be undone.")
    world.work("625h")
    confirm(page, "Delete 1 post")
    sees(page, "Left out “Two, edited”: It has gone out since you saw it")
    assert texts(mastodon) == ["Two, edited"]
    world.work("46h")
    assert texts(mastodon) == ["Two, edited", "One"]


def test_approving_many_shows_each_and_approves_what_was_shown(world, signed_in):
    page, ghost, mastodon = signed_in, world.connect("ghost"), world.connect("mastodon")
    writer = world.caller("writer")
    world.article("ghost", caller=writer)
    _, changed = (world.post("mastodon", text=text, caller=writer) for text in ("Seen", "Harmless"))
    page.goto("/w/1/review")
    page.get_by_label("Select Harmless").click()
    page.get_by_label("Select Cold brew at home").click(modifiers=["Shift"])
    sees(page, "3 selected")
    press(page, "Approve…")
    sees(page, "Second.")
    sees(page, "It starts going out at once.")
    world.edit(changed, writer, text="Unseen")
    confirm(page, "Approve 3 posts")
    sees(page, "Approved 2 posts. Left out “Unseen”")
    world.work()
    assert (len(ghost.posts), texts(mastodon)) == (1, ["Seen"])


def test_a_double_click_makes_one_copy_in_another_workspace(world, signed_in):
    page, mastodon = signed_in, world.connect("mastodon")
    original = world.post("mastodon", text="Open on Sunday")
    world.work()
    workspaces.create(world.owner, workspaces.WorkspaceIn(name="Bakery", timezone="UTC"))
    bakery = as_owner(world.app, "owner", "Bakery")
    aside(channels.create, bakery, parse(ChannelIn, {**mastodon.account("bread"), "name": "bread"}))
    page.goto(f"/slots/{original['id']}")
    follow(page, "Duplicate")
    page.get_by_label("Workspace", exact=True).select_option(label="Bakery")
    expect(page.get_by_label("bread")).to_be_checked()
    sees(page, "The copy is a draft")
    confirm(page, "Duplicate")
    sees(page, "This is the copy.")
    page.reload()
    assert len(find.slots(bakery)["items"]) == 1
    page.get_by_text("Now", exact=True).click()
    page.locator("#composer button.primary").first.click()
    page.wait_for_url(re.compile(r"/slots/\d+$"))
    world.work()
    assert texts(mastodon) == ["Open on Sunday"] * 2


def test_an_article_for_members_is_copied_to_an_open_blog_only_when_asked(world, signed_in, refusals):
    page, wordpress = signed_in, world.connect("wordpress")
    world.connect("ghost")
    original = world.article("ghost", targets=[{"channel": "ghost", "options": {"visibility": "members"}}])
    page.goto(f"/slots/{original['id']}/duplicate")
    page.get_by_role("checkbox", name="ghost").uncheck()
    page.get_by_role("checkbox", name="wordpress").check()
    press(page, "Duplicate")
    sees(page, "On wordpress, the copy would not have “Visibility: Members")
    assert len(find.slots(world.owner)["items"]) == 1
    page.get_by_label("Copy without options").check()
    confirm(page, "Duplicate")
    sees(page, "This is the copy.")
    world.work()
    assert (len(find.slots(world.owner)["items"]), wordpress.posts) == (2, [])


def test_a_queue_is_reordered_while_its_channel_is_paused(world, signed_in):
    page, mastodon = signed_in, world.connect("mastodon", posting_times=["15:00", "16:00", "17:00"])
    for text in "ABC":
        world.post("mastodon", text=text, at="queue")
    page.goto("/w/1/channels")
    confirm(page, "Pause")
    sees(page, "Nothing goes out on mastodon")
    follow(page, "Queue")
    order = page.locator("#queue .title")
    stale = page.context.new_page()
    stale.route("**/queue", lambda route: route.abort() if _is_refresh(route) else route.continue_())
    stale.goto(page.url)
    confirm(page, "Down: A")
    expect(order).to_have_text([*"BAC"])
    with stale.expect_navigation():
        press(stale, "Down: A")
    stale.close()
    press(page, "First: C")
    expect(order).to_have_text([*"CBA"])
    sees(page, "This channel is paused")

    world.work("330m")
    assert texts(mastodon) == []
    page.goto("/w/1")
    follow(page, "Resume…")
    sees(page, "1 post came due during the pause")
    confirm(page, "Resume")
    sees(page, "no longer paused")
    for _ in range(3):
        world.work("45m")
    assert texts(mastodon) == [*"CBA"]

    world.post("mastodon", text="Late", at="queue")
    confirm(page, "Pause")
    sees(page, "A post that this holds for over 1 day moves to Failed.")
    world.work("3d")
    follow(page, "Resume…")
    sees(page, "1 post became too late to go out")
    follow(page, "See what to replay")
    sees(page, "since the channel was paused")


def _is_refresh(route):
    return route.request.method == "GET" and not route.request.is_navigation_request()
