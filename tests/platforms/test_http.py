"""The door for outbound HTTP, against servers that these tests start on loopback."""

import asyncio
import gzip
import io
from contextlib import asynccontextmanager, suppress
from email.utils import formatdate

import pytest
from aiohttp import web
from aiohttp.client_proto import ResponseHandler

from pressrun.core.errors import BadInput, Code
from pressrun.core.time import LONGEST, MINUTE, SECOND, from_iso
from pressrun.net import guard
from pressrun.net.forms import Upload
from pressrun.net.http import MAX_REDIRECTS, Http, Oversized
from pressrun.net.reply import Reply
from pressrun.net.verdicts import Reconnect, Rejected, Retry, Unknown, Wait
from pressrun.platforms.connection import Connection
from tests.servers.fixtures import free_port

NOW = from_iso("2027-03-01T09:00:00Z")
OK = b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok"


class Site:
    """Records its requests. `?to=` redirects, and `/loop` redirects to itself."""

    def __init__(self, sandbox):
        self.requests = []
        app = web.Application()
        app.router.add_route("*", "/{path:.*}", self.answer)
        self.url = sandbox.serve(app)

    async def answer(self, request):
        self.requests.append(request)
        if to := "/loop" if request.path == "/loop" else request.query.get("to"):
            return web.Response(status=302, headers={"Location": to}, text="Moved")
        return web.Response(body=await request.read() or b"here", headers={"Set-Cookie": "who=ann"})


@pytest.fixture
def site(sandbox):
    return Site(sandbox)


@pytest.fixture
async def guarded(clock):
    async with Http(clock) as door:
        yield door


@asynccontextmanager
async def raw_server(behave):
    """A server that need not speak HTTP properly. It hangs up when `behave` returns."""
    tasks = []

    async def serve(reader, writer):
        tasks.append(asyncio.current_task())
        with suppress(OSError, asyncio.IncompleteReadError, asyncio.CancelledError):
            await behave(reader, writer)
        writer.close()

    async with await asyncio.start_server(serve, "127.0.0.1", 0) as server:
        try:
            yield f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks)


def head(reader):
    return reader.readuntil(b"\r\n\r\n")


async def silent(reader, writer):
    await reader.read()


