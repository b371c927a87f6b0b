"""A network that says to come back later."""

import pytest
from aiohttp import web

from pressrun.core.time import SECOND
from pressrun.sandbox import Fault


def answer_errors_with_503(network, seconds):
    network.broken = lambda: web.Response(status=503, headers={"Retry-After": str(seconds)})


def test_after_a_503_the_network_still_gets_its_time_to_show_the_post(world):
    network = world.connect("mastodon")
    answer_errors_with_503(network, 5)
    network.fail("publish", Fault.ERROR)
    slot = world.post("mastodon")
    world.work(), world.work("5s"), world.work("2m")

    assert (world.target(slot)["state"], network.calls.count("publish")) == ("verifying", 1)


@pytest.mark.parametrize("platform", ["discord", "slack", "webhook", "telegram"])
def test_a_503_from_a_network_that_cannot_be_asked_goes_to_a_person(world, platform):
    network = world.connect(platform)
    answer_errors_with_503(network, 5)
    network.fail("publish", Fault.STORE_THEN_ERROR)
    slot = world.post(platform)
    world.work(), world.work("1m")

    assert len(network.posts) == 1
    assert world.target(slot)["error"]["code"] == "PUBLISH_INTERRUPTED"


def test_a_503_still_says_when_the_channel_may_call_next(world):
    network = world.connect("mastodon")
    answer_errors_with_503(network, 600)
    network.fail("publish", Fault.ERROR)
    world.post("mastodon", text="One"), world.post("mastodon", text="Two")
    world.work()
    calls = len(network.calls)
    world.work("599s")
    assert len(network.calls) == calls

    for _ in range(6):
        world.work("5m")
    assert sorted(post.text for post in network.posts) == ["One", "Two"]


def test_a_network_that_always_asks_for_one_more_second_is_called_ever_less_often(world):
    network = world.connect("mastodon")
    network.throttle, network.chaos = SECOND, {"publish": Fault.THROTTLE}.get
    slot = world.post("mastodon")
    for _ in range(60):
        world.work("10s")

    assert network.calls.count("publish") < 15
    [notice] = world.notices("warning")
    assert "mastodon" in notice["message"] and "HTTP 429" in notice["message"]

    network.chaos = {}.get
    world.work("15m")
    assert (world.target(slot)["state"], world.target(slot)["attempts"]) == ("published", 1)
