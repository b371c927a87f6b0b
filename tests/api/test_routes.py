from concurrent.futures import ThreadPoolExecutor

import httpx

from pressrun import web
from pressrun.actions.people import accounts, members
from pressrun.core.time import DAY, MINUTE
from pressrun.operations import quarantine
from pressrun.sandbox.network import Fault
from tests.world import both_databases, owner_key


def ok(reply, status=200):
    assert reply.status_code == status, reply.text
    return reply.json() if reply.content else None


def refused(reply, status):
    assert reply.status_code == status, reply.text
    return reply.json()["error"]


def connect(api, world, platform, **settings):
    account = world.sandbox[platform].account("me")
    return ok(api.post("/content/channels", json=account | {"name": platform} | settings), 201)


def post(channel="mastodon", **fields):
    return {"text": "Hello", "targets": [{"channel": channel}], "scheduled_at": "now"} | fields


def test_an_article_is_reviewed_goes_live_and_fans_out(api, world):
    ok(api.patch("/content/workspace", json={"timezone": "Europe/Berlin"}))
    connect(api, world, "ghost")
    connect(api, world, "mastodon", release="+2h")
    ok(api.post("/content/channels", json={"name": "x", "platform": "x", "mode": "manual"}), 201)
    body = {
        "article": {"channel": "ghost", "title": "Cold brew at home", "body": "Markdown…"},
        "targets": [{"channel": "mastodon"}, {"channel": "x", "text": "New: {title} {url}"}],
        "scheduled_at": "2027-03-01 11:00",
        "review": True,
    }
    assert ok(api.post("/content/slots/preview", json=body))["texts"]["x"]["limit"] == 280
    assert ok(api.get("/content/slots")) == {"items": [], "next_cursor": None}
    slot = ok(api.post("/content/slots", json=body), 201)
    path = f"/content/slots/{slot['id']}"
    assert (slot["status"], slot["scheduled_at"]) == ("pending_review", "2027-03-01T10:00:00Z")
    assert ok(api.get(f"{path}/preview"))["texts"]["x"]["text"].startswith("New: Cold brew")
    assert refused(api.post(f"{path}/approve", json={"version": 99}), 409)["code"] == "EDIT_CONFLICT"
    assert ok(api.post(f"{path}/approve"))["status"] == "scheduled"

    world.work("1h")
    world.work("2h")
    blog, toot, manual = ok(api.get(path))["targets"]
    assert (blog["parent"], toot["published_at"]) == (True, "2027-03-01T12:00:00Z")
    assert toot["text"] == f"Cold brew at home {blog['url']}"
    assert manual["composer_url"].startswith("https://x.com/")
    assert ok(api.post(f"/content/targets/{manual['id']}/confirm"))["state"] == "published"
    assert refused(api.post(f"{path}/cancel"), 409)["code"] == "ILLEGAL_MOVE"

    def successes(period):
        log = ok(api.get(f"/content/activity?slot={slot['id']}&action=publish_success&{period}"))
        return {entry["target_id"] for entry in log["items"]} - {manual["id"]}

    assert successes("from=2027-03-01&to=2027-03-01") == {blog["id"], toot["id"]}
    assert successes("from=2027-03-01T12:30:00+01:00") == {toot["id"]}
    assert successes("to=2027-03-01 11:00") == {blog["id"]}
    assert successes("from=30m&to=now") == {toot["id"]}
    assert ok(api.get("/content/notices"))["items"]


def test_a_draft_is_edited_sent_back_cancelled_and_deleted(api, world):
    connect(api, world, "mastodon")
    slot = ok(api.post("/content/slots", json=post(scheduled_at=None, review=True)), 201)
    path = f"/content/slots/{slot['id']}"
    assert ok(api.patch(path, json={"text": "Better"}))["targets"][0]["text"] == "Better"
    assert ok(api.post(f"{path}/submit"))["status"] == "pending_review"
    assert ok(api.post(f"{path}/reject", json={"note": "Too short"}))["note"] == "Too short"
    assert ok(api.post(f"{path}/cancel"))["status"] == "cancelled"
    assert ok(api.post(f"{path}/redraft"))["status"] == "draft"
    ok(api.delete(path), 204)
    refused(api.get(path), 404)


def test_dead_letters_are_listed_and_replayed_only_once_confirmed(api, world):
    connect(api, world, "mastodon", retry=[])
    network = world.sandbox["mastodon"]
    network.chaos = lambda step: Fault.ERROR if step == "publish" else None
    slots = [ok(api.post("/content/slots", json=post(text=f"Post {n}")), 201) for n in range(3)]
    for _ in range(8):
        world.work("5m")
    network.chaos = lambda step: None
    dead = ok(api.get("/content/targets?code=DEAD_LETTER&channel=mastodon"))["items"]
    assert [target["error"]["code"] for target in dead] == ["DEAD_LETTER"] * 3

    assert ok(api.post("/content/targets/replay", json={"code": "DEAD_LETTER"}))["count"] == 3
    world.work()
    assert network.posts == []
    ok(api.post(f"/content/slots/{slots[0]['id']}/retry"))
    ok(api.post(f"/content/targets/{slots[1]['targets'][0]['id']}/retry"))
    assert ok(api.post("/content/targets/replay", json={"within": "1d", "confirm": True}))["count"] == 1
    world.work()
    assert len(network.posts) == 3


