"""A misspelt placeholder is refused when it is saved, since it would go out as it is."""

import pytest

from pressrun.core.errors import BadInput


@pytest.mark.parametrize(
    ("template", "words"),
    [("{titel} {url}", "probably be {title}"), ("{ url }", "probably be {url}"), ("{link}", "You can use")],
)
def test_a_channels_template_holds_known_placeholders_only(world, template, words):
    with pytest.raises(BadInput, match=f"template: there is no .*{words}"):
        world.connect("mastodon", template=template)


@pytest.mark.parametrize(
    "fields",
    [{"replies": ["At {URL}"]}, {"targets": [{"channel": "mastodon", "text": "{exerpt}"}]}],
)
def test_an_articles_own_texts_are_checked_too(world, fields):
    world.connect("ghost", "blog")
    world.connect("mastodon")
    with pytest.raises(BadInput, match="text: there is no"):
        world.article("blog", "mastodon", **fields)


def test_other_braces_go_out_as_they_are(world):
    network = world.connect("mastodon", template="{title} :-} {} {url}")
    world.post(
        "mastodon", text='f"{name}" {url}', article={"url": f"{network.url}/a", "title": "A"}, draft=True
    )
    world.post("mastodon", text="A plain {titel}")
    world.work()
    assert [post.text for post in network.posts] == ["A plain {titel}"]
    assert world.target({"id": 1})["text"].startswith('f"{name}" http')
