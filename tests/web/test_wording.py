"""Sentences and buttons that have to follow the state of what they speak of."""

import pytest
from sqlalchemy import update

from pressrun.actions import channels, slots, targets
from pressrun.core.errors import BadInput
from pressrun.core.time import DAY, HOUR
from pressrun.sandbox import Fault
from pressrun.store.schema import publishing
from tests.actions.test_deciding import one_of_each
from tests.web.furnished import failed_post

EXPIRING = {"expires_at": "2027-03-01T10:00:00Z"}


def test_a_pause_holds_a_manual_post_and_changes_what_home_and_review_promise(world, owner):
    world.connect("mastodon"), world.manual("x")
    world.configure(paused=True)
    by_hand, reviewed = world.post("x"), world.post("mastodon", review=True)
    home, review = owner.open("/w/1"), owner.open(f"/slots/{reviewed['id']}/review")
    assert "Going out next, once resumed" in home and "To post by hand" not in home
    assert review.form("Approve") and "and the workspace is resumed" in review
    world.configure(paused=False), world.work()
    assert world.states(by_hand) == {"x": "manual_action_required"}


def test_the_log_does_not_call_a_slot_live_while_its_post_is_left_to_make_by_hand(world, owner):
    world.manual("x")
    slot = world.post("x")
    world.work()
    [move] = [e["move"] for e in world.log(slot, "transition") if e["move"]["new"] == "published"]
    assert move["why"] == "manual_action_required"
    page = owner.open(f"/slots/{slot['id']}")
    assert "Whole post Scheduled → Left for you" in page and "→ Live" not in page and move["why"] not in page


def test_approving_manual_posts_is_not_called_publishing(world, owner):
    world.manual("x")
    assert owner.open(f"/slots/{world.post('x', review=True)['id']}/review").form("Approve")


def test_a_manual_post_that_the_first_release_handed_over_early_needs_nobody_yet(world, owner):
    world.manual("x"), world.post("x")
    with world.app.database.write() as connection:
        connection.execute(update(publishing.targets).values(post_at=world.clock.now() + DAY))
    assert "To post by hand" not in owner.open("/w/1")
    world.work("1d")
    assert "To post by hand" in owner.open("/w/1")


def test_a_manual_post_of_an_expired_slot_is_too_late(world, owner):
    world.manual("x"), world.post("x", **EXPIRING)
    world.work("2h")
    home, manual = owner.open("/w/1"), owner.open("/w/1/manual")
    assert "Too late" in home and "Post it" not in home
    assert "Too late" in manual and "Due" not in manual


def test_a_slot_that_is_stopped_says_that_part_of_it_is_live(world):
    world.connect("mastodon", retry=[]).fail("publish", Fault.ERROR), world.connect("bluesky")
    slot = world.post("mastodon", "bluesky")
    world.work(), world.work("5m")
    assert slots.cancel(world.owner, slot["id"])["summary"] == "Cancelled, partly live"
    assert slots.redraft(world.owner, slot["id"])["summary"] == "Draft, partly live"


def test_a_thread_that_failed_says_how_much_is_live_and_what_confirming_drops(world, owner):
    world.connect("mastodon", retry=[]).fail("publish", None)
    page = owner.open(f"/slots/{failed_post(world, replies=['Two', 'Three'])['id']}")
    assert "Live so far: 1 of 3 parts" in page
    assert "Whatever has gone out of it stays on mastodon" in page
    assert "The rest of the thread is then not sent" in page


def test_a_skipped_post_shows_no_time(world, owner):
    world.connect("mastodon"), world.manual("x")
    slot = world.post("mastodon", "x", at="2027-03-05T09:00:00Z")
    targets.cancel(world.owner, world.target(slot, "x")["id"])
    page = owner.open(f"/slots/{slot['id']}")
    assert "Will not be sent" in page and "you post it by hand" not in page


def test_a_shared_address_that_nobody_has_checked_is_not_called_live(world, owner):
    world.connect("mastodon")
    article = {"url": f"{world.sandbox['mastodon'].url}/soon", "title": "Soon"}
    slot = world.post("mastodon", text=None, article=article, at="2027-03-05T09:00:00Z", review=True)
    assert "Live" not in owner.open(f"/slots/{slot['id']}")
    assert "Already live" not in owner.open(f"/slots/{slot['id']}/review")


