"""A blog on loopback whose feed and pages a test writes."""

import hashlib
import json
from email.utils import format_datetime

from aiohttp import web

from pressrun.core.time import to_datetime


def rss(*items):
    head = '<?xml version="1.0"?><rss version="2.0" xmlns:media="http://search.yahoo.com/mrss/">'
    return f"{head}<channel><title>Brew notes</title>{''.join(items)}</channel></rss>"


def json_feed(*items):
    return json.dumps({"version": "https://jsonfeed.org/version/1.1", "title": "Brew notes", "items": items})


def item(title, link=None, guid=None, date=None, more=""):
    parts = {
        "title": title,
        "link": link,
        "guid": guid,
        "pubDate": date and format_datetime(to_datetime(date)),
    }
    return f"<item>{''.join(f'<{tag}>{text}</{tag}>' for tag, text in parts.items() if text)}{more}</item>"


def answering(body=b"", kind="text/html", status=200):
    """A handler for `Site.pages`."""

    async def handler(request):
        return web.Response(body=body, status=status, headers={"Content-Type": kind})

    return handler


class Site:
    def __init__(self, sandbox):
        self.entries = []  # the arguments of `item`, newest first
        self.pages = {}  # by path: markup, or a handler. Any other page but /gone is a bare article.
        self.statuses = []  # of the feed's replies so far
        self._clock = sandbox.clock
        app = web.Application()
        app.router.add_get("/{path:.*}", self._serve)
        self.url = sandbox.serve(app)
        self.feed = f"{self.url}/feed"

    def publish(self, title, **fields):
        slug = title.lower().replace(" ", "-")
        usual = {"link": f"{self.url}/{slug}/", "guid": f"id-{slug}", "date": self._clock.now()}
        self.entries.insert(0, {"title": title, **usual, **fields})
        return self.entries[0]

    async def _serve(self, request):
        if page := self.pages.get(request.path):
            return (
                await page(request) if callable(page) else web.Response(text=page, content_type="text/html")
            )
        if request.path == "/gone":
            return web.Response(status=404)
        if not request.path.startswith("/feed"):
            return web.Response(text="<p>An article.", content_type="text/html")
        body = rss(*(item(**entry) for entry in self.entries))
        tag = f'"{hashlib.sha256(body.encode()).hexdigest()}"'
        self.statuses.append(304 if request.headers.get("If-None-Match") == tag else 200)
        headers = {"ETag": tag, "Content-Type": "application/rss+xml"}
        return web.Response(status=self.statuses[-1], body=body.encode(), headers=headers)
