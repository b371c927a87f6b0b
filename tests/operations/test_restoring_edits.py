"""After a restore, a post shows the words with which the old installation sent it."""

from pressrun.actions import slots, targets
from pressrun.sandbox import Fault
from tests.engine.test_correcting_in_doubt import says, words
from tests.operations.test_restoring import SOON, resume
from tests.world import both_databases


@both_databases
def test_a_reply_that_is_changed_between_two_look_ups_is_corrected(world, back_up, restore, database):
    network = world.connect("mastodon")
    slot = world.post("mastodon", text="Top", replies=["First"], at=SOON)
    back_up()
    world.work("1h")
    after = restore(database)
    network.fail("look_up", None, None, Fault.ERROR)
    after.work()
    assert after.target(slot)["live_parts"] == 1
    slots.cancel(after.owner, slot["id"]), slots.redraft(after.owner, slot["id"])
    after.edit(slot, replies=["Edited"], scheduled_at="now")
    resume(after), after.work("10m")

    assert words(after, slot) == says(network) == ["Top", "Edited"]


@both_databases
def test_a_confirmed_share_shows_its_link(world, back_up, restore, database):
    world.connect("ghost", "blog")
    network = world.connect("telegram")
    slot = world.article("blog", "telegram", at=SOON)
    back_up()
    world.work("1h")
    after = restore(database)
    resume(after)
    targets.confirm(after.owner, after.target(slot, "blog")["id"], world.target(slot, "blog")["url"])
    after.work()
    targets.confirm(after.owner, after.target(slot, "telegram")["id"])

    share = after.target(slot, "telegram")
    assert ([share["text"]], share["correction"]) == (says(network), None)
