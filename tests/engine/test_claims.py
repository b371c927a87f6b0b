"""Claims: who gets one, and what becomes of one that is lost."""

from collections import Counter

import pytest

from pressrun.core.time import SECOND
from pressrun.net.verdicts import Published, Retry
from pressrun.worker import choosing, publish, upkeep
from pressrun.worker.attempt import Attempt
from pressrun.worker.choosing import Awake
from pressrun.worker.cycle import Cycles
from pressrun.worker.reports import SEND_WITHIN, Checkpoint, ClaimLost, Outcome
from tests.world import both_databases

IDLE = (Counter(), Counter())


def claim_and_lose(world):
    """A worker claims a post, then freezes until another has taken it up."""
    cycles, slot = Cycles(world.app), world.post("mastodon")
    [claim] = cycles.take([], IDLE).claims
    upkeep.recover(world.app, {claim.work.id})
    assert world.target(slot)["state"] == "publishing"
    world.clock.advance(11 * SECOND)
    upkeep.recover(world.app, ())
    assert world.target(slot)["state"] == "verifying"
    return cycles, slot, claim


@both_databases
def test_the_call_of_the_channel_that_has_waited_longest_starts_first(world):
    for name in ("first", "second", "third"):
        world.connect("mastodon", name)
    for name in ("third", "first", "second"):
        world.post(name)
        world.clock.advance(SECOND)

    claims = Cycles(world.app).take([], IDLE).claims

    assert [claim.channel.name for claim in claims] == ["third", "first", "second"]


@both_databases
def test_a_worker_that_lost_its_claim_does_not_start_its_call(world):
    network = world.connect("mastodon")
    cycles, _, claim = claim_and_lose(world)
    claim.taken -= SEND_WITHIN / SECOND + 1

    async def save(checkpoint):
        if answer := cycles.take([checkpoint], None).answers[checkpoint]:
            raise answer

    assert world.app.online(lambda http: Attempt(world.app, http, claim, save).run(publish.run)) is None
    assert "publish" not in network.calls


@both_databases
@pytest.mark.parametrize("verdict", [Published("late", "https://late.example/1"), Retry("late")])
def test_a_late_result_does_not_overwrite_a_newer_one(world, verdict):
    network = world.connect("mastodon")
    cycles, slot, claim = claim_and_lose(world)
    world.work(), world.work("3m"), world.work("1m")
    cycles.take([Outcome(claim, "publish", verdict, "late", None)], None)
    assert (world.target(slot)["state"], world.target(slot)["url"]) == ("published", network.posts[0].url)
    assert "that had lost its claim" in world.log(slot)[-1]["message"]


@both_databases
def test_a_late_result_settles_a_question_that_is_still_open(world):
    world.connect("mastodon")
    cycles, slot, claim = claim_and_lose(world)
    checkpoint = Checkpoint(claim)
    assert isinstance(cycles.take([checkpoint], None).answers[checkpoint], ClaimLost)
    cycles.take([Outcome(claim, "publish", Published("1", "https://late.example/1"), "", None)], None)
    assert world.target(slot)["url"] == "https://late.example/1"


@both_databases
def test_one_call_is_in_flight_per_channel_in_due_order(world):
    world.connect("mastodon"), world.connect("mastodon", "other")
    world.post("mastodon", text="first"), world.post("other", text="beside")
    world.post("mastodon", text="last", at="2027-03-01T09:00:01Z")
    world.clock.advance(SECOND)
    assert sorted(claim.target.text for claim in Cycles(world.app).take([], IDLE).claims) == [
        "beside",
        "first",
    ]
    assert Cycles(world.app).take([], IDLE).claims == []


def test_a_single_post_goes_ahead_of_another_workspaces_burst():
    burst = [Awake(0, 1, number, 1, "host") for number in range(500)]
    single = Awake(5, 9, 999, 2, "host")
    assert choosing.choose([*burst, single], 100, Counter(host=99), Counter({1: 99})) == ([single], False)


def test_a_stalled_host_takes_no_room_from_another():
    stalled, fine = Awake(0, 1, 1, 1, "stalled"), Awake(0, 2, 2, 1, "fine")
    assert choosing.choose([stalled, fine], 100, Counter(stalled=100), Counter({1: 100})) == ([fine], False)


def test_a_late_look_up_settles_nothing(world):
    """What it found may since have gone to another target with the same words."""
    world.connect("mastodon")
    cycles, slot, claim = claim_and_lose(world)

    cycles.take([Outcome(claim, "look_up", Published("old"), "", None)], None)

    assert world.target(slot)["state"] == "verifying"


def test_channels_take_turns_when_there_is_room_for_only_some():
    served, waiting = Awake(7, 1, 1, 1, "host"), Awake(0, 2, 2, 1, "host")
    assert choosing.choose([served, waiting], 1, Counter(), Counter()) == ([waiting], False)
