"""Follow-ups and evergreen repeats: when they are made, and all that stops them."""

from dataclasses import replace

import pytest

from pressrun.actions import archive, channels, credits, slots, targets, withdrawing
from pressrun.actions.archive import ArchiveIn, ArticleEdit
from pressrun.actions.views import find
from pressrun.automation import repeats
from pressrun.core.errors import BadInput
from pressrun.core.inputs import ChannelIn, parse
from pressrun.core.time import DAY, HOUR, MINUTE, SECOND, WEEK, to_iso
from pressrun.core.wallclock import parse_time
from pressrun.operations import quarantine
from pressrun.store.records import Workspace
from tests.chores import do
from tests.counting import count
from tests.sources.sites import Site, answering
from tests.world import both_databases

EVERGREEN = {"evergreen": {"per_week": 7, "cooldown": "30d"}, "posting_times": ["daily 12:00"]}


@pytest.fixture
def site(world):
    world.app.settings = replace(world.app.settings, private_hosts=frozenset({"127.0.0.1"}))
    world.configure(timezone="UTC")
    return Site(world.sandbox)


def imported(world, site, how_many):
    for number in range(how_many):
        site.publish(f"Old {number}", date=world.clock.now() - 400 * DAY)
    archive.import_(world.owner, ArchiveIn(url=site.feed))


def share(world, site, name="new", **fields):
    article = {"url": f"{site.url}/{name}/", "title": name, "excerpt": "In short."}
    return world.post("mastodon", text=None, article=article, **fields)


def plan(world, after=HOUR):
    """The repeats that wait once the chore has run, in the order of their times."""
    world.clock.advance(after)
    do(world, repeats.CHORE)
    return waiting(world)


def waiting(world):
    found = find.targets(world.owner, limit=500)["items"]
    found = [each for each in found if each["repeat"] and each["state"] in ("scheduled", "pending")]
    return sorted(found, key=lambda each: each["post_at"])


def at(target):
    return parse_time(target["post_at"], None)


def reach(world, target):
    world.work(at(target) - world.clock.now())


def change(world, **settings):
    channels.edit(world.owner, "mastodon", parse(ChannelIn, settings))


@both_databases
def test_follow_ups_come_once_each_after_the_first_post_in_other_words(world, site):
    network = world.connect("mastodon", follow_ups=["7d", "10d"], release="+2h")
    share(world, site)
    world.work("2h")
    for _ in range(3):
        for repeat in plan(world, 0) or plan(world):
            reach(world, repeat)
    assert [post.at - network.posts[0].at for post in network.posts] == [0, 7 * DAY, 10 * DAY]
    assert len({post.text for post in network.posts}) == 3


def test_turning_repeats_on_catches_up_with_nothing_and_turning_them_off_removes_them(world, site):
    network = world.connect("mastodon")
    share(world, site)
    world.work()
    imported(world, site, 150)
    world.clock.advance(10 * DAY)
    change(world, follow_ups=["7d"], **EVERGREEN | {"evergreen": {"per_week": 3}})
    planned = plan(world)
    world.work()
    assert ([each["repeat"] for each in planned], len(network.posts)) == (["evergreen"] * 3, 1)
    change(world, follow_ups=None, evergreen=None)
    assert plan(world) == []
    assert len(find.slots(world.owner)["items"]) == 1


@both_databases
def test_evergreen_keeps_to_its_number_after_a_repeat_that_was_seconds_late(world, site):
    network = world.connect("mastodon", **EVERGREEN | {"evergreen": {"per_week": 1}})
    imported(world, site, 2)
    [first] = plan(world)
    _, second = plan(world, at(first) - world.clock.now())
    world.work(20 * SECOND)
    reach(world, second)
    world.work(20 * SECOND)
    assert [post.at for post in network.posts] == [at(first) + 20 * SECOND, at(first) + WEEK + 20 * SECOND]


def test_a_repeat_gives_its_posting_time_to_a_queued_post_and_keeps_an_edit(world, site):
    network = world.connect("mastodon", **EVERGREEN)
    imported(world, site, 1)
    [repeat] = plan(world)
    world.edit({"id": repeat["slot_id"]}, text="My words {url}")
    queued = [world.post("mastodon", at="queue") for _ in range(4)]
    assert repeat["post_at"] in [world.target(slot)["post_at"] for slot in queued]
    [moved] = waiting(world)
    assert at(moved) == at(world.target(queued[-1])) + DAY
    for target in [*map(world.target, queued), moved]:
        reach(world, target)
    assert network.posts[-1].text.startswith("My words")


