import re

import pytest

from pressrun.actions import workspaces
from pressrun.actions.people import accounts, keys
from pressrun.core.errors import Unauthenticated
from pressrun.core.time import DAY
from tests.web.people import PASSWORD, Page


def sign_in(person, path="/signin", email="owner@example.com", password=PASSWORD):
    return person.press(path, "Sign in", email=email, password=password)


def test_the_first_run_link_works_once_and_survives_a_mistake(world, people):
    link, person = accounts.first_run_link(world.app), people.visitor()
    person.scripts = False
    assert "printed in its terminal" in person.open("/")
    assert person.open("/setup/guess").status == 404
    typed = {"email": "me@example.com", "password": PASSWORD}

    refused = person.press(link, "Create account", typed, timezone="Mars/Base")
    assert "not a time zone" in refused
    assert "me@example.com" in refused.html and PASSWORD not in refused.html

    assert person.press(refused, "Create account", typed, timezone="asia/kolkata").path == "/w/1/channels/new"
    assert workspaces.get(world.owner)["timezone"] == "Asia/Kolkata"
    assert people.visitor().open(link).status == 404


def test_signing_in_returns_to_the_page_and_signing_out_ends_the_session(app, owner, people):
    person = people.visitor()
    page = sign_in(person, "/w/1/calendar?view=week")
    assert page.path == "/w/1/calendar?view=week"
    session = person.client.cookies["pressrun_session"]
    assert "You are signed out" in person.press(page, "")
    assert accounts.signed_in(app, session) is None


@pytest.mark.parametrize("elsewhere", ["//a.example", "/%5Ca.example", "https://a.example", "/%09/a.example"])
def test_signing_in_never_leads_to_another_site(owner, people, elsewhere):
    person = people.visitor()
    person.scripts = False
    person.client.follow_redirects = False
    assert sign_in(person, f"/signin?next={elsewhere}").response.headers["Location"] == "/"


def test_guessing_is_throttled(owner, people):
    person = people.visitor()
    assert [sign_in(person, password="wrong").status for _ in range(6)] == [401] * 5 + [429]
    assert "Too many wrong passwords" in sign_in(person)


@pytest.mark.parametrize(
    ("headers", "secure"),
    [
        ({"Host": "box.example.ts.net"}, False),
        ({"Host": "box.example.ts.net", "X-Forwarded-Proto": "https"}, True),
        ({"Host": "box.example.ts.net", "Origin": "https://box.example.ts.net"}, True),
    ],
)
def test_sign_in_works_behind_a_tls_proxy_and_on_plain_http(owner, people, headers, secure):
    client = people.visitor().client
    client.follow_redirects = False

    def cookies(response):
        return "; ".join(line.partition(";")[0] for line in response.headers.get_list("Set-Cookie"))

    # A browser names the origin only when it sends a form.
    page = client.get("/signin", headers={name: headers[name] for name in headers.keys() - {"Origin"}})
    form = Page(page).forms[0].values | {"email": "owner@example.com", "password": PASSWORD}
    answer = client.post("/signin", data=form, headers=headers | {"Cookie": cookies(page)})
    cookie = answer.headers["Set-Cookie"].lower()
    assert "domain" not in cookie and "httponly" in cookie and "samesite=lax" in cookie
    assert ("; secure" in cookie) == secure
    assert answer.headers["Location"] == "/"
    assert client.get("/w/1", headers=headers | {"Cookie": cookies(answer)}).status_code == 200


def test_a_form_outlives_its_session(world, owner):
    world.manual("x")
    page = owner.open("/w/1/compose")
    world.clock.advance(31 * DAY)
    assert "signed out" in owner.press(page, "Save as a draft", text="Long words")
    sign_in(owner)
    assert "Saved as a draft" in owner.press(page, "Save as a draft", text="Long words")


def test_an_invitation_from_link_to_removal(owner, people):
    page = owner.press("/w/1/settings/members", "Make a link", email="new@example.com", role="editor")
    [link] = page.attributes("data-copy")
    invited = people.visitor()
    assert "from 10" in invited.press(link, "Join", password="short")
    assert "Pressrun · editor" in invited.press(link, "Join", password=PASSWORD)
    assert people.visitor().open(link).status == 404

    assert "is now writer" in owner.press("/w/1/settings/members", "Save", role="writer")
    assert invited.open("/w/1/settings").status == 403
    owner.press("/w/1/settings/members", "Remove")
    assert "not a member of any workspace" in invited.open("/")


def test_a_key_is_shown_once_and_can_be_revoked(app, owner):
    page = owner.press("/w/1/settings/keys", "Make key", name="Script", role="writer")
    key = re.search(r"pr_\S{40,}", page.text)[0]
    assert keys.authenticate(app, key).role == "writer"
    assert key not in owner.open("/w/1/settings/keys").html
    owner.press("/w/1/settings/keys", "Revoke it")
    with pytest.raises(Unauthenticated):
        keys.authenticate(app, key)


def test_a_new_password_signs_the_other_devices_out(owner, people):
    other = people.visitor()
    sign_in(other)
    path, new = "/w/1/settings/account", "another long password"
    refused = owner.press(path, "Change password", current="guess", password=new)
    assert "The current password is wrong." in refused and "email address" not in refused
    assert "is changed" in owner.press(path, "Change password", current=PASSWORD, password=new)
    assert other.open("/").path == "/signin"
    assert sign_in(other, password=new).path == "/w/1"


def test_a_form_over_the_limit_is_refused(people):
    assert people.visitor().press("/signin", "Sign in", email="a" * 1_000_001).status == 413


def test_the_first_run_names_the_workspace_and_keeps_a_zone_chosen_before(world, people):
    world.configure(timezone="Asia/Tokyo")
    link, typed = accounts.first_run_link(world.app), {"email": "me@example.com", "password": PASSWORD}
    assert "Slow Pour" in people.visitor().press(link, "Create account", typed, name="Slow Pour")
    assert workspaces.get(world.owner)["timezone"] == "Asia/Tokyo"
    assert "This link does not work" in people.visitor().open(link)
