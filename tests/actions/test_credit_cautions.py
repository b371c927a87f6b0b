"""The caution that a workspace's credits will not last."""

from pressrun.actions import channels, credits
from pressrun.actions.views import previews, short_slots
from pressrun.core.inputs import ChannelIn, SlotIn
from pressrun.publishing import repeats
from pressrun.publishing.credits import reserve
from pressrun.store.records import Channel, Target
from tests.world import both_databases

pytestmark = both_databases
AT = "2027-03-20T10:00:00Z"


def cautions(world, *posts):
    found = short_slots.previews_of(world.owner, [post["id"] for post in posts], 10)
    return [" ".join(preview["notes"]) for preview in found.values()]


def test_only_other_scheduled_posts_that_need_a_credit_are_counted_first(world):
    world.connect("mastodon")
    world.manual("x")
    credits.grant(world.owner, credits.CreditsIn(amount=2))
    scheduled = world.post("mastodon", "x", text="Scheduled", at=AT)
    waiting = world.post("mastodon", text="In review", at=AT, review=True)
    assert cautions(world, scheduled, waiting) == ["", ""]

    world.post("mastodon", text="Another", at=AT)
    enough, short = cautions(world, scheduled, waiting)
    assert enough == ""
    assert "this needs 1, the workspace has 2, and scheduled posts need 2" in short


def with_a_credit_reserved(world, text, *states):
    slot = world.post("mastodon", text=text, at=AT)
    with world.owner.change() as change:
        target = change.get(Target, slot["targets"][0]["id"])
        for state in states:
            change.move(target, state)
        reserve(change, target)
        change.edit(target.work, claim=1 if target.state == "publishing" else None)
    return slot


def has_credit(world, apart_from):
    with world.owner.look() as change:
        return repeats.has_credit(change, change.get(Channel, 1), apart_from=apart_from["id"])


def test_a_post_whose_credit_is_reserved_is_counted_once_whatever_its_state(world):
    world.connect("mastodon"), world.connect("bluesky")
    credits.grant(world.owner, credits.CreditsIn(amount=4))
    again = with_a_credit_reserved(world, "To try again", "publishing", "scheduled")
    with_a_credit_reserved(world, "In doubt", "publishing", "verifying")
    with_a_credit_reserved(world, "Going out", "publishing")
    plain = world.post("mastodon", text="Plain", at=AT)
    waiting = world.post("mastodon", text="Unapproved", at=AT, review=True)
    assert [has_credit(world, slot) for slot in (again, plain, waiting)] == [False, True, False]
    short = "this needs 1, the workspace has 1, and scheduled posts need 1."
    assert [short in said or said for said in cautions(world, again, plain, waiting)] == ["", "", True]

    edit = SlotIn(text="Reworded", targets=[{"channel": "mastodon"}, {"channel": "bluesky"}])
    [said] = previews.slot(world.owner, edit, id=again["id"])["notes"]
    assert "this needs 2, the workspace has 2, and scheduled posts need 1." in said


def test_shares_that_wait_for_their_article_are_counted_unless_they_are_manual(world):
    world.connect("ghost", "blog"), world.connect("mastodon"), world.manual("x")
    credits.grant(world.owner, credits.CreditsIn(amount=1))
    world.post("x", text="By hand", at="2027-03-10T10:00:00Z")
    world.article("blog", "mastodon", "x", at=AT)
    timeless = world.article("blog", "x", title="Tea", at=AT)
    with world.owner.change() as change:
        change.edit(change.get(Target, world.target(timeless, "x")["id"]), post_at=None)
    [said] = cautions(world, world.post("mastodon", text="Unapproved", at=AT, review=True))
    assert "this needs 1, the workspace has 1, and scheduled posts need 3." in said


def test_an_article_on_ones_own_site_needs_no_credit(world):
    channels.create(world.owner, ChannelIn(name="site", platform="site", url="https://site.example"))
    world.connect("mastodon")
    credits.grant(world.owner, credits.CreditsIn(amount=2))

    def announce(path, **fields):
        article = {"body": None, "url": f"https://site.example/{path}/"}
        return world.article("site", "mastodon", title=path, article=article, at=AT, **fields)

    scheduled, waiting = announce("tea"), announce("coffee", review=True)
    assert cautions(world, scheduled, waiting) == ["", ""]
    world.post("mastodon", at=AT)
    assert "this needs 1, the workspace has 2, and scheduled posts need 2." in cautions(world, waiting)[0]


def test_posts_that_are_read_together_look_as_each_does_alone(world):
    world.connect("ghost", "blog"), world.connect("mastodon", min_gap="2h"), world.connect("bluesky")
    credits.grant(world.owner, credits.CreditsIn(amount=2))
    world.post("mastodon", text="Scheduled", at=AT)
    waiting = [world.post("mastodon", text=text, at=AT, review=True) for text in "AB"]
    waiting += [world.article("blog", "mastodon", at=AT, review=True)]
    waiting += [world.article("blog", "mastodon", "bluesky", title="Tea", at=AT, review=True)]
    ids = [slot["id"] for slot in waiting]
    alone = {id: short_slots.preview(world.owner, id, 2) for id in ids}
    assert short_slots.previews_of(world.owner, ids, 2) == alone
