import asyncio
import email.policy
import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
from aiosmtpd.controller import Controller

from pressrun.actions.clients import access, links, reviewing
from pressrun.alerts import client_reminders
from pressrun.automation import retention
from pressrun.core.errors import BadInput, NotFound
from pressrun.core.time import parse_duration
from pressrun.worker.chores import Chore, Run
from tests.chores import do
from tests.servers.fixtures import free_port
from tests.world import both_databases


class Mailbox(list):
    refuses = False

    async def handle_DATA(self, server, session, envelope):
        self.append(envelope)
        return "550 No such user" if self.refuses else "250 OK"


@pytest.fixture
def mailbox(app):
    mailbox, port = Mailbox(), free_port()
    url = f"mailto://127.0.0.1:{port}/a@example.com?from=press@example.com&to=b@example.com&bcc=c@example.com"
    app.settings = replace(app.settings, mail_url=url, base_url="https://press.example.com")
    server = Controller(mailbox, "127.0.0.1", port, server_hostname="localhost")
    server.start()
    yield mailbox
    server.stop()


def start(world, **fields):
    """At noon, with one post that is due in ten days."""
    world.connect("mastodon")
    world.clock.advance(parse_duration("3h"))
    world.post("mastodon", at="2027-03-11T12:00Z", review=True)
    url = links.create(world.owner, links.LinkIn(kind="review", name="Acme", **fields), "")["url"]
    return access.open_link(world.app, url.rpartition("/")[2])


def after(world, duration):
    world.clock.advance(parse_duration(duration))
    do(world, client_reminders.CHORE)
    return [notice["message"] for notice in world.notices("client")]


@both_databases
def test_the_team_is_reminded_by_day_and_more_often_as_the_time_nears(world):
    client = start(world)
    counts = [len(after(world, wait)) for wait in ("2d", "1d", "1h", "3d10h", "13h", "1d", "1d")]
    assert counts == [0, 1, 1, 1, 2, 3, 4]
    assert after(world, "1h")[0].startswith("Acme has yet to review 1 post. The next is planned for")
    reviewing.comment(client, 1, 1, "Not this one")
    assert len(after(world, "9d")) == 5  # the comment's own


def test_a_mail_goes_to_the_client_alone_with_a_link_that_ends_with_the_first(world, mailbox):
    client = start(world, email="ann+posts@example.com")
    assert after(world, "3d") == after(world, "1h") == []
    [envelope] = mailbox
    mail = email.message_from_bytes(envelope.content, policy=email.policy.default)
    assert (envelope.rcpt_tos, mail["Subject"]) == (["ann+posts@example.com"], "default: 1 post to review")
    [token] = re.findall(r"https://press.example.com/c/(\S+)", mail.get_body().get_content())
    assert access.open_link(world.app, token).link.id == client.link.id
    mailbox.refuses = True
    assert "The reminder to ann+posts@example.com failed" in after(world, "3d")[0]
    links.revoke(world.owner, client.link.id)
    with pytest.raises(NotFound):
        access.open_link(world.app, token)


@pytest.mark.parametrize("address", ["zoë@example.com", "ann.@example.com", "a@example.com,b@example.com"])
def test_an_address_that_could_not_be_mailed_is_refused_at_once(world, address):
    with pytest.raises(BadInput, match="give one address"):
        start(world, email=address)


@both_databases
def test_workers_who_remind_at_the_same_time_send_one_mail(world, mailbox):
    start(world, email="ann@example.com")
    world.clock.advance(parse_duration("3d"))
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: asyncio.run(client_reminders.CHORE.do(Run(world.app, None, 0))), range(4)))
    assert len(mailbox) == 1


def test_an_address_is_refused_where_no_mail_can_be_sent(world):
    with pytest.raises(BadInput, match="sends no mail"):
        start(world, email="ann@example.com")


def test_an_expired_link_is_forgotten_after_the_retention_time(world):
    start(world, expires_in="1d")
    for wait, left in (("30d", [True]), ("2d", [])):
        assert after(world, wait) == []
        do(world, Chore("retention", retention.prune, every=1000))
        assert [each["expired"] for each in links.search(world.owner)["items"]] == left
