"""All outbound HTTP goes through here, and so past the address guard.

It uses aiohttp's connectors without a session. What a session adds is unwanted here: cookies, redirects, and
sending a request again when its connection breaks.
"""

import asyncio
import math
import socket
from collections.abc import Collection, Mapping
from contextlib import ExitStack, suppress
from functools import lru_cache
from pathlib import Path
from time import monotonic
from typing import IO, Any, Self
from urllib.parse import urljoin

import aiohttp
from aiohttp import hdrs
from aiohttp.abc import ResolveResult
from aiohttp.connector import Connection
from yarl import URL

from pressrun import __version__
from pressrun.core.errors import BadInput, Code
from pressrun.core.time import SECOND, Clock, Duration, format_duration
from pressrun.net import guard
from pressrun.net.forms import Form, Upload
from pressrun.net.reply import Reply
from pressrun.net.verdicts import Rejected, Retry, Unknown

MAX_REPLY = 16_000_000
MAX_REDIRECTS = 5
_READ_AT_ONCE = 256_000  # bytes; streaming a smaller file saves no memory, and needs a thread


class Oversized(Unknown):
    """The reply passed its limit and was abandoned."""


class _Private(OSError):
    pass


class _PublicResolver(aiohttp.ThreadedResolver):
    """Checks the very addresses that are then dialled, so a name cannot change its answer in between."""

    async def resolve(
        self, host: str, port: int = 0, family: socket.AddressFamily = socket.AF_INET
    ) -> list[ResolveResult]:
        found = await super().resolve(host, port, family)
        if not all(guard.is_public(result["host"]) for result in found):
            raise _Private
        return found


class _Punctual(aiohttp.ClientRequest):
    """Sends nothing once its time is up. A process that was frozen gets here before its timers fire."""

    DEFAULT_HEADERS = aiohttp.ClientRequest.DEFAULT_HEADERS | {hdrs.USER_AGENT: f"Pressrun/{__version__}"}
    deadline = 0.0  # by the monotonic clock

    async def write_bytes(self, *arguments: Any, **options: Any) -> None:
        if monotonic() < self.deadline:
            await super().write_bytes(*arguments, **options)


class Http:
    """Belongs to one event loop. Error texts name the host only, because some addresses hold a secret."""

    def __init__(self, clock: Clock, private_hosts: Collection[str] = ()) -> None:
        self.clock = clock
        self._private_hosts = private_hosts
        self._pools: dict[tuple[bool, bool], aiohttp.TCPConnector] = {}

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        for pool in self._pools.values():
            await pool.close()

    async def request(
        self,
        method: str,
        url: str,
        *,
        headers: Mapping[str, str] | None = None,
        body: bytes | Path | Form | None = None,
        timeout: Duration = 30 * SECOND,
        trusted: Collection[str] = (),
        limit: int = MAX_REPLY,
        into: IO[bytes] | None = None,
    ) -> Reply:
        """Raises Retry if the request surely did not leave, and Unknown if it may have."""
        address, host, exempt = self._guarded(url, trusted)
        loop, deadline = asyncio.get_running_loop(), monotonic() + timeout / SECOND
        pool = self._pool(exempt, once=headers is not None and headers.get("Connection") == "close")
        with ExitStack() as files:
            data = body if body is None or isinstance(body, bytes) else _stream(body, files)
            try:
                request = _Punctual(method, address, headers=headers, data=data, loop=loop)
            except ValueError:
                message = f"The user name or password in the address of {host} cannot be sent over HTTP."
                raise Rejected(Code.PERMISSION_DENIED, message) from None
            request.deadline = deadline
            connection = await _connect(pool, request, timeout)
            try:
                async with asyncio.timeout(deadline - monotonic()):
                    response = await request.send(connection)
                    await response.start(connection)
                    content = await _read(response, limit, into)
            except TimeoutError:
                raise Unknown(f"{host} did not answer within {format_duration(timeout)}") from None
            except (aiohttp.ClientError, OSError) as error:
                raise Unknown(f"The connection to {host} broke ({type(error).__name__})") from None
            finally:
                # After a whole exchange, the connection is back in its pool, and neither of these touches it.
                if connection.transport is not None:
                    connection.transport.abort()  # closing alone would wait to send the rest of an upload
                (request.response or connection).close()
        return Reply(response.status, response.headers, content, self.clock.now())

    async def fetch(self, url: str, *, headers: Mapping[str, str] | None = None, **options: Any) -> Reply:
        """GET a page or file as `request` does, following redirects; the guard sees every hop."""
        location, home = url, ""
        for _ in range(MAX_REDIRECTS + 1):
            try:
                url = urljoin(url, location) if home else url
                address = URL(url)
                origin = guard.origin(url)
            except (BadInput, ValueError):
                raise Rejected(Code.PERMISSION_DENIED, "That is not a web address.") from None
            home = home or origin
            if headers and origin != home:
                headers = {name: value for name, value in headers.items() if name.lower() != "authorization"}
            reply = await self.request("GET", str(address), headers=headers, **options)
            if reply.status not in (301, 302, 303, 307, 308) or "Location" not in reply.headers:
                reply.url = url
                return reply
            location = reply.headers["Location"]
        raise Retry(f"{address.host} redirected more than {MAX_REDIRECTS} times")

    async def connect_ahead(
        self, origin: str, count: int, trusted: Collection[str], timeout: Duration
    ) -> None:
        """Open connections for calls that are about to be made. This sends nothing, and cannot fail."""
        with suppress(Rejected, TimeoutError), ExitStack() as opened:
            address, _, exempt = self._guarded(origin, trusted)
            pool = self._pool(exempt, once=False)
            request = aiohttp.ClientRequest("GET", address, loop=asyncio.get_running_loop())

            async def connect() -> None:
                with suppress(Rejected, Retry):
                    # Each is held until the end, or the next would be given the same one.
                    opened.callback((await _connect(pool, request, timeout)).release)

            async with asyncio.timeout(timeout / SECOND), asyncio.TaskGroup() as group:
                for _number in range(count):
                    group.create_task(connect())

    def _guarded(self, url: str, trusted: Collection[str]) -> tuple[URL, str, bool]:
        """The address, its host, and whether that may be private."""
        address, origin, host = _parse(url)
        exempt = origin in trusted or host in self._private_hosts
        # Literal addresses never reach the resolver.
        if not exempt and (":" in host or host.replace(".", "").isdigit()) and not guard.is_public(host):
            raise _refusal(host)
        return address, host, exempt

    def _pool(self, exempt: bool, once: bool) -> aiohttp.TCPConnector:
        # Separate pools, so that a connection opened for a trusted address never serves a guarded call.
        if (exempt, once) not in self._pools:
            resolver = aiohttp.ThreadedResolver() if exempt else _PublicResolver()
            # Many servers drop an idle connection at 5 s, and a post sent into that gap is in doubt.
            reuse: dict[str, Any] = {"force_close": True} if once else {"keepalive_timeout": 4}
            self._pools[exempt, once] = aiohttp.TCPConnector(limit=0, resolver=resolver, **reuse)
        return self._pools[exempt, once]


