"""The calendar's cards, across channels, days and workspaces, and moving them."""

import random
import re
from collections import defaultdict
from datetime import date
from zoneinfo import ZoneInfo

import pytest

from pressrun.actions import channels, resuming, slots, targets, workspaces
from pressrun.actions.caller import as_owner
from pressrun.actions.views import calendar
from pressrun.automation import repeats
from pressrun.core.inputs import ChannelIn, SlotIn, parse
from pressrun.core.time import DAY, MINUTE, from_iso, to_datetime, to_iso
from pressrun.operations import quarantine
from pressrun.store.lists import calendar as stored
from pressrun.store.schema.people import members
from tests.chores import do
from tests.world import both_databases

pytestmark = both_databases

MONTH, WEEK, LIST = (f"/w/1/calendar?view={view}" for view in ("month", "week", "list"))


def cards(page):
    """Each as its slot's id, its day of March and its hour."""
    found = [(a["id"].split("-"), a["data-hour"]) for _, a in page.tags if "data-hour" in a]
    return [(int(id[1]), int(id[-1]), hour) for id, hour in found]


def move(person, page, slot, day, new_day):
    page = person.open(page) if isinstance(page, str) else page
    card = next((a for _, a in page.tags if a.get("data-post") == str(slot["id"])), {})
    days = {"day": f"2027-03-{day:02}", "new_day": f"2027-03-{new_day:02}"}
    return person.press(
        page, "Move it", days, version=card.get("data-version"), to=f"/slots/{slot['id']}/move"
    )


def times(world, slot):
    return [target["post_at"][8:16] for target in world.slot(slot)["targets"]]


def by_hand(caller, *names):
    for name in names:
        channels.create(caller, ChannelIn(name=name, platform="x", mode="manual"))


def client(world, name, zone, at):
    """Another workspace, with a post that has its name."""
    workspaces.create(world.owner, workspaces.WorkspaceIn(name=name, timezone=zone))
    caller = as_owner(world.app, "test", name)
    by_hand(caller, "x")
    body = {"text": f"For {name}", "scheduled_at": at, "targets": [{"channel": "x"}]}
    return caller, slots.create(caller, parse(SlotIn, body))


def test_a_post_has_one_card_on_each_local_day_that_it_goes_out(world, owner):
    world.connect("ghost", "blog"), world.connect("mastodon")
    world.connect("bluesky", release="next day 08:00")
    world.article("blog", "mastodon", "bluesky", at="2027-03-27 23:30")  # the clocks go forward that night
    world.post("mastodon", "bluesky", at="2027-03-29 00:00")
    article, share, post = (1, 27, "23:30"), (1, 28, "08:00"), (2, 29, "00:00")
    assert cards(owner.open(MONTH)) == cards(owner.open(LIST)) == [article, share, post]
    assert cards(owner.open(f"{WEEK}&date=2027-03-24")) == [article, share]
    assert cards(owner.open(f"{MONTH}&channel=blog")) == [article]
    assert cards(owner.open(f"{LIST}&channel=bluesky")) == [share, post]
    assert cards(owner.open(f"{MONTH}&state=scheduled")) == [article, post]
    assert cards(owner.open(f"{LIST}&date=2027-03-29")) == [post]
    assert "blog and mastodon Scheduled" in owner.open(LIST)


def test_a_card_says_how_its_most_urgent_posts_stand(world, owner):
    world.connect("mastodon", max_late="1h"), world.connect("bluesky")
    world.post("mastodon", "bluesky", at="2027-03-01 10:30")
    world.work("2h")
    world.post("bluesky", text="Asked", at="2027-03-02 10:00", review=True)
    world.post("bluesky", text="Unfinished", at="2027-03-03 10:00", draft=True)
    slots.delete(world.owner, world.post("bluesky", text="Gone", at="2027-03-04 10:00")["id"])
    for view in (MONTH, WEEK, LIST):
        page = owner.open(view)
        assert re.search(
            "Missed its time: 1 of 2 .*Asked 10:00 .*Awaiting review .*Unfinished .*Draft", page.text
        )
        assert "Gone" not in page
        assert cards(owner.open(f"{view}&state=awaiting_review")) == [(2, 2, "10:00")]
        assert [card[0] for card in cards(owner.open(f"{view}&state=published"))] == [1]
        assert cards(owner.open(f"{view}&state=publishing")) == []


def test_a_paused_channel_is_told_apart_from_the_others_of_its_network(world, owner):
    by_hand(world.owner, "a", "b", "c")
    world.post("a", "b", "c", at="2027-03-02 10:00")
    resuming.set_paused(world.owner, "b", True)
    assert "Paused: 1 of 3" in owner.open(MONTH)


