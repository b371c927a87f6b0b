"""One action on many slots."""

import pytest

from pressrun.actions import bulk, slots, targets, workspaces
from pressrun.actions.caller import as_owner
from pressrun.core.errors import BadInput, Forbidden, NotFound, TooLarge
from pressrun.core.inputs import SlotIn, parse
from pressrun.core.steps import Step
from pressrun.core.time import from_iso, to_iso
from pressrun.core.wallclock import parse_zone
from pressrun.store.records import Target
from tests.world import both_databases

TOMORROW = "2027-03-02T09:00:00Z"


def show(world, action, *chosen, caller=None, **fields):
    body = {"ids": [slot["id"] for slot in chosen], "action": action, **fields}
    return bulk.act(caller or world.owner, parse(bulk.BulkIn, body))


def do(world, action, *chosen, seen=None, **fields):
    seen = seen or show(world, action, *chosen, **fields)
    return show(world, action, *chosen, confirm=True, versions=seen["versions"], **fields)


def reasons(result):
    return {each["id"]: each["code"] for each in result["left_out"]}


def times(world, slot):
    return [target["post_at"] for target in world.slot(slot)["targets"]]


@pytest.mark.parametrize(
    ("at", "by", "expected"),
    [
        ("2027-03-27T08:00:00Z", "1d", "2027-03-28T07:00:00Z"),  # 09:00 stays 09:00
        ("2027-03-27T08:00:00Z", "24h", "2027-03-28T08:00:00Z"),
        ("2027-04-01T07:00:00Z", "-1w", "2027-03-25T08:00:00Z"),
        ("2027-03-27T01:30:00Z", "1d", "2027-03-28T01:30:00Z"),  # 02:30 is skipped, and becomes 03:30
        ("2027-10-30T00:30:00Z", "1d", "2027-10-31T00:30:00Z"),  # 02:30 comes twice, and this is the first
        ("2027-10-31T00:30:00Z", "+60m", "2027-10-31T01:30:00Z"),
    ],
)
def test_days_keep_the_time_of_day_and_hours_are_elapsed_time(at, by, expected):
    assert to_iso(Step.parse(by).after(from_iso(at), parse_zone("Europe/Berlin"))) == expected


@both_databases
def test_a_shift_is_shown_first_happens_once_and_goes_out_then(world):
    world.configure(timezone="Europe/Berlin")
    world.connect("ghost")
    mastodon = world.connect("mastodon", release="+1h")
    world.connect("bluesky")
    article = world.article("ghost", "mastodon", "bluesky", at="2027-03-27 09:00")
    targets.reschedule(world.owner, world.target(article, "bluesky")["id"], "2027-03-27 18:00")
    post = world.post("mastodon", at="2027-03-27 12:00")
    before = times(world, article)

    seen = show(world, "shift", article, post, article, by="2d")
    assert [(item["was_at"], item["at"]) for item in seen["items"]] == [
        ("2027-03-27T08:00:00Z", "2027-03-29T07:00:00Z"),
        ("2027-03-27T11:00:00Z", "2027-03-29T10:00:00Z"),
    ]
    assert times(world, article) == before
    assert do(world, "shift", article, post, by="2d", seen=seen) == seen
    assert set(reasons(do(world, "shift", article, post, by="2d", seen=seen)).values()) == {"EDIT_CONFLICT"}
    assert times(world, article) == ["2027-03-29T07:00:00Z", "2027-03-29T08:00:00Z", "2027-03-29T16:00:00Z"]

    world.work(from_iso("2027-03-29T06:59:00Z") - world.clock.now())
    assert world.slot(article)["status"] == "scheduled"
    for _ in range(3):
        world.work("61m")
    assert len(mastodon.posts) == 2


def test_a_shift_leaves_out_what_it_would_harm(world):
    world.connect("mastodon")
    gone = world.post("mastodon")
    world.work()
    soon, later = world.post("mastodon", at=TOMORROW), world.post("mastodon", at="2027-03-09T09:00:00Z")
    timeless = world.post("mastodon", at=None)
    expiring = world.post("mastodon", at=TOMORROW, expires_at="2027-03-03T09:00:00Z")
    chosen = gone, soon, timeless, later, {"id": 99}
    assert reasons(show(world, "shift", *chosen, by="-3d")) == {
        gone["id"]: "ILLEGAL_MOVE",
        soon["id"]: "PAST_TIME",
        timeless["id"]: "BAD_INPUT",
        99: "NOT_FOUND",
    }
    do(world, "shift", *chosen, by="-3d")
    assert times(world, soon) + times(world, later) == [TOMORROW, "2027-03-06T09:00:00Z"]
    assert reasons(show(world, "shift", expiring, by="2d")) == {expiring["id"]: "EXPIRED"}


