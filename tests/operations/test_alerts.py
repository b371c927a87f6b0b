import email.policy
import hmac
import json
import logging
import threading
from base64 import b64decode, b64encode
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult
from sqlalchemy import select
from standardwebhooks import Webhook, WebhookVerificationError

from pressrun.actions import alerts, workspaces
from pressrun.actions.alerts import DestinationIn
from pressrun.actions.caller import Caller
from pressrun.alerts.delivery import CHORES, RETRIES
from pressrun.core.errors import BadInput, Forbidden, NotFound
from pressrun.core.time import Clock, parse_duration
from pressrun.store.schema.alerts import destinations
from tests.chores import do
from tests.servers.fixtures import free_port
from tests.sources.sites import Site
from tests.world import both_databases


class Receiver(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.seen.append((self.headers, self.rfile.read(int(self.headers["Content-Length"]))))
        self.send_response(self.server.status)
        for name, value in self.server.extra.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(self.path.encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def receiver(app):
    app.settings = replace(app.settings, private_hosts={"127.0.0.1"}, base_url="https://press.example")
    with ThreadingHTTPServer(("127.0.0.1", 0), Receiver) as server:
        server.seen, server.status, server.extra = [], 200, {}
        server.place = f"127.0.0.1:{server.server_port}/a-secret-path"
        server.events = lambda: [json.loads(body) for _, body in server.seen]
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def add(caller, receiver, scheme="http", **fields):
    return alerts.add(caller, DestinationIn(url=f"{scheme}://{receiver.place}", **fields))


def notify(world, message="It failed.", kind="failed", workspace_id=1, slot_id=None):
    with world.app.change("test", workspace_id) as change:
        change.journal.notify(workspace_id, kind, message, slot_id)


def tick(world, after=0):
    world.clock.advance(parse_duration(after) if isinstance(after, str) else after)
    for chore in CHORES:  # in order, so that a notice joins a delivery that is due at the same instant
        do(world, chore)


def test_a_person_is_told_in_the_screens_words_and_a_program_in_the_apis(world, receiver):
    add(world.owner, receiver, "json"), add(world.owner, receiver)
    notify(world, "The slot has expired. Change expires_at.")
    tick(world)
    (text,) = (event["message"] for event in receiver.events() if "message" in event)
    (data,) = (event["data"] for event in receiver.events() if "data" in event)
    assert "The post has expired. Change “Too late after”." in text
    assert data["notices"][0]["message"] == "The slot has expired. Change expires_at."


@both_databases
def test_a_review_reaches_a_webhook_at_once_signed_and_with_its_link(world, receiver):
    secret = add(world.owner, receiver)["secret"]
    world.connect("mastodon")
    slot = world.post("mastodon", review=True)
    tick(world)
    tick(world, "1d")
    [(headers, body)] = receiver.seen
    signed = f"{headers['webhook-id']}.{headers['webhook-timestamp']}.".encode() + body
    signature = b64encode(hmac.digest(b64decode(secret.removeprefix("whsec_")), signed, "sha256")).decode()
    assert headers["webhook-signature"] == f"v1,{signature}"
    [event] = receiver.events()
    assert event["type"] == "notice.review"
    assert event["data"]["notices"][0]["url"] == f"https://press.example/slots/{slot['id']}"
    assert alerts.every(world.owner)[0]["state"] == "working"


@both_databases
def test_a_storm_over_many_minutes_is_one_alert_and_one_summary(world, receiver):
    add(world.owner, receiver)
    for _ in range(40):
        notify(world)
        tick(world, "30s")
    notify(world, kind="reconnect")
    tick(world)
    tick(world, "5m")
    told = [(event["type"], event["data"]["count"]) for event in receiver.events()]
    assert told == [("notice.failed", 1), ("notice.reconnect", 1), ("notice.failed", 39)]
    notify(world)
    tick(world)
    assert len(receiver.seen) == 4


def test_a_storm_that_never_calms_is_told_every_half_hour(world, receiver):
    add(world.owner, receiver)
    for _ in range(33):
        notify(world)
        tick(world, "1m")
    assert [event["data"]["count"] for event in receiver.events()] == [1, 31]


def test_a_reminder_waits_for_its_time(world, receiver):
    add(world.owner, receiver)
    world.manual("reddit", options={"subreddit": "coffee"}, release="+2h")
    world.post("reddit", text=None, article={"url": Site(world.sandbox).url, "title": "Cold brew"})
    world.work("119m"), tick(world)
    assert not receiver.seen
    world.work("1m"), tick(world)
    assert [event["type"] for event in receiver.events()] == ["notice.manual"]


@both_databases
def test_retries_back_off_keep_their_id_and_end(world, receiver):
    add(world.owner, receiver)
    receiver.status = 500
    notify(world)
    tick(world)
    for tries, delay in enumerate(RETRIES, 1):
        tick(world, delay - 1)
        assert len(receiver.seen) == tries
        tick(world, 1)
    tick(world, "9d")
    assert len(receiver.seen) == len(RETRIES) + 1
    assert len({(headers["webhook-id"], body) for headers, body in receiver.seen}) == 1
    [view] = alerts.every(world.owner)
    assert (view["state"], view["error"]) == ("failing", "The receiver answered HTTP 500.")


def test_retry_after_is_honoured(world, receiver):
    add(world.owner, receiver)
    receiver.status, receiver.extra = 429, {"Retry-After": "600"}
    notify(world)
    tick(world)
    tick(world, "9m")
    assert len(receiver.seen) == 1
    tick(world, "1m")
    assert len(receiver.seen) == 2


def test_410_disables_a_webhook_until_a_test_succeeds(world, receiver):
    id = add(world.owner, receiver)["id"]
    receiver.status = 410
    for _ in range(2):
        notify(world)
        tick(world, "1h")
    assert len(receiver.seen) == 1
    assert alerts.every(world.owner)[0]["state"] == "disabled"
    assert not alerts.covered(world.owner)
    receiver.status = 200
    assert alerts.test(world.owner, id)["state"] == "working"


def test_an_admins_webhook_does_not_reach_a_private_address(world, receiver):
    world.app.settings = replace(world.app.settings, private_hosts=frozenset())
    id = add(world.caller("admin"), receiver)["id"]
    with pytest.raises(BadInput, match="private address"):
        alerts.test(world.owner, id)
    assert not receiver.seen


@pytest.mark.parametrize("everywhere", [False, True])
def test_the_owners_webhook_may_be_private_as_their_channels_may(world, receiver, everywhere):
    world.app.settings = replace(world.app.settings, private_hosts=frozenset())
    add(world.owner, receiver, all_workspaces=everywhere)
    notify(world)
    tick(world)
    assert [event["type"] for event in receiver.events()] == ["notice.failed"]


@pytest.mark.filterwarnings(
    "ignore:Requiring AUTH", "ignore:Session.login_data"
)  # the server's, about itself
def test_an_email_reaches_a_real_mail_server_that_asks_for_a_password(world, receiver):
    class Mailbox(list):
        async def handle_DATA(self, server, session, envelope):
            self.append(envelope)
            return "250 OK"

    def check(server, session, envelope, mechanism, given):
        return AuthResult(success=(given.login, given.password) == (b"press", b"p@ss"), handled=False)

    mailbox, port = Mailbox(), free_port()
    guarded = {"authenticator": check, "auth_required": True, "auth_require_tls": False}
    server = Controller(mailbox, "127.0.0.1", port, server_hostname="localhost", **guarded)
    server.start()
    try:
        url = f"mailto://press:p%40ss@127.0.0.1:{port}?from=press@example.com&to=team@example.com"
        alerts.add(world.owner, DestinationIn(url=url))
        notify(world, "“Café <b>crème</b>” failed.", slot_id=7)
        tick(world)
        wrong = alerts.add(world.owner, DestinationIn(url=url.replace("p%40ss", "guess")))
        with pytest.raises(BadInput, match="did not arrive"):
            alerts.test(world.owner, wrong["id"])
    finally:
        server.stop()
    [envelope] = mailbox
    message = email.message_from_bytes(envelope.content, policy=email.policy.default)
    assert (envelope.rcpt_tos, message["Subject"]) == (["team@example.com"], "Pressrun: failed to post")
    text = message.get_body(["plain"]).get_content()
    assert "“Café ‹b›crème‹/b›” failed." in text
    assert "https://press.example/slots/7" in text


def test_a_receiver_with_the_formats_own_library_verifies_an_alert_and_refuses_a_changed_one(world, receiver):
    world.clock.advance(Clock().now() - world.clock.now())  # the library compares with the machine's time
    verifier = Webhook(add(world.owner, receiver)["secret"])
    notify(world, "“Café” failed.")
    tick(world)
    [(headers, body)] = receiver.seen
    assert verifier.verify(body, dict(headers))["data"]["notices"][0]["message"] == "“Café” failed."
    with pytest.raises(WebhookVerificationError):
        verifier.verify(body.replace(b"failed.", b"passed."), dict(headers))


def test_apprise_gets_text_that_pings_no_one(world, receiver):
    add(world.owner, receiver, "json")
    notify(world, "@everyone <!channel> <@U1> [bank](https://example.com)", slot_id=7)
    tick(world)
    [sent] = receiver.events()
    assert sent["title"] == "Pressrun: failed to post"
    assert not any(markup in sent["message"] for markup in ("@everyone", "<", "@U1", "]("))
    assert "everyone" in sent["message"]
    assert sent["message"].endswith("\nhttps://press.example/slots/7")


@pytest.mark.parametrize("scheme", ["json", "http"])
def test_the_address_is_never_stored_shown_or_logged(world, receiver, caplog, capfd, scheme):
    caplog.set_level(logging.DEBUG)
    added = add(world.owner, receiver, scheme)
    receiver.status = 401
    notify(world)
    tick(world)
    with world.app.database.read() as connection:
        stored = connection.execute(select(destinations)).one()
    assert "HTTP 401" in stored.error
    shown = added, alerts.every(world.owner), tuple(stored), caplog.text, capfd.readouterr()
    assert "a-secret-path" not in str(shown)


@both_databases
def test_the_owner_hears_of_all_workspaces_and_an_admin_of_their_own(world, receiver):
    other = workspaces.create(world.owner, workspaces.WorkspaceIn(name="Client"))["id"]
    admin = Caller(world.app, "admin", other, "admin")
    everywhere = add(world.owner, receiver, all_workspaces=True)
    own = add(admin, receiver)
    notify(world)
    notify(world, workspace_id=other)
    tick(world)
    heard = [
        sorted(notice["workspace"] for notice in event["data"]["notices"]) for event in receiver.events()
    ]
    assert sorted(heard) == [["Client"], ["Client", "default"]]
    assert [view["id"] for view in alerts.every(admin)] == [own["id"]]
    for act in (alerts.test, alerts.remove):
        with pytest.raises(NotFound):
            act(admin, everywhere["id"])
        with pytest.raises(NotFound):
            act(world.caller("admin"), own["id"])
    alerts.remove(admin, own["id"])
    assert alerts.every(admin) == []


@pytest.mark.parametrize(
    ("role", "scheme", "fields"),
    [("admin", "json", {}), ("admin", "http", {"all_workspaces": True}), ("editor", "http", {})],
)
def test_who_may_not_add_a_destination(world, receiver, role, scheme, fields):
    with pytest.raises(Forbidden):
        add(world.caller(role), receiver, scheme, **fields)


@pytest.mark.parametrize("url", ["", "me@example.com", "nosuch://x", "https://", "https://a:b@example.com/"])
def test_an_unusable_address_is_refused(world, url):
    with pytest.raises(BadInput):
        alerts.add(world.owner, DestinationIn(url=url))


def test_a_pasted_slack_address_goes_through_apprise(world):
    view = alerts.add(world.owner, DestinationIn(url="https://hooks.slack.com/services/T000/B000/XXXX"))
    assert (view["kind"], view["name"], view["secret"]) == ("apprise", "Slack", None)


@both_databases
def test_several_workers_tell_each_notice_once(world, receiver):
    add(world.owner, receiver)

    def busy(number):
        notify(world, f"Failure {number}")
        do(world, *CHORES)

    with ThreadPoolExecutor(4) as workers:
        list(workers.map(busy, range(40)))
    tick(world, "5m")
    told = [notice["message"] for event in receiver.events() for notice in event["data"]["notices"]]
    assert sorted(told) == sorted(f"Failure {number}" for number in range(40))
    assert len(receiver.seen) == 2