def test_a_pause_shows_its_backlog_and_a_target_can_be_moved_or_cancelled(api, world):
    connect(api, world, "mastodon")
    ok(api.patch("/content/workspace", json={"paused": True}))
    made = ok(api.post("/content/slots/batch", json={"items": [post()] * 3}), 201)["items"]
    moved, cancelled, left = (f"/content/targets/{slot['targets'][0]['id']}" for slot in made)
    later = "2027-03-02T09:00:00Z"
    assert ok(api.post(f"{moved}/reschedule", json={"scheduled_at": later}))["due_at"] == later
    assert ok(api.post(f"{cancelled}/cancel"))["state"] == "cancelled"
    assert ok(api.get("/content/targets/backlog")) == {
        "count": 1,
        "items": [ok(api.get(left))],
        "missed": 0,
        "being_looked_up": 0,
        "unchecked": {"count": 0, "items": []},
    }
    assert len(ok(api.get("/content/targets", params={"from": later, "to": later}))["items"]) == 1


def test_a_batch_is_all_or_nothing_and_lists_are_paged(api, world):
    world.manual("x")
    error = refused(api.post("/content/slots/batch", json={"items": [post("x"), post("y")]}), 422)
    assert error["message"].startswith("items.1: There is no channel called 'y'")
    refused(api.post("/content/slots/batch", json={"items": [post("x")] * 1001}), 422)
    ok(api.post("/content/slots/batch", json={"items": [post("x")] * 1000}), 201)
    first = ok(api.get("/content/slots?limit=500"))
    second = ok(api.get(f"/content/slots?limit=500&cursor={first['next_cursor']}"))
    assert len({slot["id"] for slot in first["items"] + second["items"]}) == 1000
    assert second["next_cursor"] is None


@both_databases
def test_the_same_idempotency_key_at_once_makes_one_slot_and_one_grant(api, world):
    world.manual("x")

    def at_once(path, body):
        with ThreadPoolExecutor(6) as pool:
            return list(
                pool.map(lambda _: api.post(path, json=body, headers={"Idempotency-Key": path}), range(6))
            )

    assert len({ok(reply, 201)["id"] for reply in at_once("/content/slots", post("x"))}) == 1
    assert len(ok(api.get("/content/slots"))["items"]) == 1
    assert (
        refused(at_once("/content/slots", post("x", text="Other"))[0], 422)["code"]
        == "IDEMPOTENCY_KEY_REUSED"
    )
    assert {ok(reply)["balance"] for reply in at_once("/content/credits", {"amount": 5})} == {5}
    assert [entry["amount"] for entry in ok(api.get("/content/credits/ledger"))["items"]] == [5]


def test_a_channel_is_found_by_name_or_id_and_never_shows_its_credentials(api, world):
    account = world.sandbox["mastodon"].account("me") | {"name": "Café news"}
    wrong = api.post("/content/channels", json=account | {"credentials": {"access_token": "not-the-token"}})
    assert refused(wrong, 422) and "not-the-token" not in wrong.text
    made = api.post("/content/channels", json=account)
    replies = [
        api.get(f"/content/channels/{ok(made, 201)['id']}"),
        api.patch("/content/channels/café news", json={"weekly_cap": 3}),
        api.post("/content/channels/Café news/test"),
    ]
    assert [ok(reply)["weekly_cap"] for reply in replies] == [None, 3, 3]
    for reply in (made, *replies, api.get("/content/channels"), api.get("/content/activity")):
        assert account["credentials"]["access_token"] not in reply.text
    preview = ok(api.post("/content/preview", json={"channel": "Café news", "text": "a" * 501}))
    assert (preview["length"], preview["limit"], len(preview["problems"])) == (501, 500, 1)
    ok(api.delete("/content/channels/Café news"), 204)
    refused(api.get("/content/channels/Café news"), 404)


def test_platforms_name_their_fields(api):
    listed = {platform["name"]: platform for platform in ok(api.get("/content/platforms"))["items"]}
    assert [field["name"] for field in listed["wordpress"]["credentials"]] == ["username", "app_password"]
    assert (listed["mastodon"]["needs_url"], listed["x"]["needs_url"]) == (True, False)


