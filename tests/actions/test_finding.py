"""Searching slots and the log. With small limits, a few rows take the paths that a million would."""

import random
from contextlib import contextmanager
from itertools import product

import pytest
from sqlalchemy import event, text

from pressrun.actions import corrections, slots, workspaces
from pressrun.actions.caller import as_owner
from pressrun.actions.views import activity, find, short_slots, slot_search
from pressrun.actions.views.slot_search import SlotFilter
from pressrun.core.errors import BadInput
from pressrun.core.inputs import parse
from pressrun.core.time import DAY, HOUR, from_iso, to_iso
from pressrun.core.words import terms_of
from pressrun.sandbox import Fault
from pressrun.store import search_index
from pressrun.store.lists import found, log_search
from tests.world import both_databases

pytestmark = both_databases


@pytest.fixture(autouse=True)
def small_limits(monkeypatch):
    for module, name in (
        (found, "NEAREST"),
        (found, "_FEW"),
        (log_search, "READ"),
        (log_search, "FEW_SLOTS"),
    ):
        monkeypatch.setattr(module, name, 3)


def every(search, caller, limit=2, **filters):
    items, cursor = [], ""
    while cursor is not None:
        page = search(caller, limit=limit, cursor=cursor, **filters)
        items, cursor = items + page["items"], page["next_cursor"]
    return items


def titles(world, q=None, **filters):
    return [slot["title"] for slot in every(find.slots, world.owner, q=q, **filters)]


@pytest.mark.parametrize("limit", [1, 4, 50])
def test_a_word_that_is_common_only_far_from_now_is_found_once_and_in_order(world, limit):
    world.connect("mastodon")
    days = [4, 12, 13, 14, 15, 16, 17, 18, 19, 25]
    for day in range(2, 31):
        text = f"{'Formerly' if day in days else 'Lately'} {day}"
        world.post("mastodon", text=text, at=f"2027-03-{day:02}T10:00:00Z", review=day == 18)
    for status, wanted in ((None, days), ("scheduled", [day for day in days if day != 18])):
        shown = every(find.slots, world.owner, limit, q="former", status=status)
        assert [slot["title"] for slot in shown] == [f"Formerly {day}" for day in reversed(wanted)]
        searched = found.Search(world.owner.workspace_id, terms_of("former"), status=status)
        with world.owner.look() as change:
            [upward] = found.beside(change.connection, searched, 0, limit, earlier=[False])
        assert [each.slot_id for each in upward] == [day - 1 for day in wanted][:limit]


def test_both_sides_of_a_point_are_found_together_by_common_and_rare_words(world):
    world.connect("mastodon")
    chance, now, made = random.Random(2), world.clock.now(), []
    for hour in range(1, 41):
        shares = {"daily": 0.9, "news": 1, "rare": 0.15, "early": hour < 9, "late": hour > 33}
        words = [word for word, share in shares.items() if chance.random() < share]
        at, draft = now + hour * HOUR, chance.random() < 0.3
        slot = world.post("mastodon", text=" ".join(words), at=to_iso(at), draft=draft)
        made.append((hour, slot["id"], words, slot["status"]))
    queries = ("daily", "rare", "daily rare", "news daily", "early", "late daily", "early late")
    for q, status, hour, limit in product(queries, (None, "scheduled"), (1, 20, 41), (2, 50)):
        matching = [
            (at, id) for at, id, words, is_in in made if {*q.split()} <= {*words} and status in (None, is_in)
        ]
        earlier, later = [id for at, id in matching if at < hour], [id for at, id in matching if at >= hour]
        search, edge = found.Search(1, terms_of(q), status=status), search_index.place(now + hour * HOUR)
        with world.owner.look() as change:
            sides = found.beside(change.connection, search, edge, limit, earlier=[True, False])
        assert [[each.slot_id for each in side] for side in sides] == [earlier[::-1][:limit], later[:limit]]

    with world.owner.look() as change:
        for q in queries:
            ids, search = (
                [id for _, id, words, _ in made if {*q.split()} <= {*words}],
                found.Search(1, terms_of(q)),
            )
            assert sorted(found.few_with_keys(change.connection, search, len(ids))) == ids
            assert not ids or found.few_with_keys(change.connection, search, len(ids) - 1) is None


