"""Whatever changes a plan's inputs plans again, and every time comes with its true reason."""

import pytest

from pressrun.actions import channels, slots, targets
from pressrun.actions.views import find
from pressrun.core.errors import BadInput
from pressrun.core.inputs import ChannelIn, SlotIn, parse
from pressrun.core.time import DAY, HOUR, MINUTE, WEEK, from_iso, to_iso
from pressrun.sandbox import Fault
from pressrun.worker import upkeep
from tests.world import both_databases

MONDAY = from_iso("2027-03-01T09:00:00Z")  # where the clock starts


def when(world, slot, channel=None):
    return world.target(slot, channel)["post_at"][5:16]


def move(world, slot, channel, to):
    return targets.reschedule(world.owner, world.target(slot, channel)["id"], to)


def change(world, channel, **settings):
    channels.edit(world.owner, channel, ChannelIn(**settings))


def many(world, count, at, channel="mastodon"):
    bodies = [
        {"text": f"Post {n}", "targets": [{"channel": channel}], "scheduled_at": at} for n in range(count)
    ]
    return slots.create_many(world.owner, [parse(SlotIn, body) for body in bodies])


@pytest.fixture
def utc(world):
    world.configure(timezone="UTC")
    return world


# Queued posts give way.


@both_databases
def test_an_article_takes_the_opening_and_the_queue_moves_back(utc):
    utc.connect("ghost", "blog")
    network = utc.connect("mastodon", weekly_cap=3, posting_times=["daily 10:00"])
    queue = many(utc, 150, "queue")
    article = utc.article("blog", "mastodon")
    assert when(utc, article, "mastodon") == "03-01T09:00"
    assert [when(utc, slot) for slot in queue[:3]] == ["03-01T10:00", "03-02T10:00", "03-08T10:00"]
    assert utc.slot(queue[2])["scheduled_at"] == "2027-03-08T10:00:00Z"
    utc.work()
    assert [post.text[:9] for post in network.posts] == ["Cold brew"]
    assert utc.notices("long_wait") == []


def test_a_post_with_its_own_time_takes_a_queued_posts_time(utc):
    utc.connect("mastodon", posting_times=["daily 10:00"])
    first, second = many(utc, 2, "queue")
    timed = utc.post("mastodon", at="2027-03-01 10:00")
    assert [when(utc, slot) for slot in (timed, first, second)] == [
        "03-01T10:00",
        "03-02T10:00",
        "03-03T10:00",
    ]
    assert "posting time" in utc.target(first)["reason"]


def test_a_draft_moves_nothing_until_it_is_approved(utc):
    utc.connect("mastodon", weekly_cap=1, posting_times=["daily 10:00"])
    queued = utc.post("mastodon", at="queue")
    timed = utc.post("mastodon", at="2027-03-02 10:00", review=True)
    assert (when(utc, queued), when(utc, timed)) == ("03-01T10:00", "03-02T10:00")
    slots.approve(utc.owner, timed["id"])
    assert (when(utc, queued), when(utc, timed)) == ("03-09T10:00", "03-02T10:00")


def test_a_post_that_goes_a_moment_late_does_not_cost_the_queue_a_posting_time(utc):
    network = utc.connect("mastodon", weekly_cap=1, posting_times=["mon 10:00"])
    _, second, third = many(utc, 3, "queue")
    utc.work(HOUR + 300)
    slots.cancel(utc.owner, third["id"])
    assert when(utc, second) == "03-08T10:00"
    utc.work(WEEK - 300)
    assert len(network.posts) == 1
    utc.work(300)
    assert network.posts[1].at - network.posts[0].at == WEEK


def test_editing_a_queued_post_keeps_its_place(utc):
    utc.connect("mastodon", posting_times=["daily 10:00"])
    first, second = many(utc, 2, "queue")
    utc.edit(first, text="Without the typo")
    assert (when(utc, first), when(utc, second)) == ("03-01T10:00", "03-02T10:00")


# Every change plans again.


def fail(world, slot):
    world.sandbox["mastodon"].fail("publish", Fault.THROTTLE)
    world.edit(slot, expires_at=to_iso(MONDAY + 6 * DAY))
    world.work("6d"), world.work("1m")
    assert world.target(slot)["state"] == "failed"


