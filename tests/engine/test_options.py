"""A post's options: from its channel's defaults, through review, to each part that its network gets."""

import pytest

from pressrun.actions import channels, corrections, duplicates, slots
from pressrun.actions.views import find, previews
from pressrun.core.errors import BadInput, Conflict
from pressrun.core.inputs import ChannelIn, SlotIn, parse
from pressrun.sandbox import Fault
from tests.engine import test_sharing_again as repeating
from tests.media.samples import photo, upload
from tests.world import both_databases

site = repeating.site


def to(channel="mastodon", **options):
    return [{"channel": channel, "options": options}]


def set_defaults(world, channel="mastodon", **options):
    channels.edit(world.owner, channel, parse(ChannelIn, {"options": options}))


def sent(network, *names):
    return [tuple(post.raw.get(name) for name in names) for post in network.posts]


@both_databases
def test_every_part_has_the_warning_and_the_audience_and_only_the_first_the_poll(world):
    network = world.connect("mastodon", options={"visibility": "private", "language": "pt-BR"})
    network.honours_keys = False
    network.fail("publish", Fault.DROP_REPLY, Fault.THROTTLE)
    slot = world.post(
        targets=to(warning="Food", poll=["Tea", "Coffee"], poll_duration="6h"), replies=["Why?"]
    )
    world.work(), world.work("2m")
    poll = {"options": ["Tea", "Coffee"], "expires_in": 21_600, "multiple": False}
    assert sent(network, "spoiler_text", "visibility", "language", "poll") == [
        ("Food", "private", "pt", poll),
        ("Food", "private", "pt", None),
    ]
    assert world.target(slot)["state"] == "published"


def test_a_post_can_do_without_its_channels_warning(world):
    network = world.connect("mastodon", options={"warning": "Politics"})
    world.post("mastodon", text="One"), world.post(text="Two", targets=to(warning=""))
    world.work()
    assert sent(network, "spoiler_text") == [("Politics",), (None,)]


def test_a_warning_counts_in_each_part_and_shortens_an_articles_title(world):
    world.connect("ghost"), (network := world.connect("mastodon"))
    body = parse(SlotIn, {"text": "a" * 496, "targets": to(warning="Food")})
    assert previews.slot(world.owner, body)["texts"]["mastodon"]["length"] == 500
    with pytest.raises(BadInput, match="Reply 1 is too long with its content warning: Mastodon counts 501"):
        world.post(replies=["a" * 497], targets=to(warning="Food"))
    world.article("ghost", title="Long words " * 20, article={"slug": "a"}, targets=to(warning="w" * 400))
    world.work()
    assert sent(network, "spoiler_text") == [("w" * 400,)]


@pytest.mark.parametrize(
    ("targets", "why"),
    [
        (to(silent=True), "mastodon: Mastodon has no option 'silent'. It has: warning, sensitive"),
        (to("bluesky", warning="Food"), "Bluesky has no option 'warning'"),
        (to(visibility="direct"), "takes one of public, unlisted, private, not 'direct'"),
        (to(language="Elvish"), "'Elvish' is not a language"),
        (to(warning=True), "“Content warning”: this takes text"),
        (to(warning="FALSE"), "takes the words that readers see, not 'FALSE'"),
        (to(poll=["Tea"]), "takes 2 to 4 choices, not 1"),
        (to(poll=["Tea", "Tea"]), "the same choice twice"),
        (to(poll="A|B", poll_duration="1m"), "from 5 minutes to"),
        (to(poll_multiple=True), "“Several answers” is set, but “Poll” is not"),
        (to("bluesky", sensitive=False, sensitive_as="nudity"), "but “Sensitive media” is not"),
        (to(poll_duration=5), "options.poll_duration: this has to be text, true, false or a list of texts.$"),
    ],
)
def test_a_wrong_option_is_refused_with_its_cause(world, targets, why):
    world.connect("mastodon"), world.connect("bluesky")
    with pytest.raises(BadInput, match=why):
        world.post(targets=targets)
    assert find.slots(world.owner)["items"] == []


@pytest.mark.parametrize(
    ("default", "why"),
    [
        ({"poll_duration": "1m"}, "from 5 minutes"),
        ({"warning": "w" * 500}, "no room"),
        ({"poll": "A|B"}, "no 'poll'"),
    ],
)
def test_a_default_that_no_post_could_have_is_refused(world, default, why):
    world.connect("mastodon")
    with pytest.raises(BadInput, match=why):
        set_defaults(world, **default)


def test_a_warning_with_media_alone_is_refused(world):
    world.connect("mastodon")
    with pytest.raises(BadInput, match="a content warning needs one"):
        world.post(text=None, media=[upload(world, photo())], targets=to(warning="Food"))


def test_new_defaults_reach_a_waiting_post_but_not_an_approved_one(world):
    network, at = world.connect("mastodon", options={"visibility": "private"}), "2027-03-02T10:00:00Z"
    world.post("mastodon", text="Plain", at=at)
    approved = world.post("mastodon", text="Approved", at=at, review=True)
    slots.approve(world.owner, approved["id"])
    set_defaults(world, visibility="public")
    assert "do not reach 1 post that went to review" in world.notices("warning")[0]["message"]
    world.clock.advance(repeating.parse_time(at, None) - world.clock.now())
    world.work()
    assert {post.text: post.raw["visibility"] for post in network.posts} == {
        "Approved": "private",
        "Plain": "public",
    }


@pytest.mark.parametrize(
    "edit", [{"scheduled_at": "now"}, {"targets": to(language="de"), "scheduled_at": "now"}]
)
def test_no_edit_changes_an_approved_posts_options_without_a_review(world, edit):
    network = world.connect("mastodon", options={"visibility": "private"})
    slot = world.post("mastodon", at="2027-03-02T10:00:00Z", review=True)
    slots.approve(world.owner, slot["id"])
    set_defaults(world, visibility="public")
    assert world.edit(slot, **edit)["status"] == "pending_review"
    world.work()
    assert network.posts == []


