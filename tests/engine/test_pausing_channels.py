"""One channel is paused, and the others go on."""

import pytest

from pressrun.actions import resuming, slots
from pressrun.actions.views import attention
from pressrun.core.errors import Forbidden
from pressrun.faces import words
from pressrun.sandbox import Fault
from tests.engine.test_correcting import correct
from tests.engine.test_withdrawing import withdraw
from tests.world import both_databases


def pause(world, name, paused=True):
    return resuming.set_paused(world.caller("editor"), name, paused)


@both_databases
def test_a_paused_channel_holds_its_posts_and_no_others(world):
    mastodon, bluesky = world.connect("mastodon"), world.connect("bluesky")
    pause(world, "mastodon")
    slot = world.post("mastodon", "bluesky")
    world.work()
    world.work("20m")
    assert (len(mastodon.posts), len(bluesky.posts)) == (0, 1)
    assert words.state_of(world.target(slot, "mastodon"))[0] == "Paused"
    assert world.slot(slot)["summary"] == "Live, 1 to come, 1 paused"
    assert attention.needs(world.app, [world.owner])["paused_channels"]["count"] == 1
    assert [resuming.backlog(world.owner, name)["count"] for name in ("mastodon", "bluesky", None)] == [
        1,
        0,
        0,
    ]

    pause(world, "mastodon", False)
    pause(world, "mastodon", False)
    world.work()
    assert (len(mastodon.posts), len(bluesky.posts)) == (1, 1)
    assert world.target(slot, "mastodon")["reason"] == "held by a pause"


def test_each_pause_has_to_end_by_itself(world):
    mastodon = world.connect("mastodon")
    pause(world, "mastodon")
    world.post("mastodon")
    for paused in (True, False, True):
        world.configure(paused=paused)
        world.work("1m")
    assert resuming.backlog(world.owner, "mastodon")["count"] == 0
    pause(world, "mastodon", False)
    world.work("1m")
    assert not mastodon.posts
    world.configure(paused=False)
    world.work()
    assert len(mastodon.posts) == 1


def test_a_post_that_the_pause_makes_too_late_is_not_dropped_silently(world):
    mastodon = world.connect("mastodon", max_late="1h")
    pause(world, "mastodon")
    slot = world.post("mastodon")
    world.work("2h")
    pause(world, "mastodon", False)
    world.work()
    assert (world.target(slot)["error"]["code"], len(mastodon.posts)) == ("MISSED", 0)
    assert world.notices("missed")


def test_a_paused_blog_holds_its_shares_and_a_week_later_says_what_was_missed(world):
    ghost, mastodon = world.connect("ghost"), world.connect("mastodon")
    pause(world, "ghost")
    slot = world.article("ghost", "mastodon")
    world.work("7d")
    assert "since the channel was paused" in world.notices("missed")[0]["message"]
    assert [resuming.backlog(world.owner, name)["missed"] for name in ("ghost", "mastodon")] == [1, 0]
    pause(world, "ghost", False)
    world.work("1h")
    assert (ghost.posts, mastodon.posts) == ([], [])
    slots.retry(world.owner, slot["id"])
    world.work()
    assert (len(ghost.posts), len(mastodon.posts)) == (1, 1)


def test_a_correction_waits_for_a_week_while_a_withdrawal_goes(world):
    mastodon = world.connect("mastodon")
    wrong, unwanted = world.post("mastodon", text="Helo"), world.post("mastodon", text="Oops")
    world.work()
    pause(world, "mastodon")
    correct(world, wrong, text="Hello")
    withdraw(world, unwanted)
    world.work()
    world.work("7d")
    assert [post.now_says for post in mastodon.live_of("mastodon")] == ["Helo"]
    pause(world, "mastodon", False)
    world.work()
    assert [post.now_says for post in mastodon.live_of("mastodon")] == ["Hello"]


@pytest.mark.parametrize("fault", [Fault.DROP_REPLY, Fault.DROP_REQUEST])
def test_a_post_in_doubt_is_looked_up_and_not_sent_again_during_the_pause(world, fault):
    bluesky = world.connect("bluesky")
    bluesky.fail("publish", fault)
    slot = world.post("bluesky")
    world.work()
    pause(world, "bluesky")
    for _ in range(4):
        world.work("5m")
    assert len(bluesky.posts) == (fault == Fault.DROP_REPLY)
    pause(world, "bluesky", False)
    world.work()
    world.work("5m")
    assert (world.states(slot), len(bluesky.posts)) == ({"bluesky": "published"}, 1)


def test_a_manual_post_is_not_handed_over_during_the_pause(world):
    world.manual("x")
    pause(world, "x")
    slot = world.post("x")
    world.work("1m")
    assert world.states(slot) == {"x": "scheduled"}
    pause(world, "x", False)
    world.work()
    assert world.states(slot) == {"x": "manual_action_required"}


def test_a_writer_cannot_pause(world):
    world.manual("x")
    with pytest.raises(Forbidden):
        resuming.set_paused(world.caller("writer"), "x", True)