async def _connect(
    pool: aiohttp.TCPConnector, request: aiohttp.ClientRequest, timeout: Duration
) -> Connection:
    """A connection that is ready for the request. Nothing has been sent if this fails."""
    try:
        connection = await pool.connect(request, [], _connect_timeout(timeout))
    except aiohttp.ClientConnectorCertificateError as error:
        raise Retry(f"The certificate of {request.host} is not valid: {error.certificate_error}") from None
    except aiohttp.ClientConnectorError as error:
        if isinstance(error.os_error, _Private):
            raise _refusal(request.host) from None
        raise Retry(f"Could not connect to {request.host}: {error.strerror or 'no route'}") from None
    except (aiohttp.ClientError, OSError) as error:
        cause = "timed out" if isinstance(error, TimeoutError) else type(error).__name__
        raise Retry(f"Could not connect to {request.host}: {cause}") from None
    if connection.protocol is None or connection.protocol.should_close:
        # The pool does not notice what arrives on an idle connection, which would pass for this call's reply.
        connection.close()
        raise Retry(f"{request.host} answered or hung up before the request was sent")
    connection.protocol.set_response_params(skip_payload=request.method == "HEAD", read_until_eof=True)
    return connection


@lru_cache(maxsize=4096)
def _parse(url: str) -> tuple[URL, str, str]:
    try:
        address = URL(url, encoded=url.isascii())
        return address, guard.origin(url), (address.raw_host or "").lower()
    except (BadInput, ValueError):
        raise Rejected(Code.PERMISSION_DENIED, "That is not a web address.") from None


@lru_cache(maxsize=64)
def _connect_timeout(timeout: Duration) -> aiohttp.ClientTimeout:
    # The rest of the time is left for the reply.
    return aiohttp.ClientTimeout(connect=timeout / SECOND * 0.8, ceil_threshold=math.inf)


def _refusal(host: str) -> Rejected:
    message = f"{host} is a private address. The instance's owner can allow it in PRESSRUN_PRIVATE_HOSTS."
    return Rejected(Code.PERMISSION_DENIED, message)


def _open(path: Path, files: ExitStack) -> bytes | IO[bytes]:
    try:
        if path.stat().st_size <= _READ_AT_ONCE:
            return path.read_bytes()
        return files.enter_context(path.open("rb"))
    except OSError as error:
        raise Retry(f"The file {path.name} could not be read: {error.strerror}") from None


def _stream(body: Path | Form, files: ExitStack) -> bytes | IO[bytes] | aiohttp.FormData:
    if isinstance(body, Path):
        return _open(body, files)
    form = aiohttp.FormData(default_to_multipart=True, quote_fields=False)
    for name, value in body.items():
        if isinstance(value, str):
            form.add_field(name, value)
        else:
            data = value.data if isinstance(value, Upload) else _open(value.path, files)
            form.add_field(name, data, filename=value.name, content_type=value.type)
    return form


async def _read(response: aiohttp.ClientResponse, limit: int, into: IO[bytes] | None) -> bytes:
    chunks, size = [], 0
    while chunk := await response.content.readany():
        size += len(chunk)
        if size > limit:
            raise Oversized(f"The reply from {response.url.host} is over the limit of {limit:,} bytes")
        if into and response.status == 200:
            into.write(chunk)
        else:
            chunks.append(chunk)
    return b"".join(chunks)