def test_a_wide_post_hides_no_other_and_a_full_day_says_what_it_leaves_out(world, owner, monkeypatch):
    names = [f"x-{number}" for number in range(12)]
    by_hand(world.owner, *names)
    world.post(*names, at="2027-03-01 10:00")
    for number in range(4):
        world.post("x-0", text=f"Post {number}", at=f"2027-03-01 11:0{number}")
    world.work("62m")
    page = owner.open(MONTH)
    assert [card[0] for card in cards(page)] == [1, 2, 3] and "+11" in page
    assert "2 more · 1 needs you" in page
    monkeypatch.setattr(stored, "_AT_FIRST", 3)
    page = owner.open(MONTH)
    assert [card[0] for card in cards(page)] == [1, 2, 3] and "+11" in page


@pytest.mark.parametrize("at_first", [1, 2, 3, 120])
def test_posts_of_one_instant_come_in_order_however_few_are_read_at_once(world, owner, monkeypatch, at_first):
    monkeypatch.setattr(stored, "_AT_FIRST", at_first)
    by_hand(world.owner, "a", "b", "c")
    for number, hour in enumerate([11, 10, 10, 10, 10, 10, 12]):
        world.post("a", "b", "c", text=f"Post {number}", at=f"2027-03-02 {hour}:00")
    shown, day = calendar.Shown(ZoneInfo("Europe/Berlin")), date(2027, 3, 2)
    order = [2, 3, 4, 5, 6, 1, 7]
    for each in range(1, 9):
        [found] = calendar.days([world.owner], shown, day, 1, each=each)
        assert [(card["slot_id"], card["platforms"]) for card in found["items"]] == [
            (id, {"x": 3}) for id in order[:each]
        ]
        left = len(order[each:])
        assert found["more"] == left if found["is_counted"] else 0 < found["more"] <= left
        listed, cursor = [], None
        while cursor or not listed:
            page = calendar.page([world.owner], shown, day, cursor, each)
            listed, cursor = listed + [card["slot_id"] for card in page["items"]], page["next_cursor"]
        assert listed == order


@pytest.mark.parametrize("limit", [1, 2, 3, 50])
def test_the_list_shows_each_card_once_wherever_its_pages_end(world, owner, monkeypatch, limit):
    monkeypatch.setattr(stored, "_AT_FIRST", 2)
    by_hand(world.owner, "a", "b")
    for number, at in enumerate(["02 09:00", "02 09:00", "02 10:00", "02 11:00", "05 09:00", "02 08:00"]):
        slot = world.post("a", "b", text=f"Post {number}", at=f"2027-03-{at}")
        targets.reschedule(world.owner, slot["targets"][1]["id"], f"2027-03-02 {18 - number}:00")
    shown, first = calendar.Shown(ZoneInfo("Europe/Berlin")), date(2027, 3, 1)
    found, cursor = [], None
    while cursor or not found:
        page = calendar.page([world.owner], shown, first, cursor, limit)
        found, cursor = found + page["items"], page["next_cursor"]
    assert [card["slot_id"] for card in found] == [6, 1, 2, 3, 4, 5, 5]


@pytest.mark.parametrize("at_first", [2, 120])
def test_days_that_are_read_together_have_the_cards_that_their_posts_make(world, monkeypatch, at_first):
    """Kathmandu's midnight is at 18:15 UTC, and the posts lie around it."""
    monkeypatch.setattr(stored, "_AT_FIRST", at_first)
    by_hand(world.owner, *"abcd")
    chance, shown, posts = random.Random(1), calendar.Shown(ZoneInfo("Asia/Kathmandu")), defaultdict(list)
    for number in range(12):
        slot = world.post(*"abcd", text=f"Post {number}", at="2027-03-02T10:00:00Z")
        for target in slot["targets"]:
            midnight = from_iso(f"2027-03-0{chance.choice([2, 3, 6])}T18:15:00Z")
            at = midnight + chance.choice([-40, -16, -1, 0, 14, 15]) * MINUTE
            targets.reschedule(world.owner, target["id"], to_iso(at))
            posts[to_datetime(at, shown.zone).date(), slot["id"]].append((to_iso(at), target["channel"]))
    wanted = sorted(
        (day, min(each)[0], id, max(each)[0], [(len(each), [min(name for _, name in each)])])
        for (day, id), each in posts.items()
    )

    def told(card):
        groups = [(each["count"], each["channels"]) for each in card["posts"]]
        return card["date"], card["first_at"], card["slot_id"], card["last_at"], groups

    for day in calendar.days([world.owner], shown, date(2027, 3, 3), 4, each=3):
        of_day = [card for card in wanted if card[0] == day["date"]]
        assert [*map(told, day["items"])] == of_day[:3] and bool(day["more"]) == bool(of_day[3:])
    for limit in (1, 5, 50):
        listed, cursor = [], None
        while cursor or not listed:
            page = calendar.page([world.owner], shown, date(2027, 3, 1), cursor, limit)
            listed, cursor = listed + page["items"], page["next_cursor"]
        assert [*map(told, listed)] == wanted


