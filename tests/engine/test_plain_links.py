"""A link in a plain post is treated as an article's is: it gets the channel's tags, and a card."""

import asyncio
import threading
from dataclasses import replace

import pytest

from pressrun.actions import imports, media, slots
from pressrun.actions.views import find
from pressrun.core.errors import Conflict
from pressrun.publishing import link_cards
from pressrun.publishing.saving import copies
from pressrun.sandbox import Fault
from tests.media.samples import film, photo
from tests.sources.sites import Site, answering
from tests.world import both_databases

PAGE = """<title>Ignored</title><meta property="og:title" content="Cold brew at home">
<meta property="og:description" content="Slowly."><meta property="og:image" content="/cup.jpg">"""


@pytest.fixture
def site(world):
    world.app.settings = replace(world.app.settings, private_hosts=frozenset({"127.0.0.1"}))
    site = Site(world.sandbox)
    site.pages = {"/brew": PAGE, "/cup.jpg": answering(photo(), "image/jpeg")}
    return site


def test_bluesky_and_linkedin_get_a_card_from_the_linked_page(world, site):
    bluesky, linkedin = (world.connect(name, utm={"source": name}) for name in ("bluesky", "linkedin"))
    world.post("bluesky", "linkedin", text=f"Worth a read ({site.url}/brew).")
    world.work(), world.work("1m")
    card = bluesky.posts[0].raw["embed"]["external"]
    assert card.pop("thumb")["size"] > 0
    link = f"{site.url}/brew?utm_source="
    assert card == {"uri": f"{link}bluesky", "title": "Cold brew at home", "description": "Slowly."}
    card = linkedin.posts[0].raw["content"]["article"]
    assert (card["source"], card["title"]) == (f"{link}linkedin", "Cold brew at home")


@both_databases
def test_a_reviewed_post_goes_with_the_card_that_its_reviewer_saw(world, site):
    bluesky, linkedin = (world.connect(name, utm={"source": name}) for name in ("bluesky", "linkedin"))
    slot = world.post("bluesky", "linkedin", text=f"Read {site.url}/brew", review=True)
    [card] = slot["link_cards"]
    site.pages = {"/brew": answering(status=503), "/cup.jpg": answering(status=404)}
    with pytest.raises(Conflict):
        media.delete(world.owner, card["image"]["id"])
    assert world.edit(slot, text=f"Do read {site.url}/brew")["link_cards"] == [card]

    site.pages["/brew"] = "<title>Swapped</title>"
    slots.approve(world.owner, slot["id"])
    world.work(), world.work("1m")
    sent = bluesky.posts[0].raw["embed"]["external"]
    assert (sent["title"], sent["uri"]) == ("Cold brew at home", f"{site.url}/brew?utm_source=bluesky")
    assert sent["thumb"]["size"] > 0
    sent = linkedin.posts[0].raw["content"]["article"]
    assert (sent["title"], sent["source"]) == ("Cold brew at home", f"{site.url}/brew?utm_source=linkedin")


def test_a_reviewed_post_gets_no_card_that_its_reviewer_did_not_see(world, site):
    network = world.connect("bluesky")
    slot = world.post("bluesky", text=f"{site.url}/later", review=True)
    site.pages["/later"] = PAGE
    slots.approve(world.owner, slot["id"])
    world.work()
    assert "embed" not in network.posts[0].raw


def test_a_post_that_is_submitted_again_gets_its_page_as_it_is_then(world, site):
    world.connect("bluesky")
    slot = world.post("bluesky", text=f"{site.url}/brew", review=True)
    slots.reject(world.owner, slot["id"], "The page has a typo.")
    site.pages["/brew"] = '<title>Mended</title><meta property="og:image" content="/gone">'
    [card] = slots.submit(world.owner, slot["id"])["link_cards"]
    assert (card["title"], card["image"]) == ("Mended", None)
    assert world.edit(slot, text="No link")["link_cards"] == []


def test_an_edit_renews_the_card_and_takes_back_the_approval(world, site):
    network = world.connect("bluesky")
    network.fail("publish", Fault.THROTTLE)
    slot = world.post("bluesky", text=f"{site.url}/brew", review=True)
    slots.approve(world.owner, slot["id"])
    world.work()  # the picture is uploaded, and the post is to be tried again
    site.pages["/brew"] = PAGE.replace("at home", "mended")
    site.pages["/cup.jpg"] = answering(photo(format="PNG"), "image/png")
    assert (
        world.edit(slot, scheduled_at="now", expires_at="2027-04-01T09:00:00Z")["status"] == "pending_review"
    )
    slots.approve(world.owner, slot["id"])
    world.work("20m"), world.work("5m")
    [sent] = [post.raw["embed"]["external"] for post in network.posts]
    assert (sent["title"], sent["thumb"]["mimeType"]) == ("Cold brew mended", "image/png")


