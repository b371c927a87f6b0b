"""What a change to a member or to metering costs is said before it is made."""

from dataclasses import replace

from playwright.sync_api import expect

from pressrun.actions import credits
from pressrun.actions.people import keys, members
from tests.browser.using import press, sees


def test_demoting_an_admin_names_their_keys_and_invitations_first(world, signed_in, people):
    page, admin = signed_in, people.member("admin")
    admin.press("/w/1/settings/keys", "Make key", name="Newsletter script")
    admin.press("/w/1/settings/members", "Make a link", email="guest@example.com")
    page.goto("/w/1/settings/members")
    press(page.get_by_role("listitem").filter(has_text="admin@example.com"), "Change role")
    sees(page, "the key “Newsletter script” and the invitation of guest@example.com")
    page.get_by_role("dialog").get_by_label("Role", exact=True).select_option("editor")
    press(page, "Save")
    expect(page.get_by_label("Revoke them").first).to_be_focused()
    assert len(keys.search(world.owner)["items"]) == 1

    page.get_by_label("Revoke them").first.check()
    press(page, "Save")
    sees(page, "is now editor")
    assert keys.search(world.owner)["items"] == []
    assert [member["role"] for member in members.search(world.owner)["items"]] == ["editor"]


def test_metering_stops_only_once_that_is_confirmed(world, signed_in):
    credits.grant(world.owner, credits.CreditsIn(amount=5))
    signed_in.goto("/w/1/credits")
    press(signed_in, "Stop metering")
    sees(signed_in, "can then post without limit")
    assert credits.get(world.owner)["metered"]
    press(signed_in, "Stop it")
    sees(signed_in, "This workspace posts without limit")


def test_an_invitation_link_that_only_this_computer_can_open_says_so(world, signed_in):
    def invite():
        signed_in.goto("/w/1/settings/members")
        signed_in.get_by_label("Email").fill("guest@example.com")
        press(signed_in, "Make a link")
        sees(signed_in, "/invite/")

    invite()
    sees(signed_in, "opens only on this computer")
    world.app.settings = replace(world.app.settings, base_url="https://pressrun.example")
    invite()
    expect(signed_in.get_by_text("opens only on this computer")).to_have_count(0)
