"""A post for followers or members reaches nobody else, until a person names another audience."""

from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest

from pressrun.actions import corrections, duplicates, slots
from pressrun.actions.views import exports, find
from tests.cli.conftest import cli  # noqa: F401
from tests.engine import test_sharing_again as repeating
from tests.engine.test_options import sent, set_defaults, to
from tests.sources.importing import ONE, OWN, errors, run, saved

site = repeating.site
LATER = "2027-03-02T10:00:00Z"


def audiences(slot):
    return {each["channel"]: each["options"].get("visibility") for each in slot["targets"]}


@pytest.mark.parametrize(
    ("first", "then"), [("private", "public"), ("private", "unlisted"), ("unlisted", "private")]
)
def test_a_repeat_has_the_narrower_of_its_first_posts_audience_and_its_channels(world, site, first, then):
    network = world.connect("mastodon", follow_ups=["2d"], options={"visibility": first})
    site.publish("New")
    repeating.share(world, site)
    world.work()
    set_defaults(world, visibility=then)
    repeating.plan(world)
    set_defaults(world, visibility="public")
    world.work("47h")
    assert sent(network, "visibility") == [(first,), ("private",)]


def test_a_copy_keeps_the_audience_that_the_post_had_from_its_channel(world):
    world.connect("ghost", options={"visibility": "paid"})
    world.connect("mastodon", options={"visibility": "private"})
    slot = world.article("ghost", "mastodon", at=LATER, review=True)
    slots.approve(world.owner, slot["id"])
    exported = b"".join(exports.slots(world.owner))
    assert errors(run(world, exported)) == []
    assert [each["status"] for each in saved(world)] == ["scheduled"]

    set_defaults(world, visibility="public"), set_defaults(world, "ghost", visibility="public")
    duplicates.duplicate(world.owner, slot["id"], world.owner)
    slots.delete(world.owner, slot["id"])
    assert errors(run(world, exported.replace(b'"s1-', b'"s9-'))) == []
    assert [*map(audiences, saved(world))] == [{"ghost": "paid", "mastodon": "private"}] * 2


def test_the_export_of_a_live_article_for_members_imports(world):
    world.connect("ghost"), world.connect("mastodon")
    world.article("ghost", targets=[*to("ghost", visibility="paid"), *to(visibility="private")])
    world.work()
    assert errors(run(world, b"".join(exports.slots(world.owner)).replace(b'"s1-', b'"s9-'))) == []


def test_other_options_replace_all_but_the_audience(world):
    world.connect("mastodon")
    slot = world.post(targets=to(visibility="private", warning="Food"), at=LATER)
    [post] = world.edit(slot, targets=to(language="de"))["targets"]
    assert post["options"] == {"language": "de", "visibility": "private"}
    assert audiences(world.edit(slot, targets=to(visibility=None))) == {"mastodon": None}


def test_a_row_that_is_imported_again_keeps_the_audience_that_a_person_chose(world):
    world.configure(timezone="UTC"), world.connect("mastodon")
    run(world, exports.csv_lines([[*OWN, "Language"], [*ONE, "German"]]))
    world.edit(saved(world)[0], targets=to(visibility="private"))
    run(world, exports.csv_lines([[*OWN, "Language"], [*ONE, "French"]]))
    assert saved(world)[0]["targets"][0]["options"] == {"language": "fr", "visibility": "private"}


def test_a_file_that_is_published_again_keeps_the_audience_unless_it_names_one(world, cli):  # noqa: F811
    world.connect("ghost"), world.connect("mastodon"), world.connect("wordpress")

    def publish(front, blog="ghost", code=0):
        Path("tea.md").write_text(f"---\ntitle: Tea\n{front}\n---\nSlowly.")
        return cli(f"publish tea.md --to {blog},mastodon --at {LATER} --yes", code=code).output

    assert "WordPress has no option 'visibility'" in publish("visibility: members", "wordpress", code=2)
    assert "Members only" in publish("visibility: Members")
    [slot] = find.slots(world.owner)["items"]
    world.edit(slot, targets=to(visibility="private"))
    publish("tags: [tea]")
    assert audiences(world.slot(slot)) == {"ghost": "members", "mastodon": "private"}
    publish("visibility: public")
    assert audiences(world.slot(slot)) == {"ghost": "public", "mastodon": "private"}
    publish("visibility: public", "wordpress")


@pytest.mark.parametrize(
    ("channels", "why"),
    [
        ("mastadon:\n    visibility: private", "no channel called 'mastadon'"),
        ("mastodon:\n  visibility: private", "indented further"),
        ("mastodon:\n    options:\n      visibility: private", "channels.mastodon.options in the front"),
    ],
)
def test_a_slip_in_the_front_matter_does_not_make_a_post_public(world, cli, channels, why):  # noqa: F811
    world.connect("ghost"), world.connect("mastodon")
    Path("tea.md").write_text(f"---\ntitle: Tea\nchannels:\n  {channels}\n---\nSlowly.")
    assert why in cli(f"publish tea.md --to ghost,mastodon --at {LATER} --yes", code=2).output
    assert saved(world) == []


def test_a_post_for_followers_stays_so_through_a_new_default_a_correction_and_an_export(world):
    network = world.connect("mastodon", options={"visibility": "private"})
    slot = world.post("mastodon", replies=["More"], review=True)
    slots.approve(world.owner, slot["id"])
    set_defaults(world, visibility="public")
    world.work()
    corrections.correct(world.owner, slot["id"], corrections.CorrectionIn(text="Right", confirm=True))
    world.work()
    assert [(post.now_says, post.raw["visibility"]) for post in network.posts] == [
        ("Right", "private"),
        ("More", "private"),
    ]
    assert b'""visibility"": ""private""' in b"".join(exports.slots(world.owner))


def test_each_composer_link_of_a_manual_thread_has_the_audience(world):
    world.manual("mastodon", url="https://social.example", options={"visibility": "unlisted"})
    [post] = world.post(targets=to(visibility="private"), replies=["More"])["targets"]
    links = [post["composer_url"], *post["reply_composer_urls"]]
    assert [parse_qs(urlsplit(link).query).get("visibility") for link in links] == [["private"]] * 2
