"""What a look-up concludes from an account's list of posts, and that no step of a clock misleads it."""

from collections import Counter
from contextlib import closing
from copy import copy
from importlib import import_module

import pytest
from sqlalchemy import update

from pressrun.actions import channels, slots, targets
from pressrun.app import App
from pressrun.core.inputs import ChannelIn, parse
from pressrun.core.time import HOUR, MINUTE, SECOND, ManualClock, to_iso
from pressrun.sandbox import Fault
from pressrun.store.schema import publishing
from pressrun.worker import crashes, publish
from pressrun.worker.attempt import Attempt
from pressrun.worker.cycle import Cycles
from tests.media.samples import served, upload
from tests.world import World, both_databases

LISTING = ["x", "linkedin", "facebook", "mastodon", "instagram", "threads"]
listing = pytest.mark.parametrize("platform", LISTING)


@pytest.fixture(autouse=True)
def files_are_served(world):
    with served(world.app):
        yield


def connect(world, platform, name="us"):
    network = world.sandbox[platform]
    network.honours_keys = False
    channels.create(world.owner, parse(ChannelIn, {**network.account("us"), "name": name}))
    return network


def post(world, platform, text="Hello", alt=None, channel="us"):
    alt = alt or ("A cup" if platform == "instagram" else None)
    return world.post(channel, text=text, media=[upload(world, alt=alt)] if alt else [])


def work_a_while(world, network=None):
    world.work()
    for _ in range(8):
        if network:
            network.clock.advance(2 * MINUTE)
        world.work("2m")


def code(world, slot):
    return (world.target(slot)["error"] or {}).get("code")


@pytest.fixture
def somebody(world, tmp_path):
    """Posts to the account in a way that this installation knows nothing of."""

    def send(platform, text, **fields):
        folder = tmp_path / "elsewhere"
        settings = type(world.app.settings)(folder, "", world.app.settings.secret_key)
        with closing(App.open(settings, world.clock)) as app, served(app):
            other = World(app, world.sandbox)
            connect(other, platform)
            post(other, platform, text, **fields)
            other.work()

    return send


@listing
def test_two_posts_with_one_caption_each_end_with_their_own_picture(world, platform):
    network = connect(world, platform)
    network.fail("publish", Fault.ERROR, Fault.DROP_REPLY)
    network.chaos = {"look_up": Fault.ERROR}.get
    made = {alt: post(world, platform, alt=alt) for alt in ("First", "Second")}
    world.work()
    network.chaos = {}.get
    work_a_while(world)

    live = {post.media[0]["alt"]: post.url for post in network.posts}
    assert len(network.posts) == 2
    assert {alt: world.target(slot)["url"] for alt, slot in made.items()} == live


@both_databases
@pytest.mark.parametrize("second_channel", ["us", "also us"])
def test_a_post_that_either_of_two_targets_could_own_goes_to_neither(world, second_channel):
    network = connect(world, "linkedin")
    if second_channel != "us":
        connect(world, "linkedin", second_channel)
    # LinkedIn shortens both links, after which the two texts read the same.
    network.fail("publish", Fault.ERROR, Fault.DROP_REPLY)
    first = post(world, "linkedin", "New: https://example.com/the/first/article")
    world.work()
    second = post(world, "linkedin", "New: https://example.com/the/second/article", channel=second_channel)
    work_a_while(world)

    assert [code(world, slot) for slot in (first, second)] == ["PUBLISH_INTERRUPTED"] * 2
    assert network.posts[0].url in world.target(first)["error"]["message"]

    targets.confirm(world.owner, world.target(second)["id"], network.posts[0].url)
    targets.retry(world.owner, world.target(first)["id"])
    world.work()
    assert [world.target(slot)["url"] for slot in (second, first)] == [post.url for post in network.posts]


