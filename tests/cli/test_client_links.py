from pressrun.actions.clients import access, reviewing


def test_a_link_is_made_listed_and_revoked(cli, app):
    assert "No client links" in cli("link list").output
    made = cli.json("link create review --name Acme --month 2027/4 --expires-in 2d")
    assert access.open_link(app, made["url"].rpartition("/")[2]).link.month == "2027-04"
    assert "Acme" in (listed := cli("link list").output) and "/c/" not in listed
    assert "PRESSRUN_BASE_URL" in cli("link create report").stderr
    cli(f"link revoke {made['id']}")
    assert [each["kind"] for each in cli.json("link list")["items"]] == ["report"]


def test_a_slot_is_shown_with_its_clients_answers(cli, app, world):
    world.connect("mastodon")
    slot = world.post("mastodon", at="2027-03-10 10:00Z", review=True)
    client = access.open_link(app, cli.json("link create review --name Acme")["url"].rpartition("/")[2])
    reviewing.comment(client, 1, 1, "Shorter\nplease")
    reviewing.approve(client, 1, world.edit(slot, text="Hi")["version"])
    shown = " ".join(cli("slot show 1").output.split())
    assert "Acme commented on an earlier version" in shown and "Shorter please Acme approved it" in shown
    assert cli.json("slot show 1")["status"] == "scheduled"
