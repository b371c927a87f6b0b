"""A preview shows what its network is sent, laid out as that network does."""

from dataclasses import replace

import pytest

from pressrun import platforms
from pressrun.actions import media, slots
from pressrun.actions.views import short_slots
from pressrun.actions.views.appearance.words import pieces_of, split_at
from pressrun.platforms.layouts import LAYOUTS, Cut
from tests.engine import test_plain_links
from tests.media.samples import film, photo, upload
from tests.web.test_client_links import link as client_link

linked = test_plain_links.site

BLOGS = [name for name in platforms.OFFERED if platforms.get(name).is_blog]
SOCIAL = [name for name in platforms.OFFERED if name not in BLOGS]
LATER = "2027-03-02T09:00:00Z"


def appearances(world, slot):
    view, found = short_slots.drawn(world.owner, slot["id"], 100)
    return {target["channel"]: found[target["id"]] for target in view["targets"]}


def test_every_platform_has_a_layout():
    assert sorted(LAYOUTS) == sorted(platforms.OFFERED)


def test_every_network_shows_a_posts_words_as_text_and_loads_nothing_from_elsewhere(world, owner):
    for name in SOCIAL:
        world.manual(name) if platforms.get(name).manual_only else world.connect(name)
    text = "<img src=//a.example> & https://a.example/?q='><b> http://b[ #tag"
    slot = world.post(*SOCIAL, text=text, media=[{"url": "https://a.example/cup.jpg"}], draft=True)
    for place in ("", "/review"):
        page = owner.open(f"/slots/{slot['id']}{place}")
        drawn = [each.split()[-1] for each in page.attributes("class") if each.startswith("on-network")]
        assert sorted(drawn) == sorted(f"on-{name}" for name in SOCIAL)
        assert page.text.count("<img src=//a.example> &") >= len(SOCIAL)
        assert all(address.startswith(("/static/", "/w/")) for address in page.attributes("src"))


def words_of(pieces):
    return "".join(piece.address or piece.text for piece in pieces).split()


@pytest.mark.parametrize("kind", ["words", "pictures", "video", "article"])
def test_each_network_receives_the_words_files_and_alt_texts_of_its_preview(world, linked, address, kind):
    world.app.settings = replace(world.app.settings, base_url=address)
    files = {
        "pictures": lambda: [upload(world), upload(world, photo((300, 400)), alt="A jar")],
        "video": lambda: [upload(world, film(size=80_000), "cup.mp4")],
    }.get(kind, list)()
    networks, targets = {}, []
    for name in SOCIAL:
        adapter = platforms.get(name)
        takes = adapter.media.video_size if kind == "video" else adapter.media.images
        if not adapter.manual_only and (takes if files else kind == "article" or not adapter.media.required):
            networks[name] = world.connect(name, utm={"source": name})
            targets.append({"channel": name, "replies": ["And (one) more"] if adapter.replies else []})
    fields = {"text": f"*Cold* <b>brew</b> & [水] {linked.url}/x_y, #slow\n\n1. Wait", "media": files}
    if kind == "article":
        world.connect("ghost", "blog")
        article = {"channel": "blog", "title": "Cold & slow", "body": "Wait.", "image": upload(world)}
        fields = {"text": "{title}: {url} today", "article": article}
    slot = world.post(targets=targets, **fields)
    shown = {
        name: [
            (
                [word for half in (part.shown, part.rest) for word in words_of(half)],
                ["" if each.loses_alt else each.alt for each in part.pictures],
            )
            for part in appearance.parts
        ]
        for name, appearance in appearances(world, slot).items()
        if name in networks
    }
    for wait in (None, *["1m"] * 6):
        world.work(wait)
    if kind == "article":
        networks["linkedin"].posts[0].media.pop()  # its card's picture
    assert shown == {
        name: [(post.text.split(), [each["alt"] or "" for each in post.media]) for post in network.posts]
        for name, network in networks.items()
    }


def cards_sent(name, network):
    def card(raw):
        if name == "bluesky":
            return raw.get("embed", {}).get("external", {}).get("uri")
        return (
            raw.get("content", {}).get("article", {}).get("source") if name == "linkedin" else raw.get("link")
        )

    return [[link] if (link := card(post.raw)) else [] for post in network.posts]


@pytest.mark.parametrize("review", [False, True])
@pytest.mark.parametrize(
    ("kind", "with_card"),
    [
        ("link", {"bluesky", "linkedin", "facebook"}),
        ("no link", set()),
        ("link and picture", set()),
        ("link in a reply", {"bluesky"}),
        ("preview off", set()),
        ("article", {"bluesky", "linkedin", "facebook"}),
        ("article without its link", {"linkedin", "facebook"}),
    ],
)
def test_a_card_is_shown_exactly_when_one_is_sent(world, linked, address, kind, with_card, review):
    world.app.settings = replace(world.app.settings, base_url=address)
    networks = {
        name: world.connect(name, utm={"source": name}) for name in ("bluesky", "linkedin", "facebook")
    }
    link = f"{linked.url}/brew"
    article = {"url": link, "title": "Cold brew"}
    fields = {
        "link": {"text": f"Read {link}, then {linked.url}/other"},
        "no link": {},
        "link and picture": {"text": link, "media": [upload(world)]},
        "link in a reply": {"replies": [link]},
        "preview off": {
            "text": link,
            "targets": [{"channel": name, "options": {"link_preview": False}} for name in networks],
        },
        "article": {"text": None, "article": article},
        "article without its link": {"article": article},
    }[kind]
    slot = world.post(*networks, review=review, **fields)
    shown = {
        name: [[card.address for card in part.cards] for part in appearance.parts]
        for name, appearance in appearances(world, slot).items()
    }
    if review:
        slots.approve(world.owner, slot["id"])
    for wait in (None, "1m", "1m", "5m"):
        world.work(wait)
    assert shown == {name: cards_sent(name, network) for name, network in networks.items()}
    assert {name for name, parts in shown.items() if any(parts)} == with_card


