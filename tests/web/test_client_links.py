"""What a client link gives, and above all what it does not."""

import io
import logging
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from pressrun import api
from pressrun.actions import media, oauth_apps, slots, targets, workspaces
from pressrun.actions.caller import as_owner
from pressrun.actions.clients import access, connecting, links, reviewing
from pressrun.actions.people import members
from pressrun.actions.views import activity, answers, find
from pressrun.core.errors import NotFound
from pressrun.core.time import parse_duration
from pressrun.operations.logs import Formatter
from tests.api.routes import calls
from tests.api.test_access import PUBLIC as PUBLIC_IN_API
from tests.api.test_access import send
from tests.web.furnished import every_route_of, furnish, picture
from tests.web.test_access import PUBLIC, knock, stored
from tests.web.test_screen_words import api_words, shown_on
from tests.world import both_databases

# Written out here, not read from the routes. Whatever is not listed is for no kind of link.
C = "/c/{token}"
OPENS = {
    "review": {C, f"{C}/posts/{{id}}", f"{C}/posts/{{id}}/media/{{upload}}"},
    "connect": {C, f"{C}/connect/{{platform}}", f"{C}/leaving", f"{C}/sign-ins/{{id}}"},
    "report": {C, f"{C}/report.csv"},
}


def link(caller, kind="review", **fields):
    """Its path."""
    return links.create(caller, links.LinkIn(kind=kind, **fields), "")["url"]


def at(pattern, home):
    return pattern.format(token=home.removeprefix("/c/"), workspace=1, id=1, upload=1, platform="mastodon")


def csrf_of(person):
    return person.open("/signin").forms[0].values["csrf"]


def waiting(world, text="Hello", at="2027-03-10 10:00Z", **fields):
    return world.post("mastodon", text=text, at=at, review=True, **fields)


@pytest.fixture
def client(people):
    people.member("owner")
    return people.visitor()


@pytest.mark.parametrize("kind", OPENS)
def test_a_link_opens_its_own_pages_and_no_other_route(app, world, site, client, kind):
    furnish(world, "\"'><blink>{{7*7}}</textarea>")
    home = link(world.owner, kind, name="<blink>")
    token, csrf = home.removeprefix("/c/"), csrf_of(client)
    client.client.cookies.set("pressrun_session", token, domain="127.0.0.1")
    client.client.cookies.set("pressrun_link", token, domain="127.0.0.1")
    client.client.headers["Authorization"] = f"Bearer {token}"
    before = stored(app)
    for method, pattern in every_route_of(site):
        if pattern in PUBLIC:
            continue
        if pattern in OPENS[kind] and method == "POST":
            assert knock(client, method, at(pattern, home), "not its own").status_code == 403
            continue
        answer = knock(client, method, at(pattern, home), csrf)
        if not pattern.startswith(C):
            assert answer.status_code == 401 or answer.headers["Location"].startswith("/signin"), pattern
            continue
        assert answer.headers["Referrer-Policy"] == "no-referrer"
        # The only sign-in is the team's.
        if pattern not in OPENS[kind] or "sign-ins" in pattern:
            assert answer.status_code == 404, (method, pattern)
        elif "/media/" in pattern or pattern.endswith(".csv"):
            assert answer.status_code == 200, pattern
        else:
            page = client.open(at(pattern, home))
            assert page.status == 200 and "blink" not in dict(page.tags) and not api_words(shown_on(page))
            own = [each for each in page.attributes("href") + page.attributes("src") if each.startswith("/")]
            assert all(each.startswith((home, "/static/")) for each in own), pattern
    assert stored(app) == before


@pytest.mark.parametrize("kind", OPENS)
def test_a_link_is_no_key(app, world, client, kind):

    headers = {"Authorization": f"Bearer {link(world.owner, kind).removeprefix('/c/')}"}
    guarded = [
        call
        for call in calls(api.create(app), str(client.client.base_url))
        if str(call) not in PUBLIC_IN_API and not call.path.startswith(("/signed", "/invitations"))
    ]
    assert {send(client.client, call, headers).status_code for call in guarded} == {401}