def test_repeats_leave_the_cap_to_known_posts_and_half_of_it_to_unknown_ones(world, site):
    world.connect("mastodon", weekly_cap=4, **EVERGREEN)
    imported(world, site, 10)
    first, second = plan(world)
    times = [to_iso(at(second) + hours * HOUR) for hours in (3, 4, 5)]
    known = [world.post("mastodon", at=time) for time in times]
    assert [world.target(slot)["post_at"] for slot in known] == times
    kept, moved = waiting(world)
    assert (kept["post_at"], at(moved) - at(first) >= WEEK) == (first["post_at"], True)


def test_in_a_busy_week_repeats_still_leave_room_for_a_post_that_nobody_foresaw(world, site):
    network = world.connect("mastodon", weekly_cap=6, **EVERGREEN)
    imported(world, site, 10)
    for _ in range(3):
        world.post("mastodon", at=to_iso(world.clock.now() + DAY))
    planned = plan(world)
    world.work("23h")
    for repeat in planned:
        reach(world, repeat)
    world.post("mastodon", text="Breaking")
    world.work()
    assert (len(planned), network.posts[-1].text) == (2, "Breaking")


def test_a_new_post_does_not_wait_for_the_gap_after_a_repeat(world, site):
    network = world.connect("mastodon", min_gap="6h", **EVERGREEN)
    imported(world, site, 1)
    reach(world, plan(world)[0])
    world.clock.advance(MINUTE)
    world.post("mastodon", text="One")
    world.post("mastodon", text="Two")
    world.work()
    assert [post.text for post in network.posts[1:]] == ["One"]


@pytest.mark.parametrize("deletes", [False, True])
def test_a_skipped_repeat_is_not_made_again_and_its_time_stays_empty(world, site, deletes):
    world.connect("mastodon", follow_ups=["1d"], **EVERGREEN)
    share(world, site)
    world.work()
    imported(world, site, 20)
    planned = plan(world)
    assert [each["repeat"] for each in planned[:2]] == ["follow_up", "evergreen"]
    for each in planned[:2]:
        slots.delete(world.owner, each["slot_id"]) if deletes else targets.cancel(world.owner, each["id"])
    assert plan(world) == planned[2:]


@pytest.mark.parametrize("what", ["excluded", "ended", "gone", "withdrawn", "expired"])
def test_an_article_that_is_barred_after_its_repeat_was_planned_is_not_repeated(world, site, what):
    network = world.connect("mastodon", follow_ups=["2d", "12d"])
    slot = share(world, site, expires_at=to_iso(world.clock.now() + DAY) if what == "expired" else None)
    world.work()
    assert len(plan(world)) == (what != "expired")
    if what == "excluded":
        archive.edit(world.owner, 1, ArticleEdit(excluded=True))
    elif what == "ended":
        archive.edit(world.owner, 1, parse(ArticleEdit, {"repeat_until": to_iso(world.clock.now())[:10]}))
    elif what == "gone":
        site.pages["/new/"] = answering(status=404)
    elif what == "withdrawn":
        withdrawing.slot(world.owner, slot["id"], confirm=True)
    world.work("2d")
    assert (plan(world, 4 * DAY), len(network.posts)) == ([], 1)
    assert archive.get(world.owner, 1)[what]


def test_follow_ups_that_a_wait_brings_together_go_as_one(world, site):
    network = world.connect("mastodon", follow_ups=["4h", "8h"], quiet_hours="10:00-22:00")
    share(world, site)
    world.work()
    first, second = plan(world, 0)
    assert at(second) - at(first) == HOUR
    reach(world, first)
    reach(world, second)
    assert len(network.posts) == 2


def test_a_follow_up_keeps_away_from_a_person_s_own_share_of_the_article(world, site):
    world.connect("mastodon", follow_ups=["3d"])
    share(world, site)
    world.work()
    [repeat] = plan(world)
    share(world, site, at=to_iso(at(repeat) + 2 * HOUR))
    assert plan(world) == []


def test_a_follow_up_that_is_moved_past_its_article_s_last_day_is_made_only_once(world, site):
    world.connect("mastodon", follow_ups=["38h"], quiet_hours="22:00-07:00")
    share(world, site)
    world.work()
    archive.edit(world.owner, 1, parse(ArticleEdit, {"repeat_until": to_iso(world.clock.now() + DAY)[:10]}))
    assert (len(plan(world)), plan(world), plan(world)) == (1, [], [])


@both_databases
def test_a_link_that_was_only_shared_in_a_chat_is_repeated_nowhere_else(world, site):
    for platform in ("slack", "mastodon"):
        world.connect(platform, **EVERGREEN)
    world.post("slack", text=None, article={"url": f"{site.url}/plans/", "title": "For the team"})
    world.work()
    assert [each["channel"] for each in plan(world, 40 * DAY)] == ["slack"]


