"""The caution that a workspace's credits will not last."""

from pressrun.actions import credits
from pressrun.actions.views import short_slots


def cautions(world, *posts):
    found = short_slots.previews_of(world.owner, [post["id"] for post in posts], 10)
    return [" ".join(preview["notes"]) for preview in found.values()]


def test_only_other_scheduled_posts_that_need_a_credit_are_counted_first(world):
    world.connect("mastodon")
    world.manual("x")
    credits.grant(world.owner, credits.CreditsIn(amount=2))
    at = "2027-03-20T10:00:00Z"
    scheduled = world.post("mastodon", "x", text="Scheduled", at=at)
    waiting = world.post("mastodon", text="In review", at=at, review=True)
    assert cautions(world, scheduled, waiting) == ["", ""]

    world.post("mastodon", text="Another", at=at)
    enough, short = cautions(world, scheduled, waiting)
    assert enough == ""
    assert "this needs 1, the workspace has 2, and scheduled posts need 2" in short
