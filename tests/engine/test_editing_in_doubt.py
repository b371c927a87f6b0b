"""A post's words change while an earlier call may have landed. Pressrun then shows what its network holds."""

import pytest

from pressrun.actions import channels, slots, targets, withdrawing
from pressrun.core.inputs import ChannelIn
from pressrun.core.time import MINUTE
from pressrun.publishing import following
from pressrun.sandbox import Fault
from pressrun.store.records import Slot
from tests.engine.test_correcting import BODY_FIELD, blogs, correct, task
from tests.engine.test_correcting_in_doubt import says, words
from tests.media.samples import upload
from tests.web.furnished import own_site
from tests.world import both_databases

pytestmark = both_databases


def lose(world, network, *faults):
    """Send what is due with these faults. After the last, the network answers nothing for a while."""
    calls = network.calls.count("publish") + len(faults)
    network.fail("publish", *faults)
    network.chaos = lambda step: Fault.ERROR if network.calls.count("publish") >= calls else None
    world.work()
    assert network.calls.count("publish") == calls
    network.chaos = {}.get


def redraft(world, slot, **edit):
    slots.cancel(world.owner, slot["id"]), slots.redraft(world.owner, slot["id"])
    world.edit(slot, scheduled_at="now", **edit)


def settle(world):
    world.work(), world.work("3m"), world.work("10m")


def wanted(world, slot):
    correction = world.target(slot)["correction"]
    return correction and [correction["text"], *correction["replies"]]


@pytest.mark.parametrize("fault", [Fault.DROP_REPLY, Fault.DROP_REQUEST])
@pytest.mark.parametrize("platform", ["mastodon", "facebook"])
def test_the_edit_reaches_the_network_whether_or_not_the_first_call_did(world, platform, fault):
    network = world.connect(platform)
    slot = world.post(platform, text="First")
    lose(world, network, fault)
    redraft(world, slot, text="Edited")
    settle(world)

    assert words(world, slot) == says(network) == ["Edited"]
    assert network.posts[0].corrections == (["Edited"] if fault == Fault.DROP_REPLY else [])
    assert world.target(slot)["amendment"] is None


@pytest.mark.parametrize("last", ["First", "Third"])
@pytest.mark.parametrize("platform", ["bluesky", "threads"])
def test_where_a_post_cannot_be_changed_the_edit_is_left_to_a_person(world, platform, last):
    network = world.connect(platform)
    slot = world.post(platform, text="First")
    lose(world, network, Fault.DROP_REPLY)
    redraft(world, slot, text="Second")
    world.edit(slot, text=last)
    settle(world)

    assert words(world, slot) == says(network) == ["First"]
    assert wanted(world, slot) == (None if last == "First" else [last])
    assert any("yours to correct" in notice["message"] for notice in world.notices()) == (last != "First")


@pytest.mark.parametrize(
    ("platform", "arrives"), [("bluesky", "First"), ("bluesky", "Second"), ("threads", "Second")]
)
def test_after_two_lost_calls_the_look_up_tells_which_arrived(world, platform, arrives):
    network = world.connect(platform)
    slot = world.post(platform, text="First")
    network.fail("publish", Fault.DROP_REQUEST)
    world.work()
    redraft(world, slot, text="Second")
    world.work(), world.clock.advance(3 * MINUTE)
    lose(world, network, Fault.DROP_REPLY)
    if arrives == "First":  # as if the first call had landed late, and the second never
        network.posts[0].text = network.posts[0].raw["text"] = "First"
    settle(world)

    assert words(world, slot) == says(network) == [arrives]
    assert wanted(world, slot) == (None if arrives == "Second" else ["Second"])


@pytest.mark.parametrize("number", [0, 1, 2])
@pytest.mark.parametrize("platform", ["mastodon", "bluesky"])
def test_a_thread_goes_on_from_the_part_that_was_found(world, platform, number):
    network = world.connect(platform)
    old, new = ["A", "B", "C"], ["A", "B", "C", "D"]
    new[number:3] = [f"New {text}" for text in old[number:]]
    slot = world.post(platform, text=old[0], replies=old[1:])
    lose(world, network, *[None] * number, Fault.DROP_REPLY)
    redraft(world, slot, text=new[0], replies=new[1:])
    settle(world)

    held = new if platform == "mastodon" else [*old[: number + 1], *new[number + 1 :]]
    assert words(world, slot) == says(network) == held
    assert wanted(world, slot) == (None if held == new else new)