@both_databases
@pytest.mark.parametrize(
    "remove",
    [
        lambda world, slot: slots.cancel(world.owner, slot["id"]),
        lambda world, slot: slots.delete(world.owner, slot["id"]),
        lambda world, slot: slots.redraft(world.owner, slot["id"]),
        lambda world, slot: targets.cancel(world.owner, world.target(slot)["id"]),
        lambda world, slot: move(world, slot, None, "2027-06-01T09:00:00Z"),
        lambda world, slot: world.edit(slot, scheduled_at="2027-06-01T09:00:00Z"),
        fail,
    ],
    ids=["cancelled", "deleted", "redrafted", "skipped", "rescheduled", "edited", "failed"],
)
def test_a_post_goes_once_the_one_that_blocked_it_is_out_of_the_way(world, remove):
    network = world.connect("mastodon", weekly_cap=1)
    blocker = world.post("mastodon", text="Blocker", at=to_iso(MONDAY + 6 * DAY))
    waiting = world.post("mastodon", text="Waiting")
    assert when(world, waiting) == "03-14T09:00"
    remove(world, blocker)
    world.work()
    assert [post.text for post in network.posts] == ["Waiting"]


def test_new_posting_times_and_a_new_zone_reach_queued_posts(utc):
    utc.connect("mastodon", posting_times=["daily 10:00"])
    queue, timed = many(utc, 2, "queue"), utc.post("mastodon", at="2027-03-20 12:00")
    change(utc, "mastodon", posting_times=["fri 15:00"])
    assert [when(utc, slot) for slot in queue] == ["03-05T15:00", "03-12T15:00"]
    utc.configure(timezone="Europe/Berlin")
    assert [when(utc, slot) for slot in (*queue, timed)] == ["03-05T14:00", "03-12T14:00", "03-20T12:00"]


@pytest.mark.parametrize("live", [False, True])
def test_a_new_release_rule_and_zone_reach_an_articles_posts(utc, live):
    utc.connect("ghost", "blog"), utc.connect("mastodon", release="+2h")
    slot = utc.article("blog", "mastodon")
    if live:
        utc.work()
    change(utc, "mastodon", release="next day 08:00")
    assert when(utc, slot, "mastodon") == "03-02T08:00"
    utc.configure(timezone="Europe/Berlin")
    assert when(utc, slot, "mastodon") == "03-02T07:00"
    assert utc.target(slot, "mastodon")["reason"] == "at 08:00 on the day after the article"


def test_an_articles_posts_follow_it_through_the_blogs_queue(utc):
    utc.connect("ghost", "blog", posting_times=["daily 10:00"]), utc.connect("mastodon", release="+2h")
    first, second = (utc.article("blog", "mastodon", title=title, at="queue") for title in "AB")
    slots.cancel(utc.owner, first["id"])
    assert (when(utc, second, "blog"), when(utc, second, "mastodon")) == ("03-01T10:00", "03-01T12:00")


def test_a_manual_post_follows_the_rules_until_its_time(utc):
    utc.connect("ghost", "blog"), utc.manual("x", release="next day 08:00")
    slot = utc.article("blog", "x")
    utc.work()
    change(utc, "x", release="+2h")
    assert (utc.states(slot)["x"], when(utc, slot, "x")) == ("scheduled", "03-01T11:00")
    utc.work("2h")
    assert (utc.states(slot)["x"], len(utc.notices("manual"))) == ("manual_action_required", 1)


def test_a_new_template_reaches_waiting_posts_but_not_reviewed_text(world):
    blog = world.connect("ghost", "blog")
    network = world.connect("mastodon", release="+1h")
    _, approved, unread = (world.article("blog", "mastodon", title=t, review=t != "A") for t in "ABC")
    slots.approve(world.owner, approved["id"])
    world.work()
    change(world, "mastodon", template="New: {title} {url}", utm={"source": "m"})
    assert world.target(unread, "mastodon")["text"] == "C {url}"
    world.work("1h")
    a, b = (post.url for post in blog.posts)
    assert [post.text for post in network.posts] == [f"New: A {a}?utm_source=m", f"B {b}"]