def test_a_link_that_is_over_or_of_another_workspace_finds_nothing(app, world, site, client):
    furnish(world)
    workspaces.create(world.owner, workspaces.WorkspaceIn(name="other"))
    foreign = [link(as_owner(app, "owner", "other"), kind) for kind in OPENS]
    over = ["/c/unknown", *(link(world.owner, kind, expires_in="1h") for kind in OPENS)]
    for kind in OPENS:
        over.append(link(world.owner, kind))
        links.revoke(world.owner, links.search(world.owner)["items"][0]["id"])
    world.clock.advance(parse_duration("1h"))
    csrf, before, refusals = csrf_of(client), stored(app), set()
    for method, pattern in (route for route in every_route_of(site) if route[1].startswith(C)):
        for home in over:
            answer = knock(client, method, at(pattern, home), csrf)
            assert (answer.status_code, answer.headers["Referrer-Policy"]) == (404, "no-referrer"), pattern
            refusals.add(answer.text)
        for home in foreign if method == "GET" or "{id}" in pattern else ():
            data = {"csrf": csrf, "version": 1, "approve": "yes", "comment": "Hello"}
            answer = client.client.request(method, at(pattern, home), data=data if method == "POST" else None)
            assert "Cold brew" not in answer.text and (answer.status_code == 404 or "{id}" not in pattern)
    assert len(refusals) == 1 and stored(app) == before


def test_the_secret_is_neither_stored_nor_logged(app, world, client, people, monkeypatch, caplog):
    world.connect("mastodon")
    waiting(world)
    home = link(world.owner)
    client.press(f"{home}/posts/1", "Approve", comment="Lovely")
    monkeypatch.setattr(reviewing, "overview", None)
    with caplog.at_level(logging.INFO, "pressrun"):
        assert client.open(home).status == 500
        people.visitor().open("/healthz")  # The fault is logged after its reply, but before the next one.
    logged = "".join(Formatter(as_json=True).format(record) for record in caplog.records)
    assert "TypeError" in logged and home[3:] not in logged + repr(stored(app))


@both_databases
def test_a_review_link_shows_only_its_months_posts_in_review_and_their_files(world, client):
    world.configure(timezone="Europe/Berlin")
    world.connect("mastodon")
    shown, hidden = (media.upload(world.owner, io.BytesIO(picture() + end))["id"] for end in (b"", b"\0"))
    march = waiting(world, "Last of March", "2027-03-31 23:30", media=[{"id": shown}])
    others = [
        waiting(world, "First of April", "2027-04-01 00:30", media=[{"id": hidden}]),
        world.post("mastodon", text="Needs no review", at="2027-03-09 10:00"),
        slots.redraft(world.owner, waiting(world, "A draft")["id"]),
    ]
    home = link(world.owner, month="2027-03")
    assert [each for each in client.open(home).attributes("href") if "/posts/" in each] == [
        f"{home}/posts/1"
    ] * 2
    page = client.open(f"{home}/posts/{march['id']}")
    assert shown != hidden and client.client.get(f"{page.path}/media/{shown}").status_code == 200
    assert client.client.get(f"{page.path}/media/{hidden}").status_code == 404
    for slot in others:
        path, before = f"{home}/posts/{slot['id']}", world.slot(slot)
        assert client.open(path).status == client.open(f"{path}/media/{hidden}").status == 404
        assert client.press(page, "Approve", to=path, version=before["version"]).status == 404
        assert world.slot(slot) == before


def test_an_articles_pictures_are_shown_but_not_a_file_that_it_only_mentions(world, client):
    world.connect("ghost", "blog")
    for number in range(3):
        media.upload(world.owner, io.BytesIO(picture() + bytes(number)))
    article = {
        "body": "![A cup](media:2)\n\nSee `media:3`.",
        "image": {"id": 1},
        "newsletter": "default-newsletter",
    }
    world.article("blog", article=article, at="2027-03-10T10:00Z", review=True)
    page = client.open(f"{link(world.owner)}/posts/1")
    files = [f"{page.path}/media/{id}" for id in (1, 2, 3)]
    assert [each for each in page.attributes("src") if "/media/" in each] == files[:2]
    assert [client.client.get(each).status_code for each in files] == [200, 200, 404]
    assert "Email to newsletter" in page


