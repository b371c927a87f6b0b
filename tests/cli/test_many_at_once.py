"""Changing many slots, duplicating, a channel's queue and its pause."""

from pressrun.actions import workspaces


def test_many_are_shown_before_they_change(world, cli):
    mastodon = world.connect("mastodon")
    for text in ("First words", "Second words"):
        world.post("mastodon", text=text, at="2027-03-02T09:00:00Z", review=True)
    shown = cli("slot bulk shift 1 2 9 --by -2h --dry-run").output
    assert "2027-03-02 07:00" in shown and "Slot 9 is left out" in shown
    assert "add --yes" in cli("slot bulk shift 1 2 --by -2h", code=2).output
    assert cli.json("slot bulk shift 1 2 --by -2h --yes")["count"] == 2
    assert cli.json("slot bulk label 1 --add a,b --yes")["items"][0]["labels"] == ["a", "b"]
    assert "Changed 2 slots" in cli("slot bulk approve 1 2", typed="y\n").output
    cli("slot bulk cancel 2 --yes")
    cli("slot bulk cancel 2 --yes", code=4)
    world.work("22h")
    assert [post.text for post in mastodon.posts] == ["First words"]


def test_a_duplicate_is_made_once(world, cli):
    world.connect("mastodon")
    world.post("mastodon")
    workspaces.create(world.owner, workspaces.WorkspaceIn(name="other"))
    assert cli.json("slot duplicate 1")["status"] == "draft"
    assert "--new" in cli("slot duplicate 1", code=4).output
    cli("slot duplicate 1 --into other")
    assert len(cli.json("slot list --workspace other")["items"]) == 1


def test_a_copy_loses_options_only_when_asked(world, cli):
    world.connect("mastodon")
    world.connect("bluesky")
    world.post(targets=[{"channel": "mastodon", "options": {"visibility": "private"}}])
    assert "would not have “Visibility" in cli("slot duplicate 1 --to bluesky", code=4).output
    assert cli.json("slot duplicate 1 --to bluesky --without-options")["status"] == "draft"


def test_a_queue_and_a_pause(world, cli):
    world.configure(timezone="UTC")
    mastodon = world.connect("mastodon", posting_times=["10:00"])
    assert "Nothing is queued" in cli("channel queue mastodon").output
    for text in "ABC":
        world.post("mastodon", text=text, at="queue")
    assert [each["text"] for each in cli.json("channel queue mastodon --move 3,2")["items"]] == [*"CBA"]
    cli("channel pause mastodon")
    world.work("70m")
    assert "would send 1 post" in cli("channel resume mastodon --dry-run").output
    cli("channel resume mastodon --yes")
    world.work()
    assert [post.text for post in mastodon.posts] == ["C"]
    cli("channel pause mastodon")
    world.work("7d")
    assert "2 posts became too late" in cli("channel resume mastodon").output
