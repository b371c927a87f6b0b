from pressrun.actions.clients import access


def test_a_link_is_made_listed_and_revoked(cli, app):
    assert "No client links" in cli("link list").output
    made = cli.json("link create review --name Acme --month 2027/4 --expires-in 2d")
    assert access.open_link(app, made["url"].rpartition("/")[2]).link.month == "2027-04"
    assert "Acme" in (listed := cli("link list").output) and "/c/" not in listed
    assert "PRESSRUN_BASE_URL" in cli("link create report").stderr
    cli(f"link revoke {made['id']}")
    assert [each["kind"] for each in cli.json("link list")["items"]] == ["report"]