@listing
def test_an_unexplained_post_made_during_the_call_may_be_ours_reworded(world, somebody, platform):
    network = connect(world, platform)
    network.fail("publish", Fault.ERROR)
    slot = post(world, platform)
    world.work()
    somebody(platform, "Hullo")
    work_a_while(world)

    if platform in ("instagram", "threads"):  # the container says that it was not published
        assert [post.text for post in network.posts] == ["Hullo", "Hello"]
    else:
        assert (code(world, slot), len(network.posts)) == ("PUBLISH_INTERRUPTED", 1)
        assert network.posts[0].url in world.target(slot)["error"]["message"]


def test_a_post_that_instagram_published_without_its_caption_is_shown_to_a_person(world):
    network = connect(world, "instagram")
    network.fail("publish", Fault.DROP_REPLY)
    network.fail("look_up", Fault.ERROR)
    slot = post(world, "instagram")
    world.work()
    del network.lists["us", "media"][0]["caption"]
    world.work("3m")

    assert (code(world, slot), len(network.posts)) == ("PUBLISH_INTERRUPTED", 1)
    assert network.posts[0].url in world.target(slot)["error"]["message"]


@listing
def test_posts_that_are_explained_or_later_do_not_stop_a_resend(world, somebody, platform):
    network = connect(world, platform)
    network.fail("publish", Fault.ERROR)
    slot = post(world, platform)
    post(world, platform, "Another of ours")
    world.work()
    world.clock.advance(10 * MINUTE)
    somebody(platform, "Long after the call")
    work_a_while(world)

    assert [post.text for post in network.posts] == ["Another of ours", "Long after the call", "Hello"]
    assert world.target(slot)["url"] == network.posts[-1].url


def step_during_the_call(world, network, step, fault):
    """Our clock jumps, and the network's does not."""
    network.clock = copy(world.clock)

    def chaos(name):
        if name == "publish":
            world.clock.time += step
            network.chaos = {}.get
            return fault
        return None

    network.chaos = chaos


@listing
@pytest.mark.parametrize("step", [-5 * SECOND, -3 * HOUR])
def test_a_post_is_found_though_the_clock_stepped_back_during_its_call(world, platform, step):
    network = connect(world, platform)
    step_during_the_call(world, network, step, Fault.DROP_REPLY)
    slot = post(world, platform)
    work_a_while(world, network)

    assert (world.target(slot)["state"], world.target(slot)["url"]) == ("published", network.posts[0].url)
    assert len(network.posts) == 1


@pytest.fixture
def restart(world):
    """The same installation in a new process, whose clock differs by `step`."""
    opened = []

    def run(step):
        opened.append(App.open(world.app.settings, ManualClock(to_iso(world.clock.now() + step))))
        return World(opened[-1], world.sandbox)

    yield run
    for app in opened:
        app.close()


@pytest.mark.parametrize("platform", ["x", "linkedin", "facebook", "mastodon"])
@pytest.mark.parametrize(("step", "error"), [(-5 * SECOND, None), (-3 * HOUR, "PUBLISH_INTERRUPTED")])
def test_a_clock_that_stepped_back_across_a_restart_causes_no_resend(world, restart, platform, step, error):
    network = connect(world, platform)
    network.clock = copy(world.clock)
    network.fail("publish", Fault.DROP_REPLY)
    network.fail("look_up", Fault.ERROR)
    slot = post(world, platform)
    world.work()

    network.clock.advance(4 * HOUR)
    after = restart(4 * HOUR + step)
    work_a_while(after, network)

    assert (code(after, slot), len(network.posts)) == (error, 1)
    assert after.target(slot)["state"] == ("failed" if error else "published")


@pytest.mark.parametrize("platform", ["x", "linkedin", "facebook", "mastodon"])
@pytest.mark.parametrize("step", [-12 * SECOND, -3 * HOUR])
def test_nor_is_a_post_resent_that_the_network_also_reworded(world, restart, somebody, platform, step):
    network = connect(world, platform)
    network.clock = copy(world.clock)
    network.fail("publish", Fault.ERROR)
    network.fail("look_up", Fault.ERROR)
    slot = post(world, platform)
    world.work()
    somebody(platform, "Hullo")

    network.clock.advance(4 * HOUR)
    after = restart(4 * HOUR + step)
    work_a_while(after, network)

    assert (code(after, slot), len(network.posts)) == ("PUBLISH_INTERRUPTED", 1)


