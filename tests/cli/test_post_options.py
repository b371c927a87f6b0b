"""Options on the command line and in a file's front matter."""

from pathlib import Path

import pytest

FILES = {
    "yaml": "---\ntitle: Tea\nchannels:\n  ghost:\n  Mastodon:\n    text: Which? {url}\n    warning: Food\n"
    "    sensitive: true\n    poll: [Tea, 42]\n---\nBody.",
    "toml": '+++\ntitle = "Tea"\n[channels]\nghost = ""\n[channels.mastodon]\ntext = "Which? {url}"\n'
    'warning = "Food"\nsensitive = true\npoll = ["Tea", 42]\n+++\nBody.',
}


def test_options_are_given_changed_and_shown(cli, world):
    mastodon, bluesky = world.connect("mastodon"), world.connect("bluesky")
    given = (
        "--option language=German --option-for Mastodon warning=a=b --option-for mastodon 'poll=Ja | Nein'"
    )
    shown = cli(f"slot add Hallo --to mastodon,bluesky {given}").output
    assert all(words in shown for words in ("Content warning", "a=b", "Ja | Nein", "German"))
    cli("slot edit 1 --option-for mastodon poll= --text-for mastodon Moin --at now")
    world.work()
    [toot], [skeet] = mastodon.posts, bluesky.posts
    assert [toot.raw.get(name) for name in ("spoiler_text", "language", "poll")] == ["a=b", "de", None]
    assert (toot.text, skeet.raw["langs"]) == ("Moin", ["de"])


@pytest.mark.parametrize(
    ("given", "why"),
    [
        ("--option warning=Food", "bluesky: Bluesky has no option 'warning'"),
        ("--option warning", "NAME=VALUE, not 'warning'"),
        ("--option-for x silent=yes", "'x' is not among the post's channels"),
    ],
)
def test_an_option_that_would_be_lost_is_refused(cli, world, given, why):
    world.connect("mastodon"), world.connect("bluesky")
    assert why in cli(f"slot add Hello --to mastodon,bluesky {given}", code=2).output


@pytest.mark.parametrize("kind", FILES)
def test_front_matter_gives_a_channel_its_options(cli, world, kind):
    world.connect("ghost"), (network := world.connect("mastodon"))
    Path("tea.md").write_text(FILES[kind].replace("warning", "spoiler"))
    assert "Mastodon has no option 'spoiler'" in cli("publish tea.md --at now --yes", code=2).output
    Path("tea.md").write_text(FILES[kind])
    cli("publish tea.md --at now --yes")
    world.work()
    [post] = network.posts
    assert (post.raw["spoiler_text"], post.raw["sensitive"]) == ("Food", True)
    assert (post.text.split()[0], post.raw["poll"]["options"]) == ("Which?", ["Tea", "42"])

    Path("tea.md").write_text(FILES[kind].replace("Food", "Drink"))
    assert "a correction keeps its options" in cli("publish tea.md --update --yes", code=4).output
    Path("tea.md").write_text(FILES[kind].replace("Which?", "Say"))
    cli("publish tea.md --update --yes")
    world.work()
    assert (post.now_says.split()[0], post.raw["spoiler_text"]) == ("Say", "Food")
