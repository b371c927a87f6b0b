"""What Home and Failed ask of a person, and where they lead."""

from playwright.sync_api import expect

from pressrun import service
from pressrun.actions import slots
from pressrun.sandbox import Fault
from tests.actions.test_deciding import one_of_each
from tests.browser.using import aside, follow, press, sees
from tests.chores import do


def group(page, title):
    return page.locator("section", has=page.get_by_role("heading", name=title))


def run_chores(world):
    aside(do, world, *service.CHORES)


def test_a_replay_leads_to_the_decision_on_what_may_be_live(world, signed_in):
    slot = one_of_each(world)
    signed_in.goto("/w/1/failed")
    follow(signed_in, "Replay")
    sees(signed_in, "1 post may be live, and is left out")
    press(signed_in, "Replay 1 post")
    sees(signed_in, "1 post will be tried again")
    expect(signed_in.get_by_role("link", name="Replay")).to_have_count(0)
    signed_in.goto("/w/1/failed/replay")
    follow(signed_in, "Decide")
    press(signed_in, "It is live")
    press(signed_in, "Yes, it is live")
    sees(signed_in, "Marked as live on telegram")
    world.work()
    assert world.states(slot) == {"mastodon": "published", "telegram": "published"}
    assert len(world.sandbox["telegram"].posts) == 1


def test_retrying_what_failed_leaves_the_post_that_may_be_live_to_a_decision(world, signed_in):
    slot = one_of_each(world)
    signed_in.goto(f"/slots/{slot['id']}")
    press(signed_in, "Retry what failed")
    sees(signed_in, "What may be live still needs your decision")
    expect(signed_in.get_by_role("button", name="Retry what failed")).to_have_count(0)
    assert world.states(slot) == {"mastodon": "scheduled", "telegram": "failed"}


def test_a_review_past_its_time_comes_first_and_raises_one_notice(world, signed_in):
    world.connect("mastodon")
    for day in range(10, 16):
        world.post("mastodon", text=f"Later {day}", at=f"2027-03-{day}T09:00:00Z", review=True)
    slot = world.post("mastodon", text="Urgent", at="2027-03-01T10:00:00Z", review=True)
    world.post("mastodon", text="At once", review=True)
    run_chores(world)
    before = len(world.notices("review"))
    for _ in range(2):
        world.work("2h"), run_chores(world)
    notices = world.notices("review")
    assert (len(notices), notices[0]["slot_id"], notices[0]["count"]) == (before + 1, slot["id"], 1)
    assert "“Urgent” still waits for review" in notices[0]["message"]
    signed_in.goto("/w/1")
    first = group(signed_in, "To review").get_by_role("listitem").first
    expect(first).to_contain_text("Urgent")
    expect(first).to_contain_text("Past its time")
    signed_in.goto("/w/1/review")
    expect(signed_in.get_by_text("Past its time")).to_have_count(2)


def test_posts_that_wait_for_a_failed_article_need_a_person_and_are_not_going_out_next(world, signed_in):
    world.connect("ghost", "blog", retry=[]).fail("publish", Fault.ERROR)
    world.connect("mastodon", release="+2h"), world.connect("bluesky")
    slot = world.article("blog", "mastodon", "bluesky")
    world.work(), world.work("5m")
    assert "2 posts wait for this article" in world.notices("failed")[0]["message"]
    signed_in.goto("/w/1")
    sees(signed_in, "Nothing is scheduled")
    blocked = group(signed_in, "Held up by their article")
    expect(blocked).to_contain_text("2 posts")
    follow(blocked, "Open")
    expect(signed_in.locator(".branches").get_by_text("Held up", exact=True)).to_have_count(2)
    expect(signed_in.locator(".branches time")).to_have_count(0)
    press(signed_in, "Retry what failed")
    sees(signed_in, "will be tried again")
    world.work()
    assert world.states(slot)["bluesky"] == "published"
    signed_in.goto("/w/1")
    expect(blocked).to_have_count(0)


def test_tomorrows_manual_post_needs_nobody_today(world, signed_in):
    world.manual("x")
    world.post("x", at="2027-03-02T09:00:00Z")
    signed_in.goto("/w/1")
    sees(signed_in, "you post it by hand")
    expect(group(signed_in, "To post by hand")).to_have_count(0)
    world.work("1d")
    signed_in.reload()
    expect(group(signed_in, "To post by hand")).to_contain_text("Hello")


def test_a_slot_of_manual_posts_is_not_called_live_before_someone_has_posted(world, signed_in):
    world.manual("x")
    slot = world.post("x")
    signed_in.goto(f"/slots/{slot['id']}")
    main = signed_in.get_by_role("main")
    assert not any(word in main.inner_text() for word in ("Live", "Published"))
    expect(main.locator(".pill.good")).to_have_count(0)
    press(signed_in, "Mark done")
    press(signed_in, "Yes, it is live")
    expect(main.locator(".lead .pill.good")).to_have_text("Live")


def test_the_log_keeps_a_deleted_slots_title_without_a_dead_link(world, signed_in):
    world.connect("mastodon")
    slot = world.post("mastodon", text="Second thoughts", at="2027-03-05T09:00:00Z")
    slots.delete(world.owner, slot["id"])
    signed_in.goto("/w/1/activity")
    entry = signed_in.get_by_role("listitem").filter(has_text="the whole post was deleted")
    expect(entry).to_contain_text("Second thoughts")
    expect(entry).to_contain_text("mastodon")
    expect(entry.get_by_role("link")).to_have_count(0)
