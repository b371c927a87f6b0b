"""What every form promises: a save is made once, a newer save is noticed, and a refusal loses nothing."""

import pytest
from playwright.sync_api import expect

from pressrun.actions import alerts, channels, slots, targets
from pressrun.actions.people import keys, members
from pressrun.actions.views import find
from pressrun.core.inputs import ChannelIn
from tests.browser.using import press, sees
from tests.web.furnished import own_site

pytestmark = pytest.mark.usefixtures("refusals")


def answer(page, button, confirm):
    press(page.get_by_role("main"), button)
    press(page.get_by_role("dialog"), confirm)


def test_revoking_a_key_just_made_leaves_no_key(world, signed_in):
    page = signed_in
    page.goto("/w/1/settings/keys")
    page.get_by_label("Name").fill("Script")
    press(page, "Make key")
    sees(page, "Copy the key")
    answer(page, "Revoke", "Revoke it")
    sees(page, "The key is revoked")
    assert keys.search(world.owner)["items"] == []


def test_a_secret_is_shown_once_and_neither_reload_nor_back_makes_another(world, signed_in):
    page, requests = signed_in, []
    page.on("request", lambda request: requests.append(request))
    page.goto("/w/1/settings/keys")
    page.get_by_label("Name").fill("Script")
    press(page, "Make key")
    key = page.locator(".secret code").inner_text()
    assert keys.authenticate(world.app, key).name == "key Script"

    page.goto("/w/1/calendar")
    page.go_back()
    sees(page, "Script")
    assert key not in page.content()
    page.reload()
    assert key not in page.content()
    assert [request.method for request in requests].count("POST") == 1
    assert not [request.url for request in requests if key in request.url]
    assert key not in str(page.context.cookies())


def test_an_admin_just_invited_can_be_demoted_and_removed(world, signed_in):
    page = signed_in
    page.goto("/w/1/settings/members")
    page.get_by_label("Email").fill("new@example.com")
    page.get_by_label("Role").select_option("admin")
    press(page, "Make a link")
    sees(page, "/invite/")
    press(page, "Change role")
    page.get_by_role("dialog").get_by_label("Role", exact=True).select_option("writer")
    press(page, "Save")
    sees(page, "is now writer")
    assert [member["role"] for member in members.search(world.owner)["items"]] == ["writer"]
    answer(page, "Remove", "Remove")
    sees(page, "Removed.")
    assert members.search(world.owner)["items"] == []


def add_destination(world, page):
    page.goto("/w/1/settings/alerts")
    page.get_by_label("Address").fill(f"{own_site(world).url}/hook")
    press(page, "Add destination")
    sees(page, "whsec_")


def test_a_destination_just_added_can_be_removed(world, signed_in):
    add_destination(world, signed_in)
    answer(signed_in, "Remove", "Remove it")
    sees(signed_in, "Removed.")
    assert alerts.every(world.owner) == []


def test_a_destination_hears_of_its_own_workspace_only_by_default(world, signed_in):
    add_destination(world, signed_in)
    assert [each["all_workspaces"] for each in alerts.every(world.owner)] == [False]


def test_an_open_composer_does_not_undo_a_skip(world, signed_in):
    page = signed_in
    world.connect("bluesky")
    world.connect("mastodon")
    slot = world.post("bluesky", "mastodon", at="2027-03-02 10:00")
    page.goto("/slots/1/edit")
    targets.cancel(world.owner, world.target(slot, "mastodon")["id"])
    page.get_by_label("Text", exact=True).fill("Mine")
    press(page, "Save changes")
    expect(page.get_by_role("alert")).to_contain_text("This has changed since")
    assert world.states(slot) == {"bluesky": "scheduled", "mastodon": "cancelled"}


def test_an_open_composer_does_not_undo_a_hold(world, signed_in):
    page = signed_in
    world.connect("bluesky")
    slot = world.post("bluesky", at="2027-03-02 10:00")
    page.goto("/slots/1/edit")
    slots.redraft(world.owner, 1)
    press(page, "Save changes")
    expect(page.get_by_role("alert")).to_contain_text("This has changed since")
    assert world.slot(slot)["status"] == "draft"


def test_an_open_rules_form_erases_a_newer_cap_only_when_told_to(world, signed_in):
    page = signed_in
    world.connect("bluesky")
    page.goto("/w/1/channels/1")
    channels.edit(world.owner, 1, ChannelIn(weekly_cap=3))
    page.get_by_label("Least time between posts").fill("2h")
    press(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text("This has changed since")
    assert find.channel(world.owner, 1)["weekly_cap"] == 3

    page.get_by_label("Replace the saved version with this one").check()
    sees(page, "Compare with the saved version")
    press(page, "Save")
    sees(page, "Saved.")
    assert find.channel(world.owner, 1).items() >= {"weekly_cap": None, "min_gap": "2h"}.items()


def test_a_refused_connection_keeps_its_secret_and_says_why(world, signed_in):
    page, account = signed_in, world.sandbox["ghost"].account("blog")
    world.connect("ghost", "blog")
    page.goto("/w/1/channels/new/ghost")
    page.get_by_label("Site address").fill(account["url"])
    page.get_by_label("Admin API key").fill(account["credentials"]["admin_api_key"])
    press(page, "Test and connect")
    sees(page, "exists already")
    expect(page.get_by_label("Admin API key")).to_have_value(account["credentials"]["admin_api_key"])
    page.get_by_label("Name", exact=True).fill("second")
    press(page, "Test and connect")
    sees(page, "second is connected")