def test_search_ignores_case_and_accents_and_needs_no_spaces(world):
    world.connect("mastodon")
    queries = {
        "Crème brûlée in Łódź": ["CREME", "brulee lodz", "bru", "crème, in!"],
        "One two three four five six seven": ["seven six five four three two one"],
        "Die große Straße": ["STRASSE", "groß"],
        "東京の喫茶店でコーヒー": ["喫茶", "京", "東京の喫茶店で", "ｺｰﾋｰ"],
        "กาแฟเย็นอร่อย": ["เย็น"],
        "It's 100% #cold_brew ☕": ["100%", "#cold_brew", "brew", "☕", "it's"],
        "Valentine\u2019s e-mail ⭐ ⏰🆕": ["valentines email", "valentine's", '"e-mail"', "⭐", "⏰", "🆕"],
        "हिन्दी में कॉफ़ी": ["हिन्दी"],
    }
    for words in queries:
        world.post("mastodon", text=words, at=None)
    for _ in range(2):  # among the nearest, and then through the index
        for words, typed in queries.items():
            assert [titles(world, q) for q in typed] == [[words]] * len(typed)
        for q in (
            "大阪",
            "three four five seven ten",
            "rulee",
            "creme strasse",
            "%",
            '" OR *',
            "':* | !",
            "\\",
            "\0",
        ):
            assert titles(world, q) == []
        for _ in range(5):
            world.post("mastodon", at="2027-06-01T10:00:00Z")
    with pytest.raises(BadInput, match="at most 200 characters"):
        titles(world, "a " * 101)
    workspaces.create(world.owner, workspaces.WorkspaceIn(name="other"))
    assert find.slots(as_owner(world.app, "owner", "other"), q="creme")["items"] == []


def test_a_post_is_found_by_its_warning_its_poll_and_its_articles_address(world):
    for platform in ("ghost", "mastodon"):
        world.connect(platform)
    options = {"warning": "Spoilers", "poll": ["Oolong", "Sencha"], "visibility": "unlisted"}
    world.post(text="Which?", at=None, targets=[{"channel": "mastodon", "options": options}])
    assert (titles(world, "spoiler sencha"), titles(world, "unlisted")) == (["Which?"], [])

    article = world.article("ghost", "mastodon", labels=["Spring"])
    world.work("1m")
    url = world.target(article)["url"]
    for hours in range(1, 6):
        world.post("mastodon", text=f"{hours} {url}", at=to_iso(world.clock.now() + hours * HOUR))
    assert [title[0] for title in titles(world, url)] == [*"54321", "C"]
    assert titles(world, f"{url}?utm_source=x") == titles(world, url, label="spring") == ["Cold brew at home"]
    assert (
        titles(world, url, status="draft")
        == titles(world, "http://[odd")
        == titles(world, f"{url}\0odd")
        == []
    )
    workspaces.create(world.owner, workspaces.WorkspaceIn(name="other"))
    assert find.slots(as_owner(world.app, "owner", "other"), q=url)["items"] == []


def test_any_filters_give_what_reading_every_slot_would(world):
    world.connect("mastodon")
    world.connect("bluesky")
    chance, now, made = random.Random(1), world.clock.now(), []
    for _ in range(30):
        at, channel = now + chance.randint(1, 12) * HOUR, chance.choice(["mastodon", "bluesky"])
        words, labels = chance.sample(["tea", "teapot", "milk", "sugar"], 2), chance.sample("AB", 1)
        draft = chance.random() < 0.3
        slot = world.post(channel, text=" ".join(words), at=to_iso(at), labels=labels, draft=draft)
        made.append((at, slot["id"], channel, slot["text"], labels, slot["status"]))
    for _ in range(60):
        q, label, channel, status = (
            chance.choice([None, *each])
            for each in (["tea", "teapot", "milk"], "ab", ["bluesky"], ["draft", "scheduled"])
        )
        since, until = now + chance.randint(0, 3) * HOUR, now + chance.randint(8, 13) * HOUR
        wanted = [
            id
            for at, id, on, words, [has], is_in in sorted(made, reverse=True)
            if since <= at < until and (q or "") in words
            if label in (None, has.lower()) and channel in (None, on) and status in (None, is_in)
        ]
        filters = {
            "q": q,
            "label": label,
            "channel": channel,
            "status": status,
            "since": since,
            "until": until,
        }
        assert [slot["id"] for slot in every(find.slots, world.owner, 4, **filters)] == wanted, filters


def test_the_list_opens_around_now_and_pages_both_ways(world):
    world.connect("mastodon")
    now = world.clock.now()
    for day in (3, 9, 1, 7, 5, 2, 8, 4, 6):
        world.post("mastodon", text=str(day), at=to_iso(now + day * DAY), draft=True)
    world.clock.advance(4 * DAY + HOUR)

    def shown(cursor):
        page = short_slots.by_time(world.owner, 1, SlotFilter(), cursor, 4)
        return "".join(slot["title"] for slot in page["items"]), page["later"], page["earlier"]

    middle, later, earlier = shown(None)
    assert (middle, shown(later)[:2], shown(earlier)[::2]) == ("6543", ("987", None), ("21", None))
    assert shown(shown(later)[2])[0] == shown(shown(earlier)[1])[0] == middle
    for slot in find.slots(world.owner, until=now + 3 * DAY)["items"]:
        slots.delete(world.owner, slot["id"])
    assert shown(earlier)[0] == "6543"  # a page that has become empty shows its neighbours
    for cursor in ("5", "e", "x5", "e" + "9" * 19):
        with pytest.raises(BadInput, match="cursor"):
            shown(cursor)