@both_databases
def test_an_approval_is_of_the_version_that_was_seen(world, client):
    network = world.connect("mastodon")
    slot, home = waiting(world, "Seen"), link(world.owner, name="Acme")
    for change in (
        lambda: world.edit(slot, text="Changed"),
        lambda: targets.reschedule(world.owner, slot["targets"][0]["id"], "2027-03-05 10:00Z"),
    ):
        page = client.open(f"{home}/posts/1")
        change()
        page = client.press(page, "Approve", comment="Fine")
        assert "changed after you opened it" in page and "commented on an earlier version" in page
        assert world.slot(slot)["status"] == "pending_review"
    assert "That is all for now" in client.press(page, "Approve")
    assert "approved already" in client.press(page, "Approve")
    given = [(each["comment"], each["outdated"]) for each in answers.of_slot(world.owner, 1)]
    assert given == [("Fine", True), ("Fine", True), (None, False)]
    assert "Acme (review link)" in {entry["actor"] for entry in world.log(slot)}
    world.work("4d1h")
    assert [post.text for post in network.posts] == ["Changed"]


def test_an_approval_outlasts_a_label_and_a_move_but_no_other_channel_or_option(world, client):
    world.connect("mastodon")
    world.connect("bluesky")
    slot, home = waiting(world), link(world.owner)
    warned = {"channel": "mastodon", "options": {"warning": "Food"}}
    for label, changed in (("one", [warned]), ("two", [warned, {"channel": "bluesky"}])):
        page = client.open(f"{home}/posts/1")
        world.edit(slot, labels=[label])
        assert "Approved." in client.press(page, "Approve")
        targets.reschedule(world.owner, slot["targets"][0]["id"], "2027-03-12 10:00Z")
        assert not answers.of_slot(world.owner, 1)[-1]["outdated"]
        world.edit(slot, targets=changed)
        assert "changed after you opened it" in client.press(page, "Approve")
        assert answers.of_slot(world.owner, 1)[-1]["outdated"]


def test_a_comment_holds_the_post_until_the_team_has_changed_it(world, client, people):
    world.connect("mastodon")
    slot, home, editor = waiting(world), link(world.owner, name="Acme"), people.member("editor")
    page = client.open(f"{home}/posts/1")
    assert "write it first" in client.press(page, "Send comment", comment=" ")
    assert client.press(page, "Send comment", comment="x" * 2001).status == 422
    for _ in range(2):
        assert "Commented" in client.press(page, "Send comment", comment="Shorter, <b>please</b>")
    [notice] = world.notices("client")
    assert notice["message"] == "Acme commented on “Hello”: “Shorter, <b>please</b>”"
    assert "Client commented" in editor.open("/w/1/review") and "client has commented" in editor.open("/w/1")
    assert all("Shorter, <b>please</b>" in editor.open(path) for path in ("/slots/1", "/slots/1/review"))
    assert "Shorter" not in client.open(f"{link(world.owner)}/posts/1")
    world.edit(slot, text="Hi")
    assert "Client commented" not in editor.open("/w/1/review")
    assert "The team has changed this post" in client.open(f"{home}/posts/1")
    assert "Shorter" in client.open(f"{home}/posts/1")
    links.revoke(world.owner, 1)
    assert "Shorter" in editor.open("/slots/1")
    slots.delete(world.owner, 1)
    assert stored(world.app)["client_answers"] == []


def test_a_comment_is_never_put_into_the_screens_words(world, client, people):
    world.connect("mastodon")
    waiting(world)
    said = "Not the 27” one, and not in this slot. " * 10 + "Leave scheduled_at alone."
    client.press(f"{link(world.owner)}/posts/1", "Send comment", comment=said)
    editor = people.member("editor")
    assert all(said in editor.open(f"/w/1/{path}") for path in ("activity", "notices"))