def test_a_post_that_waits_for_its_article_cannot_be_sent_now(world, owner):
    world.connect("ghost", "blog"), world.connect("mastodon")
    slot = world.article("blog", "mastodon", at="2027-03-05T09:00:00Z")
    assert owner.open(f"/slots/{slot['id']}").text.count("Send it now instead") == 1


def test_a_disconnected_channel_is_left_out_of_resuming_and_its_advice_ends_with_reconnecting(world, owner):
    world.connect("mastodon", max_late="1h").revoke("mastodon")
    refused = world.post("mastodon")
    world.work()
    world.configure(paused=True), world.post("mastodon", text="Held")
    assert "No post would go out at once" in owner.open("/w/1/resume")
    assert "Reconnect the channel" in owner.open(f"/slots/{refused['id']}")
    world.work("2h"), world.reconnect("mastodon")
    assert "has been reconnected since. Retry it" in owner.open("/w/1/failed")


def test_a_writer_is_not_asked_to_decide(world, people):
    one_of_each(world)
    home = people.member("writer").open("/w/1")
    assert "May be live" in home and "Decide" not in home


def test_an_article_that_was_changed_on_the_blog_is_listed_as_may_be_live(world, owner):
    blog = world.connect("ghost", "blog")
    blog.fail("publish", Fault.THROTTLE)
    slot = world.article("blog")
    world.work(), world.clock.advance(HOUR)
    [draft] = blog.entries.values()
    blog.edit(draft["id"], title="The editor's title")
    world.work(), world.work("1h")
    assert world.slot(slot)["summary"] == "The article may be live"
    one_of_each(world)
    tab = owner.open("/w/1/failed?code=PUBLISH_INTERRUPTED")
    assert slot["title"] in tab and "telegram" in tab and "mastodon" not in tab
    assert "Send 1 post again" in tab  # overwriting the editor's change takes an answer of its own
    assert "May be live 2" in owner.open("/w/1")


def test_the_log_does_not_call_a_post_that_may_be_live_failed(world, owner):
    one_of_each(world)
    assert "May be live It may have gone out" in owner.open("/w/1/activity")


def test_a_reviewer_is_told_of_a_post_that_may_be_live_already(world, owner):
    slot = one_of_each(world)
    slots.redraft(world.owner, slot["id"])
    world.edit(slot, review=True, scheduled_at="now")
    assert "It may be live on telegram already" in owner.open(f"/slots/{slot['id']}/review")


def test_an_article_that_may_be_live_is_not_said_to_have_failed(world, owner):
    blog = world.connect("ghost", "blog", max_late="10m")
    blog.chaos = lambda step: Fault.ERROR if blog.posts else {"publish": Fault.DROP_REPLY}.get(step)
    world.connect("mastodon")
    slot = world.article("blog", "mastodon")
    world.work(), world.work("1h")
    view = world.slot(slot)
    assert view["summary"] == "The article may be live"
    assert "failed" not in view["targets"][1]["held_up"]
    assert "cannot go out until" in (home := owner.open("/w/1")) and "that failed" not in home


def test_retrying_says_that_a_disconnected_channel_holds_its_posts(world, owner):
    world.connect("mastodon").revoke("mastodon")
    world.post("mastodon")
    world.work()
    assert "1 post cannot go out until its channel is reconnected" in owner.open("/w/1/failed/replay")
    assert "The channel has to be reconnected" in owner.press("/w/1/failed", "Retry")


def test_a_draft_whose_only_channel_was_removed_says_so_and_can_take_another(world):
    world.connect("mastodon"), world.connect("bluesky")
    slot = world.post("mastodon", at="2027-03-05T09:00:00Z")
    channels.remove(world.owner, "mastodon")
    slots.redraft(world.owner, slot["id"])
    with pytest.raises(BadInput, match="removed or skipped"):
        slots.submit(world.owner, slot["id"])
    world.edit(slot, targets=[{"channel": "bluesky"}])
    slots.submit(world.owner, slot["id"])
    assert world.states(slot)["bluesky"] == "scheduled"