def test_a_reviewer_is_told_that_a_link_gets_no_card(world, linked):
    world.connect("bluesky"), world.connect("mastodon")
    shown = appearances(world, world.post("bluesky", "mastodon", text=f"{linked.url}/gone", review=True))
    assert shown["bluesky"].parts[0].cards == []
    assert f"No card goes with {linked.url}/gone" in shown["bluesky"].notes[0]
    assert [card.title for card in shown["mastodon"].parts[0].cards] == [""]  # its server may yet read it


@pytest.mark.parametrize(
    ("text", "cut", "shown", "rest"),
    [
        ("one two", Cut("more", 7), "one two", ""),
        ("one two three", Cut("more", 10), "one two", "three"),
        ("a\nb\nc", Cut("more", 100, lines=2), "a\nb", "c"),
        ("see https://a.example/long", Cut("more", 10), "see ", "https://a.example/long"),
        ("👩‍👩‍👧👩‍👩‍👧", Cut("more", 1), "👩‍👩‍👧", "👩‍👩‍👧"),
        ("👩‍👩‍👧 🇵🇹", Cut("more", 3), "👩‍👩‍👧 🇵🇹", ""),
        ("水" * 40, Cut("more", 10), "水" * 10, "水" * 30),
    ],
)
def test_the_cut_falls_between_words_and_loses_none(text, cut, shown, rest):
    halves = split_at(cut, pieces_of(text, LAYOUTS["linkedin"], ""))
    assert ["".join(piece.text for piece in half) for half in halves] == [shown, rest]


def test_pictures_are_framed_as_each_network_does(world):
    for name in ("x", "instagram", "threads"):
        world.connect(name)
    world.manual("youtube")
    tall, wide = upload(world, photo((200, 600))), upload(world, photo((400, 200)))

    def frames(*ids):
        shown = appearances(world, world.post("x", "instagram", "threads", media=list(ids), draft=True))
        return {
            name: [(p.frame, p.is_padded) for p in each.parts[0].pictures] for name, each in shown.items()
        }

    assert frames(tall) == {"x": [(3 / 4, False)], "instagram": [(4 / 5, True)], "threads": [(9 / 16, False)]}
    assert frames(tall, wide) == {
        "x": [(8 / 9, False)] * 2,
        "instagram": [(4 / 5, True)] * 2,
        "threads": [(9 / 16, False), (2, False)],
    }
    slot = world.post("youtube", media=[upload(world, film(), "cup.mp4")], at=LATER)
    [video] = appearances(world, slot)["youtube"].parts[0].pictures
    assert (video.is_video, video.is_cropped) == (True, False)


def test_a_reviewer_can_open_the_link_that_a_link_site_shows_only_by_its_host(world, owner):
    world.manual("reddit")
    slot = world.post("reddit", text="Cold brew https://a.example/brew", review=True)
    assert "https://a.example/brew" in owner.open(f"/slots/{slot['id']}/review").attributes("href")


def test_a_post_whose_file_was_deleted_says_so(world, owner):
    world.connect("mastodon")
    slot = world.post("mastodon", media=[id := upload(world)])
    world.work()
    media.delete(world.owner, id)
    assert "This file has been deleted." in owner.open(f"/slots/{slot['id']}")


def test_an_articles_headings_stand_under_its_title_and_skip_no_level(world, owner):
    world.connect("wordpress", "blog")
    slot = world.article("blog", article={"body": "### A\n# B\n#### C\n## D\n### E"}, review=True)
    assert owner.open(f"/slots/{slot['id']}/review").attributes("aria-level") == ["3", "3", "4", "4", "5"]


def test_a_reviewer_sees_who_can_read_an_article(world, owner):
    world.connect("ghost", "blog")
    slot = world.article(
        "blog", targets=[{"channel": "blog", "options": {"visibility": "paid"}}], review=True
    )
    assert "Visibility: Paying members only" in owner.open(f"/slots/{slot['id']}/review")


def test_a_client_sees_the_same_preview_with_its_cards_picture(world, people, linked):
    world.connect("bluesky")
    world.post("bluesky", text=f"Read {linked.url}/brew", at=LATER, review=True)
    client, home = people.visitor(), client_link(world.owner)
    opened = client.open(home)
    page = client.open(next(each for each in opened.attributes("href") if "/posts/" in each))
    assert "Cold brew at home Slowly." in page
    [picture] = [each for each in page.attributes("src") if "/media/" in each]
    assert client.client.get(picture).headers["Content-Type"] == "image/jpeg"
