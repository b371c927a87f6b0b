"""How a rendered post will look on its network, as data that one template draws."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from pressrun.actions.views import SlotView
from pressrun.actions.views.appearance import pictures
from pressrun.actions.views.appearance.pictures import Picture
from pressrun.actions.views.appearance.words import Piece, pieces_of, split_at
from pressrun.core import templates
from pressrun.core.jsontypes import Json
from pressrun.platforms import link_site, options
from pressrun.platforms.layouts import LAYOUTS, Layout
from pressrun.publishing import texts
from pressrun.store import uploads
from pressrun.store.change import Change
from pressrun.store.records import Channel, Slot, Target
from pressrun.store.uploads import Upload

_MOST_CARDS = 5


@dataclass
class Card:
    address: str
    title: str = ""  # empty where only the linked page can say
    description: str = ""
    picture: Picture | None = None

    @property
    def host(self) -> str:
        try:
            return (urlsplit(self.address).hostname or "").removeprefix("www.")
        except ValueError:  # it only begins like an address
            return ""


@dataclass
class Part:
    """The first post, or one of its replies."""

    shown: list[Piece]
    rest: list[Piece]  # behind "more"
    length: int  # by the network's own count
    limit: int | None
    pictures: list[Picture] = field(default_factory=list)
    cards: list[Card] = field(default_factory=list)
    warning: str = ""
    poll: Sequence[str] = ()


@dataclass
class Appearance:
    platform: str
    layout: Layout
    author: str
    article: Json | None = None  # on a blog, in place of `parts`
    parts: list[Part] = field(default_factory=list)
    has_comments: bool = False  # its replies are comments, and not a thread
    link_to_come: str = ""  # the address that the article will probably get
    is_sensitive: bool = False  # its pictures are hidden at first
    settings: list[tuple[str, str]] = field(default_factory=list)  # the options that are not drawn
    notes: list[str] = field(default_factory=list)


def of_view(change: Change, slot: Slot, view: SlotView) -> dict[int, Appearance]:
    """For the targets that `view` shows, by their ids."""
    article, url = view["article"] or {}, texts.article_url(change, slot)
    references = [article.get("image") or {}, *(item for shown in view["targets"] for item in shown["media"])]
    known = uploads.by_id(
        change.connection, slot.workspace_id, {item["id"] for item in references if "id" in item}
    )
    found = {}
    for target in change.load(Target, [shown["id"] for shown in view["targets"]]).values():
        channel = change.get(Channel, target.channel_id)
        if target.parent:
            found[target.id] = Appearance(
                channel.platform, LAYOUTS[channel.platform], _author(channel), article
            )
        else:
            found[target.id] = _Post(slot, target, channel, url, known).appearance()
    return found


def _author(channel: Channel) -> str:
    return channel.account.get("name") or channel.name


class _Post:
    def __init__(
        self, slot: Slot, target: Target, channel: Channel, url: str, known: Mapping[int, Upload]
    ) -> None:
        self._slot, self._target, self._channel, self._known = slot, target, channel, known
        self._layout = LAYOUTS[channel.platform]
        self._link = templates.with_utm(url, channel.rules.utm) if url else ""
        self._media = texts.media_of(slot, target, channel)
        self._options = texts.options_of(target, channel)
        self._notes: list[str] = []

    def appearance(self) -> Appearance:
        written = [self._target.text, *(self._target.replies or ())]
        if self._link:
            written = [text.replace(templates.URL, self._link) for text in written]
        parts = [self._part(number, text) for number, text in enumerate(written)]
        declared = self._channel.adapter.post_options
        sensitive = [each for each in declared if each.name == options.SENSITIVE.name]
        not_drawn = [each for each in declared if each.name not in (options.WARNING.name, options.POLL.name)]
        return Appearance(
            self._channel.platform,
            self._layout,
            _author(self._channel),
            parts=parts,
            has_comments=self._channel.adapter.replies == "comment",
            link_to_come="" if self._slot.url else self._link,
            is_sensitive=bool(options.listed(sensitive, self._options)),
            settings=options.listed(not_drawn, self._options),
            notes=list(dict.fromkeys(self._notes)),
        )

    def _part(self, number: int, text: str) -> Part:
        channel, layout = self._channel, self._layout
        chosen = texts.options_of(self._target, channel, number)
        length = texts.length_of(channel, text, chosen)
        limit = texts.limit_of(channel, number, bool(self._media), chosen)
        if layout.form == "headline" and not number:
            title, link = link_site.split(text, self._link)
            title = title or (self._slot.article_content or {}).get("title", "")
            return Part([Piece(title)], [], length, limit, self._pictures(), [Card(link)] if link else [])
        pieces = pieces_of(text, layout, self._link)
        links = [piece.address for piece in pieces if piece.address]
        cards = [self._card(link, number) for link in self._carded(links, number, chosen)]
        if cards and layout.cards and layout.cards.replaces_link and pieces[-1].address == cards[0].address:
            pieces.pop()
        if links and layout.links == "text":
            self._notes.append(f"A link cannot be clicked on {channel.adapter.label}.")
        return Part(
            *split_at(layout.cut, pieces),
            length,
            limit,
            [] if number else self._pictures(),
            cards,
            options.WARNING.of(chosen),
            options.POLL.of(chosen),
        )

    def _pictures(self) -> list[Picture]:
        padded_to = None if self._channel.rules.manual else self._channel.adapter.media.image.aspect
        found = [pictures.picture_of(reference, self._known, padded_to) for reference in self._media]
        pictures.frame(found, self._layout.crop)
        return found

    @property
    def _builds_cards(self) -> bool:
        """Whether Pressrun does. For a post by hand, the network's own composer makes them."""
        return bool(self._channel.adapter.media.card) and not self._channel.rules.manual

    def _carded(self, links: Sequence[str], number: int, chosen: Json) -> Sequence[str]:
        """The links of one part that get a card."""
        cards, channel = self._layout.cards, self._channel
        if not (cards and options.LINK_PREVIEW.of(chosen)) or (
            options.POLL.of(chosen) and not cards.beside_poll
        ):
            return []
        if channel.adapter.replies == "comment" if number else self._media and not cards.beside_media:
            return []
        if self._link and cards.names_article and not channel.rules.manual:
            return [self._link]
        if self._builds_cards and self._link:
            return [self._link] if any(self._link.partition("?")[0] in link for link in links) else []
        if self._builds_cards and self._slot.review:
            if links:
                self._notes.append(
                    "It goes without a link card, since the page could change after the review."
                )
            return []
        each = list(dict.fromkeys(links))[:_MOST_CARDS]
        return {"first": links[:1], "last": links[-1:], "each": each}[cards.links]

    def _card(self, link: str, number: int) -> Card:
        article = self._slot.article_content
        if not (article and link == self._link):
            return Card(link)
        # Pressrun uploads files only for the first part.
        cover = None if number and self._builds_cards else article.get("image")
        picture = pictures.picture_of(cover, self._known) if cover else None
        return Card(link, article["title"], article.get("excerpt", ""), picture)
