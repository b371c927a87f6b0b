"""Sending one alert: as text through Apprise, or as a signed event."""

from __future__ import annotations

import asyncio
import json
import sys
from dataclasses import dataclass, field
from subprocess import DEVNULL, PIPE
from typing import TYPE_CHECKING
from urllib.parse import quote

from pressrun.app import App
from pressrun.core.errors import BadInput
from pressrun.core.jsontypes import Json
from pressrun.core.time import SECOND, Instant
from pressrun.net import guard
from pressrun.net.signing import signed_event
from pressrun.net.verdicts import Setback
from pressrun.store.automation.alerts import Destination
from pressrun.wording import labelled

if TYPE_CHECKING:
    from pressrun.net.http import Http

TIMEOUT = 15 * SECOND
MOST_LINES = 5
LONGEST_LINE = 250

_TITLES = {
    "review": "awaiting review",
    "client": "about a client",
    "manual": "ready for you to post",
    "failed": "failed to post",
    "missed": "too late to post",
    "uncertain": "may or may not be live",
    "reconnect": "channel to reconnect",
    "token_expiring": "token about to end",
    "long_wait": "long wait under a cap",
    "cancelled": "post cancelled",
    "low_credit": "credits are low",
    "source": "trouble with a source",
}
# Chat services read a mention in @name and <!here>, and a disguised link in <a|b> and [a](b).
_INERT = str.maketrans({"@": "@\u200b", "]": "]\u200b", "<": "‹", ">": "›"})


@dataclass
class Alert:
    key: str
    kind: str
    at: Instant
    count: int
    notices: list[Json]


@dataclass
class Undelivered:
    message: str  # free of the address, and of the reply, which may repeat it
    gone: bool = False
    until: Instant | None = None


async def send(app: App, http: Http, destination: Destination, alert: Alert) -> Undelivered | None:
    if destination.kind == "apprise":
        url = app.vault.unseal(destination.address)["url"]
        return await _notify(url, *as_text(alert, app.settings.base_url))
    data = {"count": alert.count, "notices": alert.notices}
    return await (await webhook(app, http, destination)).post(
        alert.key, f"notice.{alert.kind}", data, alert.at
    )


async def webhook(app: App, http: Http, destination: Destination) -> Webhook:
    address = app.vault.unseal(destination.address)
    trusted = await asyncio.to_thread(app.trusted_origins, destination.workspace_id or 0)
    if destination.trusted:
        trusted |= {guard.origin(address["url"])}
    return Webhook(http, address["url"], address["secret"], trusted)


def as_text(alert: Alert, base_url: str) -> tuple[str, str]:
    """The title and the body."""
    shown, lines = alert.notices[:MOST_LINES], []
    for notice in shown:
        words = " ".join(f"{notice['workspace']}: {labelled(notice['message'])}".split())
        words = words if len(words) <= LONGEST_LINE or len(shown) == 1 else words[: LONGEST_LINE - 1] + "…"
        lines.append(f"{words[:1500].translate(_INERT)}\n{notice['url'] or ''}".strip())
    if more := alert.count - sum(notice["count"] for notice in shown):
        lines.append(f"And {more:,} more.\n{base_url}".strip())
    title = f"Pressrun: {_TITLES.get(alert.kind, alert.kind)}"
    return title + (f" ({alert.count:,})" if alert.count > 1 else ""), "\n\n".join(lines)


async def _apprise(request: Json) -> Json:
    """Empty if it failed or took too long."""
    command = sys.executable, "-P", "-m", "pressrun.alerts.apprise_call"
    child = await asyncio.create_subprocess_exec(*command, stdin=PIPE, stdout=PIPE, stderr=DEVNULL)
    try:
        said, _ = await asyncio.wait_for(
            child.communicate(json.dumps(request).encode()), 2 * TIMEOUT / SECOND
        )
    except TimeoutError:
        return {}
    finally:
        if child.returncode is None:
            child.kill()
            await child.wait()
    return dict(json.loads(said)) if child.returncode == 0 else {}


def service_name(url: str) -> str | None:
    """None if Apprise cannot use the URL."""
    return asyncio.run(_apprise({"url": url})).get("service")


async def mail(app: App, to: str, title: str, body: str) -> Undelivered | None:
    """To this address alone, whomever else the server's mail URL names."""
    server, _, query = app.settings.mail_url.partition("?")
    kept = [
        part for part in query.split("&") if part.partition("=")[0].lower() not in ("", "to", "cc", "bcc")
    ]
    url = "/".join(server.split("/")[:3]) + "?" + "&".join([*kept, f"to={quote(to)}"])
    return await _notify(url, title, body)


async def _notify(url: str, title: str, body: str) -> Undelivered | None:
    answer = await _apprise({"url": url, "title": title, "body": body})
    if answer.get("sent"):
        return None
    if answer.get("status"):
        return Undelivered(f"The service answered HTTP {answer['status']}.")
    return Undelivered("The service was not reached, or refused it.")


@dataclass
class Webhook:
    http: Http
    url: str = field(repr=False)
    secret: str = field(repr=False)
    trusted: frozenset[str]

    async def post(self, key: str, type: str, data: Json, at: Instant) -> Undelivered | None:
        headers, body = signed_event(self.secret, key, type, data, at=at, now=self.http.clock.now())
        try:
            reply = await self.http.request(
                "POST",
                self.url,
                headers=headers,
                body=body,
                timeout=TIMEOUT,
                trusted=self.trusted,
                limit=10**6,
            )
        except (Setback, BadInput) as error:
            return Undelivered(f"{error.message.rstrip('.')}.")
        if reply.ok:
            return None
        if reply.status == 410:
            return Undelivered(
                "The receiver answered HTTP 410, so it is off until a test succeeds.", gone=True
            )
        return Undelivered(f"The receiver answered HTTP {reply.status}.", until=reply.retry_at())