def test_an_approval_is_of_the_options_that_were_seen(world):
    world.connect("mastodon")
    seen = world.post(targets=to(warning="Food"), review=True)
    world.edit(seen, targets=to())
    with pytest.raises(Conflict):
        slots.approve(world.owner, seen["id"], version=seen["version"])


def test_an_edit_that_names_no_options_keeps_them(world):
    world.connect("mastodon")
    slot = world.post(targets=to(warning="Food"), at=None)
    world.edit(slot, targets=[{"channel": "mastodon", "text": "Other words"}])
    assert world.target(slot)["options"] == {"warning": "Food", "language": "en"}


def test_a_look_up_does_not_take_a_post_without_the_warning_for_ours(world):
    network = world.connect("mastodon")
    network.fail("publish", None, Fault.DROP_REQUEST)
    plain, warned = world.post("mastodon"), world.post(targets=to(warning="Food"))
    for wait in (None, "2m", "5m", "10m"):
        world.work(wait)
    assert sent(network, "spoiler_text") == [(None,), ("Food",)]
    assert [world.target(slot)["url"] for slot in (plain, warned)] == [post.url for post in network.posts]


def test_a_correction_keeps_the_options_and_counts_the_warning(world):
    network = world.connect("mastodon")
    slot = world.post(targets=to(warning="Food", sensitive=True, poll=["Tea", "Coffee"]))
    world.work()
    set_defaults(world, visibility="unlisted", warning="Other")

    def correct(**fields):
        corrections.correct(
            world.owner, slot["id"], parse(corrections.CorrectionIn, fields | {"confirm": True})
        )

    with pytest.raises(Conflict, match="a correction keeps its options"):
        correct(targets=to(warning="Drink"))
    with pytest.raises(BadInput, match="too long with its content warning"):
        correct(text="a" * 497)
    correct(targets=[{"channel": "mastodon", "text": "Put right"}])
    world.work()
    [post] = network.posts
    assert (post.now_says, post.raw["poll"]["options"]) == ("Put right", ["Tea", "Coffee"])
    assert sent(network, "spoiler_text", "sensitive") == [("Food", True)]


def test_a_duplicate_goes_out_with_the_options(world):
    network = world.connect("mastodon")
    slot = world.post(targets=to(warning="Food", poll=["Tea", "Coffee"]))
    world.work()
    world.edit(duplicates.duplicate(world.owner, slot["id"], world.owner), scheduled_at="now")
    world.work()
    first, second = sent(network, "spoiler_text", "poll")
    assert (first, second[0]) == (second, "Food")


def test_a_repeat_keeps_the_warning_and_the_audience_but_asks_no_poll_again(world, site):
    network = world.connect("mastodon", follow_ups=["2d"])
    site.publish("New")
    options = to(warning="Food", visibility="private", poll=["Tea", "Coffee"], poll_duration="1h")
    repeating.share(world, site, targets=options)
    world.work()
    [repeat] = repeating.plan(world)
    assert repeat["options"] == {"warning": "Food", "visibility": "private", "language": "en"}
    world.work("47h")
    assert sent(network, "spoiler_text", "visibility", "poll")[1] == ("Food", "private", None)


@pytest.mark.parametrize("fault", [None, Fault.DROP_REQUEST, Fault.DROP_REPLY])
def test_bluesky_gets_one_gate_and_one_label_for_a_thread_and_a_language_for_each_part(world, fault):
    network = world.connect("bluesky")
    network.fail("publish", fault)
    options = to(
        "bluesky", replies_from="followers", sensitive=True, sensitive_as="nudity", language="German"
    )
    world.post(targets=options, replies=["More"], media=[upload(world, photo())])
    for wait in (None, "2m", "5m", "10m"):
        world.work(wait)
    labels = {"$type": "com.atproto.label.defs#selfLabels", "values": [{"val": "nudity"}]}
    assert sent(network, "langs", "labels") == [(["de"], labels), (["de"], None)]
    gates = {uri: gate["allow"] for uri, gate in network.gates.items()}
    assert gates == {network.posts[0].id: [{"$type": "app.bsky.feed.threadgate#followerRule"}]}


def test_a_bluesky_channel_starts_with_the_language_of_its_latest_post(world):
    network = world.connect("bluesky")
    world.post("bluesky", text="One"), world.work()
    world.post(text="Zwei", targets=to("bluesky", language="de")), world.work()
    again = channels.create(world.owner, parse(ChannelIn, network.account("bluesky") | {"name": "again"}))
    assert (sent(network, "langs"), again["options"]) == ([(["en"],), (["de"],)], {"language": "de"})


def test_a_channel_without_a_language_says_so_and_names_its_accounts(world):
    world.connect("bluesky"), world.connect("x")
    world.post(targets=to("bluesky", language="de")), world.work()
    set_defaults(world, "bluesky", language="")
    assert [each["lacks_language"] for each in find.channels(world.owner)["items"]] == [True, False]
    assert channels.test(world.owner, "bluesky")["result"].endswith("The account's is German.")
    set_defaults(world, "bluesky", language="German")
    assert "language" not in channels.test(world.owner, "bluesky")["result"]


def test_bluesky_gets_no_card_without_the_link_preview(world):
    world.connect("ghost"), (network := world.connect("bluesky"))
    world.article("ghost", targets=to("bluesky", link_preview=False))
    world.work()
    assert (sent(network, "embed"), "facets" in network.posts[0].raw) == ([(None,)], True)
