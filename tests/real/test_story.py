"""The engine against real Ghost, WordPress, a Bluesky PDS and snac, with each post read back."""

import re
import secrets
from html import unescape
from io import BytesIO

import httpx
import jwt
import pytest
from PIL import Image

from pressrun import platforms
from pressrun.actions import channels, slots
from pressrun.core.inputs import ChannelIn, parse
from pressrun.core.time import SECOND, Clock
from tests.media.samples import encoded, noise, photo, upload
from tests.servers.proxy import Proxy
from tests.sources.sites import Site

# The calls that make a post public, and those that make a blog's draft.
PUBLISHING = {
    "ghost": ("PUT", "/posts/", '"published"'),
    "wordpress": ("POST", "", '"status":"publish"'),
    "bluesky": ("POST", "Record", ""),
    "mastodon": ("POST", "/statuses", ""),
}
DRAFTING = {"ghost": ("POST", "/posts/", '"draft"'), "wordpress": ("POST", "posts", '"draft"')}


@pytest.fixture
def clock():
    """The real time, which servers check, and which a test can skip ahead of by a little."""
    return Clock()


def get(url, **options):
    return httpx.get(url, follow_redirects=True, timeout=60, **options).raise_for_status()


class Server:
    """A channel to a real server by way of a proxy, and the server's own account of what it holds."""

    def __init__(self, world, name, facts, **settings):
        self.name, self.facts, self.url = name, facts, facts["url"]
        self.proxy = Proxy(world.sandbox, self.url)
        wanted = {field.name for field in platforms.get(name).credentials}
        credentials = {key: value for key, value in facts.items() if key in wanted}
        body = {"name": name, "platform": name, "url": self.proxy.url, "credentials": credentials}
        channels.create(world.owner, parse(ChannelIn, body | settings))

    def swallow(self, method, path, body):
        self.proxy.swallow(method, path, body=body)

    def holding(self, word):
        """Every post with the word, drafts too."""
        return [post for post in getattr(self, f"_{self.name}")(word) if word in str(post)]

    def _ghost(self, word):
        key, secret = self.facts["admin_api_key"].split(":")
        now = Clock().now() // SECOND
        token = jwt.encode(
            {"iat": now, "exp": now + 60, "aud": "/admin/"}, bytes.fromhex(secret), headers={"kid": key}
        )
        params = {"filter": f"title:~'{word}'", "formats": "html"}
        headers = {"Authorization": f"Ghost {token}"}
        posts = get(f"{self.url}/ghost/api/admin/posts/", params=params, headers=headers).json()["posts"]
        return [
            {"title": p["title"], "live": p["status"] == "published", "url": p["url"], "html": p["html"]}
            | {"cover": p["feature_image"]}
            for p in posts
        ]

    def _wordpress(self, word):
        params = {"rest_route": "/wp/v2/posts", "search": word, "status": "any", "_embed": 1}
        posts = get(self.url, params=params, auth=(self.facts["username"], self.facts["app_password"])).json()
        return [
            {"title": unescape(p["title"]["rendered"]), "live": p["status"] == "publish", "url": p["link"]}
            | {"html": p["content"]["rendered"]}
            | {"cover": p["_embedded"].get("wp:featuredmedia", [{}])[0].get("source_url")}
            for p in posts
        ]

    def _bluesky(self, word):
        params = {"repo": self.facts["did"], "collection": "app.bsky.feed.post", "limit": 100}
        return get(f"{self.url}/xrpc/com.atproto.repo.listRecords", params=params).json()["records"]

    def _mastodon(self, word):
        headers = {"Authorization": f"Bearer {self.facts['access_token']}"}
        me = get(f"{self.url}/api/v1/accounts/verify_credentials", headers=headers).json()["id"]
        return get(f"{self.url}/api/v1/accounts/{me}/statuses", headers=headers).json()


@pytest.fixture
def connect(world, real):
    return lambda name, **settings: Server(world, name, real(name), **settings)


