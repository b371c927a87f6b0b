"""Every form, as found on the server and its pages, so that a new one cannot miss what all of them do."""

import re

import pytest
from starlette.routing import Route

from pressrun.actions import autopilot, channels, feeds, workspaces
from pressrun.actions.people import members
from pressrun.core.inputs import ChannelIn
from pressrun.web import dispatch
from pressrun.web.routes import WORKSPACE, Routes
from pressrun.wording import labelled
from tests.web.furnished import filled, furnish, pages_of, routes_of

# A script posts to these and shows the answer in the open page.
FRAGMENTS = "/(preview|media|progress|import)$"

# These forms have fields, but replace nothing that a colleague could have saved. Any other needs a version.
REPLACE_NOTHING = (
    r"/(compose|workspaces|credits|members|keys|links|alerts|account|feeds|feeds/new|import|export"
    r"|channels/new/\w+|topics|merge|split|articles|reject|confirm|reschedule|labels|duplicate"
    r"|calendar)(\?(kind=post|view=\w+))?$"  # A move is given its card's version, and never overwrites.
)


@pytest.fixture
def forms(world, site, owner):
    """Each form on each page, by the address that it posts to."""
    furnish(world)
    pages = [owner.open(path) for path in pages_of(site)]
    return {form.action or page.path: form for page in pages for form in page.forms}


def test_no_save_is_answered_with_a_page(site, owner, forms):
    posted = [filled(pattern) for method, pattern in routes_of(site) if method == "POST"]
    last, saved = ("cancel", "remove", "delete", "signout"), []
    for path in sorted(posted, key=lambda path: (path == "/signout", path.endswith(last))):
        if not re.search(FRAGMENTS, path):
            typed = {"name": "New", "email": "new@example.com", "amount": "1"}
            values = forms["/signout"].values | (forms[path].values if path in forms else {}) | typed
            status = owner.client.post(path, data=values, follow_redirects=False).status_code
            assert status == 303 or 400 <= status < 500, path
            saved += [path] * (status == 303)
    assert {"/w/1/settings/keys", "/w/1/settings/members", "/w/1/channels/1"} <= set(saved)


def test_a_new_form_that_answers_with_a_page_does_not_work(app, site, owner):
    routes = Routes()
    routes.form(f"{WORKSPACE}/new")(lambda visit: visit.render("settings/account.html"))
    site.router.routes.append(Route(routes[0].path, dispatch.endpoint(app, routes[0]), methods=["POST"]))
    assert owner.client.post("/w/1/new", data=owner.open("/").forms[0].values).status_code == 500


def test_every_form_with_fields_has_a_place_for_its_refusal(forms):
    assert [address for address, form in forms.items() if form.typed and not form.shows_refusal] == []


def test_every_form_that_edits_refuses_an_outdated_version(owner, forms):
    edits = {at: form for at, form in forms.items() if form.typed and not re.search(REPLACE_NOTHING, at)}
    assert len(edits) >= 7
    for address, form in edits.items():
        assert "version" in form.values and "overwrite" in form.typed, address
        outdated = form.values | {"version": "0"}
        answer = owner.client.post(address, data=outdated, headers={"X-Requested-With": "fetch"})
        assert answer.json()["error"]["code"] == "EDIT_CONFLICT", address


NEWER_SAVES = {
    "/w/1/channels/1": lambda owner: channels.edit(owner, 1, ChannelIn(weekly_cap=3)),
    "/w/1/channels/new/mastodon?reconnect=1": lambda owner: channels.edit(
        owner, 1, ChannelIn(options={"visibility": "private"})
    ),
    "/w/1/settings": lambda owner: workspaces.edit(owner, workspaces.WorkspaceIn(review_required=True)),
    "/w/1/feeds/1": lambda owner: feeds.edit(owner, 1, feeds.FeedEdit(review=True)),
    "/w/1/autopilot/settings": lambda owner: autopilot.settings.edit(
        owner, autopilot.settings.AutopilotIn(per_week=7)
    ),
    "/w/1/settings/members/1/role": lambda owner: members.set_role(owner, 1, "editor"),
}


