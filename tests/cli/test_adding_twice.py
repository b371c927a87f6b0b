"""Running `slot add` again does not post again, unless that is meant."""


def test_the_same_post_is_added_again_only_with_new(cli, world):
    network, line = world.connect("mastodon"), "slot add Hello --to mastodon --at now"
    cli(line)
    assert "as slot 1" in cli(line, code=4).stderr
    cli(f"{line} --new")
    world.work()
    assert len(network.posts) == 2
