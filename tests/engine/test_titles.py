"""What an article says is never read by a network as a mention or a hashtag."""

import re
from urllib.parse import parse_qs, urlsplit

import pytest

from pressrun.sandbox.network import Fault

TITLE = "@media, @a@b.example, @bob.bsky.social, #include and $PATH"
TAGGED = re.compile(r"(?<!\w)[@#$]\w+")


def posted(world, platform, template, **article):
    world.connect("ghost", "blog")
    network = world.connect(platform, template=template)
    world.article("blog", platform, title=article.pop("title"), article=article)
    world.work()
    return network.posts[0].text


@pytest.mark.parametrize("platform", ["mastodon", "bluesky", "x", "linkedin", "telegram", "facebook"])
def test_only_what_was_typed_in_the_template_mentions_or_tags(world, platform):
    text = posted(
        world, platform, "{title} {excerpt} #new {hashtags}", title=TITLE, excerpt="(@b)", tags=["C#"]
    )
    assert TAGGED.findall(text) == ["#new", "#CSharp"]
    assert text.replace("\u2060", "") == f"{TITLE} (@b) #new #CSharp"


def test_addresses_and_prices_in_a_title_stay_whole(world):
    title = "me@a.example pays $5 for C# at https://a.example/@me#top or medium.com/@me"
    assert posted(world, "mastodon", "{title}", title=title) == title


@pytest.mark.parametrize(
    "title", ["Node.js/Deno比較＠bob", "React.js/Vue.js,@bob", "https://a.example/x、#tag"]
)
def test_a_sign_after_an_address_or_after_what_only_looks_like_one_is_stopped(world, title):
    assert posted(world, "x", "{title}", title=title)[-5:].replace("＠", "@") in ("@\u2060bob", "#\u2060tag")


def test_a_title_reaches_a_link_site_as_it_was_written(world):
    world.connect("ghost", "blog")
    world.manual("hackernews")
    slot = world.article("blog", "hackernews", title="On @media")
    world.work()
    link = world.target(slot, "hackernews")["composer_url"]
    assert parse_qs(urlsplit(link).query)["t"] == ["On @media"]


def test_a_post_is_recognised_after_a_lost_reply_although_the_network_dropped_the_joiner(world):
    world.connect("ghost", "blog")
    network = world.connect("mastodon", template="{title}")
    network.fail("publish", Fault.DROP_REPLY)
    network.fail("look_up", Fault.ERROR)
    slot = world.article("blog", "mastodon", title="Using @media")
    world.work()
    [post] = network.posts
    post.text = post.text.replace("\u2060", "")
    world.work("10m")
    assert (world.states(slot)["mastodon"], len(network.posts)) == ("published", 1)
