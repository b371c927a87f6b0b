"""Duplicating a slot."""

import io

import pytest
from PIL import Image

from pressrun.actions import channels, media, slots, workspaces
from pressrun.actions.caller import as_owner
from pressrun.actions.duplicates import duplicate
from pressrun.core.errors import BadInput, Conflict
from pressrun.core.inputs import ChannelIn, SlotIn, parse
from tests.world import both_databases


def picture(world):
    file = io.BytesIO()
    Image.new("RGB", (80, 80)).save(file, "PNG")
    return media.upload(world.owner, io.BytesIO(file.getvalue()), alt="Black")["id"]


@pytest.fixture
def other(world):
    workspaces.create(world.owner, workspaces.WorkspaceIn(name="other"))
    return as_owner(world.app, "owner", "other")


def connect(world, caller, platform, name):
    channels.create(caller, parse(ChannelIn, {**world.sandbox[platform].account(name), "name": name}))


@both_databases
def test_a_copy_of_a_live_article_is_a_draft_with_a_life_of_its_own(world):
    ghost, mastodon = world.connect("ghost"), world.connect("mastodon")
    own = {"channel": "mastodon", "text": "Read {url}", "options": {"warning": "Coffee"}}
    paid = {"channel": "ghost", "options": {"visibility": "paid"}}
    original = world.article(
        "ghost", targets=[paid, own], labels=["spring"], article={"slug": "brew"}, review=True
    )
    slots.approve(world.owner, original["id"])
    world.work()
    world.work("1h")
    before, writer = world.slot(original), world.caller("writer")

    copy = duplicate(writer, original["id"], writer, key="click")
    assert duplicate(writer, original["id"], writer, key="click")["id"] == copy["id"]
    with pytest.raises(Conflict, match="last 10 minutes"):
        duplicate(writer, original["id"], writer)
    assert (copy["status"], copy["scheduled_at"], copy["labels"]) == ("draft", None, ["spring"])
    assert (copy["article"]["slug"], copy["article"]["url"]) == ("cold-brew-at-home-copy", None)
    assert [(each["state"], each["url"]) for each in copy["targets"]] == [("pending", None)] * 2
    assert [each["own"] for each in copy["targets"]] == [each["own"] for each in before["targets"]]
    assert world.log(copy) == []

    assert world.edit(copy, writer, scheduled_at="now")["status"] == "pending_review"
    slots.approve(world.owner, copy["id"])
    world.work()
    world.work("1h")
    assert (len(ghost.posts), len(mastodon.posts), world.slot(original)) == (2, 2, before)


def test_another_workspace_gets_its_own_channels_and_uploads(world, other):
    ghost, mastodon = world.connect("ghost"), world.connect("mastodon")
    world.connect("bluesky")
    for platform, name in (("ghost", "blog"), ("mastodon", "toots"), ("bluesky", "a"), ("bluesky", "b")):
        connect(world, other, platform, name)
    id = picture(world)
    original = world.article(
        "ghost",
        at=None,
        article={"image": id, "body": f"![Black](media:{id})", "newsletter": "weekly", "author": "ours"},
        targets=[{"channel": "mastodon", "text": "Own {url}", "media": [id]}, {"channel": "bluesky"}],
    )
    copy = duplicate(world.owner, original["id"], other)
    [upload] = media.search(other)["items"]
    assert [each["channel"] for each in copy["targets"]] == ["blog", "toots"]
    assert (copy["article"]["body"], upload["alt"]) == (f"![Black](media:{upload['id']})", "Black")
    assert not {"newsletter", "author"} & copy["article"].keys()

    slots.delete(world.owner, original["id"])
    media.delete(world.owner, id)
    slots.edit(other, copy["id"], SlotIn(scheduled_at="now"))
    world.work()
    world.work("1h")
    assert (len(ghost.posts), mastodon.posts[0].text[:4], len(mastodon.posts[0].media)) == (1, "Own ", 1)


@pytest.mark.parametrize("by_default", [False, True])
def test_a_copy_is_never_more_public_without_a_word(world, other, by_default):
    members = {"options": {"visibility": "members"}}
    world.connect("ghost", **members if by_default else {})
    world.connect("mastodon")
    for platform in ("ghost", "wordpress", "mastodon", "bluesky"):
        connect(world, other, platform, f"their-{platform}")
    warned = {"channel": "mastodon", "options": {"warning": "Food"}}
    id = world.article(
        "ghost", targets=[warned] if by_default else [{"channel": "ghost", **members}, warned]
    )["id"]

    copy = duplicate(world.owner, id, other)
    assert copy["targets"][0]["options"] == {"visibility": "members"}
    with pytest.raises(
        Conflict, match=r"On their-wordpress, the copy would not have “Visibility: Members[^,]*, since"
    ):
        duplicate(world.owner, id, other, ["their-wordpress", "their-mastodon"])
    with pytest.raises(
        Conflict, match="On their-bluesky, the copy would not have “Content warning: Food”, since"
    ):
        duplicate(world.owner, id, other, ["their-ghost", "their-bluesky"])
    copy = duplicate(world.owner, id, other, ["their-wordpress", "their-mastodon"], without_options=True)
    assert [each["own"] for each in copy["targets"]] == [{}, {"options": {"warning": "Food"}}]


def test_words_that_only_one_channel_had_are_not_lost(world):
    world.connect("mastodon")
    world.connect("bluesky")
    id = world.post(text=None, targets=[{"channel": "mastodon", "text": "Only here"}])["id"]
    assert duplicate(world.owner, id, world.owner, ["bluesky"])["targets"][0]["text"] == "Only here"
    assert duplicate(world.owner, id, world.owner, [])["text"] == "Only here"


def test_without_a_blog_a_copy_shares_the_address(world, other):
    world.connect("ghost")
    connect(world, other, "mastodon", "toots")
    original = world.article("ghost")
    with pytest.raises(BadInput, match="choose a blog"):
        duplicate(world.owner, original["id"], other, ["toots"])
    world.work()
    copy = duplicate(world.owner, original["id"], other, ["toots"])
    assert world.slot(original)["article"]["url"] in copy["targets"][0]["text"]


def test_what_was_deleted_or_removed_since_does_not_stop_a_copy(world):
    world.connect("mastodon")
    world.connect("bluesky")
    original = world.post("mastodon", "bluesky", media=[id := picture(world)])
    world.work()
    media.delete(world.owner, id)
    channels.remove(world.owner, "bluesky")
    copy = duplicate(world.owner, original["id"], world.owner)
    assert ([each["channel"] for each in copy["targets"]], copy["media"]) == (["mastodon"], [])
