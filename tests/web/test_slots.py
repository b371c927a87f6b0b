"""Review, a slot's page, manual posts and failures."""

import pytest

from pressrun.actions import channels, slots
from pressrun.actions.views import find
from pressrun.core.inputs import ChannelIn
from pressrun.core.time import HOUR
from pressrun.sandbox import Fault
from pressrun.store.schema.publishing import targets
from tests.web.furnished import failed_post

LATER = "2027-03-02 10:00"


@pytest.fixture(autouse=True)
def mastodon(world, owner):
    return world.connect("mastodon", retry=[])


def test_a_reviewer_approves_only_what_they_read(world, owner):
    slot = world.post("mastodon", at=LATER, review=True)
    assert "Hello" in owner.open("/w/1/review")
    read = owner.open("/slots/1/review")
    world.edit(slot, text="Changed since")
    again = owner.press(read, "Approve")
    assert "Read it again" in again and "Changed since" in again
    assert "Read it before" in owner.press(again, "Approve", version=None)
    assert world.slot(slot)["status"] == "pending_review"
    owner.press(again, "Approve")
    assert world.slot(slot)["status"] == "scheduled"


def test_once_its_time_has_passed_the_button_says_that_it_publishes_now(world, owner, mastodon):
    world.post("mastodon", at=LATER, review=True)
    world.work("3d")
    owner.press("/slots/1/review", "Approve and publish now")
    world.work()
    assert len(mastodon.posts) == 1


def test_a_rejection_reaches_the_writer_with_its_note(world, owner, people):
    world.post("mastodon", at=LATER, review=True)
    writer = people.member("writer")
    assert writer.open("/slots/1/review").form("Approve") is None
    owner.press("/slots/1/review", "Reject with this note", note="Shorter, please")
    assert "Sent back: Shorter, please" in writer.open("/slots/1/edit")
    assert "Awaiting review" in writer.press("/slots/1", "Submit")


def test_the_buttons_follow_the_state(world, owner):
    def offered(page):
        forms = {form.action.rpartition("/")[2] for form in page.forms if form.action.startswith("/slots/")}
        return forms - {"labels"}  # these change in any status

    slot = world.post("mastodon", at=LATER)
    for button, status in [("Cancel it", "cancelled"), ("Back to draft", "draft"), ("Submit", "scheduled")]:
        page, now = owner.press("/slots/1", button), world.slot(slot)
        assert (now["status"], offered(page)) == (status, set(now["actions"]) - {"edit"})
        assert "Hello" in owner.open(f"/w/1/slots?status={status}")
    stale = owner.open("/slots/1")
    world.work("2d")
    assert "cannot" in owner.press(stale, "Back to draft")
    assert "Nothing here yet" in owner.press("/slots/1", "Delete it")


def test_a_lost_reply_is_seen_being_settled(world, owner, mastodon):
    world.connect("ghost", "blog")
    world.manual("x")
    world.article("blog", "mastodon", "x")
    assert owner.open("/slots/1").text.count("Waiting for the article") >= 2
    mastodon.fail("publish", Fault.STORE_THEN_ERROR)
    world.work()
    world.work("5m")
    page = owner.open("/slots/1")
    assert "Live, 1 left for you" in page and "Going out → Being checked" in page and "Look-up" in page
    assert mastodon.posts[0].url in page.attributes("href")


def test_an_address_from_a_network_is_linked_only_if_it_is_a_web_address(world, owner):
    world.post("mastodon")
    world.work()
    with world.app.database.write() as connection:
        connection.execute(targets.update().values(url="javascript:alert(1)"))
    assert "javascript:" not in owner.open("/slots/1").html


@pytest.mark.parametrize(
    ("path", "button"), [("/w/1", "Retry"), ("/w/1/failed", "Retry"), ("/slots/1", "Retry what failed")]
)
def test_a_failure_shows_its_step_and_reply_and_is_retried(world, owner, mastodon, path, button):
    failed_post(world)
    page = owner.open("/slots/1")
    assert "Out of retries" in page and "Step: publish" in page and "The platform’s reply" in page
    assert owner.press(path, button).path == path
    world.work()
    assert len(mastodon.posts) == 1


def test_a_person_settles_what_could_not_be_looked_up(world, owner):
    world.connect("discord")
    slot = failed_post(world, "discord", Fault.DROP_REPLY)
    assert "May be live 1" in owner.open("/w/1")
    assert "not a web address" in owner.press("/slots/1", "Yes, it is live", url="javascript:alert(1)")
    owner.press("/slots/1", "Yes, it is live", url="https://chat.example/1")
    assert world.target(slot)["url"] == "https://chat.example/1"


def test_a_replay_sends_what_its_preview_showed(world, owner, mastodon):
    failed_post(world, text="Shown")
    assert "Shown" in owner.open("/w/1/failed?code=DEAD_LETTER")
    assert "Nothing to replay" in owner.open("/w/1/failed/replay?code=MISSED")
    preview = owner.open("/w/1/failed/replay?code=DEAD_LETTER&within=1h")
    failed_post(world, text="Failed since")
    assert "1 post will be tried again" in owner.press(preview, "Replay 1 post")
    world.work()
    assert [post.text for post in mastodon.posts] == ["Shown"]


def test_a_writer_posts_by_hand_and_an_editor_may_skip(world, people, owner):
    world.manual("x")
    done, skipped, writer = world.post("x", text="Q&A: C# + 100%"), world.post("x"), people.member("writer")
    page = writer.open("/w/1/manual")
    assert world.target(done)["composer_url"] in page.attributes("href")
    assert page.attributes("data-copy") == ["Q&A: C# + 100%", "Hello"]
    assert "Skip it" not in writer.press(page, "Yes, it is live")
    assert "Nothing to post now" in owner.press(owner.open("/w/1/manual"), "Skip it")
    assert [world.target(slot)["state"] for slot in (done, skipped)] == ["published", "cancelled"]


def test_a_wide_slot_says_how_many_more(world, owner):
    names = [f"x-{number}" for number in range(110)]
    for name in names:
        channels.create(world.owner, ChannelIn(name=name, platform="x", mode="manual"))
    world.post(*names, at=LATER)
    assert "80 more" in owner.open("/slots/1")
    assert "target-110" in owner.open("/slots/1?target=110").attributes("id")
    last = owner.open("/slots/1?skip=90").attributes("id")
    assert [id for id in last if id.startswith("target-")] == [f"target-{id}" for id in range(91, 111)]
    assert "+105" in owner.open("/w/1/slots")
    owner.press("/slots/1/edit", "Save changes", text="Edited")
    assert [target["text"] for target in find.slot(world.owner, 1)["targets"]] == ["Edited"] * 110


def test_rescheduling_says_where_the_rules_put_the_post(world, owner):
    world.connect("bluesky", quiet_hours="22:00-07:00")
    slot = world.post("bluesky", at=LATER)
    assert "in the past" in owner.press("/slots/1", "Move it", at="2027-02-01T10:00")
    page = owner.press("/slots/1", "Move it", at="2027-03-04T23:00")
    assert "Moved to Fri 5 Mar, 07:00: moved to the end of quiet hours" in page
    assert world.target(slot)["due_at"] == "2027-03-05T06:00:00Z"


def test_a_cancelled_article_that_its_blog_has_scheduled_is_not_called_unsent(world, owner):
    world.connect("wordpress").postpones = HOUR
    slot = world.article("wordpress")
    world.work()
    slots.cancel(world.owner, slot["id"])
    page = owner.open("/slots/1")
    assert "Withdraw it to be sure" in page and "Will not be sent" not in page