@both_databases
def test_a_post_that_is_approved_after_its_month_stays_in_that_months_link(world, client):
    network = world.connect("mastodon")
    waiting(world, "Late", "2027-03-31 10:00Z")
    home = link(world.owner, month="2027-03")
    world.work("32d")
    page = client.open(f"{home}/posts/1")
    assert "Its time has passed" in page and "That is all for now" in client.press(page, "Approve")
    assert "approved already" in client.press(page, "Approve")
    world.work()
    assert [post.text for post in network.posts] == ["Late"]


def test_a_client_who_is_too_slow_at_the_network_is_led_back_to_their_link(app, world, client, people):
    app.settings = replace(app.settings, private_hosts=frozenset({"127.0.0.1"}))
    network, home = world.sandbox["mastodon"], link(world.owner, "connect")
    leaving = client.press(f"{home}/connect/mastodon", "Continue to Mastodon", url=network.url)
    [consent_page] = [each for each in leaving.attributes("href") if each.startswith(network.url)]
    world.clock.advance(parse_duration("20m"))
    assert people.visitor().open(consent_page).status == 404
    page = client.open(consent_page)
    assert page.path == home and "Start it again" in page


def test_a_member_who_opens_a_link_acts_as_its_client(world, people):
    world.connect("mastodon")
    slot, writer = waiting(world), people.member("writer")
    writer.press(f"{link(world.owner, name='Acme')}/posts/1", "Approve")
    assert {entry["actor"] for entry in world.log(slot)} == {"owner", "Acme (review link)"}
    assert writer.open("/w/1").path == "/w/1"


def test_a_link_that_is_revoked_during_a_request_changes_nothing(app, world):
    world.connect("mastodon")
    slot = waiting(world)
    client = access.open_link(app, link(world.owner).removeprefix("/c/"))
    links.revoke(world.owner, 1)
    with pytest.raises(NotFound, match="revoked"):
        reviewing.approve(client, 1, slot["version"])
    assert world.slot(slot)["status"] == "pending_review"


def test_a_former_admins_links_stop_working(world, people, client):
    admin = people.member("admin")
    page = admin.press("/w/1/settings/links", "Make link", name="Acme")
    [address] = page.attributes("data-copy")
    assert client.open(address).status == 200
    assert members.grants(world.owner, [1]) == {1: "the review link for “Acme”"}
    members.set_role(world.owner, 1, "editor")
    assert "This link does not work" in client.open(address)
    assert "Revoked the review link for “Acme”" in str(activity.search(world.owner))


def test_a_report_link_for_one_month_shows_no_other(world, client):
    world.connect("mastodon")
    world.post("mastodon", text="In March")
    world.work()
    every, february = link(world.owner, "report"), link(world.owner, "report", month="2027-02")
    for path in ("?month=2027-03", "/report.csv?month=2027-03"):
        assert "In March" in client.open(every + path) and "In March" not in client.open(february + path)
    assert client.open(f"{every}?month=soon").status == 422


def test_a_connect_link_adds_and_renews_accounts_but_replaces_none(app, world, client):

    network, home = world.sandbox["bluesky"], link(world.owner, "connect", name="Acme")

    def typed(name):
        account = network.account(name)
        return {"url": account["url"]} | {f"credential:{k}": v for k, v in account["credentials"].items()}

    assert "LinkedIn" not in client.open(home) and client.open(f"{home}/connect/webhook").status == 404
    # An address on the server's own network is not the client's to give.
    assert client.press(f"{home}/connect/bluesky", "Connect", typed("acme")).status == 422
    app.settings = replace(app.settings, private_hosts=frozenset({"127.0.0.1"}))
    assert "account is connected" in client.press(f"{home}/connect/bluesky", "Connect", typed("acme"))
    assert world.notices("client")[0]["message"] == "Acme connected the channel “Bluesky” on Bluesky."
    again = f"{home}/connect/bluesky?reconnect=1"
    assert client.open(again).status == 404
    with world.owner.change() as change:
        change.edit(find.named_channel(world.owner, change, 1), flagged="Its token was refused.")
    assert "Its access has ended" in client.open(home)
    assert "another account" in client.press(again, "Connect", typed("other"))
    assert "Its access has ended" not in client.press(again, "Connect", typed("acme"))
    slot = world.post("Bluesky")
    world.work()
    assert world.states(slot) == {"Bluesky": "published"}