def test_a_template_that_does_not_fit_leaves_the_old_text_and_says_so(world):
    world.connect("ghost", "blog"), world.connect("mastodon")
    slot = world.article("blog", "mastodon", at="2027-03-02T09:00:00Z")
    change(world, "mastodon", template="x" * 490 + " {url}")
    assert world.target(slot, "mastodon")["text"] == "Cold brew at home {url}"
    assert "keeps its text" in world.notices("warning")[0]["message"]


# Moving posts.


def test_the_slots_time_follows_its_posts(world):
    for platform in ("mastodon", "bluesky", "telegram"):
        world.connect(platform)
    slot = world.post("mastodon", "bluesky", at="2027-03-01T09:30:00Z")
    move(world, slot, "mastodon", "2027-03-04T09:30:00Z")
    assert world.slot(slot)["scheduled_at"] == "2027-03-01T09:30:00Z"
    move(world, slot, "bluesky", "2027-03-04T11:00:00Z")
    assert world.slot(slot)["scheduled_at"] == "2027-03-04T09:30:00Z"
    world.work("1h")
    world.edit(slot, targets=[{"channel": name} for name in ("mastodon", "bluesky", "telegram")])
    assert (when(world, slot, "telegram"), when(world, slot, "bluesky")) == ("03-04T09:30", "03-04T11:00")


@pytest.mark.parametrize("to", ["2027-03-02T09:00:00Z", "now"])
def test_a_post_cannot_be_moved_before_its_article(world, to):
    world.connect("ghost", "blog"), world.connect("mastodon", release="+2h")
    slot = world.article("blog", "mastodon", at="2027-03-05T09:00:00Z")
    with pytest.raises(BadInput, match="before its article"):
        move(world, slot, "mastodon", to)
    assert when(world, slot, "mastodon") == "03-05T11:00"


def test_a_post_that_its_article_overtakes_says_so(world):
    world.connect("ghost", "blog"), world.connect("mastodon")
    slot = world.article("blog", "mastodon", at="2027-03-02T09:00:00Z")
    move(world, slot, "mastodon", "2027-03-03T09:00:00Z")
    move(world, slot, "blog", "2027-03-05T09:00:00Z")
    assert when(world, slot, "mastodon") == "03-05T09:00"
    assert "article" in world.target(slot, "mastodon")["reason"]


def test_a_move_that_the_cap_would_carry_past_the_expiry_is_refused(world):
    world.connect("mastodon", weekly_cap=1)
    world.post("mastodon", at="2027-03-10T09:00:00Z")
    slot = world.post("mastodon", at="2027-03-02T09:00:00Z", expires_at="2027-03-12T09:00:00Z")
    with pytest.raises(BadInput, match="expires"):
        move(world, slot, None, "2027-03-09T09:00:00Z")


@pytest.mark.parametrize("review", [False, True])
@pytest.mark.parametrize(
    ("moved", "to", "why"),
    [
        ("mastodon", "2027-03-05T10:01:00Z", "That is after the slot expires"),
        ("blog", "2027-03-05T09:00:00Z", "on mastodon would follow its article too late"),
    ],
)
def test_no_move_carries_a_share_past_the_expiry(world, review, moved, to, why):
    world.connect("ghost", "blog"), world.connect("mastodon", release="+2h")
    times = {"at": "2027-03-02T09:00:00Z", "expires_at": "2027-03-05T10:00:00Z"}
    slot = world.article("blog", "mastodon", review=review, **times)
    with pytest.raises(BadInput, match=why):
        move(world, slot, moved, to)
    assert (when(world, slot, "blog"), when(world, slot, "mastodon")) == ("03-02T09:00", "03-02T11:00")
    move(world, slot, "blog", "2027-03-05T08:00:00Z")
    assert when(world, slot, "mastodon") == "03-05T10:00"


def test_a_draft_cannot_be_sent_now(world):
    world.connect("mastodon")
    with pytest.raises(BadInput, match="Submit"):
        move(world, world.post("mastodon", at=None), None, "now")


def test_a_failed_post_can_be_retried_after_its_slot_was_queued_with_nothing_left_to_queue(utc):
    network = utc.connect("mastodon", max_late="1m")
    utc.connect("telegram", posting_times=["daily 10:00"])
    slot = utc.post("mastodon", "telegram")
    move(utc, slot, "telegram", "2027-03-05 10:00")
    utc.work("5m")
    utc.edit(slot, targets=[{"channel": "mastodon"}], scheduled_at="queue")
    targets.retry(utc.owner, utc.target(slot, "mastodon")["id"])
    utc.work()
    assert len(network.posts) == 1


