"""A loopback proxy in front of a real server, which can lose the reply to chosen requests.

proxy = Proxy(sandbox, real("ghost")["url"])  # give the channel `proxy.url`
proxy.swallow("PUT", "/posts/", body='"published"')
"""

from dataclasses import dataclass

import aiohttp
from aiohttp import web
from yarl import URL

# These describe one connection, so each side of the proxy writes its own.
OWN_HEADERS = {"host", "connection", "keep-alive", "transfer-encoding", "content-length"}


@dataclass
class Call:
    method: str
    path: str  # with its query
    body: bytes
    status: int  # what the server answered


class Proxy:
    def __init__(self, sandbox, upstream):
        self.calls = []  # every call that the server answered
        self.swallowed = []  # those whose reply the client never saw
        self.dropped_headers = set()  # lower-case names that are not passed on to the server
        self.printed = b"", b""  # what a PHP plugin prints before and after each JSON reply
        self._upstream = upstream
        self._rules = []
        app = web.Application(client_max_size=1024**3)
        app.router.add_route("*", "/{path:.*}", self._forward)
        self.url = sandbox.serve(app)

    def swallow(self, method, path="", *, body="", times=1):
        """Let the server finish the next calls whose path and body contain these, then cut the line."""
        self._rules += [(method, path, body.encode())] * times

    async def _forward(self, request):
        body = await request.read()
        async with (
            aiohttp.ClientSession(auto_decompress=False, skip_auto_headers=["Accept-Encoding"]) as session,
            session.request(
                request.method,
                URL(self._upstream + request.raw_path, encoded=True),
                headers=_without(request.headers, OWN_HEADERS | self.dropped_headers | {"accept-encoding"}),
                data=body or None,
                allow_redirects=False,
            ) as reply,
        ):
            content = await reply.read()
        call = Call(request.method, request.raw_path, body, reply.status)
        self.calls.append(call)
        if self._use_rule(call):
            self.swallowed.append(call)
            if request.transport:
                request.transport.abort()
        before, after = self.printed if reply.content_type == "application/json" else (b"", b"")
        content = before + content + after
        if before:  # once PHP has printed something, the status and the headers have left
            return web.Response(body=content, content_type="text/html")
        return web.Response(status=reply.status, body=content, headers=_without(reply.headers, OWN_HEADERS))

    def _use_rule(self, call):
        for rule in self._rules:
            method, path, body = rule
            if method == call.method and path in call.path and body in call.body:
                self._rules.remove(rule)
                return True
        return False


def _without(headers, names):
    return [(name, value) for name, value in headers.items() if name.lower() not in names]
