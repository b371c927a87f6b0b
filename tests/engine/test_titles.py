"""What an article says is never read by a network as a mention or a hashtag."""

import re

import pytest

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