def test_a_shift_that_the_clock_has_overtaken_is_left_out(world):
    world.connect("mastodon")
    slot = world.post("mastodon", at="2027-03-03T09:00:00Z")
    seen = show(world, "shift", slot, by="-1d")
    world.clock.advance(from_iso(TOMORROW) - world.clock.now())
    assert reasons(do(world, "shift", slot, by="-1d", seen=seen)) == {slot["id"]: "PAST_TIME"}


def test_the_shares_of_a_live_article_and_queued_posts_shift_from_their_own_times(world):
    world.configure(timezone="UTC")
    world.connect("ghost")
    world.connect("mastodon", release="+2h")
    world.connect("bluesky", posting_times=["15:00"], quiet_hours="16:00-18:00")
    article, queued = world.article("ghost", "mastodon"), world.post("bluesky", at="queue")
    world.work()
    article_at, share_at = times(world, article)
    done = do(world, "shift", article, queued, by="90m")
    assert times(world, article) == [article_at, to_iso(from_iso(share_at) + 90 * 60_000)]
    assert times(world, queued)[0].endswith("T18:00:00Z")
    assert done["items"][1]["notes"] == ["A cap, a gap or quiet hours make it later on bluesky."]


@both_databases
def test_only_the_versions_that_were_seen_are_approved(world):
    mastodon, writer = world.connect("mastodon"), world.caller("writer")
    first, second, third = (world.post("mastodon", text=text, caller=writer) for text in "ABC")
    seen = show(world, "approve", first, second)
    assert seen["items"][0]["notes"] == ["It starts going out at once."]
    world.work()
    world.edit(second, writer, text="Unseen")
    done = do(world, "approve", first, second, third, seen=seen)
    assert reasons(done) == {second["id"]: "EDIT_CONFLICT", third["id"]: "NOT_SHOWN"}
    world.work()
    assert [post.text for post in mastodon.posts] == ["A"]


def test_a_writer_changes_only_what_they_could_one_by_one(world):
    world.connect("mastodon")
    writer = world.caller("writer")
    own, approved = world.post("mastodon", at=TOMORROW, caller=writer), world.post("mastodon", at=TOMORROW)
    with pytest.raises(Forbidden):
        show(world, "approve", own, caller=writer)
    for action, fields in (("shift", {"by": "1d"}), ("cancel", {}), ("delete", {})):
        seen = {"versions": [{"id": s["id"], "version": world.slot(s)["version"]} for s in (own, approved)]}
        done = do(world, action, own, approved, caller=writer, seen=seen, **fields)
        assert (done["count"], reasons(done)) == (1, {approved["id"]: "FORBIDDEN"})
    assert (world.slot(approved)["status"], times(world, approved)) == ("scheduled", [TOMORROW])


def test_labels_are_added_and_removed_up_to_the_limit(world):
    world.connect("mastodon")
    first = world.post("mastodon", labels=["Old", "kept"])
    full = world.post("mastodon", labels=[*map(str, range(20))])
    done = do(world, "label", first, full, add_labels=["new"], remove_labels=["old"])
    assert (world.slot(first)["labels"], reasons(done)) == (["kept", "new"], {full["id"]: "BAD_INPUT"})


@both_databases
@pytest.mark.parametrize("action", ["cancel", "delete"])
def test_what_is_cancelled_or_deleted_never_goes_out_and_what_is_live_stays(world, action):
    world.configure(timezone="UTC")
    mastodon, bluesky = world.connect("mastodon", posting_times=["15:00"]), world.connect("bluesky")
    half = world.post("mastodon", "bluesky", text="Half")
    targets.reschedule(world.owner, world.target(half, "bluesky")["id"], TOMORROW)
    world.work()
    first, second, kept = (world.post("mastodon", text=text, at="queue") for text in ("1", "2", "Kept"))
    first_time = times(world, first)
    done = do(world, action, half, first, second)
    assert [bool(item["notes"]) for item in done["items"]] == [True, False, False]
    assert times(world, kept) == first_time
    assert do(world, action, half, first, second, seen=done)["count"] == 0
    for _ in range(6):
        world.work("8h")
    assert ([post.text for post in mastodon.posts], bluesky.posts) == (["Half", "Kept"], [])
    if action == "delete":
        with pytest.raises(NotFound):
            world.slot(half)