# Delays.


def pause(world):
    world.configure(paused=True)
    world.work("40m")
    assert "pause" in world.target(find.slots(world.owner)["items"][0])["reason"]
    world.configure(paused=False)


def downtime(world):
    world.clock.advance(40 * MINUTE)


def rate_limit(world):
    world.sandbox["mastodon"].fail("publish", Fault.THROTTLE)
    world.work()
    world.clock.advance(MINUTE)


def lost_sign_in(world):
    world.sandbox["mastodon"].revoke("mastodon")
    world.work(), world.work("40m")
    world.reconnect("mastodon")


@both_databases
@pytest.mark.parametrize(
    ("hold", "cause"),
    [(pause, "pause"), (downtime, "not running"), (rate_limit, "rate limit"), (lost_sign_in, "reconnect")],
)
def test_a_held_post_gives_the_true_cause_on_the_post_and_in_its_log(world, hold, cause):
    network = world.connect("mastodon")
    held = many(world, 2, "now")
    hold(world)
    world.work(), world.work("5m")
    assert [post.text for post in network.posts] == ["Post 0", "Post 1"]
    for slot, post in zip(held, network.posts, strict=True):
        target = world.target(slot)
        assert from_iso(target["post_at"]) == post.at
        assert cause in target["reason"] and "slot's time" not in target["reason"]
        assert [entry for entry in world.log(slot, "plan") if cause in entry["message"]]


def test_a_post_that_a_running_worker_reaches_late_does_not_blame_downtime(world):
    world.connect("mastodon")
    slot = world.post("mastodon")
    for _ in range(4):
        upkeep.beat(world.app, "another worker")
        world.clock.advance(MINUTE // 2)
    world.work()
    assert "busy" in world.target(slot)["reason"]


def test_a_retry_gives_its_cause(world):
    world.connect("mastodon", retry=["10m"], timeout="1s", settle="0s").fail("publish", Fault.DROP_REQUEST)
    slot = world.post("mastodon")
    world.work(), world.work("1s")
    assert (when(world, slot), "attempt" in world.target(slot)["reason"]) == ("03-01T09:10", True)


def test_pacing_shrinks_so_that_no_post_is_missed(world):
    network = world.connect("mastodon")
    network.throttle = 6 * MINUTE
    network.fail("publish", Fault.THROTTLE)
    backlog = many(world, 400, "now")
    world.work(), world.work("6m")
    times = [from_iso(slot["targets"][0]["post_at"]) for slot in find.slots(world.owner, limit=500)["items"]]
    assert len(set(times)) == len(backlog)
    assert MONDAY + 12 * HOUR < max(times) < MONDAY + DAY


def test_a_backlog_that_is_nearly_too_late_all_goes_out(world):
    network = world.connect("mastodon", max_late="30m")
    many(world, 12, "now")
    world.work("10m")
    for _ in range(20):
        world.work("1m")
    assert (len(network.posts), world.notices("missed")) == (12, [])
    assert len({post.at for post in network.posts}) == 12


def test_the_slots_time_follows_a_moved_post_once_the_others_are_skipped(world):
    world.connect("mastodon"), world.connect("slack")
    slot = world.post("mastodon", "slack", at=to_iso(MONDAY + HOUR))
    move(world, slot, "slack", to_iso(MONDAY + 3 * DAY))
    targets.cancel(world.owner, world.target(slot, "mastodon")["id"])
    assert world.slot(slot)["scheduled_at"] == to_iso(MONDAY + 3 * DAY)


def test_a_post_that_its_article_has_held_up_still_says_so_once_it_is_out(world):
    world.connect("ghost", "blog"), world.connect("mastodon")
    slot = world.article("blog", "mastodon", at=to_iso(MONDAY + DAY))
    move(world, slot, "mastodon", to_iso(MONDAY + 2 * DAY))
    move(world, slot, "blog", to_iso(MONDAY + 5 * DAY))
    world.work("5d")
    post = world.target(slot, "mastodon")
    assert (post["state"], post["reason"]) == ("published", "not before its article is live")
