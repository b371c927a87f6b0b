"""Only a person's own answer sends a post that may be live. Retrying many leaves it as it is."""

import pytest

from pressrun.actions import slots, targets
from pressrun.core.errors import Code, Conflict, IllegalMove
from pressrun.sandbox import Fault
from tests.world import both_databases


def one_of_each(world, **fields):
    """A slot whose post on Mastodon is a dead letter, and whose post on Telegram may be live."""
    world.connect("mastodon", retry=[]).fail("publish", Fault.ERROR)
    world.connect("telegram").fail("publish", Fault.DROP_REPLY)
    slot = world.post("mastodon", "telegram", **fields)
    world.work(), world.work("5m")
    assert [t["error"]["code"] for t in world.slot(slot)["targets"]] == ["DEAD_LETTER", "PUBLISH_INTERRUPTED"]
    return slot


@both_databases
def test_a_replay_leaves_out_what_may_be_live_and_counts_it(world):
    slot = one_of_each(world)
    before = world.target(slot, "telegram")
    for confirm in (False, True):
        going = targets.replay(world.owner, confirm=confirm)
        assert ([t["channel"] for t in going["items"]], going["count"]) == (["mastodon"], 1)
        assert going["undecided"] == 1
    assert targets.replay(world.owner, ids=[before["id"]], confirm=True)["count"] == 0
    world.work()
    assert world.target(slot, "telegram") == before
    assert world.target(slot, "mastodon")["state"] == "published"


def test_a_replay_that_names_the_code_is_the_answer(world):
    one_of_each(world)
    sent = targets.replay(world.owner, code=Code.PUBLISH_INTERRUPTED, confirm=True)
    world.work()
    assert (sent["count"], sent["undecided"], len(world.sandbox["telegram"].posts)) == (1, 0, 2)


def test_retrying_a_slot_leaves_out_what_may_be_live(world):
    slot = one_of_each(world)
    before = world.target(slot, "telegram")
    assert world.slot(slot)["summary"] == "1 may be live, 1 failed"
    slots.retry(world.owner, slot["id"])
    world.work()
    assert world.target(slot, "telegram") == before
    assert world.slot(slot)["summary"] == "Live, 1 may be live"
    assert "retry" not in world.slot(slot)["actions"]
    with pytest.raises(IllegalMove, match="may be live"):
        slots.retry(world.owner, slot["id"])


def test_a_post_that_may_be_live_keeps_its_cause_through_a_draft(world):
    slot = one_of_each(world)
    cause = world.target(slot, "telegram")["error"]["message"]
    slots.redraft(world.owner, slot["id"])
    slots.submit(world.owner, slot["id"])
    world.work()
    assert world.target(slot, "telegram")["error"]["message"] == cause
    assert len(world.sandbox["telegram"].posts) == 1


def test_an_expired_slot_offers_no_retry_and_says_what_would_help(world):
    slot = one_of_each(world, expires_at="2027-03-01T10:00:00Z")
    world.work("2h")
    view = world.slot(slot)
    assert not any("retry" in each["actions"] for each in (view, *view["targets"]))
    dead, unsure = (target["error"]["message"] for target in view["targets"])
    assert "Retry" not in dead and "send it again" not in unsure
    assert "more time" in dead and "confirm" in unsure
    with pytest.raises(Conflict, match="expired"):
        targets.retry(world.owner, view["targets"][0]["id"])


@pytest.mark.parametrize("act", [slots.cancel, slots.redraft])
def test_a_post_that_is_no_longer_failed_keeps_its_cause_without_the_advice(world, act):
    dead, unsure = (t["error"]["message"] for t in act(world.owner, one_of_each(world)["id"])["targets"])
    assert "Gave up" in dead and "Retry" not in dead
    assert "It may have gone out" in unsure and "confirm" not in unsure