@contextmanager
def statements(app):
    def note(_connection, _cursor, statement, *_):
        run.append(statement)

    run = []
    event.listen(app.database.engine, "before_cursor_execute", note)
    yield run
    event.remove(app.database.engine, "before_cursor_execute", note)


def test_the_index_follows_every_change_and_publishing_leaves_it_alone(world):
    for platform in ("ghost", "mastodon", "bluesky"):
        world.connect(platform)
    article = world.article("ghost", "mastodon", article={"body": "About grinders."}, labels=["Spring"])
    post, gone = world.post("mastodon", text="Tea"), world.post("mastodon", text="Secret", at=None)
    for _ in range(5):
        world.post("mastodon", at="2027-06-01T10:00:00Z")
    world.edit(post, text="Milk", targets=[{"channel": "bluesky", "text": "Oatmilk"}], labels=["spring", "B"])
    assert (titles(world, "tea"), titles(world, "milk oat", channel="bluesky")) == ([], ["Milk"])
    assert titles(world, "milk", channel="mastodon") == []
    with statements(world.app) as run:
        world.work()
    assert set(world.states(article).values()) == {"published"}
    assert [each for each in run if "slot_words" in each or "slot_labels" in each] == []

    correction = {"article": {"body": "About kettles."}, "confirm": True}
    corrections.correct(world.owner, article["id"], parse(corrections.CorrectionIn, correction))
    assert (titles(world, "grinders"), titles(world, "kettle")) == ([], ["Cold brew at home"])
    assert slot_search.labels(world.owner) == ["B", "spring"]
    for slot in (post, gone):
        slots.delete(world.owner, slot["id"])
    assert (titles(world, label="SPRING"), titles(world, "secret")) == (["Cold brew at home"], [])
    assert slot_search.labels(world.owner) == ["Spring"]
    with world.app.database.write() as connection:
        assert "secret" not in str(connection.execute(text("SELECT words FROM slot_words")).all())
        if world.app.database.sqlite:  # this raises if the index differs from its table
            connection.execute(
                text("INSERT INTO slot_search (slot_search, rank) VALUES ('integrity-check', 1)")
            )


def test_the_log_is_searched_by_its_words_its_slots_and_its_channel(world):
    network = world.connect("mastodon")
    world.connect("bluesky")
    network.fail("publish", Fault.ERROR)
    first = world.post("mastodon", "bluesky", text="Café news")
    erased = world.post("bluesky", text="Never sent", at="2027-06-01T10:00:00Z")
    slots.delete(world.owner, erased["id"])
    for number in range(8):
        world.work("1h")
        world.post("mastodon", text=f"Daily note {number}")
    whole = every(activity.search, world.owner, 100)

    def check(is_wanted, **filters):
        wanted = [entry["id"] for entry in whole if is_wanted(entry)]
        assert wanted and [each["id"] for each in every(activity.search, world.owner, 5, **filters)] == wanted

    check(lambda entry: entry["slot_id"] == first["id"], q="CAFE")
    check(lambda entry: entry["slot_id"] == erased["id"], q="never sent")
    check(lambda entry: "Daily" in (entry["title"] or ""), q="daily")
    for channel in ("bluesky", "mastodon"):
        check(lambda entry, channel=channel: entry["channel"] == channel, channel=channel)
    times = sorted({entry["at"] for entry in whole})
    for since, until in ((times[0], times[1]), (times[2], times[-1])):
        period = {"since": from_iso(since), "until": from_iso(until)}
        during = [entry for entry in whole if since <= entry["at"] < until]
        check(during.__contains__, **period)
        check([e for e in during if e["channel"] == "mastodon"].__contains__, channel="mastodon", **period)
    on_both = {"channel": "mastodon", "slot": first["id"]}
    check(lambda entry: (entry["channel"], entry["slot_id"]) == tuple(on_both.values()), **on_both)
    [retry] = [entry for entry in whole if entry["action"] == "retry"]
    assert retry in every(activity.search, world.owner, q=retry["message"].upper()[:8])
    assert retry in every(activity.search, world.owner, q=f"“{retry['message'][:30].strip()}”")
    moves = [
        entry["move"]["new"] for entry in every(activity.search, world.owner, q="scheduled") if entry["move"]
    ]
    assert moves.count("scheduled") >= 20
    assert (
        every(activity.search, world.owner, q="nowhere") == every(activity.search, world.owner, q="%*") == []
    )
