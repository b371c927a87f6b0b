"""Stored copies of media that was given by address.

The file at an address can be swapped after a reviewer has approved it. So a slot that goes to review gets an
upload in place of each address: in its attachments, its cover and its article's body. For the same reason, it
gets a copy of each link card that it is to have.
"""

import re
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from urllib.parse import urlsplit

from pressrun.app import App
from pressrun.core.errors import BadInput, TooLarge
from pressrun.core.inputs import MediaIn, parse
from pressrun.core.jsontypes import Json
from pressrun.core.time import SECOND, Instant
from pressrun.media import library
from pressrun.publishing import link_cards, withdrawing
from pressrun.publishing.saving import content
from pressrun.publishing.saving.content import Posts
from pressrun.store.change import Change
from pressrun.store.records import Slot, Target

MOST = 2000  # addresses in one request
CARDS_WITHIN = 40 * SECOND  # in one request; further links go without, so that no import takes hours
_AT_ONCE = 4
_MAY_HAVE_IMAGES = re.compile(r"!\[|<im", re.IGNORECASE)


class Copies:
    """An address stays as it is, and counts as `missing`, until `fetch` has been called with no lock held."""

    def __init__(self, app: App, workspace_id: int, *, cover_optional: bool = False) -> None:
        """With `cover_optional`, a cover that cannot be fetched is left out, since nobody chose it."""
        self._app, self._workspace_id = app, workspace_id
        self._cover_optional = cover_optional
        self._wanted_addresses: set[str] = set()
        self._wanted_bodies: set[str] = set()
        self._wanted_links: dict[str, str] = {}  # by `link_cards.key_of`, as are the cards
        self._cards: dict[str, Json | None] = {}
        self._fetched: dict[str, int | str] = {}  # by address: the upload's id, or why there is none
        self._rewritten: dict[str, str] = {}  # by body: the same with uploads
        self._left: dict[str, list[str]] = {}  # by rewritten body: the images that it still has by address

    @property
    def missing(self) -> bool:
        return bool(self._wanted_addresses or self._wanted_bodies or self._wanted_links)

    def in_slot(self, slot: Slot, family: list[Target], fields: Json, posts: Posts) -> tuple[Json, Posts]:
        """The slot's new fields and posts, with uploads for the addresses in what has yet to go out."""
        is_live = bool(fields.get("url", slot.url))
        copied = {
            "media": self._in_media(fields.get("media", slot.media)),
            "article_content": self._in_article(
                fields.get("article_content", slot.article_content), live=is_live
            ),
        }
        sent = {target.channel_id for target in family if withdrawing.is_final(target)}
        return fields | copied, {id: own if id in sent else self._in_own(own) for id, own in posts.items()}

    def put_into(self, change: Change, slot: Slot) -> bool:
        """Replace the addresses of a saved slot. Returns whether that changed it."""
        family = change.family(slot.id)
        present = content.present_posts(family)
        fields, posts = self.in_slot(slot, family, {}, present)
        changes = content.differing(slot, fields)
        if changes:
            change.edit(slot, **changes)
        for target in family:
            if (own := posts.get(target.channel_id, target.own)) != target.own:
                change.edit(target, own=own)
        return bool(changes) or posts != present

    def card_of(self, link: str) -> Json | None:
        """None if its page gives none. While it is missing, it has no title."""
        key = link_cards.key_of(link)
        if key in self._cards:
            return self._cards[key]
        self._wanted_links.setdefault(key, link)
        return {"url": link, "title": "", "excerpt": "", "image": None}

    def fetch(self) -> None:
        """Store what is missing. A file's failure is raised later, by the slot that needs it."""
        from pressrun.sources.markdown import markup

        bodies = {body: list(markup.web_images(body)) for body in self._wanted_bodies}
        addresses = sorted(self._wanted_addresses.union(*bodies.values()) - self._fetched.keys())
        if len(addresses) > MOST:
            raise TooLarge(f"At most {MOST:,} files can be fetched for review at once. Send fewer posts.")
        with ThreadPoolExecutor(_AT_ONCE) as pool:
            self._fetched.update(zip(addresses, pool.map(self._upload, addresses), strict=True))
            links, card = self._wanted_links, partial(self._card, self._app.clock.now() + CARDS_WITHIN)
            self._cards.update(zip(links, pool.map(card, links.values()), strict=True))
        for body, images in bodies.items():
            ids = {address: id for address in images if isinstance(id := self._fetched[address], int)}
            new = markup.with_uploads(body, ids) if ids else body
            self._rewritten |= {body: new, new: new}
            self._left[new] = list(markup.web_images(new)) if ids else images
        self.forget_missing()

    def forget_missing(self) -> None:
        self._wanted_addresses.clear()
        self._wanted_bodies.clear()
        self._wanted_links.clear()

    def _card(self, until: Instant, link: str) -> Json | None:
        return (
            link_cards.store(self._app, self._workspace_id, link) if self._app.clock.now() < until else None
        )

    def _upload(self, address: str) -> int | str:
        try:
            url = parse(MediaIn, {"url": re.sub("^//", "https://", address)}).url or ""
            return library.add_url(self._app, self._workspace_id, url).id
        except BadInput as problem:
            return problem.message

    def _id(self, address: str) -> int | None:
        found = self._fetched.get(address)
        if isinstance(found, str):
            raise BadInput(f"Media is stored before it is reviewed, and that failed. {found}")
        if found is None:
            self._wanted_addresses.add(address)
        return found

    def _reference(self, reference: Json) -> Json:
        if "url" not in reference or (id := self._id(reference["url"])) is None:
            return reference
        return {"id": id} | {name: value for name, value in reference.items() if name != "url"}

    def _in_media(self, references: list[Json] | None) -> list[Json] | None:
        return references and [self._reference(reference) for reference in references]

    def _in_own(self, own: Json | None) -> Json | None:
        """For what was given for one channel alone."""
        return own | {"media": self._in_media(own["media"])} if own and "media" in own else own

    def _in_article(self, article: Json | None, *, live: bool) -> Json | None:
        """The body of an article that is `live` is not sent, so it stays as it is."""
        if article is None:
            return None
        article = dict(article)
        if cover := article.pop("image", None):
            try:
                article["image"] = self._reference(cover)
            except BadInput:
                if not self._cover_optional:
                    raise
        if not live and _MAY_HAVE_IMAGES.search(body := article.get("body", "")):
            article["body"] = self._in_body(body)
        return article

    def _in_body(self, body: str) -> str:
        if (new := self._rewritten.get(body)) is None:
            self._wanted_bodies.add(body)
            return body
        if left := self._left[new]:
            self._id(left[0])  # raises why it could not be fetched, if that is the reason
            raise BadInput(
                f"An image from {urlsplit(left[0]).hostname} cannot be stored for review as it is written. "
                "Write it as ![alt text](address)."
            )
        return new
