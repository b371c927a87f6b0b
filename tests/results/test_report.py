"""A large month's report takes what it can from the day sums, and still has to agree with its posts."""

import asyncio
import csv
from collections import defaultdict
from dataclasses import replace
from operator import itemgetter
from zoneinfo import ZoneInfo

import pytest

from pressrun import platforms
from pressrun.actions import channels, corrections, slots, targets, withdrawing
from pressrun.actions.views.results import posts, report
from pressrun.automation import day_sums as summing
from pressrun.core.results import TOTALS
from pressrun.core.time import DAY, HOUR, from_iso, to_datetime
from pressrun.sandbox import Fault
from pressrun.store import day_sums, results
from pressrun.store.automation import retention
from pressrun.store.schema.results import unsummed
from tests.world import both_databases

pytestmark = both_databases


def added_up(listed):
    numbers = {name: [post["totals"][name] for post in listed] for name in TOTALS}
    known = {name: [number for number in each if number is not None] for name, each in numbers.items()}
    return {
        "posts": len(listed),
        **{name: sum(each) if each else None for name, each in known.items()},
        "unknown": {name: len(listed) - len(each) for name, each in known.items()},
    }


def added_up_by(subject, listed):
    groups = defaultdict(list)
    for post in listed:
        groups[subject(post)].append(post)
    return {key: added_up(group) for key, group in groups.items() if key is not None}


class March:
    """An article on each of its first three days, in a workspace that counts as large."""

    def __init__(self, world, blog, monkeypatch):
        self.world, self.blog, self._monkeypatch = world, blog, monkeypatch
        for module in (day_sums, summing):
            monkeypatch.setattr(module, "MANY_POSTS", 2)
        monkeypatch.setattr(summing, "_GIVE_WAY", 0)
        self.slots = []
        for title, numbers in (("First", {"likes": 3}), ("Second", {"likes": 5}), ("Third", {})):
            self.slots.append(blog.publish(title, **numbers))
            world.clock.advance(DAY)
        self.renew()

    def renew(self, after=0):
        self.world.clock.advance(after)
        asyncio.run(summing.renew(self.world.app))

    def count(self, number, likes):
        self.blog.mastodon.posts[number].counts["likes"] = likes
        self.blog.count(self.slots[number])

    def check(self):
        """Returns its number of posts, their likes, and how many of them were not taken from the sums."""
        read, by = [], results.by

        def noting(connection, kind, **period):
            found = by(connection, kind, **period)
            read.extend(tally.posts for tally in found.values() if kind == "time")
            return found

        with self._monkeypatch.context() as patch:
            patch.setattr(results, "by", noting)
            made = report.of_month(self.world.owner, "2027-03")
        view, listed = made["results"], made["posts"]["items"]
        zone = ZoneInfo(made["timezone"])
        assert (view["totals"], view["summed_at"]) == (added_up(listed), None)
        assert {day["date"]: day["totals"] for day in view["days"] if day["totals"]["posts"]} == added_up_by(
            lambda post: str(to_datetime(from_iso(post["post_at"]), zone).date()), listed
        )
        for name, key, subject in (("channel", "channel", "channel"), ("article", "id", "article_id")):
            rows = view[f"{name}s"]
            assert {row[key]: row["totals"] for row in rows} == added_up_by(itemgetter(subject), listed)
            interactions = [row["totals"]["interactions"] or 0 for row in rows]
            assert (interactions, view[f"{name}_count"]) == (sorted(interactions, reverse=True), len(rows))
        return view["totals"]["posts"], view["totals"]["likes"], sum(read)

    def unsummed(self):
        with self.world.app.database.read() as connection:
            return len(connection.execute(unsummed.select()).all())


@pytest.fixture
def march(world, blog, monkeypatch):
    return March(world, blog, monkeypatch)


def test_counts_that_are_read_after_the_sums_are_in_it_and_cost_no_adding_up(march):
    march.renew(29 * DAY)
    assert march.check() == (9, 8, 0)

    march.count(0, likes=9), march.count(0, likes=10), march.count(1, likes=4), march.count(2, likes=1)
    assert (march.check(), march.unsummed()) == ((9, 15, 0), 5)  # the blog gives a count too
    march.renew()
    assert (march.check(), march.unsummed()) == ((9, 15, 0), 0)


def test_posts_that_go_out_on_time_write_nothing_and_are_added_up_until_their_day_has_settled(march, world):
    march.blog.publish("Fourth")
    assert (march.check(), march.unsummed()) == ((12, 8, 3), 0)

    world.clock.time = from_iso("2027-03-04T23:01:00Z")  # just after midnight in Berlin
    march.renew()
    assert march.check() == (12, 8, 3)
    march.renew(HOUR)
    assert march.check() == (12, 8, 0)


@pytest.mark.parametrize("age", [0, 60 * DAY])
def test_a_withdrawal_has_its_day_added_up_until_the_next_renewal(march, world, age):
    march.renew(age)
    march.count(1, likes=6)
    withdrawing.target(world.owner, world.target(march.slots[1], "mastodon")["id"], confirm=True)
    world.work()
    assert march.check() == (8, 3, 2)
    march.renew()
    assert march.check() == (8, 3, 0)


