"""Slack's incoming webhooks. An account is a channel."""

import re

from aiohttp import web

from pressrun.core.jsontypes import Json
from pressrun.core.time import Clock
from pressrun.sandbox.network import Network, Posted, Step, route


async def _step(request: web.Request) -> Step:
    return "publish" if b'"text"' in await request.read() else "auth"


class Slack(Network):
    def __init__(self, clock: Clock) -> None:
        super().__init__(clock)
        self._hooks: dict[str, int] = {}

    def account(self, name: str) -> Json:
        address = f"{self.url}/services/T1/B{self._hooks.setdefault(name, self.next_id())}/{self.issue(name)}"
        return {"platform": "slack", "credentials": {"webhook_url": address}}

    def broken(self) -> web.Response:
        return web.Response(status=500, text="rollup_error")

    @route("POST", "/services/{team}/{bot}/{token}", _step)
    async def receive(self, request: web.Request) -> web.Response:
        if not (name := self.tokens.get(request.match_info["token"])):
            return web.Response(status=404, text="no_service")
        try:
            message = await request.json()
        except ValueError:
            return web.Response(status=400, text="invalid_payload")
        if not (text := message.get("text", "")[:40_000]):
            return web.Response(status=400, text="no_text")
        formatted = message.get("mrkdwn", True) and re.search(r"[*_~`]", text)
        raw = {"pings": re.findall(r"<[!@][^<>]+>", text), "markup": bool(formatted or "<" in text)}
        raw |= {
            name: message[name] for name in ("unfurl_links", "unfurl_media") if message.get(name) is False
        }
        shown = text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
        self.posts.append(Posted(name, str(self.next_id()), shown, self.clock.now(), raw=raw))
        return web.Response(text="ok")


NETWORK = Slack
