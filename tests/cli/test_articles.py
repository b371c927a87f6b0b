from pressrun.core.time import DAY
from pressrun.operations import quarantine
from tests.sources.sites import Site


def test_an_archive_is_imported_and_repeats_are_turned_on_and_off(world, cli, monkeypatch):
    monkeypatch.setenv("PRESSRUN_PRIVATE_HOSTS", "127.0.0.1")
    world.configure(timezone="Europe/Berlin")
    world.connect("mastodon", posting_times=["daily 09:00"])
    site = Site(world.sandbox)
    site.publish("Cold brew", date=None)
    assert "Imported 1 article." in cli(f"article import {site.feed}").stdout
    assert cli.json("article set 1 --repeat-until 2030-06-30")["repeat_until"] == "2030-06-30"
    cli("article set 1 --exclude")
    assert "Kept out" in cli("article list brew").stdout

    cli("channel set mastodon --cooldown 30d", code=2)
    assert "2 a week, cooldown 90d" in cli("channel set mastodon --evergreen 2 --follow-ups 7d,30d").stdout
    channel = cli.json("channel set mastodon --cooldown 30d")
    assert (channel["evergreen"], channel["follow_ups"]) == (
        {"per_week": 2, "cooldown": "30d"},
        ["7d", "30d"],
    )
    channel = cli.json("channel set mastodon --evergreen 0 --reset follow-ups")
    assert (channel["evergreen"], channel["follow_ups"]) == (None, [])


def test_a_channel_says_until_when_a_restore_keeps_evergreen_silent(world, cli):
    world.configure(timezone="Europe/Berlin")
    world.connect("mastodon", evergreen={"per_week": 3, "cooldown": "10d"}, posting_times=["daily 12:00"])
    quarantine.apply(world.app, world.clock.now() - 3 * DAY)
    assert cli.json("channel show mastodon")["evergreen_silent_until"] == "2027-03-11T09:00:00Z"
    assert "2027-03-11 10:00" in cli("channel show mastodon").stdout
    world.clock.advance(11 * DAY)
    assert "Evergreen silent" not in cli("channel show mastodon").stdout