def test_an_article_with_several_addresses_is_repeated_once(world, site):
    world.connect("mastodon", **EVERGREEN)
    for path in ("/crema/", "/crema?utm_source=feed#top", "/crema/index.html", "/renamed/"):
        site.entries.clear()
        site.publish("Crema", link=site.url + path, date=world.clock.now() - 400 * DAY)
        archive.import_(world.owner, ArchiveIn(url=site.feed))
    [repeat] = plan(world)
    assert plan(world) == [repeat]
    reach(world, repeat)
    assert plan(world) == []


def test_evergreen_prefers_what_did_well_and_lets_it_rest(world, site):
    network = world.connect("mastodon")
    for name in ("dull", "liked", "plain"):
        share(world, site, name)
    world.work()
    network.posts[1].counts.update(likes=40)
    count(world, "1h")
    change(world, **EVERGREEN)
    assert plan(world) == []
    assert [each["title"] for each in plan(world, 30 * DAY)] == ["liked", "dull", "plain"]


def test_repeats_wait_for_review_and_lapse_without_it(world, site):
    network = world.connect("mastodon", **EVERGREEN)
    imported(world, site, 2)
    world.configure(review_required=True)
    first, second = plan(world)
    slots.approve(world.owner, first["slot_id"])
    reach(world, first)
    reach(world, second)
    assert (plan(world, 2 * DAY), len(network.posts)) == ([], 1)


def test_long_downtime_drops_the_repeats_that_it_missed_without_an_alert(world, site):
    network = world.connect("mastodon", **EVERGREEN)
    imported(world, site, 30)
    assert len(plan(world)) == 5
    plan(world, 40 * DAY)
    world.work()
    assert (network.posts, world.notices()) == ([], [])


def test_after_a_restore_that_lost_days_evergreen_waits_for_its_cooldown(world, site):
    world.connect("mastodon", **EVERGREEN)
    imported(world, site, 30)
    taken_at = world.clock.now()
    world.clock.advance(10 * DAY)
    quarantine.apply(world.app, taken_at)
    with world.owner.change() as resuming:
        resuming.edit(resuming.get(Workspace, 1), paused=False)
    assert plan(world) == []
    assert at(plan(world, 28 * DAY)[0]) >= taken_at + 40 * DAY


def test_a_repeat_leaves_the_last_credit_to_a_new_post(world, site):
    network = world.connect("mastodon", **EVERGREEN)
    credits.grant(world.owner, credits.CreditsIn(amount=1))
    imported(world, site, 1)
    [repeat] = plan(world)
    slot = world.post("mastodon", at=to_iso(at(repeat) + DAY))
    reach(world, repeat)
    reach(world, world.target(slot))
    assert [post.text for post in network.posts] == ["Hello"]


@both_databases
def test_of_repeats_that_are_due_together_as_many_go_as_there_are_credits(world, site):
    for name in "abc":
        network = world.connect("mastodon", name, **EVERGREEN)
    credits.grant(world.owner, credits.CreditsIn(amount=3))
    imported(world, site, 1)
    first, _, last = plan(world)
    assert at(first) == at(last)
    world.post("a", at=to_iso(at(first) + DAY))
    reach(world, first)
    assert len(network.posts) == 2


@both_databases
def test_a_manual_post_takes_no_credit_from_a_repeat(world, site):
    network = world.connect("mastodon", **EVERGREEN)
    world.manual("x")
    credits.grant(world.owner, credits.CreditsIn(amount=1))
    imported(world, site, 1)
    share(world, site, at=to_iso(world.clock.now() + WEEK), targets=[{"channel": "x"}])
    [repeat] = plan(world)
    reach(world, repeat)
    assert len(network.posts) == 1


@both_databases
def test_a_manual_repeat_needs_no_credit(world, site):
    world.connect("mastodon"), world.manual("x", **EVERGREEN)
    credits.grant(world.owner, credits.CreditsIn(amount=1))
    imported(world, site, 1)
    world.post("mastodon", at=to_iso(world.clock.now() + WEEK))
    [repeat] = plan(world)
    reach(world, repeat)
    assert world.target({"id": repeat["slot_id"]})["state"] == "manual_action_required"


def test_an_article_that_the_channel_would_refuse_makes_room_for_the_next(world, site):
    world.connect("instagram", **EVERGREEN)
    imported(world, site, 2)
    assert plan(world) == plan(world) == []


def test_settings_under_which_nothing_could_be_repeated_are_refused(world, site):
    world.connect("mastodon")
    for settings, why in [
        ({"evergreen": {"per_week": 1}}, "posting times"),
        ({"follow_ups": ["7d"], "weekly_cap": 1}, "at least 2"),
        ({"follow_ups": ["5m"]}, "at least 1h"),
        ({"repeat_templates": ["{titel}"]}, "{title}"),
    ]:
        with pytest.raises(BadInput, match=why):
            change(world, **settings)