@pytest.mark.parametrize("is_live", [True, False])
@pytest.mark.parametrize("replies", [[], ["More"]])
def test_a_person_who_is_asked_after_the_edit_may_answer_either_way(world, is_live, replies):
    network = world.connect("telegram")
    network.fail("publish", *[None] * len(replies), Fault.DROP_REPLY if is_live else Fault.DROP_REQUEST)
    old, new = [*replies, "First"], [*replies, "Edited"]
    slot = world.post("telegram", text=old[0], replies=old[1:])
    world.work()
    world.edit(slot, text=new[0], replies=new[1:], scheduled_at="now")
    settle(world)
    (targets.confirm if is_live else targets.retry)(world.owner, world.target(slot)["id"])
    settle(world)

    assert words(world, slot) == says(network) == (old if is_live else new)
    assert wanted(world, slot) == (new if is_live else None)
    assert bool(task(world, slot)) == is_live


def test_a_server_that_knows_the_key_answers_a_second_call_with_the_first_post(world):
    network = world.connect("mastodon")
    slot = world.post("mastodon", text="First")
    lose(world, network, Fault.DROP_REPLY)
    redraft(world, slot, text="Edited")
    network._timelines.clear()  # the account's list lags behind
    settle(world)

    assert network.calls.count("publish") == 2
    assert words(world, slot) == says(network) == ["Edited"]


@blogs
@pytest.mark.parametrize("fault", [Fault.DROP_REPLY, Fault.DROP_REQUEST])
@pytest.mark.parametrize("edit", [{"title": "Edited"}, {"slug": "other"}, {}])
def test_an_edited_article_reaches_its_blog(world, platform, fault, edit):
    blog = world.connect(platform, "blog")
    slot = world.article("blog", title="First")
    lose(world, blog, fault)
    redraft(world, slot, article={"body": "New body.", **edit})
    settle(world)

    [entry], target = blog.entries.values(), world.target(slot)
    assert words(world, slot) == says(blog) == [edit.get("title", "First")]
    assert "New body." in str(entry[BODY_FIELD[platform]])
    assert (target["amendment"], target["outdated"]) == (None, False)


@pytest.mark.parametrize("fault", [Fault.DROP_REPLY, Fault.DROP_REQUEST])
@pytest.mark.parametrize("platform", ["mastodon", "ghost"])
def test_an_edit_replaces_a_correction_that_waited_for_the_look_up(world, platform, fault):
    def saying(text):
        return {"article": {"title": text, "body": text}} if platform == "ghost" else {"text": text}

    network = world.connect(platform)
    slot = (
        world.article(platform, title="First") if platform == "ghost" else world.post(platform, text="First")
    )
    lose(world, network, fault)
    correct(world, slot, **saying("Second"))
    lose(world, network)
    redraft(world, slot, **saying("Third"))
    settle(world)

    assert words(world, slot) == says(network) == ["Third"]
    assert world.target(slot)["amendment"] is None


def test_a_task_for_a_threads_live_part_does_not_undo_an_edit_of_the_rest(world):
    network = world.connect("bluesky")
    slot = world.post("bluesky", text="Top", replies=["First"])
    lose(world, network, None, Fault.DROP_REQUEST)
    slots.cancel(world.owner, slot["id"]), slots.redraft(world.owner, slot["id"])
    correct(world, slot, text="New top")
    world.edit(slot, replies=["Edited"], scheduled_at="now")
    settle(world)

    assert words(world, slot) == says(network) == ["Top", "Edited"]
    assert wanted(world, slot) == ["New top", "Edited"]


def test_an_edited_post_that_is_withdrawn_shows_the_words_that_it_had(world):
    network = world.connect("mastodon")
    slot = world.post("mastodon", text="First")
    lose(world, network, Fault.DROP_REPLY)
    redraft(world, slot, text="Edited")
    withdrawing.slot(world.owner, slot["id"], confirm=True)
    settle(world)

    assert [(post.now_says, post.withdrawn) for post in network.posts] == [("First", True)]
    assert (world.target(slot)["state"], *words(world, slot)) == ("withdrawn", "First")