def test_a_post_that_is_confirmed_days_later_joins_its_day(march, world):
    world.manual("x")
    slot = world.post("x")
    march.renew(2 * DAY)

    targets.confirm(world.owner, world.target(slot)["id"])
    assert march.check() == (10, 8, 1)


def test_a_thread_whose_first_part_is_confirmed_days_later_joins_its_day(march, world):
    world.sandbox["telegram"].fail("publish", Fault.DROP_REPLY)
    slot = world.post("telegram", replies=["Second"])
    world.work()
    march.renew(2 * DAY)

    targets.confirm(world.owner, world.target(slot)["id"], "https://t.me/ours/7")
    assert world.target(slot)["state"] == "scheduled"
    assert march.check() == (10, 8, 1)


def test_a_thread_that_gets_its_first_address_from_a_correction_joins_its_day(march, world, monkeypatch):
    adapter = platforms.get("mastodon")
    publish, correct = adapter.publish, adapter.correct

    async def without_an_address(*arguments):
        return replace(await publish(*arguments), url=None)

    async def with_one(*arguments):
        return replace(await correct(*arguments), url="https://social.example/@ours/7")

    monkeypatch.setattr(adapter, "publish", without_an_address)
    monkeypatch.setattr(adapter, "correct", with_one)
    march.blog.mastodon.fail("publish", None, Fault.THROTTLE)
    slot = world.post("mastodon", text="Helo", replies=["Second"])
    world.work(), world.work("2d")
    march.renew()
    assert (world.target(slot)["state"], march.check()) == ("failed", (9, 8, 0))

    corrections.correct(world.owner, slot["id"], corrections.CorrectionIn(text="Hello", confirm=True))
    world.work()
    assert march.check() == (10, 8, 1)


def test_a_live_post_follows_its_slot_to_another_article(march, world):
    world.manual("x"), world.connect("bluesky")
    first, second = (world.target(slot, "blog")["url"] for slot in march.slots[:2])
    slot = world.post("bluesky", "x", text=None, article={"url": first, "title": "First"})
    world.work()
    march.renew(2 * DAY)
    assert march.check() == (10, 8, 0)

    world.edit(slot, article={"url": second, "title": "Second"})
    assert march.check() == (10, 8, 1)


def test_counts_that_may_no_longer_be_kept_leave_it(march, world, monkeypatch):
    monkeypatch.setattr(platforms.get("mastodon").counts, "kept_for", 2 * DAY + HOUR)
    retention.forget_counts(world.app.database, world.clock.now())
    assert march.check() == (9, 5, 3)


def test_a_deleted_slot_and_a_removed_channel_stay_in_it(march, world):
    slots.delete(world.owner, march.slots[0]["id"])
    channels.remove(world.owner, "mastodon")
    assert march.check() == (9, 8, 0)


def test_sums_of_another_zone_are_not_used(march, world):
    world.configure(timezone="Pacific/Honolulu")  # where the first article went out in February
    assert march.check() == (6, 5, 6)
    march.renew()
    assert march.check() == (6, 5, 0)


def test_sums_that_were_made_while_the_clock_was_ahead_are_not_used(march, world):
    march.renew(5 * DAY)
    world.clock.advance(-5 * DAY)
    march.blog.publish("Fourth")
    assert march.check() == (12, 8, 12)


@pytest.mark.parametrize("overtaken", [False, True])
def test_counts_that_are_read_during_a_renewal_count_once(march, monkeypatch, overtaken):
    """While the first day is being added up. A second worker may renew all the days meanwhile."""
    by = results.by

    def interrupted(*arguments, **options):
        monkeypatch.setattr(results, "by", by)
        found = by(*arguments, **options)
        march.count(0, likes=20)
        if overtaken:
            march.renew()
        return found

    march.count(0, likes=10)
    monkeypatch.setattr(results, "by", interrupted)
    march.renew()
    assert march.check() == (9, 25, 0)


def test_its_totals_and_posts_are_of_one_moment(march, monkeypatch):
    during = posts.during

    def interrupted(*arguments):
        march.count(0, likes=20)
        return during(*arguments)

    monkeypatch.setattr(posts, "during", interrupted)
    assert march.check() == (9, 8, 0)


def test_its_csv_is_of_one_moment_and_a_slow_download_holds_no_connection(march, world, monkeypatch):
    during = posts.during

    def interrupted(*arguments):
        march.count(1, likes=20)
        return during(*arguments)

    monkeypatch.setattr("pressrun.actions.paging.MOST", 2)
    monkeypatch.setattr(posts, "during", interrupted)
    file = b""
    for piece in report.as_csv(world.owner, "2027-03")[1]:
        assert not world.app.database.engine.pool.checkedout()
        file += piece
    likes = defaultdict(int)
    for row in csv.DictReader(file.decode("utf-8-sig").splitlines()):
        likes[row["Row"]] += int(row["Likes"] or 0)
    assert likes == {"total": 8, "channel": 8, "article": 8, "post": 8}


def test_a_workspace_without_sums_keeps_no_gains(world, blog):
    blog.publish("Loved", likes=3)
    asyncio.run(summing.renew(world.app))
    with world.app.database.read() as connection:
        assert connection.execute(unsummed.select()).all() == []