@pytest.mark.parametrize("platform", ["bluesky", "mastodon", "facebook"])
def test_an_account_that_is_added_again_stays_one_channel(app, world, client, platform):
    app.settings = replace(app.settings, private_hosts=frozenset({"127.0.0.1"}))
    network, home = world.sandbox[platform], link(world.owner, "connect", name="Acme")
    typed = {"url": network.url} if platform != "facebook" else {}
    if platform == "bluesky":
        typed |= {f"credential:{k}": v for k, v in network.account("acme")["credentials"].items()}
    if platform == "facebook":
        secrets = {"client_id": network.client_id, "client_secret": network.client_secret}
        oauth_apps.save(world.owner, oauth_apps.AppIn(platform=platform, url=network.url, **secrets))

    def add():
        button = "Connect" if platform == "bluesky" else f"Continue to {platform.title()}"
        page = client.press(f"{home}/connect/{platform}", button, typed)
        consent_pages = [each for each in page.attributes("href") if each.startswith(network.url)]
        return client.open(consent_pages[0]) if consent_pages else page

    assert all("account is connected" in add() for _ in range(2))
    [channel] = find.channels(world.owner)["items"]
    slot = world.post(channel["name"])
    with world.owner.change() as change:
        change.edit(find.named_channel(world.owner, change, 1), flagged="Its token was refused.")
    assert "Its access has ended" not in add()
    assert world.notices("client")[0]["message"].startswith("Acme reconnected the channel")
    world.work()
    assert world.states(slot) == {channel["name"]: "published"} and len(network.posts) == 1


def test_a_sign_in_belongs_to_its_link_and_ends_with_it(app, world, client, people, monkeypatch):
    network = world.sandbox["facebook"]
    network.pages = {"Bakery": ["CREATE_CONTENT"], "Roastery": ["CREATE_CONTENT"]}
    secrets = {"client_id": network.client_id, "client_secret": network.client_secret}
    oauth_apps.save(world.owner, oauth_apps.AppIn(platform="facebook", url=network.url, **secrets))
    home, other = link(world.owner, "connect"), link(world.owner, "connect")

    def consent_page():
        leaving = client.press(f"{home}/connect/facebook", "Continue to Facebook")
        [url] = [each for each in leaving.attributes("href") if each.startswith(network.url)]
        assert home[3:] not in url
        return url

    # A network's app may come back in another browser, which must not learn the link.
    returned = people.visitor().open(consent_page())
    assert "One more step" in returned and home not in returned.html
    assert "not connected" in client.open(home) and "not connected" not in client.open(other)
    choices = client.open(f"{home}/sign-ins/1")
    assert client.press(choices, "Connect", to=f"{other}/sign-ins/1").status == 404
    assert "Connected as Bakery" in client.press(choices, "Connect")
    assert "chosen already" in client.press(choices, "Connect")

    network.pages, late = {"Late": ["CREATE_CONTENT"]}, consent_page()
    monkeypatch.setattr(connecting, "MOST_ATTEMPTS", 2)
    assert "ask for a new one" in client.press(f"{home}/connect/facebook", "Continue to Facebook")
    links.revoke(world.owner, 1)
    assert "This link does not work" in client.open(late)
    assert [channel["name"] for channel in find.channels(world.owner)["items"]] == ["Bakery"]


@both_databases
def test_two_people_who_approve_at_once_approve_once(app, world):
    network = world.connect("mastodon")
    waiting(world, at="now")
    clients = [access.open_link(app, link(world.owner).removeprefix("/c/")) for _ in range(4)]
    with ThreadPoolExecutor(4) as pool:
        assert sum(pool.map(lambda each: reviewing.approve(each, 1, 1), clients)) == 1
    world.work()
    assert len(answers.of_slot(world.owner, 1)) == len(network.posts) == 1