@pytest.mark.parametrize(("action", "fields"), [("shift", {"by": "1d"}), ("cancel", {}), ("delete", {})])
def test_a_slot_that_is_being_sent_is_left_out_whole(world, action, fields):
    world.connect("mastodon")
    world.connect("bluesky")
    busy, other = world.post("mastodon", "bluesky"), world.post("mastodon", at=TOMORROW)
    seen = show(world, action, busy, other, **fields)
    with world.owner.change() as change:
        change.move(change.get(Target, world.target(busy, "bluesky")["id"]), "publishing")
    before = world.slot(busy)
    done = do(world, action, busy, other, seen=seen, **fields)
    assert (done["count"], reasons(done), world.slot(busy)) == (1, {busy["id"]: "IN_FLIGHT"}, before)


@pytest.mark.parametrize(("action", "fields"), [("shift", {"by": "1d"}), ("cancel", {}), ("delete", {})])
def test_what_goes_out_between_the_preview_and_the_confirmation_is_told(world, action, fields):
    ghost, mastodon = world.connect("ghost"), world.connect("mastodon", release="+1h")
    overtaken, later = (
        world.article("ghost", "mastodon", at=TOMORROW),
        world.post("mastodon", at="2027-03-09T09:00:00Z"),
    )
    seen = show(world, action, overtaken, later, **fields)
    world.work("24h")
    done = do(world, action, overtaken, later, seen=seen, **fields)
    if action == "delete":
        assert reasons(done) == {overtaken["id"]: "EDIT_CONFLICT"}
        assert "withdraw" in world.slot(overtaken)["actions"]
    else:
        assert [item["went_out"] for item in done["items"]] == [True, False]
        world.work("2h")
        assert (len(ghost.posts), mastodon.posts) == (1, [])


def test_another_workspaces_slots_are_not_found(world):
    world.connect("mastodon")
    slot = world.post("mastodon", at=TOMORROW)
    workspaces.create(world.owner, workspaces.WorkspaceIn(name="other"))
    done = show(world, "delete", slot, caller=as_owner(world.app, "owner", "other"), confirm=True)
    assert [(each["title"], each["code"]) for each in done["left_out"]] == [(None, "NOT_FOUND")]


def test_a_large_change_is_whole(world):
    world.connect("mastodon")
    body = {"targets": [{"channel": "mastodon"}], "scheduled_at": TOMORROW}
    many = slots.create_many(world.owner, [parse(SlotIn, body | {"text": str(n)}) for n in range(450)])
    assert do(world, "shift", *many, by="1h")["count"] == 450
    assert times(world, many[-1]) == ["2027-03-02T10:00:00Z"]
    assert do(world, "delete", *many)["count"] == 450
    assert len(show(world, "cancel", *many)["left_out"]) == 450


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"action": "shift"}, "say how far"),
        ({"action": "shift", "by": "0d"}, "at least a minute"),
        ({"action": "shift", "by": "soon"}, "like 90m"),
        ({"action": "shift", "by": "1d", "confirm": True}, "does not shift twice"),
        ({"action": "cancel", "by": "1d"}, "only a shift"),
        ({"action": "label"}, "Name a label"),
        ({"action": "cancel", "ids": [*range(1, 1002)]}, "at most 1000"),
    ],
)
def test_a_bad_request_names_its_cause(world, fields, message):
    with pytest.raises(BadInput, match=message):
        bulk.act(world.owner, parse(bulk.BulkIn, {"ids": [1]} | fields))


def test_too_many_targets_are_refused_before_they_are_read(world, monkeypatch):
    world.manual("x")
    world.manual("reddit")
    monkeypatch.setattr(bulk, "MOST_TARGETS", 1)
    with pytest.raises(TooLarge):
        show(world, "cancel", world.post("x", "reddit", at=None))