@pytest.mark.parametrize("step", [-12 * SECOND, -3 * HOUR])
def test_nor_where_that_was_the_second_call(world, restart, somebody, step):
    """The first call's time was known exactly, which says nothing of the second's."""
    network = connect(world, "linkedin")
    network.clock = copy(world.clock)
    network.fail("publish", Fault.ERROR, Fault.ERROR)
    slot = post(world, "linkedin")
    world.work()
    network.clock.advance(3 * MINUTE)
    world.work("3m")
    network.fail("look_up", None, Fault.ERROR)
    network.clock.advance(10 * MINUTE)
    world.work("10m")
    assert (world.target(slot)["state"], network.calls.count("publish")) == ("verifying", 2)
    somebody("linkedin", "Hullo")

    network.clock.advance(4 * HOUR)
    after = restart(4 * HOUR + step)
    work_a_while(after, network)

    assert (code(after, slot), len(network.posts)) == ("PUBLISH_INTERRUPTED", 1)


def test_a_post_is_found_though_the_clock_stepped_back_during_its_first_look_up(world):
    network = connect(world, "linkedin")
    network.clock = copy(world.clock)
    network.fail("publish", Fault.DROP_REPLY)

    def step(call):
        if call == "look_up":
            world.clock.time -= 12 * SECOND
            network.chaos = {}.get

    network.chaos = step
    slot = post(world, "linkedin")
    work_a_while(world, network)

    assert (world.target(slot)["state"], len(network.posts)) == ("published", 1)


def test_a_step_back_that_makes_a_look_up_list_too_little_causes_no_resend(world):
    network = connect(world, "mastodon")
    network.clock = copy(world.clock)
    network.fail("publish", Fault.DROP_REPLY)
    network.fail("look_up", Fault.ERROR)
    slot = post(world, "mastodon")
    world.work()
    network.clock.advance(10 * MINUTE), world.clock.advance(10 * MINUTE)
    slots.cancel(world.owner, slot["id"]), slots.redraft(world.owner, slot["id"])
    world.edit(slot, scheduled_at="now", draft=False)

    def step(call):
        world.clock.time -= 2 * MINUTE
        network.chaos = {}.get

    network.chaos = step
    work_a_while(world, network)

    assert (world.target(slot)["state"], len(network.posts)) == ("published", 1)


def test_a_step_back_during_a_look_up_does_not_cut_short_the_networks_time(world, restart):
    network = connect(world, "linkedin")
    network.clock = copy(world.clock)
    network.fail("publish", Fault.ERROR)
    network.fail("look_up", Fault.ERROR)
    slot = post(world, "linkedin")
    world.work()
    network.clock.advance(10 * SECOND)
    after = restart(10 * SECOND)

    def step(call):
        after.clock.time -= 10 * MINUTE
        network.chaos = {}.get

    network.chaos = step
    after.work()

    assert after.target(slot)["state"] == "verifying"


@pytest.mark.parametrize("when", ["during the call", "between looks", "across a restart"])
def test_a_clock_that_steps_forward_does_not_cut_short_the_networks_time(world, restart, when):
    network = connect(world, "mastodon")
    step_during_the_call(world, network, 10 * MINUTE if when == "during the call" else 0, Fault.ERROR)
    slot = post(world, "mastodon")
    world.work()
    if when == "between looks":
        world.clock.time += 10 * MINUTE
    elif when == "across a restart":
        world = restart(10 * MINUTE)

    for _ in range(2):
        world.work()
        network.clock.advance(MINUTE)
        world.work("1m")
    assert (world.target(slot)["state"], network.calls.count("publish")) == ("verifying", 1)

    work_a_while(world, network)
    assert (world.target(slot)["state"], len(network.posts)) == ("published", 1)


