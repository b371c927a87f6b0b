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
from pressrun.publishing import link_cards, texts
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
    text: str = ""  # of its first part, as it is sent
    parts: list[Part] = field(default_factory=list)
    has_comments: bool = False  # its replies are comments, and not a thread
    link_to_come: str = ""  # the address that the article will probably get
    is_sensitive: bool = False  # its pictures are hidden at first
    settings: list[tuple[str, str]] = field(default_factory=list)  # the options that are not drawn
    notes: list[str] = field(default_factory=list)

    @property
    def audience(self) -> str:
        """Who sees it, in a reader's words. It is empty for the platform's usual audience."""
        return dict(self.settings).get(options.VISIBILITY.label, "")


def of_view(change: Change, slot: Slot, view: SlotView) -> dict[int, Appearance]:
    """For the targets that `view` shows, by their ids."""
    article, url = view["article"] or {}, texts.article_url(change, slot)
    references = [each.get("image") or {} for each in (article, *(slot.link_cards or ()))]
    references += [item for shown in view["targets"] for item in shown["media"]]
    known = uploads.by_id(
        change.connection, slot.workspace_id, {item["id"] for item in references if "id" in item}
    )
    found = {}
    for target in change.load(Target, [shown["id"] for shown in view["targets"]]).values():
        channel = change.get(Channel, target.channel_id)
        if target.parent:
            found[target.id] = Appearance(
                channel.platform,
                LAYOUTS[channel.platform],
                _author(channel),
                article,
                settings=options.listed(channel.adapter.post_options, texts.options_of(target, channel)),
            )
        else:
            found[target.id] = _Post(slot, target, channel, url, known).appearance()
    return found


def _author(channel: Channel) -> str:
    """A webhook's account is named after its host, which is not for a client to see."""
    is_plain = LAYOUTS[channel.platform].form == "plain"
    return channel.name if is_plain else channel.account.get("name") or channel.name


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
        if self._link and not self._slot.url:
            written = [text.replace(templates.URL, self._link) for text in written]
        parts = [self._part(number, text) for number, text in enumerate(written)]
        declared = self._channel.adapter.post_options
        sensitive = [each for each in declared if each.name == options.SENSITIVE.name]
        not_drawn = [each for each in declared if each.name not in (options.WARNING.name, options.POLL.name)]
        return Appearance(
            self._channel.platform,
            self._layout,
            _author(self._channel),
            text=written[0],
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
        if link_cards.are_built(channel):
            carded = self._carded_by_pressrun(number, text)
            pieces = pieces_of(text, layout, self._link or "".join(carded))
        else:
            pieces = pieces_of(text, layout, "")
            carded = self._carded_by_network(pieces, number, chosen)
        cards = [self._card(link, number) for link in carded]
        if cards and layout.cards and layout.cards.replaces_link and pieces[-1].address == carded[0]:
            pieces.pop()
        if layout.links == "text" and any(piece.address for piece in pieces):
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
        rules = None if self._channel.rules.manual else self._channel.adapter.media
        found = [pictures.picture_of(reference, self._known, rules) for reference in self._media]
        pictures.frame(found, self._layout.crop)
        return found

    def _carded_by_pressrun(self, number: int, text: str) -> list[str]:
        slot, target, channel, cards = self._slot, self._target, self._channel, self._layout.cards
        if self._link:
            is_linked = (cards and cards.names_article) or self._link.partition("?")[0] in text
            return [self._link] if is_linked and link_cards.is_wanted(slot, target, channel, number) else []
        if not (link := link_cards.link_of(slot, target, channel, number)):
            return []
        if slot.review and slot.status != "draft" and not link_cards.find(slot.link_cards, link):
            self._notes.append(f"No card goes with {link}, since none could be stored for the review.")
            return []
        return [link]

    def _carded_by_network(self, pieces: Sequence[Piece], number: int, chosen: Json) -> list[str]:
        cards, channel = self._layout.cards, self._channel
        if not (cards and options.LINK_PREVIEW.of(chosen)):
            return []
        if options.POLL.of(chosen) and not cards.beside_poll:
            return []
        if channel.adapter.replies == "comment" if number else self._media and not cards.beside_media:
            return []
        if self._link and cards.names_article and not channel.rules.manual:
            return [self._link]
        links = [piece.address for piece in pieces if piece.address]
        each = list(dict.fromkeys(links))[:_MOST_CARDS]
        return {"first": links[:1], "last": links[-1:], "each": each}[cards.links]

    def _card(self, link: str, number: int) -> Card:
        slot = self._slot
        if not (
            page := slot.article_content if link == self._link else link_cards.find(slot.link_cards, link)
        ):
            return Card(link)
        # Pressrun uploads files only for the first part.
        cover = None if number and link_cards.are_built(self._channel) else page.get("image")
        picture = pictures.picture_of(cover, self._known) if cover else None
        is_shown = picture and not (picture.is_video or picture.is_deleted)
        return Card(link, page["title"], page.get("excerpt", ""), picture if is_shown else None)
