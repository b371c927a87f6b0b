"""How each network lays a post out in its feed, on a phone.

No network documents this, and each changes it now and then. So only previews read it, and nothing that is
sent depends on it.
"""

import math
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Cut:
    """A longer text shows only its start, and then `label`."""

    label: str
    characters: int
    lines: int | None = None


@dataclass(frozen=True)
class Crop:
    """How pictures are framed. Shapes are width over height."""

    narrowest: float = 0
    widest: float = math.inf
    # A grid crops each picture to its cell, a carousel crops all like the first, and a row crops each alone.
    several: Literal["grid", "carousel", "row"] = "grid"
    grid: float = 1  # the shape of the whole grid, which has room for four
    video: tuple[float, float] = (9 / 16, math.inf)  # the narrowest and the widest


@dataclass(frozen=True)
class Cards:
    """Which links get a card, and what it shows. Where Pressrun builds it, `MediaRules.card` says so."""

    style: Literal["large", "overlay", "small", "quoted"] = "large"
    links: Literal["first", "last", "each"] = "first"
    description: bool = True
    beside_media: bool = False
    beside_poll: bool = False
    names_article: bool = False  # the adapter names the article's address, whether or not the text has it
    replaces_link: bool = False  # a link that ends the text is not shown beside its card


@dataclass(frozen=True)
class Layout:
    form: Literal["feed", "timeline", "picture", "chat", "bubble", "headline", "article", "plain"] = "plain"
    cut: Cut | None = None
    crop: Crop = Crop(several="row")
    cards: Cards | None = None
    # "fitted" is Bluesky's, where the adapter shortens a link only if the text would not fit otherwise.
    links: Literal["whole", "short", "fitted", "text"] = "whole"
    tags: bool = True  # whether hashtags and mentions stand out
    buttons: tuple[str, ...] = ()  # by their symbols in `reactions.svg`
    cover_first: bool = False  # an article's, above its title
    shows_excerpt: bool = True  # under an article's title


LAYOUTS = {
    "ghost": Layout("article"),
    "wordpress": Layout("article", cover_first=True, shows_excerpt=False),
    "site": Layout("article"),
    "mastodon": Layout(
        "feed",
        Cut("Read more", 1400, lines=30),
        Crop(narrowest=1 / 2, grid=3 / 2),
        Cards(beside_poll=True),
        links="short",
        buttons=("reply", "repost", "star", "send"),
    ),
    "bluesky": Layout(
        "timeline",
        Cut("Show more", 3000, lines=25),
        Crop(narrowest=1 / 2, grid=3 / 2),
        Cards(),
        links="fitted",
        buttons=("reply", "repost", "heart", "send"),
    ),
    "x": Layout(
        "timeline",
        Cut("Show more", 280),
        Crop(narrowest=3 / 4, widest=5, grid=16 / 9),
        Cards("overlay", links="last", description=False, replaces_link=True),
        links="short",
        buttons=("reply", "repost", "heart", "send"),
    ),
    "threads": Layout(
        "timeline",
        crop=Crop(narrowest=9 / 16, several="row"),
        cards=Cards(description=False),
        links="short",
        buttons=("heart", "reply", "repost", "send"),
    ),
    "linkedin": Layout(
        "feed",
        Cut("…more", 140, lines=3),
        Crop(narrowest=4 / 5, widest=3, video=(4 / 5, math.inf)),
        Cards("small", description=False, names_article=True),
        buttons=("like", "reply", "repost", "send"),
    ),
    "facebook": Layout(
        "feed",
        Cut("See more", 250, lines=5),
        Crop(narrowest=2 / 3, video=(4 / 5, math.inf)),
        Cards(description=False, names_article=True),
        buttons=("like", "reply", "send"),
    ),
    "instagram": Layout(
        "picture",
        Cut("more", 125, lines=2),
        Crop(narrowest=3 / 4, widest=1.91, several="carousel"),
        links="text",
        buttons=("heart", "reply", "send"),
    ),
    "tiktok": Layout(
        "picture",
        Cut("more", 100, lines=2),
        Crop(narrowest=9 / 16, several="carousel"),
        links="text",
        buttons=("heart", "reply", "send"),
    ),
    "youtube": Layout(
        "picture",
        Cut("…more", 150, lines=3),
        Crop(narrowest=1, widest=16 / 9, several="carousel"),
        buttons=("like", "reply", "send"),
    ),
    "pinterest": Layout(
        "picture",
        Cut("more", 100, lines=2),
        Crop(narrowest=1 / 2.1, several="carousel"),
        tags=False,
        buttons=("heart", "reply", "send"),
    ),
    "telegram": Layout("bubble", crop=Crop(narrowest=1 / 2), cards=Cards("quoted")),
    "discord": Layout(
        "chat",
        crop=Crop(grid=3 / 2),
        cards=Cards("quoted", links="each", beside_media=True),
        tags=False,
    ),
    "slack": Layout("chat", cards=Cards("quoted", links="each"), tags=False),
    "reddit": Layout("headline", tags=False),
    "hackernews": Layout("headline", tags=False),
    "webhook": Layout(tags=False),
    "other": Layout(tags=False),
}