@both_databases
@pytest.mark.parametrize("what", ["target", "slot"])
def test_a_post_that_is_cancelled_while_it_is_looked_up_is_never_sent_again(world, what):
    network = connect(world, "mastodon")
    network.fail("publish", Fault.ERROR)
    slot = post(world, "mastodon")
    world.work()
    target = world.target(slot)
    assert target["state"] == "verifying" and "cancel" in target["actions"] + world.slot(slot)["actions"]

    def cancel_during_the_last_look(step):
        network.chaos = {}.get
        if what == "slot":
            slots.cancel(world.owner, slot["id"])
        else:
            targets.cancel(world.owner, target["id"])

    network.chaos = cancel_during_the_last_look
    world.work("3m")
    work_a_while(world)

    assert (world.target(slot)["state"], world.slot(slot)["status"]) == ("cancelled", "cancelled")
    assert network.calls.count("publish") == 1


def test_a_post_cancelled_in_doubt_and_then_redrafted_is_looked_up_before_it_is_sent(world):
    network = connect(world, "mastodon")
    network.fail("publish", Fault.DROP_REPLY)
    network.fail("look_up", Fault.ERROR)
    slot = post(world, "mastodon")
    world.work()
    for act in (slots.cancel, slots.redraft, slots.submit):
        act(world.owner, slot["id"])
    work_a_while(world)

    assert (world.target(slot)["state"], len(network.posts)) == ("published", 1)


@pytest.mark.parametrize(
    ("step", "error", "live"), [(-5 * SECOND, None, 2), (-HOUR, "PUBLISH_INTERRUPTED", 1)]
)
def test_two_equal_posts_do_not_each_leave_the_one_live_post_to_the_other(world, restart, step, error, live):
    network = connect(world, "facebook")
    network.clock = copy(world.clock)
    network.fail("publish", Fault.ERROR, Fault.DROP_REPLY)
    network.chaos = {"look_up": Fault.ERROR}.get
    made = [post(world, "facebook") for _ in range(2)]
    world.work()
    network.chaos = {}.get

    network.clock.advance(2 * HOUR)
    after = restart(2 * HOUR + step)
    work_a_while(after, network)

    assert [code(after, slot) for slot in made] == [error] * 2
    assert len({after.target(slot)["url"] for slot in made}) == len(network.posts) == live


def test_a_list_that_is_not_newest_first_is_read_to_its_end(world):
    network = connect(world, "facebook")
    for number in range(4):
        post(world, "facebook", f"Old {number}")
        world.work("10m")
    world.clock.advance(HOUR)
    network.page_size, page = 3, network.page
    network.page = lambda request, nodes: page(request, nodes[::-1])
    network.fail("publish", Fault.DROP_REPLY)
    slot = post(world, "facebook")
    work_a_while(world)

    assert (world.target(slot)["state"], len(network.posts)) == ("published", 5)


@listing
@pytest.mark.parametrize("first", [Fault.ERROR, Fault.DROP_REPLY])
def test_equal_posts_whose_replies_were_lost_end_with_one_post_each(world, platform, first):
    network = connect(world, platform)
    network.fail("publish", first, Fault.DROP_REPLY)
    network.chaos = {"look_up": Fault.ERROR}.get
    media = [upload(world)] if platform == "instagram" else []
    made = [world.post("us", media=media) for _ in range(2)]
    world.work()
    network.chaos = {}.get
    work_a_while(world)

    assert len(network.posts) == 2
    assert {world.target(slot)["url"] for slot in made} == {post.url for post in network.posts}


def test_a_worker_that_reports_late_does_not_take_the_post_that_an_equal_target_adopted(world):
    network = connect(world, "facebook")
    network.fail("publish", Fault.ERROR)
    made = [post(world, "facebook")]
    world.work()
    made.append(post(world, "facebook"))
    cycles = Cycles(world.app)
    [frozen] = cycles.take([], (Counter(), Counter())).claims
    report = world.app.online(lambda http: Attempt(world.app, http, frozen, None).run(publish.run))
    network.fail("look_up", Fault.ERROR, None)
    world.work(), world.work("2s")
    assert [world.target(slot)["state"] for slot in made] == ["published", "verifying"]

    cycles.take([report], None)
    work_a_while(world)

    assert [world.target(slot)["url"] for slot in made] == [post.url for post in network.posts]