def test_a_draft_that_loses_its_link_frees_the_cards_picture(world, site):
    world.connect("bluesky")
    slot = world.post("bluesky", text=f"{site.url}/brew", review=True)
    assert world.edit(slot, text="No link", draft=True)["link_cards"] == []
    media.delete(world.owner, slot["link_cards"][0]["image"]["id"])


def test_a_writers_imported_rows_have_their_cards_stored(world, site):
    world.connect("bluesky")
    rows = f"Channels,Text,Time\nbluesky,{site.url}/brew,now\nbluesky,{site.url}/gone,now\n"
    assert imports.run(world.caller("writer"), rows.encode())["imported"] == 2
    assert sorted(len(slot["link_cards"]) for slot in find.slots(world.owner)["items"]) == [0, 1]


def test_links_go_without_a_card_once_a_request_has_spent_its_time_on_others(world, site, monkeypatch):
    async def slow(request):
        world.clock.advance(copies.CARDS_WITHIN // 2)
        return await answering(PAGE.encode())(request)

    monkeypatch.setattr(copies, "_AT_ONCE", 1)
    world.connect("bluesky")
    site.pages["/brew"] = slow
    links = [f"{site.url}/brew?page={number}" for number in range(3)]
    slot = world.post("bluesky", text=links[0], replies=links[1:], review=True)
    assert [card["url"] for card in slot["link_cards"]] == links[:2]


@pytest.mark.parametrize(("path", "cards"), [("/brew", []), ("/cup.jpg", [("Cold brew at home", None)])])
def test_a_site_that_never_answers_holds_up_no_save_and_no_lock(world, site, monkeypatch, path, cards):
    saved, changed = threading.Event(), []

    async def silent(request):
        changed.append(await asyncio.to_thread(world.configure, timezone="Europe/Lisbon"))
        await asyncio.to_thread(saved.wait)
        return await answering(status=404)(request)

    monkeypatch.setattr(link_cards, "LONGEST_WAIT", 2)
    world.connect("bluesky")
    site.pages[path] = silent
    try:
        slot = world.post("bluesky", text=f"{site.url}/brew", review=True)
    finally:
        saved.set()
    assert changed
    assert [(card["title"], card["image"]) for card in slot["link_cards"]] == cards


def test_a_video_in_the_place_of_a_cards_picture_is_not_stored(world, site):
    world.connect("bluesky")
    site.pages["/cup.jpg"] = answering(film(), "image/jpeg")
    [card] = world.post("bluesky", text=f"{site.url}/brew", review=True)["link_cards"]
    assert card["image"] is None


def test_a_private_page_is_not_read_for_a_card(world, site):
    world.connect("bluesky")
    world.app.settings = replace(world.app.settings, private_hosts=frozenset())
    assert world.post("bluesky", text=f"{site.url}/brew", review=True)["link_cards"] == []


def test_a_link_in_a_reply_gets_its_card_there(world, site):
    network = world.connect("bluesky")
    world.post("bluesky", text="A thread", replies=[f"{site.url}/brew"])
    world.work()
    assert ["embed" in post.raw for post in network.posts] == [False, True]


@pytest.mark.parametrize("path", ["/gone", "/untitled", "/cup.jpg"])
def test_a_link_that_gives_no_card_is_posted_without_one(world, site, path):
    network = world.connect("bluesky")
    world.post("bluesky", text=f"{site.url}{path}")
    world.work()
    assert "embed" not in network.posts[0].raw


@pytest.mark.parametrize("platform", ["bluesky", "linkedin"])
def test_a_post_with_a_card_is_found_again_after_a_lost_reply(world, site, platform):
    network = world.connect(platform)
    network.fail("publish", Fault.DROP_REPLY)
    slot = world.post(platform, text=f"Read {site.url}/brew")
    for wait in (None, "1m", "5m"):
        world.work(wait)
    assert (world.states(slot), len(network.posts)) == ({platform: "published"}, 1)


@pytest.mark.parametrize(
    ("written", "sent"),
    [
        ("See https://a.example/x.", "See https://a.example/x?utm_source=m."),
        ("(https://a.example/x?p=1#top)", "(https://a.example/x?p=1&utm_source=m#top)"),
        ("https://a.example/x_(y), ok", "https://a.example/x_(y)?utm_source=m, ok"),
        ("https://a.example/?utm_source=mine", "https://a.example/?utm_source=mine"),
        (
            "https://a.example/ https://b.example/",
            "https://a.example/?utm_source=m https://b.example/?utm_source=m",
        ),
        ("https://a[b and {url}", "https://a[b and {url}"),
    ],
)
def test_each_link_gets_the_channels_tags_and_nothing_else_changes(world, written, sent):
    world.connect("mastodon", utm={"source": "m"}), world.connect("telegram")
    slot = world.post("mastodon", "telegram", text=written, replies=[written], at=None)
    tagged, untouched = slot["targets"]
    assert (tagged["text"], tagged["replies"], untouched["text"], slot["text"]) == (
        sent,
        [sent],
        written,
        written,
    )