def test_a_card_names_the_first_channel_in_the_databases_order_whatever_their_times(world, database):
    """PostgreSQL is usually set up with a language's order, in which capitals do not come first."""
    if database == "postgresql":
        with world.app.database.write() as connection:
            connection.exec_driver_sql('ALTER TABLE channels ALTER name TYPE text COLLATE "en-x-icu"')
    by_hand(world.owner, "alpha", "Zed")
    for hour in ("09", "10", "11"):
        slot = world.post("alpha", "Zed", text=hour, at="2027-03-02T10:00:00Z")
        targets.reschedule(world.owner, world.target(slot, "Zed")["id"], f"2027-03-02T{hour}:00:00Z")
    [day] = calendar.days([world.owner], calendar.Shown(ZoneInfo("UTC")), date(2027, 3, 2), 1, each=3)
    named = [(posts["count"], posts["channels"]) for card in day["items"] for posts in card["posts"]]
    assert named == [(2, ["alpha" if database == "postgresql" else "Zed"])] * 3


def test_a_card_moves_whole_and_shares_go_on_following_their_article(world, owner):
    world.connect("ghost", "blog"), world.connect("mastodon", release="+2h")
    world.connect("bluesky", release="next day 08:00")
    slot = world.article("blog", "mastodon", "bluesky", at="2027-03-05 10:00")
    page = move(owner, MONTH, slot, 5, 29)  # summer time by then
    assert "Moved to Mon 29 Mar, 10:00 on blog and mastodon. The article’s other posts follow it." in page
    assert times(world, slot) == ["29T08:00", "29T10:00", "30T06:00"]
    assert "cannot go before its article" in move(owner, MONTH, slot, 30, 28)
    targets.reschedule(world.owner, slot["targets"][0]["id"], "2027-03-03 15:00")
    assert times(world, slot) == ["03T14:00", "03T16:00", "04T07:00"]


def test_only_what_the_card_shows_and_has_not_gone_out_is_moved(world, owner):
    world.connect("mastodon"), world.connect("bluesky"), world.connect("telegram")
    slot = world.post("mastodon", "bluesky", "telegram", at="2027-03-01 12:00")
    targets.reschedule(world.owner, slot["targets"][0]["id"], "now")
    world.work()
    assert owner.open(MONTH).attributes("data-moves") == ["bluesky and telegram"]
    assert "on bluesky. Its other channels keep their times." in move(
        owner, f"{MONTH}&channel=bluesky", slot, 1, 2
    )
    assert "on telegram." in move(owner, MONTH, slot, 1, 3)
    assert times(world, slot) == ["01T09:00", "02T11:00", "03T11:00"]


def test_a_move_is_refused_whole(world, owner):
    world.connect("mastodon"), world.connect("bluesky", quiet_hours="08:00-12:00")
    slot = world.post("mastodon", "bluesky", at="2027-03-03 09:00", expires_at="2027-03-05 10:00")
    before, page = times(world, slot), owner.open(MONTH)
    assert "after the post expires" in move(owner, page, slot, 3, 5)
    assert "09:00 Europe/Berlin has passed" in move(owner, page, slot, 3, 1)
    assert "on that day already" in move(owner, page, slot, 3, 3)
    assert times(world, slot) == before
    assert "Moved to Thu 4 Mar" in move(owner, page, slot, 3, 4)
    assert "Nothing was moved" in move(owner, page, slot, 3, 2)


def test_an_old_page_does_not_move_the_share_that_has_taken_its_cards_place(world, owner):
    world.connect("ghost", "blog"), world.connect("bluesky", release="next day 08:00")
    slot = world.article("blog", "bluesky", at="2027-03-05 10:00", expires_at="2027-03-08 12:00")
    old = owner.open(MONTH)
    move(owner, MONTH, slot, 5, 4)
    assert "has changed since you opened the page" in move(owner, old, slot, 5, 7)
    assert "on bluesky would follow its article too late" in move(owner, MONTH, slot, 4, 8)
    assert times(world, slot) == ["04T09:00", "05T07:00"]


def test_a_move_names_what_went_out_while_the_page_was_open(world, owner):
    mastodon, bluesky = world.connect("mastodon"), world.connect("bluesky", quiet_hours="10:00-18:00")
    slot = world.post("mastodon", "bluesky", at="2027-03-01 11:00")
    page = owner.open(MONTH)
    world.work("1h")
    assert "on bluesky. It was too late to move it on mastodon." in move(owner, page, slot, 1, 2)
    page = owner.open(MONTH)
    world.work("31h")
    assert "no longer waits to go out" in move(owner, page, slot, 2, 4)
    world.work("7d")
    assert (len(mastodon.posts), len(bluesky.posts)) == (1, 1)