def test_a_newer_save_is_noticed_and_replaced_only_by_choice(world, owner, forms):
    def send(address, **more):
        data = forms[address].values | more
        return owner.client.post(address, data=data, headers={"X-Requested-With": "fetch"}).status_code

    for address, save in NEWER_SAVES.items():
        save(world.owner)
        assert (send(address), send(address, overwrite="on")) == (409, 200), address


def test_a_save_that_gets_the_lock_first_is_noticed(world, owner, forms, monkeypatch):
    lock, colleagues = world.app.change, []

    def lock_after_a_colleague(*given):
        if colleagues:
            colleagues.pop()(world.owner)
        return lock(*given)

    monkeypatch.setattr(world.app, "change", lock_after_a_colleague)
    for address, save in NEWER_SAVES.items():
        if "reconnect" not in address:  # which would need a token
            colleagues.append(save)
            data = forms[address].values
            answer = owner.client.post(address, data=data, headers={"X-Requested-With": "fetch"})
            assert (answer.status_code, colleagues) == (409, []), address


def test_what_the_worker_does_is_no_newer_save(world, owner):
    world.connect("ghost", "blog")
    world.connect("mastodon", release="+2h", weekly_cap=5)
    world.post("mastodon")
    rules, settings = owner.open("/w/1/channels/2"), owner.open("/w/1/settings")
    world.work()
    world.configure(paused=True)
    assert "Saved." in owner.press(rules, "Save") and "Saved." in owner.press(settings, "Save")


def test_a_secret_waits_for_its_own_page_and_its_own_user(world, owner, people):
    values = owner.open("/w/1/settings/keys").form("Make key").values | {"name": "Script"}
    assert owner.client.post("/w/1/settings/keys", data=values, follow_redirects=False).status_code == 303
    admin = people.member("admin")
    admin.client.cookies.set("pressrun_secret", owner.client.cookies["pressrun_secret"], domain="127.0.0.1")
    assert "Copy the key" not in admin.open("/w/1/settings/keys")
    assert "Send this link" not in owner.open("/w/1/settings/members")
    assert "Copy the key" in owner.open("/w/1/settings/keys")
    assert "Copy the key" not in owner.open("/w/1/settings/keys")


def test_a_message_calls_each_field_what_its_form_calls_it(world, site, owner):
    furnish(world)
    html = "".join(owner.open(path).html for path in pages_of(site))
    fields = set(re.findall(r'<label for="([a-z]+_[a-z_]+)">([^<]+)</label>', html))
    assert len(fields) > 15
    assert {(name, labelled(f"Give {name}.")) for name, _ in fields} == {
        (name, f"Give “{label}”.") for name, label in fields
    }


@pytest.mark.parametrize(
    ("message", "shown"),
    [
        ("article.title: too long; targets.0.text: too long.", "Title: too long; Text: too long."),
        ("credentials: admin_api_key is missing.", "Credentials: “Admin API key” is missing."),
        ("Rescheduled target 19", "Rescheduled a post"),
        ("Workspace: timezone is UTC", "Workspace: “Time zone” is UTC"),
        ("There is no target 19.", "There is no such post."),
        (
            "Cannot retry a target that is waiting_on_parent.",
            "Cannot retry a post that is “Waiting for the article”.",
        ),
        # A person's own words stay: a title, a file's or a channel's name, an address.
        ("“On target 5 and min_gap” failed.", None),
        ("notes.png: the file is no image.", None),
        ("site: the text is too long.", None),
        ("See https://a.example/?model_url=1 or my_channel.", None),
    ],
)
def test_a_message_is_put_in_the_screens_words(message, shown):
    assert labelled(message) == (shown or message)


def test_the_log_names_a_setting_by_its_label(world, owner):
    owner.press("/w/1/settings", "Save", review_required="on")
    assert "“Review everything before it goes out” is on" in owner.open("/w/1/activity")
