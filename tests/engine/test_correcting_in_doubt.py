"""Correcting a post that may or may not have gone out."""

from collections import Counter

import pytest

from pressrun.actions import targets, withdrawing
from pressrun.core.time import MINUTE, SECOND
from pressrun.sandbox import Fault
from pressrun.worker import publish, upkeep
from pressrun.worker.attempt import Attempt
from pressrun.worker.cycle import Cycles
from tests.engine.test_correcting import correct, task
from tests.world import both_databases


def words(world, slot):
    target = world.target(slot)
    return [target["text"], *target["replies"]]


def says(network):
    return [post.now_says for post in network.posts]


def send_unrecorded(world):
    """A worker sends what is due and freezes. Returns what it does when it wakes."""
    cycles = Cycles(world.app)
    [claim] = cycles.take([], (Counter(), Counter())).claims

    async def save(checkpoint):
        cycles.take([checkpoint], None)

    outcome = world.app.online(lambda http: Attempt(world.app, http, claim, save).run(publish.run))
    return lambda: cycles.take([outcome], None)


@pytest.mark.parametrize("last", ["First", "Third"])
def test_a_post_that_was_in_doubt_before_and_after_a_correction_gets_the_last_words(world, last):
    network = world.connect("facebook", retry=["10m"])
    world.connect("mastodon")
    network.fail("publish", Fault.DROP_REQUEST)
    slot = world.post("facebook", "mastodon", text="First")
    world.work(), world.work("3m")
    correct(world, slot, text="Second")
    world.work()
    world.clock.advance(10 * MINUTE)
    send_unrecorded(world)
    assert says(network) == ["Second"]

    correct(world, slot, text=last)
    world.work(), world.work("3m")

    assert words(world, slot) == says(network) == [last]
    assert world.target(slot)["amendment"] is None


@both_databases
@pytest.mark.parametrize("last", ["First", "Second", "Third"])
def test_a_confirmed_post_shows_the_words_that_it_was_last_sent_with(world, last):
    network = world.connect("telegram")
    network.fail("publish", Fault.DROP_REQUEST, Fault.DROP_REPLY)
    slot = world.post("telegram", text="First")
    id = world.target(slot)["id"]
    world.work()
    correct(world, slot, text="Second")
    targets.retry(world.owner, id), world.work()
    correct(world, slot, text=last)
    targets.confirm(world.owner, id), world.work()

    assert words(world, slot) == says(network) == ["Second"]
    assert world.target(slot)["correction"]["text"] == last
    assert ("may still have earlier words" in task(world, slot)) == (last == "Second")


@pytest.mark.parametrize("last", ["First", "Second", "Third"])
@pytest.mark.parametrize("arrives", ["First", "Second"])
def test_a_reply_that_was_in_doubt_twice_gets_the_last_words_whichever_call_arrived(world, arrives, last):
    network = world.connect("mastodon", retry=["10m"])
    network.fail("publish", None, Fault.DROP_REQUEST)
    slot = world.post("mastodon", text="Top", replies=["First", "End"])
    world.work(), world.work("3m")
    correct(world, slot, replies=["Second", "End"])
    world.clock.advance(10 * MINUTE)
    send_unrecorded(world)
    if arrives == "First":  # as if the first call had landed late, and the second never
        network.posts[1].text = "First"
    correct(world, slot, replies=[last, "End"])
    world.work(), world.work("3m")

    assert words(world, slot) == says(network) == ["Top", last, "End"]
    assert world.target(slot)["amendment"] is None


@both_databases
def test_a_late_reply_is_not_taken_for_that_of_a_call_with_the_corrected_words(world):
    network = world.connect("telegram")
    slot = world.post("telegram", text="First")
    wake = send_unrecorded(world)
    world.clock.advance(11 * SECOND)
    upkeep.recover(world.app, ()), world.work()
    assert world.target(slot)["state"] == "failed"
    correct(world, slot, text="Second")
    wake(), world.work()

    assert words(world, slot) == says(network) == ["Second"]
    assert world.target(slot)["amendment"] is None


@both_databases
@pytest.mark.parametrize("last", ["First", "Third"])
def test_a_correction_replaces_one_that_has_waited_since_the_post_was_in_flight(world, last):
    network = world.connect("telegram")
    slot = world.post("telegram", text="First")
    send_unrecorded(world)
    correct(world, slot, text="Second")
    world.configure(paused=True), world.work()
    assert world.target(slot)["state"] == "failed"
    correct(world, slot, text=last)
    targets.confirm(world.owner, world.target(slot)["id"])
    world.configure(paused=False), world.work()

    assert words(world, slot) == says(network) == ["First"]
    assert world.target(slot)["correction"] == (None if last == "First" else {"text": last, "replies": []})


def test_a_post_that_was_sent_again_with_corrected_words_can_be_withdrawn_while_in_doubt(world):
    network = world.connect("mastodon", retry=["10m"])
    network.fail("publish", Fault.DROP_REQUEST)
    slot = world.post("mastodon", text="First")
    world.work(), world.work("3m")
    correct(world, slot, text="Second")
    world.clock.advance(10 * MINUTE)
    send_unrecorded(world)
    correct(world, slot, text="Third")
    withdrawing.slot(world.owner, slot["id"], confirm=True)
    world.work(), world.work("3m")

    assert [(post.now_says, post.withdrawn) for post in network.posts] == [("Second", True)]
    assert (world.target(slot)["state"], *words(world, slot)) == ("withdrawn", "Second")