def test_a_queued_post_says_that_it_has_left_the_queue(world, owner):
    world.connect("mastodon", posting_times=["daily 12:00"])
    first, second = (world.post("mastodon", text=text, at="queue") for text in "AB")
    assert "It has left the queue" in move(owner, MONTH, first, 1, 5)
    assert times(world, first) + times(world, second) == ["05T11:00", "01T11:00"]


def test_a_moved_repeat_goes_out_once_on_its_new_day(world, owner):
    world.connect("ghost", "blog")
    mastodon = world.connect("mastodon", follow_ups=["3d"])
    world.article("blog", "mastodon")
    world.work(), do(world, repeats.CHORE)
    id, day, _ = cards(owner.open(MONTH))[-1]
    assert day == 4 and "Moved to Sat 6 Mar" in move(owner, MONTH, {"id": id}, 4, 6)
    for _ in range(9):
        world.work("1d"), do(world, repeats.CHORE)
    assert [to_iso(post.at)[8:10] for post in mastodon.posts] == ["01", "06"]


def test_a_moved_post_still_awaits_its_review(world, owner):
    world.connect("mastodon")
    slot = world.post("mastodon", at="2027-03-03 09:00", review=True)
    assert "Awaiting review" in move(owner, MONTH, slot, 3, 2)
    world.work("3d")
    assert world.slot(slot)["status"] == "pending_review" and not world.sandbox["mastodon"].posts


def test_all_workspaces_are_the_persons_own_each_with_their_role_there(world, people, owner):
    by_hand(world.owner, "x")
    home = world.post("x", text="For home", at="2027-03-10 09:00")
    _, auckland = client(world, "Kiwi", "Pacific/Auckland", "2027-03-11 08:00")
    _, secret = client(world, "Rival", "UTC", "2027-03-10 09:00")
    person = people.member("writer")
    assert "All my workspaces" not in person.open(MONTH)
    with world.app.database.write() as connection:
        joined = connection.execute(members.select()).mappings().one()
        values = {name: joined[name] for name in ("email", "user_id")}
        connection.execute(members.insert().values(workspace_id=2, role="editor", **values))

    for view in (MONTH, f"{WEEK}&date=2027-03-10", LIST):
        page = person.open(f"{view}&workspaces=all&channel=unknown")
        assert cards(page) == [(1, 10, "09:00"), (2, 10, "20:00")]
        assert "For Kiwi Kiwi · Thu 08:00 in Auckland" in page and "Rival" not in page
        assert page.attributes("data-post") == [str(auckland["id"])]
    assert cards(person.open(MONTH)) == [(1, 10, "09:00")]
    world.configure(paused=True)
    every = owner.open(f"{MONTH}&workspaces=all&state=scheduled")
    assert len(cards(every)) == 3 and "For home Paused: default" in every and "For Kiwi Kiwi" in every

    assert [move(person, page, slot, 10, 12).status for slot in (home, secret)] == [403, 404]
    # Berlin's clocks go forward in between, and the post keeps its hour in Auckland.
    moved = move(person, page, auckland, 10, 30)
    assert "Moved to Tue 30 Mar, 21:00 on x." in moved and "Wed 08:00 in Auckland" in moved


def test_the_pages_say_why_evergreen_is_silent_after_a_restore(world, owner, people):
    for platform, cooldown in (("mastodon", "10d"), ("bluesky", "20d")):
        evergreen = {"per_week": 3, "cooldown": cooldown}
        world.connect(platform, evergreen=evergreen, posting_times=["daily 12:00"])
    world.connect("telegram", follow_ups=["7d"])
    quarantine.apply(world.app, world.clock.now() - DAY)
    assert "Evergreen is silent" not in people.member("writer").open(MONTH)

    quarantine.apply(world.app, world.clock.now() - 3 * DAY)
    person = people.member("admin")  # a restore ends every session
    both = "on bluesky and mastodon until Thu 11 Mar, 10:00, and on some of them until Sun 21 Mar, 10:00."
    assert both in person.open(MONTH) and both in person.open("/w/1/articles")
    world.clock.advance(11 * DAY)
    one = "Evergreen is silent on bluesky until Sun 21 Mar, 10:00. Pressrun was restored from a backup"
    assert one in person.open(MONTH) and one in person.open("/w/1/channels/2")
    assert "Evergreen is silent" not in person.open("/w/1/channels/1")
    world.clock.advance(10 * DAY)
    assert "Evergreen is silent" not in person.open(MONTH)
