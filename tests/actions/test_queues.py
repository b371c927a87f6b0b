"""Reordering a channel's queue."""

import pytest

from pressrun.actions import queues, targets
from pressrun.core.errors import BadInput, Conflict, Forbidden
from tests.world import both_databases


@pytest.fixture
def mastodon(world):
    world.configure(timezone="UTC")
    return world.connect("mastodon", posting_times=["15:00"])


def queued(world, *texts, **fields):
    return [world.target(world.post("mastodon", text=text, at="queue", **fields))["id"] for text in texts]


def move(world, *ids, before=None, channel="mastodon", role="editor"):
    queue = queues.reorder(world.caller(role), channel, queues.OrderIn(ids=ids, before=before))
    return "".join(target["text"][0] for target in queue["items"])


@both_databases
def test_posts_go_out_in_the_new_order_at_the_same_times(world, mastodon):
    a, b, c, d = queued(world, *"ABCD")
    times = [target["post_at"] for target in queues.get(world.owner, "mastodon")["items"]]
    assert move(world, d, c) == "DCAB"
    assert move(world, b, before=a) == move(world, b, before=a) == "DCBA"
    queued(world, "E")
    assert [target["post_at"] for target in queues.get(world.owner, "mastodon", limit=4)["items"]] == times
    for _ in range(20):
        world.work("6h")
    assert [post.text for post in mastodon.posts] == [*"DCBAE"]
    with pytest.raises(Conflict, match="not any more"):
        move(world, a)


def test_an_articles_shares_follow_it_and_cannot_pass_it(world, mastodon):
    world.connect("ghost", posting_times=["14:00"])
    first, second = (world.article("ghost", "mastodon", title=title, at="queue") for title in "AB")
    share_at = world.target(first, "mastodon")["post_at"]
    assert move(world, world.target(second)["id"], channel="ghost") == "BA"
    assert world.target(second, "mastodon")["post_at"] == share_at

    [post] = queued(world, "C")
    share = world.target(first, "mastodon")["id"]
    targets.reschedule(world.owner, share, "queue")
    with pytest.raises(Conflict, match="before its article"):
        move(world, share, before=post)


def test_no_move_makes_a_post_expire(world, mastodon):
    [a] = queued(world, "A", expires_at="2027-03-02T09:00:00Z")
    [b] = queued(world, "B")
    with pytest.raises(Conflict, match="would then expire"):
        move(world, b)
    with pytest.raises(BadInput):
        move(world, a, before=a)
    with pytest.raises(Forbidden):
        move(world, a, role="writer")
    assert move(world, a) == "AB"