def test_the_call_at_which_a_post_was_given_up_for_its_crashes_is_remembered(world, somebody):
    network = connect(world, "mastodon")
    slot = post(world, "mastodon")
    Cycles(world.app).take([], (Counter(), Counter()))  # by a worker that then dies in the call
    with world.app.database.write() as connection:
        connection.execute(update(publishing.work).values(crashes=crashes.GIVE_UP_AFTER - 1))
    somebody("mastodon", "Hullo")
    world.work()
    assert "stopped 5 times" in world.target(slot)["error"]["message"]

    world.edit(slot, text="Hello!", scheduled_at="now")
    work_a_while(world)

    assert (code(world, slot), len(network.posts)) == ("PUBLISH_INTERRUPTED", 1)


def test_a_post_that_is_said_to_be_published_but_is_never_listed_goes_to_a_person(world):
    network = connect(world, "threads")
    network.fail("publish", Fault.DROP_REPLY)
    network.fail("look_up", Fault.ERROR)
    slot = post(world, "threads")
    world.work()
    network.lists.clear()
    work_a_while(world)

    assert "says that it is published" in world.target(slot)["error"]["message"]
    assert len(network.posts) == 1


migration = import_module("pressrun.store.migrations.versions.0002_second_release")


@pytest.mark.parametrize(
    ("fault", "more", "state"),
    [
        (Fault.DROP_REPLY, {"looks": 1}, "published"),
        (Fault.DROP_REPLY, {"restored": True}, "published"),
        (Fault.ERROR, {"looks": 1}, "published"),
        (Fault.ERROR, {"restored": True}, "failed"),  # it may have been withdrawn after the backup
    ],
)
def test_a_doubt_as_the_first_release_stored_it_is_settled(world, fault, more, state):
    network = connect(world, "mastodon")
    network.fail("publish", fault)
    network.fail("look_up", Fault.ERROR)
    slot = post(world, "mastodon")
    world.work()
    doubt = {"sent": ["Hello"], "settles_at": world.clock.now() + 150 * SECOND, "answered": False, **more}
    with world.app.database.write() as connection:
        connection.execute(
            update(publishing.work).values(doubt=migration.typed_doubt(doubt, world.clock.now()))
        )
    work_a_while(world)

    target = world.target(slot)
    assert target["state"] == state
    assert [post.url for post in network.posts] == ([target["url"]] if state == "published" else [])


@pytest.mark.parametrize(("edited", "likeliest"), [(False, "Second"), (True, "First")])
def test_a_doubt_of_the_first_release_has_the_words_of_its_last_call_first(edited, likeliest):
    texts = migration.typed_doubt({"sent": ["First", "Second"], "edited": edited}, None)["texts"]
    assert (texts[0], len(texts)) == (likeliest, 2)


@pytest.mark.parametrize("platform", ["mastodon", "facebook"])
def test_a_thread_goes_on_under_the_reworded_post_that_a_person_confirms(world, somebody, platform):
    network = connect(world, platform)
    network.fail("publish", Fault.ERROR)
    slot = world.post("us", replies=["And more"])
    world.work()
    somebody(platform, "Hullo")
    work_a_while(world)
    [reworded] = network.posts

    targets.confirm(world.owner, world.target(slot)["id"], reworded.url)
    world.work()

    assert [(post.text, post.reply_to) for post in network.posts[1:]] == [("And more", reworded.id)]


def test_a_threads_address_is_never_that_of_a_later_part(world):
    network = connect(world, "mastodon")
    network.fail("publish", None, Fault.ERROR)
    network.chaos = {"look_up": Fault.ERROR}.get
    slot = world.post("us", replies=["And more"])
    world.work()
    world.work("2d")
    with world.app.database.write() as connection:  # as when a network did not tell the first part's address
        connection.execute(update(publishing.targets).values(url=None))

    confirmed = targets.confirm(world.owner, world.target(slot)["id"], f"{network.url}/@us/2")

    assert (confirmed["state"], confirmed["url"]) == ("published", None)
