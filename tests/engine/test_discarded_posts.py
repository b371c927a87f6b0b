"""Mastodon's spam filter answers as if it had published a post that it threw away."""

import pytest

from pressrun.sandbox import Fault


@pytest.mark.parametrize("text", ["Read https://banned.example/a", "Read banned.example"])
def test_a_post_that_the_spam_filter_discards_fails_with_a_notice(world, text):
    network = world.connect("mastodon", retry=[])
    network.banned = ["banned.example"]
    slot = world.post("mastodon", text=text)
    world.work(), world.work("3m")

    assert (network.posts, world.target(slot)["state"]) == ([], "failed")
    assert "spam filter" in world.notices("failed")[0]["message"]


@pytest.mark.parametrize("fault", [Fault.ERROR, Fault.DROP_REPLY, Fault.THROTTLE])
def test_a_post_that_cannot_be_read_back_counts_as_published(world, fault):
    network = world.connect("mastodon")
    network.fail("read", fault, fault)
    slot = world.post("mastodon", text="Read example.com")
    world.work()

    assert world.target(slot)["url"] == network.posts[0].url
    assert "look_up" not in network.calls


def test_a_post_without_an_address_takes_one_call(world):
    network = world.connect("mastodon")
    network.calls.clear()
    world.post("mastodon", text="Version 1.2 is out. Enjoy!")
    world.work()

    assert network.calls == ["publish"]
