"""Signing in asks for what the channel's options need, and for no more."""

from urllib.parse import parse_qs, urlsplit

import pytest

from pressrun.actions import channels, signin
from pressrun.actions.views import find
from pressrun.core.errors import BadInput
from pressrun.core.inputs import ChannelIn
from pressrun.store.records import Channel
from tests.actions.test_signin import consent, set_app, sign_in, start
from tests.media.samples import served, upload

# A platform, its options, and the scopes that replies take.
ROUTES = {
    "facebook": ("facebook", {}, {"pages_manage_engagement", "pages_read_user_content"}),
    "instagram by facebook": ("instagram", {"login": "facebook"}, {"instagram_manage_comments"}),
    "instagram": ("instagram", {"login": "instagram"}, {"instagram_business_manage_comments"}),
    "threads": ("threads", {}, {"threads_manage_replies", "threads_read_replies"}),
    "linkedin": (
        "linkedin",
        {"post_as": "organization"},
        {"w_organization_social_feed", "r_organization_social_feed"},
    ),
}
every_route = pytest.mark.parametrize(("platform", "options", "for_replies"), ROUTES.values(), ids=ROUTES)


@pytest.fixture
def publish(world):
    """Posts a picture on the channel `ours`, and returns the target's state."""

    def post(text, *replies):
        slot = world.post("ours", text=text, replies=list(replies), media=[upload(world)])
        world.work()
        return world.target(slot)["state"]

    with served(world.app):
        yield post


def asked(started):
    return set(parse_qs(urlsplit(started["url"]).query)["scope"][0].replace(",", " ").split())


@every_route
def test_an_app_that_may_not_reply_signs_in_and_posts(world, publish, platform, options, for_replies):
    set_app(world, platform)
    world.sandbox[platform].not_approved = for_replies
    sign_in(world, platform=platform, name="ours", options=options)
    assert publish("Hello") == "published"
    with pytest.raises(BadInput, match="turned off for this channel"):
        publish("Hello again", "More")


@every_route
def test_replies_that_are_turned_on_later_work_after_signing_in_again(
    world, publish, platform, options, for_replies
):
    set_app(world, platform)
    without = start(world, platform=platform, name="ours", options=options)
    signin.finish(world.app, *consent(without))
    channels.edit(world.owner, "ours", ChannelIn(options={"replies": "yes"}))
    with pytest.raises(BadInput, match="Reconnect and allow it"):
        publish("Hello", "More")

    again = start(world, reconnect="ours")
    assert asked(again) - asked(without) == for_replies
    signin.finish(world.app, *consent(again))
    assert publish("Hello", "More") == "published"
    assert [post.text for post in world.sandbox[platform].posts] == ["Hello", "More"]


@pytest.mark.parametrize("route", ["facebook", "instagram", "threads", "linkedin"])
def test_a_channel_stored_without_the_newer_options_keeps_its_replies_and_its_login(world, publish, route):
    platform, _, for_replies = ROUTES[route]
    world.sandbox[platform].withheld = {"pages_read_user_content"}  # 0.1.0 did not ask for it
    world.connect(platform, "ours")
    with world.owner.change() as change:
        channel = change.get(Channel, find.channel(world.owner, "ours")["id"])
        older = {name: value for name, value in channel.options.items() if name not in ("replies", "login")}
        change.edit(channel, options=older)
    assert publish("Hello", "More") == "published"
    set_app(world, platform)
    assert asked(start(world, reconnect="ours")) >= for_replies


def test_an_option_takes_only_its_choices(world):
    with pytest.raises(BadInput, match="is one of yes, no, not 'true'"):
        world.connect("facebook", options={"replies": "true"})
    with pytest.raises(BadInput, match="takes one of public, unlisted, private"):
        world.connect("mastodon", options={"visibility": "secret"})
