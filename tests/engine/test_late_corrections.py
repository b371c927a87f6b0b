"""A correction that got no answer may still reach its network, for as long as a post may."""

from collections import Counter

import pytest

from pressrun.core.time import HOUR
from pressrun.net.http import Http
from pressrun.net.verdicts import Unknown
from pressrun.sandbox import Fault
from pressrun.worker.cycle import Cycles
from pressrun.worker.reports import Checkpoint
from tests.engine.test_correcting import correct, live_article, live_post


class Delay:
    """Holds the next write up on its way, so that its sender gives up on it."""

    def __init__(self, monkeypatch):
        self._request, self._held = Http.request, None
        self.until_the_next_write = False

        async def request(http, method, *arguments, **options):
            if method != "GET" and not self._held:
                self._held = (method, *arguments), options
                raise Unknown("No answer in time")
            if method != "GET" and self.until_the_next_write:
                await self.deliver(http)
            return await self._request(http, method, *arguments, **options)

        monkeypatch.setattr(Http, "request", request)

    async def deliver(self, http):
        await self._request(http, *self._held[0], **self._held[1])


def shown(world, slot):
    return world.target(slot)["text"], world.target(slot)["amendment"]


@pytest.mark.parametrize("retried", [False, True])
@pytest.mark.parametrize("platform", ["wordpress", "mastodon"])
def test_it_cannot_overwrite_the_next_correction(world, monkeypatch, platform, retried):
    network, slot = live_post(world) if platform == "mastodon" else live_article(world, platform)[:2]

    def say(text):
        correct(world, slot, **{"text": text} if platform == "mastodon" else {"article": {"title": text}})

    delay = Delay(monkeypatch)
    say("Second"), world.work()
    if retried:
        world.work("5s")
        assert shown(world, slot) == ("Second", None)
    say("Third"), world.work(), world.work("2m")
    world.app.online(delay.deliver)
    world.work("1m")
    assert (network.posts[0].now_says, *shown(world, slot)) == ("Third", "Third", None)


def test_nor_can_one_that_a_dead_worker_sent(world):
    network, slot = live_post(world)
    correct(world, slot, text="Second")
    cycles = Cycles(world.app)
    [claim] = cycles.take([], (Counter(), Counter())).claims
    cycles.take([Checkpoint(claim, sentinel=True)], None)
    correct(world, slot, text="Third")
    world.work(), world.work("2m")
    network.edit(network.posts[0].id, "Second")
    world.work("1m")
    assert (network.posts[0].now_says, *shown(world, slot)) == ("Third", "Third", None)


@pytest.mark.parametrize("restarts", [False, True])
def test_a_step_of_the_clock_does_not_cut_the_wait_short(world, monkeypatch, restarts):
    network, slot = live_post(world)
    network.fail("correct", Fault.DROP_REQUEST)
    correct(world, slot, text="Second"), world.work()
    correct(world, slot, text="Third")
    world.clock.time += HOUR
    if restarts:
        monkeypatch.setattr(world.clock, "_name", "another process's")
    world.work()
    assert network.posts[0].corrections == []
    world.work("3m")
    assert network.posts[0].corrections == ["Third"]


def test_one_that_overtakes_its_own_retry_on_x_leaves_no_task(world, monkeypatch):
    world.sandbox["x"].premium.add("x")
    network, slot = live_post(world, "x")
    Delay(monkeypatch).until_the_next_write = True
    correct(world, slot, text="Second")
    world.work(), world.work("5s")
    [post] = network.posts
    assert (post.corrections, world.target(slot)["url"]) == (["Second"], post.url)
    assert shown(world, slot) == ("Second", None)


def test_the_version_that_it_made_on_x_is_not_taken_for_another_post(world):
    world.sandbox["x"].premium.add("x")
    network, slot = live_post(world, "x")
    network.fail("correct", Fault.DROP_REPLY), network.fail("publish", Fault.DROP_REQUEST)
    correct(world, slot, text="Hello")
    other = world.post("x", text="Hello")
    world.work(), world.work("3m"), world.work("10m")
    assert [post.url for post in network.posts] == [world.target(each)["url"] for each in (slot, other)]
