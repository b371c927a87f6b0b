"""After a restore, a post shows the words with which the old installation sent it."""

import pytest

from pressrun.actions import channels, slots, targets, withdrawing
from pressrun.core.inputs import ChannelIn
from pressrun.core.time import HOUR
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


def share_is_lost(world, back_up, restore, database, platform, **settings):
    """The backup has an article and its waiting share, and the old installation has sent both."""
    world.connect("ghost", "blog")
    network = world.connect(platform, template="{title} {url}", **settings)
    slot = world.article("blog", platform, at=SOON)
    back_up()
    world.work("1h")
    world.clock.advance(2 * HOUR)  # Mastodon forgets a call's key after an hour
    return network, slot, restore(database)


def confirm_article(world, after, slot):
    resume(after)
    targets.confirm(after.owner, after.target(slot, "blog")["id"], world.target(slot, "blog")["url"])


def reword(world, slot, **edit):
    slots.cancel(world.owner, slot["id"]), slots.redraft(world.owner, slot["id"])
    world.edit(slot, scheduled_at="now", **edit)


@both_databases
@pytest.mark.parametrize("is_found", [False, True])
def test_a_share_that_is_edited_is_not_sent_again(world, back_up, restore, database, is_found):
    network, slot, after = share_is_lost(world, back_up, restore, database, "mastodon")
    if is_found:
        confirm_article(world, after, slot)
        after.edit(slot, text="Edited {url}")
    else:
        reword(after, slot, text="Edited {url}")
        confirm_article(world, after, slot)
    after.work(), after.work("10m")

    assert (
        says(network) == [after.target(slot, "mastodon")["text"]] == [f"Edited {world.target(slot)['url']}"]
    )


@both_databases
def test_a_share_whose_channel_gets_new_tags_is_not_sent_again(world, back_up, restore, database):
    network, slot, after = share_is_lost(world, back_up, restore, database, "mastodon", utm={"source": "old"})
    channels.edit(after.owner, "mastodon", ChannelIn(utm={"source": "new"}))
    confirm_article(world, after, slot)
    after.work(), after.work("10m")

    assert says(network) == [after.target(slot, "mastodon")["text"]]
    assert says(network)[0].endswith("utm_source=old")


@both_databases
def test_a_share_that_is_edited_and_then_confirmed_shows_its_old_words(world, back_up, restore, database):
    network, slot, after = share_is_lost(world, back_up, restore, database, "telegram")
    reword(after, slot, text="Edited {url}")
    confirm_article(world, after, slot), after.work()
    targets.confirm(after.owner, after.target(slot, "telegram")["id"])

    share = after.target(slot, "telegram")
    assert [share["text"]] == says(network)
    assert share["correction"]["text"] == f"Edited {world.target(slot)['url']}"


@both_databases
@pytest.mark.parametrize("options", [{}, {"visibility": "unlisted"}])
def test_replies_that_are_edited_before_the_thread_is_found_are_not_sent_again(
    world, back_up, restore, database, options
):
    network = world.connect("mastodon")
    slot = world.post("mastodon", text="Top", replies=["A", "B"], at=SOON)
    back_up()
    world.work("1h")
    world.clock.advance(2 * HOUR)  # Mastodon forgets a call's key after an hour
    after = restore(database)
    reword(
        after, slot, replies=["New A", "New B", "C"], targets=[{"channel": "mastodon", "options": options}]
    )
    resume(after), after.work("10m")

    assert words(after, slot) == says(network) == ["Top", "New A", "New B", "C"]


@both_databases
def test_a_share_that_is_withdrawn_before_its_article_is_found_is_a_task(world, back_up, restore, database):
    network, slot, after = share_is_lost(world, back_up, restore, database, "mastodon")
    withdrawing.slot(after.owner, slot["id"], confirm=True)
    after.work(), after.work("10m")

    share = after.target(slot, "mastodon")
    assert [post.withdrawn for post in network.posts] == [False]
    assert share["state"] != "withdrawn"
    assert "address is not known" in share["amendment"]["message"]
