"""A workspace with one of everything, and the address of every page and form in it."""

import io
import re
from dataclasses import replace

from PIL import Image

from pressrun.actions import alerts, autopilot, corrections, credits, feeds, media, signin
from pressrun.actions.clients import links
from pressrun.actions.people import keys, members
from pressrun.sandbox import Fault
from tests.sources.sites import Site

QUERIES = b"Top queries,Clicks,Impressions,CTR,Position\nfrench press ratio,31,8100,0.4%,8.9\n"


def picture():
    file = io.BytesIO()
    Image.new("RGB", (64, 48), "teal").save(file, "PNG")
    return file.getvalue()


def own_site(world):
    world.app.settings = replace(world.app.settings, private_hosts=frozenset({"127.0.0.1"}))
    return Site(world.sandbox)


def failed_post(world, channel="mastodon", fault=Fault.ERROR, **fields):
    """The channel has to have no retries."""
    world.sandbox[channel].fail("publish", fault)
    slot = world.post(channel, **fields)
    world.work()
    world.work("5m")
    assert world.states(slot) == {channel: "failed"}
    return slot


def furnish(world, words="Cold brew"):
    """Every record that an address can name has the id 1. `words` are wherever a person can write."""
    owner, site = world.owner, own_site(world)
    world.configure(name=words, timezone="Europe/Berlin")
    world.connect("mastodon", retry=[], weekly_cap=5)
    world.connect("ghost", "blog")
    world.connect("bluesky", words)
    world.manual("x")
    upload = media.upload(owner, io.BytesIO(picture()), name=words, alt=words)
    article = {"body": words, "excerpt": words, "tags": [words], "image": {"id": upload["id"], "alt": words}}
    world.article("blog", words, "x", title=words, article=article, at="2027-03-03 10:00", review=True)
    failed_post(world, text=words)
    world.post("x", words, text=words)
    world.post(words, text=words, replies=[words], at="2027-03-04 10:00")
    world.work()
    corrected = corrections.CorrectionIn(text=f"{words}!", confirm=True)
    corrections.correct(world.caller("writer"), 3, corrected)
    world.post(words, text=None, article={"url": f"{site.url}/older/", "title": words}, at="2027-03-20 10:00")
    credits.grant(owner, credits.CreditsIn(amount=5))
    members.invite(owner, members.MemberIn(email="invited@example.com"))
    keys.create(owner, keys.KeyIn(name=words))
    links.create(owner, links.LinkIn(kind="review", name=words), "")
    alerts.add(owner, alerts.DestinationIn(url=f"{site.url}/hook", name=words))
    feeds.add(owner, feeds.FeedIn(url=site.feed, channels=[words]))
    autopilot.topics.read_export(owner, QUERIES, "Queries.csv")
    signin.start(
        owner, signin.SignInIn(platform="mastodon", url=world.sandbox["mastodon"].url), "http://127.0.0.1"
    )


def routes_of(site):
    """Those of the team. `test_client_links.py` walks the others too."""
    return [(method, pattern) for method, pattern in every_route_of(site) if not pattern.startswith("/c/")]


def every_route_of(site):
    """(method, pattern) of all that the dashboard has added to the server."""
    own = [r for r in site.routes if getattr(r, "endpoint", print).__module__.startswith("pressrun.web")]
    return [(method, re.sub(":int", "", r.path)) for r in own for method in r.methods - {"HEAD"}]


def filled(pattern, workspace=1):
    return pattern.format(workspace=workspace, id=1, platform="linkedin", token="unknown")


def pages_of(site):
    """Those within a workspace that are HTML, with their variants."""
    patterns = [pattern for method, pattern in routes_of(site) if method == "GET"]
    paths = [filled(p) for p in patterns if p.startswith(("/w/", "/slots/"))]
    paths = [
        path
        for path in paths
        if not path.endswith((".csv", "/media/1", "/compose/channels", "/compose/uploads", "/leaving"))
    ]
    variants = [
        "calendar?view=week",
        "calendar?view=list",
        "compose?kind=post",
        "channels/new/ghost",
        "channels/new/mastodon?reconnect=1",
    ]
    return paths + [f"/w/1/{path}" for path in variants] + ["/slots/2", "/slots/3", "/slots/4/edit"]