@pytest.fixture
def word():
    return secrets.token_hex(6)


@pytest.mark.parametrize("name", ["ghost", "wordpress"])
def test_an_approved_article_goes_live_and_then_reaches_each_network(world, connect, word, name):
    blog, bluesky, mastodon = connect(name), connect("bluesky"), connect("mastodon", release="+90s")
    world.manual("x")
    title, cup = f"Q&A on brew {word}", upload(world, photo(orientation=6))
    article = {
        "body": f"First paragraph.\n\n![Poured](media:{cup})\n\nSecond paragraph.",
        "image": upload(world, encoded(noise((2000, 1400)), quality=95), "cover.jpg", "Beans"),
    }
    own = [{"channel": "bluesky", "replies": [f"More on {word}"]}, {"channel": "mastodon", "media": [cup]}]
    slot = world.article(name, title=title, article=article, targets=[*own, {"channel": "x"}], review=True)
    world.work()
    assert blog.holding(word) == []

    slots.approve(world.owner, slot["id"])
    world.work()
    [live] = blog.holding(word)
    assert (live["title"], live["live"], live["url"]) == (title, True, world.target(slot, name)["url"])
    assert all(part in get(live["url"]).text for part in ("First paragraph.", "Second paragraph."))
    assert Image.open(BytesIO(get(live["cover"]).content)).width > 1000
    inline = get(re.search(r'<img [^>]*?src="([^"]+)"', live["html"])[1]).content
    assert (Image.open(BytesIO(inline)).size, b"PRIVATE" in inline) == ((300, 400), False)

    reply, first = sorted(bluesky.holding(word), key=lambda post: "reply" not in post["value"])
    card = first["value"]["embed"]["external"]
    assert (card["uri"], card["title"]) == (live["url"], title) and card["thumb"]["size"] <= 1_000_000
    assert first["value"]["facets"][0]["features"][0]["uri"] == live["url"]
    assert reply["value"]["reply"]["parent"]["uri"] == first["uri"]
    assert (mastodon.holding(word), world.target(slot, "x")["state"]) == ([], "manual_action_required")

    world.work("90s")
    [status] = mastodon.holding(word)
    assert title in unescape(status["content"]) and live["url"] in status["content"]
    assert [file["description"] for file in status["media_attachments"]] == ["A cup"]
    assert world.slot(slot)["status"] == "published"


@pytest.mark.parametrize("calls", [[PUBLISHING], [DRAFTING, PUBLISHING]], ids=["publish", "draft-too"])
@pytest.mark.parametrize("name", ["ghost", "wordpress"])
def test_a_blog_whose_reply_is_lost_ends_with_one_article(world, connect, word, name, calls):
    blog, bluesky = connect(name, retry=["1s"]), connect("bluesky")
    for call in calls:
        blog.swallow(*call[name])
    slot = world.article(name, "bluesky", title=f"Brew {word}")
    world.work(), world.work("2s")
    [live] = blog.holding(word)
    assert (len(blog.proxy.swallowed), live["live"], world.slot(slot)["status"]) == (
        len(calls),
        True,
        "published",
    )
    assert [post["value"]["embed"]["external"]["uri"] for post in bluesky.holding(word)] == [live["url"]]
    assert "Found on the network" in world.log(slot, "verify")[-1]["message"]


@pytest.mark.parametrize("name", ["bluesky", "mastodon"])
def test_a_network_whose_replies_are_lost_ends_with_each_part_once(world, connect, word, name):
    server = connect(name)
    server.swallow(*PUBLISHING[name]), server.swallow(*PUBLISHING[name])
    link = f"{Site(world.sandbox).url}/a"
    slot = world.post(name, text=f"Café {word} {link} #tips", replies=[f"More on {word}"])
    world.work()
    assert (len(server.proxy.swallowed), len(server.holding(word))) == (2, 2)
    assert world.target(slot)["state"] == "published"