def test_an_agency_onboards_a_client_by_script(api, world, address):
    ok(api.post("/content/workspaces", json={"name": "Café", "timezone": "Europe/Paris"}), 201)
    there = {"X-Workspace": "Café".encode()}
    assert ok(api.post("/content/credits", json={"amount": 10}, headers=there))["metered"]
    assert ok(api.get("/content/credits")) == {"metered": False, "balance": 0, "held": 0}
    member = ok(api.post("/content/members", json={"email": "editor@example.com"}, headers=there), 201)
    assert (
        members.invitation(world.app, member["link"].removeprefix(f"{address}/invite/"))["workspace"]
        == "Café"
    )
    path = f"/content/members/{member['id']}"
    assert ok(api.patch(path, json={"role": "editor"}, headers=there))["role"] == "editor"
    ok(api.delete(path, headers=there), 204)

    key = ok(api.post("/content/keys", json={"name": "Client", "role": "editor"}, headers=there), 201)
    theirs = {"Authorization": f"Bearer {key['key']}"}
    assert [each["name"] for each in ok(api.get("/content/workspaces", headers=theirs))["items"]] == ["Café"]
    assert key["key"] not in api.get("/content/keys", headers=there).text
    ok(api.delete(f"/content/keys/{key['id']}", headers=there), 204)
    refused(api.get("/content/workspace", headers=theirs), 401)
    refused(api.get("/content/workspace", headers={"X-Workspace": "nowhere"}), 404)


def test_a_script_starts_a_sign_in_and_chooses_a_page(api, world, site, address):
    web.mount(site, world.app)
    network = world.sandbox["facebook"]
    network.pages["Second Page"] = ["CREATE_CONTENT"]
    app = {"client_id": network.client_id, "client_secret": network.client_secret, "url": network.url}
    ok(api.post("/content/apps", json=app | {"platform": "facebook", "instance": True}), 201)
    assert network.client_secret not in api.get("/content/apps").text
    started = ok(api.post("/content/sign-ins", json={"platform": "facebook"}), 201)
    assert started["url"].startswith(network.url)
    back = httpx.get(started["url"], trust_env=False).headers["Location"]
    assert back.startswith(f"{address}/connect/callback?")
    assert not httpx.get(back, trust_env=False).is_error

    path = f"/content/sign-ins/{started['id']}"
    label = ok(api.get(path))["choices"][1]["label"]
    assert ok(api.post(f"{path}/choose", json={"choice": 1, "name": "page"}), 201)["account"] == label
    ok(api.delete("/content/apps/facebook?instance=true"), 204)


def test_health_fails_while_a_due_post_is_not_being_worked(client, world):
    world.connect("mastodon")
    world.post("mastodon")
    assert ok(client.get("/healthz"))["status"] == "ok"
    world.clock.advance(5 * MINUTE)
    assert "no worker is running" in refused(client.get("/healthz"), 503)["message"]
    assert client.head("/healthz").status_code == 503
    world.work()
    ok(client.get("/healthz"))


def test_an_invitation_is_accepted_without_a_key_and_only_once(api, world, address):
    def invited(workspace):
        body, there = {"email": "new@example.com", "role": "editor"}, {"X-Workspace": workspace}
        link = ok(api.post("/content/members", json=body, headers=there), 201)["link"]
        return link.replace("/invite/", "/invitations/")

    mine, other = {"password": "a long enough password"}, {"password": "some other password"}
    ok(api.post("/content/workspaces", json={"name": "Client"}), 201)
    first, second = invited("default"), invited("Client")
    with httpx.Client(trust_env=False, timeout=60) as guest:
        assert ok(guest.get(first))["email"] == "new@example.com"
        refused(guest.post(first, json={"password": "short"}), 422)
        refused(guest.post(first, json={"password": "a" * 1_000_000}), 413)
        ok(guest.post(first, json=mine), 204)
        refused(guest.post(first, json=other), 404)

        refused(guest.post(second, json=other), 401)
        ok(guest.post(second, json=mine), 204)
    user = accounts.signed_in(world.app, accounts.sign_in(world.app, "new@example.com", mine["password"]))
    assert [caller.role for caller in accounts.callers(world.app, user).values()] == ["editor", "editor"]


def test_a_misspelt_parameter_is_refused_rather_than_ignored(api, world):
    world.manual("x")
    message = refused(api.get("/content/targets?status=failed"), 422)["message"]
    assert message.startswith("status: there is no such parameter") and "state" in message
    refused(api.post("/content/imports?channel=x&dryrun=true", content="Text,Time\nHello,now\n"), 422)
    assert ok(api.get("/content/slots?limit=5"))["items"] == []


def test_a_name_in_place_of_an_object_is_explained(api):
    error = refused(api.post("/content/slots", json={"text": "Hello", "targets": ["x"]}), 422)
    assert error["message"] == "targets.0: this has to be an object, in braces."


def test_a_channel_says_until_when_a_restore_keeps_evergreen_silent(client, world):
    world.configure(timezone="Europe/Berlin")
    world.connect("mastodon", evergreen={"per_week": 3, "cooldown": "10d"}, posting_times=["daily 12:00"])
    quarantine.apply(world.app, world.clock.now() - 3 * DAY)
    client.headers["Authorization"] = f"Bearer {owner_key(world.app)['key']}"
    assert ok(client.get("/content/channels/1"))["evergreen_silent_until"] == "2027-03-11T09:00:00Z"
    world.clock.advance(11 * DAY)
    assert ok(client.get("/content/channels/1"))["evergreen_silent_until"] is None