def http_date(instant):
    return formatdate(instant // SECOND, usegmt=True)


@pytest.mark.parametrize(
    "address", ["93.184.216.34", "2606:2800:220:1::1", "::ffff:93.184.216.34", "64:ff9b::5db8:d822"]
)
def test_a_public_address_passes(address):
    assert guard.is_public(address)


@pytest.mark.parametrize(
    "address",
    [
        *("127.0.0.1", "0.0.0.0", "10.1.2.3", "172.16.0.1", "192.168.1.1", "169.254.1.1", "100.64.0.1"),
        *("224.0.0.1", "255.255.255.255", "::", "::1", "fe80::1%eth0", "fc00::1", "fec0::1", "ff0e::1"),
        *("::ffff:10.1.2.3", "::10.1.2.3", "::ffff:0:10.1.2.3", "64:ff9b::10.1.2.3", "64:ff9b:1::10.1.2.3"),
        *("2002:a01:203::1", "2001::1", "127.1", "0177.0.0.1", "2130706433", "example.com", ""),
    ],
)
def test_any_other_address_does_not(address):
    assert not guard.is_public(address)


def test_an_origin_is_scheme_host_and_port():
    assert guard.origin("HTTPS://ann@Example.com/a?b") == guard.origin("https://example.com:443")
    others = ("https://example.com", "http://example.com:443", "https://example.com:8443")
    assert len({guard.origin(url) for url in others}) == 3


@pytest.mark.parametrize(
    "url", ["example.com", "file:///notes", "ftp://example.com:21", "https://", "http://[", "http://a:99999"]
)
def test_only_a_web_address_has_an_origin(url):
    with pytest.raises(BadInput, match="not a web address"):
        guard.origin(url)


@pytest.mark.parametrize(
    "host", ["127.0.0.1", "localhost", "127.1", "2130706433", "[::ffff:127.0.0.1]", "１２７.0.0.1"]
)
async def test_a_private_server_is_refused_however_it_is_spelled(guarded, site, host):
    with pytest.raises(Rejected, match="PRESSRUN_PRIVATE_HOSTS") as refusal:
        await guarded.request("GET", site.url.replace("127.0.0.1", host))
    assert refusal.value.code is Code.PERMISSION_DENIED
    assert not site.requests


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
async def test_trust_covers_one_origin_and_one_call(guarded, site, sandbox, host):
    url, other = (server.url.replace("127.0.0.1", host) for server in (site, Site(sandbox)))
    assert (await guarded.request("GET", url, trusted={guard.origin(url)})).body == b"here"
    with pytest.raises(Rejected):
        await guarded.request("GET", other, trusted={guard.origin(url)})
    with pytest.raises(Rejected):
        await guarded.request("GET", url)


async def test_a_redirect_is_checked_at_each_hop(guarded, site, sandbox):
    inner = Site(sandbox)
    url = f"{site.url}/?to=/?to={inner.url}/end"
    with pytest.raises(Rejected, match="private address"):
        await guarded.fetch(url, trusted={site.url})
    assert (len(site.requests), inner.requests) == (2, [])
    reply = await guarded.fetch(url, trusted={site.url, inner.url})
    assert (reply.body, reply.url) == (b"here", f"{inner.url}/end")


async def test_credentials_do_not_follow_a_redirect_to_another_origin(http, site, sandbox):
    other = Site(sandbox)
    await http.fetch(f"{site.url}/?to=/?to={other.url}", headers={"Authorization": "secret", "Accept": "a/b"})
    seen = [(r.headers.get("Authorization"), r.headers["Accept"]) for r in site.requests + other.requests]
    assert seen == [("secret", "a/b"), ("secret", "a/b"), (None, "a/b")]


@pytest.mark.parametrize("to", ["file:///notes", "http://%5B"])
async def test_a_redirect_to_no_web_address_is_refused(http, site, to):
    with pytest.raises(Rejected, match="not a web address"):
        await http.fetch(f"{site.url}/?to={to}")


async def test_redirects_end(http, site):
    with pytest.raises(Retry, match="redirected more than"):
        await http.fetch(f"{site.url}/loop")
    assert len(site.requests) == MAX_REDIRECTS + 1


async def test_a_call_follows_no_redirect_and_keeps_no_cookie(guarded, site):
    url = site.url.replace("127.0.0.1", "localhost")
    connection = Connection(guarded, url, {}, trusted={url})
    await connection.call("GET", "/")
    assert (await connection.call("POST", "/", params={"to": "/elsewhere"})).status == 302
    assert [request.headers.get("Cookie") for request in site.requests] == [None, None]


@pytest.mark.parametrize("method", ["PUT", "POST", "DELETE"])
async def test_a_request_is_not_repeated_when_a_kept_connection_breaks(http, method):
    heads = []

    async def answer_once(reader, writer):
        heads.append(await head(reader))
        writer.write(OK)
        heads.append(await head(reader))

    async with raw_server(answer_once) as url:
        await http.request("GET", url)
        with pytest.raises(Unknown, match="broke"):
            await http.request(method, url)
    assert [sent.split()[0].decode() for sent in heads] == ["GET", method]


async def test_a_connection_is_not_kept_when_the_caller_says_close(http):
    async def answer_once(reader, writer):
        await head(reader)
        writer.write(OK)
        await head(reader)

    async with raw_server(answer_once) as url:
        replies = [await http.request("POST", url, headers={"Connection": "close"}) for _ in range(2)]
    assert [reply.body for reply in replies] == [b"ok", b"ok"]


async def test_a_reply_may_have_no_body_or_end_with_its_connection(http):
    heads = []

    async def answer(reader, writer):
        heads.append(await head(reader))
        writer.write(OK.removesuffix(b"ok"))
        heads.append(await head(reader))
        writer.write(b"HTTP/1.0 200 OK\r\n\r\nto the end")

    async with raw_server(answer) as url:
        replies = [await http.request(method, url) for method in ("HEAD", "GET")]
    assert [reply.body for reply in replies] == [b"", b"to the end"]
    assert [sent.count(b"User-Agent: Pressrun/") for sent in heads] == [1, 1]


@pytest.mark.parametrize("begun", [b"", OK[:-1]])
async def test_a_connection_whose_reply_was_given_up_is_closed(http, begun):
    """The rest of that reply would otherwise be taken for the next call's."""
    closed = asyncio.Event()

    async def stall(reader, writer):
        await head(reader)
        writer.write(begun)
        await reader.read()
        closed.set()

    async with raw_server(stall) as url:
        with pytest.raises(Unknown, match="did not answer"):
            await http.request("POST", url, timeout=200)
        await asyncio.wait_for(closed.wait(), 2)


async def test_a_reply_that_nobody_asked_for_is_not_the_next_calls(http, monkeypatch):
    writers, arrived, receive = [], asyncio.Event(), ResponseHandler.data_received
    monkeypatch.setattr(ResponseHandler, "data_received", lambda *given: (receive(*given), arrived.set()))

    async def answer_once(reader, writer):
        writers.append(writer)
        await head(reader)
        writer.write(OK)
        await reader.read()

    async with raw_server(answer_once) as url:
        await http.request("GET", url)
        arrived.clear()
        writers[0].write(OK.replace(b"ok", b"no"))
        await arrived.wait()
        with pytest.raises(Retry, match="before the request"):
            await http.request("POST", url, body=b"post")
        assert (await http.request("POST", url, body=b"post")).body == b"ok"


async def test_an_upload_that_was_given_up_does_not_go_on(http):
    """Its socket and its bytes would otherwise be kept for as long as the server does not read."""
    size, given_up, received = 30_000_000, asyncio.Event(), asyncio.Future()

    async def refuse(reader, writer):
        await head(reader)
        writer.write(b"HTTP/1.1 413 Too large\r\nContent-Length: 0\r\n\r\n")
        await given_up.wait()
        received.set_result(len(await reader.read()))

    async with raw_server(refuse) as url:
        with pytest.warns(ResourceWarning, match="large body"):
            assert (await http.request("POST", url, body=bytes(size))).status == 413
        given_up.set()
        assert await received < size


@pytest.mark.parametrize("name", ["User-Agent", "user-agent"])
async def test_a_callers_user_agent_replaces_ours(http, site, name):
    await http.request("GET", site.url, headers={name: "Bot"})
    assert site.requests[0].headers.getall("User-Agent") == ["Bot"]


@pytest.mark.parametrize("login", ["ann:пароль", "a%3Ab:secret"])
async def test_a_login_that_http_cannot_carry_is_refused_without_being_shown(http, site, login):
    with pytest.raises(Rejected, match=r"^The user name or password in the address of 127\.0\.0\.1 cannot"):
        await http.fetch(site.url.replace("//", f"//{login}@"))
    assert not site.requests


async def test_a_failure_to_connect_surely_sent_nothing_and_names_only_the_host(http):
    with pytest.raises(Retry, match=r"Could not connect to 127\.0\.0\.1") as retry:
        await http.request("POST", f"http://127.0.0.1:{free_port()}/hooks/secret")
    assert "secret" not in retry.value.message


async def test_a_failed_or_stalled_handshake_surely_sent_nothing(http):
    async def plain(reader, writer):
        writer.write(OK)

    for behave in (plain, silent):
        async with raw_server(behave) as url:
            with pytest.raises(Retry, match="Could not connect"):
                await http.request("POST", url.replace("http:", "https:"), timeout=SECOND)


async def test_silence_after_the_request_is_unknown(http):
    async with raw_server(silent) as url:
        with pytest.raises(Unknown, match="did not answer within 500ms"):
            await http.request("POST", url, timeout=500)


@pytest.mark.parametrize("answer", [OK[:-1], b"not HTTP\r\n\r\n"])
async def test_a_broken_reply_is_unknown(http, answer):
    async def behave(reader, writer):
        await head(reader)
        writer.write(answer)

    async with raw_server(behave) as url:
        with pytest.raises(Unknown, match="broke"):
            await http.request("POST", url)


@pytest.mark.parametrize("packed", [False, True])
async def test_an_endless_reply_is_abandoned(http, packed):
    async def pour(reader, writer):
        await head(reader)
        writer.write(b"HTTP/1.1 200 OK\r\n" + b"Content-Encoding: gzip\r\n" * packed + b"\r\n")
        sink = gzip.GzipFile(fileobj=writer, mode="wb") if packed else writer
        while True:
            sink.write(bytes(1_000_000))
            await writer.drain()
            await asyncio.sleep(0)

    async with raw_server(pour) as url:
        with pytest.raises(Oversized, match="limit of 16,000,000 bytes"):
            await http.request("GET", url)


async def test_a_download_holds_only_the_final_body(http, site):
    file = io.BytesIO()
    reply = await http.fetch(f"{site.url}/?to=/end", into=file)
    assert (file.getvalue(), reply.body) == (b"here", b"")


async def test_files_and_forms_arrive_whole(http, site, tmp_path):
    (tmp_path / "film").write_bytes(b"frames")
    connection = Connection(http, site.url, {})
    assert (await connection.call("PUT", "/", body=tmp_path / "film")).body == b"frames"
    assert (await connection.call("POST", "/", form={"a": "b&c=é"})).body == b"a=b%26c%3D%C3%A9"
    form = (
        await connection.call("POST", "/", multipart={"alt": "Café", "file": Upload(b"dots", "a.png")})
    ).text
    assert all(part in form for part in ("\r\n\r\nCafé\r\n", 'filename="a.png"', "\r\n\r\ndots\r\n"))


async def test_a_missing_file_surely_sent_nothing(http, site, tmp_path):
    with pytest.raises(Retry, match="could not be read"):
        await http.request("POST", site.url, body=tmp_path / "gone")
    assert not site.requests


@pytest.mark.parametrize(
    ("status", "verdict", "code"),
    [
        (429, Retry, None),
        (401, Reconnect, None),
        *[(status, Rejected, Code.PERMISSION_DENIED) for status in (301, 308, 403)],
        *[(status, Rejected, Code.CONTENT_REJECTED) for status in (400, 422)],
        *[(status, Unknown, None) for status in (200, 302, 408, 499, 500, 503, 504)],
    ],
)
def test_what_a_status_means(status, verdict, code):
    setback = Reply(status, {}, b"", NOW).setback("Their words")
    assert (type(setback), getattr(setback, "code", None)) == (verdict, code)
    assert f"HTTP {status}: Their words" in setback.message


@pytest.mark.parametrize("status", [429, 503])
@pytest.mark.parametrize(
    ("headers", "delay"),
    [
        ({"Retry-After": "120"}, 2 * MINUTE),
        ({"Retry-After": http_date(NOW + 2 * MINUTE)}, 2 * MINUTE),
        ({"Retry-After": http_date(NOW - 3 * MINUTE), "Date": http_date(NOW - 5 * MINUTE)}, 2 * MINUTE),
        ({"Retry-After": "0"}, SECOND),
        ({"Retry-After": http_date(NOW - MINUTE)}, SECOND),
        ({"Retry-After": "9" * 30}, LONGEST),
    ],
)
def test_retry_after_holds_the_channel_until_a_moment_to_come(status, headers, delay):
    wait = Reply(status, headers, b"", NOW).setback()
    assert (type(wait), wait.until, wait.whole_channel) == (Wait, NOW + delay, True)


@pytest.mark.parametrize("value", ["", "soon", "nan", "inf"])
def test_an_unreadable_retry_after_names_no_reset(value):
    assert type(Reply(429, {"Retry-After": value}, b"", NOW).setback()) is Retry


def test_a_networks_own_reset_counts_only_on_a_rate_limit():
    assert Reply(429, {"Retry-After": "5"}, b"", NOW).setback(reset=NOW + MINUTE).until == NOW + MINUTE
    assert type(Reply(503, {}, b"", NOW).setback(reset=NOW + MINUTE)) is Unknown


@pytest.mark.parametrize("ahead", [-5 * MINUTE, 0, 5 * MINUTE])
def test_the_earliest_stamp_follows_the_networks_clock(ahead):
    reply = Reply(200, {"Date": http_date(NOW + ahead)}, b"", NOW)
    assert reply.earliest(NOW - MINUTE) == NOW - MINUTE + ahead - SECOND