def test_a_post_that_a_person_made_has_the_words_that_they_were_given(world):
    network = world.connect("mastodon")
    slot = world.post("mastodon", text="First")
    lose(world, network, Fault.DROP_REQUEST)
    redraft(world, slot, text="Edited")
    channels.edit(world.owner, "mastodon", ChannelIn(mode="manual"))
    settle(world)
    targets.confirm(world.owner, world.target(slot)["id"])

    assert (words(world, slot), wanted(world, slot)) == (["Edited"], None)


@pytest.mark.parametrize("review", [False, True])
def test_a_new_title_from_elsewhere_becomes_a_correction_unless_it_needs_review(world, review):
    site = own_site(world)
    network = world.connect("telegram", template="{title} {url}")
    network.fail("publish", Fault.DROP_REPLY)
    slot = world.post("telegram", text=None, article={"title": "First", "url": f"{site.url}/post"})
    world.work()
    world.configure(review_required=review)
    with world.app.change("feed", world.owner.workspace_id) as change:
        following.revise(change, change.get(Slot, slot["id"]), {"title": "Edited"})
    targets.confirm(world.owner, world.target(slot)["id"])

    assert words(world, slot) == says(network)
    assert wanted(world, slot) == (None if review else [says(network)[0].replace("First", "Edited")])
    assert any("not approved" in notice["message"] for notice in world.notices()) == review


def test_new_tags_are_no_reason_to_correct_a_post(world):
    network = world.connect("mastodon", utm={"source": "old"})
    slot = world.post("mastodon", text="See https://example.com/a")
    lose(world, network, Fault.DROP_REPLY)
    channels.edit(world.owner, "mastodon", ChannelIn(utm={"source": "new"}))
    redraft(world, slot)
    assert "new" in words(world, slot)[0]
    settle(world)

    assert words(world, slot) == says(network) == ["See https://example.com/a?utm_source=old"]


def told_of_media(world):
    return sum("media and options" in notice["message"] for notice in world.notices())


@pytest.mark.parametrize("fault", [Fault.DROP_REPLY, Fault.DROP_REQUEST])
@pytest.mark.parametrize(("old", "new"), [([], ["New"]), (["Old"], []), (["Old"], ["New"])])
@pytest.mark.parametrize("platform", ["mastodon", "x", "linkedin"])
def test_a_person_is_told_if_the_post_went_out_with_its_old_media(world, platform, old, new, fault):
    network = world.connect(platform)
    slot = world.post(platform, media=[upload(world, alt=alt) for alt in old])
    lose(world, network, fault)
    redraft(world, slot, media=[upload(world, alt=alt) for alt in new])
    settle(world)

    [post], is_old = network.posts, fault == Fault.DROP_REPLY
    assert [each["alt"] for each in post.media] == (old if is_old else new)
    assert (world.target(slot)["state"], told_of_media(world)) == ("published", is_old)


@pytest.mark.parametrize("visibility", ["public", "private"])
def test_a_person_is_told_once_if_a_thread_began_with_its_old_options(world, visibility):
    def seen_by(who):
        return [{"channel": "mastodon", "options": {"visibility": who}}]

    network = world.connect("mastodon")
    slot = world.post(targets=seen_by("public"), replies=["More"])
    lose(world, network, Fault.DROP_REPLY)
    redraft(world, slot, text="Edited", targets=seen_by(visibility))
    settle(world)

    assert says(network) == ["Edited", "More"]
    assert told_of_media(world) == (visibility == "private")


@pytest.mark.parametrize("is_live", [True, False])
def test_a_person_who_confirms_a_post_is_told_of_its_old_media(world, is_live):
    network = world.connect("telegram")
    network.fail("publish", Fault.DROP_REPLY if is_live else Fault.DROP_REQUEST)
    slot = world.post("telegram")
    world.work()
    world.edit(slot, media=[upload(world)], scheduled_at="now")
    settle(world)
    (targets.confirm if is_live else targets.retry)(world.owner, world.target(slot)["id"])
    settle(world)

    assert (len(network.posts), told_of_media(world)) == (1, is_live)
